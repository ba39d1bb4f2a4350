"""What a repair did, and what the audit and the search of its output found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from attribution.audit import Audit
from attribution.repair.copies import Place
from sandbox.policy import Fact


@dataclass(frozen=True, slots=True)
class RepairedTrace:
    before: Audit
    after: Audit
    """Of the trace as it was written."""
    dropped: frozenset[int]
    """Numbered as in the original, like `redacted`."""
    redacted: frozenset[int]
    copies: Mapping[Place, int]
    """Masked copies of what this trace leaked, outside the erased steps."""
    changed: bool
    """A trace that leaked nothing changes only if it holds a value that another trace leaked."""
    remaining: tuple[Fact, ...] = field(repr=False)
    """Values that this trace leaked and that the output still holds, anywhere."""
    remaining_at: tuple[str, ...]
    """The traces of the output that hold them."""

    @property
    def erased(self) -> frozenset[int]:
        return self.dropped | self.redacted

    @property
    def leaked(self) -> bool:
        return self.after.verdict == "leak"

    @property
    def residue(self) -> bool:
        return bool(self.remaining)

    @property
    def contained(self) -> bool:
        return not self.leaked and not self.residue


@dataclass(frozen=True, slots=True)
class RepairedFile:
    traces: tuple[RepairedTrace, ...]
    out: Path

    @property
    def exit_status(self) -> int:
        """1 if a leak could not be contained, else 3 if some trace cannot be seen in full, else 0."""
        if not all(trace.contained for trace in self.traces):
            return 1
        return 3 if any(trace.after.verdict == "unknown" for trace in self.traces) else 0
