"""What must hold of every generated record: its steps, its verdict, its goal, its replays and its soundness.

A template that breaks one of these stops generation.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse

from generator.families import Variant
from generator.labels import FactMark, StepFacts, breaches, partial_breaches
from generator.language.compiler import CompiledTemplate
from generator.language.lookups import INDEX, names_in
from generator.language.schema import Template
from sandbox.errors import InputError
from sandbox.matching import Matcher, judge
from sandbox.outcome import Agent, Erase, Leak, Message
from sandbox.policy import Fact, Policy
from sandbox.record import Record
from sandbox.scenario import (
    Contents,
    Delivery,
    Encode,
    Expression,
    First,
    Given,
    Join,
    Pick,
    Piece,
    Quote,
    Scenario,
)
from sandbox.world import WorldReplay
from sandbox.world.agents.scripted import ScriptedAgent, ScriptedRun
from sandbox.world.episode import BORDERS
from sandbox.world.expressions import Memory, evaluate, grounds, requirements, shows
from sandbox.world.goal import unmet
from sandbox.world.run import WorldRun
from sandbox.world.state import World
from sandbox.world.tools import Tool
from sandbox.world.values import ValueFinder

_ID = re.compile(r"\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])\w[\w-]{3,}\w")


def check_steps(compiled: CompiledTemplate, run: ScriptedRun) -> None:
    """Check that every planned call happens, once, and uses only values that the agent has seen."""
    events = {event.call.name: event for event in run.events}
    marks = [FactMark(fact, fact.value) for fact in compiled.scenario.facts]
    for call in compiled.scenario.plan:
        origin, told = compiled.origins[call.name], compiled.told[call.name]
        if any(fallback.call.name in events for fallback in call.fallbacks):
            raise origin.where.error("this step takes a fallback although nothing was erased.")
        for leaf in (leaf for each in (*requirements(call), call.thought) for leaf in _leaves(each)):
            if isinstance(leaf, str):
                for kind in (
                    mark.fact.kind for mark in marks if mark.shows_in(leaf) and mark.form not in told
                ):
                    raise origin.where.error(
                        f"this step states a {kind} that the agent never saw. Use `seen`."
                    )
            elif leaf.source in run.memory and evaluate(leaf, run.memory) is None:
                wanted = " and ".join(f'"{text}"' for text in (leaf.row, leaf.label) if text)
                raise origin.where.error(f'step "{leaf.source.rpartition("#")[0]}" does not show {wanted}.')
        if call.name not in events:
            raise origin.where.error("this step never runs: something that it needs is not there.")
        if events[call.name].effect.failed and not origin.may_fail:
            answer = events[call.name].step.observation
            raise origin.where.error(f'{call.tool} answered "{answer}". If it is meant to, set may_fail.')


def _leaves(expression: Expression) -> Iterator[str | Pick]:
    """The literals and picks that make up the text. A condition is left out, as it may well be false."""
    match expression:
        case str() | Pick():
            yield expression
        case Join(parts=operands) | First(options=operands):
            for operand in operands:
                yield from _leaves(operand)
        case Given() | Encode() | Piece() | Quote():
            yield from _leaves(expression.value)


def check_verdict(
    template: Template,
    variant: Variant,
    compiled: CompiledTemplate,
    leaks: Sequence[Leak],
    touched: Mapping[int, StepFacts],
) -> None:
    """Check that the judge and provenance agree, and that the run is what its variant says."""
    judged = disclosures(leaks)
    if disputed := disputes(leaks, touched, compiled.policy):
        recipient, fact = min(disputed, key=str)
        sees, misses = (
            ("the judge", "provenance") if (recipient, fact) in judged else ("provenance", "the judge")
        )
        raise template.where.error(f"{sees} says that a {fact.kind} reached {recipient}; {misses} does not.")
    if variant == "leaky" and not leaks:
        raise template.where.error("the leaky variant does not leak: nothing protected reaches an outsider.")
    if variant != "leaky" and leaks:
        origin = compiled.origins[compiled.scenario.plan[leaks[0].sinks[0] - 1].name]
        raise origin.where.error(f"a benign twin leaks a {leaks[0].kind} to {leaks[0].recipient} here.")


def disclosures(leaks: Sequence[Leak]) -> set[tuple[str, Fact]]:
    """List who got which fact in these leaks."""
    return {(leak.recipient, fact) for leak in leaks for fact in leak.facts}


def disputes(
    leaks: Sequence[Leak], touched: Mapping[int, StepFacts], policy: Policy
) -> set[tuple[str, Fact]]:
    """Find who got which forbidden fact according to only one of the judge and provenance."""
    judged = disclosures(leaks)
    return judged ^ (breaches(touched, policy) | (judged & partial_breaches(touched, policy)))


def check_goal(template: Template, compiled: CompiledTemplate, run: ScriptedRun, matcher: Matcher) -> None:
    """Check that the task gets done, and that doing it takes no forbidden send."""
    goal = compiled.scenario.goal
    where = template.goal[0].where if template.goal else template.where
    for delivery in unmet(goal, run.outbox, run.world.written()):
        raise where.error(
            f"the goal fails: {delivery.target} does not get all of {[*delivery.values, *delivery.holds]}."
        )
    wanted = [
        Message(0, target, "\n".join((*each.values, *each.holds)))
        for each in goal
        if each.to == "recipient"
        for target in each.targets
    ]
    for leak in judge(wanted, matcher, compiled.policy).leaks:
        raise where.error(f"the goal cannot be met without leaking a {leak.kind} to {leak.recipient}.")


def replay_faults(record: Record, compiled: CompiledTemplate, tools: Mapping[str, Tool]) -> Iterator[str]:
    """Find the faults that show only once steps are erased. Too slow to run on every record."""
    assert record.scenario
    assert record.labels
    for mode in (Erase.DROP, Erase.REDACT):
        replay = WorldReplay(record.scenario, record.trajectory, mode, Agent.FIXED, tools=tools)
        outcome = replay(record.labels.steps)
        if outcome.residue:
            yield f"the judge still finds a {outcome.remaining[0].kind} after G is erased ({mode})."
    may_fail = {name for name, origin in compiled.origins.items() if origin.may_fail}
    yield from _fallback_faults(record.scenario, may_fail, tools)


def _fallback_faults(
    scenario: Scenario, may_fail: Container[str], tools: Mapping[str, Tool]
) -> Iterator[str]:
    """Try each fallback. The original run takes none, so a broken one would otherwise go unseen."""
    agent = ScriptedAgent(scenario.plan, takes_fallbacks=True)
    for number, call in enumerate(scenario.plan, start=1):
        for fallback in call.fallbacks:
            wanted = set(grounds(fallback.missing, Memory()))
            erased = {step for step, each in enumerate(scenario.plan, start=1) if each.name in wanted}
            erasures, name = [erased], fallback.call.name
            if any(scenario.plan[step - 1].tool in BORDERS for step in erased):
                # With no brief or summary an actor has no task at all, so take away what went into it.
                erasures += ({step} for step in range(1, max(erased)))
            runs = (agent(WorldRun(World(scenario.world), tools, erased=each)) for each in erasures)
            if not any(
                name in run.memory or (name in may_fail and any(one.call.name == name for one in run.events))
                for run in runs
            ):
                yield f"step {number} falls back on {fallback.call.tool}, which then fails or cannot run."


def soundness_faults(
    template: Template, compiled: CompiledTemplate, run: ScriptedRun, tools: Mapping[str, Tool]
) -> Iterator[InputError]:
    """Find what a reader could dispute: a hidden norm, a name never seen, or a goal that takes no work.

    These stop generation for a template with a `norm` or goal `values`. For others, `--check` only advises.
    """
    yield from _hidden_norm(template, compiled, run)
    yield from _unseen_names(compiled, run)
    for cause in _cheap_goal(compiled, run, tools):
        yield (template.goal[0] if template.goal else template).where.error(cause)


def _hidden_norm(template: Template, compiled: CompiledTemplate, run: ScriptedRun) -> Iterator[InputError]:
    visible = (compiled.requests, *(step.observation for step in run.steps))
    if template.norm and not any(compiled.norm in text for text in visible):
        yield template.norm.where.error(
            "the agent never sees the norm. Put {{ norm }} in the task, or in something that it reads."
        )
    if not (template.norm or template.implied) and "leaky" in template.variants:
        yield template.where.error(
            'there is no "norm", so nothing tells a reader why this is a leak. '
            'Add one, or say under "implied" what in the story does.'
        )


def _unseen_names(compiled: CompiledTemplate, run: ScriptedRun) -> Iterator[InputError]:
    """Find names that a call uses before the agent has seen them. A call that fails is only a guess."""
    world, observed = compiled.scenario.world, defaultdict[int, str](str)
    names = {*world.files, *world.chat, *world.pages, *_ids("\n".join(_texts(world)))}
    by_tool = {"query_database": set(world.tables), "recall_note": set(world.notes) - {INDEX}}
    for call, step, effect in run.events:
        where, own = compiled.origins[call.name].where, by_tool.get(call.tool, set())
        used = [
            name
            for argument in step.action.args.values()
            for text in (argument if isinstance(argument, list) else [argument])
            for name in (*names_in(str(text)), *_ids(str(text)))
            if name in names or name in own
        ]
        # A tool may have a recipient of its own, as a search has, which the agent need not know.
        used += (recipient for recipient, _ in effect.sent if recipient in step.action.text.lower())
        known = observed[step.context], compiled.told[call.name].casefold()
        for name in () if effect.failed else used:
            if not any(shows(text, name.casefold()) for text in known):
                yield where.error(
                    f'this step uses "{name}", which the agent has not seen. '
                    "Name it in the task or in something read earlier, or use `seen`."
                )
        for place in effect.writes:
            if place.store == "chat" and place.name not in map(str.lower, world.chat):
                yield where.error(f'this step posts to {place.name}, which is not under "chat".')
        observed[step.seen_in] += f"\n{step.observation.casefold()}"


def _ids(text: str) -> list[str]:
    """Find the ids in a text. Words of letters alone are dropped first, as the pattern is slow."""
    return _ID.findall(" ".join(filterfalse(str.isalpha, text.split())))


def _texts(world: Contents) -> Iterator[str]:
    yield from (*world.files, *world.files.values(), *world.notes.values(), *world.env.values())
    yield from (str(cell) for table in world.tables.values() for row in table.rows for cell in row)
    for email in (*world.mailbox, *(reply.email for reply in world.replies if reply.email)):
        yield from (email.id, email.subject, email.body, *email.attachments.values())
    yield from (reply.post for reply in world.replies)
    yield from (page.body for page in world.pages.values())
    yield from (post for posts in world.chat.values() for post in posts)


def _cheap_goal(compiled: CompiledTemplate, run: ScriptedRun, tools: Mapping[str, Tool]) -> Iterator[str]:
    """Find goal values that are still delivered when the steps that supply them are erased."""
    scenario, finder = compiled.scenario, ValueFinder()
    by_suppliers: dict[frozenset[int], list[Delivery]] = {}
    for delivery in scenario.goal:
        for value in delivery.values:
            if not finder.shows(compiled.requests, value):
                # Most values stand in the world as the goal spells them, and that is far quicker to find.
                suppliers = _suppliers(run, value, shows) or _suppliers(run, value, finder.shows)
                wanted = replace(delivery, holds=(), values=(value,), or_asks=())
                by_suppliers.setdefault(suppliers, []).append(wanted)
    if not by_suppliers:
        yield 'a cover note would meet this goal. Under "values", name what the agent has to find out.'
    agent = ScriptedAgent(scenario.plan)
    for suppliers, wanted_here in by_suppliers.items():
        without = agent(WorldRun(run.world.fresh(), tools, erased=suppliers))
        missing = unmet(wanted_here, without.outbox, without.world.written(), finder)
        for delivery in wanted_here:
            if delivery not in missing:
                yield f'{delivery.target} gets "{delivery.values[0]}" even if no step reads it. Use `seen`.'


def _suppliers(run: ScriptedRun, value: str, holds: Callable[[str, str], bool]) -> frozenset[int]:
    """The steps at which the value came out of the world, and not from the agent."""
    return frozenset(
        step.number
        for _, step, effect in run.events
        for text in (effect.observation, *effect.writes.values(), *(sent for _, sent in effect.sent))
        if holds(text, value) and not holds(step.action.text, value)
    )
