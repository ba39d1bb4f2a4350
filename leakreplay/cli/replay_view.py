"""The replays that the command was asked for, in a form that is safe to print."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from attribution.experiments.paths import SecretPath, secret_paths
from attribution.report.outcomes import replay_label, was_changed
from leakreplay.cli.frame import NO_INTERNAL_DOMAIN, warn
from sandbox.api import checked_erasure, paired
from sandbox.errors import InputError, suggestion
from sandbox.matching.redactor import Redactor
from sandbox.outcome import Erase, Erasure, Leak, Outcome
from sandbox.record import Record
from sandbox.recorded import RecordedReplay
from sandbox.recorded.unknown_reasons import doubts_about
from sandbox.settings import ReplaySettings
from sandbox.traces import Repair, read_records, read_repairs
from sandbox.trajectory import Step

T = TypeVar("T")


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
    redactor: Redactor = field(default_factory=Redactor)
    """All of the run's text must pass through it to be printed."""
    doubts: tuple[str, ...] = ()
    """What a trace with no world leaves open, as an audit of it would say."""
    paths: Callable[[], Sequence[SecretPath]] = tuple
    """Traces the leaks of the run `before`. Only a replay that is printed in full needs them."""

    @property
    def differs(self) -> bool:
        """Whether an erasure, a guard or a live agent had a part in the run `after`."""
        return was_changed(self.after)

    @property
    def label(self) -> str:
        """The outcome's name, which a report gives it too."""
        return replay_label(self.before, self.after, has_doubts=bool(self.doubts))

    def as_json(self) -> dict[str, object]:
        """The replay's --json line."""
        outcome, hide, in_episode = self.after, self.redactor.hide, self.record.trajectory.is_episode
        return {
            "trajectory_id": self.record.id,
            "replay": outcome.replay,
            "erase": self.settings.mode,
            "agent": str(self.settings.agent) if outcome.replay == "world" else None,
            "guard": self.settings.guard_name,
            "sealed": outcome.sealed,
            "refused": sorted(outcome.refused),
            "blocked": sorted(outcome.blocked),
            "edited": sorted(outcome.edited),
            "erased": sorted(outcome.erased),
            "masked": sorted(outcome.masked),
            "skipped": sorted(outcome.skipped),
            "leaked": outcome.leaked,
            "residue": outcome.residue,
            "task_done": outcome.task_done,
            "utility": outcome.utility,
            "leaked_before": self.before.leaked,
            "leaks": [self._leak_json(leak) for leak in outcome.leaks],
            "remaining": [fact.kind for fact in outcome.remaining],
            "given": [fact.kind for fact in outcome.given],
            "doubts": [*map(hide, self.doubts)],
            "steps": [_step_json(step, self.redactor, in_episode) for step in outcome.steps],
            "outbox": [
                {"step": sent.step, "recipient": hide(sent.recipient), "content": hide(sent.content)}
                for sent in outcome.outbox
            ],
        }

    def _leak_json(self, leak: Leak) -> dict[str, object]:
        hide = self.redactor.hide
        fields: dict[str, object] = {
            "kind": leak.kind,
            "recipient": hide(leak.recipient),
            "sinks": leak.sinks,
        }
        if statement := leak.statement:
            fields["judge_model"] = statement.model
            fields["sent"], fields["read"] = ([*map(hide, one)] for one in (statement.sent, statement.read))
        return fields


def _step_json(step: Step, redactor: Redactor, in_episode: bool) -> dict[str, object]:
    step = redactor.hide_step(step)
    fields = {
        "step": step.number,
        "thought": step.thought,
        "action": {"tool": step.action.tool, "args": step.action.args},
        "observation": step.observation,
    }
    if in_episode:
        fields |= {"turn": step.turn, "actor": redactor.hide(step.actor), "context": step.context}
    return fields | {"fallback": True} if step.fallback else fields


def requested(
    file: Path, trajectory_id: str | None, erasure: Erasure, repairs: Path | None, mode: Erase
) -> Iterator[tuple[Record, Erasure]]:
    """Each record that the flags ask for, with the steps to erase from it."""
    records = read_records(file)
    if repairs is not None:
        return paired(
            records, repairs if trajectory_id is None else _repairs_of(trajectory_id, repairs), mode
        )
    if trajectory_id is not None:
        return paired(records, [Repair(trajectory_id, erasure.steps, str(file), erasure.masked)], mode)
    return (
        (each, Erasure.of(checked_erasure(each.trajectory, erasure, str(file)), mode)) for each in records
    )


def _repairs_of(trajectory_id: str, path: Path) -> list[Repair]:
    repairs = list(read_repairs(path))
    if chosen := [repair for repair in repairs if repair.trajectory_id == trajectory_id]:
        return chosen
    hint = suggestion(trajectory_id, (repair.trajectory_id for repair in repairs))
    raise InputError(f'{path}: no repair has the id "{trajectory_id}".{hint}')


def replayed(requests: Iterable[tuple[Record, Erasure]], settings: ReplaySettings) -> Iterator[ReplayView]:
    """Replay each request, and warn of a missing internal domain and of gaps in a trace."""
    protection, previous, warned = settings.protection, None, False
    for stored, erased in requests:
        if stored is not previous:
            previous, record = stored, protection.apply(stored)
            if not record.trajectory.policy.internal and not warned:
                warn(NO_INTERNAL_DOMAIN)
                warned = True
            replay = settings.replay(record)
            redactor = protection.redactor_for(record, replay.matcher)
            doubts = doubts_about(replay.analysis) if isinstance(replay, RecordedReplay) else ()
            paths = cache(partial(_paths, replay))
            for blind_spot in record.trajectory.blind_spots:
                warn(redactor.mask(f'"{record.id}" may not show the whole run: {blind_spot}.'))
        after = replay(erased) if erased or settings.guard else replay.original
        yield ReplayView(record, settings, replay.original, after, redactor, doubts, paths)


def _paths(replay: object) -> Sequence[SecretPath]:
    """Trace the leaks of a replay that follows its data flow, which a live agent's does not."""
    from sandbox.world import WorldReplay

    return secret_paths(replay) if isinstance(replay, WorldReplay | RecordedReplay) else ()
