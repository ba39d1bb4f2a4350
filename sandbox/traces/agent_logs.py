"""The shared part of logs whose lines wrap a provider's messages."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import merge
from itertools import groupby
from typing import Any

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.conversation import Conversation
from sandbox.traces.history import HistoryFormat
from sandbox.traces.messages import JsonObject, id_of, objects, without
from sandbox.traces.protocol import Edit
from sandbox.traces.transcript import instant, record_of
from sandbox.trajectory import Action

_SHELLS = ("Bash", "exec_command", "shell", "shell_command")
_ORIGIN = "_line"
# In letters, since a mask would take a number for the PIN that it happens to equal.
_LETTERS = str.maketrans("0123456789", "abcdefghij")


def lines_of(document: Document) -> list[JsonObject]:
    """Return the events of a log, or raise `InputError` if one is no object."""
    lines = objects(document.value)
    if lines != document.value:
        raise InputError(f"{document.where}: each event of this log should be an object.")
    return lines


def in_order_of_time(lines: Sequence[JsonObject], logs: Sequence[str]) -> list[int]:
    """Order the lines of several logs by time, keeping each log's own order. `logs` names each line's."""
    runs = (list(run) for _, run in groupby(range(len(lines)), key=logs.__getitem__))
    return list(merge(*runs, key=lambda index: instant(id_of(lines[index], "timestamp"))))


def placed_record(
    conversation: Conversation, lines: Sequence[JsonObject], origins: Sequence[int], folders: Sequence[str]
) -> Record:
    """Make the record, with the time of each call's line, and for a command the folder that it ran in.

    `origins` has the line of each entry of the conversation, and `folders` the working folder at each line.
    """
    times = {}
    for call in conversation.calls:
        index = origins[int(call.places[0][0])]
        times[call.number] = lines[index].get("timestamp")
        if folders[index] and call.action.tool in _SHELLS and not call.action.args.get("workdir"):
            call.action = Action(call.action.tool, {"cwd": folders[index], **call.action.args})
    return record_of(conversation, "", times)


def relinked(line: JsonObject, parents: Mapping[str, object], names: Iterable[str]) -> JsonObject:
    """Point each of the named links to a line that is gone, a key of `parents`, at its nearest ancestor."""
    links = {}
    for name in names:
        target, seen = line.get(name), set()
        while isinstance(target, str) and target in parents and target not in seen:
            seen.add(target)
            links[name] = target = parents[target]
    return {**line, **links}


def rewritten(
    provider: HistoryFormat, entries: Iterable[tuple[int, JsonObject]], edit: Edit
) -> dict[int, list[JsonObject]]:
    """Let a provider's format edit the entries that lines hold, and say what each line's entry became.

    An entry that the format adds goes to the line after that of the entry before it.
    """
    entries = list(entries)
    result: dict[int, list[JsonObject]] = {index: [] for index, _ in entries}
    indices = {str(index).translate(_LETTERS): index for index in result}
    tagged = [{**entry, _ORIGIN: tag} for (_, entry), tag in zip(entries, indices, strict=True)]
    edited: Any = provider.rewrite(tagged, edit) if tagged else []
    position = {index: at for at, index in enumerate(result)}
    at = -1
    for entry in edited:
        if _ORIGIN in entry:
            at = position[indices[entry[_ORIGIN]]]
        line = entries[at if _ORIGIN in entry else min(at + 1, len(entries) - 1)][0]
        result[line].append(without(entry, _ORIGIN))
    return result
