"""Wording the refusal of a value that no format reads: what it looks like, and what is read."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.traces.history import HistoryFormat
from sandbox.traces.messages import body_of, entries_of, is_item, objects
from sandbox.traces.native import NativeRecords
from sandbox.traces.protocol import TraceFormat
from sandbox.traces.signs import nested_objects, sign_of_tool_use

SEAL_FORMAT = "leakreplay-seal"
_SHOWN_FIELDS = 6
_PLAIN_NAME = re.compile(r"[A-Za-z$][A-Za-z_.$-]{0,29}")
"""Any other key could be a secret."""


class RefusalError(InputError):
    """Valid JSON that is in none of the formats."""

    looks_like = ""
    shows_tool_use = False
    array: int | None = None
    """As in `Document`."""


class NoTraceError(RefusalError):
    """JSON that shows no sign of being a run at all, such as a settings file. A folder scan skips it."""


class UnreadLogError(InputError):
    """A file in a folder that shows tool use and was not read. An audit cannot tell whether it leaked."""


def refusal(document: Document, formats: Sequence[TraceFormat]) -> RefusalError:
    """Make the error for a value that is in none of the formats. It quotes names of fields, and no values."""
    if body_of(document.value).get("format") == SEAL_FORMAT:
        # It names tools and arguments, and is still no log.
        seal = NoTraceError(
            f"{document.where}: this is a repair's seal, not a trace. Give it to guard --seal."
        )
        seal.looks_like, seal.shows_tool_use, seal.array = "a repair's seal", False, document.array
        return seal
    shape, sign = _shape(document.value), sign_of_tool_use(document.value)
    names = ", ".join(sorted({each.name for each in formats}))
    message = (
        f"{document.where}: this is not a trajectory in a known format. It is {shape}"
        f"{f', with signs of tool use ({sign})' if sign else ''}. "
        f"Convert it to one of the formats that are read: {names}."
    )
    talks = any("role" in each or "messages" in each for each in nested_objects(document.value))
    error = RefusalError(message) if sign or talks else NoTraceError(message)
    error.looks_like, error.shows_tool_use, error.array = shape, bool(sign), document.array
    return error


def no_trace_in(folder: Path | str) -> NoTraceError:
    """Make the error for a folder in which every file was skipped."""
    return NoTraceError(f"{folder}: this folder holds no trace. Check the path, or name a file to see why.")


def is_lookalike(value: object, claimant: TraceFormat) -> bool:
    """Say whether a weak claim rests on one common name alone, such as `messages` or `steps`.

    That format's reader would tell the user to add fields to something that was never meant to have them.
    """
    if isinstance(claimant, NativeRecords):
        names = body_of(value).keys()
        # A line of an audit's own output names the trace that it is about.
        is_finding = "verdict" in names and "steps" not in names
        return is_finding or names.isdisjoint(("trajectory_id", "task_description"))
    entries = objects(entries_of(value)) if isinstance(claimant, HistoryFormat) else []
    return bool(entries) and not any("role" in entry or is_item(entry) for entry in entries)


def _shape(value: object) -> str:
    if isinstance(value, dict):
        inner = objects(entries_of(value))
        return f"an object with {_fields(value)}" + (
            f", whose first entry has {_fields(inner[0])}" if inner else ""
        )
    if not isinstance(value, list):
        return "text" if isinstance(value, str) else "a single value"
    if value and isinstance(value[0], dict):
        return f"a series of objects, the first with {_fields(value[0])}"
    return "a list of something other than objects" if value else "an empty list"


def _fields(fields: Mapping[str, object]) -> str:
    names = [f'"{name}"' if _PLAIN_NAME.fullmatch(name) else "…" for name in list(fields)[:_SHOWN_FIELDS]]
    return ", ".join(names) + (" and more" if len(fields) > _SHOWN_FIELDS else "") or "no fields"
