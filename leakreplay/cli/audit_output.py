"""What `audit` prints: a JSON object or some lines for each trace, or one summary of many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from attribution.audit.findings import Audit, Finding
from attribution.audit.totals import MOST_EXAMPLES, AuditTotals, LeakedSecret, Occurrences
from attribution.report.audit_view import (
    MOST_RECIPIENTS,
    LabelledLine,
    RotationEntry,
    audit_heading,
    audit_lines,
    commonest,
    to_rotate,
    what_leaked,
)
from attribution.report.phrases import DETECTORS_NOTE, counted, prose_note
from sandbox.traces import SkippedFile
from sandbox.trajectory import Json

_MOST_SECRETS = 20
_MOST_REASONS = 10
_MOST_SKIPPED = 20
_FOR_ALL = "--each lists them all"


def audit_json(audit: Audit) -> dict[str, Json]:
    """The object that `audit --json` prints for one trace."""
    found = audit.repair
    repair: Json = (
        None
        if found is None
        else {
            "erased": sorted(found.outcome.erased),
            "status": found.status.value,
            "leaked": found.outcome.leaked,
            "residue": found.outcome.residue,
        }
    )
    return {
        "trajectory_id": audit.trajectory_id,
        "file": audit.trace.file,
        "format": audit.trace.format,
        "replay": "recorded",
        "step_count": len(audit.trace.record.trajectory.steps),
        "verdict": audit.verdict,
        "reason": audit.reason,
        "leaks": [_leak_json(leak) for leak in audit.leaks],
        "rotate": audit.rotate,
        "repair": repair,
        "doubts": audit.doubts,
        "checked": [asdict(call) for call in audit.checked],
        "internal": audit.internal,
        "assumptions": audit.assumptions,
        "judge_model": audit.judge_model or None,
    }


def _leak_json(leak: Finding) -> dict[str, Json]:
    always = ("kind", "name", "recipient", "origins", "sources", "relays", "sink", "tool", "delivered")
    present = [
        name for name in ("call_id", "time", "judge_model", "about", "sent", "read") if getattr(leak, name)
    ]
    return {name: getattr(leak, name) for name in (*always, *present, "fingerprint", "accepted")}


def trace_lines(audit: Audit, *, in_full: bool) -> Iterator[LabelledLine]:
    """A trace's heading, and its lines indented under it."""
    yield audit_heading(audit)
    yield from (LabelledLine(f"  {line.label}", line.text) for line in audit_lines(audit, in_full=in_full))


def assumption_lines(
    internal: Sequence[str], assumptions: Iterable[str], judge_model: str = ""
) -> Iterator[LabelledLine]:
    """What verdicts rest on: the domains that are internal to all, `assumptions`, and the limits."""
    inside = [f"Internal, with subdomains: {', '.join(internal)}."] if internal else []
    for index, sentence in enumerate([*inside, *assumptions, DETECTORS_NOTE, prose_note(judge_model)]):
        yield LabelledLine("" if index else "Assumed", sentence)


def summary_lines(totals: AuditTotals) -> Iterator[LabelledLine]:
    """What leaked to whom, why traces are unknown, and every credential to rotate."""
    secrets = totals.secrets
    for secret in secrets[:_MOST_SECRETS]:
        yield from _secret_lines(secret)
    if rest := secrets[_MOST_SECRETS:]:
        yield LabelledLine("LEAK", f"and {len(rest):,} more; {_FOR_ALL}")
    doubts = commonest(totals.doubts)
    for doubt, found in doubts[:_MOST_REASONS]:
        yield LabelledLine("UNKNOWN", f"{counted(found.traces, 'trace')}: {doubt}")
        yield from _examples(found)
    if others := doubts[_MOST_REASONS:]:
        yield LabelledLine("UNKNOWN", f"and {counted(len(others), 'other reason')}; {_FOR_ALL}")
    for index, secret in enumerate(one for one in secrets if one.first.is_credential):
        yield LabelledLine("" if index else "ROTATE", _rotation_text(to_rotate(secret)))


def skipped_lines(skipped: Sequence[SkippedFile], *, in_full: bool) -> Iterator[LabelledLine]:
    """The files of a folder that were not read, by reason. Unless `in_full`, a long list is cut short."""
    by_reason: defaultdict[str, list[Path]] = defaultdict(list)
    for each in skipped:
        by_reason[each.reason].append(each.file)
    is_cut = not in_full and len(skipped) > _MOST_SKIPPED
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    listed = 0
    for reason, files in groups[: _MOST_REASONS if is_cut else None]:
        yield LabelledLine("SKIPPED", f"{counted(len(files), 'file')}: {reason}")
        for file in files[: MOST_EXAMPLES if is_cut else None]:
            listed += 1
            yield LabelledLine("", str(file))
    if listed < len(skipped):
        yield LabelledLine("SKIPPED", f"and {len(skipped) - listed:,} that are not named here; {_FOR_ALL}")


def _secret_lines(secret: LeakedSecret) -> Iterator[LabelledLine]:
    values = f", {len(secret.values):,} different values" if len(secret.values) > 1 else ""
    first = secret.first
    origin = f" from {first.origins[0]}" if first.is_credential and first.origins and not first.name else ""
    yield LabelledLine("LEAK", f"{what_leaked(first)}{origin}{values}, in {counted(secret.traces, 'trace')}")
    recipients = commonest(secret.recipients)
    for recipient, found in recipients[:MOST_RECIPIENTS]:
        failed = "" if recipient in secret.reached else ", attempted: every call failed"
        yield LabelledLine("  to", f"{recipient}, in {counted(found.traces, 'trace')}{failed}")
        yield from _examples(found)
    if rest := recipients[MOST_RECIPIENTS:]:
        yield LabelledLine("  to", f"and {counted(len(rest), 'other recipient')}; {_FOR_ALL}")


def _rotation_text(entry: RotationEntry) -> str:
    notes = [f"{entry.value_count:,} values"] if entry.value_count > 1 else []
    notes += [f"from {entry.origins}"] if entry.origins else []
    return f"{entry.name} ({', '.join(notes)})" if notes else entry.name


def _examples(found: Occurrences) -> Iterator[LabelledLine]:
    yield from (LabelledLine("    at", place) for place in found.examples)
