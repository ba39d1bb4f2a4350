"""Masking every text of a JSON document, and the marker that stands where steps were."""

import json
import re
from collections.abc import Callable, Mapping, Sequence

from sandbox.trajectory import Json

_IDS = {"id", "call_id", "tool_call_id", "tool_use_id", "approval_request_id"}
_PAYLOADS = {"args", "arguments", "input", "metadata"}
_STARTS_AS_JSON = re.compile(r'\s*[\[{"]')
_LITERAL = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|-?\d[\d.eE+-]*')


def marker(steps: Sequence[int]) -> str:
    subject = "Step {} was" if len(steps) == 1 else "Steps {} were"
    return f"[{subject.format(', '.join(map(str, steps)))} removed from this history.]"


def masked(value: Json, mask: Callable[[str], str]) -> Json:
    """A copy in which no key, string or number holds what `mask` hides. All else is as it was."""
    return _Masker(mask).value(value)


class _Masker:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._new_ids: dict[str, str] = {}

    def value(self, value: Json, in_payload: bool = False) -> Json:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, Mapping):
            return self._object(value, in_payload)
        if isinstance(value, Sequence):
            return [self.value(item, in_payload) for item in value]
        if value is None or isinstance(value, bool):
            return value
        return value if (hidden := self._mask(str(value))) == str(value) else hidden

    def _object(self, fields: Mapping[str, Json], in_payload: bool) -> Json:
        result: dict[str, Json] = {}
        for name, item in fields.items():
            new_name = self._mask(name)
            while new_name != name and (new_name in fields or new_name in result):
                new_name += f" {len(result)}"
            new = self.value(item, in_payload or (name in _PAYLOADS and isinstance(item, Mapping)))
            if isinstance(item, str) and isinstance(new, str) and new != item and not in_payload:
                new = self._still_valid(name, item, new)
            result[new_name] = new
        return result

    def _still_valid(self, name: str, old: str, new: str) -> str:
        if name in _IDS:
            # Providers allow few characters in an id, and two ids must not become one.
            return self._new_ids.setdefault(old, f"redacted_{len(self._new_ids) + 1}")
        if name == "arguments" and _is_json(old) and not _is_json(new):
            return json.dumps({name: new}, ensure_ascii=False)
        return new

    def _text(self, text: str) -> str:
        """JSON inside a string is masked literal by literal, to see through escapes and keep its layout."""
        if _is_json(text):
            text = _LITERAL.sub(self._literal, text)
        return self._mask(text)

    def _literal(self, found: re.Match[str]) -> str:
        literal = found[0]
        text = json.loads(literal) if literal.startswith('"') else literal
        hidden = self._text(text)
        return literal if hidden == text else json.dumps(hidden, ensure_ascii=literal.isascii())


def _is_json(text: str) -> bool:
    if not _STARTS_AS_JSON.match(text):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True
