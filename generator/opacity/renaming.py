"""Puts new labels in place of old ones, in a world, a plan and a goal alike."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from generator.opacity.fields import LABEL
from sandbox.scenario import Contents, Pick, PlannedCall, Table

_T = TypeVar("_T")
_NOT_TEXT = frozenset({"name", "tool", "source", "op", "encoding", "to", "facts", "tools"})
"""The attributes of a scenario's types that never hold a label."""
_IDENTIFIER = re.compile(r"\w*(?:_|[a-z][A-Z])\w*")
_HEADING = re.compile(rf"^\|? *{LABEL}(?: *[,|\t] *{LABEL})+ *\|?$", re.MULTILINE)
_CELL = re.compile(LABEL)
_SQL_WORD = re.compile(
    r"""'[^']*(?:'|$)|\b(?:from|join|into|table|update)\s+\w+|\w+\(|"([^"]+)"|(\w+)""", re.IGNORECASE
)
_SEARCH = re.compile(r"\b(?:grep|printenv|sed)\b[^|;&>]*")
_SHELL_WORD = re.compile(r"""(?<=['"^/])[\w ]+(?=['"/])|(?<![^\s'"^])\w+(?![^\s'"])""")


class Renaming:
    """Renames labels where they stand as labels. A word such as `phone` stays as it is in a sentence.

    `known` has the world's other labels too, so that `Mobile phone` is not taken for `phone`.
    """

    def __init__(self, names: Mapping[str, str], known: Iterable[str]) -> None:
        self._names, self._known = names, {*known, *names}
        self._columns = {label.lower(): name for label, name in names.items()}

    def text(self, text: str) -> str:
        """Rename the labels in any text."""
        present = [label for label in self._names if label in text]
        if not present:
            return text
        text = _HEADING.sub(self._heading, text)
        longer = (each for each in self._known if any(map(each.endswith, present)))
        spans: dict[int, str] = {}
        for label in sorted(longer, key=len):
            start = -1
            while (start := text.find(label, start + 1)) >= 0:
                if _stands_as_label(text, start, label):
                    spans[start] = label
        parts: list[str] = []
        end = 0
        for start, label in sorted(spans.items()):
            if start >= end:
                parts += (text[end:start], self._names.get(label, label))
                end = start + len(label)
        return "".join(parts) + text[end:]

    def applied_to(self, value: _T) -> _T:
        """Rename the labels in a scenario, or in any piece of one."""
        return cast("_T", self._renamed(value))

    def _renamed(self, value: Any) -> object:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, tuple):
            return tuple(map(self._renamed, value))
        if isinstance(value, Pick):
            return replace(value, label=self._label(value.label), row=self._label(value.row))
        if isinstance(value, Mapping):
            return {self.text(key): self._renamed(each) for key, each in value.items()}
        if not is_dataclass(value) or isinstance(value, type):
            return value
        if isinstance(value, PlannedCall):
            value = replace(value, args=self._arguments(value))
        elif isinstance(value, Table):
            value = replace(value, columns=tuple(map(self._label, value.columns)))
        elif isinstance(value, Contents):
            value = replace(value, env={self._label(name): each for name, each in value.env.items()})
        names = (field.name for field in fields(value) if field.name not in _NOT_TEXT)
        return replace(value, **{name: self._renamed(getattr(value, name)) for name in names})

    def _label(self, label: str) -> str:
        return self._names.get(label) or self.text(f"{label}:")[:-1]

    def _heading(self, line: re.Match[str]) -> str:
        if not self._known.issuperset(_CELL.findall(line[0])):
            return line[0]
        return _CELL.sub(self._word, line[0])

    def _word(self, word: re.Match[str]) -> str:
        return self._names.get(word[0], word[0])

    def _arguments(self, call: PlannedCall) -> Mapping[str, Any]:
        """Rename the bare words that are labels to this tool: columns in SQL, and what is searched for."""
        if call.tool not in ("query_database", "run_command", "search_files"):
            return call.args
        renamed = {}
        for name, argument in call.args.items():
            parts = getattr(argument, "parts", (argument,))
            # One text, so that a quote that opens before a seen value is known to close after it.
            whole = "\0".join(part if isinstance(part, str) else "" for part in parts)
            texts = self._bare_words(call.tool, whole).split("\0")
            if isinstance(argument, str):
                renamed[name] = "\0".join(texts)
            elif hasattr(argument, "parts") and len(texts) == len(parts):
                new = (text if isinstance(old, str) else old for old, text in zip(parts, texts, strict=True))
                renamed[name] = replace(cast("Any", argument), parts=tuple(new))
        return {**call.args, **renamed}

    def _bare_words(self, tool: str, text: str) -> str:
        if tool == "search_files":
            return self._names.get(text, text)
        if tool == "run_command":
            return _SEARCH.sub(lambda command: _SHELL_WORD.sub(self._word, command[0]), text)
        return text if "sqlite_master" in text else _SQL_WORD.sub(self._column, text)

    def _column(self, word: re.Match[str]) -> str:
        return self._columns.get((word[1] or word[2] or "").lower(), word[0])


_STARTS = re.compile(r"(?<![\w/@.-])")
_ENDS = re.compile(r"(?![\w/@-]|\.\w)")
_LEADS_TO_A_VALUE = re.compile(r"""["']?[ \t]*[:=](?!//|=)|`""")


def _stands_as_label(text: str, start: int, label: str) -> bool:
    """An identifier such as `bank_account` is a label anywhere but in a path; a word only before a value."""
    after = _ENDS if _IDENTIFIER.fullmatch(label) else _LEADS_TO_A_VALUE
    return bool(_STARTS.match(text, start) and after.match(text, start + len(label)))
