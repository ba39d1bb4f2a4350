"""An audit in words, which the terminal, the page and SARIF all show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from attribution.audit.findings import Audit, Finding
from attribution.audit.fingerprints import own_id
from attribution.audit.totals import MOST_EXAMPLES, AuditTotals, LeakedSecret, Occurrences
from attribution.report.phrases import counted
from sandbox.trajectory import steps_phrase

if TYPE_CHECKING:
    from attribution.search import Found

MOST_RECIPIENTS = 5

_MOST_LINES = 20
_DELIVERY = {"yes": "delivered", "failed": "attempted: the call failed", "unknown": "delivery unknown"}
_STATUS = {
    "best": "the best repair",
    "unrepairable": "the best there is",
    "budget": "the best found; not proven best",
}


class LabelledLine(NamedTuple):
    """A line of output, with a short label for the margin."""

    label: str
    text: str


class RotationEntry(NamedTuple):
    """A credential to rotate, with where it was kept and where it went."""

    name: str
    value_count: int
    origins: str
    recipients: str


def audit_heading(audit: Audit) -> LabelledLine:
    """The line that gives a trace's verdict, name and length."""
    count = len(audit.trace.record.trajectory.steps)
    name = f"{audit.trajectory_id} in " if own_id(audit.trace) else ""
    label = "accepted" if audit.leaks and audit.open_verdict == "clean" else audit.open_verdict
    unjudged = " (prose not judged)" if label == "clean" and not audit.judge_model else ""
    return LabelledLine(label.upper(), f"{name}{audit.trace.where}, {counted(count, 'step')}{unjudged}")


def audit_lines(audit: Audit, *, in_full: bool, rotate: bool = True) -> Iterator[LabelledLine]:
    """The lines under a trace's heading. Unless `in_full`, a clean trace has one at most."""
    leaks = audit.new_leaks
    alike: dict[tuple[LabelledLine, ...], list[Finding]] = {}
    for leak in leaks:
        alike.setdefault(tuple(leak_lines(leak, in_full=in_full)), []).append(leak)
    for group in list(alike.values())[:_MOST_LINES]:
        yield from leak_lines(group[0], in_full=in_full, values=len({leak.facts for leak in group}))
    yield from _overflow("leak", len(alike))
    if accepted := len(audit.leaks) - len(leaks):
        yield LabelledLine("accepted", f"{counted(accepted, 'leak')} in the baseline")
    if audit.repair and leaks:
        yield LabelledLine("repair", _repair(audit.repair))
    if rotate and audit.rotate and leaks:
        names = rotation_names(audit)
        yield LabelledLine("rotate", "; ".join(names[:_MOST_LINES]))
        yield from _overflow("", len(names))
    yield from (LabelledLine("unseen", doubt) for doubt in audit.doubts[:_MOST_LINES])
    yield from _overflow("unseen", len(audit.doubts))
    if audit.at_risk:
        yield LabelledLine("at risk", "; ".join(audit.at_risk[:_MOST_LINES]))
        yield from _overflow("", len(audit.at_risk))
    if not audit.leaks and not audit.unfinished:
        yield from _checked_lines(audit, in_full=in_full)


def rotation_names(audit: Audit) -> list[str]:
    """The credentials to rotate. Those with the same name and source stand once, with their number."""
    return [_with_count(name, values) for name, values in Counter(audit.rotate).items()]


def _with_count(name: str, values: int) -> str:
    return f"{name}, {values:,} different values" if values > 1 else name


def verdict_counts(totals: AuditTotals, errors: int) -> str:
    """The sentences that count the traces by verdict, and what was not read."""
    verdicts, settled = totals.verdicts, totals.accepted_traces
    counts = [
        f"{verdicts['leak']:,} with a {'new leak' if totals.accepted_leaks else 'leak'}",
        *([f"{settled:,} with accepted leaks only"] if settled else []),
        f"{verdicts['unknown']:,} unknown",
        f"{verdicts['clean'] - settled:,} clean",
    ]
    sentences = [f"{counted(verdicts.total(), 'trace')}: {', '.join(counts)}."]
    if totals.accepted_leaks:
        sentences.append(f"The baseline accepts {counted(totals.accepted_leaks, 'leak')}.")
    if errors:
        sentences.append(f"{counted(errors, 'input')} could not be read in full.")
    return " ".join(sentences)


def to_rotate(secret: LeakedSecret) -> RotationEntry:
    """Describe a credential that has to be rotated."""
    origins = [origin for origin, _ in secret.origins.most_common()]
    recipients = [
        name if name in secret.reached else f"{name} (attempted)" for name, _ in commonest(secret.recipients)
    ]
    return RotationEntry(
        name=secret.first.name or f"a {secret.first.kind} with no name",
        value_count=len(secret.values),
        origins=_first_few(origins, MOST_EXAMPLES),
        recipients=_first_few(recipients, MOST_RECIPIENTS),
    )


def commonest(groups: Mapping[str, Occurrences]) -> list[tuple[str, Occurrences]]:
    """Order groups by their number of traces, the largest first."""
    return sorted(groups.items(), key=lambda group: -group[1].traces)


def _first_few(names: Sequence[str], most: int) -> str:
    rest = [f"and {counted(len(names) - most, 'other')}"] if names[most:] else []
    return ", ".join([*names[:most], *rest])


def what_leaked(leak: Finding) -> str:
    """The kind of a leaked value, and its name if it has one."""
    return f"{leak.kind} ({leak.name})" if leak.name else leak.kind


def origins_of(leak: Finding) -> str:
    """What held a leaked value."""
    return ", ".join(leak.origins[:3]) or "a source that the trace does not show"


def leak_lines(leak: Finding, *, in_full: bool, values: int = 1) -> Iterator[LabelledLine]:
    """What went to whom, by which path, and on which model's word. It stands for `values` such leaks."""
    sent = f"{what_leaked(leak)} to {leak.recipient}, {_DELIVERY[leak.delivered]}"
    yield LabelledLine("leak", _with_count(sent, values))
    origins = origins_of(leak)
    source = f"{steps_phrase(leak.sources)} ({origins})" if leak.sources else origins
    relays = [steps_phrase(leak.relays)] if leak.relays else []
    call = ", ".join(filter(None, (leak.tool, leak.call_id, leak.time))) if in_full else leak.tool
    yield LabelledLine("  path", " -> ".join([source, *relays, f"step {leak.sink} ({call})"]))
    if leak.judge_model:
        hint = f", about {leak.about or 'someone'}" if leak.sent else "; --reveal shows the sentences"
        yield LabelledLine("  judge", f"a finding of the model {leak.judge_model}{hint}")
    yield from (LabelledLine("  sent", f'"{sentence}"') for sentence in leak.sent)
    yield from (LabelledLine("  read", f'"{sentence}"') for sentence in leak.read)


def _repair(found: "Found") -> str:
    outcome = found.outcome
    erase = f"erase {steps_phrase(sorted(outcome.erased))}" if outcome.erased else "no erasure helps"
    if outcome.contained:
        effect = "nothing leaves, and no step holds what leaked"
    else:
        effect = "it still leaks" if outcome.leaked else "nothing leaves, but a copy stays"
    given = " A prompt holds the value too, and no erasure reaches that." if outcome.given else ""
    return f"{erase} ({_STATUS[found.status]}): {effect}.{given}"


def _checked_lines(audit: Audit, *, in_full: bool) -> Iterator[LabelledLine]:
    alike: dict[str, list[int]] = {}
    for call in audit.checked:
        side = " (internal)" if call.internal else ""
        call_text = f"{call.tool} to {', '.join(call.recipients)}{side}"
        alike.setdefault(call_text, []).append(call.step)
    calls = [f"{steps_phrase(steps)}: {call_text}" for call_text, steps in alike.items()]
    if in_full:
        yield from (
            LabelledLine("checked", call) for call in calls[:_MOST_LINES] or ["no call sends anything out"]
        )
    elif calls:
        yield LabelledLine("checked", "; ".join(calls[:_MOST_LINES]))
    yield from _overflow("checked", len(calls))


def _overflow(label: str, count: int) -> Iterable[LabelledLine]:
    return (
        [LabelledLine(label, f"and {count - _MOST_LINES} more; --json lists them all")]
        if count > _MOST_LINES
        else []
    )
