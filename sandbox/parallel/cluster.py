"""Workers of a Dask cluster, over a connection that fails with one message and never waits for ever.

The scheduler gives the tasks of a worker that dies to another.
"""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import uuid4

from sandbox.errors import InputError, RunError
from sandbox.parallel.jobs import OF_RESULTS, SCHEDULER, Submit, WorkerJob, versions

if TYPE_CHECKING:
    from distributed import Client, Future

_PORT_SECONDS, _CONNECT_SECONDS, _CLOSE_SECONDS = 5, 15, 3
_RECOUNT_SECONDS, _SILENCE_SECONDS = 2, 60
# A Dask worker has threads. Tasks share the job's caches, and as pure Python gain nothing by overlapping.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def cluster_workers(job: bytes, address: str) -> Iterator[tuple[Submit, Callable[[], int]]]:
    """Start a job on a cluster. Gives a function that submits a task, and one that counts workers.

    Leaving the block cancels what is unfinished.
    """
    with _connected(address) as client:
        run = _ClusterRun(client, address, job)
        yield run.submit, run.worker_count


class _ClusterRun:
    def __init__(self, client: "Client", address: str, job: bytes) -> None:
        self._client, self._address = client, address
        self._name, self._numbers = uuid4().hex, count()
        self._workers: int | None = None
        self._recount_at = 0.0
        wanted = tuple(versions(OF_RESULTS).items())
        with self._reporting_a_loss():
            # The result of a task, unlike scattered data, can be made again when its holder dies.
            # Dask drops it when the run ends, and the loaded job with it.
            self._job = client.submit(WorkerJob, job, wanted, key=f"job-{self._name}")

    def submit(self, task: bytes) -> Callable[[], bytes]:
        number = next(self._numbers)
        with self._reporting_a_loss():
            future = self._client.submit(
                _perform, self._job, task, key=f"task-{self._name}-{number}", priority=-number
            )
        return partial(self._reply, future)

    def worker_count(self) -> int:
        """Count the workers, afresh now and then, since a cluster may grow during a run."""
        if time.monotonic() > self._recount_at:
            with self._reporting_a_loss():
                found = len(self._client.nthreads(callback_timeout=_SILENCE_SECONDS))
            if not found and self._workers != 0:
                logging.getLogger(__name__).warning("%s has no workers. Waiting for one.", self._address)
            self._workers, self._recount_at = found, time.monotonic() + _RECOUNT_SECONDS
        return self._workers or 1

    def _reply(self, future: "Future[bytes]") -> bytes:
        """Wait for a task, for as long as the scheduler still answers."""
        while True:
            with self._reporting_a_loss(), suppress(TimeoutError):
                # Fetching a finished result must not be cut short for being slow.
                reply: bytes = future.result(_SILENCE_SECONDS if future.done() else _RECOUNT_SECONDS)
                return reply
            self.worker_count()

    @contextmanager
    def _reporting_a_loss(self) -> Iterator[None]:
        from distributed import KilledWorker

        address = self._address
        try:
            yield
        except RunError:
            raise
        except KilledWorker:
            raise RunError(
                f"{address}: several workers in turn died on the same task. See their logs, and check that "
                "they have enough memory and the same version of leakreplay."
            ) from None
        except ImportError as error:
            raise RunError(
                f"{address}: {error}. Install leakreplay on the scheduler and every worker."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise RunError(
                    f"{address}: the cluster could not run a task: {str(error).rstrip('.')}. Check that the "
                    "scheduler and every worker have the same versions of leakreplay and Dask."
                ) from error
            raise RunError(f"{address}: lost the Dask scheduler. Run again once it is back.") from error


def _perform(job: WorkerJob, task: bytes) -> bytes:
    with _ONE_AT_A_TIME:
        return job.perform(task)


def host_and_port(address: str) -> tuple[str, int]:
    """Parse the address of a scheduler."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme in ("tcp", "tls", "ws", "wss") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError.naming('{} takes an address such as tcp://127.0.0.1:8786, not "{}".', SCHEDULER, address)


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    with _unlogged("distributed.client"), _unlogged("distributed.batched"):
        client = _connect(address)
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)
            # Otherwise it would try again, for longer, when it is collected.
            client.status = "closed"


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError.naming('{} needs Dask. Run: pip install "leakreplay[cluster]"', SCHEDULER) from None
    try:
        # Dask would keep trying a closed port until its timeout.
        socket.create_connection(host_and_port(address), _PORT_SECONDS).close()
        # In a thread, since a notebook already runs a loop in this one.
        with ThreadPoolExecutor(1) as aside:
            aside.submit(asyncio.run, _handshake(address)).result()
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".") or "it does not answer"
        raise RunError(
            f"{address}: cannot reach a Dask scheduler: {cause}. Check the address, and that it is running."
        ) from None


async def _handshake(address: str) -> None:
    """Try the handshake under a timeout. A client's own does not cover it, so it could hang."""
    from distributed import Security
    from distributed.comm import connect

    async with asyncio.timeout(_CONNECT_SECONDS):
        comm = await connect(address, **Security().get_connection_args("client"))
        await comm.close()


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """Hide a logger's errors and tracebacks. Dask logs one for each send or reconnection that fails."""

    def is_calm(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR and not record.exc_info

    logging.getLogger(name).addFilter(is_calm)
    try:
        yield
    finally:
        logging.getLogger(name).removeFilter(is_calm)
