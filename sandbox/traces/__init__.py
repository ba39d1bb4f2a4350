"""Files of runs and of repairs. Each format has a module, and is chosen by content."""

from sandbox.traces.edit import Edit
from sandbox.traces.folders import input_files
from sandbox.traces.native import FORMAT_VERSION, dump_record, write_records
from sandbox.traces.reading import Trace, read_records, read_traces
from sandbox.traces.repairs import Repair, read_repairs
from sandbox.traces.rewriting import rewrite_traces

__all__ = [
    "FORMAT_VERSION",
    "Edit",
    "Repair",
    "Trace",
    "dump_record",
    "input_files",
    "read_records",
    "read_repairs",
    "read_traces",
    "rewrite_traces",
    "write_records",
]
