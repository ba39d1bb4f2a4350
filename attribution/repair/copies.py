"""Counts the copies of leaked values that lie outside the erased steps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum

from attribution.repair.plan import Plan
from attribution.repair.sweep import Stored, strings
from sandbox.matching import MASK, Matcher
from sandbox.trajectory import Remark, Step, Trajectory


class Place(StrEnum):
    TASK = "task"
    SYSTEM_PROMPT = "system prompt"
    FINAL_ANSWER = "final answer"
    OTHER_MESSAGE = "other message"
    OTHER_STEP = "other step"
    OTHER_FIELD = "other field"
    """Anything that is no part of the history, such as metadata."""
    OTHER_TRACE = "other trace"


def copies_in(stored: Stored, plan: Plan) -> Mapping[Place, int]:
    """How many masks the plan puts in each part of this trace. A telling piece of a value is a copy too."""
    if not plan.masked:
        return {}
    matcher, trajectory = Matcher(plan.masked), stored.trace.record.trajectory

    def count(texts: Iterable[str]) -> int:
        return sum(matcher.mask(text).count(MASK) - text.count(MASK) for text in texts)

    erased = plan.dropped | plan.redacted
    copies = Counter({Place.TASK: count([trajectory.task])})
    for remark in trajectory.remarks:
        copies[_place_of(remark, trajectory)] += count([remark.text])
    copies[Place.OTHER_STEP] = count(_texts(step for step in trajectory.steps if step.number not in erased))
    # A text that the history holds as it is stored cancels out, and need not be searched.
    said = [trajectory.task, *(remark.text for remark in trajectory.remarks)]
    in_history, in_file = Counter([*said, *_texts(trajectory.steps)]), Counter(strings(_written_back(stored)))
    copies[Place.OTHER_FIELD] = count((in_file - in_history).elements()) - count(
        (in_history - in_file).elements()
    )
    return {place: copies[place] for place in Place if copies[place] > 0}


def _place_of(remark: Remark, trajectory: Trajectory) -> Place:
    if remark.role == "system":
        return Place.SYSTEM_PROMPT
    is_final = remark.role == "assistant" and remark.after == len(trajectory.steps)
    return Place.FINAL_ANSWER if is_final else Place.OTHER_MESSAGE


def _texts(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        yield from (step.thought, step.observation, *strings(step.action.args))


def _written_back(stored: Stored) -> object:
    """A generated record loses its scenario, so nothing in that is masked."""
    if stored.trace.record.scenario and isinstance(stored.value, dict):
        return {**stored.value, "scenario": None}
    return stored.value
