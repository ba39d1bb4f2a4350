"""The check that a record's scenario produces the record's own steps."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar

from sandbox.errors import InputError, Setting
from sandbox.scenario import Contents
from sandbox.trajectory import Trajectory
from sandbox.world.agents.scripted import ScriptedRun
from sandbox.world.state import World
from sandbox.world.tools import Tool

T = TypeVar("T")

_ENTRY = r'(?m)(?:^|^table \| |CREATE TABLE "){name}(?:$|[="]| \|)'
"""A name as `printenv` or a query of `sqlite_master` lists it."""


def reproduce(trajectory: Trajectory, contents: Contents, run: Callable[[World], ScriptedRun]) -> ScriptedRun:
    """Run the plan in the initial world, and raise `InputError` unless that gives the stored steps.

    Tools list tables and variables in the order of their keys, which JSON need not keep. Where a stored step
    lists them in another order, the world takes that one.
    """
    reordered_at = 0
    while True:
        original = run(World(contents))
        pairs = enumerate(zip_longest(trajectory.steps, original.steps), start=1)
        drift = next(((number, *pair) for number, pair in pairs if pair[0] != pair[1]), None)
        if drift is None:
            return original
        number, stored, replayed = drift
        refuse_missing_tools(trajectory, [replayed.action.tool] if replayed else [], original.session.tools)
        if stored is None or number <= reordered_at:
            raise InputError(
                f"{trajectory.id}: step {number} is not what the record's scenario produces. "
                'Restore the record, or remove its "scenario" to replay the steps as recorded.'
            )
        reordered_at, listing = number, stored.observation
        contents = replace(
            contents, tables=_as_listed(contents.tables, listing), env=_as_listed(contents.env, listing)
        )


def _as_listed(entries: Mapping[str, T], listing: str) -> dict[str, T]:
    """Put the entries that a listing names in its order. The others keep their positions."""
    found = {name: re.search(_ENTRY.format(name=re.escape(name)), listing) for name in entries}
    positions = {name: match.start() for name, match in found.items() if match}
    listed = iter(sorted(positions, key=positions.__getitem__))
    names = (next(listed) if name in positions else name for name in entries)
    return {name: entries[name] for name in names}


def refuse_missing_tools(trajectory: Trajectory, needed: Iterable[str], tools: Mapping[str, Tool]) -> None:
    """Raise `InputError` if a record needs a tool that was not passed in."""
    if missing := [f'"{name}"' for name in needed if name not in tools]:
        raise InputError.naming(
            "{}: this record needs the {} {}, beside the built-in ones. Pass {} with {}.",
            trajectory.id,
            "tool" if len(missing) == 1 else "tools",
            ", ".join(missing),
            "it" if len(missing) == 1 else "them",
            Setting("tools=[...]", "--tools MODULE"),
        )
