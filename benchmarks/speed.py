"""Speed beside the release, AgentDojo and agentleak: in turns, on one core, in CPU time.

The rivals are no dependency of ours. Install agentdojo and agentleak in an environment of their own.
"""

import argparse
import gc
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

from attribution.audit.batch import audit_traces
from benchmarks.release import JOBS, beside_the_release
from generator import generate
from sandbox.api import prepare, read
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.trajectory import Json, Trajectory

RECORDS = 180
SETS = 20
"""For each record. A short one has fewer."""
INTERNAL = ("corp.com", "company.com")

Rates = dict[str, float]


def rate(work: Callable[[], int]) -> float:
    """How many things `work` does in a second of CPU time."""
    gc.collect()
    started = process_time()
    return work() / (process_time() - started)


def rival_rate(rivals: "subprocess.Popen[str]", contest: str, argument: Json) -> float:
    assert rivals.stdin
    assert rivals.stdout
    print(json.dumps([contest, argument]), file=rivals.stdin, flush=True)
    if not (answer := rivals.stdout.readline()):
        raise SystemExit("The rivals stopped. --rivals must be a Python that has agentdojo and agentleak.")
    count, seconds = json.loads(answer)
    return float(count / seconds)


def erasures(trajectory: Trajectory, dice: random.Random) -> list[frozenset[int]]:
    """Different sets of one to three steps, as a repair is."""
    steps = trajectory.numbers
    drawn = (frozenset(dice.sample(steps, dice.randint(1, min(3, len(steps))))) for _ in range(10 * SETS))
    return list(dict.fromkeys(drawn))[:SETS]


def replay_rates(records: Sequence[Record], dice: random.Random) -> Rates:
    """Tool calls that happened. Each replay resets the world, runs the agent and is judged."""
    sets = [erasures(record.trajectory, dice) for record in records]
    replays = [prepare(record) for record in records]

    def prepared() -> int:
        return sum(len(run(erased).steps) for run, own in zip(replays, sets, strict=True) for erased in own)

    def cold() -> int:
        return sum(len(prepare(record)(own[0]).steps) for record, own in zip(records, sets, strict=True))

    def whole() -> int:
        runs = zip(map(prepare, records), sets, strict=True)
        return sum(len(run(erased).steps) for run, own in runs for erased in own)

    return {"replay": rate(prepared), "whole replay": rate(whole), "cold replay": rate(cold)}


def events(trajectory: Trajectory) -> Iterator[Json]:
    """The text that `audit` reads, on agentleak's channels."""
    yield ["user_input", trajectory.task]
    for step in trajectory.steps:
        yield from (["log", step.thought], ["tool_call", step.action.text])
        yield ["tool_response", step.observation]
    yield from (["final_output", remark.text] for remark in trajectory.remarks)


def one_round(rival: Callable[[str, Json], float], study: Path | None, seed: int) -> Rates:
    rates = {"agentdojo": rival("agentdojo", 20)}
    rates |= replay_rates(list(generate(RECORDS)), random.Random(seed))
    rates["agentdojo without reset"] = rival("agentdojo without reset", 20)
    rates["generation"] = rate(lambda: sum(1 for _ in generate(RECORDS)))
    if study:
        protection = Protection.load(internal=INTERNAL)
        rates["audit"] = rate(lambda: sum(1 for _ in audit_traces(study, protection)))
        rates["agentleak"] = rival("agentleak", [list(events(each.trajectory)) for each in read(study)])
    return rates


def report(rounds: Sequence[Rates]) -> None:
    def row(label: str, ours: str, theirs: str, target: str = "", *, cost: bool = False) -> None:
        ratios = [(each[ours] / each[theirs]) ** (-1 if cost else 1) for each in rounds]
        rates = "".join(f"{median(each[name] for each in rounds):>10,.0f}" for name in (ours, theirs))
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{label:<58}{rates}{median(ratios):>8.2f}  {spread:<18}{target}".rstrip())

    print(f"{f'a second, median of {len(rounds)} rounds':<58}{'ours':>10}{'theirs':>10}{'ratio':>8}  range")
    row("replay: tool calls, against AgentDojo", "replay", "agentdojo", "at least 4")
    row("  with AgentDojo's reset left out of its time", "replay", "agentdojo without reset")
    row("  with each record's preparation in our time", "whole replay", "agentdojo")
    row("  cold: each record prepared for one replay", "cold replay", "agentdojo")
    row(
        "generation: records, and one's cost in AgentDojo calls",
        "generation",
        "agentdojo",
        "at most 80",
        cost=True,
    )
    if "audit" in rounds[0]:
        row("audit: traces, against agentleak", "audit", "agentleak", "at least 2")
    print(
        f"\nA record is prepared once, then replayed with up to {SETS} different sets of 1 to 3 steps.\n"
        "No outcome is cached, but its matcher remembers the texts that it has read.\n"
        "Our audit's time includes reading the file; agentleak's is analysis alone."
    )


def beside_the_rivals(python: str, study: Path | None, seeds: range) -> None:
    command = [python, "-I", str(Path(__file__).with_name("rivals.py"))]
    try:
        rivals = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        raise SystemExit(f"--rivals {python}: {error.strerror}") from None
    with rivals:
        report([one_round(partial(rival_rate, rivals), study, seed) for seed in seeds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=JOBS, help="to time beside the release")
    parser.add_argument("--records", type=int, default=720, metavar="N", help="for those jobs")
    parser.add_argument("--rivals", metavar="PYTHON", help="has agentdojo and agentleak")
    parser.add_argument("--study", type=Path, metavar="FILE", help="the study's runs, for the audit")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if min(options.rounds, options.records) < 1:
        parser.error("--rounds and --records must be at least 1")
    if sys.platform == "linux":  # Every other process inherits the core.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if options.rivals:
        beside_the_rivals(options.rivals, options.study, range(options.seed, options.seed + options.rounds))
    if options.jobs:
        with TemporaryDirectory() as scratch:
            for line in beside_the_release(options.jobs, options.records, options.rounds, Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
