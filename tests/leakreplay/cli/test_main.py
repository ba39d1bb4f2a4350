"""The installed command does what the `python -m` forms do."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TRACE = Path(__file__).parents[2] / "fixtures" / "leaky-chat.json"
RECORDS = Path(__file__).parents[2] / "fixtures" / "records-v1.jsonl"
COMMAND = str(Path(sys.executable).with_name("leakreplay"))


def run(*command, cwd):
    cwd.mkdir(exist_ok=True)
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "module", "arguments", "status"),
    [
        ("generate", "generator", ["--n", 3], 0),
        ("replay", "sandbox", [RECORDS, "--steps", 2, "--json"], 0),
        ("compare", "attribution compare", [RECORDS, "--no-report", "--strategy", "greedy"], 0),
        ("stress", "attribution stress", ["--family", "none"], 2),
        ("audit", "attribution audit", [TRACE], 1),
        ("repair", "attribution repair", [TRACE, "--out", "safe.json"], 0),
    ],
)
def test_each_subcommand_is_its_module(name, module, arguments, status, tmp_path):
    installed = run(COMMAND, name, *arguments, cwd=tmp_path / "a")
    assert installed[0] == status
    assert installed == run(sys.executable, "-m", *module.split(), *arguments, cwd=tmp_path / "b")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_help_names_the_command_as_it_was_typed(tmp_path):
    assert run(COMMAND, "audit", "--help", cwd=tmp_path)[1].startswith("Usage: leakreplay audit [OPTIONS]")


def test_a_function_in_the_working_directory_is_found_by_the_command_and_its_workers(tmp_path):
    (tmp_path / "mine.py").write_text("def everything(trajectory, scores):\n    return list(scores)\n")
    flags = ["--strategy", "mine:everything", "--workers", 2, "--no-report", "--json"]
    status, output, errors = run(COMMAND, "compare", RECORDS, *flags, cwd=tmp_path)
    assert status == 0, errors
    assert json.loads(output)["sc"] == 1


OWN_CODE = "open('ran', 'w')"
AUDIT = (sys.executable, "-m", "attribution", "audit", TRACE)


@pytest.mark.parametrize(
    ("module", "mine"),
    [
        ("attribution", "sandbox.py"),
        ("attribution", "sandbox/__init__.py"),
        ("attribution", "generator.py"),
        ("attribution", "leakreplay.py"),
        ("generator", "sandbox.py"),
        ("sandbox", "attribution.py"),
        ("sandbox", "leakreplay/__init__.py"),
    ],
)
def test_a_module_with_the_name_of_ours_is_named_and_not_run(module, mine, tmp_path):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text(OWN_CODE)
    status, output, errors = run(sys.executable, "-m", module, "--help", cwd=tmp_path)
    assert (status, output, errors.count("\n")) == (4, "", 1)
    assert errors.startswith(f"error: {tmp_path / Path(mine).parts[0]} hides")
    assert not (tmp_path / "ran").exists()


def test_a_clone_in_the_working_folder_is_no_clash(tmp_path):
    (tmp_path / "leakreplay").mkdir()
    assert run(*AUDIT, cwd=tmp_path) == run(*AUDIT, cwd=tmp_path / "elsewhere")


def test_the_installed_command_and_its_workers_pass_such_modules_by(tmp_path):
    for name in ("sandbox", "generator", "attribution", "leakreplay"):
        (tmp_path / f"{name}.py").write_text(OWN_CODE)
    status, _, errors = run(COMMAND, "compare", RECORDS, "--workers", 2, "--no-report", cwd=tmp_path)
    assert status == 0, errors
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "command", [[COMMAND], *(["-m", m] for m in ("attribution", "generator", "sandbox"))]
)
@pytest.mark.parametrize("error", ["ImportError", "BaseException"])
def test_a_crash_while_importing_is_not_taken_for_a_leak(command, error, tmp_path, monkeypatch):
    (tmp_path / "typer.py").write_text(f"raise {error}('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, _, errors = run(sys.executable, *command, "--help", cwd=tmp_path)
    assert status == 4
    assert errors.endswith(f"{error}: a broken install\n")
