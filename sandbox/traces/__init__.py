"""Files of runs and of repairs. Each format has a module, and is chosen by content."""

from sandbox.traces.formats import read_records
from sandbox.traces.native import FORMAT_VERSION, dump_record, write_records
from sandbox.traces.repairs import Repair, read_repairs

__all__ = ["FORMAT_VERSION", "Repair", "dump_record", "read_records", "read_repairs", "write_records"]
