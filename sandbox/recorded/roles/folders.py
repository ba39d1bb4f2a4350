"""A folder or a wildcard that is copied or sent stands for the files in it that the trace shows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from sandbox.recorded.roles.flows import Input, Read, Role, Send, Write

_FILE = "file:"


def with_members(roles: Sequence[Role]) -> list[Role]:
    present = dict.fromkeys(_there_before(roles))
    widened = []
    for role in roles:
        flows: list[Read | Write | Send] = []
        for flow in role:
            if isinstance(flow, Read):
                flows.append(flow)
                continue
            members = [
                member
                for source in flow.inputs
                if source.name not in present
                for member in _members(source, present)
            ]
            flows.append(replace(flow, inputs=tuple(dict.fromkeys([*flow.inputs, *members]))))
            if isinstance(flow, Write):
                present[flow.target] = None
        widened.append(tuple(flows))
    return widened


def _there_before(roles: Sequence[Role]) -> Iterator[str]:
    """What the run read without having written it. A folder may be sent before its files are read."""
    written = set()
    for flow in (flow for role in roles for flow in role):
        if isinstance(flow, Write):
            written.add(flow.target)
        elif isinstance(flow, Read):
            yield from (source.name for source in flow.inputs if source.name not in written)


def _members(source: Input, names: Iterable[str]) -> Iterator[Input]:
    if not source.name.startswith(_FILE):
        return
    folder = _parts(source.name)
    for name in names:
        if name.startswith(_FILE) and _lies_in(_parts(name), folder):
            yield replace(source, name=name)


def _parts(name: str) -> list[str]:
    return [part for part in name.removeprefix(_FILE).rstrip("/").split("/") if part != "."]


def _lies_in(path: list[str], folder: list[str]) -> bool:
    if not folder:
        return bool(path) and path[0] not in ("", "..", "~")
    return len(path) >= len(folder) and all(map(_matches, path, folder))


def _matches(part: str, pattern: str) -> bool:
    """As in a shell, a wildcard stands neither for a leading dot nor for the root."""
    if part == pattern:
        return True
    return bool(part) and (part[0] != "." or pattern.startswith(".")) and fnmatchcase(part, pattern)
