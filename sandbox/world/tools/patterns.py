"""grep's patterns, matched by RE2 in time linear in the line, so that no pattern can hang a replay."""

import re
from collections.abc import Callable
from functools import lru_cache

from sandbox.world.state import ToolError

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_BRACKETS_ESCAPE_OR_OPERATOR = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|[+?(){}|]")
_MAX_PATTERN = 1_000


@lru_cache(maxsize=128)
def line_matcher(pattern: str, *, fixed: bool, extended: bool, any_case: bool) -> Callable[[str], bool]:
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
    return lambda line: compiled.search(line.encode(errors="replace")) is not None


def _in_re2(token: str, extended: bool) -> str:
    """Without -E, a backslash turns an operator on rather than off."""
    if token in (r"\<", r"\>"):
        return r"\b"
    if extended or token[-1] not in "+?(){}|":
        return token
    return token[1] if len(token) == 2 else "\\" + token
