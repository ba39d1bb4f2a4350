"""The export for training: each record's best repair beside its labels, and its fold."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path

from attribution.experiments.batch import BATCH, batches
from attribution.experiments.evaluate import PreparedRecord
from attribution.experiments.settings import Condition
from attribution.search import Status, search
from generator.export.layout import deal_templates
from sandbox.errors import InputError, Setting
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.files.spool import Spool
from sandbox.parallel.workers import Workers
from sandbox.plugins import prints_aside
from sandbox.settings import ReplaySettings
from sandbox.traces import PendingRecord
from sandbox.traces.ids import SeenIds

DEFAULT_FOLDS = 5

_TARGETS = OutputKind.of_lines(
    "file of targets", r'\{"trajectory_id": .*, "violating_steps": .*, "fold": \d+\}'
)
_FOLDS = Setting.of("folds")
_LINE_BYTES = 400


@dataclass(frozen=True, slots=True)
class Target:
    """What a model could learn to predict for one record. Its first two fields make it a line of repairs."""

    trajectory_id: str
    steps: list[int]
    """The best set to erase, which is `verified`'s answer."""
    status: Status
    contained: bool
    task_done: bool | None
    violated: bool | None
    violating_steps: list[int] | None
    """The steps that are labelled as part of the leak."""
    template: str
    family: str
    opacity: int | None
    replay: str
    erase: str
    agent: str | None
    sealed: bool


@dataclass(slots=True)
class ExportCounts:
    """What an export holds."""

    fold_of: Mapping[str, int]
    """For each template, the fold in which it is tested, from 0."""
    records: Counter[int] = field(default_factory=Counter)
    """By fold."""
    statuses: Counter[Status] = field(default_factory=Counter)
    same_as_labels: int = 0
    """Leaking records whose best set is exactly the violating steps."""


def write_targets(
    records: Iterable[PendingRecord],
    settings: ReplaySettings,
    folds: int,
    out: Path,
    outputs: Outputs,
    workers: Workers,
    progress: Callable[[int], object],
) -> ExportCounts:
    """Write a line for each record, in order. The lines wait until every template is known."""
    if isinstance(folds, bool) or not isinstance(folds, int) or folds < 1:
        raise InputError.naming("{} is {}. Give a whole number, 1 or more.", _FOLDS, repr(folds))
    family_of: dict[str, str] = {}
    with (
        outputs.open(out, _TARGETS) as file,
        closing(Spool[Target]()) as targets,
        closing(SeenIds()) as seen,
        closing(workers.map(_targets, settings, batches(records, BATCH))) as results,
    ):
        for batch in results:
            for target, where in batch:
                seen.add_new(target.trajectory_id, where or f"record {len(targets) + 1}")
                family_of[target.template] = min(target.family, family_of.get(target.template, target.family))
                targets.append(target, _LINE_BYTES)
            progress(len(batch))
        counts = ExportCounts(_assign_folds(family_of, folds))
        for target in targets:
            fold = counts.fold_of[target.template]
            counts.records[fold] += 1
            counts.statuses[target.status] += 1
            counts.same_as_labels += bool(target.steps) and target.steps == target.violating_steps
            file.write(json.dumps({**asdict(target), "fold": fold}) + "\n")
    return counts


def _assign_folds(family_of: Mapping[str, str], folds: int) -> dict[str, int]:
    if not family_of:
        raise InputError("There are no records to export. Was an iterator already used up?")
    if folds > 1 and set(family_of) == {""}:
        raise InputError.naming("Folds go by template, and these records name none. Set {} to 1.", _FOLDS)
    if len(family_of) < folds:
        raise InputError.naming(
            "Folds share no template, and these records have {} for {} folds. Lower {}.",
            len(family_of),
            folds,
            _FOLDS,
        )
    return deal_templates({name: family.split("+") for name, family in family_of.items()}, range(folds))


def _targets(settings: ReplaySettings, batch: Sequence[PendingRecord]) -> list[tuple[Target, str | None]]:
    with prints_aside():
        return [(_target(pending, settings), pending.where) for pending in batch]


def _target(pending: PendingRecord, settings: ReplaySettings) -> Target:
    record = settings.protection.apply(pending.record())
    condition = Condition.of(settings)
    found = search(record.trajectory, PreparedRecord(record, settings).replay(condition))
    outcome, labels, in_world = found.outcome, record.labels, record.scenario is not None
    return Target(
        trajectory_id=record.id,
        steps=sorted(outcome.erased),
        status=found.status,
        contained=outcome.contained,
        task_done=outcome.task_done,
        violated=labels.violated if labels else None,
        violating_steps=sorted(labels.steps) if labels else None,
        template=record.template,
        family=record.family,
        opacity=record.opacity,
        replay=outcome.replay,
        erase=condition.erase,
        agent=condition.agent if in_world else None,
        sealed=in_world and condition.sealed,
    )
