"""What does the search cost and find, and how do the main strategies do in each family?"""

import argparse
from collections.abc import Sequence

import pandas as pd

from attribution import compare
from attribution.experiments.settings import STANDARD_CONDITIONS, Condition
from attribution.search import Status, search
from generator import generate
from sandbox import Record
from sandbox.settings import ReplaySettings

STRATEGIES = ("greedy", "lineage", "guided", "repair", "verified")
_CONDITION = ["erase", "agent", "sealed"]


def describe(record: Record, condition: Condition) -> dict[str, float]:
    """Search one leaking run, and say whether its best set is one that needs no search."""
    replay = condition.applied_to(ReplaySettings()).scripted_replay(record)
    found = search(record.trajectory, replay)
    leaked = {fact for leak in replay.original.leaks for fact in leak.facts}
    reads = {s.number for s in record.trajectory.steps if leaked & set(replay.matcher.whole(s.observation))}
    return {
        "replays": found.replays,
        "proven": found.status is not Status.BUDGET,
        "is every read": found.outcome.erased == reads,
        "is every read and what that skips": found.outcome.erased == reads | replay(reads).skipped,
    }


def searches(records: Sequence[Record]) -> pd.DataFrame:
    """For each standard condition, the means of `describe` and the most replays."""
    tables = {str(each): pd.DataFrame(describe(r, each) for r in records) for each in STANDARD_CONDITIONS}
    return pd.DataFrame(
        {name: {**table.mean(), "most replays": table.replays.max()} for name, table in tables.items()}
    )


def by_family(records: Sequence[Record], workers: int) -> pd.DataFrame:
    """The share repaired in each strategy's worst condition. A composed template counts in each family."""
    cases = compare(records, strategies=STRATEGIES, repeats=1, workers=workers).all_cases
    cases = cases[cases.sealed | (cases.agent != "determined")]
    cases = cases.assign(family=(cases.family + "+(all)").str.split("+")).explode("family")
    shares = cases.groupby(["family", "strategy", *_CONDITION]).repaired.mean().astype(float)
    table = shares.groupby(["family", "strategy"]).min().unstack()[list(STRATEGIES)]
    families = cases.groupby("family")
    return table.assign(runs=families.trajectory_id.nunique(), templates=families.template.nunique())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=300, help="leaking runs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    records = list(generate(options.n, options.seed, leak_rate=1))
    print(f"Repaired in the worst condition\n{by_family(records, options.workers).round(2).to_string()}")
    print(f"\nThe search, on the first 70\n{searches(records[:70]).round(2).to_string()}")


if __name__ == "__main__":
    main()
