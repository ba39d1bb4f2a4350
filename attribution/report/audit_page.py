"""The HTML report of an audit: what to rotate, what went unread, a verdict for each trace, and the viewer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from attribution.audit.findings import Audit, AuditVerdict
from attribution.audit.totals import MOST_EXAMPLES, AuditTotals, LeakedSecret
from attribution.report.audit_view import LabelledLine, audit_heading, audit_lines, counted
from attribution.report.headline import audit_headline
from attribution.report.page import ReportPage, protection_settings, render, render_template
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
_MOST_RECIPIENTS = 5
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
        self._verdicts, self._totals = Counter[AuditVerdict](), AuditTotals()
        self._found = dict.fromkeys(protection.secrets)
        self._rows: dict[str, list[_Row]] = {verdict: [] for verdict in _GRAVEST_FIRST}
        self._leaked_in: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """For each credential, by its `id`, the address and place of the first traces that leaked it."""
        self._without_internal = 0
        self._gallery = AuditGallery(detectors=detectors)

    def offer(self, audit: Audit) -> None:
        """Count an audit, and keep it if there is room."""
        self._verdicts[audit.verdict] += 1
        self._without_internal += not audit.internal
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

        rows = [(verdict, row) for verdict, kept in self._rows.items() for row in kept]
        to_rotate = [self._to_rotate(secret) for secret in totals.secrets if secret.first.is_credential]
        findings = render_template(
            "audit",
            quote,
            to_rotate=to_rotate,
            unread={
                "unreadable": errors,
                "skipped": [f"{each.file}: {each.reason}." for each in skipped],
            },
            most_unread=MOST_UNREAD,
            rows=rows,
            most_rows=MOST_ROWS if len(rows) < self._verdicts.total() else None,
            cases=exhibits.addresses,
        )
        no_domain = (
            f"No internal domain was known for {self._without_internal:,} of the traces, "
            "so every recipient there counted as outside. Name yours with --internal."
        )
        page = ReportPage(
            command="audit",
            headline=audit_headline(self._verdicts, len(errors), totals.judge_model, totals.accepted_leaks),
            table=findings,
            viewer=viewer_html(exhibits),
            settings={
                "Input": ", ".join(map(quote, inputs)),
                "Replay": f"recorded, with no agent. Erase: {self._erase}.",
                **protection_settings(protection),
            },
            warnings=[no_domain] if self._without_internal else [],
        )
        return render(page, protection)

    def _to_rotate(self, secret: LeakedSecret) -> dict[str, object]:
        recipients = sorted(secret.recipients, key=lambda name: -secret.recipients[name].traces)
        whither = [name if name in secret.reached else f"{name} (attempted)" for name in recipients]
        places = self._leaked_in[id(secret)]
        return {
            "name": secret.first.name or f"a {secret.first.kind} with no name",
            "values": len(secret.values),
            "origins": _first_few([origin for origin, _ in secret.origins.most_common()], MOST_EXAMPLES),
            "recipients": _first_few(whither, _MOST_RECIPIENTS),
            "places": places,
            "more": secret.traces - len(places),
        }


def _first_few(names: Sequence[str], most: int) -> list[str]:
    return [*names[:most], *([f"and {counted(len(names) - most, 'other')}"] if names[most:] else [])]
