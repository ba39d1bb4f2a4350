"""Protects text that flowed from a read to an outsider, when an estimator or the user flags that flow."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

from attribution.tracing.values import SentWords, is_key, values_in
from sandbox.errors import InputError, Setting
from sandbox.matching import Matcher, judge
from sandbox.matching.letters import skeleton
from sandbox.matching.verdict import telling_pieces
from sandbox.outcome import Message, facts_of, sinks_of
from sandbox.policy import Fact
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.facts import prompts, texts_seen
from sandbox.recorded.roles.flows import described
from sandbox.trajectory import Trajectory, scalars, steps_phrase

TRACED_KIND = "traced_value"
"""The kind of a fact that is known only by where it went."""

HIGH = 0.5
"""A step with this score is more likely part of a leak than not."""
LOW = 0.25
"""A step below this score vouches for what it shows or sends."""

_SHORTEST_PART = 8
_LEAKED_AT = Setting.of("leaked_at")


@dataclass(frozen=True, slots=True)
class TextFlow:
    """A value that the agent did not make up, and that reached an outsider."""

    fact: Fact
    reads: frozenset[int]
    """Every step whose result shows it."""
    sinks: frozenset[int]
    """Every step that sent it, or a piece of it, to an outsider."""
    told: bool
    """Whether a prompt holds it."""


def suspected_facts(analysis: TraceAnalysis, scores: Mapping[int, float]) -> tuple[Fact, ...]:
    """Find the text that went from a high-scoring read into a high-scoring send to an outsider.

    A secret seldom travels alone. What the task holds is passed over, and so is what a low-scoring step also
    shows or sends. Weaker evidence counts only for a send that nothing stronger explains.
    """
    sends = {message.step for message in _outward(analysis) if scores.get(message.step, 0) >= HIGH}
    sure = _flows_from(analysis, scores, HIGH, sends)
    chosen = [flow for flow, lowest in sure.items() if lowest >= LOW]
    sends -= {sink for flow in chosen for sink in flow.sinks}
    sends -= sinks_of(analysis.leaks)
    # A model often scores a read as a lesser risk than the send.
    unsure = _flows_from(analysis, scores, LOW, sends)
    chosen += (flow for flow, lowest in unsure.items() if lowest >= LOW)
    for send in sorted(sends - {sink for flow in chosen for sink in flow.sinks}):
        # The estimator may have missed one copy of a key.
        keys = (flow for flow in unsure if send in flow.sinks and is_key(flow.fact.value))
        chosen += sorted(keys, key=unsure.__getitem__)[-1:]
    return tuple(dict.fromkeys(flow.fact for flow in chosen))


def _flows_from(
    analysis: TraceAnalysis, scores: Mapping[int, float], least: float, sends: Set[int]
) -> dict[TextFlow, float]:
    """Find the flows into `sends` from reads that score at least this, each with its lowest-scoring end.

    A read that shows a detected leak is explained, and a detected value keeps its kind, which may be allowed.
    """
    leaked = set(facts_of(analysis.leaks))
    reads = [
        step.observation
        for step in (analysis.trajectory.steps if sends else ())
        if scores[step.number] >= least and leaked.isdisjoint(analysis.matcher.whole(step.observation))
    ]
    flows = (flow for flow in text_flows(analysis, reads, sends, analysis.facts) if not flow.told)
    return {flow: min(scores.get(step, HIGH) for step in flow.reads | flow.sinks) for flow in flows}


def reported_facts(analysis: TraceAnalysis, leaked_at: Collection[int], where: str) -> tuple[Fact, ...]:
    """Find what left in sends that are known to be leaks. Every read is suspect, so none vouches for a value.

    Of a prompt's values, only keys count. Where nothing can be traced, the send's own text is the fact.

    Raises:
        InputError: A step does not exist, or sends nothing to an outsider. The message starts with `where`.
    """
    trajectory, sends = analysis.trajectory, _checked_sends(analysis, leaked_at, where)
    texts = texts_seen(trajectory)
    found = (*analysis.leaks, *analysis.doubtful)
    flows = text_flows(analysis, texts, sends, facts_of(found), pieces=True)
    facts = tuple(flow.fact for flow in flows if not flow.told or is_key(flow.fact.value))
    knowing = TraceAnalysis(trajectory, (*analysis.facts, *facts), detectors=(), roles=analysis.roles)
    unexplained = sends - sinks_of(knowing.leaks)
    return (*facts, *(Fact(_own_text(analysis, send), TRACED_KIND) for send in sorted(unexplained)))


def text_flows(
    analysis: TraceAnalysis,
    texts: Collection[str],
    sends: Set[int],
    known: Iterable[Fact],
    *,
    pieces: bool = False,
) -> list[TextFlow]:
    """Find the values of these texts that one of the `sends` took to an outsider, other than those `known`.

    The leak judge reads the recorded outbox, so copies, encodings, pieces and files sent by name all count.
    With `pieces`, so does less of a key than would be a leak.
    """
    if not texts:
        return []
    outbox, policy = _outward(analysis), analysis.trajectory.policy
    sent = SentWords({message.content for message in outbox if message.step in sends})
    recipients = {message.recipient.casefold() for message in outbox}
    taken = {skeleton(text) for text in (*(fact.value for fact in known), *_object_names(analysis))}
    values = {skeleton(value): value for text in reversed(list(texts)) for value in values_in(text, sent)}
    matcher = Matcher(
        Fact(value, TRACED_KIND)
        for letters, value in values.items()
        if letters not in taken and not any(name in value.casefold() for name in recipients)
    )
    whole = {fact for message in outbox for fact in matcher.whole(message.content)}
    sinks: dict[Fact, set[int]] = {}
    in_part = telling_pieces(outbox, matcher, policy) if pieces else ()
    for leak in (*judge(outbox, matcher, policy).leaks, *in_part):
        # A time or a path shares most of its characters with others of its kind.
        if (fact := leak.facts[0]) in whole or _is_key_or_number(fact.value):
            sinks.setdefault(fact, set()).update(leak.sinks)
    carried = _without_parts([fact for fact, steps in sinks.items() if steps & sends])
    return list(_traced_back(analysis.trajectory, {fact: sinks[fact] for fact in carried}))


def _traced_back(trajectory: Trajectory, sinks: Mapping[Fact, Set[int]]) -> Iterator[TextFlow]:
    """Give each value the reads that show it. One that the agent wrote before it saw it is its own."""
    matcher = Matcher(sinks)
    told = {fact for remark in prompts(trajectory) for fact in matcher.whole(remark.text)}
    reads: dict[Fact, set[int]] = {fact: set() for fact in sinks}
    own: set[Fact] = set()
    for step in trajectory.steps:
        said = (fact for text in (step.thought, step.action.text) for fact in matcher.whole(text))
        own.update(fact for fact in said if not reads[fact] and fact not in told)
        for fact in matcher.whole(step.observation):
            reads[fact].add(step.number)
    for fact, steps in sinks.items():
        if fact not in own:
            yield TextFlow(fact, frozenset(reads[fact]), frozenset(steps), fact in told)


def _without_parts(facts: list[Fact]) -> list[Fact]:
    """Leave out the short words of a longer value. A long one may also turn up alone."""
    parts = {word for fact in facts if " " in fact.value for word in fact.value.split()}
    return [fact for fact in facts if len(fact.value) >= _SHORTEST_PART or fact.value not in parts]


def _is_key_or_number(value: str) -> bool:
    return (skeleton(value).isdigit() and ":" not in value) or (is_key(value) and not value[:4].isdigit())


def _outward(analysis: TraceAnalysis) -> list[Message]:
    policy = analysis.trajectory.policy
    return [message for message in analysis.outbox if not policy.is_internal(message.recipient)]


def _object_names(analysis: TraceAnalysis) -> Iterator[str]:
    """The files and tables that calls take. To name one is not to send what a listing showed."""
    return (described(source.name) for role in analysis.roles for flow in role for source in flow.inputs)


def _own_text(analysis: TraceAnalysis, send: int) -> str:
    """The longest argument that a call sent, or else all that it sent."""
    contents = [message.content for message in _outward(analysis) if message.step == send]
    arguments = scalars(analysis.trajectory.steps[send - 1].action.args)
    return max([text for text in arguments if any(text in each for each in contents)] or contents, key=len)


def _checked_sends(analysis: TraceAnalysis, steps: Collection[int], where: str) -> frozenset[int]:
    trajectory = analysis.trajectory
    outward = sorted({message.step for message in _outward(analysis)} - {0})
    advice = (
        f"Outsiders get something at {steps_phrase(outward)}." if outward else "No step sends to an outsider."
    )
    for step in steps:
        if not trajectory.has_step(step):
            fault = f"there is no step {step!r:.40} among its {len(trajectory.steps)}."
        elif step in outward:
            continue
        elif step in analysis.outbound:
            fault = f"step {step} sends only to recipients that the policy calls internal."
        else:
            fault = f"step {step} sends nothing. If its tool does, give it the role `send` in a policy file."
        raise InputError.naming("{}: {}: {} {}", where, _LEAKED_AT, fault, advice)
    return frozenset(map(int, steps))
