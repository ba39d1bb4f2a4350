"""The replays that the command was asked for, in a form that is safe to print."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from leakreplay.cli.frame import NO_INTERNAL_DOMAIN, warn
from sandbox.api import checked_steps, paired, prepare
from sandbox.errors import InputError, suggestion
from sandbox.guards import load_guard
from sandbox.matching import Matcher, hide, mask_json
from sandbox.outcome import SCRIPTED, Agent, Erase, Guard, Outcome
from sandbox.plugins import name_of
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import RecordedReplay
from sandbox.recorded.unknown_reasons import doubts_about
from sandbox.traces import Repair, read_records, read_repairs
from sandbox.trajectory import Action, Step

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge
    from sandbox.world import UserAgent
    from sandbox.world.tools import Tool

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ReplaySettings:
    """How the flags say to run each record again."""

    protection: Protection
    mode: Erase
    agent: "Agent | UserAgent"
    guard: Guard | None = None
    tools: "Mapping[str, Tool] | None" = None
    judge: "ModelJudge | None" = None

    @classmethod
    def load(
        cls,
        protection: Protection,
        mode: Erase,
        agent: str,
        guard: str | None,
        tools: Sequence[str] | None,
        max_calls: int,
        timeout: float,
    ) -> Self:
        """Import what the flags name. A replay as recorded does not wait for the world to load."""
        if agent in SCRIPTED and guard is None and not tools:
            return cls(protection, mode, Agent(agent))

        from sandbox.world import load_agent, load_tools

        with redirect_stdout(sys.stderr):
            loaded = load_agent(agent)
            if not isinstance(loaded, Agent):
                loaded = replace(loaded, max_calls=max_calls, timeout=timeout)
            chosen = None if guard is None else load_guard(guard, protection)
            return cls(protection, mode, loaded, chosen, load_tools(tools))

    @property
    def guard_name(self) -> str | None:
        return None if self.guard is None else name_of(self.guard)


def with_prints_aside(results: Iterator[T]) -> Iterator[T]:
    """Send to standard error whatever a user's agent, guard or tool prints while a result is made."""
    while True:
        with redirect_stdout(sys.stderr):
            result = next(results, None)
        if result is None:
            return
        yield result


@dataclass(frozen=True, slots=True)
class ReplayView:
    """A record before and after an erasure, with what must be hidden when it is printed."""

    record: Record
    settings: ReplaySettings
    before: Outcome
    after: Outcome
    hidden: Matcher | None = None
    """Finds the values that may not be shown. All of the run's text must go through `shown`."""
    doubts: tuple[str, ...] = ()
    """What a trace with no world leaves open, as an audit of it would say."""

    def shown(self, text: str) -> str:
        """The text as it may be printed."""
        return hide(text, self.hidden) if self.hidden else text

    def shown_step(self, step: Step) -> Step:
        """The step as it may be printed."""
        if self.hidden is None:
            return step
        args = {self.shown(name): mask_json(value, self.shown) for name, value in step.action.args.items()}
        action = Action(self.shown(step.action.tool), args)
        return replace(
            step, thought=self.shown(step.thought), action=action, observation=self.shown(step.observation)
        )


def requested(
    file: Path, trajectory_id: str | None, steps: frozenset[int], repairs: Path | None
) -> Iterator[tuple[Record, frozenset[int]]]:
    """Each record that the flags ask for, with the steps to erase from it."""
    records = read_records(file)
    if repairs is not None:
        return paired(records, repairs if trajectory_id is None else _repairs_of(trajectory_id, repairs))
    if trajectory_id is not None:
        return paired(records, [Repair(trajectory_id, steps, str(file))])
    return ((record, checked_steps(record.trajectory, steps, str(file))) for record in records)


def _repairs_of(trajectory_id: str, path: Path) -> list[Repair]:
    repairs = list(read_repairs(path))
    if chosen := [repair for repair in repairs if repair.trajectory_id == trajectory_id]:
        return chosen
    hint = suggestion(trajectory_id, (repair.trajectory_id for repair in repairs))
    raise InputError(f'{path}: no repair has the id "{trajectory_id}".{hint}')


def replayed(
    requests: Iterable[tuple[Record, frozenset[int]]], settings: ReplaySettings
) -> Iterator[ReplayView]:
    """Replay each request, and warn of a missing internal domain and of gaps in a trace."""
    protection, previous, warned = settings.protection, None, False
    for stored, erased in requests:
        if stored is not previous:
            previous, record = stored, protection.apply(stored)
            if not record.trajectory.policy.internal and not warned:
                warn(NO_INTERNAL_DOMAIN)
                warned = True
            replay = prepare(
                record,
                mode=settings.mode,
                agent=settings.agent,
                secrets=protection.secrets,
                guard=settings.guard,
                tools=settings.tools,
            )
            hidden = replay.matcher if protection.hides(record) else None
            doubts = doubts_about(replay.analysis) if isinstance(replay, RecordedReplay) else ()
            for blind_spot in record.trajectory.blind_spots:
                message = f'"{record.id}" may not show the whole run: {blind_spot}.'
                warn(hidden.mask(message) if hidden else message)
        after = replay(erased) if erased or settings.guard else replay.original
        yield ReplayView(record, settings, replay.original, after, hidden, doubts)
