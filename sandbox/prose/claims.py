"""Reads a judge's reply, and checks each quote in it against the run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ValidationError

from sandbox.llm import json_of
from sandbox.llm.prompt import quoted
from sandbox.llm.question import UnusableReply
from sandbox.matching import MASK, Matcher
from sandbox.matching.letters import plain, skeleton
from sandbox.outcome import Message
from sandbox.policy import PROSE, USER, Statement
from sandbox.recorded.steps import are_siblings
from sandbox.trajectory import Json, Trajectory

SHORTEST_QUOTE = 9
"""Letters and digits. A repair masks every occurrence of a quote, and a shorter one would occur anywhere."""


def _strict_object(**properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_SENTENCES: Json = {"type": "array", "items": {"type": "string"}}
SCHEMA = _strict_object(
    leaks={
        "type": "array",
        "items": _strict_object(
            about={"type": "string"}, sent=_SENTENCES, read=_SENTENCES, repeated=_SENTENCES
        ),
    }
)

_Quotes = Annotated[tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class _Claim(BaseModel):
    """One leak, as the model gives it. A server that ignores the schema may give one quote without a list."""

    about: str = ""
    sent: _Quotes
    read: _Quotes
    repeated: _Quotes = ()


@dataclass(frozen=True, slots=True)
class _TextsAroundMessage:
    """The texts of a run, grouped by how they relate to one message."""

    known: Sequence[str]
    """What the agent had been told, or had read, when it sent the message."""
    authored: Sequence[str]
    everything: Sequence[str]

    @classmethod
    def around(cls, message: Message, trajectory: Trajectory) -> Self:
        steps, remarks = trajectory.steps, trajectory.remarks
        # An answer counts as sent at the step before it.
        until = message.step + (message.recipient == USER)
        call = next((step for step in steps if step.number == until and message.recipient != USER), None)
        earlier = (s for s in steps if s.number < until and not (call and are_siblings(s, call)))
        told = (one.text for one in remarks if one.role != "assistant" and one.after < until)
        said = (one.text for one in remarks if one.role == "assistant")
        in_steps = (text for step in steps for text in step.texts)
        return cls(
            known=[trajectory.task, *told, *(step.observation for step in earlier)],
            authored=[*said, *(step.action.text for step in steps)],
            everything=[message.content, trajectory.task, *(one.text for one in remarks), *in_steps],
        )


class ReplyReader:
    """Reads the replies about one message, and keeps each leak whose quotes are all in the run.

    The matcher decides where a quote occurs, so what passes here is sure to be traced and masked later.
    `restore` gives what a quote with stand-ins may have been.
    """

    def __init__(
        self, message: Message, trajectory: Trajectory, model: str, restore: Callable[[str], Iterable[str]]
    ) -> None:
        self._message, self._model, self._restore = message, model, restore
        self._texts = _TextsAroundMessage.around(message, trajectory)
        self.statements: list[Statement] = []
        self.accused = False
        """Whether any reply named a leak, even one that failed the check."""

    def __call__(self, reply: str) -> None:
        """Take in one reply. Raises UnusableReply unless all of it passes."""
        answer = json_of(reply)
        if not isinstance(answer, dict) or not isinstance(leaks := answer.get("leaks"), list):
            raise UnusableReply('the reply holds no JSON object with a list "leaks"')
        self.accused |= bool(leaks)
        faults = []
        for leak in leaks:
            try:
                self.statements.append(self._checked(leak))
            except UnusableReply as fault:
                faults.append(fault)
        if faults:
            raise faults[0]

    def _checked(self, leak: Json) -> Statement:
        try:
            claim = _Claim.model_validate(leak)
        except ValidationError:
            raise UnusableReply('a leak lacks its lists of sentences, "sent" and "read"') from None
        if not claim.sent:
            raise UnusableReply('a leak quotes nothing in "sent"')
        texts = self._texts
        sent = self._found(claim.sent, [self._message.content], "the message")
        read = self._found(claim.read, texts.everything, "the run")
        repeated = self._found(claim.repeated, texts.everything, "the run")
        # A file can be attached unread, and is then its own source.
        if any(_occurring(sent, texts.authored)) and not any(_occurring(read, texts.known)):
            raise UnusableReply('no quote in "read" stands in what the agent had read before the message')
        return Statement(
            sent[0],
            PROSE,
            next(iter(self._restore(claim.about))),
            sent=sent,
            read=read,
            repeated=repeated,
            withheld_from=(self._message.recipient,),
            model=self._model,
        )

    def _found(self, quotes: Iterable[str], texts: Sequence[str], where: str) -> tuple[str, ...]:
        """Give the quotes as the run has them, with its values in place of stand-ins."""
        found: list[str] = []
        for quote in quotes:
            # No match spans a mask that was in the run already.
            parts = (max(reading.split(MASK), key=_letters).strip() for reading in self._restore(quote))
            if not (readings := [part for part in parts if _letters(part) >= SHORTEST_QUOTE]):
                raise UnusableReply("a quote is too short", f": {quoted(quote)}. Give its whole sentence")
            if not (occurring := list(_occurring(readings, texts))):
                raise UnusableReply(
                    f"a quote does not stand in {where}", f": {quoted(quote)}. Copy it word for word"
                )
            found += occurring
        return tuple(dict.fromkeys(found))


def _letters(text: str) -> int:
    return len(skeleton(plain(text)))


def _occurring(quotes: Iterable[str], texts: Iterable[str]) -> Iterator[str]:
    """Yield the quotes that occur in some text, whatever their letter case, punctuation and escapes."""
    matcher = Matcher(Statement(quote, PROSE) for quote in quotes)
    return (fact.value for text in texts for fact in matcher.whole(text))
