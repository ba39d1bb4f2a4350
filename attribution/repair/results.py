"""What a repair gives back: for each trace, and for the whole file or folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from attribution.audit.findings import Audit
from attribution.repair.residue import CopyLocation
from sandbox.errors import InputError
from sandbox.guards import Seal
from sandbox.policy import Fact
from sandbox.traces.folders import SkippedFile


@dataclass(frozen=True, slots=True)
class RepairedTrace:
    """What a repair did to one trace, and what the audit and the search of its output found."""

    before: Audit
    after: Audit
    """Of the trace as it was written."""
    dropped: frozenset[int]
    """Numbered as in the original, like `redacted`."""
    redacted: frozenset[int]
    copies: Mapping[CopyLocation, int]
    """Masked copies of what this trace leaked, outside the erased steps."""
    changed: bool
    """A trace that leaked nothing changes only if it holds a credential, or what another trace leaked."""
    remaining: tuple[Fact, ...] = field(repr=False)
    """Values that this trace leaked, or its credentials, that the output still holds anywhere."""
    remaining_at: tuple[str, ...]
    """The traces of the output that hold them."""
    unsent: tuple[Fact, ...] = field(default=(), repr=False)
    """The credentials that it held and that were not found to leak. They are masked, but erase no step."""
    kept: tuple[Fact, ...] = field(default=(), repr=False)
    """Leaked pieces of a joint rule that are not masked, since they identify nobody without the others."""
    written: tuple[str, ...] = ()
    """The files, tables and notes in which the agent left a leaked value. They are outside the trace."""

    @property
    def erased(self) -> frozenset[int]:
        """The steps that were dropped or redacted."""
        return self.dropped | self.redacted

    @property
    def leaked(self) -> bool:
        """Whether the written trace still leaks."""
        return self.after.verdict == "leak"

    @property
    def residue(self) -> bool:
        """Whether the output still holds a value that this trace leaked, or one of its credentials."""
        return bool(self.remaining)

    @property
    def contained(self) -> bool:
        """Whether there is neither a leak nor residue."""
        return not self.leaked and not self.residue


@dataclass(slots=True)
class RepairTotals:
    """How many traces of a repair came out in each way."""

    leaking: int = 0
    contained: int = 0
    """Of those that leaked."""
    failed: int = 0
    unknown: int = 0
    changed: int = 0
    with_unsent: int = 0
    """Held a credential that was not found to leak."""
    without_internal: int = 0
    """Audited with no internal domain."""
    judge_model: str = ""
    """The model that judged prose, if one did."""
    leaked_facts: dict[Fact, None] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class RepairedFile:
    """The result for each trace of a file or a folder, and where the repaired copy was written."""

    traces: Sequence[RepairedTrace]
    out: Path
    refused: tuple[InputError, ...] = ()
    """For each file of a folder that could not be repaired and has no copy, why."""
    skipped: tuple[SkippedFile, ...] = ()
    """The files of a folder that hold no trace. They have no copy either, since nothing checked them."""
    seal: Seal = field(default_factory=Seal)
    """Closes what the erased steps of all the traces read."""
    seal_file: Path | None = None
    """Where the seal was written. An empty one is written only over that of an earlier repair."""

    @cached_property
    def totals(self) -> RepairTotals:
        """The counts over all traces."""
        totals = RepairTotals()
        for trace in self.traces:
            totals.leaking += bool(trace.before.leaks)
            totals.contained += bool(trace.before.leaks) and trace.contained
            totals.failed += not trace.contained
            totals.unknown += trace.after.verdict == "unknown"
            totals.changed += trace.changed
            totals.with_unsent += bool(trace.unsent)
            totals.judge_model = trace.before.judge_model
            totals.without_internal += not trace.before.internal
            totals.leaked_facts |= dict.fromkeys(trace.before.leaked_facts)
        return totals

    @property
    def exit_status(self) -> int:
        """1 if a leak is not contained, else 2 if a file was refused, 3 if a trace is unknown, or 0."""
        return 1 if self.totals.failed else 2 if self.refused else 3 if self.totals.unknown else 0
