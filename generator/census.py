"""Counts of what was generated, kept as the records stream past."""

from collections import defaultdict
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
    def means(self) -> list[str]:
        """Steps in a record, and violating steps in a leaky one, as they are shown."""
        ratios = ((self.steps, self.records), (self.violating_steps, self.leaky))
        return [f"{total / count:.1f}" if count else "-" for total, count in ratios]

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
        self.by_family = defaultdict[str, Count](Count)
        """A record of several families counts under each."""
        self.by_domain = defaultdict[str, Count](Count)
        self.by_variant = defaultdict[str, Count](Count)
        self.by_split = defaultdict[str, Count](Count)

    def add(self, record: Record, split: str) -> None:
        for count in (
            self.total,
            *(self.by_family[family] for family in (record.family or "none").split("+")),
            self.by_domain[record.category],
            self.by_variant[record.twin or "leaky"],
            self.by_split[split],
        ):
            count.add(record)
