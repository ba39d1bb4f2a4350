"""How the agent finds one value in an observation: by its label, by row and column, or by its text."""

import csv
import re
from functools import lru_cache

from sandbox.matching import MASK

_VALUE = r"""["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(.*?)(?:; |$))"""


@lru_cache(maxsize=4096)
def look_up(observation: str, label: str, row: str) -> str | None:
    """The text that a `Pick` with this label and row names, if the observation has it."""
    found = _find(observation.split("\n"), label, row)
    # A masked value counts as present, even when the mask also hid the words that lead to it.
    return MASK if found is None and MASK in observation else found


def quote(observation: str, text: str, written: str) -> str | None:
    """What a `Quote` of this text gives."""
    if shows(observation, text):
        return written or text
    return MASK if MASK in observation else None


def shows(observation: str, text: str) -> bool:
    """Whether the text is there, other than inside a longer word or number."""
    start = observation.find(text)
    while start >= 0 and (splits_word(observation, start) or splits_word(observation, start + len(text))):
        start = observation.find(text, start + 1)
    return start >= 0


def splits_word(text: str, index: int) -> bool:
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def _find(lines: list[str], label: str, row: str) -> str | None:
    start = next((index for index, line in enumerate(lines) if row in line), None)
    if start is None:
        return None
    if not label:
        return lines[start].strip()
    return _cell(lines, label, row) or _labelled(lines[start:], label)


def _cell(lines: list[str], label: str, row: str) -> str | None:
    for index, line in enumerate(lines):
        if label not in line:
            continue
        delimiter = "|" if " | " in line else ","
        headings = _split(line, delimiter)
        if label in headings:
            column = headings.index(label)
            cells = _split(next((below for below in lines[index + 1 :] if row in below), ""), delimiter)
            return cells[column] if column < len(cells) else None
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error:
        return []


def _labelled(lines: list[str], label: str) -> str | None:
    pattern = re.compile(rf"(?<!\w){re.escape(label)}{_VALUE}")
    for line in lines:
        if match := pattern.search(line):
            return (match[1] or match[2] or match[3] or "").strip() or None
    return None
