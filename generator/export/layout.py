"""Which files a dataset is written to, in what format, and which templates go in each split."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from hashlib import sha256
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, get_args

from generator.families import Split
from sandbox.errors import InputError, Setting, choice

if TYPE_CHECKING:
    from generator.language.schema import Template

Group = TypeVar("Group")

SPLITS: tuple[str, ...] = get_args(Split)
_SPLIT_CYCLE = ("train", "test", "validation", "train", "train", "train")
MOST_IN_ONE_FILE = 100_000
"""A longer run is sharded unless it says otherwise, so that it can be resumed."""
DEFAULT_SHARD_SIZE = 10_000

BY_MODEL = Setting.of("agent", "llm")
ONE_FILE = Setting.of("shard_size", 0)
_OUT, _SHARD_SIZE = Setting.of("out"), Setting.of("shard_size")


class ExportFormat(StrEnum):
    """A file format for generated records."""

    RECORDS = "records"
    CHAT = "chat"
    PARQUET = "parquet"

    @classmethod
    def of(cls, path: Path) -> "ExportFormat":
        """Choose the format by a file's extension."""
        return cls.PARQUET if path.suffix.lower() == ".parquet" else cls.RECORDS


@dataclass(frozen=True, slots=True)
class DatasetLayout:
    """The files of a dataset, and their format."""

    out: Path
    format: ExportFormat
    labels: bool = True
    split: bool = False
    shard_size: int = 0
    """Above 0, `out` is a folder of shards with this many records each."""

    @classmethod
    def of(
        cls,
        out: Path,
        n: int,
        format: ExportFormat | str | None,
        *,
        labels: bool,
        split: bool,
        shard_size: int | None,
        by_model: bool,
    ) -> Self:
        """Work out the layout of `n` records from a caller's arguments, and refuse one that cannot be."""
        layout = cls(out, choice(ExportFormat, format or ExportFormat.of(out), "format"), labels, split)
        if shard_size is None:
            is_large = n > MOST_IN_ONE_FILE and not (by_model or layout.is_stream)
            shard_size = DEFAULT_SHARD_SIZE if is_large else 0
        if shard_size < 0:
            raise InputError.naming(
                "{} cannot be negative: {}. For one file, give 0.", _SHARD_SIZE, shard_size
            )
        if shard_size and by_model:
            raise InputError.naming(
                "{} is not for {}, which resumes from its cache of replies, or for your own agent.",
                _SHARD_SIZE,
                BY_MODEL,
            )
        layout = replace(layout, shard_size=shard_size)
        layout._check_destination()
        return layout

    def _check_destination(self) -> None:
        out = self.out
        if self.is_stream and (self.split or self.shard_size):
            what = "splits" if self.split else "shards"
            raise InputError.naming("{}: {} need files. Give {} a file name.", out, what, _OUT)
        if self.is_stream and self.format is ExportFormat.PARQUET:
            # A stream that is cut off would still get its footer, and look whole.
            raise InputError.naming("{}: Parquet needs a file. Give {} a file name.", out, _OUT)
        if self.shard_size and os.path.lexists(out) and not out.is_dir():
            advice = "Choose another output, or give {} for one file."
            raise InputError.naming("{}: this is a file, and shards need a folder. " + advice, out, ONE_FILE)
        if not self.shard_size and (not out.name or out.is_dir()):
            advice = "Give a file name, such as trajectories.jsonl, or a {}."
            raise InputError.naming("{}: this is a folder. " + advice, out, _SHARD_SIZE)

    @property
    def splits(self) -> tuple[str, ...]:
        """The names of the splits. A dataset that is not split has one, with an empty name."""
        return SPLITS if self.split else ("",)

    def shard(self, stem: str) -> "DatasetLayout":
        """Give the layout of the one shard whose files start with `stem`."""
        suffix = ".parquet" if self.format is ExportFormat.PARQUET else ".jsonl"
        return replace(self, out=self.out / f"{stem}{suffix}", shard_size=0)

    def path(self, split: str) -> Path:
        """Name a split's file: `runs.jsonl`, or `runs.train.jsonl`. For shards, the name is a glob."""
        if self.shard_size:
            return self.shard("shard-*").path(split)
        return self.out.with_name(f"{self.out.stem}.{split}{self.out.suffix}") if split else self.out

    @property
    def left_over(self) -> list[Path]:
        """The files of an earlier run under this name, which was split if this one is not, or the reverse."""
        other = replace(self, split=not self.split)
        return [] if self.shard_size else [path for path in map(other.path, other.splits) if path.is_file()]

    @property
    def card(self) -> Path:
        """The path of the data card."""
        return self.out / "card.md" if self.shard_size else self.out.with_name(f"{self.out.name}.card.md")

    @property
    def is_stream(self) -> bool:
        """Whether the output is a device or a pipe, which has nothing beside it."""
        return self.out.is_relative_to("/dev") and not self.out.is_relative_to("/dev/shm")


def assign_splits(templates: Mapping[str, "Template"]) -> dict[str, str]:
    """Give each template the split that it names, and share out the rest four to one to one by family.

    The result depends on neither the seed nor any option, so files from different runs can be mixed.
    """
    named = {name: each.split for name, each in templates.items() if each.split}
    families = {name: each.family for name, each in templates.items() if name not in named}
    return {**deal_templates(families, _SPLIT_CYCLE), **named}


def deal_templates(families: Mapping[str, Sequence[str]], groups: Iterable[Group]) -> dict[str, Group]:
    """Deal templates to the groups in turn, a family at a time, so that each group gets its share of each."""

    def place(name: str) -> tuple[tuple[str, ...], bytes]:
        return tuple(families[name]), sha256(name.encode(errors="surrogatepass")).digest()

    return dict(zip(sorted(families, key=place), cycle(groups), strict=False))
