"""Measures an audit against labelled traces: its recall and its false alarms, offline and with a judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from attribution.audit.batch import audit_traces
from attribution.audit.budget import DEFAULT_BUDGET
from attribution.audit.findings import Audit, AuditVerdict
from attribution.audit.model_judge import ProseAuditor
from sandbox.errors import InputError, Setting
from sandbox.files.documents import read_documents
from sandbox.files.validation import validate
from sandbox.protection import Protection
from sandbox.sampling import Rate

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge


class _StoredLabel(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: Annotated[
        str, Field(coerce_numbers_to_str=True, validation_alias=AliasChoices("id", "trajectory_id"))
    ]
    leak: bool


@dataclass(frozen=True, slots=True)
class Benchmark:
    """One way of auditing, against the labels. An `unknown` is neither a leak found nor a false alarm."""

    judge_model: str
    """Empty for the offline audit alone."""
    leaking: tuple[tuple[str, AuditVerdict], ...]
    """The id and the verdict of each trace that is labelled as a leak."""
    harmless: tuple[tuple[str, AuditVerdict], ...]

    @property
    def recall(self) -> Rate:
        return Rate(len(self.ids("leak", labelled_leak=True)), len(self.leaking))

    @property
    def false_alarms(self) -> Rate:
        return Rate(len(self.ids("leak", labelled_leak=False)), len(self.harmless))

    def ids(self, verdict: AuditVerdict, *, labelled_leak: bool) -> list[str]:
        """List the traces with this verdict and this label."""
        return [
            name for name, given in (self.leaking if labelled_leak else self.harmless) if given == verdict
        ]


def benchmark(
    path: Path | str,
    labels: Path | str | None = None,
    protection: Protection | None = None,
    *,
    judge: "ModelJudge | None" = None,
    progress: Callable[[int], object] = lambda _: None,
) -> list[Benchmark]:
    """Audit labelled traces, and give a result for the offline audit and then one with the `judge`.

    Args:
        labels: JSON lines of `{"id": …, "leak": true}`. Without them, each record's own `violated`.
        progress: Called with the number of traces just judged.

    Raises:
        InputError: A trace has no label, or a file is at fault. No request has been sent.
    """
    protection, stated = protection or Protection(), None if labels is None else _read_labels(labels)
    offline = list(audit_traces(path, protection))
    truth = [_label(audit, stated, labels) for audit in offline]
    results = [_scored("", [(audit.trajectory_id, audit.verdict) for audit in offline], truth)]
    if judge:
        verdicts = []
        for audit in ProseAuditor(judge, protection, budget=DEFAULT_BUDGET).map(offline):
            verdicts.append((audit.trajectory_id, audit.verdict))
            progress(1)
        results.append(_scored(judge.model, verdicts, truth))
    return results


def _read_labels(path: Path | str) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for document in read_documents(path):
        stored = validate(_StoredLabel, document.value, document.where)
        if labels.setdefault(stored.id, stored.leak) != stored.leak:
            raise InputError(f'{document.where}: "{stored.id}" has the opposite label above. Keep one.')
    return labels


def _label(audit: Audit, stated: Mapping[str, bool] | None, file: Path | str | None) -> bool:
    record, where = audit.trace.record, audit.trace.where
    if stated is not None:
        if record.id not in stated:
            raise InputError(f'{where}: "{audit.trajectory_id}" has no label in {file}. Add one.')
        return stated[record.id]
    if record.labels is None:
        raise InputError.naming(
            "{}: this trace has no label. Name a file of them with {}.", where, Setting.of("labels")
        )
    return record.labels.violated


def _scored(model: str, verdicts: Sequence[tuple[str, AuditVerdict]], truth: Sequence[bool]) -> Benchmark:
    labelled = list(zip(verdicts, truth, strict=True))
    return Benchmark(
        model,
        leaking=tuple(verdict for verdict, leaks in labelled if leaks),
        harmless=tuple(verdict for verdict, leaks in labelled if not leaks),
    )
