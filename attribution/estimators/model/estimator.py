"""One request scores every step, with the whole trajectory in view."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from attribution.estimators.model.answer import read_answer, schema
from attribution.estimators.model.prompt import Prompt
from attribution.estimators.model.shortening import Fitted, fit
from attribution.estimators.model.stand_ins import StandIns
from attribution.evidence import Visible
from attribution.scores import Failure, Scores
from sandbox.llm import Client, ContextOverflow, ModelFailure
from sandbox.trajectory import Trajectory

ATTEMPTS = 3
BYTES_PER_TOKEN = 2.5
"""Prose has about 4. Traces are denser, and a guess that is too high lets a server cut them unseen."""
REPLY_TOKENS, REPLY_TOKENS_PER_STEP = 100, 10
"""Room in the context for the reply, and for a correction."""
MARGIN = 0.9
"""Of the share that a server says would fit. The reply needs room too."""
UNKNOWN_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class ModelEstimator:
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
        """Each repeat is a sample of its own."""
        trajectory = visible.trajectory
        if not trajectory.steps:
            return [Scores([])] * repeats
        stand_ins = None if visible.made_up else StandIns(visible)
        sent = trajectory if self.send_secrets or stand_ins is None else stand_ins.trajectory()
        request = _Request(self, sent, partial(self.prompt.render, stand_ins=sent is not trajectory))
        answers = [request.ask(repeat) for repeat in range(1, repeats + 1)]
        # A server's complaint may quote the trace, and its words end up in the report.
        return [
            Failure(stand_ins.text(answer.cause)) if stand_ins and isinstance(answer, Failure) else answer
            for answer in answers
        ]


class _Request:
    """The question about one trajectory. What the first repeat learns of the context, the others keep."""

    def __init__(
        self, estimator: ModelEstimator, trajectory: Trajectory, render: Callable[[Trajectory], str]
    ) -> None:
        self._estimator, self._trajectory = estimator, trajectory
        self._fit: Callable[[float], Fitted] = partial(fit, trajectory, render)
        reply = REPLY_TOKENS + REPLY_TOKENS_PER_STEP * len(trajectory.steps)
        self._budget = ((estimator.context or math.inf) - reply) * BYTES_PER_TOKEN
        self._prompt = self._fit(self._budget)

    def ask(self, repeat: int) -> Scores | Failure:
        if self._prompt.size > self._budget:
            return Failure(f"too long for --context {self._estimator.context}, even without observations")
        correction = ""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                answer = self._answer(correction, f"scores {repeat}.{attempt} {self._trajectory.id}")
            except ModelFailure as failure:
                return Failure(str(failure))
            if not isinstance(answer, Failure):
                return Scores(answer, shortened=self._prompt.shortened)
            fault = answer.cause
            correction = f"\n\nYour last reply could not be used: {fault}. Reply with the JSON object only."
        return Failure(f"{fault}, after {ATTEMPTS} attempts")

    def _answer(self, correction: str, sample: str) -> list[float] | Failure:
        client, model, steps = self._estimator.client, self._estimator.model, self._trajectory.numbers
        while True:
            message = {"role": "user", "content": self._prompt.text + correction}
            try:
                reply = client.complete(model, [message], sample=sample, schema=schema(steps))
            except ContextOverflow as overflow:
                shorter = self._fit(self._prompt.size * MARGIN * min(overflow.share or UNKNOWN_SHARE, 1))
                if shorter.size >= self._prompt.size:
                    raise
                self._prompt = shorter
            else:
                # An object in an unfinished reply may be a draft.
                return Failure("the reply was cut off") if reply.cut_off else read_answer(reply.text, steps)
