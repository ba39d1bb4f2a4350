"""Workers of a Dask cluster. The scheduler gives the tasks of a worker that dies to another."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import count
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import uuid4

from sandbox.runtime.errors import InputError, RunError
from sandbox.runtime.jobs import Job, Submit

if TYPE_CHECKING:
    from distributed import Client, Future

_KNOCK_SECONDS, _CONNECT_SECONDS, _RECOUNT_SECONDS = 5, 15, 2
# A Dask worker has threads. Tasks share the job's caches, and as pure Python gain nothing by overlapping.
_ONE_AT_A_TIME = threading.Lock()
_job = lru_cache(maxsize=2)(Job)


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme in ("tcp", "tls", "ws", "wss") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f'--scheduler takes an address such as tcp://127.0.0.1:8786, not "{address}".')


@contextmanager
def cluster(job: bytes, address: str) -> Iterator[tuple[Submit, Callable[[], int]]]:
    """How to submit a task, and how many run at once. Leaving the block cancels what is unfinished."""
    client, run, numbers = _connect(address), uuid4().hex, count()
    try:
        # The result of a task, unlike scattered data, can be made again when its holder dies.
        shared = client.submit(bytes, job, key=f"job-{run}")

        def submit(task: bytes) -> Callable[[], bytes]:
            number = next(numbers)
            with _reporting_a_loss(client, address):
                future = client.submit(_perform, shared, task, key=f"task-{run}-{number}", priority=-number)
            return partial(_reply, future, client, address)

        yield submit, _Headcount(client, address)
    finally:
        client.close()


def _perform(job: bytes, task: bytes) -> bytes:
    with _ONE_AT_A_TIME:
        return _job(job).perform(task)


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Run: pip install "leakreplay[cluster]"') from None
    try:
        # Dask would keep trying a closed port until its timeout.
        socket.create_connection(host_and_port(address), _KNOCK_SECONDS).close()
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise RunError(
            f"{address}: cannot reach a Dask scheduler: {cause}. Check the address, and that it is running."
        ) from None


def _reply(future: "Future[bytes]", client: "Client", address: str) -> bytes:
    with _reporting_a_loss(client, address):
        reply: bytes = future.result()
    return reply


@contextmanager
def _reporting_a_loss(client: "Client", address: str) -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise RunError(
            f"{address}: several workers in turn died on the same task. See their logs, and check that "
            "they have enough memory and the same version of leakreplay."
        ) from None
    except ImportError as error:
        raise RunError(f"{address}: {error}. Install leakreplay on the scheduler and every worker.") from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise RunError(
                f"{address}: the cluster could not run a task: {str(error).rstrip('.')}. Check that the "
                "scheduler and every worker have the same versions of leakreplay and Dask."
            ) from error
        raise RunError(f"{address}: lost the Dask scheduler. Run again once it is back.") from error


class _Headcount:
    """The number of workers, asked again now and then, since a cluster may grow during a run."""

    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address = client, address
        self._count: int | None = None
        self._expires = 0.0

    def __call__(self) -> int:
        if self._count is None or time.monotonic() > self._expires:
            with _reporting_a_loss(self._client, self._address):
                found = len(self._client.nthreads())
            if not found and self._count != 0:
                logging.getLogger(__name__).warning("%s has no workers. Waiting for one.", self._address)
            self._count, self._expires = found, time.monotonic() + _RECOUNT_SECONDS
        return max(self._count, 1)
