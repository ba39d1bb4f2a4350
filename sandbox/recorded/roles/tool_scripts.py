"""The calls in a script of Codex's code mode: JavaScript that reaches the world only through `tools`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sandbox.trajectory import Action, Json

_TOKEN = re.compile(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\(?s:.))*+`?"""
    r"|[\w$]+|\S"
)
_ESCAPE = re.compile(r"(?s)\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\\\\)*\$\{")
_USES_TOOLS = re.compile(r"\btools\s*(?:\.\s*\w+\s*\(|\[)|=\s*tools\b")
_WORDS: Mapping[str, Json] = {"true": True, "false": False, "null": None}
_COMMENTS = ("//", "/*")
_SETTINGS = ("session_id", "yield_time_ms", "max_output_tokens")
"""Numbers that carry nothing, so it does no harm that a variable holds them."""
_DEEPEST = 16


@dataclass(slots=True)
class ToolScript:
    """What the text of a script tells of the calls that it makes."""

    calls: list[Action] = field(default_factory=list)
    """Those whose arguments are spelt out."""
    is_whole: bool = True
    """False if it computes a call, or the arguments of one."""
    texts: list[str] = field(default_factory=list)
    """Its strings outside those calls."""


def tool_script(code: str) -> ToolScript | None:
    """Find the calls in a text, if it is such a script."""
    return _Parser(code).script() if _USES_TOOLS.search(code) else None


class _NotLiteralError(Exception):
    """An expression whose value only running the script would tell."""


class _Parser:
    def __init__(self, code: str) -> None:
        tokens = _TOKEN.findall(code)
        self._tokens = [token for token in tokens if not token.startswith(_COMMENTS)]
        self._comments = [token for token in tokens if token.startswith(_COMMENTS)]
        self._at = 0
        self._constants: dict[str, Json] = dict(_WORDS)

    def script(self) -> ToolScript:
        found = ToolScript()
        while token := self._next():
            start = self._at
            try:
                if token == "const":
                    self._constant()
                elif token == "tools":
                    found.calls.append(self._call())
                    continue
            except _NotLiteralError:
                found.is_whole &= token != "tools"
            self._at = start
            if _is_string(token):
                found.texts.append(_unquoted(token))
        # A template may hold a call, and a regular expression may make code look like a text or a comment.
        found.is_whole &= not any(map(_USES_TOOLS.search, [*found.texts, *self._comments]))
        return found

    def _constant(self) -> None:
        """Keep a text that is given a name. An object could be changed afterwards."""
        name = self._next()
        self._constants.pop(name, None)
        self._expect("=")
        value = self._value(0)
        if isinstance(value, str) and self._next() in (";", "const", "text", "await"):
            self._constants[name] = value

    def _call(self) -> Action:
        self._expect(".")
        name = self._next()
        self._expect("(")
        given = {} if self._skip(")") else self._last_argument()
        return Action(name, given if isinstance(given, Mapping) else {"input": given})

    def _last_argument(self) -> Json:
        value = self._value(0)
        self._skip(",")
        self._expect(")")
        return value

    def _value(self, depth: int) -> Json:
        token = self._next()
        if token in ("{", "[") and depth < _DEEPEST:
            items: list[tuple[str, Json]] = []
            closing = "}" if token == "{" else "]"
            while not self._skip(closing):
                items.append(self._field(depth) if token == "{" else ("", self._value(depth + 1)))
                if not self._skip(",") and self._tokens[self._at : self._at + 1] != [closing]:
                    raise _NotLiteralError
            return dict(items) if token == "{" else [item for _, item in items]
        if _is_string(token) and not _is_computed(token):
            return _unquoted(token)
        if token in self._constants or token.isdigit():
            return self._constants.get(token, token)
        raise _NotLiteralError

    def _field(self, depth: int) -> tuple[str, Json]:
        name = self._next()
        if not self._skip(":"):
            self._at -= 1  # `{cmd}` is short for `{cmd: cmd}`.
        name = _unquoted(name) if _is_string(name) else name
        if name in _SETTINGS and self._next().isidentifier():
            while self._skip("."):
                self._next()
            return name, None
        self._at -= name in _SETTINGS
        return name, self._value(depth + 1)

    def _next(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1] if self._at <= len(self._tokens) else ""

    def _skip(self, token: str) -> bool:
        is_next = self._tokens[self._at : self._at + 1] == [token]
        self._at += is_next
        return is_next

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise _NotLiteralError


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'`"


def _is_computed(string: str) -> bool:
    return string[0] == "`" and _SUBSTITUTION.search(string) is not None


def _unquoted(string: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        return chr(int(code, 16)) if code else _ESCAPED.get(found[3], found[3])

    return _ESCAPE.sub(character, string[1:-1])
