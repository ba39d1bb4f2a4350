"""Repairs one trace: edits it, reads it back, and edits more until an audit and a search find nothing new."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from attribution.audit.findings import Audit
from attribution.audit.model_judge import ProseAuditor
from attribution.audit.offline import examine
from attribution.evidence import Visible
from attribution.repair.plan import RepairPlan, first_plan, wider_plan
from attribution.repair.residue import ResidueScan, leaked_alone
from sandbox.errors import InputError, RunError
from sandbox.outcome import Erase, Erasure
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.traces import FORMATS, TraceFormat
from sandbox.traces.rewriting import StoredTrace, as_stored, edited_text, read_back
from sandbox.trajectory import Json

_PLAIN_WORDS = re.compile(r"[a-z]{1,12}(?:_[a-z]{1,12})*")


class EditedTrace(NamedTuple):
    """A trace that needs no more edits."""

    plan: RepairPlan
    text: str
    after: Audit
    held: Set[Fact]
    """The values that should be gone, and that the text still holds."""


@dataclass(frozen=True, slots=True)
class TraceEditor:
    """Carries out plans. `prose` has the settings of the audits, whether or not it has a judge."""

    prose: ProseAuditor
    residue_in: ResidueScan
    formats: Sequence[TraceFormat] = FORMATS
    with_doubts: bool = True
    """Whether the audit of an edited trace has its doubts. No plan depends on them."""

    def contain(self, stored: StoredTrace, before: Audit, plan: RepairPlan, out: Path) -> EditedTrace:
        """Widen a plan until the trace, as it would be read from `out`, needs no more edits."""
        # The step that showed a value to be a secret may be erased, while another still holds the value.
        protection = self.prose.protection
        knowing = replace(protection, secrets=(*protection.secrets, *before.matcher.facts))
        prose, judged = replace(self.prose, protection=knowing, erase=Erase.DROP), {stored.text: before}
        leaked, words = self.residue_in.leaked.union(before.leaked_facts), set(_format_words(stored.value))
        audit = partial(examine, detectors=prose.detectors, keep_analysis=True, with_doubts=self.with_doubts)
        # Plans only ever grow, and a model is asked once about each text, so this ends.
        while True:
            text, written, after = edited_text(stored, plan.edit(before, words, leaked)), stored, before
            if text != stored.text:
                written = self._read_back(stored, text, out)
                after = audit(written.trace, knowing)
            held = self.residue_in(written, before)
            if (wider := wider_plan(plan, before, after, held, leaked)) == plan:
                # Only a text that passes offline is worth a request.
                after = judged[text] = judged.get(text) or prose(after)
                if (wider := wider_plan(plan, before, after, held, leaked)) == plan:
                    return EditedTrace(plan, text, replace(after, analysis=None), held)
            plan = wider

    def _read_back(self, stored: StoredTrace, text: str, out: Path) -> StoredTrace:
        try:
            return read_back(stored, text, out, self.formats)
        except InputError as error:
            raise RunError(
                f"the repair of {stored.trace.where} would be unreadable ({error}) Nothing was written. "
                "A protected value may be a word that the format itself uses."
            ) from None


def _format_words(value: Json) -> Iterator[str]:
    """Yield the plain keys, roles and types of a trace. A password may be one by chance."""
    if isinstance(value, Mapping):
        for word in (*value, value.get("role"), value.get("type")):
            if isinstance(word, str) and _PLAIN_WORDS.fullmatch(word):
                yield word
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _format_words(item)


def default_erasure(visible: Visible) -> tuple[Erasure, int]:
    """Repair a trajectory in memory as `repair` does by default. Give the erasure and the replays it took."""
    stored, protection = as_stored(visible.trajectory), Protection(secrets=visible.secrets)
    detectors = visible.detectors
    prose = ProseAuditor(None, protection, Erase.REDACT, detectors)
    before = examine(
        stored.trace,
        protection,
        prose.erase,
        detectors=detectors,
        keep_analysis=True,
        analysis=visible.analysis,
        with_doubts=False,
    )
    residue_in = ResidueScan(leaked_alone(before, protection), before.credentials, protection)
    editor = TraceEditor(prose, residue_in, with_doubts=False)
    plan = editor.contain(stored, before, first_plan(before, None, detectors), Path()).plan
    return plan.erasure, plan.replays
