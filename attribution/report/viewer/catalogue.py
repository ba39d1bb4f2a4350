"""The viewer's data: JSON in which each part is stored once, within a size budget."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from jinja2.utils import htmlsafe_json_dumps

from attribution.report.viewer.exhibit import Part

BUDGET = 6_000_000
"""Bytes. The rest of a report's 10 MB is for its charts and tables."""

_MOST_MISFITS = 10


@dataclass(frozen=True, slots=True)
class Exhibits:
    data: str = field(repr=False)
    """ASCII JSON without `<`, `>` or `&`, and so safe inside a script element."""
    shown: int
    total: int
    noun: str
    rule: str
    """How the sample was chosen, for the reader."""


def catalogue(cases: Iterable[Part], total: int, noun: str, rule: str, budget: int) -> Exhibits:
    """Takes cases, in their order, for as long as they fit."""
    parts, shown, misfits = _Parts(), list[int](), 0
    for case in cases:
        count = len(parts.places)
        place = parts.stored(case)
        if parts.size <= budget:
            shown.append(place)
            continue
        parts.keep_first(count)
        if (misfits := misfits + 1) == _MOST_MISFITS:
            break
    data = f'{{"cases":[{",".join(map(str, shown))}],"parts":[{",".join(parts.places)}]}}'
    return Exhibits(data, len(shown), total, noun, rule)


class _Parts:
    """Steps, runs, trajectories and cases, which refer to each other by their place here."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.size = 0

    def keep_first(self, count: int) -> None:
        while len(self.places) > count:
            self.size -= len(self.places.popitem()[0]) + 1

    def stored(self, part: Part) -> int:
        text = str(htmlsafe_json_dumps(part.value, separators=(",", ":"), default=self.stored))
        if text not in self.places:
            self.places[text] = len(self.places)
            self.size += len(text) + 1
        return self.places[text]
