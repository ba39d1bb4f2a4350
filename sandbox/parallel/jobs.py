"""What travels between a run and its workers, local or on a cluster, and the versions they must share."""

import pickle
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

from sandbox.errors import LeakReplayError, RunError, Setting

Submit: TypeAlias = Callable[[bytes], Callable[[], bytes]]
"""Starts a pickled task, and gives a function that waits for its reply."""

WORKERS, SCHEDULER = Setting.of("workers"), Setting.of("scheduler")

OF_RECORDS = ("leakreplay", "Faker", "Jinja2", "python-stdnum")
"""The packages whose version can change a record."""
OF_RESULTS = (*OF_RECORDS, "python-sat")
"""The packages whose version can change any result."""


class WorkerJob:
    """A worker's copy of a pickled function and of the value that all its tasks share.

    It is unpickled at the first task, if the worker has the `wanted` version of each package.
    """

    def __init__(self, pickled: bytes, wanted: tuple[tuple[str, str], ...] = ()) -> None:
        self._pickled, self._wanted = pickled, wanted

    def __reduce__(self) -> tuple[object, ...]:
        """Travel unloaded, so that each worker checks its own versions."""
        return WorkerJob, (self._pickled, self._wanted)

    def perform(self, task: bytes) -> bytes:
        """Run a pickled task, and reply with its result or its error, for `result_of` to read."""
        try:
            function, shared = self._loaded
            return pickle.dumps((function(shared, pickle.loads(task)), None))
        except Exception as error:
            return pickle.dumps((None, _portable(error)))

    @cached_property
    def _loaded(self) -> tuple[Callable[[Any, Any], object], object]:
        for name, version in self._wanted:
            if (found := _version(name)) != version:
                raise RunError(
                    f"a worker has {name} {found}, so its results could differ. "
                    f"Install {name} {version} on every worker."
                )
        try:
            function, shared = pickle.loads(self._pickled)
        except (ImportError, AttributeError) as error:
            raise RunError(
                f"a worker cannot load the job: {error}. Workers need the same version of leakreplay, "
                "and must be able to import any function of your own."
            ) from error
        return function, shared


def result_of(reply: bytes) -> Any:
    """Give the result in a worker's reply, or raise its error."""
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result


def _portable(error: Exception) -> Exception:
    """The error itself if it survives pickling. A traceback does not, so it goes along as a note."""
    if not isinstance(error, LeakReplayError):
        error.add_note("In a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RunError(f"a worker failed: {type(error).__name__}: {error}")
    return error


def versions(packages: tuple[str, ...]) -> dict[str, str]:
    """Look up the installed version of each package."""
    return {name: _version(name) for name in packages}


def _version(name: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        # A checkout runs without being installed.
        return "(not installed)"
