"""Reading traces from a file, a folder, standard input or memory, whichever formats they are in."""

import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self, TypeAlias, cast

from pydantic_core import PydanticSerializationError, to_jsonable_python

from sandbox.errors import InputError
from sandbox.files.documents import Document, check_depth, scan, too_deep
from sandbox.files.text import STANDARD_INPUT, read_blocks, shown_name
from sandbox.record import Record
from sandbox.traces.catalogue import FORMATS
from sandbox.traces.contents import archived_samples, is_archive, unread_log
from sandbox.traces.folders import OnSkip, SkippedFile, is_folder, trace_files
from sandbox.traces.grouping import Grouper, ValueGroup
from sandbox.traces.ids import SeenIds
from sandbox.traces.native import NativeRecords, template_of
from sandbox.traces.protocol import ScatteredFormat, TraceFormat
from sandbox.traces.refusals import NoTraceError, RefusalError, UnreadLogError, no_trace_in
from sandbox.traces.signs import sign_of_tool_use
from sandbox.traces.subagents import TraceFiles, with_referred
from sandbox.trajectory import Trajectory, UnreadPart

_NATIVE = NativeRecords()

MAX_STEPS = 100_000
"""Tool calls in one trace."""

OnError: TypeAlias = Callable[[InputError], None]


@dataclass(frozen=True, slots=True)
class Trace:
    """A record that was read from a file, with its place and its format."""

    record: Record
    file: str
    where: str
    """For messages: `runs.jsonl:12`."""
    format: str
    """The format's name, such as `records`, `openai-chat` or `spans`."""
    writable: bool
    """Whether a repair can be written back in this format."""


@dataclass(frozen=True, slots=True)
class PendingRecord:
    """A record that may not be parsed yet. It is cheap to keep, and to send to a worker that parses it."""

    content: Record | Document | bytes
    """The record, or the document that holds it, which may be pickled."""
    where: str | None = None
    """Its place in a file, if it came from one."""
    format: TraceFormat = _NATIVE
    default_id: str = ""
    file: str = ""

    @classmethod
    def of(cls, given: "Record | Trace | Self") -> Self:
        """Wrap a record that is in memory."""
        if isinstance(given, Trace):
            return cls(given.record, given.where, file=given.file)
        return cls(given) if isinstance(given, Record) else given

    @property
    def size(self) -> int:
        """Roughly, its size in bytes."""
        if isinstance(self.content, bytes):
            return len(self.content)
        return sum(len(step.observation) for step in self.record().trajectory.steps)

    def packed(self) -> Self:
        """Return it with its document pickled, which takes far less memory and is sent as it is."""
        if isinstance(self.content, Document):
            return replace(self, content=pickle.dumps(self.content))
        return self

    def record(self) -> Record:
        """Return the record, parsing it on each call if need be, or raise `InputError`."""
        if isinstance(self.content, Record):
            return self.content
        document = pickle.loads(self.content) if isinstance(self.content, bytes) else self.content
        record = _read(self.format, document)
        return _completed(record, document.where, self.format, self.default_id, damaged=False)

    def trace(self, file: Path | None = None) -> Trace:
        """Return the record as a trace of the file that it was found in, or raise `InputError`."""
        name = str(file or self.file)
        writable = hasattr(self.format, "rewrite") and not hasattr(self.format, "split")
        return Trace(self.record(), name, self.where or name, self.format.name, writable)


def read_traces(
    path: Path | str,
    on_error: OnError | None = None,
    *,
    formats: Sequence[TraceFormat] = FORMATS,
    on_skip: OnSkip | None = None,
) -> Iterator[Trace]:
    """Read every trace of a file, a folder, or for `-` standard input, one at a time. Ids may repeat.

    With `on_error`, each bad line or file goes to it and the rest are read. Without it, the first is raised.
    `on_skip` is told of each file in a folder that holds no trace. One that shows tool use is a bad file.
    """
    for pending in _reporting(_find_under(path, formats, on_skip), on_error):
        try:
            trace = pending.trace()
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
        else:
            yield trace


def read_records(path: Path | str, *, formats: Sequence[TraceFormat] = FORMATS) -> Iterator[Record]:
    """Read the record of each trace, one at a time. No two may have one id."""
    with closing(SeenIds()) as seen:
        for trace in read_traces(path, formats=formats):
            seen.add_new(trace.record.id, trace.where)
            yield trace.record


def pending_records(
    source: Path | str | Iterable[Record | Trace | PendingRecord],
    formats: Sequence[TraceFormat] = FORMATS,
    *,
    on_error: OnError | None = None,
    on_skip: OnSkip | None = None,
) -> Iterator[PendingRecord]:
    """Yield the records of a path or a collection, leaving to the caller what parsing can wait.

    The callbacks are those of `read_traces`. A fault that only parsing finds is raised by that record alone.
    """
    if isinstance(source, Path | str):
        return (pending.packed() for pending in _reporting(_find_under(source, formats, on_skip), on_error))
    return map(PendingRecord.of, source)


def find_records(
    blocks: Iterator[str], file: Path, grouper: Grouper, folder: Path | None = None
) -> Iterator[tuple[PendingRecord, ValueGroup] | InputError]:
    """Find each record in the text of one file, with the values that hold it.

    A trace without an id is named after its file, as seen from `folder`, and its position: `runs.jsonl#3`.
    """
    return _records_among(scan(blocks, shown_name(file)), file, grouper, folder)


def record_on_line(line: str, number: int, file: Path, grouper: Grouper) -> PendingRecord:
    """Find the record on one line of a shard, as reading its folder would, or raise `InputError`."""
    values = scan(iter([line]), shown_name(file), first_line=number)
    found = next(_records_among(values, file, grouper, file.parent, number - 1))
    if isinstance(found, InputError):
        raise found
    return found[0]


def _records_among(
    values: Iterable[Document | InputError],
    file: Path,
    grouper: Grouper,
    folder: Path | None,
    position: int = 0,
) -> Iterator[tuple[PendingRecord, ValueGroup] | InputError]:
    """Find each record among the values of one file. All reading goes through here."""
    name = "stdin" if str(file) == STANDARD_INPUT else file.name
    label = file.relative_to(folder).as_posix() if folder else name
    for group in grouper.groups(values):
        if isinstance(group, InputError):
            position += 1
            yield group
        elif group.kind == "whole":
            position += 1
            document = group.document
            yield (
                PendingRecord(document, document.where, group.format(), f"{label}#{position}", str(file)),
                group,
            )
        else:
            faults, records = _salvage(group)
            yield from faults
            position += len(faults)
            lost = group.faults + len(faults)
            if records and group.kind == "events":
                # A fault among its events is no trace of its own, so it does not count.
                position -= lost
            for record, where, chosen in records:
                position += 1
                gapped = _with_torn_lines(record, group)
                try:
                    whole = _completed(gapped, where, chosen, f"{label}#{position}", damaged=lost > 0)
                except InputError as error:
                    yield error
                else:
                    yield PendingRecord(whole, where, chosen, file=str(file)), group


def _find_under(
    path: Path | str, formats: Sequence[TraceFormat], on_skip: OnSkip | None
) -> Iterator[PendingRecord | InputError]:
    """Find the records of every file that a path stands for. A file that cannot be read is one fault."""
    grouper, folder = Grouper(formats), Path(path) if is_folder(path) else None
    skipped: list[SkippedFile] = []
    try:
        listed = trace_files(path, formats, skipped.append)
    except NoTraceError:
        listed = []
    except InputError as error:
        yield error
        return
    has_logs = False
    for files in listed:
        found = _find_in(files, grouper, folder)
        first = list(islice(found, 1))
        if folder and first and isinstance(refused := first[0], RefusalError):
            first += islice(found, 1)
            if len(first) == 1 and isinstance(refused, NoTraceError):
                skipped.append(SkippedFile(files.file, f"it holds no trace, but {refused.looks_like}"))
                continue
            if len(first) == 1 and refused.shows_tool_use:
                first = [UnreadLogError(str(refused))]
        has_logs = True
        yield from chain(first, found)
    unread = list(_unread_logs(skipped, on_skip))
    yield from unread if unread or has_logs else [no_trace_in(path)]


def _unread_logs(skipped: Iterable[SkippedFile], on_skip: OnSkip | None) -> Iterator[InputError]:
    """Yield a fault for each file that shows tool use, and tell `on_skip` of the others."""
    for each in skipped:
        if unread := unread_log(each.file):
            yield unread
        elif on_skip:
            on_skip(each)


def _find_in(
    files: TraceFiles, grouper: Grouper, folder: Path | None
) -> Iterator[PendingRecord | InputError]:
    try:
        for found in _records_among(_values(files, grouper.formats), files.file, grouper, folder):
            yield found if isinstance(found, InputError) else found[0]
    except InputError as error:
        yield error


def _values(files: TraceFiles, formats: Sequence[TraceFormat]) -> Iterator[Document | InputError]:
    if is_archive(files.file):
        yield from archived_samples(files.file)
        return
    if files.referred and (joined := with_referred(files.file, formats)):
        yield joined
        return
    for file in (files.file, *files.subagents):
        with closing(read_blocks(file)) as blocks:
            yield from scan(blocks, shown_name(file))


def _reporting(
    found: Iterable[PendingRecord | InputError], on_error: OnError | None
) -> Iterator[PendingRecord]:
    for each in found:
        if not isinstance(each, InputError):
            yield each
        elif on_error is None:
            raise each
        else:
            on_error(each)


_Parsed: TypeAlias = list[tuple[Record, str, TraceFormat]]
"""Records as their format read them, each with its place."""


def _salvage(group: ValueGroup) -> tuple[list[InputError], _Parsed]:
    """Parse events or pieces. If some are bad, return their faults and what the rest hold."""
    found = _parse(group)
    if not isinstance(found, InputError):
        return [], found
    if isinstance(found, NoTraceError):
        return [found], []
    if group.kind == "events" and (len(group.parts) == 1 or group.parts[0].array is not None):
        return [found], []
    faults, good = [], []
    for part in group.parts:
        if isinstance(alone := _parse(replace(group, parts=[part])), InputError):
            # Read alone, an event is the first of a list that the file does not have.
            faults.append(InputError(str(alone).replace(": [0]:", ":", 1)))
        else:
            good.append(part)
    if not good or isinstance(rest := _parse(replace(group, parts=good)), InputError):
        return [found], []
    return faults, rest


def _parse(group: ValueGroup) -> _Parsed | InputError:
    try:
        chosen = group.format()
        documents = (
            [group.document] if group.kind == "events" else cast("ScatteredFormat", chosen).split(group.parts)
        )
        return [(_read(chosen, document), document.where, chosen) for document in documents]
    except InputError as error:
        return error
    except RecursionError:
        return too_deep(group.document.where)


def _read(chosen: TraceFormat, document: Document) -> Record:
    """Let a format read a document. Whatever goes wrong is a fault of that document, and spoils no other."""
    where = f'{document.where}: the format "{chosen.name}"'
    try:
        record = chosen.read(document)
    except (InputError, MemoryError):
        raise
    except RecursionError:
        raise too_deep(document.where) from None
    except Exception as error:
        # The error's own text may quote a secret.
        raise InputError(f"{where} raised {type(error).__name__} on reading this.") from error
    if not isinstance(record, Record):
        raise InputError(f"{where} returned a {type(record).__name__}. Return a sandbox.Record.")
    if [step.number for step in record.trajectory.steps] != list(record.trajectory.numbers):
        raise InputError(f"{where} gave steps out of order. Number them 1, 2, 3 and so on.")
    trajectory = record.trajectory
    if trajectory.steps or trajectory.blind_spots or record.scenario:
        return record
    if not (sign := sign_of_tool_use(document.value)):
        return record
    unread = f"it shows signs of tool use ({sign}), but no call was read as {chosen.name}"
    return replace(record, trajectory=replace(trajectory, blind_spots=(unread,)))


def _with_torn_lines(record: Record, group: ValueGroup) -> Record:
    """Note the gap that torn lines leave. What they still show may be the source of a value."""
    if not (torn := group.torn):
        return record
    run, more = record.trajectory, f", like {len(torn) - 1:,} more" * (len(torn) > 1)
    gap = f"line {torn[0].where.rpartition(':')[2]} of the log is cut short or is not JSON{more}"
    unread = (*run.unread, *(UnreadPart("a torn line", text) for text in group.torn_texts))
    return replace(record, trajectory=replace(run, blind_spots=(*run.blind_spots, gap), unread=unread))


def _completed(record: Record, where: str, read_by: TraceFormat, default_id: str, *, damaged: bool) -> Record:
    """Check a record against the limits, and fill in what its format left open."""
    trajectory = record.trajectory
    if len(trajectory.steps) > MAX_STEPS:
        raise InputError(
            f"{where}: this trace has {len(trajectory.steps):,} steps, and the limit is "
            f"{MAX_STEPS:,}. Split it."
        )
    if isinstance(read_by, NativeRecords):
        return record  # It leaves nothing open: an empty template is meant.
    # Arguments may have been JSON inside a string, which the check of the file did not see.
    for step in trajectory.steps:
        check_depth(step.action.args, f"{where}: the arguments of step {step.number}")
    unread = ("part of the file could not be read",) if damaged else ()
    trajectory = replace(
        trajectory, id=trajectory.id or default_id, blind_spots=(*trajectory.blind_spots, *unread)
    )
    return replace(record, trajectory=trajectory, template=record.template or template_of(trajectory.task))


def read_trace(value: object, *, formats: Sequence[TraceFormat] = FORMATS, name: str = "trace") -> Trace:
    """Read one trace, in any format: JSON values, JSON text, an SDK's objects, a record or a trajectory.

    `name` is what messages call it, and what a trace without an id is named after.

    Raises:
        InputError: The value is in none of the formats, or holds several traces.
    """
    if isinstance(value, Trace):
        return value
    if isinstance(value, Record | Trajectory):
        return PendingRecord(value if isinstance(value, Record) else Record(value), name, file=name).trace()
    traces = []
    for found in find_records(iter([_json_text(value, name) + "\n"]), Path(name), Grouper(formats)):
        if isinstance(found, InputError):
            raise found
        traces.append(found[0].trace())
    if len(traces) != 1:
        raise InputError(f"{name}: this holds {len(traces):,} traces. Pass one at a time.")
    return traces[0]


def _json_text(value: object, name: str) -> str:
    if isinstance(value, Path) or (isinstance(value, str) and not value.lstrip().startswith(("[", "{"))):
        raise InputError(f"{name}: this is not JSON. Pass the messages, or read a file with read_traces.")
    try:
        text = value.decode() if isinstance(value, bytes) else value
        text = text if isinstance(text, str) else json.dumps(value, default=_plain)
    except (TypeError, ValueError, RecursionError, PydanticSerializationError) as error:
        # The error's own text may quote a secret.
        raise InputError(
            f"{name}: this cannot be turned into JSON ({type(error).__name__}). "
            "Pass lists and dicts, pydantic models or dataclasses."
        ) from error
    if text.strip() == "[]":
        raise InputError(f"{name}: this list is empty. Pass at least one message.")
    return text


def _plain(value: object) -> object:
    """Turn the outermost level of an object into what `json` can write."""
    if dump := getattr(value, "model_dump", None):
        return dump(by_alias=True, exclude_none=True, warnings=False)
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    return to_jsonable_python(value, bytes_mode="base64")
