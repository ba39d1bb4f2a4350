"""Traces what a run sent back to where it came from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from sandbox.matching import Matcher
from sandbox.outcome import Route
from sandbox.policy import Fact
from sandbox.recorded.execution import MOST_ALTERNATIVES, RecordedRun, TrackedText
from sandbox.recorded.results import is_error
from sandbox.recorded.roles.flows import described
from sandbox.recorded.steps import AnalysedStep, are_siblings, read_edges
from sandbox.trajectory import Remark

_SPEAKERS = {"system": "the system prompt", "user": "the user's message", "tool": "a result without a call"}
_LABEL = re.compile(r"""(?<![\w.-])([^\W\d][\w.-]{0,63})\\?["']? ?[:=] ?\\?["']?$""")


@dataclass(frozen=True, slots=True)
class Trail:
    """The path that one value took to one send, for a person to follow."""

    sources: tuple[int, ...]
    """Steps whose results brought the value in."""
    relays: tuple[int, ...]
    """Steps that carried it on from there."""
    origins: tuple[str, ...]
    """What held it, as phrases: a file, a prompt, an error text."""


class Trails:
    """Looks up the trails and labels of the values that an untouched run sent."""

    def __init__(
        self, steps: Sequence[AnalysedStep], told: Mapping[Fact, Remark], run: RecordedRun, matcher: Matcher
    ) -> None:
        self._steps, self._told, self._matcher = steps, told, matcher
        self._sent: dict[tuple[int, str], list[TrackedText]] = {}
        for message, text in zip(run.outbox, run.sent, strict=True):
            self._sent.setdefault((message.step, message.recipient), []).append(text)
        self._first_shown: dict[Fact, int] = {}
        self._readers: dict[tuple[str, Fact], list[int]] = {}
        for analysed in steps:
            read = [source.name for source, _ in read_edges(analysed.nodes)]
            for fact in matcher.shown(analysed.step.observation):
                self._first_shown.setdefault(fact, analysed.step.number)
                for name in read:
                    self._readers.setdefault((name, fact), []).append(analysed.step.number)

    def to(self, sink: int, recipient: str, fact: Fact) -> Trail:
        """Trace `fact` back from the message that step `sink` sent to `recipient`."""
        sent = self._sent[sink, recipient]
        # A piece too short to tell by itself is in the message all the same.
        pending = [text for text in sent if fact in self._matcher.shown(text.recorded)]
        visited, steps, sources, originals = set(pending), set[int](), set[int](), set[str]()
        while pending:
            text = pending.pop()
            steps |= text.support
            earlier = text.origins.get(fact, ())
            if text.original:
                originals.add(text.original)
            elif text.shown_at and not earlier:
                sources.add(text.shown_at)
            pending += [origin for origin in earlier if origin not in visited]
            visited.update(earlier)
        read = {
            number for name in originals for number in self._readers.get((name, fact), ())[:MOST_ALTERNATIVES]
        }
        brought = sorted(sources)
        sources |= {number for number in read if self._precedes(number, sink)}
        if originals and not sources and self._precedes(first := self._first_shown.get(fact, sink), sink):
            sources.add(first)
        told = self._told.get(fact)
        origins = [_SPEAKERS[told.role]] if told and told.after < sink else []
        origins += [*map(described, sorted(originals)), *map(self._result, brought)]
        return Trail(tuple(sorted(sources)), tuple(sorted(steps - sources - {sink})), tuple(origins))

    def routes(self, sink: int, recipient: str, fact: Fact) -> Iterator[Route]:
        """Yield the routes by which `fact` may have reached that message, the shortest first.

        A trace cannot say from which of several results the agent took a value, so a route that only adds a
        detour to another is left out.
        """
        sent = self._sent[sink, recipient]
        # A piece too short to tell by itself is in the message all the same.
        holding = [text for text in sent if fact in self._matcher.shown(text.recorded)] or sent[:1]
        order, followed, found = count(), set[TrackedText](), list[frozenset[int]]()
        pending = sorted(
            (len(text.support - {sink}), next(order), text.support - {sink}, text) for text in holding
        )
        while pending:
            _, _, steps, text = heappop(pending)
            if text in followed or any(route <= steps for route in found if route):
                continue
            if not (earlier := text.origins.get(fact, ())):
                found.append(steps)
                yield tuple(sorted(steps))
                continue
            followed.add(text)
            for origin in earlier:
                longer = steps | origin.support
                heappush(pending, (len(longer), next(order), longer, origin))

    def first_shown(self, fact: Fact) -> int | None:
        """The first step whose result showed the value, if any did."""
        return self._first_shown.get(fact)

    def label(self, fact: Fact) -> str:
        """The name that stood before the value where it first showed, such as `DB_PASSWORD`."""
        texts = [told.text] if (told := self._told.get(fact)) else []
        if number := self._first_shown.get(fact):
            texts.append(self._steps[number - 1].step.observation)
        for text in texts:
            start = self._matcher.start_of(text, fact)
            before = text[max(0, start - 80) : max(0, start)].replace("\\n", "\n")
            # What looks like a label in a URL is the user's name.
            if (found := _LABEL.search(before)) and not before[: found.start()].endswith("//"):
                return found[1]
        return ""

    def _precedes(self, number: int, sink: int) -> bool:
        return number < sink and not are_siblings(self._steps[number - 1].step, self._steps[sink - 1].step)

    def _result(self, number: int) -> str:
        step = self._steps[number - 1].step
        return f"{'an error text from' if is_error(step) else 'the result of'} {step.action.tool}"
