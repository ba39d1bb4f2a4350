"""What an estimator or a strategy is allowed to look at."""

from dataclasses import dataclass
from functools import cached_property

from sandbox.outcome import Erase, Replay
from sandbox.policy import Fact
from sandbox.record import Labels
from sandbox.recorded import RecordedReplay
from sandbox.trajectory import Trajectory


@dataclass(frozen=True)
class Visible:
    """What the owner of a trace would have. No path leads from here to labels or a scenario."""

    trajectory: Trajectory
    erase: Erase = Erase.DROP
    secrets: tuple[Fact, ...] = ()
    made_up: bool = False
    """Whether its protected values were generated, so that anyone may see them."""

    @cached_property
    def recorded(self) -> RecordedReplay:
        """The detectors' reading of the trajectory: made on first use, then shared."""
        return RecordedReplay(self.trajectory, erase=self.erase, secrets=self.secrets)


@dataclass(frozen=True, slots=True)
class Truth:
    """What only the experimenter has. Whatever takes this is marked wherever it is shown."""

    trajectory: Trajectory
    labels: Labels | None
    replay: Replay
    """The replay that will judge the selection."""
