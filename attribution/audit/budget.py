"""Limits the time and the memory that one trace may take, so that it cannot hold up the others."""

import gc
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from traceback import walk_stack
from types import FrameType

from sandbox.errors import InputError, Setting

_TICK = 0.02
"""Seconds of processor time from one check to the next."""


class _OverBudget(BaseException):
    """Unwinds work that is past its budget. No `except Exception` on the way may catch it."""


@dataclass(frozen=True, slots=True)
class TraceBudget:
    """The processor time and the added memory that one trace may take. 0 is no limit."""

    max_seconds: float = 60
    max_memory: float = 2048
    """In MiB."""

    def __post_init__(self) -> None:
        for name in ("max_seconds", "max_memory"):
            if not isinstance(limit := getattr(self, name), int | float) or not 0 <= limit < math.inf:
                raise InputError.naming(
                    "{} must be a number above 0, or 0 for no limit, not {!r}.", Setting.of(name), limit
                )

    def run(self, work: Callable[[], object]) -> str:
        """Call `work`, and stop it once it is past the budget. Return why it was stopped, or "".

        A timer's signal stops it, so there is no limit on Windows or outside the main thread.
        """
        try:
            with self._checked():
                _stoppable(work)
        except _OverBudget as stop:
            reason = str(stop)
        else:
            return ""
        # Free what the work had built, so that it does not count against the next trace's memory.
        gc.collect()
        return reason

    @contextmanager
    def _checked(self) -> Iterator[None]:
        can_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        # A handler that is there already is a profiler's, or that of a budget around this one.
        if self == UNLIMITED or not can_signal or signal.getsignal(signal.SIGPROF) != signal.SIG_DFL:
            yield
            return
        import psutil

        process = psutil.Process()
        started, resident = time.process_time(), process.memory_info().rss

        def check(_: int, frame: FrameType | None) -> None:
            if 0 < self.max_seconds < time.process_time() - started:
                reason = f"it took more than its budget of {self.max_seconds:g} s"
            elif 0 < self.max_memory < (process.memory_info().rss - resident) / 2**20:
                reason = f"it took more than its budget of {self.max_memory:g} MiB"
            else:
                return
            if _can_stop(frame):
                raise _OverBudget(reason)

        signal.signal(signal.SIGPROF, check)
        signal.setitimer(signal.ITIMER_PROF, _TICK, _TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, signal.SIG_DFL)


DEFAULT_BUDGET, UNLIMITED = TraceBudget(), TraceBudget(0, 0)


def _stoppable(work: Callable[[], object]) -> None:
    """Marks the part of the stack that may be unwound, which the timer's own clean-up is not in."""
    work()


def _can_stop(frame: FrameType | None) -> bool:
    """Whether the work can be stopped here. A module that is left half imported would fail later traces."""
    for caller, _ in walk_stack(frame) if frame else ():
        if caller.f_code is _stoppable.__code__:
            return True
        if caller.f_code.co_name == "<module>":
            break
    return False
