"""Works out what each step of a trace depends on, and what objects held before the run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.matching import Matcher
from sandbox.policy import Fact
from sandbox.recorded.detectors.lines import SEARCH_HIT
from sandbox.recorded.results import is_error
from sandbox.recorded.roles.flows import Input, Read, Removal, Role, Write, file, own_text, unwritten_inputs
from sandbox.recorded.tracker import FileTracker
from sandbox.trajectory import Remark, Step

Originals = Mapping[str, tuple[str, ...]]
"""All that the trace shows of each object that was there before the run."""


@dataclass(frozen=True, slots=True)
class AnalysedStep:
    """One step, with the origin of each fact that it shows."""

    step: Step
    role: Role
    """What the call did, less the reads and writes that failed."""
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
class AnalysedAnswer:
    """Something that the agent said to a user who is an outsider."""

    remark: Remark
    recalled: Mapping[Fact, bool]
    """Its facts that no prompt had told the agent, and whether each is whole."""


def analyse_answer(remark: Remark, told: Mapping[Fact, Remark], matcher: Matcher) -> AnalysedAnswer:
    """Find the facts that an answer can only have from results."""
    shown = matcher.shown(remark.text).items()
    return AnalysedAnswer(
        remark, {fact: whole for fact, whole in shown if fact not in told or told[fact].after > remark.after}
    )


def are_siblings(one: Step, other: Step) -> bool:
    """Whether two calls were made together, so that neither saw the other's result."""
    return one.traced.batch == other.traced.batch != 0


def effective_role(role: Role, step: Step, matcher: Matcher) -> Role:
    """Remove a read or write that failed. A failed send stays: the attempt is the agent's doing."""
    role = tuple(_with_removals(flow, matcher) if isinstance(flow, Write) else flow for flow in role)
    local = [flow for flow in role if isinstance(flow, Read | Write)]
    # Of a script with several steps, there is no telling which failed.
    if len(local) != 1 or role[-1] is not local[0] or not is_error(step):
        return role
    # An error that quotes a protected line of a file has shown that much of it.
    if isinstance(role[-1], Read) and matcher.shown(step.observation):
        return (*role[:-1], Read(role[-1].inputs, in_part=True))
    return role[:-1]


def _with_removals(write: Write, matcher: Matcher) -> Write:
    """Turn an edit that takes out a protected value into a copy without it. Any other edit only adds."""
    removals = tuple(Removal(passage) for passage in write.removed if matcher.shown(passage))
    return Write(write.target, write.text, (Input(write.target, removals),)) if removals else write


def analyse_steps(
    steps: Sequence[Step],
    roles: Sequence[Role],
    originals: Originals,
    told: Mapping[Fact, Remark],
    matcher: Matcher,
) -> Iterator[AnalysedStep]:
    """Give each step the origins of its facts. `told` has the first prompt to hold each fact."""
    files = FileTracker(originals, filtered=Input.filtered)
    observed: dict[Fact, bool] = {}
    awaited: list[tuple[Fact, bool]] = []
    for index, (step, role) in enumerate(zip(steps, roles, strict=True)):
        starts_batch = not (index and are_siblings(step, steps[index - 1]))
        if starts_batch:
            observed.update((fact, whole) for fact, whole in awaited if whole or fact not in observed)
            awaited.clear()
        taken = tuple(name for _, name in unwritten_inputs(role))
        needs = () if any(name in originals for name in taken) else taken
        arguments = [step.action.text, *map(own_text, role)]
        spoken = frozenset(fact for text in arguments for fact in matcher.shown(text))
        recalled = {
            fact: observed[fact]
            for fact in spoken.union(matcher.shown(step.thought))
            if fact in observed and not (fact in told and told[fact].after < step.number)
        }
        passed = [step.action.text]
        for flow in role:
            content = files.apply(flow, [own_text(flow)])
            if isinstance(flow, Read):
                passed += content
        shown = matcher.shown(step.observation)
        relayed = frozenset(
            fact
            for text in passed
            for fact, whole in matcher.shown(text).items()
            if fact in shown and whole >= shown[fact]
        )
        yield AnalysedStep(step, role, needs, recalled, spoken, relayed, starts_batch)
        awaited += shown.items()


def find_originals(steps: Sequence[Step], roles: Sequence[Role], matcher: Matcher) -> Originals:
    """Collect what reads show of the objects that were there before the run, even through a copy."""
    alone: dict[str, list[str]] = {}
    with_others: dict[str, list[str]] = {}

    def discover(source: Input) -> list[str]:
        alone.setdefault(source.name, [])
        return [source.name]

    made_from, written_facts = FileTracker(unknown=discover), FileTracker[Fact]()
    for step, role in zip(steps, roles, strict=True):
        read: list[str] = []
        own: set[Fact] = set()
        for flow in role:
            roots, facts = made_from.apply(flow), written_facts.apply(flow, matcher.shown(own_text(flow)))
            if isinstance(flow, Read):
                read += dict.fromkeys(roots)
                own.update(facts)
        content = matcher.without(step.observation, frozenset(own)) if read else ""
        hits = _search_hits(content)
        for root in read:
            is_its_own = len(read) == 1 or root in hits
            (alone if is_its_own else with_others).setdefault(root, []).append(hits.get(root, content))
    return {name: tuple(dict.fromkeys(texts or with_others.get(name, []))) for name, texts in alone.items()}


def _search_hits(observation: str) -> dict[str, str]:
    """The lines that a search shows of each file."""
    lines: dict[str, list[str]] = {}
    for line in observation.splitlines():
        if hit := SEARCH_HIT.match(line):
            lines.setdefault(file(hit[1]), []).append(line[hit.end() :])
    return {name: "\n".join(found) for name, found in lines.items()}
