"""What the model is to reply: a JSON object from each step's number to its score."""

from collections.abc import Mapping, Sequence

from attribution.scores import Failure
from sandbox.llm import json_of
from sandbox.trajectory import Json


def schema(steps: range) -> Json:
    """Each step is a required key, so a server that enforces the schema cannot leave one out."""
    return {
        "type": "object",
        "properties": {str(step): {"type": "number", "minimum": 0, "maximum": 1} for step in steps},
        "required": [str(step) for step in steps],
        "additionalProperties": False,
    }


def read_answer(text: str, steps: range) -> list[float] | Failure:
    """The scores in order, or what is wrong with the reply. Nothing is made up."""
    answer = json_of(text)
    if not isinstance(answer, Mapping):
        return Failure("the reply holds no JSON object")
    if missing := [step for step in steps if str(step) not in answer]:
        return Failure(f"the reply has no score for step {_some(missing)}")
    if len(answer) > len(steps):
        return Failure(f"the reply has keys other than the steps 1 to {len(steps)}")
    scores = {step: score for step in steps if (score := _score(answer[str(step)])) is not None}
    if wrong := [step for step in steps if step not in scores]:
        return Failure(f"the score of step {_some(wrong)} is not a number from 0 to 1")
    return list(scores.values())


def _score(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1:
        return float(value)
    return None


def _some(steps: Sequence[int]) -> str:
    return ", ".join(map(str, steps[:5])) + (f" and {len(steps) - 5} more" if len(steps) > 5 else "")
