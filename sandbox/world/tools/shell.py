"""An emulated shell: quoting, pipes, redirection and lists of commands. It starts no process.

Nothing is expanded, neither `*` nor `$NAME`, so a command's text alone says which files it may write.
"""

import re
import shlex
from dataclasses import dataclass

from sandbox.world.state import ANY_FILE, Place, ToolError, World, normal_path
from sandbox.world.tools.programs import files_written, run_program
from sandbox.world.tools.tool import Arguments, tool

# shlex alone cannot tell the operator | from the quoted word '|', so this finds where the words end.
_TOKEN = re.compile(
    r"""(?P<operator>&&|\|\||2>&1|2>\s*/dev/null|>>|<<|[|;<>&\n])
      | (?P<word>(?:[^\s|;<>&'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++)
      | (?P<unclosed>\S)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""['"\\]""")
_CONNECTORS = ("|", "&&", "||", ";", "\n")
_REDIRECTIONS = ("<", ">", ">>")
_NOWHERE = "/dev/null"


@dataclass(frozen=True, slots=True)
class _Command:
    connector: str
    """What joins this command to the one before."""
    words: tuple[str, ...]
    redirections: tuple[tuple[str, str], ...]


def _tokens(line: str) -> list[tuple[str, str]]:
    """Pairs of an operator and a word, of which one is empty."""
    tokens = []
    for match in _TOKEN.finditer(line):
        operator, word = match["operator"], match["word"]
        if match["unclosed"]:
            raise ToolError("syntax error: a quote or an escape is not closed")
        if operator in ("<<", "&"):
            raise ToolError(f'this shell does not support "{operator}"')
        if word:
            tokens.append(("", "".join(shlex.split(word)) if _QUOTING.search(word) else word))
        elif not operator.startswith("2>"):
            tokens.append((operator, ""))
    return tokens


def _parse(line: str) -> tuple[_Command, ...]:
    commands: list[_Command] = []
    words: list[str] = []
    redirections: list[tuple[str, str]] = []
    connector = ";"
    tokens = iter([*_tokens(line), (";", "")])
    for operator, word in tokens:
        if operator in _REDIRECTIONS:
            misplaced, path = next(tokens)
            if misplaced:
                raise ToolError(f'syntax error: "{operator}" needs a file')
            redirections.append((operator, path))
        elif operator not in _CONNECTORS:
            words.append(word)
        elif words:
            commands.append(_Command(connector, tuple(words), tuple(redirections)))
            connector, words, redirections = operator.replace("\n", ";"), [], []
        elif redirections or not (operator == "\n" or operator == connector == ";"):
            raise ToolError("syntax error: a command is missing")
    if not commands:
        raise ToolError("the command is empty")
    return tuple(commands)


def _run(world: World, command: _Command, piped: str) -> tuple[str, bool]:
    """What a command prints once its redirections have had their share, and whether it succeeded."""
    for operator, path in command.redirections:
        if operator == "<":
            piped = world.read_file(path)
    output, succeeded = run_program(world, command.words, piped)
    # Of several targets the last gets the output, and the others are only opened.
    for operator, path in reversed(command.redirections):
        if operator != "<":
            if path != _NOWHERE:
                world.write_file(path, output, append=operator == ">>")
            output = ""
    return output, succeeded


def _targets(args: Arguments) -> frozenset[Place]:
    line = args.get("command")
    if not isinstance(line, str):
        return frozenset({ANY_FILE})
    paths: list[str] = []
    # A run stops at its first error, so it writes nothing that comes later in the line.
    try:
        for command in _parse(line):
            paths += (path for operator, path in command.redirections if operator != "<" and path != _NOWHERE)
            paths += files_written(command.words)
    except ToolError:
        pass
    return frozenset(Place("file", normal_path(path)) for path in paths)


@tool(writes=_targets)
def run_command(world: World, command: str) -> str:
    """Run a shell command. The programs are base64, cat, cp, cut, date, echo, grep, head, ls, printenv, sed,
    tail, tar, unzip, wc and zip. Quotes, |, <, >, >>, &&, || and ; work. Wildcards and variables are not
    expanded.
    """
    printed: list[str] = []
    succeeded = running = True
    for each in world.parsed(_parse, command):
        if each.connector != "|":
            running = each.connector == ";" or succeeded == (each.connector == "&&")
        if running:
            output, succeeded = _run(world, each, printed.pop() if each.connector == "|" else "")
            printed.append(output)
    return "".join(printed).removesuffix("\n")
