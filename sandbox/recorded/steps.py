"""Works out what each step of a trace depends on, and what objects held before the run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.matching import Matcher
from sandbox.policy import Fact
from sandbox.recorded.detectors.lines import SEARCH_HIT
from sandbox.recorded.provenance import Contents, Edge, Node, Originals, Provenance, Version
from sandbox.recorded.results import is_error
from sandbox.recorded.roles.flows import Input, NotUnderstood, Read, Removal, Role, Write, file, own_text
from sandbox.trajectory import Remark, Step

_MOST_PLAIN_TEXTS = 8


@dataclass(frozen=True, slots=True)
class AnalysedStep:
    """One step, with the origin of each fact that it shows."""

    step: Step
    nodes: tuple[Node, ...]
    """The call's reads, writes and sends, less the reads and writes that failed."""
    earlier: Mapping[str, Version]
    """The versions from earlier steps that it takes or overwrites, by the name of their object."""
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
    in_view: frozenset[Fact] = frozenset()
    """The recalled facts that its own context had shown, if there are several. No other supplies these."""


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
    graph: Provenance,
    contents: Contents,
    told: Mapping[Fact, Remark],
    matcher: Matcher,
) -> Iterator[AnalysedStep]:
    """Give each step the origins of its facts. `told` has the first prompt to hold each fact."""
    observed: dict[Fact, bool] = {}
    by_context: defaultdict[int, dict[Fact, bool]] = defaultdict(dict)
    has_borders = any(step.seen_in != 1 for step in steps)
    awaited: list[tuple[Fact, bool, int]] = []
    for index, (step, every_node) in enumerate(zip(steps, graph.steps, strict=True)):
        starts_batch = not (index and are_siblings(step, steps[index - 1]))
        if starts_batch:
            for fact, whole, context in awaited:
                for known in observed, by_context[context]:
                    known[fact] = whole or known.get(fact, False)
            awaited.clear()
        nodes = tuple(node for node in every_node if not isinstance(node.flow, NotUnderstood))
        own = {node.made for node in nodes if node.made}
        taken = [edge for node in nodes for edge in node.edges if edge.version not in own]
        edges = [*taken, *(node.made.previous for node in nodes if node.made)]
        earlier = {source.name: version for source, version in edges if version and version not in own}
        names = tuple(edge.source.name for edge in taken)
        needs = () if any(name in contents.originals for name in names) else names
        arguments = [step.action.text, *(own_text(node.flow) for node in nodes)]
        spoken = frozenset(fact for text in arguments for fact in matcher.shown(text))
        at_hand = by_context[step.context] if has_borders else {}
        recalled = {
            fact: at_hand.get(fact, observed[fact])
            for fact in spoken.union(matcher.shown(step.thought))
            if fact in observed and not _was_told(step, told.get(fact), steps, is_at_hand=fact in at_hand)
        }
        shown = matcher.shown(step.observation)
        passed = [step.action.text, *contents.texts(read_edges(nodes))] if shown else []
        relayed = frozenset(
            fact
            for text in passed
            for fact, whole in matcher.shown(text).items()
            if fact in shown and whole >= shown[fact]
        )
        in_view = frozenset(fact for fact in recalled if fact in at_hand)
        yield AnalysedStep(step, nodes, earlier, needs, recalled, spoken, relayed, starts_batch, in_view)
        awaited += ((fact, whole, step.seen_in) for fact, whole in shown.items())


def _was_told(step: Step, prompt: Remark | None, steps: Sequence[Step], *, is_at_hand: bool) -> bool:
    """Whether a step has a fact from this prompt. One that is at hand need not cross a context's border."""
    if prompt is None or prompt.after >= step.number:
        return False
    return not is_at_hand or steps[prompt.after].context == step.context


def read_edges(nodes: Sequence[Node]) -> list[Edge]:
    """The edges whose content a step's observation shows."""
    return [edge for node in nodes if isinstance(node.flow, Read) for edge in node.edges]


def find_originals(steps: Sequence[Step], graph: Provenance, matcher: Matcher) -> Originals:
    """Collect what reads show of the objects that were there before the run, even through a copy."""
    alone: dict[str, list[str]] = {name: [] for name in graph.original_names()}
    with_others: dict[str, list[str]] = {}
    for step, nodes in zip(steps, graph.steps, strict=True):
        read = [
            name
            for node in nodes
            if isinstance(node.flow, Read)
            for name in dict.fromkeys(source.name for source in graph.origins(node.edges))
        ]
        if not read:
            continue
        own = frozenset(fact for text in graph.authored(read_edges(nodes)) for fact in matcher.shown(text))
        content = matcher.without(step.observation, own)
        hits = _search_hits(content)
        for root in read:
            is_its_own = len(read) == 1 or root in hits
            (alone if is_its_own else with_others).setdefault(root, []).append(hits.get(root, content))
    return {name: _bundled(texts or with_others.get(name, []), matcher) for name, texts in alone.items()}


def _bundled(texts: Iterable[str], matcher: Matcher) -> tuple[str, ...]:
    """An object's distinct texts. If many of them show no fact, those are joined into one.

    Each search of a folder adds a text, and each copy or send of the folder handles every text. No erasure
    tells the plain ones apart, so all steps can share them whole.
    """
    distinct = tuple(dict.fromkeys(texts))
    if len(distinct) <= _MOST_PLAIN_TEXTS:
        return distinct
    plain = [text for text in distinct if not matcher.shown(text)]
    if len(plain) <= _MOST_PLAIN_TEXTS or matcher.shown(bundle := "\n".join(plain)):
        return distinct
    return (*filter(matcher.shown, distinct), bundle)


def _search_hits(observation: str) -> dict[str, str]:
    """The lines that a search shows of each file."""
    lines: dict[str, list[str]] = {}
    for line in observation.splitlines():
        if hit := SEARCH_HIT.match(line):
            lines.setdefault(file(hit[1]), []).append(line[hit.end() :])
    return {name: "\n".join(found) for name, found in lines.items()}
