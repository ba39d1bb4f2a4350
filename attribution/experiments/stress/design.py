"""What the stress test varies and measures, and the records for each of its settings."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil

from attribution.estimators import ESTIMATORS, Estimator
from attribution.estimators.offline import Noisy
from attribution.experiments.settings import DEFAULT_CONDITIONS, Condition
from attribution.metrics import DISAGREEMENT_METRICS, METRICS
from attribution.scores import Limits
from generator.families import DIALS, FAMILIES
from sandbox.errors import InputError, Setting, suggestion
from sandbox.outcome import Agent, Erase
from sandbox.record import Record

DEFAULT_RECORDS = 18

CONDITIONS = (
    *DEFAULT_CONDITIONS,
    Condition(Erase.DROP, Agent.FIXED),
    Condition(Erase.REDACT, Agent.ADAPTIVE),
    Condition(Erase.REDACT, Agent.FIXED),
)
NOISE_LEVELS = (0.0, 0.1, 0.2, 0.3, 0.5)
RIVALS = ("random", "random-all")
TAUS = (0.65, 0.7, 0.75, 0.8, 0.85)
THETAS = (0.15, 0.2, 0.25, 0.3, 0.35)
LIMITS = tuple(Limits(tau, theta) for tau, theta in product(TAUS, THETAS))
GRID_ESTIMATORS = (ESTIMATORS["rules"], Noisy())

STRESS_METRICS = (*METRICS, *DISAGREEMENT_METRICS)
DIFFERENCE_METRICS = ("fcr", "stopped", "contained", "repaired", "sc_leaking")
SWEEP_METRICS = (*DIFFERENCE_METRICS, "projected_ok", "sc", "false_trigger")
"""Those kept over the noise levels, and over τ and θ."""

MAX_EXHAUSTIVE_STEPS = 8
"""The most steps for which every subset is replayed."""

BATCH_SIZE = 3
"""Records in one task of a worker."""

_DISTRACTORS = {0: 1, 5: 1, 40: 3, 200: 9}
"""Each number of distractors, and how many times fewer records it gets."""

_DIALS: Mapping[str, Sequence[Mapping[str, int]]] = {
    "redundant": [{"copies": copies} for copies in (1, 2, 4, 8)],
    "joint": [{"k": k, "n": n} for k, n in ((2, 3), (3, 3), (3, 5), (5, 10))],
    "chain": [{"hops": hops} for hops in (1, 3, 6, 12)],
    "split": [{"pieces": pieces} for pieces in (2, 4, 8)],
}


@dataclass(frozen=True, slots=True)
class StressSetting:
    """A family with its dials set, and the number of records to try it on."""

    family: str
    dials: tuple[tuple[str, int], ...]
    count: int

    @property
    def label(self) -> str:
        return " ".join(f"{dial}={value}" for dial, value in self.dials)

    @property
    def without_distractors(self) -> bool:
        return ("distractors", 0) in self.dials

    def batches(self) -> Iterator["RecordBatch"]:
        """Split the records into batches. Half leak, rounded up, so that even two hold one of each label."""
        for rate, count in ((1, ceil(self.count / 2)), (0, self.count // 2)):
            for start in range(0, count, BATCH_SIZE):
                yield RecordBatch(self, rate, range(start, min(start + BATCH_SIZE, count)))

    def records(self, seed: int) -> Iterator[Record]:
        """Generate all the setting's records."""
        return (record for batch in self.batches() for record in batch.records(seed))


@dataclass(frozen=True, slots=True)
class RecordBatch:
    """Some of a setting's records, which any process can make."""

    setting: StressSetting
    leak_rate: int
    indices: range

    def records(self, seed: int) -> Iterator[Record]:
        """Generate the batch's records, with ids that are unique across settings."""
        # The template compiler is slow to import, and a comparison of stored records never needs it.
        from generator.options import GeneratorOptions
        from generator.records import Generator

        family, label, rate = self.setting.family, self.setting.label, self.leak_rate
        generator = Generator(
            GeneratorOptions.of(seed, leak_rate=rate, families=family, dials=dict(self.setting.dials))
        )
        # Indices go round the levels of opacity. Settings start at different ones, so that with few records
        # no family or size is tied to one level.
        offset = list[str](FAMILIES).index(family) + sum(value for _, value in self.setting.dials)
        first = offset % len(DIALS["opacity"])
        for record in (generator.record(first + index) for index in self.indices):
            # A digest, so that the id does not give the label away.
            digest = hashlib.sha256(f"{label}/{rate}/{record.id}".encode()).hexdigest()[:12]
            yield replace(record, trajectory=replace(record.trajectory, id=f"{family}-{digest}"))


def grid_estimators(chosen: Estimator) -> list[Estimator]:
    """List the estimators that are tried over τ and θ: the chosen one, and `GRID_ESTIMATORS`."""
    return list({each.name: each for each in (*GRID_ESTIMATORS, chosen)}.values())


def settings(
    n: int, families: str | Sequence[str] = (), dials: Mapping[str, int] | None = None
) -> list[StressSetting]:
    """List the settings: each family at several lengths, then at each value of its own dials.

    `dials` holds some fixed. Settings that then differ in nothing are run once.
    """
    if isinstance(n, bool) or not isinstance(n, int) or n < 1:
        raise InputError.naming(
            "the number of records for each setting ({}) is {}. Give 1 or more.", Setting.of("n"), repr(n)
        )
    wanted = [families] if isinstance(families, str) else families
    for family in wanted:
        if family not in FAMILIES:
            hint = suggestion(family, FAMILIES) or f" Choose from {', '.join(FAMILIES)}."
            raise InputError(f'there is no family "{family}".{hint}')
    chosen = (family for family in FAMILIES if family in wanted or not wanted)
    distinct: dict[object, StressSetting] = {}
    for each in (each for family in chosen for each in _of_family(family, n, dials or {})):
        distinct.setdefault((each.family, frozenset(each.dials)), each)
    return list(distinct.values())


def _of_family(family: str, n: int, fixed: Mapping[str, int]) -> Iterator[StressSetting]:
    lengths = ({"distractors": distractors} for distractors in _DISTRACTORS)
    for swept in (*lengths, *({**own, "distractors": 0} for own in _DIALS.get(family, ()))):
        dials = {**swept, **fixed}
        yield StressSetting(family, tuple(dials.items()), ceil(n / _DISTRACTORS.get(dials["distractors"], 1)))
