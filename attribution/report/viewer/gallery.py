"""Turns shortlisted cases, a stress test's examples or a sample of audits into the viewer's exhibits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from attribution.audit.findings import Audit, Finding
from attribution.audit.fingerprints import id_in_its_file, own_id
from attribution.experiments.evaluate import PreparedRecord
from attribution.experiments.paths import SecretPath
from attribution.experiments.sample import Cutoff, Rank, RankedSample, digest
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.shortlist import KeptCase, KeptRecord, Shortlist, Tier, rank_of, tier_of
from attribution.experiments.stress.examples import Counterexample, CounterexampleKind, Example
from attribution.report.audit_view import origins_of, rotation_names
from attribution.report.glossary import OUTCOMES, strategy_of
from attribution.report.outcomes import replay_label
from attribution.report.viewer.account import (
    account,
    case_details,
    case_label,
    case_notes,
    case_terms,
    lesson,
    measure_terms,
    strategy_label,
)
from attribution.report.viewer.catalogue import BUDGET, Exhibits, JsonPart, catalogue
from attribution.report.viewer.commands import Origin, plugin_flags
from attribution.report.viewer.views import CaseView, Quoter, RecordView, case_json
from attribution.scores import Scores
from sandbox.files.spool import Spool
from sandbox.matching import Matcher
from sandbox.outcome import Agent, Erase, Erasure, facts_of
from sandbox.policy import Fact, Statement
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, RecordedReplay
from sandbox.recorded.exposures import secrets_among
from sandbox.traces import PendingRecord

MOST_AUDITS = 500
_AUDIT_BYTES = 10_000
"""Roughly what an audit adds to the size of its trace."""

_CASE_ORDER = (
    "A case is one strategy's answer for one run, in one condition. Failures come first, led by those that "
    "the scores or the labels had called fixed (“offline claim wrong”), so take rates from the table."
)
_AUDIT_ORDER = (
    "Those named above come first, then any others; of each, the leaks, then the unknown, then the clean."
)
_AUDIT_TIERS = ("leak", "unknown", "clean")


def case_exhibits(shortlist: Shortlist, experiment: Experiment, origin: Origin) -> Exhibits:
    """Show as many of a comparison's shortlisted cases as fit the budget. Nothing is replayed."""
    protection = experiment.settings.protection
    found = Matcher(() if protection.reveal else chain(protection.secrets, _found_secrets(shortlist)))

    def show(kept: KeptRecord) -> list[JsonPart]:
        return [case_json(view) for view in _case_views(kept, experiment, origin, found)]

    return catalogue(shortlist.in_order(show), shortlist.offered, "cases", _CASE_ORDER, BUDGET)


def _found_secrets(shortlist: Shortlist) -> Iterator[Fact]:
    """The secrets of each sampled trace of the user's, which are masked in every case."""
    for kept in shortlist.records():
        if kept.original.replay == "recorded":
            yield from secrets_among(kept.hidden, facts_of(kept.original.leaks))


def counterexample_exhibits(
    counterexamples: Iterable[Example], experiment: Experiment, file: Path | str | None
) -> Exhibits:
    """Show a stress test's examples, whose records are in `file`."""
    cases = []
    for each in counterexamples:
        case, condition = each.case, each.condition
        prepared = PreparedRecord(each.record, experiment.settings)
        after, scores = prepared.replay(condition)(case.erasure), prepared.scores(experiment)
        kept = KeptRecord.of(
            prepared, Protection(), [KeptCase(case, condition, scores, after, rank_of(case, condition))]
        )
        [view] = _case_views(kept, experiment, Origin(file), Matcher(()))
        flag = "counterexample" if isinstance(each, Counterexample) else "family's effect"
        cases.append(case_json(replace(view, flag=flag, lesson=lesson(each, experiment.limits))))
    rule = (
        "Each family has its smallest counterexample, in which the scores or the labels say one thing and "
        "the replay another, the smallest of the strategy in the headline, and an erasure that shows the "
        "effect for which the family was built."
    )
    return catalogue(cases, len(cases), "cases", rule, BUDGET)


def _case_views(kept: KeptRecord, experiment: Experiment, origin: Origin, found: Matcher) -> list[CaseView]:
    protection = experiment.settings.protection
    own = Matcher((*protection.secrets, *kept.hidden) if kept.original.replay == "recorded" else ())
    record_view = RecordView(
        kept.record, kept.original, kept.paths, Quoter(kept.record, own, protection, found)
    )
    return [_case_view(each, record_view, experiment, origin, kept.has_doubts) for each in kept.cases]


def _case_view(
    kept: KeptCase, record_view: RecordView, experiment: Experiment, origin: Origin, has_doubts: bool
) -> CaseView:
    case, condition, tier = kept.case, kept.condition, tier_of(kept.case)
    scores = kept.scores[(case.repeat - 1) % len(kept.scores)]
    row = strategy_of(case.strategy, experiment) if case.guard else None
    plugins = plugin_flags(condition.agent, row.guard if row else None, experiment)
    options = [
        *condition._replace(agent=plugins.agent).replay_options(case.trajectory_id, case.erasure),
        *plugins.flags,
    ]
    if condition.agent == Agent.LLM and case.model:
        options += ["--model", case.model]
    command, to_do = origin.command(options, record_view.quoter.redactor.hide, imports=plugins.imports)
    label = condition.label if case.replay == "world" else condition.erase
    # A guard, or a live agent with nothing erased, may cause a leak too. That says nothing of erasing.
    refutes = tier is Tier.CLAIM_WRONG or (tier is Tier.CAUSED_LEAK and case.erased)
    fault = CounterexampleKind.of(case) if refutes else None
    example = Counterexample(record_view.record, condition, case, fault) if fault else None
    outcome = case_label(case, record_view.original, kept.after, has_doubts=has_doubts)
    return CaseView(
        record_view,
        strategy=strategy_label(case),
        outcome=outcome,
        failed=tier is not Tier.SOUND,
        erased=case.erased,
        masked=case.masked,
        condition=label,
        after=kept.after,
        details=case_details(case),
        notes=[*case_notes(case, scores, condition.erase, condition.agent), *plugins.notes, *to_do],
        command=command,
        scores=list(scores.values()) if isinstance(scores, Scores) else None,
        flag="offline claim wrong" if tier is Tier.CLAIM_WRONG else "",
        account=list(account(case, condition, record_view.original, kept.after)),
        lesson=lesson(example, experiment.limits) if example else "",
        terms=case_terms(case, outcome, label, condition, experiment),
        measures=measure_terms(case, experiment.limits),
    )


class AuditGallery:
    """Keeps a bounded sample of audits, and shows each with the best repair that was found."""

    def __init__(self, detectors: Sequence[Detector] = DETECTORS) -> None:
        self._detectors = detectors
        self._offered, self._audits = 0, Spool[Audit]()
        self._sample = RankedSample[int](Cutoff(MOST_AUDITS))

    def offer(self, audit: Audit, *, linked: bool = False) -> None:
        """Offer one audit. Those that the page links to come first, in the order of offering.

        One that was cut short is left out, since showing it would do that work again.
        """
        if audit.unfinished:
            return
        trace, tier = audit.trace, _AUDIT_TIERS.index(audit.verdict)
        if linked:
            rank = Rank(tier - len(_AUDIT_TIERS), (), self._offered.to_bytes(8))
        else:
            rank = Rank(tier, (trace.record.family,), digest(trace.record.id, trace.where))
        self._offered += 1
        if self._sample.admits(rank):
            self._sample.add(rank, len(self._audits))
            self._audits.append(audit, PendingRecord.of(trace).size + _AUDIT_BYTES)

    def exhibits(
        self,
        origin: Origin | None = None,
        protection: Protection | None = None,
        erase: Erase = Erase.DROP,
        found: Matcher | None = None,
    ) -> Exhibits:
        """Return as many sampled audits as fit. The file of `origin` is not used: a trace knows its own.

        `found` has the secrets to mask in every trace. By default they are those of the sampled ones.
        """
        origin, protection = origin or Origin(), protection or Protection()
        sample = self._sample.best()
        found = found or Matcher(
            chain(protection.secrets, *(self._audits[index].secrets for index in sample))
        )
        cases = (
            case_json(_audit_view(self._audits[index], origin, protection, erase, self._detectors, found))
            for index in sample
        )
        return catalogue(cases, self._offered, "traces", _AUDIT_ORDER, BUDGET)


def audit_address(audit: Audit) -> str:
    """Name an audit's case for a link. Ids alone would not do: two files may use the same."""
    return digest(audit.trajectory_id, audit.trace.where).hex()[:12]


def _path_of(leak: Finding) -> SecretPath:
    """The path that the audit's row gives for a leak."""
    return SecretPath(
        leak.kind,
        leak.recipient,
        leak.sources,
        leak.relays,
        leak.sink,
        name=leak.name,
        origin=origins_of(leak),
    )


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
    original, paths = replay.original, list(dict.fromkeys(map(_path_of, audit.leaks)))
    quoter = Quoter(record, audit.matcher, protection, found)
    after = audit.repair.outcome if audit.repair else original
    erasure = Erasure.of(after.erased, erase)
    options = Condition(erase, Agent.ADAPTIVE).replay_options(id_in_its_file(audit.trace), erasure)
    file = audit.trace.file if Path(audit.trace.file).exists() else None
    command, to_do = replace(origin, file=file).command(options, quoter.redactor.hide)
    details = {"Where": audit.trace.where, "Why": audit.reason}
    if not own_id(audit.trace):
        record = replace(record, trajectory=replace(record.trajectory, id=details.pop("Where")))
    if audit.rotate:
        details["Rotate"] = "; ".join(rotation_names(audit))
    if audit.at_risk:
        details["At risk"] = "; ".join(audit.at_risk)
    if audit.repair:
        label = replay_label(original, after)
        details["After the repair"] = f"{label}. {OUTCOMES[label]}"
    if not set(audit.borrowed).isdisjoint(audit.leaked_facts):
        known_by = "--leaked-at" if audit.leaked_at else "another trace"
        to_do.append(f"The audit knew a secret from {known_by}. Give it to the command with --secrets-file.")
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
        masked=sorted(erasure.masked),
        condition=erase,
        after=after,
        details=details,
        notes=[*to_do, *(f"Not seen: {doubt}" for doubt in audit.doubts)],
        command=command,
        address=audit_address(audit),
    )
