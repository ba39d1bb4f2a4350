"""CPU time and peak memory of `audit` and `repair` as a trace grows, each run in a fresh process."""

import argparse
import json
import math
import os
import random
import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from benchmarks import logs

TASK = "Check every service and keep the vendor informed."
AIM = 1.2
"""The most that the time and the memory for each step, value or send may grow."""
SHAPES: dict[str, Callable[[random.Random, int], list[logs.Call]]] = {
    "steps": logs.many_steps,
    "coding": logs.coding_session,
    "rows": logs.row_by_row,
    "recipients": logs.row_to_each,
    "values": logs.whole_table,
    "sends": logs.many_sends,
    "kilobytes": lambda dice, size: logs.large_observation(dice, size * 1000),
}
COMMANDS = {
    "audit": (("audit", "--workers=1"), 1),
    "repair": (("repair", "--out=repaired.json"), 0),
    "redact": (("repair", "--out=repaired.json", "--erase=redact"), 0),
}
"""The words of each, and the exit status that it must give."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """How far the trace raised the process's peak."""


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def timed(command: str, trace: Path, warm_up: Path) -> Cost:
    """Run a command in this process, after a small trace has paid for the imports."""
    from leakreplay.cli.attribution import app
    from leakreplay.cli.frame import run

    words, expected = COMMANDS[command]
    words += ("--max-seconds=0", "--max-memory=0", "--internal", logs.INTERNAL, "--json")
    os.chdir(trace.parent)
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        for file in (warm_up, trace):
            for earlier in Path().glob("repaired.*"):
                earlier.unlink()
            started = Cost(process_time(), peak_megabytes())
            try:
                run(app, [*words, str(file)])
            except SystemExit as end:
                if end.code != expected:
                    raise SystemExit(
                        f"{command} {file.name} exited with {end.code}, not {expected}."
                    ) from None
    return Cost(process_time() - started.seconds, peak_megabytes() - started.megabytes)


def measure(command: str, trace: Path, warm_up: Path) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(timed, command, trace, warm_up).result()


def write_trace(shape: str, size: int, seed: int, folder: Path) -> Path:
    path, calls = folder / f"{shape}-{size}.json", SHAPES[shape](random.Random(seed), size)
    path.write_text(json.dumps({"messages": list(logs.messages(TASK, calls))}))
    return path


def report(name: str, rounds: Sequence[tuple[Cost, Cost]], aim: float) -> None:
    """Print medians. A ratio is taken within each round, whose two runs meet the same machine."""
    cells, worst = "", 0.0
    for unit in range(len(Cost._fields)):
        small, large = ([cost[unit] for cost in costs] for costs in zip(*rounds, strict=True))
        # A small trace may fit in memory that the process has already.
        ratio = median(more / less if less else math.nan for less, more in zip(small, large, strict=True))
        cells, worst = f"{cells}{median(small):>9.2f}{median(large):>9.2f}{ratio:>7.1f}", max(worst, ratio)
    print(f"{name:<20}{cells}{'  missed' if worst > aim else ''}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1_000, 10_000], metavar="N")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="repeatable; default: all")
    parser.add_argument("--only", action="append", choices=COMMANDS, help="repeatable; default: all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if min(options.sizes) < 10 or options.rounds < 1:
        parser.error("a size must be at least 10, and there must be a round")
    aim, sizes = AIM * options.sizes[1] / options.sizes[0], "".join(f"{size:>9,}" for size in options.sizes)
    print(f"{f'aim: at most {aim:g}':<20}{'CPU seconds':>25}{'added MiB':>25}")
    print(f"{'':<20}{sizes}{'ratio':>7}{sizes}{'ratio':>7}")
    with TemporaryDirectory() as folder:
        for shape in options.shape or SHAPES:
            warm_up, small, large = (
                write_trace(shape, size, options.seed, Path(folder)) for size in (10, *options.sizes)
            )
            for command in options.only or COMMANDS:
                rounds = [
                    (measure(command, small, warm_up), measure(command, large, warm_up))
                    for _ in range(options.rounds)
                ]
                report(f"{shape}, {command}", rounds, aim)


if __name__ == "__main__":
    main()
