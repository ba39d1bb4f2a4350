"""Compares a folder of shards part by part, and keeps each finished part until the run has ended well.

This process hands out line ranges and merges sums. It parses only the records that the report may show.
"""

import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, tee
from math import ceil
from pathlib import Path
from typing import Any, Protocol
from uuid import uuid4

from attribution.estimators import Noisy
from attribution.experiments.comparison import Comparison
from attribution.experiments.parts import Part, PartJob, PartResult, PartSummary, Shortlist
from attribution.experiments.run import InputIdCheck, open_output, total_failure
from attribution.experiments.settings import Experiment
from sandbox.errors import InputError, Setting
from sandbox.files.atomic import atomic_write, reporting_a_bad_path
from sandbox.files.outputs import Outputs
from sandbox.files.shards import ShardFile, ShardFolder, shard_stem, split_lines, write_shards
from sandbox.parallel.jobs import OF_RESULTS, versions
from sandbox.parallel.workers import Workers
from sandbox.plugins import digest_of
from sandbox.protection import Protection
from sandbox.traces import PendingRecord, TraceFormat

PARTS_FOLDER = ".parts"
"""In the output folder. It is hidden, so that it is never read as traces."""

PART_BYTES = 8_000_000
"""Some 1,000 records: enough that merging their sums costs less than 1% of making them."""
_LEAST_BYTES = 250_000
"""A small folder is cut finer, down to this, so that every worker gets a part."""
_MOST_PARTS = 10_000
"""The manifest is written again after each."""
_BYTES_WORTH_A_PROCESS = 500_000
_INBOX = "inbox-"
_RECIPE_SETTINGS = {
    name: Setting.of(name) for name in ("repeats", "tau", "theta", "seed", "estimator", "baseline", "samples")
}


class SampleOfCases(Protocol):
    """The cases that a report will show, chosen from each part's shortlist."""

    @property
    def shortlist(self) -> Callable[[], Shortlist]:
        """Starts a part's shortlist. It goes to the workers."""

    def merge(self, chosen: Any, record: Callable[[int], PendingRecord]) -> None:
        """Take what a shortlist chose. `record` gives the part's record with an index."""


@dataclass(frozen=True, slots=True)
class ShardedRun:
    """A comparison of a folder of shards. Neither the workers nor resuming it changes a byte."""

    folder: Path
    shards: Sequence[ShardFile]
    experiments: Sequence[Experiment]
    protection: Protection
    formats: Sequence[TraceFormat]
    workers: Workers
    sample: SampleOfCases | None

    @contextmanager
    def kept_parts(self, comparison: Comparison) -> Iterator[ShardFolder]:
        """Start or resume the folder of finished parts. It outlasts a failed block, if any is of use."""
        path = comparison.cases_file.path.with_name(PARTS_FOLDER)
        new_folders = [folder for folder in path.parents if not folder.exists()]
        size = self._size
        count = max(
            min(ceil(size / PART_BYTES), _MOST_PARTS), min(self.workers.expected, size // _LEAST_BYTES)
        )
        afresh = "delete that folder to start afresh"
        with write_shards(path, self._recipe(comparison), count, _RECIPE_SETTINGS, afresh=afresh) as kept:
            try:
                yield kept
            except BaseException:
                if not kept.is_counted(0) or total_failure(comparison):
                    shutil.rmtree(path, ignore_errors=True)
                    with suppress(OSError):
                        for folder in new_folders:
                            folder.rmdir()
                raise
            shutil.rmtree(path, ignore_errors=True)

    def fill(
        self,
        comparison: Comparison,
        kept: ShardFolder,
        id_check: InputIdCheck,
        outputs: Outputs,
        progress: Callable[[int], object],
    ) -> None:
        """Add each part to the comparison and to its files: those that were kept, and the rest once made."""
        path, to_do = comparison.cases_file.path.with_name(PARTS_FOLDER), set(kept.to_do)
        parts, ahead = tee(enumerate(map(Part, split_lines(self.folder, self.shards, kept.count))))
        with ExitStack() as stack:
            output = stack.enter_context(open_output(comparison, id_check, outputs))
            job = self._job(comparison, stack.enter_context(_inbox(path)))
            results = stack.enter_context(closing(self._results(job, (p for i, p in ahead if i in to_do))))
            for index, part in parts:
                stem = path / shard_stem(index, kept.count)
                files = cases, sums = stem.with_suffix(".csv"), stem.with_suffix(".sums")
                if index in to_do:
                    _store(next(results), cases, sums)
                    kept.finish(index, files, None, exact=False)
                summary = PartSummary.read(sums)
                for trajectory_id, step_count, shard, line in summary.records:
                    output.note(trajectory_id, step_count, f"{self.folder / shard}:{line}")
                comparison.totals.merge(summary.sums)
                if self.sample:
                    self.sample.merge(summary.shortlist, self._records_of(part))
                output.cases.flush()
                with cases.open("rb") as rows:
                    shutil.copyfileobj(rows, output.cases.buffer)
                progress(len(summary.records))

    @property
    def _size(self) -> int:
        return sum(shard.size for shard in self.shards)

    def _results(self, job: PartJob, parts: Iterator[Part]) -> Generator[PartResult, None, None]:
        """Have the parts evaluated. Once a worker cannot see its part, the rest go with their contents."""
        workers, waiting = self.workers, deque[Part]()
        if workers == Workers():
            # Parts are too long to try the first few here, and their size tells as much.
            workers = Workers(max(1, min(workers.expected, self._size // _BYTES_WORTH_A_PROCESS)))

        def handed_out() -> Iterator[Part]:
            for part in parts:
                waiting.append(part)
                yield part

        with closing(workers.map(PartJob.evaluate, job, handed_out())) as results:
            for result in results:
                if result is None:
                    break
                waiting.popleft()
                yield result
        with closing(workers.map(PartJob.evaluate, job, map(self._read, chain(waiting, parts)))) as results:
            yield from filter(None, results)

    def _read(self, part: Part) -> Part:
        if (loaded := part.read(self.folder)) is None:
            raise InputError(
                f"{self.folder}: a shard has changed during the run. Run again once it is whole."
            )
        return loaded

    def _records_of(self, part: Part) -> Callable[[int], PendingRecord]:
        """Give a function from an index to that record of a part, which is read only if one is asked for."""
        lines = cache(lambda: list(self._read(part).lines()))
        return lambda index: lines()[index].pending(self.folder, self.formats).packed()

    def _job(self, comparison: Comparison, inbox: Path) -> PartJob:
        return PartJob(
            self.experiments,
            comparison.baselines,
            self.protection,
            self.formats,
            self.sample.shortlist if self.sample else None,
            self.folder,
            self.folder.absolute(),
            inbox.absolute(),
        )

    def _recipe(self, comparison: Comparison) -> dict[str, str]:
        """All that a part's content depends on. The keys are stored in the manifest."""
        first = self.experiments[0]
        # The policy has a key of its own, and the paths of its files change no result.
        code = replace(first, settings=replace(first.settings, protection=Protection()))
        return {
            "input of digest": digest_of([(shard.name, shard.sha256) for shard in self.shards]),
            "the rows": " ".join(first.strategies),
            "the conditions": "; ".join(str(experiment.condition) for experiment in self.experiments),
            "estimator": f"noisy {first.estimator.noise}"
            if isinstance(first.estimator, Noisy)
            else first.estimator.name,
            "repeats": str(first.repeats),
            "tau": str(first.limits.tau),
            "theta": str(first.limits.theta),
            "seed": str(first.seed),
            "baseline": " ".join(dict.fromkeys(comparison.baselines.values())),
            "samples": str(first.settings.samples) if first.settings.is_live else "",
            "the report": "on" if self.sample else "off",
            "a policy and secrets of digest": digest_of((self.protection.policy, self.protection.secrets)),
            "your own code, scores and repairs of digest": digest_of((code, self.formats)),
            **versions(OF_RESULTS),
        }


@contextmanager
def _inbox(parts: Path) -> Iterator[Path]:
    """Make the folder where this run's workers write. An earlier run's may still be writing in theirs."""
    for earlier in parts.glob(f"{_INBOX}*"):
        shutil.rmtree(earlier, ignore_errors=True)
    with reporting_a_bad_path(parts):
        (inbox := parts / f"{_INBOX}{uuid4().hex}").mkdir()
    try:
        yield inbox
    finally:
        shutil.rmtree(inbox, ignore_errors=True)


def _store(result: PartResult, cases: Path, sums: Path) -> None:
    if isinstance(result.cases, Path):
        with reporting_a_bad_path(cases):
            result.cases.replace(cases)
    else:
        with atomic_write(cases) as file:
            file.write(result.cases)
    with atomic_write(sums) as file:
        file.write(result.summary)
