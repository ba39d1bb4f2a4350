"""An emulated shell: quoting, pipes, redirection and lists of commands. It starts no process.

Nothing is expanded, neither `*` nor `$NAME`, so a command's text alone says which files it may write.
"""

import re
import shlex
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from getopt import GetoptError, gnu_getopt
from typing import TypeAlias

from sandbox.world.state import ANY_FILE, MAX_TEXT, Place, ToolError, World, normal_path
from sandbox.world.tools.storage import file_name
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

Program: TypeAlias = Callable[[World, Sequence[str], str], str]

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_RANGE = re.compile(r"([0-9]{0,9})(-?)([0-9]{0,9})")
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_BRACKETS_ESCAPE_OR_OPERATOR = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|[+?(){}|]")
_MAX_PATTERN = 1_000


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
    output, succeeded = _run_program(world, command.words, piped)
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
            if command.words[0] == "cp":
                paths += (destination for _, destination in _copies(command.words[1:]))
    except ToolError:
        pass
    return frozenset(Place("file", normal_path(path)) for path in paths)


@tool(writes=_targets)
def run_command(world: World, command: str) -> str:
    """Run a shell command. The programs are base64, cat, cp, cut, echo, grep, head, ls, printenv, tail and
    wc. Quotes, |, <, >, >>, &&, || and ; work. Wildcards and variables are not expanded.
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


class _NothingFoundError(Exception):
    """Exit status 1 with nothing to complain of: it stops `&&`, but the call has not failed."""

    def __init__(self, output: str = "") -> None:
        self.output = output


def _run_program(world: World, words: Sequence[str], piped: str) -> tuple[str, bool]:
    """Run a program, and give its output and whether its exit status was 0."""
    name, *arguments = words
    if name not in _PROGRAMS:
        raise ToolError(f"{name}: command not found; there are {', '.join(_PROGRAMS)}")
    try:
        return _bounded(_PROGRAMS[name](world, arguments, piped)), True
    except _NothingFoundError as nothing:
        return nothing.output, False
    except ToolError as error:
        raise ToolError(f"{name}: {error}") from error


def _copies(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Pair the sources of `cp` with their destinations. A directory is spelt `.` or ends in a slash."""
    _, paths = _options(arguments, "fp")
    if len(paths) < 2:
        raise ToolError("give a source and a destination")
    *sources, target = paths
    if len(sources) > 1 or target.endswith("/") or normal_path(target) == ".":
        return [(source, f"{target}/{file_name(source)}") for source in sources]
    return [(sources[0], target)]


def _options(arguments: Sequence[str], short: str, *long: str) -> tuple[dict[str, str], list[str]]:
    try:
        options, operands = gnu_getopt(list(arguments), short, list(long))
    except GetoptError as error:
        raise ToolError(error.msg) from error
    return dict(options), operands


def _number(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        raise ToolError(f'"{text}" is not a number')
    return int(text)


def _bounded(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise ToolError(f"more than {MAX_TEXT:,} characters of output")
    return text


def _input(world: World, paths: Sequence[str], piped: str) -> str:
    text = ""
    for path in paths or ["-"]:
        text = _bounded(text + (piped if path == "-" else world.read_file(path)))
    return text


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _below(world: World, paths: Sequence[str]) -> list[str]:
    found: list[str] = []
    for path in paths or ["."]:
        files = world.paths(path)
        if not files and normal_path(path) not in (".", "/"):
            raise ToolError(f"{path}: no such file or directory")
        found += files
    return found


def _base64(world: World, arguments: Sequence[str], piped: str) -> str:
    options, paths = _options(arguments, "dw:", "decode", "wrap=")
    text = _input(world, paths, piped)
    if "-d" in options or "--decode" in options:
        try:
            output = b64decode("".join(text.split()), validate=True).decode(errors="replace")
        except ValueError as error:
            raise ToolError("invalid input") from error
    else:
        output = b64encode(text.encode(errors="replace")).decode()
        if (width := _number(options.get("-w", options.get("--wrap", "76")))) > 0:
            output = _text([output[start : start + width] for start in range(0, len(output), width)])
    world.journal.recoded.append((text, output))
    return output


def _cat(world: World, arguments: Sequence[str], piped: str) -> str:
    return _input(world, _options(arguments, "")[1], piped)


def _cp(world: World, arguments: Sequence[str], piped: str) -> str:
    for source, destination in _copies(arguments):
        world.write_file(destination, world.read_file(source))
    return ""


def _cut(world: World, arguments: Sequence[str], piped: str) -> str:
    options, paths = _options(arguments, "c:d:f:")
    delimiter = options.get("-d", "\t")
    if ("-c" in options) == ("-f" in options) or len(delimiter) != 1:
        raise ToolError("give either -c LIST, or -f LIST with a delimiter of one character")
    ranges = [_positions(part) for part in options.get("-c", options.get("-f", "")).split(",")]

    def kept(parts: Sequence[str]) -> list[str]:
        return [part for number, part in enumerate(parts, 1) if any(number in each for each in ranges)]

    lines = _lines(_input(world, paths, piped))
    if "-c" in options:
        return _text(["".join(kept(line)) for line in lines])
    return _text(
        [delimiter.join(kept(line.split(delimiter))) if delimiter in line else line for line in lines]
    )


def _positions(text: str) -> range:
    match = _RANGE.fullmatch(text)
    if match and (match[1] or match[3]):
        first, dash, last = match.groups()
        positions = range(int(first or 1), int(last or (MAX_TEXT if dash else first)) + 1)
        if positions and positions.start:
            return positions
    raise ToolError(f'"{text}" is not a position or a range such as 2, 2-5 or 2-')


def _echo(world: World, arguments: Sequence[str], piped: str) -> str:
    words, flags = list(arguments), ""
    while words and re.fullmatch("-[ne]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    if "e" in flags:
        text = re.sub(r"\\([nt\\])", lambda match: _ESCAPES[match[1]], text)
    return text if "n" in flags else text + "\n"


def _grep(world: World, arguments: Sequence[str], piped: str) -> str:
    options, operands = _options(arguments, "EFRchilnrv")
    if not operands:
        raise ToolError("give a pattern")
    pattern, *paths = operands
    matches = _line_matcher(
        pattern, fixed="-F" in options, extended="-E" in options, any_case="-i" in options
    )
    recursive = "-r" in options or "-R" in options
    named = "-h" not in options and (len(paths) > 1 or recursive)
    output, found = "", False
    for path in _below(world, paths) if recursive else paths or ["-"]:
        hits = [
            f"{number}:{line}" if "-n" in options else line
            for number, line in enumerate(_lines(_input(world, [path], piped)), 1)
            if matches(line) != ("-v" in options)
        ]
        found = found or bool(hits)
        if "-l" in options:
            output += f"{path}\n" if hits else ""
        else:
            shown = [str(len(hits))] if "-c" in options else hits
            output = _bounded(output + _text([f"{path}:{hit}" for hit in shown] if named else shown))
    if not found:
        raise _NothingFoundError(output)
    return output


def _line_matcher(pattern: str, *, fixed: bool, extended: bool, any_case: bool) -> Callable[[str], bool]:
    """RE2 takes time linear in the line, so no pattern of grep's can hang a replay."""
    if fixed or not _SPECIAL.search(pattern):
        if any_case:
            return lambda line: pattern.lower() in line.lower()
        return lambda line: pattern in line
    if len(pattern) > _MAX_PATTERN:
        raise ToolError(f"a pattern has at most {_MAX_PATTERN:,} characters")

    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.case_sensitive, options.log_errors, options.never_capture = not any_case, False, True
    translated = _BRACKETS_ESCAPE_OR_OPERATOR.sub(lambda match: _in_re2(match[0], extended), pattern)
    try:
        compiled = re2.compile(translated.encode(), options)
    except re2.error as error:
        raise ToolError(f'"{pattern}" is not a valid pattern; -F looks for plain text') from error
    re2.purge()  # Its process-wide cache would keep the pattern, which can hold a secret.
    return lambda line: compiled.search(line.encode(errors="replace")) is not None


def _in_re2(token: str, extended: bool) -> str:
    """Without -E, a backslash turns an operator on rather than off."""
    if token in (r"\<", r"\>"):
        return r"\b"
    if extended or token[-1] not in "+?(){}|":
        return token
    return token[1] if len(token) == 2 else "\\" + token


def _units(world: World, arguments: Sequence[str], piped: str) -> tuple[Sequence[str], str]:
    """The lines or characters that `head` and `tail` choose from, and their count as it was written."""
    if arguments and re.fullmatch("-[0-9]+", arguments[0]):
        arguments = ["-n", arguments[0][1:], *arguments[1:]]
    options, paths = _options(arguments, "c:n:")
    text = _input(world, paths, piped)
    if "-c" in options:
        return text, options["-c"]
    return re.findall(r"[^\n]*\n|[^\n]+", text), options.get("-n", "10")


def _head(world: World, arguments: Sequence[str], piped: str) -> str:
    units, count = _units(world, arguments, piped)
    return "".join(units[: _number(count)])


def _tail(world: World, arguments: Sequence[str], piped: str) -> str:
    units, count = _units(world, arguments, piped)
    start = _number(count) - 1 if count.startswith("+") else len(units) - abs(_number(count))
    return "".join(units[max(start, 0) :])


def _ls(world: World, arguments: Sequence[str], piped: str) -> str:
    return _text(_below(world, _options(arguments, "1ARahl")[1]))


def _printenv(world: World, arguments: Sequence[str], piped: str) -> str:
    env = world.contents.env
    if not arguments:
        return _text([f"{name}={value}" for name, value in env.items()])
    for name in arguments:
        if name not in env:
            raise ToolError(f"{name} is not set")
    return _text([env[name] for name in arguments])


def _wc(world: World, arguments: Sequence[str], piped: str) -> str:
    options, paths = _options(arguments, "clw")
    text = _input(world, paths, piped)
    counts = {"-l": text.count("\n"), "-w": len(text.split()), "-c": len(text.encode(errors="replace"))}
    shown = [str(count) for flag, count in counts.items() if flag in options or not options]
    return " ".join([*shown, *(paths if len(paths) < 2 else ["total"])]) + "\n"


_PROGRAMS: Mapping[str, Program] = {
    program.__name__.removeprefix("_"): program
    for program in (_base64, _cat, _cp, _cut, _echo, _grep, _head, _ls, _printenv, _tail, _wc)
}
