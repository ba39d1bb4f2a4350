"""Sets of steps that keep something true for as long as none of them changes sides."""

from collections.abc import Iterable

Way = frozenset[int]
Ways = tuple[Way, ...]
"""Alternatives: any one is enough. Leaving some out is therefore always sound."""

ALWAYS: Ways = (frozenset(),)
MOST_WAYS = 256


def narrowest(ways: Iterable[Way], most: int = MOST_WAYS) -> Ways:
    kept: list[Way] = []
    filed: dict[int, list[Way]] = {}
    for way in sorted(dict.fromkeys(ways), key=len):
        if not way:
            return ALWAYS
        if not any(other <= way for step in way for other in filed.get(step, ())):
            kept.append(way)
            # A narrower way is found under any of its steps, so it is filed under the least crowded.
            min((filed.setdefault(step, []) for step in way), key=len).append(way)
            if len(kept) == most:
                break
    return tuple(kept)


def all_of(conditions: Iterable[Ways]) -> Ways:
    """The ways in which every condition holds at once."""
    joined = ALWAYS
    for ways in conditions:
        joined = narrowest(left | right for left in joined for right in ways)
    return joined
