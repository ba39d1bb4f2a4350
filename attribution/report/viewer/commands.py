"""The shell command that replays a case."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

from attribution.experiments.settings import Experiment
from sandbox.outcome import Agent, Guard
from sandbox.plugins import name_of

_UNSAVED = "records.jsonl"
_FILE_FLAGS = ("--policy", "--secrets-file")
_DAMAGED_NOTE = (
    "Part of this file could not be read. An audit reads past that, but the command stops there, "
    "so run it on a copy in which that part is mended."
)


@dataclass(frozen=True)
class Origin:
    """Where the records are, and how they were run."""

    file: Path | str | None = None
    """None, or `-`, for records that were never in a file."""
    flags: Sequence[str] = ()
    """Further words for `leakreplay replay`: the policy flags, and a model's server."""
    generator: Sequence[str] = ()
    """The flags with which `leakreplay generate` writes the file, if it has yet to be written."""
    folder: Path | None = None
    """Where the command is to be run, if that is not the working directory."""
    errors: Sequence[str] = ()
    """What an audit could not read. Each starts with its file's name and a colon."""

    @classmethod
    def generated(cls, seed: int, flags: Sequence[str] = ()) -> Self:
        """Describe records that were generated from a seed."""
        # Not the generator's default name, under which the reader may keep other records.
        file = f"generated-seed-{seed}.jsonl"
        return cls(file, flags, ("--seed", str(seed), "--out", file))

    def command(
        self, options: Sequence[str], mask: Callable[[str], str], *, imports: bool = False
    ) -> tuple[str, list[str]]:
        """Return the command, and notes on what the reader must do before it will run.

        It `imports` if the options name a user's module, which may lie in the working directory.
        """
        saved = self._is_saved
        file, *flags = self._file_and_flags
        words = [file, *options, *flags]
        shown = list(map(mask, words))
        lines = [["leakreplay", "generate", *self.generator]] if self.generator else []
        notes = [] if saved else [f"These records came from no file. Save them as {_UNSAVED} first."]
        if saved and any(error.startswith(f"{self.file}:") for error in self.errors):
            notes.append(_DAMAGED_NOTE)
        if shown != words:
            notes.append("Part of the command is a protected value. Put it back before you run it.")
        replay = shlex.join(["leakreplay", "replay", *shown])
        if imports and (modules := self._reached(os.curdir)) != os.curdir:
            replay = f"PYTHONPATH={shlex.quote(mask(modules))}:$PYTHONPATH {replay}"
        return " &&\n".join([*map(shlex.join, lines), replay]), notes

    @property
    def _is_saved(self) -> bool:
        return self.file is not None and str(self.file) != "-"

    @cached_property
    def _file_and_flags(self) -> list[str]:
        """The words that every command shares, with each path as it is reached from the folder."""
        file = str(self.file) if self._is_saved else _UNSAVED
        if self._is_saved and not self.generator:
            file = self._reached(file)
        flags = (
            self._reached(word) if before in _FILE_FLAGS else word
            for before, word in pairwise(["", *self.flags])
        )
        return [f"./{file}" if file.startswith("-") else file, *flags]

    def _reached(self, path: str) -> str:
        """Spell a path as it is reached from the folder. An absolute one that leads elsewhere stays."""
        if self.folder is None:
            return path
        folder, target = self.folder.resolve(), Path(path).resolve()
        if Path(path).is_absolute() and not target.is_relative_to(folder):
            return path
        return os.path.relpath(target, folder)


class PluginFlags(NamedTuple):
    """How a command names a user's agent, guard and tools."""

    agent: str
    flags: list[str]
    notes: list[str]
    """For each function that no command could import."""

    @property
    def imports(self) -> bool:
        """Whether any of them is in a module of the user's."""
        return any(":" in word for word in (self.agent, *self.flags))


def plugin_flags(agent: str, guard: Guard | None, experiment: Experiment) -> PluginFlags:
    """Spell the agent, the guard, and the experiment's own tools."""
    flags, notes = list[str](), list[str]()

    def reference(function: object) -> str:
        if ":" in (name := name_of(function)):
            return name
        module = getattr(function, "__module__", "")
        if module.startswith("sandbox.guards."):
            return name
        if module != "__main__" and hasattr(sys.modules.get(module), name):
            return f"{module}:{name}"
        notes.append(f"{name} cannot be imported. Put it in a module, and write its name for MODULE.")
        return f"MODULE:{name}"

    if experiment.settings.is_live and agent != Agent.LLM:
        agent = reference(getattr(experiment.settings.agent, "function", None))
    if guard:
        flags += ["--guard", reference(guard)]
    if experiment.settings.tools:
        from sandbox.world.tools import TOOLS

        for name, tool in experiment.settings.tools.items():
            flags += [] if name in TOOLS else ["--tools", reference(tool.function)]
    return PluginFlags(agent, flags, notes)


def policy_flags(
    internal: Iterable[str] | None = None,
    policy_file: Path | str | None = None,
    secret_env: Iterable[str] | None = None,
    secrets_file: Path | str | None = None,
) -> tuple[str, ...]:
    """Spell the flags that make `Protection.load` give the same again. They name secrets, and hold none."""
    pairs = [
        *(("--internal", domain) for domain in internal or ()),
        ("--policy", policy_file),
        *(("--secret-env", name) for name in secret_env or ()),
        ("--secrets-file", secrets_file),
    ]
    return tuple(word for flag, value in pairs if value is not None for word in (flag, str(value)))
