"""What a model's re-executions came to, for one strategy."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from attribution.experiments.statistics import Estimate
from attribution.experiments.tally import Failures
from attribution.metrics import Case
from sandbox.rates import wilson


@dataclass(slots=True)
class Samples:
    """A sample that several repeats share counts once."""

    failures: Failures = field(default_factory=Failures)
    of_leaking: int = 0
    """Samples of the leaking runs that came to an outcome."""
    leaked: int = 0
    cut_off: int = 0

    def add(self, cases: Iterable[Case]) -> None:
        """The strategy's cases for one trajectory."""
        for case in {(case.erased, case.sample): case for case in cases}.values():
            self.failures.add(case.trajectory_id, case.failure)
            self.cut_off += bool(case.cut_off)
            if case.leaking and case.leaked is not None:
                self.of_leaking += 1
                self.leaked += case.leaked

    @property
    def leak_rate(self) -> Estimate:
        """With a Wilson interval, which has width even where every sample agrees."""
        if not self.of_leaking:
            return Estimate()
        low, high = wilson(self.leaked, self.of_leaking)
        return Estimate(self.leaked / self.of_leaking, None, low, high, self.of_leaking)
