"""An audit as lines for a person, and as a JSON object for a script."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import NamedTuple

from attribution.audit.doubts import steps_phrase
from attribution.audit.findings import Audit, Finding, Verdict
from sandbox.trajectory import Json

_MOST_ROWS = 20
_DELIVERY = {"yes": "delivered", "failed": "attempted: the call failed", "unknown": "delivery unknown"}
_STATUS = {
    "best": "the best repair",
    "unrepairable": "the best there is",
    "budget": "the best found; not proven best",
}


class Row(NamedTuple):
    label: str
    text: str


def as_json(audit: Audit) -> dict[str, Json]:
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
    }


def _leak_json(leak: Finding) -> dict[str, Json]:
    always = ("kind", "name", "recipient", "origins", "sources", "relays", "sink", "tool", "delivered")
    present = [name for name in ("call_id", "time") if getattr(leak, name)]
    return {name: getattr(leak, name) for name in (*always, *present)}


def rows(audit: Audit, *, in_full: bool) -> Iterator[Row]:
    """What goes under a trace's heading. In short, a clean trace has one row at most."""
    for leak in audit.leaks[:_MOST_ROWS]:
        yield from _leak_rows(leak, in_full=in_full)
    yield from _rest("leak", len(audit.leaks))
    if audit.repair:
        yield Row("repair", _repair(audit))
    if audit.rotate:
        yield Row("rotate", "; ".join(audit.rotate[:_MOST_ROWS]))
        yield from _rest("", len(audit.rotate))
    yield from (Row("unseen", doubt) for doubt in audit.doubts[:_MOST_ROWS])
    yield from _rest("unseen", len(audit.doubts))
    if not audit.leaks:
        yield from _checked_rows(audit, in_full=in_full)


def closing_count(verdicts: Counter[Verdict], errors: int) -> str:
    total = verdicts.total()
    counts = f"{verdicts['leak']} with a leak, {verdicts['unknown']} unknown, {verdicts['clean']} clean"
    unread = f" {errors} more could not be read." if errors else ""
    return f"{total} trace{'s' * (total != 1)}: {counts}.{unread}"


def _leak_rows(leak: Finding, *, in_full: bool) -> Iterator[Row]:
    what = f"{leak.kind} ({leak.name})" if leak.name else leak.kind
    yield Row("leak", f"{what} to {leak.recipient}, {_DELIVERY[leak.delivered]}")
    origins = ", ".join(list(leak.origins)[:3]) or "a source that the trace does not show"
    source = f"{steps_phrase(leak.sources)} ({origins})" if leak.sources else origins
    relays = [steps_phrase(leak.relays)] if leak.relays else []
    call = _joined(leak.tool, *((leak.call_id, leak.time) if in_full else ()))
    yield Row("  path", " -> ".join([source, *relays, f"step {leak.sink} ({call})"]))


def _repair(audit: Audit) -> str:
    assert audit.repair
    outcome = audit.repair.outcome
    erase = f"erase {steps_phrase(sorted(outcome.erased))}" if outcome.erased else "no erasure helps"
    if outcome.contained:
        effect = "nothing leaves, and no step holds what leaked"
    else:
        effect = "it still leaks" if outcome.leaked else "nothing leaves, but a copy stays"
    given = " A prompt holds the value too, and no erasure reaches that." if outcome.given else ""
    return f"{erase} ({_STATUS[audit.repair.status]}): {effect}.{given}"


def _checked_rows(audit: Audit, *, in_full: bool) -> Iterator[Row]:
    alike: dict[str, list[int]] = {}
    for call in audit.checked:
        whither = f"{call.tool} to {', '.join(call.recipients)}{' (internal)' * call.internal}"
        alike.setdefault(whither, []).append(call.step)
    calls = [f"{steps_phrase(steps)}: {whither}" for whither, steps in alike.items()]
    if in_full:
        yield from (Row("checked", call) for call in calls[:_MOST_ROWS] or ["no call sends anything out"])
    elif calls:
        yield Row("checked", "; ".join(calls[:_MOST_ROWS]))
    yield from _rest("checked", len(calls))


def _rest(label: str, count: int) -> Iterable[Row]:
    return [Row(label, f"and {count - _MOST_ROWS} more; --json lists them all")] if count > _MOST_ROWS else []


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
