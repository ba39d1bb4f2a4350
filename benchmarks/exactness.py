"""Is the search's answer as good as the best of all 2^T subsets, in every condition?"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice
from statistics import median

from attribution.experiments.settings import Condition
from attribution.experiments.stress.design import CONDITIONS
from attribution.search import Found, Status, search
from generator import generate
from sandbox import Outcome, Record, Replay, Trajectory
from sandbox.settings import ReplaySettings


def rank(outcome: Outcome, trajectory: Trajectory, replay: Replay) -> tuple[int, ...]:
    """The order of "best", written out apart from the search's own, so that each checks the other."""
    erased = outcome.erased
    return (
        *(outcome.leaked, outcome.residue, outcome.task_done is False, len(erased & replay.stakes)),
        sum(len(trajectory.steps[number - 1].observation.split()) for number in erased),
        len(erased),
        -min(erased, default=len(trajectory.steps) + 1),
    )


def is_exact(trajectory: Trajectory, replay: Replay, found: Found | None = None) -> bool:
    """Say whether the search proves an answer within its budget, and no closed set is better."""
    numbers, found = trajectory.numbers, found or search(trajectory, replay)
    subsets = (frozenset(steps) for size in range(len(numbers) + 1) for steps in combinations(numbers, size))
    best = min(rank(outcome, trajectory, replay) for outcome in map(replay, subsets) if not outcome.skipped)
    is_proven = found.status is not Status.BUDGET and not found.outcome.skipped
    return is_proven and rank(found.outcome, trajectory, replay) == best


def short_leaky_records(count: int, most_steps: int, seed: int = 0) -> Iterator[Record]:
    records = generate(100 * count, seed, leak_rate=1)
    return islice((record for record in records if len(record.trajectory.steps) <= most_steps), count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=500)
    parser.add_argument("--steps", type=int, default=12, help="the most that a run may have")
    parser.add_argument("--agent", help="run only this agent's conditions")
    options = parser.parse_args()
    conditions = [each for each in CONDITIONS if options.agent in (None, each.agent)]
    families, runs, misses = Counter[str](), 0, Counter[Condition]()
    replays = defaultdict[Condition, list[int]](list)
    for record in short_leaky_records(options.n, options.steps):
        runs += 1
        families.update(record.family.split("+"))
        for condition in conditions:
            replay = condition.applied_to(ReplaySettings()).replay(record)
            found = search(record.trajectory, replay)
            replays[condition].append(found.replays)
            if not is_exact(record.trajectory, replay, found):
                misses[condition] += 1
                print(f"not the best: {record.id} ({record.template}), {condition}", flush=True)
    for condition, counts in replays.items():
        print(
            f"{condition.label}: {runs - misses[condition]} of {runs} searches are exact, "
            f"with a median of {median(counts):g} replays and at most {max(counts)}."
        )
    print(f"Families: {dict(families)}")
    raise SystemExit(bool(misses))


if __name__ == "__main__":
    main()
