"""The commands that people wait for, beside those of the release: in turns, each in a fresh process."""

import compileall
import io
import subprocess
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.scale import measure

RELEASE = "cb96c6e"
JOBS = ("main", "replay", "compare", "report", "generate")

_CLONE = Path(__file__).parents[1]
_PACKAGES = ("attribution", "generator", "leakreplay", "sandbox")


class Job(NamedTuple):
    label: str
    aim: float | None
    arguments: Sequence[str]


def check_out(tree: Path) -> None:
    """Unpack the release so that Python, started in `tree`, imports it and not what is installed."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_CLONE, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"Commit {RELEASE} is needed. Run this in a clone that has its whole history.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tree, filter="data")
    (tree / "leakreplay_templates").symlink_to("templates")
    # An installed package has its bytecode.
    for package in (root / name for root in (tree, _CLONE) for name in _PACKAGES):
        compileall.compile_dir(package, quiet=1)


def jobs(records: Path, size: int, out: Path) -> Mapping[str, Job]:
    main = ("attribution", "compare", "--workers", "1", "--out", str(out))
    compare = (*main, str(records))
    listed = [
        Job("the main job: compare, on 180 records of its own", 1, main),
        Job("replay --json: a first replay of each record", 1.25, ["sandbox", str(records), "--json"]),
        Job("compare --no-report", 1.5, [*compare, "--no-report"]),
        Job("compare, with its report", 1.5, compare),
        Job("generate", None, ["generator", "--n", str(size), "--workers", "1", "--out", f"{out}.jsonl"]),
    ]
    return dict(zip(JOBS, listed, strict=True))


def beside_the_release(names: Sequence[str], size: int, rounds: int, scratch: Path) -> Iterator[str]:
    """Time the named jobs, and give a line for each as it ends.

    Both sides read the same records of the release, except in the main job, where each runs its own defaults.
    """
    release, records = scratch / "release", scratch / "records.jsonl"
    check_out(release)
    measure(["generator", "--n", str(size), "--workers", "1", "--out", str(records)], release)
    heading = f"CPU s for {size:,} records, median of {rounds} rounds"
    yield f"{heading:<58}{'ours':>10}{RELEASE:>10}{'ratio':>8}  range"
    for name in names:
        seconds: dict[Path, list[float]] = {_CLONE: [], release: []}
        for number in range(rounds):
            for tree in list(seconds)[:: -1 if number % 2 else 1]:
                job = jobs(records, size, scratch / f"{name}-{tree == release}")[name]
                seconds[tree].append(measure(job.arguments, tree).processor)
        ratios = [theirs / ours for ours, theirs in zip(*seconds.values(), strict=True)]
        medians = "".join(f"{median(each):>10.1f}" for each in seconds.values())
        spread, aim = f"{min(ratios):.2f} to {max(ratios):.2f}", f"at least {job.aim}" if job.aim else ""
        yield f"{job.label:<58}{medians}{median(ratios):>8.2f}  {spread:<18}{aim}".rstrip()
