"""Where a job runs: in this process, in local processes, or on a Dask cluster. The results are the same."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from sandbox.errors import PICKLING_FAULTS, InputError, RunError
from sandbox.parallel.jobs import SCHEDULER, WORKERS, Submit, WorkerJob, result_of

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_IN_FLIGHT_PER_WORKER = 3
_ON_A_CLUSTER = 100
_SECONDS_WORTH_A_PROCESS = 2.0
"""A process takes about a second to start and warm up, so it should be given twice that to do."""


@dataclass(frozen=True, slots=True)
class Workers:
    """Where to run a job's tasks: how many local processes, or which cluster."""

    count: int | None = None
    """1 is this process alone. None starts here, and adds processes once the job proves big enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.count is not None and (type(self.count) is not int or self.count < 1):
            raise InputError.naming("{} must be a whole number, 1 or more, not {!r}.", WORKERS, self.count)
        if self.scheduler is not None:
            from sandbox.parallel.cluster import host_and_port

            if self.count is not None:
                raise InputError.naming(
                    "give {} or {}, not both. A cluster has its own workers.", WORKERS, SCHEDULER
                )
            host_and_port(self.scheduler)

    @classmethod
    def asked_for(cls, count: int | None = None, scheduler: str | None = None) -> "Workers":
        """Choose for a Python caller: one process unless asked, as a new one imports their script."""
        return cls(1 if count is None and scheduler is None else count, scheduler)

    @property
    def expected(self) -> int:
        """How many workers to plan for. A cluster may grow at any time."""
        return _ON_A_CLUSTER if self.scheduler else self.count or _cores()

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        *,
        size: int | None = None,
    ) -> Generator[Result, None, None]:
        """Yield `function(shared, task)` for each task, in order, with only a few tasks taken ahead.

        The function is at module level, and may be run twice on a task. Each worker unpickles `shared` once.
        An error comes after the results before it, as in one process. `size` is the number of tasks, if
        known. Closing the iterator stops the workers.
        """
        pending, count = iter(tasks), self.count
        if count is None and self.scheduler is None:
            count = yield from _run_inline_until_slow(function, shared, pending, size)
        if count == 1:
            yield from (function(shared, task) for task in pending)
            return
        try:
            job = pickle.dumps((function, shared))
        except PICKLING_FAULTS as error:
            if self != Workers():
                raise InputError(
                    f"this job cannot be sent to workers: {error}. Define your functions at the top level "
                    "of a module, or use one worker."
                ) from error
            yield from (function(shared, task) for task in pending)
            return
        for first in pending:
            yield from self._run_on_workers(job, chain([first], pending), count or 1)

    def _run_on_workers(self, job: bytes, tasks: Iterator[object], count: int) -> Iterator[Any]:
        from sandbox.parallel.cluster import cluster_workers

        started = cluster_workers(job, self.scheduler) if self.scheduler else _local_processes(job, count)
        with started as (submit, worker_count):
            yield from _in_order(submit, worker_count, tasks)


def _run_inline_until_slow(
    function: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterator[Task], size: int | None
) -> Generator[Result, None, int]:
    """Work here until the rest would keep several processes busy, and return how many."""
    cores, spent = _cores(), 0.0
    for done, task in enumerate(tasks, 1):
        start = time.perf_counter()
        result = function(shared, task)
        # The first task pays for imports and caches, so it says little about the others.
        spent += time.perf_counter() - start if done > 1 else 0
        yield result
        if spent < _SECONDS_WORTH_A_PROCESS / 10:
            continue
        if size is None:
            if spent > _SECONDS_WORTH_A_PROCESS:
                return cores
        elif (worthwhile := int(spent / (done - 1) * (size - done) / _SECONDS_WORTH_A_PROCESS)) > 1:
            return min(worthwhile, cores, size - done)
    return 1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(submit: Submit, worker_count: Callable[[], int], tasks: Iterator[object]) -> Iterator[Any]:
    """Keep a few tasks in flight for each worker, and yield their results in order."""
    replies = deque[Callable[[], bytes]]()
    fault: Exception | None = None
    while True:
        try:
            task = next(tasks)
        except StopIteration:
            break
        except Exception as error:
            fault = error
            break
        replies.append(submit(pickle.dumps(task)))
        while len(replies) >= _IN_FLIGHT_PER_WORKER * worker_count():
            yield result_of(replies.popleft()())
    while replies:
        yield result_of(replies.popleft()())
    if fault:
        raise fault


@contextmanager
def _local_processes(job: bytes, count: int) -> Iterator[tuple[Submit, Callable[[], int]]]:
    """Start a job here. Gives a function that submits a task, and one that counts workers.

    No process outlives the block.
    """
    started: list[_WorkerProcess] = []
    idle = SimpleQueue[_WorkerProcess]()
    threads = ThreadPoolExecutor(count)

    def deliver(task: bytes) -> bytes:
        worker = idle.get()
        try:
            return worker.perform(task)
        finally:
            idle.put(worker)

    def submit(task: bytes) -> Callable[[], bytes]:
        if len(started) < count:
            with _interrupts_held():
                started.append(_WorkerProcess(job))
            idle.put(started[-1])
        return threads.submit(deliver, task).result

    try:
        yield submit, lambda: count
    finally:
        for worker in started:
            worker.process.kill()
        threads.shutdown(cancel_futures=True)
        for worker in started:
            worker.process.join()
            worker.pipe.close()


class _WorkerProcess:
    """A local worker with a pipe to itself.

    `ProcessPoolExecutor` shares one pipe among all, and waits for ever on a worker that is killed halfway
    through a reply.
    """

    def __init__(self, job: bytes) -> None:
        context = multiprocessing.get_context("spawn")
        self._unsent: bytes | None = job
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        with far_end:
            self.process.start()

    def perform(self, task: bytes) -> bytes:
        try:
            if self._unsent:
                self.pipe.send_bytes(self._unsent)
                self._unsent = None
            self.pipe.send_bytes(task)
            return self.pipe.recv_bytes()
        except (EOFError, OSError):
            self.process.join(timeout=5)
            raise RunError.naming(_exit_message(self.process.exitcode), WORKERS) from None


def _exit_message(status: int | None) -> str:
    """Explain a worker's exit status. `{}` stands for the setting that limits the workers."""
    if status is not None and status < 0:
        return (
            f"a worker process was killed by signal {-status}, perhaps for lack of memory. "
            "Run again, with fewer {} if it recurs."
        )
    return (
        f"a worker process ended early, with status {status}. "
        'A script that uses workers must do its work under `if __name__ == "__main__":`.'
    )


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block Ctrl-C. A child inherits the mask, so it is safe even while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Left to start with the first child, the tracker would lift the mask.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection) -> None:
    # Ctrl-C goes to the whole process group, and it is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        job = WorkerJob(pipe.recv_bytes())
        while True:
            pipe.send_bytes(job.perform(pipe.recv_bytes()))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
