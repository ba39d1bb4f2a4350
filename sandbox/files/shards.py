"""A large output as a folder of numbered shards, with a manifest that says which are finished.

The manifest is written first, and again after each shard, so at any moment it lists only whole files.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue

from sandbox.errors import InputError, RunError, Setting
from sandbox.files.atomic import (
    DRAFTS,
    atomic_write,
    remove_abandoned,
    reporting_a_bad_path,
    try_lock,
)
from sandbox.files.text import opened
from sandbox.files.validation import validate

MANIFEST = "manifest.json"

_SHARD_NAME = re.compile(r"^shard-\d{5,}-of-\d{5,}[.a-z]*$")
_RESUME = "Run the command that made the folder again"


def shard_stem(index: int, count: int) -> str:
    """Name a shard, padded so that the order of the names is that of the shards."""
    width = max(5, len(str(count)))
    return f"shard-{index:0{width}}-of-{count:0{width}}"


class ShardFile(BaseModel, frozen=True):
    """One file of a finished shard, as the manifest lists it."""

    name: Annotated[str, Field(pattern=_SHARD_NAME.pattern)]
    size: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Self:
        """Measure and hash a file."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return cls(name=path.name, size=file.tell(), sha256=digest)

    def fault(self, folder: Path) -> str | None:
        """Say how the file in `folder` differs from this entry, if it does."""
        try:
            return None if self.of(folder / self.name) == self else "has changed since it was written"
        except FileNotFoundError:
            return "is missing"
        except OSError as error:
            return f"cannot be read: {error.strerror}"


class Manifest(BaseModel):
    """The list of a folder's finished shards, with what they were made from."""

    leakreplay_shards: Literal[1] = 1
    recipe: dict[str, str]
    """All that the content depends on."""
    shard_count: int
    shards: list[list[ShardFile]] = []
    """The files of each finished shard, from the first."""
    totals: JsonValue = None
    """The writer's own sums over those shards, so that it need not read them to resume."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        """Read a folder's manifest, or return None if it has none of ours."""
        try:
            found = json.loads((folder / MANIFEST).read_bytes())
        except (OSError, ValueError, RecursionError):
            return None
        is_ours = isinstance(found, dict) and "leakreplay_shards" in found
        return validate(Manifest, found, str(folder / MANIFEST)) if is_ours else None


def verified_shards(folder: Path, entries: Iterable[Path]) -> list[Path] | None:
    """Check a folder of shards and list those that hold anything. An ordinary folder gives None.

    Raises:
        InputError: A shard is unfinished, missing or altered, or one of `entries` is not listed.
    """
    names = {entry.name for entry in entries} - {MANIFEST}
    if (manifest := Manifest.read(folder)) is None:
        if any(map(_SHARD_NAME.match, names)):
            raise InputError(
                f"{folder}: these shards have no readable {MANIFEST}, so some may be missing. "
                "Restore it, or name a shard to read that alone."
            )
        return None
    if len(manifest.shards) != manifest.shard_count:
        raise InputError(
            f"{folder}: this run is incomplete, with {len(manifest.shards):,} of {manifest.shard_count:,} "
            f"shards. {_RESUME}, and it will resume."
        )
    files = [file for shard in manifest.shards for file in shard]
    if unlisted := names - {file.name for file in files}:
        raise InputError(f"{folder / min(unlisted)}: {MANIFEST} does not list this file. Move it elsewhere.")
    for file in files:
        if fault := file.fault(folder):
            raise InputError(f"{folder / file.name}: this shard {fault}. {_RESUME}, and it will be remade.")
    return [folder / file.name for file in files if file.size]


@dataclass(frozen=True, slots=True)
class LineRange:
    """Whole lines of a file, which any process that sees the same file can read for itself."""

    name: str
    start: int
    size: int
    first_line: int
    sha256: bytes

    def read(self, folder: Path) -> bytes | None:
        """Read the lines, or return None if `folder` has no file with just these."""
        with suppress(OSError), (folder / self.name).open("rb") as file:
            file.seek(self.start)
            if hashlib.sha256(content := file.read(self.size)).digest() == self.sha256:
                return content
        return None


def split_lines(folder: Path, files: Sequence[ShardFile], count: int) -> Iterator[list[LineRange]]:
    """Cut the lines of these files, in order, into `count` parts of about the same size."""
    total, done, number, part = sum(file.size for file in files), 0, 1, list[LineRange]()
    for listed in files:
        with opened(folder / listed.name) as file:
            start, line = 0, 1
            while start < listed.size:
                if (wanted := min(total * number // count - done, listed.size - start)) <= 0:
                    yield part
                    number, part = number + 1, []
                    continue
                if not (content := file.read(wanted - 1) + file.readline()):
                    raise InputError(f"{folder / listed.name}: this shard has changed during the run.")
                part.append(
                    LineRange(listed.name, start, len(content), line, hashlib.sha256(content).digest())
                )
                start, done, line = start + len(content), done + len(content), line + content.count(b"\n")
    yield part
    yield from ([] for _ in range(number, count))


class ShardFolder:
    """A folder of shards that is being written. `to_do` lists those that are damaged or not yet made."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        listed = manifest.shards
        damaged = [index for index, files in enumerate(listed) if any(file.fault(folder) for file in files)]
        self.to_do = [*damaged, *range(len(listed), manifest.shard_count)]

    @property
    def count(self) -> int:
        """The number of shards, which a resumed folder keeps from its start."""
        return self._manifest.shard_count

    @property
    def totals(self) -> JsonValue:
        return self._manifest.totals

    def is_counted(self, index: int) -> bool:
        """Say whether a shard was finished once, and so is in the totals even if it must be remade."""
        return index < len(self._manifest.shards)

    def finish(self, index: int, paths: Iterable[Path], totals: JsonValue, *, exact: bool = True) -> None:
        """Enter a finished shard in the manifest. Shards are finished in the order of `to_do`.

        With `exact`, one that is remade must have the bytes that it had.
        """
        files = [ShardFile.of(path) for path in paths]
        if not self.is_counted(index):
            self._manifest.shards.append(files)
            self._manifest.totals = totals
            _save(self._manifest, self._folder)
        elif not exact:
            self._manifest.shards[index] = files
            _save(self._manifest, self._folder)
        elif files != self._manifest.shards[index]:
            raise InputError(
                f"{self._folder / files[0].name}: made again, this shard is not the one that {MANIFEST} "
                "lists, so the software or the manifest has changed. Choose another output."
            )


@contextmanager
def write_shards(
    folder: Path,
    recipe: Mapping[str, str],
    count: int,
    settings: Mapping[str, Setting] | None = None,
    *,
    afresh: str = "choose another output",
) -> Iterator[ShardFolder]:
    """Start a folder, or resume one that was started with this recipe. One run writes it at a time.

    `settings` says how errors name the keys of the recipe, and `afresh` how to start with another.
    """
    with ExitStack() as held:
        with reporting_a_bad_path(folder):
            folder.mkdir(parents=True, exist_ok=True)
        # Windows can neither open a folder nor lock one.
        with suppress(PermissionError):
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            if try_lock(descriptor) is False:
                raise RunError(f"{folder}: another run is writing here. Wait for it, or stop it.")
        drafts = set(folder.glob(DRAFTS))
        if manifest := Manifest.read(folder):
            _refuse_another_recipe(folder, manifest.recipe, recipe, settings or {}, afresh)
        elif set(folder.iterdir()) - drafts:
            raise InputError(
                f"{folder}: this folder has files in it, and no readable {MANIFEST} of shards. "
                "Choose a new or empty folder."
            )
        else:
            manifest = Manifest(recipe=dict(recipe), shard_count=count)
            _save(manifest, folder)
        remove_abandoned(drafts)
        yield ShardFolder(folder, manifest)


def _refuse_another_recipe(
    folder: Path,
    earlier: Mapping[str, str],
    recipe: Mapping[str, str],
    settings: Mapping[str, Setting],
    afresh: str,
) -> None:
    for key in (*recipe, *earlier):
        if earlier.get(key) != recipe.get(key):
            raise InputError.naming(
                "{}: the files in this folder were made with {} {}, not {}. Use the same to resume, or {}.",
                folder,
                settings.get(key, key),
                earlier.get(key) or "unset",
                recipe.get(key) or "unset",
                afresh,
            )


def _save(manifest: Manifest, folder: Path) -> None:
    with atomic_write(folder / MANIFEST) as file:
        file.write(f"{manifest.model_dump_json(indent=1)}\n".encode())
