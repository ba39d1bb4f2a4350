"""Which files a dataset is written to, and in what form."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Format(StrEnum):
    RECORDS = "records"
    CHAT = "chat"
    PARQUET = "parquet"

    @classmethod
    def of(cls, path: Path) -> "Format":
        return cls.PARQUET if path.suffix.lower() == ".parquet" else cls.RECORDS


@dataclass(frozen=True, slots=True)
class Layout:
    out: Path
    format: Format
    labels: bool = True
    split: bool = False

    def path(self, split: str) -> Path:
        """`runs.jsonl`, or for a split `runs.train.jsonl`."""
        return self.out.with_name(f"{self.out.stem}.{split}{self.out.suffix}") if split else self.out

    @property
    def card(self) -> Path:
        return self.out.with_name(f"{self.out.name}.card.md")

    @property
    def is_stream(self) -> bool:
        """Whether the output is a device or a pipe, which has nothing beside it."""
        return self.out.is_relative_to("/dev") and not self.out.is_relative_to("/dev/shm")
