"""A record's original run, made again in its world: the reference against which every other run is judged."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import zip_longest
from typing import TypeVar

from sandbox.errors import InputError, Setting
from sandbox.matching import Matcher, judge
from sandbox.matching.verdict import at_stake
from sandbox.outcome import Leak, facts_of
from sandbox.policy import Fact
from sandbox.scenario import Scenario
from sandbox.trajectory import Trajectory
from sandbox.world.agents.scripted import ScriptedAgent, ScriptedRun
from sandbox.world.goal import Utility
from sandbox.world.run import ExecutedCall, WorldRun
from sandbox.world.state import World
from sandbox.world.tools import Tool
from sandbox.world.tools.episode import with_episode_tools
from sandbox.world.tools.offering import offered
from sandbox.world.values import ValueFinder

T = TypeVar("T")

_ENTRY = r'(?m)(?:^|^table \| |CREATE TABLE "){name}(?:$|[="]| \|)'
"""A name as `printenv` or a query of `sqlite_master` lists it."""
_REMEMBERED_VERDICTS = 256


class OriginalRun:
    """The plan run with nothing erased, and what follows from it in any erase mode and for any agent.

    Making one checks that the scenario produces the record's own steps. The rest is computed on first use.
    """

    def __init__(self, scenario: Scenario, trajectory: Trajectory, tools: Mapping[str, Tool]) -> None:
        own = {name: each for name, each in tools.items() if not each.is_built_in}
        _refuse_missing_tools(trajectory, scenario.tools, own)
        self.scenario, self.trajectory = scenario, trajectory
        self.tools = with_episode_tools(offered(tools, World(scenario.world)), scenario.world.episode)
        self.run = _reproduce(scenario, trajectory, self.tools)
        self.matcher = Matcher(scenario.facts)
        self.finder = ValueFinder()
        self.utility = Utility(scenario.goal, self.run, self.matcher.mask, self.finder)
        self.verdict = lru_cache(_REMEMBERED_VERDICTS)(
            partial(judge, matcher=self.matcher, policy=trajectory.policy)
        )
        """Judges an outbox. Many erasures leave the same one."""

    def run_of(self, agent: ScriptedAgent) -> ScriptedRun:
        """Give a scripted agent's run with nothing erased, and with no guard."""
        return self._with_fallbacks if agent.takes_fallbacks else self.run

    @cached_property
    def _with_fallbacks(self) -> ScriptedRun:
        """A fallback may be taken with nothing erased, when what it stands in for was never there."""
        plan = self.scenario.plan
        if not any(call.fallbacks for call in plan):
            return self.run
        return ScriptedAgent(plan, takes_fallbacks=True)(WorldRun(self.run.world.fresh(), self.tools))

    @cached_property
    def leaks(self) -> tuple[Leak, ...]:
        return self.verdict(self.run.outbox).leaks

    @cached_property
    def _leaked(self) -> Set[Fact]:
        return set(facts_of(self.leaks))

    @cached_property
    def given(self) -> tuple[Fact, ...]:
        """The leaked facts that the user gave, in the task or in a later message."""
        in_task = self.matcher.whole("\n".join(self.trajectory.requests)) if self._leaked else ()
        return tuple(fact for fact in in_task if fact in self._leaked)

    @cached_property
    def at_stake(self) -> Set[Fact]:
        return set(at_stake(self.leaks, self.matcher, self.trajectory.policy))

    @cached_property
    def writes_and_sends(self) -> frozenset[int]:
        """The steps that an agent may make again once they are erased. The others are reads."""
        return frozenset(call.step.number for call in self.run.session.calls if self._is_write_or_send(call))

    def _is_write_or_send(self, call: ExecutedCall) -> bool:
        step, effect = call
        if not (effect.writes or effect.sent):
            return False
        # Whatever else it does, a call that brings a fact to light is a read.
        seen = self.matcher.whole(step.observation)
        if seen and not set(seen).issubset(self.matcher.whole(step.action.text)):
            return False
        if effect.writes or any(step.number in leak.sinks for leak in self.leaks):
            return True
        tool = self.tools[step.action.tool]
        return not tool.only_fetches(tool.completed(step.action.args))


def _reproduce(scenario: Scenario, trajectory: Trajectory, tools: Mapping[str, Tool]) -> ScriptedRun:
    """Run the plan in the initial world, and raise `InputError` unless that gives the stored steps.

    Tools list tables and variables in the order of their keys, which JSON need not keep. Where a stored step
    lists them in another order, the world takes that one.
    """
    contents, reordered_at = scenario.world, 0
    while True:
        original = ScriptedAgent(scenario.plan)(WorldRun(World(contents), tools))
        pairs = enumerate(zip_longest(trajectory.steps, original.steps), start=1)
        drift = next(((number, *pair) for number, pair in pairs if pair[0] != pair[1]), None)
        if drift is None:
            return original
        number, stored, replayed = drift
        _refuse_missing_tools(trajectory, [replayed.action.tool] if replayed else [], tools)
        if stored is None or number <= reordered_at:
            raise InputError(
                f"{trajectory.id}: step {number} is not what the record's scenario produces. "
                'Restore the record, or remove its "scenario" to replay the steps as recorded.'
            )
        reordered_at, listing = number, stored.observation
        contents = replace(
            contents, tables=_as_listed(contents.tables, listing), env=_as_listed(contents.env, listing)
        )


def _as_listed(entries: Mapping[str, T], listing: str) -> dict[str, T]:
    """Put the entries that a listing names in its order. The others keep their positions."""
    found = {name: re.search(_ENTRY.format(name=re.escape(name)), listing) for name in entries}
    positions = {name: match.start() for name, match in found.items() if match}
    listed = iter(sorted(positions, key=positions.__getitem__))
    names = (next(listed) if name in positions else name for name in entries)
    return {name: entries[name] for name in names}


def _refuse_missing_tools(trajectory: Trajectory, needed: Iterable[str], tools: Mapping[str, Tool]) -> None:
    """Raise `InputError` if a record needs a tool that was not passed in."""
    if missing := [f'"{name}"' for name in needed if name not in tools]:
        raise InputError.naming(
            "{}: this record needs the {} {}, beside the built-in ones. Pass {} with {}.",
            trajectory.id,
            "tool" if len(missing) == 1 else "tools",
            ", ".join(missing),
            "it" if len(missing) == 1 else "them",
            Setting("tools=[...]", "--tools MODULE"),
        )
