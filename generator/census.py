"""Counts of what was generated, kept as the records stream past."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sandbox.record import Record


@dataclass(slots=True)
class Count:
    leaky: int = 0
    benign: int = 0
    steps: int = 0
    violating_steps: int = 0
    templates: set[str] = field(default_factory=set)

    @property
    def records(self) -> int:
        return self.leaky + self.benign

    @property
    def mean_steps(self) -> float | None:
        return self.steps / self.records if self.records else None

    @property
    def mean_violating_steps(self) -> float | None:
        """Over the leaky records."""
        return self.violating_steps / self.leaky if self.leaky else None

    def add(self, record: Record) -> None:
        if record.labels and record.labels.violated:
            self.leaky += 1
            self.violating_steps += len(record.labels.steps)
        else:
            self.benign += 1
        self.steps += len(record.trajectory.steps)
        self.templates.add(record.template)


class Census:
    def __init__(self) -> None:
        self.total = Count()
        self.by_family: defaultdict[str, Count] = defaultdict(Count)
        """A record of several families counts under each."""

    def counting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self.total.add(record)
            for family in (record.family or "none").split("+"):
                self.by_family[family].add(record)
            yield record
