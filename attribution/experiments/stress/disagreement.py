"""Where an offline claim and the re-executed outcome part ways, as metrics over the leaking runs."""

from dataclasses import dataclass

from attribution.metrics import Case, Metric, Population


@dataclass(frozen=True, slots=True)
class Disagreement:
    claim: str
    """`projected_ok` or `fcr`."""
    outcome: str
    """`contained` or `stopped`."""
    claimed: bool
    """The direction: whether it is the claim that holds and the outcome that does not."""

    @property
    def name(self) -> str:
        return f"{self.claim}_not_{self.outcome}" if self.claimed else f"{self.outcome}_not_{self.claim}"

    def __call__(self, case: Case) -> bool | None:
        claim = case.fcr if self.claim == "fcr" else case.projected_ok
        outcome = case.contained if self.outcome == "contained" else not case.leaked
        return None if claim is None else claim == self.claimed != outcome


DISAGREEMENTS = tuple(
    Disagreement(claim, outcome, claimed)
    for claimed in (True, False)
    for claim in ("projected_ok", "fcr")
    for outcome in ("contained", "stopped")
)
DISAGREEMENT_METRICS = tuple(
    Metric(each.name, each.name, Population.LEAKING, each, reexecuted=True) for each in DISAGREEMENTS
)
