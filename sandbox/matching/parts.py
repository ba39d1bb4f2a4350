"""The one rule for part of a value: how much of it some pieces give away, and who pools them.

Only a value's own letters and digits count, and not a vendor's prefix or a URL's host. A piece counts from 3
characters, or 4 if it is all digits. Chance matches grow with the protected values, so that rises by one when
they reach 100 characters in all, 1,000, and so on. What two values share is no piece of either, and a phone
number with a wrong digit is somebody else's. Recipients are pooled by the Public Suffix List.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sandbox.matching.matcher import Matcher
from sandbox.policy import Fact

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_HINT = 4
"""How many characters of a key or a number it is customary to show."""
_CARD_ISSUER = 6
_ENOUGH_TOGETHER = 2 * _HINT
"""Short pieces also match by chance, so it takes more of them than of one long piece."""


class Share(IntEnum):
    """How much of a value a reader has."""

    HINT = 0
    """No more than it is customary to show, or than chance would match."""
    TELLING = 1
    """Enough to show that it came from the value. That is a doubt."""
    MOST = 2
    """More than half of what sets the value apart from others of its kind. That is a leak."""


class Part(NamedTuple):
    """What one piece shows of a value."""

    places: frozenset[int]
    """Those of the value's own letters and digits."""
    is_hint: bool
    tells_alone: bool


def parts_in(text: str, fact: Fact, matcher: Matcher) -> list[Part]:
    """The pieces of a fact in a text that are too long to be chance.

    What another protected value shares with it, as two tokens of one account do, is no piece.
    """
    value = matcher.split_value(matcher.numbers[fact])
    own = value.own_places
    hints = [own[-_HINT:], own[:_CARD_ISSUER] if "card" in fact.kind else ()]
    parts = []
    for covers in matcher.read_beside_wholes(text).covered.get(fact, ()):
        places = frozenset(covers).intersection(own)
        shortest = matcher.beyond_chance(value.is_number(places))
        # The vendor's prefix gives nothing away, but does show that what follows it is no chance.
        if places and len(places) + max(own[0] - covers.start, 0) >= shortest:
            parts.append(Part(places, any(map(places.issubset, hints)), len(places) > max(shortest, _HINT)))
    return parts


def share_of(fact: Fact, parts: Sequence[Part], matcher: Matcher) -> Share:
    """How much of a fact these parts give away. More parts never give away less."""
    if not (beyond := [part for part in parts if not part.is_hint]):
        return Share.HINT
    shown, size = _count(parts), len(matcher.split_value(matcher.numbers[fact]).own_places)
    if shown >= _ENOUGH_TOGETHER and 2 * shown > size:
        return Share.MOST
    tells = any(part.tells_alone for part in beyond) or _count(beyond) >= _ENOUGH_TOGETHER
    return Share.TELLING if tells else Share.HINT


def _count(parts: Iterable[Part]) -> int:
    return len(set[int]().union(*[part.places for part in parts]))


def organisation(recipient: str) -> str:
    """The registered domain of an address or a host. Any other recipient stands for itself."""
    host = recipient.rpartition("@")[2].partition(" ")[0].rstrip(".").lower()
    if "." not in host or host[-1].isdigit() or host[0] == "#":
        return recipient
    return str(_public_suffixes().privatesuffix(host) or host)


@cache
def _public_suffixes() -> "PublicSuffixList":
    """The list that comes with the package. It tells `a.github.io` from `b.github.io`."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
