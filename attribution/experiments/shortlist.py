"""The cases that a report will show: a bounded sample, failures first, kept with their outcomes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple, NoReturn, Self, TypeVar

from attribution.experiments.evaluate import Evaluation, PreparedRecord
from attribution.experiments.paths import SecretPath, secret_paths
from attribution.experiments.sample import Cutoff, Rank, RankedSample, digest
from attribution.experiments.settings import Condition, Experiment
from attribution.metrics import Case, distinct
from attribution.scores import Failure, Scores
from sandbox.files.spool import Spool
from sandbox.outcome import SCRIPTED, Copy, Outcome
from sandbox.policy import Fact, Policy
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import RecordedReplay
from sandbox.recorded.unknown_reasons import doubts_about
from sandbox.traces import PendingRecord

T = TypeVar("T")

MOST_CASES = 2000
_CASE_BYTES = 300
"""Roughly what a kept case adds to the size of its record."""


class Tier(IntEnum):
    """How much a case deserves a reader's attention. Lower comes first."""

    CLAIM_WRONG = 1
    """An offline measure called a leaking run fixed, and it was not contained."""
    CAUSED_LEAK = 2
    FAILED = 3
    SOUND = 4


def tier_of(case: Case) -> Tier:
    """Rank a case for the sample."""
    if case.leaked is None:
        return Tier.FAILED
    if case.leaking and not case.contained and (case.projected_ok or case.fcr):
        return Tier.CLAIM_WRONG
    if case.leaked and not case.leaking:
        return Tier.CAUSED_LEAK
    return Tier.FAILED if case.leaked or case.residue or case.task_broken else Tier.SOUND


class KeptCase(NamedTuple):
    """A case, with its record's scores and the run after its erasure."""

    case: Case
    condition: Condition
    scores: Sequence[Scores | Failure]
    """For each repeat."""
    after: Outcome | None
    """None for an agent without a script, whose steps are not kept."""
    rank: Rank


class KeptRecord(NamedTuple):
    """Some cases of one record, with all that it takes to show them. It holds no replay."""

    record: Record
    """Without its scenario, and with only the internal domains of its policy."""
    original: Outcome
    paths: Sequence[SecretPath]
    hidden: Sequence[Fact]
    """What to mask in its text, beside the user's given secrets, which must never be stored."""
    cases: Sequence[KeptCase]
    has_doubts: bool
    """Whether it is a trace with no leak that cannot be called clean."""

    @classmethod
    def of(cls, prepared: PreparedRecord, protection: Protection, cases: Sequence[KeptCase]) -> Self:
        """Keep cases of a record that has been replayed."""
        record, replay = prepared.record, prepared.replay(cases[0].condition).source
        facts = replay.matcher.facts if protection.hides(record) else ()
        trajectory = replace(record.trajectory, policy=Policy(record.trajectory.policy.internal))
        return cls(
            replace(record, trajectory=trajectory, scenario=None),
            _detached(replay.original),
            secret_paths(replay),
            [fact for fact in facts if fact not in protection.secrets],
            cases,
            isinstance(replay, RecordedReplay)
            and not replay.original.leaked
            and bool(doubts_about(replay.analysis)),
        )


class _Entry(NamedTuple):
    """A sampled case: the index of its record in the spool, and its own in that record."""

    record: int
    case: int
    tier: Tier


class Shortlist:
    """Samples the cases of a batch, or of a whole comparison by merging those of its batches.

    How the records were cut into batches makes no difference to the sample.
    """

    def __init__(self, experiments: Sequence[Experiment], cutoff: Cutoff | None = None) -> None:
        self.offered = 0
        self._protection = experiments[0].settings.protection
        self._rows = {name: row for each in experiments for name, row in each.strategies.items()}
        self._sample = RankedSample[_Entry](cutoff or Cutoff(MOST_CASES))
        self._records = Spool[KeptRecord]()

    @property
    def cutoff(self) -> Cutoff:
        """What a case must beat to join the sample. It spares a later batch the keeping of most."""
        return self._sample.cutoff

    def offer(self, prepared: PreparedRecord, evaluations: Sequence[Evaluation]) -> None:
        """Offer one record's cases, in every condition."""
        kept = [case for evaluation in evaluations for case in self._admitted(prepared, evaluation)]
        if kept:
            self._add(KeptRecord.of(prepared, self._protection, kept))

    def merge(self, offered: int, records: Iterable[KeptRecord]) -> None:
        """Take the sample of a batch, which had `offered` cases."""
        self.offered += offered
        for record in records:
            self._add(record)

    def records(self) -> Iterator[KeptRecord]:
        """Yield each record that has sampled cases, with those alone."""
        for index, entries in _by_record(sorted(self._sample.best())).items():
            yield self._record(index, entries)

    def in_order(self, show: Callable[[KeptRecord], Iterable[T]]) -> Iterator[T]:
        """Yield what `show` makes of each sampled case, the gravest first. It gets each record once."""
        sample = sorted(self._sample.best(), key=lambda entry: entry.tier)
        by_record, ready = _by_record(sample), dict[_Entry, T]()
        for entry in sample:
            if entries := by_record.pop(entry.record, None):
                ready.update(zip(entries, show(self._record(entry.record, entries)), strict=True))
            yield ready.pop(entry)

    def _admitted(self, prepared: PreparedRecord, evaluation: Evaluation) -> Iterator[KeptCase]:
        """Yield the cases that may be in the sample, each with the outcome that `prepared` has cached."""
        erasing = cache(lambda erasure: _detached(prepared.replay(evaluation.condition)(erasure)))
        for case in distinct(evaluation.cases):
            self.offered += 1
            if not self._sample.admits(rank := rank_of(case, evaluation.condition)):
                continue
            if evaluation.condition.agent not in SCRIPTED:
                after = None
            elif case.guard:
                after = _detached(
                    prepared.outcome(evaluation.condition, self._rows[case.strategy], frozenset())
                )
            else:
                after = erasing(case.erasure)
            yield KeptCase(case, evaluation.condition, evaluation.scores, after, rank)

    def _add(self, kept: KeptRecord) -> None:
        cases = [each for each in kept.cases if self._sample.admits(each.rank)]
        for index, each in enumerate(cases):
            self._sample.add(
                each.rank, _Entry(len(self._records), index, _priority(each.case, each.condition))
            )
        if cases:
            size = PendingRecord.of(kept.record).size + _CASE_BYTES * len(cases)
            self._records.append(kept._replace(cases=cases), size)

    def _record(self, index: int, entries: Iterable[_Entry]) -> KeptRecord:
        kept: KeptRecord = self._records[index]
        return kept._replace(cases=[kept.cases[entry.case] for entry in entries])


def _by_record(entries: Iterable[_Entry]) -> dict[int, list[_Entry]]:
    by_record = defaultdict[int, list[_Entry]](list)
    for entry in entries:
        by_record[entry.record].append(entry)
    return by_record


def _priority(case: Case, condition: Condition) -> Tier:
    """A case's tier, but no failure of the control comes first: nearly all of its cases fail."""
    return max(tier_of(case), Tier.FAILED) if condition.is_control else tier_of(case)


def rank_of(case: Case, condition: Condition) -> Rank:
    """Give a case's priority for the sample."""
    identity = digest(case.trajectory_id, case.strategy, case.model, case.repeat, case.sample, *condition)
    tier = _priority(case, condition)
    # Repairs take turns with the lesser failures, which alone would fill the sample.
    tier = min(tier, Tier.FAILED) if case.leaking else tier
    # The headline is about Greedy, so its cases lead each turn, and a short sample has them for every family.
    waits = case.strategy.split(" ")[0] != "greedy"
    return Rank(tier, (case.family, case.strategy, str(condition)), bytes([waits]) + identity)


@dataclass(frozen=True, slots=True)
class _FoundCopies:
    """Stands for an outcome's `copies`, once they have been found."""

    copies: tuple[Copy, ...]

    def __call__(self) -> tuple[Copy, ...]:
        return self.copies


class _NoExplanation:
    def __call__(self) -> NoReturn:
        raise LookupError("A kept outcome has no replay that could explain it.")


def _detached(outcome: Outcome) -> Outcome:
    """Copy an outcome as plain data, which keeps no hold on its replay."""
    return replace(outcome, copies=_FoundCopies(outcome.copies()), explain=_NoExplanation())
