"""A bounded sample that is the same whatever the order or the batches in which things are offered."""

import hashlib
import json
from collections import Counter
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Rank(NamedTuple):
    """Depends on nothing but the thing ranked."""

    tier: int
    """Lower tiers fill the sample first."""
    group: tuple[str, ...]
    """Within a tier, groups take turns."""
    digest: bytes


def digest(*identity: str | int) -> bytes:
    return hashlib.sha256(json.dumps(identity).encode()).digest()


class Sample(Generic[T]):
    """The first `limit` by tier, then place in the group, then digest.

    A newcomer can only push others back, so nothing that was dropped would have been needed later.
    """

    def __init__(self, limit: int) -> None:
        self.offered = 0
        self._limit = limit
        self._kept: list[tuple[Rank, T]] = []

    def __len__(self) -> int:
        return len(self._kept)

    def offer(self, rank: Rank, item: T) -> None:
        self.offered += 1
        self._keep(rank, item)

    def merge(self, other: "Sample[T]") -> None:
        self.offered += other.offered
        for rank, item in other._kept:
            self._keep(rank, item)

    def best(self) -> list[T]:
        self._prune()
        return [item for _, item in self._kept]

    def _keep(self, rank: Rank, item: T) -> None:
        self._kept.append((rank, item))
        if len(self._kept) > 2 * self._limit:
            self._prune()

    def _prune(self) -> None:
        places = Counter[tuple[int, tuple[str, ...]]]()

        def turn(rank: Rank) -> tuple[int, int, bytes]:
            places[rank.tier, rank.group] += 1
            return rank.tier, places[rank.tier, rank.group], rank.digest

        self._kept.sort(key=lambda entry: entry[0].digest)
        turns = sorted((turn(rank), index) for index, (rank, _) in enumerate(self._kept))
        self._kept = [self._kept[index] for _, index in turns[: self._limit]]
