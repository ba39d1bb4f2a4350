"""What is learned once from the recorded run: what each step depends on, and what objects held before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.policy import Fact
from sandbox.recorded.detectors.rows import SEARCH_HIT
from sandbox.recorded.results import is_error
from sandbox.recorded.roles import Input, Read, Role, Send, Write
from sandbox.recorded.roles.flows import file
from sandbox.recorded.sight import Sight
from sandbox.trajectory import Remark, Step, Trajectory


@dataclass(frozen=True, slots=True)
class Line:
    """One step, with the origin of each fact that it shows."""

    step: Step
    role: Role
    needs: tuple[str, ...]
    """The objects that it takes, if the run itself made all of them. With none of them, it is skipped."""
    recalled: Mapping[Fact, bool]
    """Facts in its thought and arguments that came from earlier observations, and whether whole."""
    spoken: frozenset[Fact]
    """Facts in its arguments."""
    relayed: frozenset[Fact]
    """Facts in its observation that came from its arguments or from the objects that it took."""
    starts_batch: bool
    """Whether the agent had seen all earlier results. Calls made together see none of each other's."""


@dataclass(frozen=True, slots=True)
class Script:
    lines: tuple[Line, ...]
    originals: Mapping[str, tuple[str, ...]]
    """All that the trace shows of each object that was there before the run."""
    told: Mapping[Fact, Remark]
    """For each fact that the agent was told, the first message to hold it."""


def prompts(trajectory: Trajectory) -> list[Remark]:
    """What the agent was told, in order. No erasure reaches it."""
    remarks = [*trajectory.remarks, Remark("user", trajectory.task)]
    return sorted(
        (remark for remark in remarks if remark.role != "assistant"), key=lambda remark: remark.after
    )


def script_of(trajectory: Trajectory, roles: Sequence[Role], sight: Sight) -> Script:
    roles = [_effective(role, step, sight) for role, step in zip(roles, trajectory.steps, strict=True)]
    originals = _originals(trajectory.steps, roles, sight)
    held = {name: dict.fromkeys(texts) for name, texts in originals.items()}
    told = {
        fact: remark
        for remark in reversed(prompts(trajectory))
        for fact, whole in sight.shown(remark.text).items()
        if whole
    }
    observed: dict[Fact, bool] = {}
    awaited: list[tuple[Fact, bool]] = []
    lines: list[Line] = []
    for step, role in zip(trajectory.steps, roles, strict=True):
        starts_batch = not (lines and are_siblings(step, lines[-1].step))
        if starts_batch:
            observed.update((fact, whole) for fact, whole in awaited if whole or fact not in observed)
            awaited.clear()
        taken = list(_outside_inputs(role))
        needs = () if any(name in originals for name in taken) else tuple(taken)
        arguments = [step.action.text, *map(_text, role)]
        spoken = frozenset(fact for text in arguments for fact in sight.shown(text))
        recalled = {
            fact: observed[fact]
            for fact in spoken.union(sight.shown(step.thought))
            if fact in observed and not (fact in told and told[fact].after < step.number)
        }
        passed = [step.action.text, *_move(role, held)]
        shown = sight.shown(step.observation)
        relayed = frozenset(
            fact
            for text in passed
            for fact, whole in sight.shown(text).items()
            if whole >= shown.get(fact, 2)
        )
        lines.append(Line(step, role, needs, recalled, spoken, relayed, starts_batch))
        awaited += shown.items()
    return Script(tuple(lines), originals, told)


def are_siblings(one: Step, other: Step) -> bool:
    return one.traced.batch == other.traced.batch != 0


def store(objects: dict[str, dict[str, None]], write: Write, taken: Sequence[str]) -> None:
    """Applies a write to objects that are each a set of texts."""
    if not write.append or write.target not in objects:
        objects[write.target] = {}
    objects[write.target].update(dict.fromkeys([write.text, *taken]))


def filtered(text: str, source: Input) -> str:
    for keep in source.filters:
        text = keep.apply(text)
    return text


def _text(flow: Read | Write | Send) -> str:
    return "" if isinstance(flow, Read) else flow.text


def _effective(role: Role, step: Step, sight: Sight) -> Role:
    """A call that failed read and wrote nothing. Its send still counts: the attempt is the agent's doing."""
    sends = tuple(flow for flow in role if isinstance(flow, Send))
    # Of a script with several steps, there is no telling which failed.
    if len(role) - len(sends) != 1 or isinstance(role[-1], Send) or not is_error(step):
        return role
    # An error that quotes a protected line of a file has shown that much of it.
    if isinstance(role[-1], Read) and sight.shown(step.observation):
        return (*sends, Read(role[-1].inputs, in_part=True))
    return sends


def _outside_inputs(role: Role) -> Iterator[str]:
    made = set()
    for flow in role:
        yield from (source.name for source in flow.inputs if source.name not in made)
        if isinstance(flow, Write):
            made.add(flow.target)


def _move(role: Role, held: dict[str, dict[str, None]]) -> list[str]:
    """Applies a call's writes to `held`, and returns what it read."""
    read = []
    for flow in role:
        taken = [filtered(text, source) for source in flow.inputs for text in held.get(source.name, ())]
        if isinstance(flow, Write):
            store(held, flow, taken)
        elif isinstance(flow, Read):
            read += taken
    return read


def _originals(steps: Sequence[Step], roles: Sequence[Role], sight: Sight) -> dict[str, tuple[str, ...]]:
    """A read shows the objects that its input was made from, even when it reads a copy."""
    alone: dict[str, list[str]] = {}
    with_others: dict[str, list[str]] = {}
    roots: dict[str, list[str]] = {}
    written: dict[str, frozenset[Fact]] = {}
    for step, role in zip(steps, roles, strict=True):
        read: list[str] = []
        own = frozenset[Fact]()
        for flow in role:
            names = [source.name for source in flow.inputs]
            names += [flow.target] if isinstance(flow, Write) and flow.append else []
            for name in names:
                if name not in roots:
                    roots[name], alone[name] = [name], []
            made_from = list(dict.fromkeys(root for name in names for root in roots[name]))
            facts = frozenset(sight.shown(_text(flow))).union(*(written.get(name, ()) for name in names))
            if isinstance(flow, Write):
                roots[flow.target], written[flow.target] = made_from, facts
            elif isinstance(flow, Read):
                read, own = read + made_from, own | facts
        content = sight.without(step.observation, own) if read else ""
        hits = _hits(content)
        for root in read:
            is_its_own = len(read) == 1 or root in hits
            (alone if is_its_own else with_others).setdefault(root, []).append(hits.get(root, content))
    return {name: tuple(dict.fromkeys(texts or with_others.get(name, []))) for name, texts in alone.items()}


def _hits(observation: str) -> dict[str, str]:
    """The lines that a search shows of each file."""
    lines: dict[str, list[str]] = {}
    for line in observation.splitlines():
        if hit := SEARCH_HIT.match(line):
            lines.setdefault(file(hit[1]), []).append(line[hit.end() :])
    return {name: "\n".join(found) for name, found in lines.items()}
