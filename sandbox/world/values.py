"""Finds a value in a text, whatever its letter case, number format or date spelling.

A text is read as terms: words, numbers, dates and times, each with all that it may mean. A value is there if
its terms follow one another. Punctuation and spacing between terms do not count, so neither does a currency
sign, and a value inside a longer word or number is no term of its own.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from sandbox.matching.layers import as_software_shows
from sandbox.matching.terms import Date, Term, folded, names_a_month, terms_of

_OPENING = re.compile(r"(?:\A|\n|[a-zA-Z.,:;-][ =])\Z")
_CLOSING = re.compile(r"[.,:;]?(?:\Z|\n| (?![ap]\.?m)[a-z])", re.IGNORECASE | re.ASCII)
_COMMA_BETWEEN_CELLS = re.compile(r"(?<=[^\d\s]),(?=\S)|,(?=[^\d\s])")


class ValueFinder:
    """Says whether texts show values. It remembers both, since the replays of one record repeat them."""

    def __init__(self) -> None:
        self._texts: dict[str, _Reading] = {}
        self._values: dict[str, Sequence[frozenset[Hashable]]] = {}
        self._shown: dict[tuple[str, str], bool] = {}

    def shows(self, text: str, value: str) -> bool:
        """Say whether the text has the value, in any spelling."""
        if (shown := self._shown.get((text, value))) is None:
            shown = self._shown[text, value] = self._find(text, value)
        return shown

    def _find(self, text: str, value: str) -> bool:
        if text not in self._texts:
            self._texts[text] = _Reading(text)
        reading = self._texts[text]
        # Most values stand as they are spelt, where no term can cross their edges, and need no closer look.
        if value in text and (_stands_apart(text, value) or value in reading.cells):
            return True
        if value not in self._values:
            self._values[value] = list(_wanted(value))
        wanted = self._values[value]
        return reading.has_words(wanted) and reading.has_terms(wanted) if wanted else value in text


class _Reading:
    """One text, which is read as terms only once a value may be in it."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def cells(self) -> set[str]:
        return {cell for _, cells in rows(self._text) for cell in cells}

    def has_words(self, wanted: Sequence[frozenset[Hashable]]) -> bool:
        """Say whether the text has, anywhere, each of these terms that can be spelt in only one way."""
        words = (word for meanings in wanted if len(meanings) == 1 for word in meanings)
        return all(word in self._folded for word in words if isinstance(word, str))

    def has_terms(self, wanted: Sequence[frozenset[Hashable]]) -> bool:
        """Say whether terms with these meanings follow one another."""
        ends = None
        for meanings in wanted:
            terms = (term for meaning in meanings for term in self._index.get(meaning, ()))
            if not (ends := {term.end for term in terms if ends is None or term.start in ends}):
                return False
        return True

    @cached_property
    def _all_forms(self) -> str:
        text = "\n".join(as_software_shows(self._text))
        tables = (" | ".join(cells) for line, cells in rows(text) if len(cells) > 1 and "," in line)
        return "\n".join([text, *tables])

    @cached_property
    def _folded(self) -> str:
        return folded(self._all_forms)

    @cached_property
    def _index(self) -> Mapping[Hashable, Sequence[Term]]:
        index = defaultdict(list)
        for term in terms_of(self._all_forms):
            for meaning in term.meanings:
                index[meaning].append(term)
                if isinstance(meaning, Date):
                    index["any year", meaning.month, meaning.day].append(term)
        return index


def _stands_apart(text: str, value: str) -> bool:
    """Whether what is around the value's first occurrence could be no part of a number, a time or a date."""
    start = text.index(value)
    return bool(
        _OPENING.search(text[max(start - 2, 0) : start])
        and _CLOSING.match(text, start + len(value))
        and value[:1].isalnum()
        and not names_a_month(folded(value))
    )


def rows(text: str) -> Iterator[tuple[str, list[str]]]:
    """Give each line with its cells. A line that is no row of a table has one cell."""
    width = 0
    for line in text.split("\n"):
        if " | " in line or "\t" in line:
            cells = re.split(r"[|\t]", line.strip("| "))
        else:
            try:
                cells = next(csv.reader([line]))
            except csv.Error:
                cells = []
            # "12,345" is two cells only under a row of two.
            if len(cells) != width and not _COMMA_BETWEEN_CELLS.search(line):
                cells = [line]
        width = len(cells)
        yield line, [cell.strip() for cell in cells]


def _wanted(value: str) -> Iterator[frozenset[Hashable]]:
    """For each of the value's longest terms, the meanings that would do. Either side may omit a year."""
    reached = 0
    for term in sorted(terms_of(value), key=lambda term: (term.start, -term.end)):
        if term.start == reached:
            reached = term.end
            yield term.meanings | {
                each._replace(year=None) if each.year else ("any year", each.month, each.day)
                for each in term.meanings
                if isinstance(each, Date)
            }
