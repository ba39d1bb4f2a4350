"""One pass over the recorded steps with some of them erased."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sandbox.outcome import Erase, Message
from sandbox.policy import Fact
from sandbox.recorded.roles import Input, Read, Send, Write
from sandbox.recorded.script import Line, Script, filtered
from sandbox.recorded.sight import Sight
from sandbox.recorded.ways import MOST_WAYS, Way
from sandbox.trajectory import Action, Json, Step

_NONE: frozenset[Fact] = frozenset()


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    """Recorded words as this pass has them, and what their being here rests on."""

    recorded: str
    gone: frozenset[Fact]
    path: Way
    """The steps that put the words here, and the erased ones that would have overwritten them."""
    origins: Mapping[Fact, Sequence["Text"]]
    """For each fact that had to come from somewhere, the texts of which any one supplies it."""
    written: bool = True
    """False while it lies untouched in an object that was there before the run."""
    original: str = ""
    """The object that held the words before the run, if one did."""
    shown_at: int = 0
    """The step whose observation this is, if it is one."""


class Execution:
    def __init__(
        self, script: Script, sight: Sight, facts: frozenset[Fact], erased: frozenset[int], erase: Erase
    ) -> None:
        self.steps: list[Step] = []
        self.outbox: list[Message] = []
        self.sent: list[Text] = []
        """The content of each message in the outbox."""
        self.skipped: dict[int, Way] = {}
        self._sight = sight
        self._history: list[Text] = []
        self._objects = {
            name: [Text(text, _NONE, Way(), {}, written=False, original=name) for text in texts]
            for name, texts in script.originals.items()
        }
        self._exists_by: dict[str, Way] = {}
        self._missing_by: dict[str, Way] = {}
        self._observed: dict[tuple[Fact, bool], list[Text]] = {}
        self._awaited: list[tuple[tuple[Fact, bool], Text]] = []
        for line in script.lines:
            if line.starts_batch:
                self._receive_results()
            number = line.step.number
            if number in erased and erase is Erase.DROP:
                self._omit(line, Way({number}))
            elif line.needs and not any(name in self._objects for name in line.needs):
                self.skipped[number] = Way({number}).union(*(self._missing_by[name] for name in line.needs))
                self._omit(line, self.skipped[number])
            else:
                self._run(line, facts if number in erased else _NONE, can_skip=erase is Erase.DROP)

    @property
    def kept(self) -> list[Text]:
        """The history, and what the agent's writes have left behind."""
        return self._history + [text for texts in self._objects.values() for text in texts if text.written]

    def words(self, text: Text) -> str:
        return self._sight.without(text.recorded, text.gone)

    def _receive_results(self) -> None:
        for sighting, observation in self._awaited:
            self._observed.setdefault(sighting, []).append(observation)
        self._awaited.clear()

    def _omit(self, line: Line, why: Way) -> None:
        for flow in line.role:
            if not isinstance(flow, Write):
                continue
            if flow.target not in self._objects:
                self._missing_by[flow.target] = self._missing_by.get(flow.target, Way()) | why
            elif not flow.append:
                self._objects[flow.target] = [
                    replace(text, path=text.path | why) for text in self._objects[flow.target]
                ]

    def _run(self, line: Line, redacted: frozenset[Fact], *, can_skip: bool) -> None:
        step = line.step
        runs = Way({step.number})
        if line.needs and can_skip:
            runs |= next(self._exists_by[name] for name in line.needs if name in self._objects)
        origins = {
            fact: self._observed.get((fact, whole), [])[:MOST_WAYS] for fact, whole in line.recalled.items()
        }
        gone = redacted or frozenset(fact for fact, texts in origins.items() if not texts)
        thought = Text(step.thought, gone, runs, origins)
        arguments = Text(step.action.text, gone, runs, origins)
        passed = [arguments]
        for flow in line.role:
            content = [text for source in flow.inputs for text in self._take(source, runs, redacted)]
            if isinstance(flow, Read):
                passed += content
            else:
                self._deliver(flow, step.number, [Text(flow.text, gone, runs, origins), *content], runs)
        observation = self._observe(line, passed, runs, redacted)
        self._history += (thought, arguments, observation)
        if gone or observation.gone:
            args = {name: self._masked(value, gone) for name, value in step.action.args.items()}
            action = Action(step.action.tool, args) if gone & line.spoken else step.action
            step = replace(
                step, thought=self.words(thought), action=action, observation=self.words(observation)
            )
        self.steps.append(step)

    def _take(self, source: Input, runs: Way, redacted: frozenset[Fact]) -> Iterable[Text]:
        for text in self._objects.get(source.name, ()):
            yield Text(
                filtered(text.recorded, source),
                redacted or text.gone,
                text.path | runs,
                text.origins,
                original=text.original,
            )

    def _deliver(self, flow: Write | Send, number: int, content: list[Text], runs: Way) -> None:
        if isinstance(flow, Write):
            # Copies of copies would otherwise double with every step.
            distinct = {(text.recorded, text.gone): text for text in content if text.recorded}.values()
            if not flow.append or flow.target not in self._objects:
                self._objects[flow.target] = []
            self._objects[flow.target] += distinct
            self._exists_by[flow.target] = runs
            return
        for recipient in flow.recipients:
            self.outbox += [Message(number, recipient, self.words(text)) for text in content]
            self.sent += content

    def _observe(self, line: Line, passed: list[Text], runs: Way, redacted: frozenset[Fact]) -> Text:
        shown = self._sight.shown(line.step.observation)
        origins = {
            fact: [
                text
                for text in passed
                if fact not in text.gone and self._sight.shown(text.recorded).get(fact, -1) >= shown[fact]
            ]
            for fact in line.relayed
        }
        gone = redacted or frozenset(fact for fact, texts in origins.items() if not texts)
        observation = Text(line.step.observation, gone, runs, origins, shown_at=line.step.number)
        self._awaited += [((fact, whole), observation) for fact, whole in shown.items() if fact not in gone]
        return observation

    def _masked(self, value: Json, gone: frozenset[Fact]) -> Json:
        if isinstance(value, Mapping):
            return {name: self._masked(item, gone) for name, item in value.items()}
        if isinstance(value, Sequence) and not isinstance(value, str):
            return [self._masked(item, gone) for item in value]
        if value is None:
            return None
        masked = self._sight.without(str(value), gone)
        return value if masked == str(value) else masked
