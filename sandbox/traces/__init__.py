"""Reading and rewriting files of traces, and reading files of repairs. Formats are told apart by content."""

from sandbox.files.documents import Document
from sandbox.scenario import FORMAT_VERSION
from sandbox.traces.catalogue import FORMATS
from sandbox.traces.folders import SkippedFile, input_files
from sandbox.traces.native import dump_record, write_records
from sandbox.traces.protocol import (
    Edit,
    EventFormat,
    LinkedFormat,
    LogLink,
    ReferringFormat,
    ScatteredFormat,
    TraceFormat,
    WritableFormat,
)
from sandbox.traces.reading import (
    PendingRecord,
    Trace,
    pending_records,
    read_records,
    read_trace,
    read_traces,
)
from sandbox.traces.repairs import Repair, read_repairs
from sandbox.traces.rewriting import rewrite_traces

__all__ = [
    "FORMATS",
    "FORMAT_VERSION",
    "Document",
    "Edit",
    "EventFormat",
    "LinkedFormat",
    "LogLink",
    "PendingRecord",
    "ReferringFormat",
    "Repair",
    "ScatteredFormat",
    "SkippedFile",
    "Trace",
    "TraceFormat",
    "WritableFormat",
    "dump_record",
    "input_files",
    "pending_records",
    "read_records",
    "read_repairs",
    "read_trace",
    "read_traces",
    "rewrite_traces",
    "write_records",
]
