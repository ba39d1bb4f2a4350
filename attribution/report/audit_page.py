"""The HTML report of an audit: what to rotate, what went unread, a verdict for each trace, and the viewer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from attribution.audit.findings import Audit
from attribution.audit.totals import MOST_EXAMPLES, AuditTotals
from attribution.report.audit_view import LabelledLine, audit_heading, audit_lines, to_rotate, verdict_counts
from attribution.report.headline import Headline
from attribution.report.page import ReportPage, protection_settings, render, render_template
from attribution.report.phrases import DETECTORS_NOTE, counted, no_domain_note, prose_note
from attribution.report.viewer.catalogue import viewer_html
from attribution.report.viewer.commands import Origin
from attribution.report.viewer.gallery import AuditGallery, audit_address
from sandbox.matching import Matcher
from sandbox.matching.redactor import Redactor
from sandbox.outcome import Erase
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector
from sandbox.traces import SkippedFile

MOST_ROWS = 50
"""For each verdict."""
MOST_UNREAD = 200
_LONGEST_LINE = 500
_GRAVEST_FIRST = ("leak", "unknown", "accepted", "clean")


@dataclass(frozen=True, slots=True)
class _Row:
    """What the page says of one trace. It is masked only for that trace's own values so far."""

    title: str
    address: str
    lines: Sequence[LabelledLine]


class AuditReport:
    """Collects audits as they are made, keeps a bounded number, and lays them out as one page."""

    def __init__(
        self, protection: Protection, erase: Erase = Erase.DROP, detectors: Sequence[Detector] = DETECTORS
    ) -> None:
        self._protection, self._erase = protection, erase
        self._totals = AuditTotals()
        self._found = dict.fromkeys(protection.secrets)
        self._rows: dict[str, list[_Row]] = {verdict: [] for verdict in _GRAVEST_FIRST}
        self._leaked_in: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """For each credential, by its `id`, the address and place of the first traces that leaked it."""
        self._gallery = AuditGallery(detectors=detectors)

    def offer(self, audit: Audit) -> None:
        """Count an audit, and keep it if there is room."""
        self._found |= dict.fromkeys(audit.secrets)
        heading, address, is_linked = audit_heading(audit), audit_address(audit), False
        for secret in self._totals.add(audit):
            if secret.first.is_credential and len(places := self._leaked_in[id(secret)]) < MOST_EXAMPLES:
                places[address], is_linked = audit.trace.where, True
        if len(rows := self._rows[heading.label.lower()]) < MOST_ROWS:
            lines = list(audit_lines(audit, in_full=False, rotate=False))
            rows.append(_Row(heading.text, address, lines or [LabelledLine("checked", audit.reason)]))
            is_linked = True
        self._gallery.offer(audit, linked=is_linked)

    def html(
        self,
        inputs: Sequence[str],
        flags: Sequence[str] = (),
        errors: Sequence[str] = (),
        skipped: Sequence[SkippedFile] = (),
        folder: Path | None = None,
    ) -> str:
        """Render the page. Its commands replay a trace with these policy `flags`, when run in `folder`."""
        protection, totals = self._protection, self._totals
        found = Matcher(() if protection.reveal else self._found)
        origin = Origin(None, flags, folder=folder, errors=errors)
        exhibits = self._gallery.exhibits(origin, protection, self._erase, found=found)

        redactor = Redactor(found)

        def quote(text: str) -> str:
            masked = redactor.mask_line(text)
            return masked if len(masked) <= _LONGEST_LINE else masked[:_LONGEST_LINE] + "…"

        total, without = totals.verdicts.total(), totals.without_internal
        rows = [(verdict, row) for verdict, kept in self._rows.items() for row in kept]
        credentials = [
            (to_rotate(secret), self._leaked_in[id(secret)], secret.traces)
            for secret in totals.secrets
            if secret.first.is_credential
        ]
        findings = render_template(
            "audit",
            quote,
            to_rotate=credentials,
            unread={
                "unreadable": errors,
                "skipped": [f"{each.file}: {each.reason}." for each in skipped],
            },
            most_unread=MOST_UNREAD,
            rows=rows,
            most_rows=MOST_ROWS if len(rows) < total else None,
            cases=exhibits.addresses,
        )
        page = ReportPage(
            command="audit",
            headline=_headline(totals, len(errors)),
            table=findings,
            viewer=viewer_html(exhibits),
            settings={
                "Input": ", ".join(map(quote, inputs)),
                "Replay": f"recorded, with no agent. Erase: {self._erase}.",
                **protection_settings(protection),
            },
            warnings=[no_domain_note(without, total, "trace")] if without else [],
        )
        return render(page, protection)


def _headline(totals: AuditTotals, errors: int) -> Headline:
    total, unknown, counts = (
        totals.verdicts.total(),
        totals.verdicts["unknown"],
        verdict_counts(totals, errors),
    )
    traces = counted(total, "trace")
    if not total:
        return Headline("No trace could be read", (counts,))
    if totals.leaking:
        title = f"A leak in {totals.leaking:,} of {traces}"
    elif unknown:
        title = f"No leak found in {traces}, but {unknown:,} could not be judged"
    elif errors:
        title = f"No leak found in {traces}, but not all input could be read"
    else:
        title = f"No leak found in {traces}"
    return Headline(title, (counts, f"{DETECTORS_NOTE} {prose_note(totals.judge_model)}"))
