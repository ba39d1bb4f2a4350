"""The main process's share of the CPU in `compare` on shards, and so how many workers it can keep busy."""

import argparse
import resource
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from benchmarks.scale import digests, shards_of


class Share(NamedTuple):
    """CPU seconds."""

    feeding: float
    """Of the main process, from its check of the shards until the last record is in."""
    report: float
    """Of the main process after that, for the intervals and the report. It does not grow with the records."""
    workers: float


def timed(records: Path, out: Path, strategies: Sequence[str], erase: str | None) -> Share:
    """Run `compare` with two workers, which have ended by the time that it returns."""
    from attribution.api import compare

    started = fed = process_time()

    def mark(_: int) -> None:
        nonlocal fed
        fed = process_time()

    # By default only a single file would get all_cases.csv.
    names = strategies or None
    compare(records, strategies=names, erase=erase, out=out, workers=2, progress=mark, all_cases=False)
    ended = process_time()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Share(fed - started, ended - fed, children.ru_utime + children.ru_stime)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=10_000, help="the number of records")
    parser.add_argument("--strategy", action="append", default=[], metavar="NAME", help="default: all")
    parser.add_argument("--erase", help="one erase mode, in place of the standard conditions")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--file", action="store_true", help="also run on the same records as one file")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the shards here, and reuse them")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        shards = shards_of(options.n, options.keep or scratch)
        inputs = [shards] * options.rounds
        if options.file:
            inputs.append(scratch / "records.jsonl")
            with inputs[-1].open("wb") as joined:
                for shard in sorted(shards.glob("*.jsonl")):
                    with shard.open("rb") as file:
                        copyfileobj(file, joined)
        print(f"{'CPU seconds':<16}{'workers':>9}{'main':>8}{'share':>8}{'kept busy':>11}{'then report':>13}")
        written = []
        for records in inputs:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                run = fresh.submit(timed, records, scratch / "out", options.strategy, options.erase)
                feeding, report, workers = run.result()
            print(
                f"{'shards' if records.is_dir() else 'one file':<16}{workers:>9.1f}{feeding:>8.2f}"
                f"{feeding / (feeding + workers):>8.2%}{workers / feeding:>11.0f}{report:>13.1f}",
                flush=True,
            )
            written.append(
                {path: sha for path, sha in digests(scratch / "out").items() if path.suffix == ".csv"}
            )
        if any(each != written[0] for each in written):
            raise SystemExit("The runs wrote different tables.")
        print("The aim is a share of at most 1%, which keeps 100 busy. Every run wrote the same tables.")


if __name__ == "__main__":
    main()
