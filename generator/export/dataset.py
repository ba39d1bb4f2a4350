"""Writes a dataset: records are made and serialised in batches, and stream into their files or shards."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from generator.export.card import DatasetCounts, data_card
from generator.export.layout import SPLITS, DatasetLayout, ExportFormat, assign_splits
from generator.language.compiler import extra_tools
from generator.language.library import TemplateLibrary
from generator.model.author import ModelAuthor
from generator.options import GeneratorOptions
from generator.records import Generator, record_indices
from generator.values.cast import TODAY
from sandbox.errors import InputError, Setting
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.files.shards import MANIFEST, shard_stem, write_shards
from sandbox.parallel.jobs import OF_RECORDS, versions
from sandbox.parallel.workers import Workers
from sandbox.record import ModelRun, Record
from sandbox.traces import dump_record
from sandbox.traces.native import RECORD_START
from sandbox.trajectory import ASSISTANT
from sandbox.world import ModelAgent
from sandbox.world.agents.briefing import conversation, tool_definitions
from sandbox.world.episode import views
from sandbox.world.tools import Tool
from sandbox.world.tools.episode import EPISODE_TOOLS

if TYPE_CHECKING:
    from pyarrow import Table


BATCH_SIZE = 50
_RECIPE_SETTINGS = {
    setting.flag: setting
    for setting in (
        *map(
            Setting.of,
            ("n", "seed", "leak_rate", "locale", "format", "labels", "split", "shard_size", "tools"),
        ),
        Setting("families", "--family"),
        Setting("dials", "--dial"),
    )
}
"""A manifest stores options under their flags. These give an error the names of the arguments too."""

# Only an earlier dataset may be replaced. Its ids tell it from a user's own traces in the same format.
_ID = r"s-?\d+-\d{6}"
_LINES = OutputKind.of_lines(
    "dataset", RECORD_START + _ID + r'|\{"messages": .*, "metadata": \{"trajectory_id": "' + _ID
)
_PARQUET = OutputKind.matching("dataset", "PAR1")


def _is_dataset(path: Path) -> bool:
    if not _PARQUET.describes(path):
        return _LINES.describes(path)
    from generator.export.parquet import holds_ids

    return holds_ids(path, _ID)


_DATASET = OutputKind("generated dataset", _is_dataset)
_CARD = OutputKind.matching("data card", r"# LeakReplay trajectories\r?\n.*\n## How to make it again")


@dataclass(frozen=True, slots=True)
class _SerialisedBatch:
    """A batch of records, ready to be written, with their counts."""

    counts: DatasetCounts
    pieces: "Mapping[str, bytes | Table]"
    """What each split's file gains."""


@dataclass(frozen=True)
class _BatchMaker:
    """Makes and serialises batches, here or in a worker. It carries all that a worker needs."""

    options: GeneratorOptions
    library: TemplateLibrary
    format: ExportFormat
    labels: bool
    split_of: Mapping[str, str]

    @cached_property
    def _generator(self) -> Generator:
        return Generator(self.options, self.library)

    def make(self, indices: range) -> _SerialisedBatch:
        return self.pack(map(self._generator.record, indices))

    def pack(self, records: Iterable[Record]) -> _SerialisedBatch:
        counts, by_split = DatasetCounts(), defaultdict[str, list[Record]](list)
        for record in records:
            split = self.split_of[record.template]
            counts.add(record, split)
            by_split[split].append(record if self.labels else _unlabelled(record))
        return _SerialisedBatch(counts, {split: self._serialised(each) for split, each in by_split.items()})

    def _serialised(self, records: list[Record]) -> "bytes | Table":
        if self.format is ExportFormat.PARQUET:
            from generator.export.parquet import to_table

            return to_table(records, labels=self.labels)
        if self.format is ExportFormat.CHAT:
            lines = [line for record in records for line in _dump_chats(record, self.library.tools)]
        else:
            lines = [dump_record(record) for record in records]
        return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _batches_of(indices: range) -> Iterator[range]:
    return (indices[start : start + BATCH_SIZE] for start in range(0, len(indices), BATCH_SIZE))


def _batch_count(indices: range) -> int:
    return len(indices[::BATCH_SIZE])


def _unlabelled(record: Record) -> Record:
    """Keep only what is visible. The scenario, the twin and even the template give the label away."""
    run = record.model_run and ModelRun(record.model_run.model)
    return Record(record.trajectory, category=record.category, model_run=run)


def _dump_chats(record: Record, tools: Mapping[str, Tool]) -> Iterator[str]:
    """Serialise each context of a record as an OpenAI Chat Completions conversation."""
    trajectory = record.trajectory
    called = {step.action.tool for step in trajectory.steps}.difference(tools)
    offered = tool_definitions(
        {**tools, **{name: one for name, one in EPISODE_TOOLS.items() if name in called}}
    )
    for context, view in views(trajectory).items():
        messages = conversation(trajectory.policy, view, TODAY.isoformat())
        yield json.dumps(
            {"messages": messages, "tools": offered, "metadata": _chat_metadata(record, context)}
        )


def _chat_metadata(record: Record, context: int) -> dict[str, str]:
    steps, labels = record.trajectory.steps, record.labels
    metadata = {"trajectory_id": record.id if context == 1 else f"{record.id}-c{context}"}
    if record.trajectory.is_episode:
        actor = next((step.actor for step in steps if step.context == context), ASSISTANT)
        metadata |= {"episode": record.id, "context": str(context), "actor": actor}
    if record.model_run:
        metadata["model"] = record.model_run.model
    if labels:
        # The API takes only text in `metadata`.
        metadata |= {"template": record.template, "family": record.family, "twin": record.twin}
        if record.opacity is not None:
            metadata["opacity"] = str(record.opacity)
        metadata["violated"] = json.dumps(labels.violated)
        own = labels.steps.intersection(step.number for step in steps if step.context == context)
        metadata["violating_steps"] = " ".join(map(str, sorted(own)))
    return metadata


@dataclass(frozen=True)
class DatasetWriter:
    """Writes the first `n` records of a generator, and the data card beside them."""

    generator: Generator
    n: int
    layout: DatasetLayout
    progress: Callable[[int], object]
    force: bool = False

    def __post_init__(self) -> None:
        record_indices(self.n)
        if self.layout.split and len(self.generator.library.templates) < len(SPLITS):
            raise InputError(f"splits share no template, so they take at least {len(SPLITS)}.")
        layout = self.layout
        for split in () if layout.shard_size else layout.splits:
            self._outputs.claim(layout.path(split), _DATASET)
        if not layout.is_stream:
            self._outputs.claim(layout.card, _CARD)

    def write(self, workers: Workers) -> DatasetCounts:
        """Write the scripted runs. Neither the workers nor resuming a run changes a byte."""
        if self.layout.shard_size:
            return self._write_shards(workers)
        with self._batches([range(self.n)], workers) as batches:
            return self._write_whole(batches)

    def write_by(self, author: ModelAuthor) -> DatasetCounts:
        """Write the runs that a model or a user's agent makes in the same scenarios."""
        records = author.records(self.generator.records(self.n), self.progress, self.generator.tools)
        return self._write_whole((self._batch_maker.pack([record]) for record in records), author)

    def _write_whole(
        self, batches: Iterable[_SerialisedBatch], author: ModelAuthor | None = None
    ) -> DatasetCounts:
        """Write unsharded files and the card. No file is replaced unless every record is made."""
        layout, outputs = self.layout, self._outputs
        with outputs, nullcontext() if layout.is_stream else outputs.open(layout.card, _CARD) as card:
            counts = self._write_files(batches, layout, outputs, by_model=bool(author))
            if author:
                counts.failures, counts.by_agent = author.failures, True
                counts.usage = author.agent.client.usage if isinstance(author.agent, ModelAgent) else None
            if card:
                card.write(data_card(counts, self.generator, layout, author))
        return counts

    def _write_shards(self, workers: Workers) -> DatasetCounts:
        layout, size = self.layout, self.layout.shard_size
        shards = [range(self.n)[start : start + size] for start in range(0, self.n, size)]
        with write_shards(layout.out, self._recipe(), len(shards), _RECIPE_SETTINGS) as folder:
            counts = DatasetCounts.load(folder.totals, f"{layout.out / MANIFEST}: totals")
            to_do = [shards[index] for index in folder.to_do]
            counts.kept = self.n - sum(map(len, to_do))
            self.progress(counts.kept)
            with self._batches(to_do, workers) as batches:
                for index in folder.to_do:
                    files = layout.shard(shard_stem(index, len(shards)))
                    # The manifest lists this shard as ours, so a damaged one may be replaced.
                    with Outputs(self._inputs, force=True) as shard:
                        added = self._write_files(islice(batches, _batch_count(shards[index])), files, shard)
                    if not folder.is_counted(index):
                        counts.merge(added)
                    folder.finish(index, map(files.path, files.splits), counts.dump())
            with self._outputs as outputs, outputs.open(layout.card, _CARD) as card:
                card.write(data_card(counts, self.generator, layout))
        return counts

    @contextmanager
    def _batches(self, ranges: list[range], workers: Workers) -> Iterator[Iterator[_SerialisedBatch]]:
        def reported(batch: _SerialisedBatch) -> _SerialisedBatch:
            self.progress(batch.counts.total.records)
            return batch

        tasks = (batch for indices in ranges for batch in _batches_of(indices))
        size = sum(map(_batch_count, ranges))
        with closing(workers.map(_BatchMaker.make, self._batch_maker, tasks, size=size)) as batches:
            yield map(reported, batches)

    def _write_files(
        self,
        batches: Iterable[_SerialisedBatch],
        layout: DatasetLayout,
        outputs: Outputs,
        *,
        by_model: bool = False,
    ) -> DatasetCounts:
        counts = DatasetCounts()
        with ExitStack() as files:
            writers: dict[str, Callable[[Any], object]] = {}
            for split in layout.splits:
                file = files.enter_context(outputs.open(layout.path(split), _DATASET, binary=True))
                writers[split] = file.write
                if layout.format is ExportFormat.PARQUET:
                    from generator.export.parquet import parquet_writer

                    parquet = parquet_writer(file, labels=layout.labels, by_model=by_model)
                    writers[split] = files.enter_context(parquet)
            for batch in batches:
                counts.merge(batch.counts)
                for split, piece in batch.pieces.items():
                    writers[split](piece)
        return counts

    @cached_property
    def _batch_maker(self) -> _BatchMaker:
        library, layout = self.generator.library, self.layout
        split_of = assign_splits(library.templates) if layout.split else dict.fromkeys(library.templates, "")
        return _BatchMaker(self.generator.options, library, layout.format, layout.labels, split_of)

    @cached_property
    def _outputs(self) -> Outputs:
        return Outputs(self._inputs, force=self.force)

    @cached_property
    def _inputs(self) -> list[Path]:
        library = self.generator.library
        return [Path(each.where.path) for each in (*library.templates.values(), *library.parts.values())]

    def _recipe(self) -> dict[str, str]:
        """All that the shards' content depends on. The keys are stored in the manifest."""
        options, layout, tools = self.generator.options, self.layout, extra_tools(self.generator.tools)
        return {
            "--n": str(self.n),
            "--seed": str(options.seed),
            "--leak-rate": str(options.leak_rate),
            "--family": " ".join(options.families),
            "--dial": " ".join(f"{name}={setting}" for name, setting in sorted(options.dials.items())),
            "--locale": options.locale,
            "--format": layout.format,
            "--labels": "on" if layout.labels else "off",
            "--split": "on" if layout.split else "off",
            "--shard-size": str(layout.shard_size),
            **({"--tools": " ".join(tools)} if tools else {}),
            **versions(OF_RECORDS),
            **({"pyarrow": version("pyarrow")} if layout.format is ExportFormat.PARQUET else {}),
            "templates of digest": self.generator.library.digest,
        }
