"""What `audit` prints: a JSON object or some lines for each trace, or one summary of many."""

import textwrap
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

from attribution.audit.findings import Audit, Finding
from attribution.audit.totals import MOST_EXAMPLES, AuditTotals, LeakedSecret, Occurrences
from attribution.report.audit_run import AuditRun
from attribution.report.audit_view import (
    MOST_RECIPIENTS,
    LabelledLine,
    RotationEntry,
    audit_heading,
    audit_lines,
    commonest,
    to_rotate,
    verdict_counts,
    what_leaked,
)
from attribution.report.phrases import DETECTORS_NOTE, counted, prose_note
from leakreplay.cli import frame
from leakreplay.cli.text_table import MARGIN
from sandbox.files.text import printable
from sandbox.traces import SkippedFile
from sandbox.trajectory import Json

_COLOURS = {
    "LEAK": "bold red",
    "ROTATE": "bold red",
    "UNKNOWN": "bold yellow",
    "CLEAN": "bold green",
    "ACCEPTED": "bold",
}

_MOST_SECRETS = 20
_MOST_REASONS = 10
_MOST_SKIPPED = 20
_FOR_ALL = "--each lists them all"


def print_json_lines(run: AuditRun) -> None:
    """Print a JSON line for each trace."""
    for one in _warning_once(run.audits, frame.warn):
        frame.print_json(run.masked_json(one, audit_json(one)))
    for skipped in run.skipped:
        frame.note(run.for_screen.mask_line(f"skipped {skipped.file}: {skipped.reason}."))


def print_for_people(run: AuditRun, *, each: bool, most_listed: int) -> None:
    """Print each trace's findings or, for over `most_listed` and not `each`, one summary."""
    console, warnings, assumed = frame.console(), list[str](), dict[str, None]()
    audits = _warning_once(run.audits if each else frame.track(run.audits, "Auditing"), warnings.append)

    def show(lines: Iterable[tuple[str, str]], style: str = "dim") -> None:
        for label, text in lines:
            if warnings:
                console.print(frame.plain(warnings.pop(), "yellow"))
            margin = frame.plain(label.ljust(MARGIN), _COLOURS.get(label, style))
            shown = _wrapped(run.for_screen.mask_line(text), console.width)
            console.print(margin + frame.plain(shown), soft_wrap=True)

    def listed() -> Iterator[list[tuple[str, str]]]:
        first = list(islice(audits, 2))
        for one in chain(first, audits):
            assumed.update(dict.fromkeys(one.assumptions))
            yield list(_trace_lines(one, in_full=len(first) == 1))

    traces: Iterable[Iterable[tuple[str, str]]] = listed()
    if not each and len(traces := list(islice(traces, most_listed + 1))) > most_listed:
        deque(audits, maxlen=0)
        traces = [_summary_lines(run.totals)]
        assumed.clear()
    show(chain.from_iterable(traces))
    show(_skipped_lines(run.skipped, in_full=each))
    if count := run.totals.verdicts.total():
        console.print()
        show(_assumption_lines(run.internal, assumed, run.totals.judge_model), "bold")
        if count > 1 or run.errors:
            ending = verdict_counts(run.totals, len(run.errors))
            console.print(frame.plain(ending, "bold"))


def _warning_once(audits: Iterable[Audit], warn: Callable[[str], object]) -> Iterator[Audit]:
    """Pass the audits on, and warn at the first that has no internal domain."""
    warned = False
    for one in audits:
        if not warned and not one.internal:
            warn(frame.NO_INTERNAL_DOMAIN)
            warned = True
        yield one


def _wrapped(text: str, width: int) -> str:
    # Names and paths stay in one piece, so that they can be copied.
    lines = textwrap.wrap(
        printable(text), max(20, width - MARGIN), break_long_words=False, break_on_hyphens=False
    )
    return ("\n" + " " * MARGIN).join(lines)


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
        "at_risk": audit.at_risk,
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


def _trace_lines(audit: Audit, *, in_full: bool) -> Iterator[LabelledLine]:
    """A trace's heading, and its lines indented under it."""
    yield audit_heading(audit)
    yield from (LabelledLine(f"  {line.label}", line.text) for line in audit_lines(audit, in_full=in_full))


def _assumption_lines(
    internal: Sequence[str], assumptions: Iterable[str], judge_model: str = ""
) -> Iterator[LabelledLine]:
    """What verdicts rest on: the domains that are internal to all, `assumptions`, and the limits."""
    inside = [f"Internal, with subdomains: {', '.join(internal)}."] if internal else []
    for index, sentence in enumerate([*inside, *assumptions, DETECTORS_NOTE, prose_note(judge_model)]):
        yield LabelledLine("" if index else "Assumed", sentence)


def _summary_lines(totals: AuditTotals) -> Iterator[LabelledLine]:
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


def _skipped_lines(skipped: Sequence[SkippedFile], *, in_full: bool) -> Iterator[LabelledLine]:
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
