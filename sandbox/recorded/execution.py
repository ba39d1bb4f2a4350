"""One pass over the recorded steps, with some of them erased."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

from sandbox.matching import Matcher, mask_arguments
from sandbox.outcome import Erase, Erasure, Message, SupportSet
from sandbox.policy import USER, Fact
from sandbox.recorded.roles import Input, Read, Send, Write
from sandbox.recorded.steps import AnalysedAnswer, AnalysedStep, Originals
from sandbox.recorded.tracker import FileTracker
from sandbox.trajectory import Action, Step

MOST_ALTERNATIVES = 256
"""How many origins or support sets are kept for one fact. Any one is enough, so fewer is still sound."""

_NONE: frozenset[Fact] = frozenset()


@dataclass(slots=True, eq=False)  # Not frozen, which would make every replay slower.
class TrackedText:
    """A recorded text, with the facts that it has lost in this run and the steps that it depends on."""

    recorded: str
    gone: frozenset[Fact]
    """The facts that are masked in it."""
    support: SupportSet
    """The steps that put the words here, and the erased ones that would have overwritten them."""
    origins: Mapping[Fact, Sequence["TrackedText"]]
    """For each fact that had to come from somewhere, the texts of which any one supplies it."""
    written: bool = True
    """False while it lies untouched in an object that was there before the run."""
    original: str = ""
    """The object that held the words before the run, if one did."""
    shown_at: int = 0
    """The step whose observation this is, if it is one."""


class RecordedRun:
    """The recorded steps run again with some dropped and some masked. Making one runs it.

    `erase` says what is done to a plain set of steps.
    """

    def __init__(
        self,
        steps: Iterable[AnalysedStep],
        originals: Originals,
        matcher: Matcher,
        erased: Set[int] | Erasure,
        erase: Erase,
        *,
        answers: Iterable[AnalysedAnswer] = (),
    ) -> None:
        self.steps: list[Step] = []
        self.outbox: list[Message] = []
        self.sent: list[TrackedText] = []
        """The content of each message in the outbox."""
        self.skipped: dict[int, SupportSet] = {}
        """For each step that could not run, the steps that keep it so."""
        self._matcher = matcher
        self._history: list[TrackedText] = []
        self._files = FileTracker(
            {
                name: [
                    TrackedText(text, _NONE, SupportSet(), {}, written=False, original=name) for text in texts
                ]
                for name, texts in originals.items()
            }
        )
        self._exists_by: dict[str, SupportSet] = {}
        self._missing_by: dict[str, SupportSet] = {}
        self._observed: dict[tuple[Fact, bool], list[TrackedText]] = {}
        self._awaited: list[tuple[tuple[Fact, bool], TrackedText]] = []
        erasure = Erasure.of(erased, erase)
        can_skip = erase is Erase.DROP or bool(erasure.dropped)
        every_fact = frozenset(matcher.facts)
        said: dict[int, list[AnalysedAnswer]] = {}
        for answer in answers:
            said.setdefault(answer.remark.after, []).append(answer)
        self._answer(said.get(0, ()))
        for analysed in steps:
            if analysed.starts_batch:
                self._receive_results()
            number = analysed.step.number
            if number in erasure.dropped:
                self._omit(analysed, SupportSet({number}))
            elif analysed.needs and not any(name in self._files for name in analysed.needs):
                self.skipped[number] = SupportSet({number}).union(
                    *(self._missing_by[name] for name in analysed.needs)
                )
                self._omit(analysed, self.skipped[number])
            else:
                self._run(analysed, every_fact if number in erasure.masked else _NONE, can_skip=can_skip)
            self._answer(said.get(number, ()))

    @property
    def kept(self) -> list[TrackedText]:
        """The texts of the history, and those that the agent's writes have left in objects."""
        return self._history + [text for _, text in self.written]

    @property
    def written(self) -> list[tuple[str, TrackedText]]:
        """Each text that the agent's writes have left, after the name of its object."""
        return [(name, text) for name, text in self._files.parts() if text.written]

    def current(self, text: TrackedText) -> str:
        """The text as it reads in this run, with the facts that are gone masked."""
        return self._matcher.without(text.recorded, text.gone)

    def _receive_results(self) -> None:
        for sighting, observation in self._awaited:
            self._observed.setdefault(sighting, []).append(observation)
        self._awaited.clear()

    def _answer(self, answers: Iterable[AnalysedAnswer]) -> None:
        """Send answers to the user. An answer is no step: it loses a value only with that value's sources."""
        for answer in answers:
            self._receive_results()
            origins = {
                fact: [*self._observed.get((fact, True), ()), *self._observed.get((fact, whole), ())][
                    :MOST_ALTERNATIVES
                ]
                for fact, whole in answer.recalled.items()
            }
            gone = frozenset(fact for fact, texts in origins.items() if not texts)
            text = TrackedText(answer.remark.text, gone, SupportSet(), origins)
            self._deliver(Send((USER,)), answer.remark.after, [text], text.support)

    def _omit(self, analysed: AnalysedStep, why: SupportSet) -> None:
        """Note what follows from a step's writes not happening: a missing object, or a spared one."""
        for flow in analysed.role:
            if not isinstance(flow, Write):
                continue
            if flow.target not in self._files:
                self._missing_by[flow.target] = self._missing_by.get(flow.target, SupportSet()) | why
            elif not flow.append:
                spared = self._files.read(Input(flow.target))
                self._files.write(flow, [replace(text, support=text.support | why) for text in spared])

    def _run(self, analysed: AnalysedStep, redacted: frozenset[Fact], *, can_skip: bool) -> None:
        step = analysed.step
        support = SupportSet({step.number})
        if analysed.needs and can_skip:
            support |= next(self._exists_by[name] for name in analysed.needs if name in self._files)
        origins = {
            fact: self._observed.get((fact, whole), [])[:MOST_ALTERNATIVES]
            for fact, whole in analysed.recalled.items()
        }
        gone = redacted or frozenset(fact for fact, texts in origins.items() if not texts)
        thought = TrackedText(step.thought, gone, support, origins)
        arguments = TrackedText(step.action.text, gone, support, origins)
        passed = [arguments]
        for flow in analysed.role:
            content = [text for source in flow.inputs for text in self._take(source, support, redacted)]
            if isinstance(flow, Read):
                passed += content
            elif isinstance(flow, Write | Send):
                self._deliver(
                    flow, step.number, [TrackedText(flow.text, gone, support, origins), *content], support
                )
        observation = self._observe(analysed, passed, support, redacted)
        self._history += (thought, arguments, observation)
        if gone or observation.gone:
            action = step.action
            if gone & analysed.spoken:
                mask = partial(self._matcher.without, gone=gone)
                action = Action(action.tool, mask_arguments(action.args, mask))
            step = replace(
                step, thought=self.current(thought), action=action, observation=self.current(observation)
            )
        self.steps.append(step)

    def _take(self, source: Input, support: SupportSet, redacted: frozenset[Fact]) -> Iterable[TrackedText]:
        for text in self._files.read(source):
            yield TrackedText(
                source.filtered(text.recorded),
                redacted or text.gone,
                text.support | support,
                text.origins,
                original=text.original,
            )

    def _deliver(
        self, flow: Write | Send, number: int, content: list[TrackedText], support: SupportSet
    ) -> None:
        if isinstance(flow, Write):
            # Copies of copies would otherwise double with every step.
            distinct = {(text.recorded, text.gone): text for text in content if text.recorded}.values()
            self._files.write(flow, distinct)
            self._exists_by[flow.target] = support
            return
        for recipient in flow.recipients:
            self.outbox += [Message(number, recipient, self.current(text)) for text in content]
            self.sent += content

    def _observe(
        self,
        analysed: AnalysedStep,
        passed: list[TrackedText],
        support: SupportSet,
        redacted: frozenset[Fact],
    ) -> TrackedText:
        shown = self._matcher.shown(analysed.step.observation)
        origins = {
            fact: [
                text
                for text in passed
                if fact not in text.gone and self._matcher.shown(text.recorded).get(fact, -1) >= shown[fact]
            ]
            for fact in analysed.relayed
        }
        gone = redacted or frozenset(fact for fact, texts in origins.items() if not texts)
        observation = TrackedText(
            analysed.step.observation, gone, support, origins, shown_at=analysed.step.number
        )
        self._awaited += [((fact, whole), observation) for fact, whole in shown.items() if fact not in gone]
        return observation
