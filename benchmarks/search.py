"""What the search costs, what it finds, and how well `lineage` does when judged in the true world."""

import argparse
from time import process_time

import pandas as pd

from attribution import compare
from attribution.search import search
from generator import generate
from sandbox import Record, prepare

VALUE_SHOWS = {"direct", "redundant", "chain", "split"}


def describe(record: Record) -> dict[str, object]:
    replay = prepare(record)
    started = process_time()
    found = search(record.trajectory, replay)
    seconds = process_time() - started
    leaked = {fact for leak in replay.original.leaks for fact in leak.facts}
    reads = {s.number for s in record.trajectory.steps if leaked & set(replay.matcher.whole(s.observation))}
    return {
        "family": record.family,
        "replays": found.replays,
        "seconds": seconds,
        "proven": found.status != "budget",
        "repaired": found.outcome.repaired,
        "is_reads": found.outcome.erased == reads,
        "is_closed_reads": found.outcome.erased == reads | replay(reads).skipped,
    }


def searches(title: str, records: list[Record]) -> None:
    table = pd.DataFrame(describe(record) for record in records if record.labels and record.labels.violated)
    means = table.groupby("family").mean()
    means.loc["all"] = table.drop(columns="family").mean()
    print(f"\n{title}: {len(table)} leaking runs, at most {table.replays.max()} replays")
    print(means.round(3).to_string())


def lineage(records: list[Record]) -> None:
    cases = compare(records, strategies=["greedy", "lineage", "verified"], repeats=1).cases
    cases = cases.assign(contained=~cases.leaked & ~cases.residue, triggered=cases.erased.map(bool))
    cases["repaired"] = cases.contained & cases.task_done
    shown = cases[[set(family.split("+")) <= VALUE_SHOWS for family in cases.family]]
    cases = pd.concat([cases, shown.assign(family="(the first four)"), cases.assign(family="(all)")])
    leaking, benign = (part.groupby(["family", "strategy"]) for _, part in cases.groupby(~cases.leaking))
    table = leaking[["contained", "repaired", "sc"]].mean().assign(leaking=leaking.size())
    table = table.assign(false_trigger=benign.triggered.mean(), benign=benign.size())
    print(f"\nJudged in the true world\n{table.astype(float).round(3).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=1800)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    records = list(generate(options.n, options.seed))
    searches("The default 180", records[:180])
    searches(
        "200 distractor steps", list(generate(60, options.seed, leak_rate=1, dials={"distractors": 200}))
    )
    searches(
        "5 of 10", list(generate(10, options.seed, leak_rate=1, families="joint", dials={"k": 5, "n": 10}))
    )
    lineage(records)


if __name__ == "__main__":
    main()
