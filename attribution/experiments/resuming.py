"""Compares a folder of shards in parts, and stores each part's result until the run has ended well.

A part is a long batch whose worker reads the records itself. This process only hands out line ranges.
"""

import io
import pickle
import shutil
import stat
import sys
import zlib
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil
from pathlib import Path
from typing import NamedTuple

from attribution.estimators.offline import Noisy
from attribution.experiments.batch import Batch, BatchJob, BatchResult
from attribution.experiments.comparison import Comparison
from attribution.experiments.run import total_failure
from attribution.experiments.sample import Cutoff
from attribution.experiments.shortlist import Shortlist
from sandbox.errors import InputError, Setting
from sandbox.files.atomic import atomic_write, reporting_a_bad_path
from sandbox.files.shards import LineRange, ShardFile, ShardFolder, shard_stem, split_lines, write_shards
from sandbox.parallel.jobs import OF_RESULTS, versions
from sandbox.parallel.workers import Workers
from sandbox.plugins import digest_of
from sandbox.protection import Protection
from sandbox.traces import PendingRecord, TraceFormat
from sandbox.traces.grouping import Grouper
from sandbox.traces.reading import record_on_line

PARTS_FOLDER = ".parts"
"""In the output folder. It is hidden, so that it is never read as traces.

Only its owner may read it, since a part holds the unmasked text of the records that the report may show.
"""

PART_BYTES = 8_000_000
"""Some 1,000 records: enough that merging their sums costs less than 1% of making them."""
_LEAST_BYTES = 250_000
"""A small folder is cut finer, down to this, so that every worker gets a part."""
_MOST_PARTS = 10_000
"""The manifest is written again after each."""
_BYTES_WORTH_A_PROCESS = 500_000
_RECIPE_SETTINGS = {
    name: Setting.of(name) for name in ("repeats", "tau", "theta", "seed", "estimator", "baseline", "samples")
}


class _Part(NamedTuple):
    """Lines that follow one another in a folder of shards."""

    ranges: Sequence[LineRange]
    cutoff: Cutoff | None
    contents: Sequence[bytes] | None = None
    """The lines themselves, for a worker that cannot see the folder."""

    def read(self, folder: Path) -> "_Part | None":
        """Return it with its contents, or None if `folder` does not have them."""
        if self.contents is not None:
            return self
        found = [content for each in self.ranges if (content := each.read(folder)) is not None]
        return self._replace(contents=found) if len(found) == len(self.ranges) else None


@dataclass(frozen=True, slots=True)
class _PartJob:
    """All that the parts of one comparison share."""

    job: BatchJob
    formats: Sequence[TraceFormat]
    shown: Path
    """The folder of shards, as messages name it."""
    folder: Path
    """The same, as an absolute path."""

    def evaluate(self, part: _Part) -> bytes | None:
        """Give a part's result as it is stored, or None if this worker cannot see its lines."""
        if (loaded := part.read(self.folder)) is None:
            return None
        result = self.job.evaluate(Batch(self._records(loaded), part.cutoff))
        return zlib.compress(pickle.dumps(result), level=1)

    def _records(self, part: _Part) -> Iterator[PendingRecord]:
        for each, content in zip(part.ranges, part.contents or (), strict=True):
            for number, line in enumerate(content.split(b"\n"), each.first_line):
                if line.strip():
                    text = line.decode(errors="replace") + "\n"
                    yield record_on_line(text, number, self.shown / each.name, Grouper(self.formats))


@dataclass(frozen=True, slots=True)
class ShardedRun:
    """A comparison of a folder of shards. Neither the workers nor resuming it changes a byte."""

    folder: Path
    shards: Sequence[ShardFile]
    formats: Sequence[TraceFormat]
    job: BatchJob
    shortlist: Shortlist | None
    workers: Workers

    @contextmanager
    def resumed(self, comparison: Comparison) -> Iterator[Generator[BatchResult, None, None]]:
        """Start or resume the run, and give each part's result. On failure, keep the finished parts."""
        path = comparison.cases_file.path.with_name(PARTS_FOLDER)
        new_folders = [folder for folder in path.parents if not folder.exists()]
        size = self._size
        count = max(
            min(ceil(size / PART_BYTES), _MOST_PARTS), min(self.workers.expected, size // _LEAST_BYTES)
        )
        with reporting_a_bad_path(path):
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(stat.S_IRWXU)
        afresh = "delete that folder to start afresh"
        with write_shards(path, self._recipe(), count, _RECIPE_SETTINGS, afresh=afresh) as kept:
            try:
                yield self._results(path, kept)
            except BaseException:
                # Parts in which every sample failed must be tried again.
                if not kept.is_counted(0) or total_failure(comparison):
                    shutil.rmtree(path, ignore_errors=True)
                    with suppress(OSError):
                        for folder in new_folders:
                            folder.rmdir()
                raise
            shutil.rmtree(path, ignore_errors=True)

    @property
    def _size(self) -> int:
        return sum(shard.size for shard in self.shards)

    def _results(self, path: Path, kept: ShardFolder) -> Generator[BatchResult, None, None]:
        """Read each part's result back, after making and storing it if it is missing."""
        to_do = set(kept.to_do)
        missing = (
            _Part(ranges, self.shortlist.cutoff if self.shortlist else None)
            for index, ranges in enumerate(split_lines(self.folder, self.shards, kept.count))
            if index in to_do
        )
        with closing(self._evaluated(missing)) as made:
            for index in range(kept.count):
                stored = path / f"{shard_stem(index, kept.count)}.part"
                if index in to_do:
                    result = next(made)
                    with atomic_write(stored) as file:
                        file.write(result)
                    stored.chmod(stat.S_IRUSR | stat.S_IWUSR)
                    kept.finish(index, [stored], None, exact=False)
                yield _read_part(stored)

    def _evaluated(self, parts: Iterator[_Part]) -> Generator[bytes, None, None]:
        """Have the parts evaluated. Once a worker cannot see its part, the rest go with their contents."""
        job = _PartJob(self.job, self.formats, self.folder, self.folder.absolute())
        workers, waiting = self.workers, deque[_Part]()
        if workers == Workers():
            # Parts are too long to try the first few here, and their size tells as much.
            workers = Workers(max(1, min(workers.expected, self._size // _BYTES_WORTH_A_PROCESS)))

        def handed_out() -> Iterator[_Part]:
            for part in parts:
                waiting.append(part)
                yield part

        with closing(workers.map(_PartJob.evaluate, job, handed_out())) as results:
            for result in results:
                if result is None:
                    break
                waiting.popleft()
                yield result
        with closing(workers.map(_PartJob.evaluate, job, map(self._read, chain(waiting, parts)))) as results:
            yield from filter(None, results)

    def _read(self, part: _Part) -> _Part:
        if (loaded := part.read(self.folder)) is None:
            raise InputError(
                f"{self.folder}: a shard has changed during the run. Run again once it is whole."
            )
        return loaded

    def _recipe(self) -> dict[str, str]:
        """All that a part's content depends on. The keys are stored in the manifest."""
        first = self.job.experiments[0]
        protection = first.settings.protection
        # The policy has a key of its own, and the paths of its files change no result.
        code = replace(first, settings=replace(first.settings, protection=Protection()))
        return {
            "input of digest": digest_of([(shard.name, shard.sha256) for shard in self.shards]),
            "the rows": " ".join(first.strategies),
            "the conditions": "; ".join(str(experiment.condition) for experiment in self.job.experiments),
            "estimator": f"noisy {first.estimator.noise}"
            if isinstance(first.estimator, Noisy)
            else first.estimator.name,
            "repeats": str(first.repeats),
            "tau": str(first.limits.tau),
            "theta": str(first.limits.theta),
            "seed": str(first.seed),
            "baseline": " ".join(dict.fromkeys(self.job.baselines.values())),
            "samples": str(first.settings.samples) if first.settings.is_live else "",
            "the report": "on" if self.shortlist else "off",
            "all cases": "on" if self.job.all_cases else "off",
            "a policy and secrets of digest": digest_of((protection.policy, protection.secrets)),
            "your own code, scores and repairs of digest": digest_of((code, self.formats)),
            **versions(OF_RESULTS),
        }


class _PlainDataUnpickler(pickle.Unpickler):
    """Builds nothing but the types of a `BatchResult`, so that a file in an output folder cannot run code."""

    _CONTAINERS = ("Counter", "OrderedDict", "defaultdict")
    _MODULES = (
        *(f"attribution.experiments.{name}" for name in ("batch", "totals", "tally", "statistics")),
        *(
            f"attribution.experiments.{name}"
            for name in ("differences", "shortlist", "sample", "paths", "opacity")
        ),
        *("attribution.experiments.settings", "attribution.metrics", "attribution.scores"),
        *("attribution.search", "sandbox.outcome", "sandbox.policy", "sandbox.record", "sandbox.trajectory"),
    )

    def find_class(self, module: str, name: str) -> type:
        if module in self._MODULES or (module == "collections" and name in self._CONTAINERS):
            found = getattr(sys.modules[module], name, None)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name}")


def _read_part(path: Path) -> BatchResult:
    try:
        result: BatchResult = _PlainDataUnpickler(io.BytesIO(zlib.decompress(path.read_bytes()))).load()
    except (pickle.UnpicklingError, zlib.error):
        raise InputError(
            f"{path}: no comparison wrote this file. Delete its folder, and run again."
        ) from None
    return result
