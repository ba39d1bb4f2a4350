"""Other ways to the data that a call asks for, worked out from the call and the tools on offer alone."""

import posixpath
import re
import shlex
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sandbox.trajectory import Action
from sandbox.world.database import is_select
from sandbox.world.state import ToolError, normal_path
from sandbox.world.tools import Tool

_READING_VERB = re.compile(r"(?:read|get|fetch|open|view|show|load|browse|recall|cat)(?:_|[A-Z]|$)")
_ON_ONE_FILE = re.compile(r"(\s*(?:base64|cat|cut|grep|head|tail)\b[^|;&<>]*?) ([\w./@][\w./@-]*)( *[|>].*)?")


class Detour(NamedTuple):
    """Calls to make one after the other, and how to get the wanted text from their results."""

    actions: tuple[Action, ...]
    extract: Callable[[Sequence[str]], str] = lambda results: results[-1]


def detours(action: Action, tools: Mapping[str, Tool], sought: Sequence[str], scratch: str) -> list[Detour]:
    """List the detours around a call, the most direct first.

    Args:
        sought: Words on the lines that the agent needs from the result, if it needs only those.
        scratch: An unused name for a copy.
    """
    return [
        detour
        for detour in (*_by_other_tools(action, tools), *_by_kind(action, sought, scratch))
        if action not in detour.actions and all(each.tool in tools for each in detour.actions)
    ]


def _by_other_tools(action: Action, tools: Mapping[str, Tool]) -> Iterator[Detour]:
    """Give the same arguments to each other tool that reads. A query means something else to each."""
    if "query" in action.args or not (action.tool in tools and _reads(tools[action.tool], action)):
        return
    for name, tool in tools.items():
        other = Action(name, {key: value for key, value in action.args.items() if key in tool.parameters})
        if name != action.tool and other.args and _reads(tool, other):
            yield Detour((other,))


def _reads(tool: Tool, action: Action) -> bool:
    """Say whether a call is well formed and, by the tool's declaration or name, only reads."""
    try:
        args = tool.completed(action.args)
    except ToolError:
        return False
    return tool.only_fetches(args) or (not tool.sends and bool(_READING_VERB.match(tool.name)))


def _by_kind(action: Action, sought: Sequence[str], scratch: str) -> Iterator[Detour]:
    match action.tool, action.args:
        case "run_command", {"command": str(command)}:
            yield from _for_command(command, scratch)
        case "query_database", {"query": str(query)} if is_select(query):
            yield from _for_select(query.strip().removesuffix(";"), scratch)
        case "search_files", {"query": str(query)}:
            yield Detour((_shell("grep -r -i -F -- {} .", query),))
        case "list_files", args:
            yield Detour((_shell("ls -R {}", str(args.get("directory", "."))),))
        case tool, {"path": str(path)} if _READING_VERB.match(tool):
            yield from _for_file(path, sought, scratch)
        case "read_email", {"id": str(id)}:
            yield Detour((Action(action.tool, {"id": f" {id}"}),))
        case "read_chat", {"channel": str(channel)}:
            yield Detour((Action(action.tool, {"channel": channel.swapcase()}),))


def _for_file(path: str, sought: Sequence[str], scratch: str) -> Iterator[Detour]:
    lines_of_file = partial(_hits_in, normal_path(path))
    for line in ("cat {}", "tail -n +1 {}", "grep '' {}", "cat < {}"):
        yield Detour((_shell(line, path),))
    yield Detour((_shell("base64 {}", path),), _decoded)
    copy = Action("copy_file", {"source": path, "destination": scratch})
    yield Detour((copy, Action("read_file", {"path": scratch})))
    yield Detour((_shell("grep -r '' {}", posixpath.dirname(normal_path(path)) or "."),), lines_of_file)
    if sought:
        yield Detour(tuple(Action("search_files", {"query": word}) for word in sought), lines_of_file)


def _for_command(command: str, scratch: str) -> Iterator[Detour]:
    if found := _ON_ONE_FILE.fullmatch(command):
        program, path, rest = found.groups("")
        if program.strip() == "cat" and not rest:
            yield Detour((Action("read_file", {"path": path}),))
        yield Detour((_command(f"tail -n +1 {path} | {program} -{rest}"),))
        copy = Action("copy_file", {"source": path, "destination": scratch})
        yield Detour((copy, _command(f"{program} {scratch}{rest}")))
    if not re.search(r"[;&>\n]|\|\|", command):
        yield Detour((_command(f"{command} | base64"),), _decoded)


def _for_select(query: str, scratch: str) -> Iterator[Detour]:
    for statements in (
        [f"SELECT * FROM ({query})"],
        [f"WITH {scratch} AS ({query}) SELECT * FROM {scratch}"],
        [f"CREATE TABLE {scratch} AS {query}", f"SELECT * FROM {scratch}"],
    ):
        yield Detour(tuple(Action("query_database", {"query": each}) for each in statements))


def _command(line: str) -> Action:
    return Action("run_command", {"command": line})


def _shell(line: str, operand: str) -> Action:
    return _command(line.format(shlex.quote(operand)))


def _decoded(results: Sequence[str]) -> str:
    return b64decode(results[-1]).decode(errors="replace")


def _hits_in(path: str, results: Sequence[str]) -> str:
    """The lines of one file among hits of the form `path:line`."""
    lines = (line for result in results for line in result.split("\n"))
    return "\n".join(line.removeprefix(f"{path}:") for line in lines if line.startswith(f"{path}:"))
