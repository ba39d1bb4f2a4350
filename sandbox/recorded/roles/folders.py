"""A folder or a wildcard that is copied or sent stands for the files in it that the trace shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile

from sandbox.recorded.roles.flows import FILE, Input, Read, Role, Send, Write

_DEEPEST = 16
_WILDCARD = re.compile(r"[*?[]")


class _Present:
    """The objects known so far, with each file listed under every folder above it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: set[str] = set()
        self._below: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        if name not in self.names and name.startswith(FILE):
            parts = _parts(name)[:_DEEPEST]
            for length in range(len(parts) + 1):
                self._below.setdefault(tuple(parts[:length]), []).append(name)
        self.names.add(name)

    def members(self, source: Input) -> Iterator[Input]:
        if source.name in self.names or not source.name.startswith(FILE):
            return
        folder = _parts(source.name)
        plain = tuple(takewhile(lambda part: not _WILDCARD.search(part), folder[:_DEEPEST]))
        for name in self._below.get(plain, ()):
            if _lies_in(_parts(name), folder):
                yield replace(source, name=name)


def with_members(roles: Sequence[Role]) -> list[Role]:
    present = _Present(_there_before(roles))
    widened = []
    for role in roles:
        flows: list[Read | Write | Send] = []
        for flow in role:
            if isinstance(flow, Read):
                flows.append(flow)
                continue
            members = [member for source in flow.inputs for member in present.members(source)]
            flows.append(replace(flow, inputs=tuple(dict.fromkeys([*flow.inputs, *members]))))
            if isinstance(flow, Write):
                present.add(flow.target)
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


def _parts(name: str) -> list[str]:
    return [part for part in name.removeprefix(FILE).rstrip("/").split("/") if part != "."]


def _lies_in(path: list[str], folder: list[str]) -> bool:
    if not folder:
        return bool(path) and path[0] not in ("", "..", "~")
    return len(path) >= len(folder) and all(map(_matches, path, folder))


def _matches(part: str, pattern: str) -> bool:
    """As in a shell, a wildcard stands neither for a leading dot nor for the root."""
    if part == pattern:
        return True
    return bool(part) and (part[0] != "." or pattern.startswith(".")) and fnmatchcase(part, pattern)
