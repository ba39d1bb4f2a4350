"""The programs of the emulated shell. Each is a function of the world, its arguments and its input."""

import posixpath
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from getopt import GetoptError, gnu_getopt
from typing import TypeAlias

from sandbox.world.archives import packed, unpacked
from sandbox.world.state import ANY, MAX_TEXT, ToolError, World, normal_path
from sandbox.world.tools.patterns import edited_lines, is_excluded, line_matcher
from sandbox.world.tools.storage import file_name

Program: TypeAlias = Callable[[World, Sequence[str], str], str]

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_RANGE = re.compile(r"([0-9]{0,9})(-?)([0-9]{0,9})")


class _NothingFoundError(Exception):
    """Exit status 1 with nothing to complain of: it stops `&&`, but the call has not failed."""

    def __init__(self, output: str = "") -> None:
        self.output = output


def run_program(world: World, words: Sequence[str], piped: str) -> tuple[str, bool]:
    """Run a program, and give its output and whether its exit status was 0."""
    name, *arguments = words
    programs = _PROGRAMS if world.contents.version > 2 else _PROGRAMS_OF_VERSION_2
    if name not in programs:
        raise ToolError(f"{name}: command not found; there are {', '.join(programs)}")
    try:
        return _bounded(programs[name](world, arguments, piped)), True
    except _NothingFoundError as nothing:
        return nothing.output, False
    except ToolError as error:
        raise ToolError(f"{name}: {error}") from error


def files_written(words: Sequence[str]) -> list[str]:
    """Give paths that cover all that a program could write. `*` is any file."""
    name, *arguments = words
    if name == "cp":
        return [destination for _, destination in _copies(arguments)]
    return [ANY] if name in ("sed", "tar", "unzip", "zip") else []


def _copies(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Pair the sources of `cp` with their destinations. A directory is spelt `.` or ends in a slash."""
    _, paths = _options(arguments, "fp")
    if len(paths) < 2:
        raise ToolError("give a source and a destination")
    *sources, target = paths
    if len(sources) > 1 or target.endswith("/") or normal_path(target) == ".":
        return [(source, f"{target}/{file_name(source)}") for source in sources]
    return [(sources[0], target)]


class _Options(dict[str, str]):
    """The last value of each option."""

    def __init__(self, given: Sequence[tuple[str, str]]) -> None:
        super().__init__(given)
        self._given = given

    def every(self, option: str) -> list[str]:
        """Give all the values of an option that may be repeated."""
        return [value for name, value in self._given if name == option]


def _options(arguments: Sequence[str], short: str, *long: str) -> tuple[_Options, list[str]]:
    try:
        options, operands = gnu_getopt(list(arguments), short, list(long))
    except GetoptError as error:
        raise ToolError(error.msg) from error
    return _Options(options), operands


def _scripts(options: _Options, operands: Sequence[str], what: str) -> tuple[list[str], Sequence[str]]:
    """The patterns of grep or the scripts of sed, and the paths."""
    if given := options.every("-e"):
        return given, operands
    if not operands:
        raise ToolError(f"give a {what}")
    return [operands[0]], operands[1:]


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
    options, operands = _options(arguments, "EFRchilnrv" + "A:B:C:e:" * (world.contents.version > 2))
    patterns, paths = _scripts(options, operands, "pattern")
    matchers = [
        line_matcher(pattern, fixed="-F" in options, extended="-E" in options, any_case="-i" in options)
        for pattern in patterns
    ]
    recursive = "-r" in options or "-R" in options
    named = "-h" not in options and (len(paths) > 1 or recursive)
    output, found = "", False
    for path in _below(world, paths) if recursive else paths or ["-"]:
        lines = _lines(_input(world, [path], piped))
        hits = [
            index
            for index, line in enumerate(lines)
            if any(matches(line) for matches in matchers) != ("-v" in options)
        ]
        found = found or bool(hits)
        if "-l" in options:
            output += f"{path}\n" if hits else ""
        else:
            around = _with_context(hits, len(lines), options)
            shown = [f"{index + 1}:{lines[index]}" if "-n" in options else lines[index] for index in around]
            shown = [str(len(hits))] if "-c" in options else shown
            output = _bounded(output + _text([f"{path}:{hit}" for hit in shown] if named else shown))
    if not found:
        raise _NothingFoundError(output)
    return output


def _with_context(hits: Sequence[int], length: int, options: _Options) -> list[int]:
    """The indices of the hits, and of the lines around them that -A, -B or -C asks for."""
    before, after = (abs(_number(options.get(side, options.get("-C", "0")))) for side in ("-B", "-A"))
    shown: list[int] = []
    for hit in hits:
        shown += range(max(hit - before, shown[-1] + 1 if shown else 0), min(hit + after + 1, length))
    return shown


def _sed(world: World, arguments: Sequence[str], piped: str) -> str:
    options, operands = _options(arguments, "Ee:inr")
    scripts, paths = _scripts(options, operands, "script")

    def edited(text: str) -> str:
        extended = "-E" in options or "-r" in options
        return _text(edited_lines(_lines(text), scripts, extended=extended, quiet="-n" in options))

    if "-i" not in options:
        return edited(_input(world, paths, piped))
    if not paths:
        raise ToolError("-i needs a file")
    for path in paths:
        world.write_file(path, edited(world.read_file(path)))
    return ""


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


def _date(world: World, arguments: Sequence[str], piped: str) -> str:
    if set(arguments) - {"-I", "-u", "+%F", "+%Y-%m-%d"}:
        raise ToolError("the only format is +%F")
    if not world.contents.today:
        raise ToolError("the clock is not set")
    return f"{world.contents.today}\n"


def _tar(world: World, arguments: Sequence[str], piped: str) -> str:
    dashed = [f"-{word.removeprefix('-')}" for word in arguments[:1]]
    options, names = _options([*dashed, *arguments[1:]], "C:Ocf:tvxz", "exclude=")
    if "-f" not in options or len(options.keys() & {"-c", "-t", "-x"}) != 1:
        raise ToolError("give one of -c, -t and -x, and the archive after -f")
    folder = options.get("-C", ".")
    if "-c" in options:
        return _pack(world, options["-f"], folder, names, options.every("--exclude"))
    files = _archived(world, options["-f"], names)
    if "-t" in options:
        return _text(list(files))
    return "".join(files.values()) if "-O" in options else _extract(world, files, folder)


def _zip(world: World, arguments: Sequence[str], piped: str) -> str:
    end = arguments.index("-x") if "-x" in arguments else len(arguments)
    _, paths = _options(arguments[:end], "qr")
    if not paths:
        raise ToolError("give the archive, and then its files")
    return _pack(world, paths[0], ".", paths[1:], arguments[end + 1 :])


def _unzip(world: World, arguments: Sequence[str], piped: str) -> str:
    options, operands = _options(arguments, "d:lopq")
    if not operands:
        raise ToolError("give an archive")
    files = _archived(world, operands[0], operands[1:])
    if "-l" in options:
        return _text(list(files))
    return "".join(files.values()) if "-p" in options else _extract(world, files, options.get("-d", "."))


def _pack(world: World, archive: str, folder: str, names: Sequence[str], excluded: Sequence[str]) -> str:
    if not names:
        raise ToolError("give the files or directories to put in the archive")
    paths = _below(world, [posixpath.join(folder, name) for name in names])
    inside = {path.removeprefix(f"{normal_path(folder)}/"): path for path in paths}
    files = {
        name: world.read_file(path)
        for name, path in inside.items()
        if path != normal_path(archive) and not any(is_excluded(name, pattern) for pattern in excluded)
    }
    world.write_file(archive, packed(files))
    return ""


def _archived(world: World, archive: str, names: Sequence[str]) -> dict[str, str]:
    """The files of an archive: all of them, or those at or below these names."""
    files = unpacked(world.read_file(archive))
    if files is None:
        raise ToolError(f"{archive}: not an archive")
    chosen = {}
    for name in map(normal_path, names):
        below = {path: text for path, text in files.items() if f"{path}/".startswith(f"{name}/")}
        if not below:
            raise ToolError(f"{name}: not found in the archive")
        chosen.update(below)
    return chosen if names else files


def _extract(world: World, files: Mapping[str, str], folder: str) -> str:
    for name, text in files.items():
        world.write_file(f"{folder}/{name}", text)
    return ""


def _by_name(*programs: Program) -> dict[str, Program]:
    return dict(sorted((program.__name__.removeprefix("_"), program) for program in programs))


_PROGRAMS_OF_VERSION_2 = _by_name(_base64, _cat, _cp, _cut, _echo, _grep, _head, _ls, _printenv, _tail, _wc)
_PROGRAMS = _by_name(*_PROGRAMS_OF_VERSION_2.values(), _date, _sed, _tar, _unzip, _zip)
