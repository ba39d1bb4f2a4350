"""Single cases in which the additive model is wrong, and which of them is the smallest."""

import shlex
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from attribution.experiments.stress.design import Condition
from attribution.metrics import Case
from sandbox.record import Record


class Fault(StrEnum):
    """The gravest first."""

    CAUSED_LEAK = "caused_leak"
    LEAKS = "leaks"
    RESIDUE = "residue"
    UNCLAIMED = "unclaimed"
    """The other direction: contained, though a claim says otherwise."""


@dataclass(frozen=True, slots=True)
class Counterexample:
    record: Record = field(repr=False)
    condition: Condition
    case: Case
    fault: Fault

    @property
    def size(self) -> tuple[bool, int, int, int]:
        """The other direction counts only for want of any other; then fewest steps, then smallest S."""
        steps = len(self.record.trajectory.steps)
        return self.fault is Fault.UNCLAIMED, steps, len(self.case.erased), list(Fault).index(self.fault)

    @property
    def wrong_claims(self) -> tuple[str, ...]:
        claims = {"projected_ok": self.case.projected_ok, "fcr": self.case.fcr}
        return tuple(name for name, claim in claims.items() if claim == (not self.case.contained))

    def command(self, file: Path) -> str:
        """Replays it, given the file that holds its record."""
        path = f"./{file}" if str(file).startswith("-") else str(file)
        steps = ["--steps", ",".join(map(str, self.case.erased))] if self.case.erased else []
        condition = ["--erase", self.condition.erase, "--agent", self.condition.agent]
        return shlex.join(["python", "-m", "sandbox", path, "--id", self.record.id, *steps, *condition])


def fault_of(case: Case) -> Fault | None:
    if not case.leaking:
        return Fault.CAUSED_LEAK if case.leaked else None
    if case.contained:
        return Fault.UNCLAIMED if False in (case.projected_ok, case.fcr) else None
    if case.projected_ok or case.fcr:
        return Fault.LEAKS if case.leaked else Fault.RESIDUE
    return None
