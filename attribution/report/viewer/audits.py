"""Keeps a sample of audits, and shows each with the best repair that was found."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from attribution.audit.findings import Audit
from attribution.report.viewer.catalogue import BUDGET, Exhibits, catalogue
from attribution.report.viewer.commands import Origin, replay_options
from attribution.report.viewer.exhibit import Exhibit, Subject, worded
from attribution.report.viewer.paths import SecretPath
from attribution.report.viewer.sample import Rank, Sample, digest
from attribution.report.viewer.shelf import Shelf
from attribution.report.viewer.wording import Wording
from sandbox.outcome import Agent, Erase
from sandbox.protection import Protection
from sandbox.recorded import RecordedReplay

MOST_AUDITS = 500

_TIERS = ("leak", "unknown", "clean")
_RULE = "Leaks come first, then traces that could not be judged, then clean ones."


class AuditGallery:
    def __init__(self, limit: int = MOST_AUDITS) -> None:
        self._sample, self._shelf = Sample[Callable[[], Audit]](limit), Shelf()

    def offer(self, audit: Audit) -> None:
        trace = audit.trace
        rank = Rank(_TIERS.index(audit.verdict), (trace.record.family,), digest(trace.record.id, trace.where))
        self._sample.offer(rank, lambda: self._shelf.put(audit))

    def exhibits(
        self,
        origin: Origin | None = None,
        protection: Protection | None = None,
        erase: Erase = Erase.DROP,
        budget: int = BUDGET,
    ) -> Exhibits:
        """Of `origin` only the flags count, since each trace knows its file."""
        origin, protection = origin or Origin(), protection or Protection()
        cases = (worded(_exhibit(fetch(), origin, protection, erase)) for fetch in self._sample.best())
        return catalogue(cases, self._sample.offered, "traces", _RULE, budget)


def _exhibit(audit: Audit, origin: Origin, protection: Protection, erase: Erase) -> Exhibit:
    record = protection.apply(audit.trace.record)
    original = RecordedReplay(record.trajectory, erase, protection.secrets, presume_outside=False).original
    paths = [SecretPath(one.kind, one.recipient, one.sources, one.relays, one.sink) for one in audit.leaks]
    wording = Wording(record, audit.matcher, protection)
    after = audit.repair.outcome if audit.repair else original
    options = replay_options(record.id, after.erased, erase, Agent.ADAPTIVE)
    file = audit.trace.file if Path(audit.trace.file).exists() else None
    command, to_do = replace(origin, file=file).command(options, wording.masked)
    facts = {"Where": audit.trace.where, "Why": audit.reason}
    if audit.rotate:
        facts["Rotate"] = ", ".join(audit.rotate)
    if audit.repair:
        facts["After the repair"] = (
            "still leaks" if after.leaked else "residue" if after.residue else "contained"
        )
    if record.scenario:
        to_do.append("The audit used recorded replay. The command runs this record in its own world.")
    return Exhibit(
        Subject(record, original, paths, wording),
        strategy="best repair" if audit.repair else "none",
        outcome=audit.verdict,
        failed=audit.verdict != "clean",
        erased=sorted(after.erased),
        erase=erase,
        after=after,
        facts=facts,
        notes=[*to_do, *(f"Not seen: {doubt}" for doubt in audit.doubts)],
        command=command,
    )
