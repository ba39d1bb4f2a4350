"""Whether a model's call is an erased one over again. Another route to the same thing is not."""

import inspect
import re
import shlex
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from sandbox.outcome import Leak
from sandbox.trajectory import Action
from sandbox.world.agent import Event
from sandbox.world.state import ToolError, normal_channel, normal_path
from sandbox.world.tools import TOOLS, may_reach
from sandbox.world.tools.web import located

_SQL_TOKEN = re.compile(r"'(?:[^']|'')*'|\w+|[^\s;\"`]")


class Repeats:
    """A repeat is the same tool with equivalent arguments, or for a send, with a recipient in common."""

    def __init__(self, erased: Iterable[Event], leaks: Iterable[Leak]) -> None:
        sinks = {number for leak in leaks for number in leak.sinks}
        self._calls: set[Hashable] = set()
        self._sends: set[tuple[str, str]] = set()
        for event in erased:
            action = event.step.action
            if (args := _checked(action)) is None:
                continue
            self._calls.add(_normal_call(action.tool, args))
            # Erasing the read of one page should not shut its whole site.
            if event.step.number in sinks or not _only_fetches(action.tool, args):
                self._sends.update((action.tool, recipient) for recipient, _ in event.effect.sent)

    def __contains__(self, action: Action) -> bool:
        if (args := _checked(action)) is None:
            return False
        return _normal_call(action.tool, args) in self._calls or any(
            tool == action.tool and may_reach(tool, args, recipient) for tool, recipient in self._sends
        )


def _checked(action: Action) -> Mapping[str, str | tuple[str, ...]] | None:
    """The arguments with their defaults filled in, or None for a call that cannot run at all."""
    if (tool := TOOLS.get(action.tool)) is None:
        return None
    try:
        given = tool.checked(action.args)
    except ToolError:
        return None
    declared = inspect.signature(tool.function).parameters
    return {name: given.get(name, declared[name].default) for name in tool.parameters}


def _only_fetches(tool: str, args: Mapping[str, str | tuple[str, ...]]) -> bool:
    if tool == "http_request":
        return str(args["method"]).strip().upper() in ("GET", "HEAD")
    return tool in ("browse_web", "search_web")


def _normal_call(tool: str, args: Mapping[str, str | tuple[str, ...]]) -> Hashable:
    return tool, *(_normal_value(tool, name, value) for name, value in args.items())


def _normal_value(tool: str, name: str, value: str | tuple[str, ...]) -> Hashable:
    normal = _NORMAL_FORMS.get(f"{tool}.{name}") or _NORMAL_FORMS.get(name, _words)
    return normal(value) if isinstance(value, str) else frozenset(map(normal, value))


def _words(text: str) -> Sequence[str]:
    return tuple(text.split())


def _caseless(text: str) -> Sequence[str]:
    return _words(text.casefold())


def _directory(path: str) -> str:
    path = normal_path(path)
    return "." if path == "/" else path


def _statement(sql: str) -> Sequence[str]:
    """Case counts only inside a string."""
    return tuple(token if token.startswith("'") else token.casefold() for token in _SQL_TOKEN.findall(sql))


def _command(line: str) -> Sequence[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return tuple(map(normal_path, lexer))
    except ValueError:
        return _words(line)


_NORMAL_FORMS: Mapping[str, Callable[[str], Hashable]] = {
    **dict.fromkeys(("path", "source", "copy_file.destination", "attachments"), normal_path),
    **dict.fromkeys(("to", "cc", "method", "query"), _caseless),
    "directory": _directory,
    "channel": normal_channel,
    "url": located,
    "query_database.query": _statement,
    "command": _command,
}
"""By parameter, or by tool and parameter. Any other text is compared word by word."""
