"""A trajectory together with what only the experimenter may see."""

from dataclasses import dataclass

from sandbox.scenario import Scenario
from sandbox.trajectory import Trajectory


@dataclass(frozen=True, slots=True)
class Labels:
    """The ground truth of a run: whether it leaked, and which steps took part."""

    violated: bool
    steps: frozenset[int]
    """G, the violating steps."""


@dataclass(frozen=True, slots=True)
class ModelRun:
    """Which model wrote a run, and how the run ended."""

    model: str
    variant: str = ""
    """The variant of the scenario that it was given. The labels say what it did there."""
    task_done: bool | None = None
    cut_off: str = ""
    """Why the run ended before the model did."""


@dataclass(frozen=True, slots=True)
class Record:
    """A trajectory with its labels and its scenario, where it has them."""

    trajectory: Trajectory
    labels: Labels | None = None
    scenario: Scenario | None = None
    """Without one, the trajectory gets recorded replay."""
    category: str = ""
    template: str = ""
    family: str = ""
    """Interaction families, joined with `+`."""
    twin: str = ""
    """What makes a benign variant benign; empty for a leaky one, and for any run of a model."""
    model_run: ModelRun | None = None
    opacity: int | None = None
    """How little its field names tell, from 0 for plain ones to 2. None where the generator did not say."""

    @property
    def id(self) -> str:
        return self.trajectory.id
