"""How the search, generation, replay and each strategy fare as episodes grow from 10 steps to 300."""

import argparse
import gc
from collections.abc import Callable, Iterator, Sequence
from time import process_time
from typing import TypeVar

import pandas as pd

from attribution import compare
from attribution.experiments.settings import STANDARD_CONDITIONS, Condition
from attribution.search import Status, search
from generator import generate
from sandbox import Record, Replay
from sandbox.settings import ReplaySettings

T = TypeVar("T")

MOST_GROWTH = 12
"""The most CPU that ten times the turns may cost, as a multiple."""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = process_time()
    return work(), process_time() - started


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def episodes(count: int, turns: int, seed: int) -> list[Record]:
    return list(generate(count, seed, leak_rate=1, dials={"turns": turns}))


def replay_of(record: Record, condition: Condition) -> Replay:
    return condition.applied_to(ReplaySettings()).replay(record)


def replay_all(records: Sequence[Record], condition: Condition) -> list[object]:
    """Open each record, erase G and the first step, so that all of it runs again, and judge that in full."""
    verdicts: list[object] = []
    for record in records:
        assert record.labels
        outcome = replay_of(record, condition)(record.labels.steps | {1})
        verdicts.append((outcome.leaked, outcome.residue, outcome.task_done, outcome.utility))
    return verdicts


def cpu_for_each(count: int, turns: int, seed: int, conditions: Sequence[Condition]) -> dict[str, float]:
    records, seconds = timed(lambda: episodes(count, turns, seed))
    steps = [step for record in records for step in record.trajectory.steps]
    totals = {"steps": len(steps), "tokens": sum(step.tokens for step in steps), "generate": seconds}
    for condition in conditions:
        totals[f"replay ({condition})"] = timed(lambda: replay_all(records, condition))[1]  # noqa: B023
    return {name: total / count for name, total in totals.items()}


def growth(count: int, turns: int, seed: int, conditions: Sequence[Condition]) -> bool:
    """Show the CPU at N and 10 N turns, over as many stories each, and say whether it is within bounds."""
    cpu_for_each(5, turns, seed + 1, conditions)  # Imports, and compiles templates.
    gc.freeze()  # Else a collection of all that is charged to whichever part it falls in.
    few, many = (
        cpu_for_each(10 * count, turns, seed, conditions),
        cpu_for_each(count, 10 * turns, seed, conditions),
    )
    table = pd.DataFrame({f"turns={turns}": few, f"turns={10 * turns}": many})
    table["times"] = table.iloc[:, 1] / table.iloc[:, 0]
    show(f"The size and CPU seconds of one episode, as means of {10 * count} and {count}", table)
    return bool(table["times"].drop(["steps", "tokens"]).max() <= MOST_GROWTH)


def searches(records: Sequence[Record], conditions: Sequence[Condition]) -> Iterator[dict[str, object]]:
    for condition in conditions:
        for record in records:
            found, seconds = timed(lambda: search(record.trajectory, replay_of(record, condition)))  # noqa: B023
            yield {
                "condition": str(condition),
                "steps": len(record.trajectory.steps),
                "replays": found.replays,
                "seconds": seconds,
                "proven": found.status is not Status.BUDGET,
                "repaired": found.outcome.repaired,
            }


def strategies(records: Sequence[Record], names: Sequence[str], condition: Condition) -> pd.DataFrame:
    result = compare(records, strategies=names, repeats=1, erase=condition.erase, agent=condition.agent)
    return result.summary[["stopped", "contained", "task_done", "repaired", "sc_leaking", "replays"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=20, help="leaking episodes of each length")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--turns", type=int, nargs="+", default=[1, 3, 10, 20, 35])
    parser.add_argument("--small", type=int, default=3, help="the N of N and 10 N turns")
    parser.add_argument(
        "--strategy", nargs="+", default=["greedy", "minimize", "lineage", "guided", "verified"]
    )
    parser.add_argument("--only", choices=["growth", "search", "strategies"], action="append")
    parser.add_argument("--agent", nargs="+", help="run only these agents' conditions")
    options = parser.parse_args()
    conditions = [each for each in STANDARD_CONDITIONS if not options.agent or each.agent in options.agent]
    parts = options.only or ["growth", "search", "strategies"]
    if "growth" in parts:
        is_linear = growth(options.n, options.small, options.seed, conditions)
        print(f"All within {MOST_GROWTH} times: {is_linear}", flush=True)
    lengths = options.turns if {"search", "strategies"} & set(parts) else []
    records = {turns: episodes(options.n, turns, options.seed) for turns in lengths}
    if "search" in parts:
        table = pd.DataFrame(
            {"turns": turns, **row} for turns in records for row in searches(records[turns], conditions)
        )
        groups = table.groupby(["condition", "turns"])
        show("The search of `verified`, as means", groups.mean().assign(most_replays=groups.replays.max()))
    for condition in conditions if "strategies" in parts else ():
        tables = {turns: strategies(some, options.strategy, condition) for turns, some in records.items()}
        table = pd.concat(tables, names=["turns"]).swaplevel().sort_index().astype(float)
        show(f"Each strategy by the number of turns ({condition})", table)
    print(f"\n{process_time():.0f} CPU seconds in all")


if __name__ == "__main__":
    main()
