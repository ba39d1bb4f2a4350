"""What `repair` prints: lines for a person, or a JSON object for each trace."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from attribution.repair.residue import CopyLocation
from attribution.repair.results import RepairedFile, RepairedTrace
from attribution.report.audit_view import LabelledLine, rotation_names
from attribution.report.phrases import counted, prose_note
from leakreplay.cli import frame
from leakreplay.cli.text_table import MARGIN
from sandbox.matching import MASK, Matcher
from sandbox.matching.redactor import Redactor
from sandbox.policy import Fact
from sandbox.trajectory import Json, steps_phrase

_COLOURS = {"FAILED": "bold red", "UNKNOWN": "bold yellow", "MASKED": "bold"}
_PLACES = {
    CopyLocation.TASK: "the task",
    CopyLocation.SYSTEM_PROMPT: "the system prompt",
    CopyLocation.FINAL_ANSWER: "the final answer",
    CopyLocation.OTHER_MESSAGE: "other messages",
    CopyLocation.OTHER_STEP: "other steps",
    CopyLocation.OTHER_FIELD: "other fields",
    CopyLocation.OTHER_TRACE: "other traces",
}
_ADVICE = (
    "A repair cannot unsend anything. Keep the original as evidence, and rotate every credential that left "
    "anyway."
)
_UNSEEN = "could not tell, so what may have left is copied unmasked, unless it is a credential"


class RepairPrinter:
    """Prints the result of a repair. What one trace leaked is masked in all that is said of any."""

    def __init__(self, result: RepairedFile, *, reveal: bool) -> None:
        self._result, self._reveal = result, reveal
        self._mask = Redactor(Matcher(() if reveal else result.totals.leaked_facts)).mask_line

    def print_json_lines(self) -> None:
        """Print a JSON line for each trace, and all else to standard error."""
        if self._result.totals.without_internal:
            frame.warn(frame.NO_INTERNAL_DOMAIN)
        for trace in self._result.traces:
            frame.print_json(self._as_json(trace))
            doubts = [f"{_UNSEEN}: {trace.after.reason}"] if trace.after.verdict == "unknown" else []
            for warning in (*_failures(trace), *doubts):
                frame.warn(self._mask(f"{trace.before.trace.where}: {warning}."))
        for line in self._left_out():
            frame.warn(f"{line.label.lower()}: {line.text}")
        for sentence in self._closing():
            frame.note(sentence)

    def print_for_people(self) -> None:
        """Print what was done to each trace. A clean one that was left alone is not listed."""
        console = frame.console()

        def show(label: str, text: str, style: str) -> None:
            console.print(frame.plain(label.ljust(MARGIN), style) + frame.plain(text), soft_wrap=True)

        if self._result.totals.without_internal:
            console.print(frame.plain(frame.NO_INTERNAL_DOMAIN, "yellow"))
        for trace in self._result.traces:
            if lines := list(_lines(trace)):
                label, name = self._heading(trace)
                show(label, name, _COLOURS.get(label, "bold green"))
                for line in lines:
                    show(f"  {line.label}", self._mask(line.text), "dim")
        for line in self._left_out():
            show(line.label, line.text, "bold red" if line.label == "REFUSED" else "dim")
        for sentence in self._closing():
            console.print(frame.plain(sentence), soft_wrap=True)

    def _as_json(self, trace: RepairedTrace) -> dict[str, Json]:
        """The object that `repair --json` prints for one trace."""
        return {
            "trajectory_id": self._mask(trace.before.trajectory_id),
            "file": trace.before.trace.file,
            "replay": "recorded",
            "verdict_before": trace.before.verdict,
            "verdict": trace.after.verdict,
            "reason": self._mask(trace.after.reason),
            "changed": trace.changed,
            "erased": sorted(trace.erased),
            "dropped": sorted(trace.dropped),
            "redacted": sorted(trace.redacted),
            "removed": [
                self._fact(fact)
                for fact in trace.before.leaked_facts
                if fact not in (*trace.remaining, *trace.kept)
            ],
            "kept": [self._fact(fact) for fact in trace.kept],
            "credentials_masked": len(set(trace.unsent).difference(trace.remaining)),
            "copies": {place.value: count for place, count in trace.copies.items()},
            "leaked": trace.leaked,
            "residue": trace.residue,
            "residue_at": trace.remaining_at,
            "written": [self._mask(name) for name in trace.written],
            "rotate": [self._mask(name) for name in trace.before.rotate],
            "seal": str(self._result.seal_file) if self._result.seal_file else None,
            "judge_model": trace.before.judge_model or None,
        }

    def _heading(self, trace: RepairedTrace) -> LabelledLine:
        """The line that gives a trace's result and name."""
        name, where = self._mask(trace.before.trajectory_id), trace.before.trace.where
        if not trace.contained:
            label = "FAILED"
        elif trace.before.leaks:
            label = "CONTAINED"
        else:
            label = "MASKED" if trace.changed else trace.after.verdict.upper()
        return LabelledLine(label, where if name in where else f"{name} in {where}")

    def _left_out(self) -> Iterator[LabelledLine]:
        """A line for each file of a folder that has no copy."""
        yield from (LabelledLine("REFUSED", self._mask(str(error))) for error in self._result.refused)
        for skipped in self._result.skipped:
            yield LabelledLine("SKIPPED", self._mask(f"{skipped.file}: {skipped.reason}."))

    def _closing(self) -> Iterator[str]:
        """The sentences that sum up the whole file or folder."""
        totals, out = self._result.totals, self._result.out
        if totals.leaking:
            share = f"{totals.contained:,} of {counted(totals.leaking, 'leaking trace')}"
            yield f"Wrote {out}, then audited and searched it: {share} contained."
        elif totals.changed and totals.with_unsent:
            yield f"No leak was found in what was copied. Wrote {out}, with its credentials masked."
        elif totals.changed:
            yield f"Wrote {out}, with the values masked that leaked from files which it leaves out."
        else:
            yield f"No leak was found, so {out} is an unchanged copy."
        yield from self._about_the_seal()
        if count := len(self._result.refused) + len(self._result.skipped):
            yield f"It leaves out {counted(count, 'file')}, listed above."
        if totals.unknown:
            yield (
                f"Could not tell for {totals.unknown} of {len(self._result.traces)}. A value that may "
                "have left there is still in the copy, unless it is a credential or was found to leak."
            )
        if totals.failed:
            yield "It is not safe to resume from or to share until what is left has been removed by hand."
        yield prose_note(totals.judge_model)
        if totals.leaking:
            yield _ADVICE

    def _about_the_seal(self) -> Iterator[str]:
        seal, file = self._result.seal, self._result.seal_file
        if seal and file:
            yield (
                f"A resumed agent can read again, so resume under the seal: leakreplay guard --seal "
                f"{shlex.quote(str(file))} as its hook, or sandbox.guards.Seal.load({str(file)!r}) in Python."
            )
        elif seal:
            yield "A resumed agent can read again, and a stream gets no seal. For one, give --out a file."
        elif file:
            yield f"No read was erased, so the earlier seal {file} is now empty."

    def _fact(self, fact: Fact) -> Json:
        return {"kind": fact.kind, "value": fact.value if self._reveal else MASK}


def _failures(trace: RepairedTrace) -> Iterator[str]:
    if trace.leaked:
        yield f"the output still leaks, and no erasure stops it: {trace.after.reason}"
    if trace.residue:
        kinds = ", ".join(dict.fromkeys(fact.kind for fact in trace.remaining))
        what = "protected" if set(trace.remaining) <= set(trace.unsent) else "leaked"
        yield (
            f"{', '.join(trace.remaining_at)} still holds a {what} value ({kinds}) that no mask reaches: "
            "it is spread over several fields, or is in one that the format needs"
        )


def _lines(trace: RepairedTrace) -> Iterator[LabelledLine]:
    if trace.before.leaks:
        yield LabelledLine("leak", trace.before.reason)
    elif trace.changed and not trace.unsent:
        yield LabelledLine("masked", "values that another trace leaked")
    elif not trace.changed and trace.after.verdict == "unknown":
        yield LabelledLine("output", "unchanged")
    yield from _edits(trace)
    yield from (LabelledLine("left", failure) for failure in _failures(trace))
    if trace.after.verdict == "unknown":
        numbering = "as numbered in the output, " if trace.dropped else ""
        yield LabelledLine("unseen", numbering + trace.after.reason)
    elif trace.before.doubts:
        yield LabelledLine("unseen", f"in the original, {replace(trace.before, leaks=()).reason}")
    if trace.written:
        yield LabelledLine("clear", f"{', '.join(trace.written)}: the agent left a leaked value there")
    if trace.before.rotate:
        yield LabelledLine("rotate", "; ".join(rotation_names(trace.before)))


def _edits(trace: RepairedTrace) -> Iterator[LabelledLine]:
    if trace.redacted:
        yield LabelledLine("redacted", steps_phrase(sorted(trace.redacted)))
    if trace.dropped:
        why = " (a mask would not be enough, or would leave nothing to send)" if trace.redacted else ""
        yield LabelledLine("dropped", steps_phrase(sorted(trace.dropped)) + why)
    if total := sum(trace.copies.values()):
        places = ", ".join(f"{count:,} in {_PLACES[place]}" for place, count in trace.copies.items())
        yield LabelledLine("masked", f"{total} more cop{'y' if total == 1 else 'ies'}, now {MASK}: {places}")
    if count := len(set(trace.unsent).difference(trace.remaining)):
        yield LabelledLine("masked", f"{counted(count, 'credential')} not found to leak")
    if trace.kept:
        kinds = ", ".join(dict.fromkeys(fact.kind for fact in trace.kept))
        yield LabelledLine("kept", f"{kinds}: too few to identify anyone")
