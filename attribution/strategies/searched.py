"""Strategies that run the agent again until they know the best set."""

from attribution.evidence import Truth, Visible
from attribution.search import search
from attribution.strategies.selection import Selection
from sandbox.outcome import Replay
from sandbox.trajectory import Trajectory


def lineage(visible: Visible) -> Selection:
    """The best set according to recorded replay of the visible trajectory: what a user's own trace gets."""
    return _best(visible.trajectory, visible.recorded)


def verified(truth: Truth) -> Selection:
    """The best set according to the replay that will judge it."""
    return _best(truth.trajectory, truth.replay)


def _best(trajectory: Trajectory, replay: Replay) -> Selection:
    found = search(trajectory, replay)
    return Selection(found.outcome.erased, found.replays, found.status.value)
