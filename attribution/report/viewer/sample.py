"""A bounded sample that is the same whatever the order in which things are offered."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Rank(NamedTuple):
    """Depends on nothing but the thing ranked."""

    tier: int
    """Lower tiers fill the sample first."""
    group: tuple[str, ...]
    """Within a tier, groups take turns."""
    digest: bytes


class _Turn(NamedTuple):
    """What a sample is sorted by."""

    tier: int
    place: int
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
        self._last_turn: _Turn | None = None
        self._hindmost: dict[tuple[int, tuple[str, ...]], _Turn] = {}

    def __len__(self) -> int:
        return len(self._kept)

    def offer(self, rank: Rank, make: Callable[[], T]) -> None:
        """`make` is called only if the thing has a chance, which ever fewer have as the stream goes on."""
        self.offered += 1
        if self._last_turn and self._earliest_turn(rank) > self._last_turn:
            return
        self._kept.append((rank, make()))
        if len(self._kept) > 2 * self._limit:
            self._prune()

    def best(self) -> list[T]:
        self._prune()
        return [item for _, item in self._kept]

    def _earliest_turn(self, rank: Rank) -> _Turn:
        ahead = self._hindmost.get((rank.tier, rank.group))
        return _Turn(rank.tier, ahead.place + 1 if ahead and ahead.digest < rank.digest else 1, rank.digest)

    def _prune(self) -> None:
        places = Counter[tuple[int, tuple[str, ...]]]()

        def turn(rank: Rank) -> _Turn:
            places[rank.tier, rank.group] += 1
            return _Turn(rank.tier, places[rank.tier, rank.group], rank.digest)

        self._kept.sort(key=lambda entry: entry[0].digest)
        turns = sorted((turn(rank), index) for index, (rank, _) in enumerate(self._kept))[: self._limit]
        self._kept = [self._kept[index] for _, index in turns]
        self._hindmost = {
            (rank.tier, rank.group): turn for (turn, _), (rank, _) in zip(turns, self._kept, strict=True)
        }
        self._last_turn = turns[-1][0] if 0 < len(turns) == self._limit else None
