"""Streams records into their files, and writes the data card beside them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from generator.census import Census
from generator.export.card import data_card
from generator.export.chat import dump_chat
from generator.export.layout import Format, Layout
from generator.export.splits import SPLITS, assign_splits
from generator.model.author import Author
from generator.records import Generator
from sandbox.record import ModelRun, Record
from sandbox.runtime.errors import InputError
from sandbox.runtime.files import atomic_write
from sandbox.traces import dump_record


def write_dataset(
    records: Iterable[Record], generator: Generator, layout: Layout, author: Author | None = None
) -> Census:
    """No file is replaced unless every record is made."""
    templates = generator.library.templates
    if layout.split and len(templates) < len(SPLITS):
        raise InputError(f"splits share no template, so they take at least {len(SPLITS)}.")
    if layout.split and layout.is_stream:
        raise InputError(f"{layout.out}: splits need files. Give --out a file name.")
    split_of = assign_splits(templates) if layout.split else dict.fromkeys(templates, "")
    inputs = [Path(each.where.path) for each in (*templates.values(), *generator.library.parts.values())]
    census = Census()
    with ExitStack() as files:
        card = None if layout.is_stream else files.enter_context(atomic_write(layout.card, inputs=inputs))
        writers = {
            split: files.enter_context(_writer(layout.path(split), layout, inputs, by_model=bool(author)))
            for split in (SPLITS if layout.split else ("",))
        }
        for record in records:
            split = split_of[record.template]
            census.add(record, split)
            writers[split](record if layout.labels else _unlabelled(record))
        if author:
            census.failures, census.usage = author.failures, author.agent.client.usage
        if card:
            card.write(data_card(census, generator.options, layout, author.agent if author else None))
    return census


def _unlabelled(record: Record) -> Record:
    """The scenario, the twin and even the template would each give the label away."""
    run = record.model_run and ModelRun(record.model_run.model)
    return Record(record.trajectory, category=record.category, model_run=run)


@contextmanager
def _writer(
    path: Path, layout: Layout, inputs: list[Path], *, by_model: bool
) -> Iterator[Callable[[Record], object]]:
    if layout.format is Format.PARQUET:
        from generator.export.parquet import parquet_writer

        with (
            atomic_write(path, inputs=inputs, binary=True) as raw,
            parquet_writer(raw, labels=layout.labels, by_model=by_model) as write,
        ):
            yield write
    else:
        dump = dump_chat if layout.format is Format.CHAT else dump_record
        with atomic_write(path, inputs=inputs) as file:
            yield lambda record: file.write(dump(record) + "\n")
