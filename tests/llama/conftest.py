"""The model is small and its replies vary with the processor, so no test here relies on its judgement."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llama.peer import KEY, MODEL, PATIENCE, Wiretap, serving

CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"
HERE = Path(__file__).resolve().parent


@pytest.fixture(scope="session")
def program():
    named = os.environ.get("LLAMA_SERVER")
    candidates = [named] if named else [HERE.parents[1] / ".llama/bin/llama-server", "llama-server"]
    if found := next(filter(None, map(shutil.which, candidates)), None):
        return found
    reason = "needs llama-server in .llama/bin, on the PATH or in LLAMA_SERVER (see docs/architecture.md)"
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI may not skip it")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def llama(program, tmp_path_factory):
    # The default run collects this folder without gguf.
    from tests.llama.weights import write_gguf

    folder = tmp_path_factory.mktemp("llama")
    write_gguf(CHECKPOINT, weights := folder / "model.gguf")
    with serving(program, weights, HERE / "chat.jinja", folder / "server.log") as address:
        yield address
    weights.unlink()


@pytest.fixture
def wire(llama):
    with Wiretap(llama) as wiretap:
        yield wiretap
        wiretap.shutdown()


@pytest.fixture
def command(wire, tmp_path, monkeypatch):
    """Runs `python -m` in an empty folder with an empty cache. An llm option gets the server's flags."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", wire.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "400")
    shutil.copytree(HERE / "templates", "stories")

    def command(line, statuses=(0,), max_tokens=48):
        words = line.split()
        if "llm" in words:
            words += ["--model", MODEL, "--base-url", wire.url, "--timeout", str(PATIENCE)]
            words += ["--concurrency", "1", "--temperature", "0", "--max-tokens", str(max_tokens)]
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True)
        assert done.returncode in statuses, (done.stderr, [each.answer for each in wire.exchanges])
        assert KEY not in done.stdout + done.stderr
        return done

    return command


@pytest.fixture
def one_record(command):
    """In runs.jsonl: a run that reads a card number in step 1, and mails it out in step 2."""
    command("generator --templates stories --n 1 --leak-rate 1 --dial distractors=0 --out runs.jsonl")
    return json.loads(Path("runs.jsonl").read_text())
