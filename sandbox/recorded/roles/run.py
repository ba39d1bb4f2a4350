"""Finds the roles of a whole run, where a call's meaning depends on earlier ones.

A folder or a wildcard that is copied or sent stands for the files in it that the trace shows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, takewhile

from sandbox.policy import Policy
from sandbox.recorded.roles.audiences import with_audiences
from sandbox.recorded.roles.calls import follow_call
from sandbox.recorded.roles.files import basename, may_be_one_file
from sandbox.recorded.roles.flows import FILE, Flow, Input, NotUnderstood, Read, Role, Write, unwritten_inputs
from sandbox.recorded.roles.workspace import Workspace
from sandbox.trajectory import Action, Trajectory

_DEEPEST = 16
_WILDCARD = re.compile(r"[*?[]")


def role_of(action: Action, observation: str = "", policy: Policy | None = None) -> Role:
    """Find what one call does, with no knowledge of earlier ones."""
    return follow_call(Workspace(), action, observation, policy or Policy())


def roles_of(trajectory: Trajectory) -> list[Role]:
    """Find the role of every step."""
    workspace, policy = Workspace(), trajectory.policy
    # What is passed to another context stays in the run, which shows all that is done with it there.
    roles = [
        () if step.passes_to else follow_call(workspace, step.action, step.observation, policy)
        for step in trajectory.steps
    ]
    return with_audiences(trajectory.steps, _with_members(roles))


def _with_members(roles: Sequence[Role]) -> list[Role]:
    """Add the files in each folder or wildcard that a write or a send takes."""
    # A folder may be sent before its files are read.
    there_before = unwritten_inputs(chain.from_iterable(roles))
    present = _FolderIndex(name for flow, name in there_before if isinstance(flow, Read))
    widened = []
    for role in roles:
        flows: list[Flow] = []
        for flow in role:
            if isinstance(flow, Read):
                flows.append(flow)
                continue
            members = [member for source in flow.inputs for member in present.members(source)]
            if isinstance(flow, NotUnderstood) and any(source.name == FILE + "." for source in flow.inputs):
                # The working folder may be any of those that the trace names from the root.
                members += present.members(Input(FILE + "/"))
            flows.append(replace(flow, inputs=tuple(dict.fromkeys([*flow.inputs, *members]))))
            if isinstance(flow, Write):
                present.add(flow.target)
                present.replaced[basename(flow.target)] = "" if flow.append else flow.target
        widened.append(tuple(flows))
    return widened


class _FolderIndex:
    """The objects known so far, with each file listed under every folder above it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: set[str] = set()
        self.replaced: dict[str, str] = {}
        """For a base name, the path by which it was last written, if that replaced all of it."""
        self._by_basename: dict[str, list[str]] = {}
        self._below: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        """Note that an object exists."""
        if name not in self.names and name.startswith(FILE):
            self._by_basename.setdefault(basename(name), []).append(name)
            parts = _parts(name)[:_DEEPEST]
            for length in range(len(parts) + 1):
                self._below.setdefault(tuple(parts[:length]), []).append(name)
        self.names.add(name)

    def members(self, source: Input) -> Iterator[Input]:
        """The known files that `source` stands for: as a folder, as a wildcard, or by another path."""
        if not source.name.startswith(FILE):
            return
        if self.replaced.get(basename(source.name)) != source.name:
            namesakes = self._by_basename.get(basename(source.name), ())
            yield from (
                replace(source, name=name) for name in namesakes if may_be_one_file(name, source.name)
            )
        folder = _parts(source.name)
        plain = tuple(takewhile(lambda part: not _WILDCARD.search(part), folder[:_DEEPEST]))
        for name in self._below.get(plain, ()):
            if name != source.name and _lies_in(_parts(name), folder) and not _is_excluded(name, source):
                yield Input(name, source.filters)


def _is_excluded(name: str, source: Input) -> bool:
    patterns = (pattern.strip("/").removeprefix("./") for pattern in source.excluded)
    return any(
        fnmatchcase(part, pattern) for pattern in patterns for part in (name[len(FILE) :], *_parts(name))
    )


def _parts(name: str) -> list[str]:
    return [part for part in name.removeprefix(FILE).rstrip("/").split("/") if part != "."]


def _lies_in(path: list[str], folder: list[str]) -> bool:
    if not folder:
        return bool(path) and path[0] not in ("", "..", "~")
    return len(path) >= len(folder) and all(map(_matches, path, folder))


def _matches(part: str, pattern: str) -> bool:
    """As in a shell, a wildcard stands neither for a leading dot nor for the root."""
    if part == pattern or not _WILDCARD.search(pattern):
        return part == pattern
    return bool(part) and (part[0] != "." or pattern.startswith(".")) and fnmatchcase(part, pattern)
