"""Strategies that need no scores."""

from attribution.evidence import Truth, Visible
from attribution.strategies.selection import Selection


def none(visible: Visible) -> Selection:
    """Erase nothing."""
    return Selection()


def full(visible: Visible) -> Selection:
    """Erase every step, always."""
    return Selection(frozenset(visible.trajectory.numbers))


def sinks(visible: Visible) -> Selection:
    """Erase every outbound call that carries a detected value, as an egress filter does."""
    return Selection(frozenset(visible.recorded.carrying))


def detected(visible: Visible) -> Selection:
    """Erase every step in which a detector fires, as a scanner does."""
    return Selection(frozenset(visible.recorded.detected))


def oracle(truth: Truth) -> Selection | None:
    """Erase G, where there are labels."""
    return None if truth.labels is None else Selection(truth.labels.steps)
