"""Galleries keep a sample of cases or audits while they stream past, and replay only those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from attribution.audit.findings import Audit
from attribution.experiments.evaluate import Evaluation, PreparedRecord
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.stress.examples import Counterexample, CounterexampleKind, Example
from attribution.metrics import Case, distinct
from attribution.report.glossary import strategy_of
from attribution.report.viewer.account import account, lesson
from attribution.report.viewer.catalogue import BUDGET, Exhibits, JsonPart, catalogue
from attribution.report.viewer.commands import Origin, plugin_flags, replay_options
from attribution.report.viewer.paths import secret_paths
from attribution.report.viewer.sample import Rank, RankedSample, SpillFile, digest
from attribution.report.viewer.verdicts import (
    Tier,
    case_details,
    case_notes,
    case_terms,
    measure_terms,
    outcome_label,
    strategy_label,
    tier_of,
)
from attribution.report.viewer.views import CaseView, Quoter, RecordView, case_json
from attribution.scores import Failure, Scores
from attribution.strategies import Guarded
from sandbox.matching import Matcher
from sandbox.outcome import SCRIPTED, Agent, Erase, Guard, Outcome
from sandbox.policy import Fact, Statement
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, RecordedReplay, TraceAnalysis
from sandbox.recorded.exposures import secrets_among
from sandbox.settings import ReplaySettings
from sandbox.traces import PendingRecord

MOST_CASES = 2000
MOST_AUDITS = 500

_CASE_ORDER = (
    "A case is one strategy's answer for one run, in one condition. Failures come first, led by those that "
    "the scores or the labels had called fixed (“offline claim wrong”), so take rates from the table."
)
_AUDIT_ORDER = (
    "Those named above come first, then any others; of each, the leaks, then the unknown, then the clean."
)
_AUDIT_TIERS = ("leak", "unknown", "clean")


@dataclass(frozen=True, slots=True)
class _ScoredRecord:
    """What the cases of one record share."""

    source: PendingRecord
    scores: Sequence[Scores | Failure]
    erase: Erase
    agent: str


class _KeptCase(NamedTuple):
    run: Callable[[], _ScoredRecord]
    case: Case


_Ranked: TypeAlias = tuple[int, tuple[str, ...], bytes]
_Context: TypeAlias = tuple[int, Sequence[Scores | Failure], Erase, str]
"""The index of a record in its part, with its scores and condition."""
ChosenCases: TypeAlias = tuple[int, list[tuple[_Ranked, _Context, Case]]]
"""How many cases a part had, and those that may be shown. They are plain data, since they are stored."""


class CaseShortlist:
    """Samples the cases of a part of the records. No other case of that part can be in the whole sample."""

    def __init__(self, limit: int) -> None:
        self._sample = RankedSample[tuple[_Ranked, _Context, Case]](limit)

    def offer(self, record: int, evaluations: Sequence[Evaluation]) -> None:
        """Offer the cases of the part's record with this index."""
        for each in evaluations:
            context = (record, each.scores, *each.condition)
            for case in distinct(each.cases):
                rank = _rank(case, *each.condition)
                self._sample.offer(rank, partial(_listed, rank, context, case))

    def chosen(self) -> ChosenCases:
        """Give the sample, for `Gallery.merge`."""
        return self._sample.offered, self._sample.best()


def _listed(rank: Rank, context: _Context, case: Case) -> tuple[_Ranked, _Context, Case]:
    return (int(rank.tier), rank.group, rank.digest), context, case


def _rank(case: Case, erase: Erase, agent: str) -> Rank:
    identity = digest(case.trajectory_id, case.strategy, case.model, case.repeat, case.sample, erase, agent)
    # Repairs take turns with the lesser failures, which alone would fill the sample.
    tier = min(tier_of(case), Tier.FAILED) if case.leaking else tier_of(case)
    return Rank(tier, (case.family, case.strategy, erase, agent), identity)


class Gallery:
    """Keeps a bounded sample of a comparison's cases, failures first.

    `detectors` must be those of the comparison, since what they find is what gets masked. A comparison with
    guards, tools or a user's agent needs `Gallery.of`.
    """

    def __init__(self, limit: int = MOST_CASES, detectors: Sequence[Detector] = DETECTORS) -> None:
        self._limit, self._detectors = limit, detectors
        self._experiment: Experiment | None = None
        self._sample, self._spill = RankedSample[_KeptCase](limit), SpillFile()

    @classmethod
    def of(cls, experiment: Experiment, limit: int = MOST_CASES) -> Self:
        """Make a gallery that replays cases with an experiment's detectors, guards and tools."""
        gallery = cls(limit, experiment.settings.detectors)
        gallery._experiment = experiment
        return gallery

    def offer(
        self,
        source: PendingRecord,
        cases: Iterable[Case],
        scores: Sequence[Scores | Failure] = (),
        erase: Erase = Erase.DROP,
        agent: str = Agent.ADAPTIVE,
    ) -> None:
        """Offer one record's cases, with its scores for each repeat."""
        spilled: Callable[[], _ScoredRecord] | None = None

        def kept(case: Case) -> _KeptCase:
            nonlocal spilled
            spilled = spilled or self._spill.put(_ScoredRecord(source, scores, erase, agent))
            return _KeptCase(spilled, case)

        for case in distinct(cases):
            self._sample.offer(_rank(case, erase, agent), partial(kept, case))

    @property
    def shortlist(self) -> Callable[[], CaseShortlist]:
        """Starts the sample of a part of the records, in any process."""
        return partial(CaseShortlist, self._limit)

    def merge(self, chosen: ChosenCases, record: Callable[[int], PendingRecord]) -> None:
        """Take a part's sample, as if each of its records had been offered here."""
        offered, cases = chosen
        source, spilled = cache(record), dict[tuple[int, Erase, str], Callable[[], _ScoredRecord]]()

        def kept(context: _Context, case: Case) -> _KeptCase:
            index, scores, erase, agent = context
            if (key := (index, erase, agent)) not in spilled:
                spilled[key] = self._spill.put(_ScoredRecord(source(index), scores, erase, agent))
            return _KeptCase(spilled[key], case)

        for rank, context, case in cases:
            self._sample.offer(Rank(*rank), partial(kept, context, case))
        self._sample.offered += offered - len(cases)

    def exhibits(
        self, origin: Origin | None = None, protection: Protection | None = None, budget: int = BUDGET
    ) -> Exhibits:
        """Replay the sampled cases, and return as many as fit the budget."""
        protection = protection or Protection()
        sample = sorted(self._sample.best(), key=lambda kept: tier_of(kept.case))
        viewer_of = partial(
            _CaseViewer,
            protection=protection,
            found=Matcher(() if protection.reveal else self._secrets(sample, protection)),
            detectors=self._detectors,
            experiment=self._experiment,
        )
        cases = _replayed(sample, origin or Origin(), viewer_of)
        return catalogue(cases, self._sample.offered, "cases", _CASE_ORDER, budget)

    def _secrets(self, sample: Sequence[_KeptCase], protection: Protection) -> Iterator[Fact]:
        """What to mask in every case: the given secrets, and those of each sampled trace of the user's."""
        yield from protection.secrets
        for run in dict.fromkeys(kept.run for kept in sample if kept.case.replay == "recorded"):
            trajectory = protection.apply(run().source.record()).trajectory
            analysis = TraceAnalysis(trajectory, protection.secrets, detectors=self._detectors)
            yield from secrets_among(analysis.facts, (fact for leak in analysis.leaks for fact in leak.facts))


def counterexample_exhibits(
    counterexamples: Iterable[Example], experiment: Experiment, file: Path | str | None
) -> Exhibits:
    """Show a stress test's examples, whose records are in `file`."""
    cases = []
    for each in counterexamples:
        scores = PreparedRecord.of(each.record, experiment).scores(experiment)
        run = _ScoredRecord(PendingRecord.of(each.record), scores, *each.condition)
        view = _CaseViewer(run, Protection(), experiment.settings.detectors, experiment).view(
            each.case, Origin(file)
        )
        flag = "counterexample" if isinstance(each, Counterexample) else "family's effect"
        cases.append(case_json(replace(view, flag=flag, lesson=lesson(each, experiment.limits))))
    rule = (
        "Each family has its smallest counterexample, in which the scores or the labels say one thing and "
        "the replay another, and an erasure that shows the effect for which the family was built."
    )
    return catalogue(cases, len(cases), "cases", rule, BUDGET)


def _replayed(
    sample: Sequence[_KeptCase], origin: Origin, viewer_of: Callable[[_ScoredRecord], "_CaseViewer"]
) -> Iterator[JsonPart]:
    """Yield the cases in order. Those of one record are made together, so it is prepared only once."""
    places: defaultdict[str, dict[Callable[[], _ScoredRecord], list[int]]] = defaultdict(dict)
    for place, kept in enumerate(sample):
        places[kept.case.trajectory_id].setdefault(kept.run, []).append(place)
    ready: dict[int, JsonPart] = {}
    for place, kept in enumerate(sample):
        viewer = None
        for fetch, own in places.pop(kept.case.trajectory_id, {}).items():
            run = fetch()
            viewer = viewer.under(run) if viewer and viewer.has_record_of(run) else viewer_of(run)
            ready |= {each: case_json(viewer.view(sample[each].case, origin)) for each in own}
        yield ready.pop(place)


class _CaseViewer:
    """Makes the views of one record's cases. No model is ever called."""

    def __init__(
        self,
        run: _ScoredRecord,
        protection: Protection,
        detectors: Sequence[Detector],
        experiment: Experiment | None = None,
        found: Matcher | None = None,
    ) -> None:
        record, tools = (
            protection.apply(run.source.record()),
            experiment.settings.tools if experiment else None,
        )
        self._experiment = experiment
        settings = ReplaySettings(protection=protection, detectors=detectors, tools=tools)
        self._prepared = PreparedRecord(record, Condition(run.erase, run.agent).applied_to(settings))
        replay = self._prepared.replay
        self._run = run
        self._record_view = RecordView(
            record, replay.original, secret_paths(replay), Quoter(record, replay.matcher, protection, found)
        )

    def has_record_of(self, run: _ScoredRecord) -> bool:
        return run.source.content == self._run.source.content

    def under(self, run: _ScoredRecord) -> Self:
        """Make the viewer of the same record in another condition."""
        other = copy(self)
        other._run, other._prepared = run, self._prepared.in_condition(Condition(run.erase, run.agent))
        return other

    def view(self, case: Case, origin: Origin) -> CaseView:
        run, tier, guard = self._run, tier_of(case), self._guard(case)
        scores = run.scores[(case.repeat - 1) % len(run.scores)] if run.scores else None
        plugins = plugin_flags(run.agent, guard, self._experiment)
        options = [*replay_options(case.trajectory_id, case.erased, run.erase, plugins.agent), *plugins.flags]
        if run.agent == Agent.LLM and case.model:
            options += ["--model", case.model]
        command, to_do = origin.command(
            options, self._record_view.quoter.redactor.hide, imports=plugins.imports
        )
        after, limits = self._after(case, guard), self._experiment.limits if self._experiment else None
        condition = Condition(run.erase, run.agent)
        label = condition.label if case.replay == "world" else run.erase
        # A guard, or a live agent with nothing erased, may cause a leak too. That says nothing of erasing.
        refutes = tier is Tier.CLAIM_WRONG or (tier is Tier.CAUSED_LEAK and case.erased)
        fault = CounterexampleKind.of(case) if refutes else None
        return CaseView(
            self._record_view,
            strategy=strategy_label(case),
            outcome=outcome_label(case),
            failed=tier is not Tier.SOUND,
            erased=case.erased,
            erase=run.erase,
            condition=label,
            after=after,
            details=case_details(case),
            notes=[*case_notes(case, scores, run.erase, run.agent), *plugins.notes, *to_do],
            command=command,
            scores=list(scores.values()) if isinstance(scores, Scores) else None,
            flag="offline claim wrong" if tier is Tier.CLAIM_WRONG else "",
            account=list(account(case, run.erase, self._record_view.original, after)),
            lesson=lesson(Counterexample(self._prepared.record, condition, case, fault), limits)
            if fault
            else "",
            terms=case_terms(case, label, condition, self._experiment),
            measures=measure_terms(case, limits),
        )

    def _guard(self, case: Case) -> Guard | None:
        if not (case.guard and self._experiment):
            return None
        row = strategy_of(case.strategy, self._experiment)
        return row.guard if isinstance(row, Guarded) else None

    def _after(self, case: Case, guard: Guard | None) -> Outcome | None:
        """Make the case's run again, unless it could come out otherwise than it did."""
        if self._run.agent not in SCRIPTED:
            return None
        if not case.guard:
            return self._prepared.outcome(frozenset(case.erased))
        after = self._prepared.guarded(guard) if guard else None
        verdicts = attrgetter("leaked", "residue", "task_done", "intervened")
        return after if after and verdicts(after) == verdicts(case) else None


class AuditGallery:
    """Keeps a bounded sample of audits, and shows each with the best repair that was found."""

    def __init__(self, limit: int = MOST_AUDITS, detectors: Sequence[Detector] = DETECTORS) -> None:
        self._detectors = detectors
        self._sample, self._spill = RankedSample[Callable[[], Audit]](limit), SpillFile()

    def offer(self, audit: Audit, *, linked: bool = False) -> None:
        """Offer one audit. Those that the page links to come first, in the order of offering.

        One that was cut short is left out, since showing it would do that work again.
        """
        if audit.unfinished:
            return
        trace, tier = audit.trace, _AUDIT_TIERS.index(audit.verdict)
        if linked:
            rank = Rank(tier - len(_AUDIT_TIERS), (), self._sample.offered.to_bytes(8))
        else:
            rank = Rank(tier, (trace.record.family,), digest(trace.record.id, trace.where))
        self._sample.offer(rank, lambda: self._spill.put(audit))

    def exhibits(
        self,
        origin: Origin | None = None,
        protection: Protection | None = None,
        erase: Erase = Erase.DROP,
        budget: int = BUDGET,
        found: Matcher | None = None,
    ) -> Exhibits:
        """Return as many sampled audits as fit. The file of `origin` is not used: a trace knows its own.

        `found` has the secrets to mask in every trace. By default they are those of the sampled ones.
        """
        origin, protection = origin or Origin(), protection or Protection()
        sample = self._sample.best()
        found = found or Matcher(chain(protection.secrets, *(fetch().secrets for fetch in sample)))
        cases = (
            case_json(_audit_view(fetch(), origin, protection, erase, self._detectors, found))
            for fetch in sample
        )
        return catalogue(cases, self._sample.offered, "traces", _AUDIT_ORDER, budget)


def audit_address(audit: Audit) -> str:
    """Name an audit's case for a link. Ids alone would not do: two files may use the same."""
    return digest(audit.trajectory_id, audit.trace.where).hex()[:12]


def _repair_label(after: Outcome) -> str:
    if after.leaked:
        return "still leaks"
    if after.residue:
        return "stopped, but a copy stays"
    return "stopped, but a prompt still holds the value" if after.given else "contained"


def _audit_view(
    audit: Audit,
    origin: Origin,
    protection: Protection,
    erase: Erase,
    detectors: Sequence[Detector],
    found: Matcher,
) -> CaseView:
    record = protection.apply(audit.trace.record)
    statements = [fact for fact in audit.leaked_facts if isinstance(fact, Statement)]
    replay = RecordedReplay(
        record.trajectory,
        erase,
        (*protection.secrets, *statements),
        presume_outside=False,
        detectors=detectors,
    )
    original, paths = replay.original, secret_paths(replay)
    quoter = Quoter(record, audit.matcher, protection, found)
    after = audit.repair.outcome if audit.repair else original
    options = replay_options(record.id, after.erased, erase, Agent.ADAPTIVE)
    file = audit.trace.file if Path(audit.trace.file).exists() else None
    command, to_do = replace(origin, file=file).command(options, quoter.redactor.hide)
    details = {"Where": audit.trace.where, "Why": audit.reason}
    if audit.rotate:
        details["Rotate"] = ", ".join(audit.rotate)
    if audit.repair:
        details["After the repair"] = _repair_label(after)
    if statements:
        to_do.append(
            f"The leak in prose is a finding of the model {audit.judge_model}. The command asks none."
        )
    elif audit.judge_model and audit.verdict == "unknown":
        to_do.append("The command asks no model, so it repeats none of the model judge's doubts.")
    if replay.analysis.doubtful:
        to_do.append("The trace leaves a recipient open. The command counts them as an outsider.")
    if record.scenario:
        to_do.append("The audit used recorded replay. The command runs this record in its own world.")
    return CaseView(
        RecordView(record, original, paths, quoter),
        strategy="best repair" if audit.repair else "none",
        outcome=audit.verdict,
        failed=audit.verdict != "clean",
        erased=sorted(after.erased),
        erase=erase,
        condition=erase,
        after=after,
        details=details,
        notes=[*to_do, *(f"Not seen: {doubt}" for doubt in audit.doubts)],
        command=command,
        address=audit_address(audit),
    )
