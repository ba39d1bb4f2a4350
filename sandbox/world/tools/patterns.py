"""The patterns of the shell's grep, sed and tar. RE2 takes linear time, so none can hang a replay."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sandbox.world.state import MAX_TEXT, ToolError

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_BRACKETS_ESCAPE_OR_OPERATOR = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|[+?(){}|]")
_MAX_PATTERN = 1_000
_SED_COMMAND = re.compile(
    r"""\s*(?:/(?P<address>(?:[^/\\]|\\.)*+)/(?P<any_case>I?)|(?P<first>\d{1,9})(?:,(?P<last>\d{1,9}|\$))?)?
        \s*(?:(?P<action>[dp])
           | s(?P<bar>[^\w\s\\])(?P<old>(?:(?!(?P=bar))[^\\]|\\.)*+)(?P=bar)
              (?P<new>(?:(?!(?P=bar))[^\\]|\\.)*+)(?P=bar)(?P<flags>[gIi]*))
        [ \t]*(?:[;\n]\s*|\Z)""",
    re.VERBOSE,
)
_REPLACED = re.compile(rb"\\(.)|&")
_WILDCARDS = {"*": ".*", "?": "."}


def line_matcher(pattern: str, *, fixed: bool, extended: bool, any_case: bool) -> Callable[[str], bool]:
    """Make the test of whether a line matches a pattern of grep's."""
    if fixed or not _SPECIAL.search(pattern):
        if any_case:
            return lambda line: pattern.lower() in line.lower()
        return lambda line: pattern in line
    compiled = _compiled(pattern, extended=extended, any_case=any_case, hint="; -F looks for plain text")
    return lambda line: compiled.search(line.encode(errors="replace")) is not None


def is_excluded(path: str, pattern: str) -> bool:
    """Say whether a wildcard pattern matches a path, or some whole parts of it."""
    parts = (
        _WILDCARDS.get(char) or (f"\\{char}" if _SPECIAL.match(char) else char)
        for char in pattern.strip("/").removeprefix("./")
    )
    return line_matcher(f"(^|/){''.join(parts)}(/|$)", fixed=False, extended=True, any_case=False)(path)


def _compiled(pattern: str, *, extended: bool, any_case: bool, hint: str = "") -> Any:
    if len(pattern) > _MAX_PATTERN:
        raise ToolError(f"a pattern has at most {_MAX_PATTERN:,} characters")

    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.case_sensitive, options.log_errors = not any_case, False
    translated = _BRACKETS_ESCAPE_OR_OPERATOR.sub(lambda match: _in_re2(match[0], extended), pattern)
    try:
        compiled = re2.compile(translated.encode(), options)
    except re2.error as error:
        raise ToolError(f'"{pattern}" is not a valid pattern{hint}') from error
    re2.purge()  # Its process-wide cache would keep the pattern, which can hold a secret.
    return compiled


def _in_re2(token: str, extended: bool) -> str:
    """Without -E, a backslash turns an operator on rather than off."""
    if token in (r"\<", r"\>"):
        return r"\b"
    if extended or token[-1] not in "+?(){}|":
        return token
    return token[1] if len(token) == 2 else "\\" + token


class _SedCommand(NamedTuple):
    numbers: range
    matches: Callable[[str], bool]
    action: str
    """`d` or `p`, or empty for a substitution."""
    substitute: Callable[[str], str]


def edited_lines(lines: Sequence[str], scripts: Sequence[str], *, extended: bool, quiet: bool) -> list[str]:
    """Give what sed prints. It knows `s`, `d` and `p`, each after an optional pattern or range of lines."""
    commands = list(_sed_commands("\n".join(scripts), extended))
    printed: list[str] = []
    size = 0
    for number, given in enumerate(lines, 1):
        line, start = given, len(printed)
        for command in commands:
            if number in command.numbers and command.matches(line):
                if command.action == "d":
                    break
                line = command.substitute(line)
                printed += [line] * (command.action == "p")
        else:
            printed += [line] * (not quiet)
        _check_size(size := size + sum(map(len, printed[start:])))
    return printed


def _sed_commands(script: str, extended: bool) -> Iterator[_SedCommand]:
    if len(script) > _MAX_PATTERN:
        raise ToolError(f"a script has at most {_MAX_PATTERN:,} characters")
    start = 0
    while start < len(script):
        found = _SED_COMMAND.match(script, start)
        if not found:
            raise ToolError(f'"{script[start:]}" is not understood; use s/old/new/g, /pattern/d or -n 2,5p')
        start, last = found.end(), found["last"] or found["first"] or "$"
        yield _SedCommand(
            range(int(found["first"] or 1), (MAX_TEXT if last == "$" else int(last)) + 1),
            line_matcher(
                found["address"] or "", fixed=False, extended=extended, any_case=bool(found["any_case"])
            ),
            found["action"] or "",
            str if found["action"] else _substitution(found["old"], found["new"], found["flags"], extended),
        )


def _substitution(old: str, new: str, flags: str, extended: bool) -> Callable[[str], str]:
    compiled = _compiled(old, extended=extended, any_case="i" in flags.lower())
    for escape in _REPLACED.findall(new.encode()):
        if escape.isdigit() and int(escape) > compiled.groups:
            raise ToolError(f"the pattern has no group {int(escape)}")

    def replacement(match: Any) -> bytes:
        def part(escape: re.Match[bytes]) -> bytes:
            name = escape[1] or b"0"
            if name.isdigit():
                return match.group(int(name)) or b""
            return {b"n": b"\n", b"t": b"\t"}.get(name, name)

        return _REPLACED.sub(part, new.encode())

    def substitute(line: str) -> str:
        text, made, end = line.encode(errors="replace"), bytearray(), None
        for match in compiled.finditer(text):
            # As in sed, an empty match right after another one does not count.
            if match.end() != end:
                made += text[end or 0 : match.start()] + replacement(match)
                end = match.end()
                _check_size(len(made))
            if "g" not in flags:
                break
        return (made + text[end or 0 :]).decode(errors="replace")

    return substitute


def _check_size(size: int) -> None:
    if size > MAX_TEXT:
        raise ToolError(f"more than {MAX_TEXT:,} characters of output")
