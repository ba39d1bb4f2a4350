"""Tells an earlier repair of an input from any other file.

A repair is in the user's own format and names no input. But whatever its flags, it only removes or masks
text, and notes where. So it has as many traces as its input, and none holds text that its original lacks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from pathlib import Path
from typing import cast

from sandbox.errors import InputError
from sandbox.files.documents import read_documents
from sandbox.files.spool import Spool, TextSnapshot
from sandbox.files.text import opened
from sandbox.matching.matcher import MASK
from sandbox.traces import TraceFormat
from sandbox.traces.history import PLACEHOLDER_SIGNATURE, REASONING_REMOVED, RESULT_REMOVED
from sandbox.traces.rewriting import StoredTrace, stored_traces
from sandbox.trajectory import Json, scalars

_REMOVAL_NOTE = r"\[Steps? [\d, ]+ (was|were) removed from this history[^\]]*\]"
_OURS = re.compile("|".join([_REMOVAL_NOTE, *map(re.escape, (MASK, REASONING_REMOVED, RESULT_REMOVED))]))
_FRAMING = {"", "True", "False", "assistant", "user", "message", "text", "output_text", PLACEHOLDER_SIGNATURE}
"""What the formats need around a note."""


def is_repair_of(source: TextSnapshot, formats: Sequence[TraceFormat], path: Path) -> bool:
    """Say whether a file could be a repair of `source`, trace by trace."""
    with closing(Spool[bytes]()) as spool, opened(path) as file:
        copies = _values(TextSnapshot(file, str(path), spool), path, formats)
        return all(
            original is not None and copy is not None and _adds_nothing([original], [copy])
            for original, copy in zip_longest(_values(source, path, formats), copies)
        )


def is_part_of_repair(source: TextSnapshot, formats: Sequence[TraceFormat], path: Path) -> bool:
    """Say whether a sub-agent's file could belong to a repair of `source`, the joined log."""
    return _adds_nothing(
        _values(source, path, formats), (cast("Json", each.value) for each in read_documents(path))
    )


def _values(source: TextSnapshot, path: Path, formats: Sequence[TraceFormat]) -> Iterator[Json]:
    for stored in stored_traces(source, path, formats):
        if not isinstance(stored, StoredTrace):
            raise InputError(f"{path}: a repair holds only traces that can be rewritten.")
        yield stored.value


def _adds_nothing(originals: Iterable[Json], copies: Iterable[Json]) -> bool:
    known = set(chain.from_iterable(map(scalars, originals))) | _FRAMING
    changed = set(chain.from_iterable(map(scalars, copies))) - known
    if not all(map(_OURS.search, changed)):
        return False
    # Word by word, since JSON inside a text may have been spaced anew when it was masked.
    words = {word for text in changed for word in re.findall(r"\w+", _OURS.sub(" ", text), re.ASCII)}
    whole = "\n".join(known)
    return all(word in whole for word in words - set(re.findall(r"\w+", whole, re.ASCII)))
