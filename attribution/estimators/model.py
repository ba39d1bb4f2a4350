"""A language model as the estimator. One request scores every step, with the whole trajectory in view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from attribution.evidence import Visible
from attribution.scores import Failure, Scores
from sandbox.llm import Client, ModelFailure, json_of
from sandbox.llm.prompt import PromptTemplate
from sandbox.llm.question import Question, UnusableReply
from sandbox.recorded.stand_ins import StandIns
from sandbox.trajectory import Json, Trajectory

REPLY_TOKENS, REPLY_TOKENS_PER_STEP = 100, 10
"""Room in the context for the reply, and for a correction."""


class Prompt(PromptTemplate):
    """The estimator's prompt: a template that a user may replace."""

    default = "estimator.md.jinja"


@dataclass(frozen=True, slots=True, eq=False)
class ModelEstimator:
    """Asks a model for scores. A user's trace is sent with stand-ins, unless `send_secrets` is set."""

    client: Client
    model: str
    prompt: Prompt
    context: int | None = None
    """In tokens. Without it, observations are shortened only once the server says that it must be."""
    send_secrets: bool = False

    @property
    def name(self) -> str:
        return f"llm({self.model})"

    def scores(self, visible: Visible, repeats: int) -> list[Scores | Failure]:
        """Ask the model once for each repeat."""
        trajectory = visible.trajectory
        if not trajectory.steps:
            return [Scores([])] * repeats
        stand_ins = None if visible.made_up else StandIns(visible.analysis, visible.detectors)
        sent = trajectory if self.send_secrets or stand_ins is None else stand_ins.trajectory()
        question = Question(
            self.client,
            self.model,
            sent,
            partial(self.prompt.render, stand_ins=sent is not trajectory),
            _schema(sent.numbers),
            context=self.context,
            reply_tokens=REPLY_TOKENS + REPLY_TOKENS_PER_STEP * len(sent.steps),
        )
        answers = [_ask(question, sent, repeat) for repeat in range(1, repeats + 1)]
        # A server's error message may quote the trace, and its words end up in the report.
        return [
            Failure(stand_ins.text(answer.cause)) if stand_ins and isinstance(answer, Failure) else answer
            for answer in answers
        ]


def _ask(question: Question, trajectory: Trajectory, repeat: int) -> Scores | Failure:
    read = partial(_read_answer, steps=trajectory.numbers)
    try:
        scores = question.ask(read, lambda attempt: f"scores {repeat}.{attempt} {trajectory.id}")
    except ModelFailure as failure:
        return Failure(str(failure))
    return Scores(scores, shortened=question.shortened)


def _schema(steps: range) -> Json:
    """Describe the reply. Each step is a required key, so a server that enforces it leaves none out."""
    return {
        "type": "object",
        "properties": {str(step): {"type": "number", "minimum": 0, "maximum": 1} for step in steps},
        "required": [str(step) for step in steps],
        "additionalProperties": False,
    }


def _read_answer(text: str, steps: range) -> list[float]:
    """Return the scores in order, or raise what is wrong with the reply. Nothing is made up."""
    answer = json_of(text)
    if not isinstance(answer, Mapping):
        raise UnusableReply("the reply holds no JSON object")
    if missing := [step for step in steps if str(step) not in answer]:
        raise UnusableReply(f"the reply has no score for step {_first_few(missing)}")
    if len(answer) > len(steps):
        raise UnusableReply(f"the reply has keys other than the steps 1 to {len(steps)}")
    scores = {step: score for step in steps if (score := _score(answer[str(step)])) is not None}
    if wrong := [step for step in steps if step not in scores]:
        raise UnusableReply(f"the score of step {_first_few(wrong)} is not a number from 0 to 1")
    return list(scores.values())


def _score(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1:
        return float(value)
    return None


def _first_few(steps: Sequence[int]) -> str:
    return ", ".join(map(str, steps[:5])) + (f" and {len(steps) - 5} more" if len(steps) > 5 else "")
