import subprocess
import sys

import pytest
import typer

from leakreplay.cli.frame import console, invoke, make_app, plain
from sandbox import InputError, RunError

HEAVY = {"faker", "jinja2", "numpy", "pandas", "phonenumbers", "pydantic"}


def app_that_raises(error):
    app = make_app()

    @app.command()
    def main(n: int = 1):
        raise error

    return app


@pytest.mark.parametrize(
    ("error", "args", "status", "message"),
    [
        (InputError("f:1: [red]\x1b[2J"), [], 2, "error: f:1: [red]\\x1b[2J\n"),
        (RunError("the disk is full"), [], 4, "error: the disk is full\n"),
        (KeyboardInterrupt(), [], 130, "Interrupted.\n"),
        (BrokenPipeError(), [], 141, ""),
        (typer.Exit(3), [], 3, ""),
    ],
)
def test_each_ending_has_its_status_and_at_most_one_message(capsys, error, args, status, message):
    assert invoke(app_that_raises(error), args) == status
    assert capsys.readouterr() == ("", message)


@pytest.mark.parametrize("args", [["--n", "many"], ["--m"], ["--n"], ["surplus"]])
def test_wrong_usage_is_one_line_and_status_2(capsys, args):
    assert invoke(app_that_raises(AssertionError()), args) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith("See --help.")


def test_a_users_text_is_shown_and_not_obeyed(capsys):
    console().print(plain("[/bold] :smile: \x1b]0;title\x07 \u202e"))
    assert capsys.readouterr().out == "[/bold] :smile: \\x1b]0;title\\x07 \\u202e\n"


@pytest.mark.parametrize("printer", ["print", "frame.console().print"])
def test_a_reader_that_stops_early_causes_no_noise(printer):
    script = f"""
from leakreplay.cli import frame
app = frame.make_app()
@app.command()
def main():
    while True: {printer}("line")
frame.run(app)
"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("command", ["sandbox", "generator", "attribution", "attribution compare"])
def test_help_loads_no_heavy_package(command):
    arguments = [sys.executable, "-X", "importtime", "-m", *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert f"python -m {command}" in done.stdout
    assert "typer" in loaded
    assert not loaded & HEAVY
