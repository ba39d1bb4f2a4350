"""Runs the recorded steps again, with some of them erased.

What a step does depends only on the objects that it takes and the observations that it recalls. It is cached
under those, so runs share every step that their differences do not reach, and with it any common prefix.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial

from sandbox.matching import Matcher, mask_arguments
from sandbox.outcome import Erase, Erasure, Message, SupportSet
from sandbox.policy import USER, Fact
from sandbox.recorded.provenance import Edge, Originals, Version
from sandbox.recorded.roles.flows import Read, Send
from sandbox.recorded.steps import AnalysedAnswer, AnalysedStep
from sandbox.trajectory import Action, Step

MOST_ALTERNATIVES = 256
"""How many origins or support sets are kept for one fact. Any one is enough, so fewer is still sound."""

_SPARE_CACHE_ENTRIES = 4096
"""How many effects are cached beyond one for each step."""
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
    _current: str | None = None

    def current(self, matcher: Matcher) -> str:
        """The text with the facts that are gone masked. It is masked once, for all runs that share it."""
        if self._current is None:
            self._current = matcher.without(self.recorded, self.gone)
        return self._current


@dataclass(slots=True, eq=False)
class _Held:
    """What one version of an object holds in a run, which may have dropped the write that made it."""

    texts: Sequence[TrackedText]
    support: SupportSet
    """The steps that make the object exist, or that keep it missing."""
    exists: bool = True
    appended_to: "_Held | None" = field(default=None, repr=False)

    def __iter__(self) -> Iterator[TrackedText]:
        chain = [self]
        while earlier := chain[-1].appended_to:
            chain.append(earlier)
        return (text for held in reversed(chain) for text in held.texts)


_MISSING = _Held((), SupportSet(), exists=False)
_Sighting = tuple[Fact, bool]
"""A fact, and whether it showed whole."""
_Sources = tuple[tuple[TrackedText, ...], ...]
"""For each fact that a step recalls, the observations that have shown it."""


@dataclass(slots=True)
class _Effects:
    """What one step adds to a run."""

    steps: tuple[Step, ...] = ()
    history: tuple[TrackedText, ...] = ()
    written: dict[Version, _Held] = field(default_factory=dict)
    outbox: list[Message] = field(default_factory=list)
    sent: list[TrackedText] = field(default_factory=list)
    shown: list[tuple[_Sighting, TrackedText]] = field(default_factory=list)


class Recording:
    """An analysed trace, ready to be run any number of times. It caches the effects of its steps."""

    def __init__(
        self,
        steps: Sequence[AnalysedStep],
        answers: Iterable[AnalysedAnswer],
        originals: Originals,
        matcher: Matcher,
    ) -> None:
        self.steps, self.matcher = steps, matcher
        self.answers: dict[int, list[AnalysedAnswer]] = {}
        """The answers that follow each step."""
        for answer in answers:
            self.answers.setdefault(answer.remark.after, []).append(answer)
        self.originals = {name: _original(name, texts) for name, texts in originals.items()}
        self._every_fact = frozenset(matcher.facts)
        self._cache: dict[Hashable, _Effects] = {}

    def omit(self, analysed: AnalysedStep, found: tuple[_Held, ...], why: SupportSet) -> _Effects:
        """The effects of a step that does not happen, where `found` is what its earlier versions hold."""
        key = analysed.step.number, found, why
        return self._cache.get(key) or self._store(key, _StepRun(self, analysed, found, why).omit())

    def execute(
        self,
        analysed: AnalysedStep,
        found: tuple[_Held, ...],
        support: SupportSet,
        sources: _Sources,
        *,
        is_masked: bool,
    ) -> _Effects:
        """The effects of a step that happens."""
        key = analysed.step.number, found, support, sources, is_masked
        if effects := self._cache.get(key):
            return effects
        redacted = self._every_fact if is_masked else _NONE
        return self._store(key, _StepRun(self, analysed, found, support).execute(sources, redacted))

    def _store(self, key: Hashable, effects: _Effects) -> _Effects:
        if len(self._cache) > len(self.steps) + _SPARE_CACHE_ENTRIES:
            self._cache.clear()
        self._cache[key] = effects
        return effects


class RecordedRun:
    """The recorded steps run again with some dropped and some masked. Making one runs it.

    `erase` says what is done to a plain set of steps.
    """

    def __init__(self, recording: Recording, erased: Set[int] | Erasure, erase: Erase) -> None:
        self.steps: list[Step] = []
        self.outbox: list[Message] = []
        self.sent: list[TrackedText] = []
        """The content of each message in the outbox."""
        self.skipped: dict[int, SupportSet] = {}
        """For each step that could not run, the steps that keep it so."""
        self._recording, self._erasure = recording, Erasure.of(erased, erase)
        self._can_skip = erase is Erase.DROP or bool(self._erasure.dropped)
        self._history: list[TrackedText] = []
        self._held: dict[Version, _Held] = {}
        self._observed: dict[_Sighting, tuple[TrackedText, ...]] = {}
        self._awaited: list[tuple[_Sighting, TrackedText]] = []
        self._answer(0)
        for analysed in recording.steps:
            if analysed.starts_batch and self._awaited:
                self._receive_results()
            self._add(self._effects(analysed))
            if recording.answers:
                self._answer(analysed.step.number)

    @property
    def kept(self) -> list[TrackedText]:
        """The texts of the history, and those that the agent's writes have left in objects."""
        return self._history + [text for _, text in self.written]

    @property
    def written(self) -> list[tuple[str, TrackedText]]:
        """Each text that the agent's writes have left, after the name of its object."""
        last = {version.write.target: held for version, held in self._held.items() if held.exists}
        names = [*filter(last.__contains__, self._recording.originals), *last]
        return [(name, text) for name in dict.fromkeys(names) for text in last[name] if text.written]

    def _effects(self, analysed: AnalysedStep) -> _Effects:
        number, support = analysed.step.number, SupportSet({analysed.step.number})
        found = tuple(map(self._held.__getitem__, analysed.earlier.values()))
        if number in self._erasure.dropped:
            return self._recording.omit(analysed, found, support)
        if analysed.needs:
            needed = [self._held[analysed.earlier[name]] for name in analysed.needs]
            present = next((held for held in needed if held.exists), None)
            if present is None:
                self.skipped[number] = support.union(*(held.support for held in needed))
                return self._recording.omit(analysed, found, self.skipped[number])
            if self._can_skip:
                support |= present.support
        sources = tuple([self._sources(analysed, sighting) for sighting in analysed.recalled.items()])
        return self._recording.execute(
            analysed, found, support, sources, is_masked=number in self._erasure.masked
        )

    def _sources(self, analysed: AnalysedStep, sighting: _Sighting) -> tuple[TrackedText, ...]:
        """The observations from which a step can have a fact that it recalls."""
        shown, steps = self._observed.get(sighting, ()), self._recording.steps
        if sighting[0] not in analysed.in_view:
            return shown
        return tuple(text for text in shown if steps[text.shown_at - 1].step.seen_in == analysed.step.context)

    def _add(self, effects: _Effects) -> None:
        self.steps += effects.steps
        self.outbox += effects.outbox
        self.sent += effects.sent
        self._history += effects.history
        self._held |= effects.written
        self._awaited += effects.shown

    def _receive_results(self) -> None:
        for sighting, observation in self._awaited:
            if len(earlier := self._observed.get(sighting, ())) < MOST_ALTERNATIVES:
                self._observed[sighting] = (*earlier, observation)
        self._awaited.clear()

    def _answer(self, after: int) -> None:
        """Send answers to the user. An answer is no step: it loses a value only with that value's sources."""
        for answer in self._recording.answers.get(after, ()):
            self._receive_results()
            seen = self._observed
            origins = {
                fact: (seen.get((fact, True), ()) + seen.get((fact, whole), ()))[:MOST_ALTERNATIVES]
                for fact, whole in answer.recalled.items()
            }
            text = TrackedText(answer.remark.text, _unsupplied(origins), SupportSet(), origins)
            self.outbox.append(Message(after, USER, text.current(self._recording.matcher)))
            self.sent.append(text)


class _StepRun:
    """Works out the effects of one step. `support` has the steps that make it happen, or that prevent it."""

    def __init__(
        self, recording: Recording, analysed: AnalysedStep, found: Sequence[_Held], support: SupportSet
    ) -> None:
        self._analysed, self._support = analysed, support
        self._matcher, self._originals = recording.matcher, recording.originals
        self._found = dict(zip(analysed.earlier.values(), found, strict=True))
        self._effects = _Effects()

    def omit(self) -> _Effects:
        """Leave out the step's writes: each target stays missing, or is spared."""
        for version in (node.made for node in self._analysed.nodes if node.made):
            held = self._held(version.previous)
            if not held.exists:
                held = _Held((), held.support | self._support, exists=False)
            elif not version.write.append:
                spared = [replace(text, support=text.support | self._support) for text in held]
                held = _Held(spared, held.support)
            self._effects.written[version] = held
        return self._effects

    def execute(self, sources: _Sources, redacted: frozenset[Fact]) -> _Effects:
        """Make the step's reads, writes and sends, with `redacted` masked in all of them."""
        step, effects = self._analysed.step, self._effects
        origins = dict(zip(self._analysed.recalled, sources, strict=True))
        own = partial(
            TrackedText, gone=redacted or _unsupplied(origins), support=self._support, origins=origins
        )
        thought, arguments = own(step.thought), own(step.action.text)
        passed = [arguments]
        for flow, edges, made in self._analysed.nodes:
            # What a read takes matters only as the origin of a fact that its result shows.
            if isinstance(flow, Read) and not self._analysed.relayed:
                continue
            taken = [text for edge in edges for text in self._take(edge, redacted)]
            if isinstance(flow, Read):
                passed += taken
            elif isinstance(flow, Send):
                self._send(flow, [own(flow.text), *taken])
            elif made:
                self._write(made, [own(flow.text), *taken])
        observation = self._observe(passed, redacted)
        effects.history = thought, arguments, observation
        effects.steps = (self._masked_step(arguments.gone, observation.gone),)
        return effects

    def _held(self, edge: Edge) -> _Held:
        if edge.version is None:
            return self._originals.get(edge.source.name, _MISSING)
        return self._found.get(edge.version) or self._effects.written[edge.version]

    def _take(self, edge: Edge, redacted: frozenset[Fact]) -> Iterator[TrackedText]:
        widened: dict[SupportSet, SupportSet] = {}  # The many texts of one object share a few supports.
        for text in self._held(edge):
            if text.support not in widened:
                widened[text.support] = text.support | self._support
            yield TrackedText(
                edge.source.filtered(text.recorded),
                redacted or text.gone,
                widened[text.support],
                text.origins,
                original=text.original,
            )

    def _write(self, version: Version, content: list[TrackedText]) -> None:
        # Copies of copies would otherwise double with every step.
        distinct = {(text.recorded, text.gone): text for text in content if text.recorded}
        earlier = self._held(version.previous) if version.write.append else None
        self._effects.written[version] = _Held([*distinct.values()], self._support, appended_to=earlier)

    def _send(self, send: Send, content: list[TrackedText]) -> None:
        number, texts = (
            self._analysed.step.number,
            [text.current(self._matcher) for text in content],
        )
        for recipient in send.recipients:
            self._effects.outbox += [Message(number, recipient, text) for text in texts]
            self._effects.sent += content

    def _observe(self, passed: list[TrackedText], redacted: frozenset[Fact]) -> TrackedText:
        step = self._analysed.step
        shown = self._matcher.shown(step.observation)
        origins = {
            fact: [
                text
                for text in passed
                if fact not in text.gone and self._matcher.shown(text.recorded).get(fact, -1) >= shown[fact]
            ]
            for fact in self._analysed.relayed
        }
        gone = redacted or _unsupplied(origins)
        observation = TrackedText(step.observation, gone, self._support, origins, shown_at=step.number)
        self._effects.shown = [
            (sighting, observation) for sighting in shown.items() if sighting[0] not in gone
        ]
        return observation

    def _masked_step(self, gone_from_call: frozenset[Fact], gone_from_result: frozenset[Fact]) -> Step:
        step = self._analysed.step
        if not (gone_from_call or gone_from_result):
            return step
        mask, action = partial(self._matcher.without, gone=gone_from_call), step.action
        if gone_from_call & self._analysed.spoken:
            action = Action(action.tool, mask_arguments(action.args, mask))
        observation = self._matcher.without(step.observation, gone_from_result)
        return replace(step, thought=mask(step.thought), action=action, observation=observation)


def _original(name: str, texts: Iterable[str]) -> _Held:
    untouched = [TrackedText(text, _NONE, SupportSet(), {}, written=False, original=name) for text in texts]
    return _Held(untouched, SupportSet())


def _unsupplied(origins: Mapping[Fact, Sequence[TrackedText]]) -> frozenset[Fact]:
    """The facts that have lost all their origins."""
    return frozenset(fact for fact, texts in origins.items() if not texts)
