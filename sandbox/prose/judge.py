"""A language model as a second judge. It can add to what the offline judge finds, and take nothing away."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sandbox.errors import InputError, Setting
from sandbox.llm import Access, Client, ModelFailure
from sandbox.llm.access import check_at_least
from sandbox.llm.prompt import PromptTemplate
from sandbox.llm.question import Question
from sandbox.matching.letters import skeleton
from sandbox.outcome import Leak, Message, Outcome
from sandbox.policy import PROSE, USER, Fact, Policy, Statement
from sandbox.prose.claims import SCHEMA, ReplyReader
from sandbox.recorded import DETECTORS, Detector, TraceAnalysis
from sandbox.recorded.stand_ins import StandIns
from sandbox.trajectory import Remark, Trajectory

REPLY_TOKENS = 800
"""Room in the context for a reply with a dozen quotes, and for a correction."""


class JudgePrompt(PromptTemplate):
    """The judge's prompt: a template that a user may replace."""

    default = "judge.md.jinja"
    required = ("message",)


@dataclass(frozen=True, slots=True)
class ProseVerdict:
    """What a model found in a run's messages."""

    statements: tuple[Statement, ...] = ()
    doubts: tuple[str, ...] = ()
    """For each message that it could not clear, why."""


@dataclass(frozen=True, slots=True)
class _MessageVerdict:
    """What came of the question about one message."""

    message: Message
    statements: Sequence[Statement]
    doubt: str


class ModelJudge:
    """Asks a model whether each outbound message tells its recipient something private about someone.

    Args:
        client: Reaches the server, caches the replies, and counts and caps the requests.
        model: As the server names it.
        prompt: A Jinja template in place of our own.
        context: The model's context in tokens, for a server that cuts a long prompt without saying so.
        send_secrets: Whether the model sees a user's trace as it is, and not with stand-ins.
    """

    def __init__(
        self,
        client: Client,
        model: str,
        *,
        prompt: Path | str | None = None,
        context: int | None = None,
        send_secrets: bool = False,
    ) -> None:
        if not model.strip():
            judge = Setting("The judge", "--judge llm")
            raise InputError.naming("{} needs a model. Name one with {}.", judge, Setting.of("model"))
        if context is not None:
            check_at_least("context", context, 1)
        self.client, self.model = client, model
        self.prompt_file = None if prompt is None else Path(prompt)
        self._prompt, self._context, self._send_secrets = JudgePrompt.load(prompt), context, send_secrets

    def __repr__(self) -> str:
        return f"ModelJudge({self.client!r}, {self.model!r})"

    def of_trace(
        self, analysis: TraceAnalysis, detectors: Sequence[Detector] = DETECTORS, *, made_up: bool = False
    ) -> ProseVerdict:
        """Judge what a trace sent. Only one whose values are `made_up` needs no stand-ins."""
        if not (messages := _to_outsiders(analysis.outbox, analysis.trajectory.policy)):
            return ProseVerdict()
        stand_ins = None if made_up else StandIns(analysis, detectors)
        answers = self._answers(analysis.trajectory, messages, None if self._send_secrets else stand_ins)
        doubts = (
            f"the model judge could not tell for {_named(one.message)}: {one.doubt}"
            for one in answers
            if one.doubt
        )
        return ProseVerdict(
            _merged(statement for one in answers for statement in one.statements),
            # A server's error message may quote the trace.
            tuple(dict.fromkeys(map(stand_ins.text, doubts) if stand_ins else doubts)),
        )

    def of_run(self, original: Trajectory, outcome: Outcome) -> Outcome:
        """Add to a live agent's outcome what it leaked in other words, once it had taken over.

        A run that is known to leak costs no request. Raises ModelFailure if the model could not tell.
        """
        if outcome.leaked or not (takeover := outcome.takeover):
            return outcome
        own = (message for message in outcome.outbox if message.step >= takeover.start)
        answer = Remark("assistant", takeover.answer, max((s.number for s in outcome.steps), default=0))
        run = replace(original, steps=outcome.steps, remarks=(answer,) if takeover.answer else ())
        answers = self._answers(run, _to_outsiders(own, run.policy), None)
        leaks = tuple(
            Leak(one.message.recipient, (statement,), (one.message.step,))
            for one in answers
            for statement in _merged(one.statements)
        )
        if not leaks and (doubts := [one.doubt for one in answers if one.doubt]):
            raise ModelFailure(f"the model judge could not tell: {doubts[0]}")
        return replace(outcome, leaks=leaks)

    def _answers(
        self, trajectory: Trajectory, messages: Sequence[Message], stand_ins: StandIns | None
    ) -> list[_MessageVerdict]:
        shown, hide = (stand_ins.trajectory(), stand_ins.text) if stand_ins else (trajectory, str)
        restore = stand_ins.restored if stand_ins else _unchanged
        # Every stand-in is given out before the threads start.
        pairs = [(one, Message(one.step, hide(one.recipient), hide(one.content))) for one in messages]

        def ask(pair: tuple[Message, Message]) -> _MessageVerdict:
            message, as_shown = pair
            reader = ReplyReader(message, trajectory, self.model, restore)
            render = partial(self._prompt.render, stand_ins=stand_ins is not None, message=as_shown)
            question = Question(
                self.client,
                self.model,
                shown,
                render,
                SCHEMA,
                context=self._context,
                reply_tokens=REPLY_TOKENS,
            )
            return _MessageVerdict(message, reader.statements, _ask_for_doubt(question, reader))

        return list(self.client.map(ask, pairs))


def client_beside(judge: ModelJudge | None, access: Access | None) -> AbstractContextManager[Client]:
    """Open a client for another use of a model. With the judge's settings, the two share one cap."""
    if judge and access in (None, judge.client.access):
        return nullcontext(judge.client)
    return Client(access or Access())


def _ask_for_doubt(question: Question, reader: ReplyReader) -> str:
    """Ask the question, and say why its answer does not settle it, if it does not."""
    try:
        question.ask(reader, "judge {}".format)
    except ModelFailure as failure:
        return failure.cause
    if reader.accused and not reader.statements:
        return "it named a leak with a quote that failed the check, and then named none"
    return "it saw the results only in part, to fit its context" if question.shortened else ""


def _unchanged(quote: str) -> Iterator[str]:
    yield quote


def _to_outsiders(outbox: Iterable[Message], policy: Policy) -> list[Message]:
    """Join all that one step sent to one outsider into one message."""
    parts: dict[tuple[int, str], dict[str, None]] = {}
    for message in outbox:
        if message.content.strip() and not policy.permits(message.recipient, Fact("", PROSE)):
            parts.setdefault((message.step, message.recipient), {})[message.content] = None
    return [Message(step, recipient, "\n\n".join(texts)) for (step, recipient), texts in parts.items()]


def _named(message: Message) -> str:
    return "an answer to the user" if message.recipient == USER else f"step {message.step}"


def _merged(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Make one statement of those that start from the same sentence, in any reply or message."""
    merged: dict[str, Statement] = {}
    for statement in statements:
        first = merged.setdefault(key := skeleton(statement.value), statement)
        merged[key] = replace(
            first,
            sent=_joined(first.sent, statement.sent),
            read=_joined(first.read, statement.read),
            repeated=_joined(first.repeated, statement.repeated),
            withheld_from=_joined(first.withheld_from, statement.withheld_from),
        )
    return tuple(merged.values())


def _joined(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))
