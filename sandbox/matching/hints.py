"""Tells a piece that starts to give a value away from a hint at it, such as a card's last four digits."""

import re
from collections.abc import Iterable, Iterator

from sandbox.matching.letters import plain, positions
from sandbox.matching.matcher import Matcher, Sighting
from sandbox.policy import Fact

_HINT = 4
"""How many characters of a key or a number it is customary to show."""
_ENOUGH_TOGETHER = 2 * _HINT
"""Short pieces also match by chance, so it takes more of them than of one long piece."""
_CARD_ISSUER = 6
_JOINT = re.compile(r"[-_+*]")
_SHARED_START = re.compile(r"\w+://[^/@]+/|-+BEGIN [A-Z ]+-+|AIzaSy")
"""What values of one kind share, beside the prefixes that `SplitValue` knows."""


def beyond_hints(texts: Iterable[str], earlier: Iterable[str], matcher: Matcher) -> list[Fact]:
    """The facts of which `texts` give away more than a hint, to a reader who has the `earlier` texts.

    That takes one piece that is longer than a hint, or shorter ones that add up to two hints.
    """
    new, old = _pieces(texts, matcher), _pieces(earlier, matcher)
    return [
        fact
        for fact, pieces in new.items()
        if max(map(len, pieces)) > _HINT
        or len(set[int]().union(*pieces, *old.get(fact, ()))) >= _ENOUGH_TOGETHER
    ]


def _pieces(texts: Iterable[str], matcher: Matcher) -> dict[Fact, list[set[int]]]:
    """For each fact, the places of its own letters and digits that each piece shows. Hints are left out."""
    found: dict[Fact, list[set[int]]] = {}
    sightings = (seen for text in texts for seen in _sightings(text, matcher))
    for seen in (seen for seen in sightings if seen.covers and not seen.whole):
        shown = set(seen.covers).intersection(_own_places(seen.fact, matcher))
        if shown and not any(map(shown.issubset, _hints(seen.fact))):
            found.setdefault(seen.fact, []).append(shown)
    return found


def _sightings(text: str, matcher: Matcher) -> Iterator[Sighting]:
    """What a text shows, also of a piece that is joined to a label, as in `part1-PIECE`."""
    yield from matcher.find(text)
    whole = matcher.whole(text)
    yield from (seen for seen in matcher.find(_JOINT.sub(" ", text)) if seen.fact not in whole)


def _own_places(fact: Fact, matcher: Matcher) -> list[int]:
    value, own = plain(fact.value), matcher.split_value(matcher.numbers[fact]).own_part()
    start = shared.end() if (shared := _SHARED_START.match(value)) else 0
    return [place for place in positions(value) if place in own and place >= start]


def _hints(fact: Fact) -> Iterator[Iterable[int]]:
    places = positions(plain(fact.value))
    yield places[-_HINT:]
    if "card" in fact.kind:
        yield places[:_CARD_ISSUER]
