"""Finding the other files of a trace: its sub-agents' logs, and the files that it refers to."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, tee
from pathlib import Path
from typing import Self, cast

from sandbox.errors import InputError
from sandbox.files.documents import Document, read_documents, scan
from sandbox.files.text import SavedText, read_blocks
from sandbox.traces.catalogue import candidates
from sandbox.traces.protocol import LinkedFormat, LogLink, ReferringFormat, TraceFormat

_MOST_STRANGERS = 8

_LONGEST_CHAIN = 200


@dataclass(frozen=True, slots=True)
class TraceFiles:
    """A file of traces, with the files of its sub-agents, which belong to the same trace."""

    file: Path
    subagents: tuple[Path, ...] = ()
    referred: tuple[Path, ...] = ()
    """Files that the trace names, and that are read into it."""

    @property
    def all(self) -> tuple[Path, ...]:
        """Every file of the trace."""
        return self.file, *self.subagents, *self.referred


def with_subagents(files: Sequence[Path], formats: Sequence[TraceFormat]) -> list[TraceFiles]:
    """List files in order, each sub-agent's under its parent's. One whose parent is missing stands alone."""
    children = _children(files, _linked(formats))
    groups = [
        TraceFiles(file, tuple(_descendants(file, children, {file})), referred_files(file, formats))
        for file in files
    ]
    taken = {child for group in groups for child in (*group.subagents, *group.referred)}
    read = {file for group in groups if group.file not in taken for file in group.all}
    # Logs that name each other as parent have no root, and are read one by one.
    return [
        TraceFiles(group.file) if group.file in taken else group
        for group in groups
        if group.file not in taken or group.file not in read
    ]


def with_subagents_nearby(file: Path, formats: Sequence[TraceFormat]) -> TraceFiles:
    """Look for the sub-agents of one file: beside it, and in the folder that is named after it."""
    linked = _linked(formats)
    nearby: set[Path] = set()
    if _is_log(file):
        with closing(read_blocks(file)) as blocks:
            for each, values in zip(linked, tee(scan(blocks, str(file)), len(linked)), strict=True):
                if _link_among(values, [each]):
                    nearby.update(file.parent.glob(each.subagent_files))
                    nearby.update(file.with_suffix("").rglob(each.subagent_files))
    children = _children([file, *sorted(nearby - {file})], linked) if nearby else {}
    return TraceFiles(file, tuple(_descendants(file, children, {file})), referred_files(file, formats))


@dataclass(frozen=True, slots=True)
class JoinedLog:
    """A log and those of its sub-agents as one text, which is repaired as one trace and then cut apart."""

    source: SavedText
    _texts: dict[Path, SavedText]
    _formats: Sequence[LinkedFormat]

    @classmethod
    def read(cls, files: TraceFiles, formats: Sequence[TraceFormat]) -> Self:
        """Read the files, and join them in order."""
        texts = {file: SavedText.read(file) for file in (files.file, *files.subagents)}
        joined = "".join(each.text + _missing_line_end(each.text) for each in texts.values())
        source = SavedText.of(joined.encode(errors="surrogatepass"), str(files.file))
        return cls(source, texts, _linked(formats))

    def apart(self, content: bytes) -> dict[Path, bytes]:
        """Cut an edited `source` into the new content of each file."""
        edited = SavedText.of(content, "the repaired log")
        events = (each for each in scan(edited.blocks(), "") if isinstance(each, Document))
        cuts = [0]
        for text in list(self._texts.values())[1:]:
            link = _link_among(scan(text.blocks(), ""), self._formats)
            cuts.append(next(event.start for event in events if _link_among([event], self._formats) == link))
        spans = pairwise([*cuts, len(edited.text)])
        return {
            file: old.saved(edited.text[start:end].removesuffix(_missing_line_end(old.text)))
            for (file, old), (start, end) in zip(self._texts.items(), spans, strict=True)
        }


def _missing_line_end(text: str) -> str:
    return "" if text.endswith(("\n", "\r")) else "\n"


def _is_log(file: Path) -> bool:
    """Say whether a file has JSON Lines, packed or not, and can be read twice."""
    return ".jsonl" in file.suffixes[-2:] and os.path.isfile(file)  # noqa: PTH113 (it raises for no long path)


def _linked(formats: Sequence[TraceFormat]) -> list[LinkedFormat]:
    return [cast("LinkedFormat", each) for each in formats if getattr(each, "subagent_files", "")]


def _children(files: Sequence[Path], formats: Sequence[LinkedFormat]) -> dict[Path, list[Path]]:
    """Find the files of each file's own sub-agents. Nothing is opened unless a path suggests one."""
    named = {file for file in files if any(file.match(each.subagent_files) for each in formats)}
    if not named:
        return {}
    links = {file: link for file in files if _is_log(file) and (link := _first_link(file, formats))}
    by_id = defaultdict(list)
    for file, link in links.items():
        # A session that was resumed starts with the lines of the earlier one, but is named after its own id.
        for name in {link.id, file.stem}:
            by_id[name].append(file)
    children = defaultdict(list)
    for file, link in links.items():
        if file in named and (parents := [each for each in by_id[link.parent] if each != file]):
            nearness = [
                (len(os.path.commonpath([each.parent, file])), each.stem == link.parent) for each in parents
            ]
            children[parents[nearness.index(max(nearness))]].append(file)
    return children


def _descendants(file: Path, children: dict[Path, list[Path]], seen: set[Path]) -> Iterator[Path]:
    for child in children.get(file, ()):
        if child not in seen:
            seen.add(child)
            yield child
            yield from _descendants(child, children, seen)


def _first_link(file: Path, formats: Sequence[LinkedFormat]) -> LogLink | None:
    with closing(read_blocks(file)) as blocks:
        link = _link_among(scan(blocks, str(file)), formats)
    return (
        replace(link, parent=file.absolute().parent.name) if link and link.parent == LogLink.FOLDER else link
    )


def _link_among(values: Iterable[Document | InputError], formats: Sequence[LinkedFormat]) -> LogLink | None:
    """Find the first link, or give up after a few values that are no events of these formats."""
    strangers = 0
    for found in values:
        value = found.value if isinstance(found, Document) else None
        asked = cast("Iterator[LinkedFormat]", candidates(value, formats))
        owners = [each for each in asked if value is not None and each.is_event(value)]
        if not owners:
            # Newer versions add kinds of lines, and some stand first.
            strangers += 1
            if strangers > _MOST_STRANGERS:
                break
            continue
        if link := next(filter(None, (each.link(value) for each in owners)), None):
            return link
    return None


def referred_files(file: Path, formats: Sequence[TraceFormat]) -> tuple[Path, ...]:
    """List the files that a file's trace refers to, also through others. Only a fitting name is opened."""
    for each in _referring(formats):
        if file.match(each.referring_files) and (document := _only_trace(file, each)):
            found = [file]
            _joined(document, file, each, found)
            return tuple(found[1:])
    return ()


def with_referred(file: Path, formats: Sequence[TraceFormat]) -> Document | None:
    """Read a file's trace with those that it refers to inside it."""
    for each in _referring(formats):
        if document := _only_trace(file, each):
            return replace(document, value=_joined(document, file, each, [file]))
    return None


def _referring(formats: Sequence[TraceFormat]) -> Iterator[ReferringFormat]:
    return (cast("ReferringFormat", each) for each in formats if getattr(each, "referring_files", ""))


def _joined(
    document: Document, file: Path, chosen: ReferringFormat, found: list[Path], depth: int = 0
) -> object:
    """Join the parts, and add their files to `found`. Each is taken once, so a cycle ends."""
    parts = {}
    for reference in chosen.references(document.value) if depth < _LONGEST_CHAIN else ():
        if (path := _inside(file.parent, reference, found)) and (part := _only_trace(path, chosen)):
            found.append(path)
            parts[reference] = _joined(part, path, chosen, found, depth + 1)
    return chosen.with_parts(document.value, parts)


def _inside(folder: Path, reference: str, taken: Collection[Path]) -> Path | None:
    """Find the file that a reference names. A trace must not make us read outside its own folder."""
    relative = Path(os.path.normpath(reference))
    if relative.anchor or ".." in relative.parts or folder / relative in taken:
        return None
    return folder / relative


def _only_trace(file: Path, chosen: ReferringFormat) -> Document | None:
    """Read a file that holds one trace of this format. Any other is left to be read, or refused, alone."""
    with suppress(InputError):
        if os.path.isfile(file):  # noqa: PTH113 (it raises for no path, however long)
            first, *more = islice(read_documents(file, split_arrays=False), 2)
            return first if not more and chosen.claim(first.value) else None
    return None
