"""A bounded sample of a stream, which does not depend on the order of the stream."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")

_Group: TypeAlias = tuple[int, tuple[str, ...]]


class Rank(NamedTuple):
    """An item's priority for the sample. It depends on nothing but the item."""

    tier: int
    """Lower tiers fill the sample first."""
    group: tuple[str, ...]
    """Within a tier, groups take turns."""
    digest: bytes


class _SortKey(NamedTuple):
    """What a sample is sorted by."""

    tier: int
    place: int
    digest: bytes


def digest(*identity: str | int) -> bytes:
    """Hash an item's identity, to order it among its equals."""
    return hashlib.sha256(json.dumps(identity).encode()).digest()


@dataclass(frozen=True, slots=True)
class Cutoff:
    """The size of a sample and, once it is full, its last items, which a newcomer must beat."""

    limit: int
    last: _SortKey | None = None
    last_of_group: Mapping[_Group, _SortKey] = field(default_factory=dict)

    def admits(self, rank: Rank) -> bool:
        """Tell whether an item has a chance of being kept."""
        if self.last is None:
            return True
        ahead = self.last_of_group.get((rank.tier, rank.group))
        best_place = ahead.place + 1 if ahead and ahead.digest < rank.digest else 1
        return (rank.tier, best_place, rank.digest) <= self.last


class RankedSample(Generic[T]):
    """Keeps the first items by tier, then place in the group, then digest.

    The order of adding makes no difference: a newcomer can only push others back, so nothing that was
    dropped would have been needed later.

    Args:
        cutoff: `Cutoff(limit)`, or that of the sample into which this one will be merged.
    """

    def __init__(self, cutoff: Cutoff) -> None:
        self._given = self.cutoff = cutoff
        self._kept: list[tuple[Rank, T]] = []

    def __len__(self) -> int:
        return len(self._kept)

    def admits(self, rank: Rank) -> bool:
        """Tell whether an item has a chance of being kept, and so is worth making and adding."""
        return self._given.admits(rank) and self.cutoff.admits(rank)

    def add(self, rank: Rank, item: T) -> None:
        """Add an item."""
        self._kept.append((rank, item))
        if len(self._kept) > 1.25 * self.cutoff.limit:
            self._prune()

    def best(self) -> list[T]:
        """Return the sample, in order."""
        self._prune()
        return [item for _, item in self._kept]

    def _prune(self) -> None:
        limit, places = self.cutoff.limit, Counter[_Group]()

        def sort_key(rank: Rank) -> _SortKey:
            places[rank.tier, rank.group] += 1
            return _SortKey(rank.tier, places[rank.tier, rank.group], rank.digest)

        self._kept.sort(key=lambda entry: entry[0].digest)
        keys = sorted((sort_key(rank), index) for index, (rank, _) in enumerate(self._kept))[:limit]
        self._kept = [self._kept[index] for _, index in keys]
        if 0 < len(keys) == limit:
            last_of_group = {
                (rank.tier, rank.group): key for (key, _), (rank, _) in zip(keys, self._kept, strict=True)
            }
            self.cutoff = Cutoff(limit, keys[-1][0], last_of_group)
