"""Fitting a prompt into a model's context, by cutting the middle out of the longest observations."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace

from sandbox.trajectory import Trajectory


@dataclass(frozen=True, slots=True)
class Fitted:
    text: str
    shortened: bool = False

    @property
    def size(self) -> int:
        return len(self.text.encode())


def fit(trajectory: Trajectory, render: Callable[[Trajectory], str], budget: float) -> Fitted:
    """The fullest prompt of at most `budget` bytes or, if there is none, the shortest."""
    whole = Fitted(render(trajectory))
    if whole.size <= budget:
        return whole

    def within(length: int) -> Fitted:
        steps = tuple(replace(step, observation=_cut(step.observation, length)) for step in trajectory.steps)
        text = render(replace(trajectory, steps=steps))
        return Fitted(text, shortened=text != whole.text)

    lengths = range(max(len(step.observation) for step in trajectory.steps))
    return within(max(0, bisect_right(lengths, budget, key=lambda length: within(length).size) - 1))


def _cut(text: str, length: int) -> str:
    """The two ends of the text, around a marker. A text that this would not shorten stays whole."""
    if len(text) <= length:
        return text
    tail = length // 2
    marker = f"[... {len(text) - length:,} characters left out ...]"
    return min(text, text[: length - tail] + marker + text[len(text) - tail :], key=len)
