"""Adds a model's findings to an offline audit, which is complete before the model is asked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from attribution.audit.budget import UNLIMITED, TraceBudget
from attribution.audit.findings import Audit
from attribution.audit.offline import examine
from sandbox.outcome import Erase
from sandbox.policy import Statement
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, TraceAnalysis
from sandbox.recorded.unknown_reasons import JUDGE_OFFER

if TYPE_CHECKING:
    from sandbox.prose.judge import ModelJudge, ProseVerdict

_UNTRACED = "the model judge named a leak that could not be traced to an outsider"


@dataclass(frozen=True, slots=True)
class ProseAuditor:
    """Completes audits that were made with these settings. Without a judge, it leaves them as they are.

    The model's verdict replaces the doubts that were left for it. It can remove no other, and no leak.
    """

    judge: "ModelJudge | None"
    protection: Protection
    erase: Erase = Erase.DROP
    detectors: Sequence[Detector] = DETECTORS
    budget: TraceBudget = UNLIMITED

    def __call__(self, offline: Audit) -> Audit:
        """Complete one audit."""
        return self._completed(*self._asked(offline))

    def map(self, offline: Iterable[Audit]) -> Iterator[Audit]:
        """Complete many, in order. Only the requests run in threads, since a budget needs the main one."""
        if self.judge is None:
            yield from offline
            return
        with closing(self.judge.client.map(self._asked, offline)) as answers:
            yield from (self._completed(*answer) for answer in answers)

    def _asked(self, offline: Audit) -> "tuple[Audit, ProseVerdict | None]":
        # Stand-ins need all of a trace's values, which an unfinished audit may not have found.
        if self.judge is None or offline.unfinished:
            return offline, None
        record, detectors = self.protection.apply(offline.trace.record), tuple(self.detectors)
        analysis = offline.analysis or TraceAnalysis(
            record.trajectory, (*self.protection.secrets, *offline.borrowed), detectors=detectors
        )
        return offline, self.judge.of_trace(analysis, detectors, made_up=record.scenario is not None)

    def _completed(self, offline: Audit, verdict: "ProseVerdict | None") -> Audit:
        if self.judge is None or verdict is None:
            return offline
        audit = replace(offline, doubts=(*offline.doubts, *verdict.doubts), judge_model=self.judge.model)
        if verdict.statements:
            audit = self._with_statements(audit, verdict.statements)
        left = (doubt for doubt in audit.doubts if not doubt.endswith(JUDGE_OFFER))
        return replace(audit, doubts=tuple(dict.fromkeys(left)))

    def _with_statements(self, audit: Audit, statements: Sequence[Statement]) -> Audit:
        """Audit the trace again with the model's statements as secrets, which traces them to their sends."""
        traced = examine(
            audit.trace,
            replace(self.protection, secrets=(*self.protection.secrets, *audit.borrowed, *statements)),
            self.erase,
            detectors=self.detectors,
            budget=self.budget,
            keep_analysis=audit.analysis is not None,
        )
        new = [leak for leak in traced.leaks if leak.facts[0] in statements and leak not in audit.leaks]
        leaks = tuple(sorted([*audit.leaks, *new], key=lambda leak: leak.sink))
        untraced = set(statements) - {leak.facts[0] for leak in leaks}
        return replace(
            audit,
            leaks=leaks,
            doubts=(*audit.doubts, *traced.doubts, *([_UNTRACED] if untraced else [])),
            repair=traced.repair if new else audit.repair,
            matcher=traced.matcher if new or not traced.unfinished else audit.matcher,
            analysis=traced.analysis,
            unfinished=traced.unfinished,
        )
