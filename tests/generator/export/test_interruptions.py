"""Runs that are stopped, killed or starved. Each is stopped at a chosen record, never after a delay."""

import gc
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files

import psutil
import pytest
from distributed import Client

from generator import write
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import InputError, RunError
from sandbox.parallel.workers import Workers
from sandbox.traces import read_records

pytestmark = pytest.mark.slow

SHARDS = ("--n=40", "--shard-size=10", "--out=runs")
# The real command, with a progress bar that stalls once 30 records are made: the third shard is then open.
STALLING = """
import contextlib, signal, time
from leakreplay.cli import generate as cli

amounts = []
def advance(amount):
    amounts.append(amount)
    if sum(amounts) >= 30:
        print("stalled", flush=True)
        while True:
            time.sleep(0.05)

signal.signal(signal.SIGINT, signal.default_int_handler)
cli.progress_bar = lambda *_: contextlib.nullcontext(advance)
from leakreplay.cli.frame import run
run(cli.app)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed") / "runs"
    write(folder, 40, shard_size=10)
    return contents(folder)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def eventually(condition):
    """The deadline only keeps a failing test from hanging."""
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def stopped(stop, *flags):
    """The status and standard error of a run on two workers that `stop` is given midway."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started("-c", STALLING, "--workers=2", *flags, start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "stalled\n"
        children = psutil.Process(run.pid).children(recursive=True)
        assert len(children) >= 2
        stop(run.pid)
        eventually(lambda: not any(map(is_alive, children)))
        return run.wait(), run.stderr.read()


def ctrl_c(pid):
    os.killpg(pid, signal.SIGINT)


def kill_9(pid):
    os.kill(pid, signal.SIGKILL)


def assert_refused_then_resumed(folder, undisturbed, finished):
    shards = {path: path.stat() for path in folder.glob("shard-*")}
    assert len(shards) == finished
    assert all(path.read_bytes() == undisturbed[path.name] for path in shards)
    with pytest.raises(InputError, match=f"incomplete, with {finished} of 4 shards"):
        next(read_records(folder))
    assert invoke(app, SHARDS) == 0
    assert contents(folder) == undisturbed
    assert all(os.path.samestat(path.stat(), before) for path, before in shards.items())


@pytest.mark.parametrize(("stop", "ending"), [(ctrl_c, (130, "Interrupted.\n")), (kill_9, (-9, ""))])
def test_a_stopped_run_leaves_no_worker_and_resumes(stop, ending, tmp_path, undisturbed):
    assert stopped(stop, *SHARDS) == ending
    assert any((tmp_path / "runs").glob(".*.partial")) == (stop is kill_9)
    assert_refused_then_resumed(tmp_path / "runs", undisturbed, finished=2)


@pytest.mark.parametrize("stop", [ctrl_c, kill_9])
def test_a_stopped_run_leaves_the_earlier_file_and_a_rerun_leaves_no_draft(stop, tmp_path):
    (tmp_path / "runs.jsonl").write_text("earlier")
    stopped(stop, "--n=60", "--out=runs.jsonl", "--force")
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {"runs.jsonl": "earlier"}
    assert invoke(app, ["--n=60", "--out=runs.jsonl", "--force"]) == 0
    assert set(contents(tmp_path)) == {"runs.jsonl", "runs.jsonl.card.md"}


def fill_the_disk(*flags):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Workers inherit these pipes, so reading to their end also waits for every worker to be gone.
    with started("-B", "-m", "generator", "--workers=2", *flags, preexec_fn=limit, **pipes) as run:
        _, errors = run.communicate(timeout=120)
    assert run.returncode == 4
    message, *others = errors.splitlines()
    assert not others, errors
    assert "Free some space" in message


def test_a_full_disk_leaves_a_folder_that_resumes(tmp_path, undisturbed):
    fill_the_disk(*SHARDS)
    assert_refused_then_resumed(tmp_path / "runs", undisturbed, finished=0)


@pytest.mark.parametrize("name", ["runs.jsonl", "runs.parquet"])
def test_a_full_disk_leaves_no_file(name, tmp_path):
    fill_the_disk("--n=20", f"--out={name}")
    assert not contents(tmp_path)


def test_an_unreachable_scheduler_is_one_message(tmp_path, undisturbed, capsys):
    # Bound but not listening, the port refuses connections, and nobody else can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        flag = f"--scheduler=tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert invoke(app, [flag]) == 4
        assert not contents(tmp_path)
        (message,) = capsys.readouterr().err.splitlines()
        assert "cannot reach a Dask scheduler" in message
        assert invoke(app, [flag, *SHARDS]) == 4
    assert_refused_then_resumed(tmp_path / "runs", undisturbed, finished=0)


@pytest.mark.parametrize(("scheme", "cause"), [("tcp", "it does not answer"), ("tls", "TLS")])
def test_a_peer_that_accepts_but_cannot_be_spoken_to_is_one_message(scheme, cause, monkeypatch, capsys):
    monkeypatch.setattr("sandbox.parallel.cluster._CONNECT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert invoke(app, [f"--scheduler={scheme}://127.0.0.1:{silent.getsockname()[1]}"]) == 4
    (message,) = capsys.readouterr().err.splitlines()
    assert f"cannot reach a Dask scheduler: {cause}" in message


@pytest.fixture
def cluster(tmp_path_factory):
    """A client, and the processes of a scheduler and two workers, which work in a folder of their own."""
    home = tmp_path_factory.mktemp("cluster")
    file = home / "scheduler.json"
    local = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")

    def address():
        with suppress(OSError, ValueError):
            return json.loads(file.read_text())["address"]

    with ExitStack() as stack:

        def dask(role, *flags):
            return stack.enter_context(
                started("-m", f"distributed.cli.dask_{role}", *flags, *local, cwd=home)
            )

        processes = {"scheduler": dask("scheduler", "--port=0", f"--scheduler-file={file}")}
        for name in ("first", "second"):
            flags = (f"--name={name}", "--no-nanny", "--nthreads=2", f"--local-directory={home}")
            processes[name] = dask("worker", eventually(address), *flags)
        client = stack.enter_context(Client(address(), set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, processes


def test_a_cluster_that_loses_a_worker_writes_the_bytes_of_one_process(cluster, tmp_path):
    client, processes = cluster
    # The path is relative, so it leads nowhere from the workers' folder.
    shutil.copytree(files("leakreplay_templates") / "scenarios" / "finance", "mine")
    names = {address: worker["name"] for address, worker in client.scheduler_info()["workers"].items()}
    lost = []

    def kill_the_busier_worker(_):
        if not lost:
            running, held = client.processing(), client.has_what()
            busier = max(names, key=lambda address: len(running[address]) + len(held[address]))
            lost.extend([*running[busier], *held[busier]])
            kill_9(processes[names[busier]].pid)

    workers = Workers(scheduler=client.scheduler.address)
    write("cluster/runs.jsonl", 400, templates="mine", workers=workers, progress=kill_the_busier_worker)
    write("alone/runs.jsonl", 400, templates="mine")
    assert any(key.startswith("task-") for key in lost)
    eventually(lambda: len(client.nthreads()) == 1)
    assert contents(tmp_path / "cluster") == contents(tmp_path / "alone")


def test_no_worker_keeps_a_job_once_its_run_is_over(cluster):
    def jobs_held():
        gc.collect()
        return sum(type(each).__name__ == "WorkerJob" for each in gc.get_objects())

    client, _ = cluster
    results = Workers(scheduler=client.scheduler.address).map(pow, 2, range(9))
    assert next(results) == 1
    assert any(client.run(jobs_held).values())
    results.close()
    eventually(lambda: not any(client.run(jobs_held).values()))


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("sandbox.parallel.cluster.versions", lambda _: {"Faker": "0.1"})
    with pytest.raises(RunError, match=r"^a worker has Faker .* Install Faker 0.1 on every worker"):
        list(Workers(scheduler=cluster[0].scheduler.address).map(pow, 2, [1]))


# The real command, with a progress bar that signals the scheduler once the first records are made.
SIGNALLING = """
import contextlib, os, sys
from leakreplay.cli import generate as cli
from leakreplay.cli.frame import run
from sandbox.parallel import cluster

cluster._SILENCE_SECONDS = 3
target = [(int(sys.argv.pop()), int(sys.argv.pop()))]
cli.progress_bar = lambda *_: contextlib.nullcontext(lambda _: target and os.kill(*target.pop()))
run(cli.app)
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_scheduler_that_dies_or_falls_silent_is_one_message(number, cluster, tmp_path):
    client, processes = cluster
    flags = ("--n=2000", f"--scheduler={client.scheduler.address}", int(number), processes["scheduler"].pid)
    client.close()
    with started("-c", SIGNALLING, *map(str, flags), stderr=subprocess.PIPE) as run:
        _, errors = run.communicate(timeout=120)
    assert run.returncode == 4
    message, *others = errors.splitlines()
    assert not others, errors
    assert "lost the Dask scheduler" in message
    assert not contents(tmp_path)


def test_files_of_an_earlier_split_are_named():
    write("runs.jsonl", 3, split=True)
    with pytest.warns(UserWarning, match="earlier run.*runs.train.jsonl, runs.validation.jsonl, runs.test"):
        write("runs.jsonl", 3, seed=1)
