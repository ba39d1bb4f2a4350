"""Records made and serialised a batch at a time, here or in a worker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from generator.census import Census
from generator.export.chat import dump_chat
from generator.export.layout import Format
from generator.language.library import Library
from generator.options import Options
from generator.records import Generator
from sandbox.record import ModelRun, Record
from sandbox.traces import dump_record

if TYPE_CHECKING:
    from pyarrow import Table

BATCH_SIZE = 50


@dataclass(frozen=True, slots=True)
class Batch:
    census: Census
    pieces: "Mapping[str, bytes | Table]"
    """What each split's file gains."""


@dataclass(frozen=True)
class Batcher:
    """All that a worker needs. The library travels as text, so the worker reads no template from its disk."""

    options: Options
    library: Library
    format: Format
    labels: bool
    split_of: Mapping[str, str]

    @cached_property
    def _generator(self) -> Generator:
        return Generator(self.options, self.library)

    def make(self, indices: range) -> Batch:
        return self.pack(map(self._generator.record, indices))

    def pack(self, records: Iterable[Record]) -> Batch:
        census, by_split = Census(), defaultdict[str, list[Record]](list)
        for record in records:
            split = self.split_of[record.template]
            census.add(record, split)
            by_split[split].append(record if self.labels else _unlabelled(record))
        return Batch(census, {split: self._serialised(each) for split, each in by_split.items()})

    def _serialised(self, records: list[Record]) -> "bytes | Table":
        if self.format is Format.PARQUET:
            from generator.export.parquet import to_table

            return to_table(records, labels=self.labels)
        dump = dump_chat if self.format is Format.CHAT else dump_record
        return "".join(dump(record) + "\n" for record in records).encode(errors="backslashreplace")


def batches_of(indices: range) -> Iterator[range]:
    return (indices[start : start + BATCH_SIZE] for start in range(0, len(indices), BATCH_SIZE))


def batch_count(indices: range) -> int:
    return len(indices[::BATCH_SIZE])


def _unlabelled(record: Record) -> Record:
    """The scenario, the twin and even the template would each give the label away."""
    run = record.model_run and ModelRun(record.model_run.model)
    return Record(record.trajectory, category=record.category, model_run=run)
