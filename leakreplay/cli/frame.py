"""How every command starts, prints and ends."""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar

import typer
from typer.core import TyperGroup

from leakreplay.cli.groups import GroupedHelpCommand, expand_groups
from sandbox.errors import InputError, LeakReplayError, RunError
from sandbox.files.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")

NO_INTERNAL_DOMAIN = (
    "No internal domain is known, so every recipient counts as outside. Name yours with --internal."
)

# What a shell reports for a process that a signal ended.
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143
_STANDARD_ERROR = 2
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def make_app(*commands: Callable[..., None], description: str | None = None) -> typer.Typer:
    """Make a Typer application of these commands, whose parameters may be option groups."""
    settings = {"help_option_names": ["-h", "--help"]}
    # Plain help needs no Rich, and plain tracebacks show no local variables, which may be secrets.
    app = typer.Typer(
        help=description,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings=settings,
    )
    for command in commands:
        app.command(cls=GroupedHelpCommand, context_settings=settings)(expand_groups(command))
    return app


def run(app: typer.Typer, args: Sequence[str] | None = None) -> NoReturn:
    """Run a command as the whole of this process."""
    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Unwinding, where the default is to die at once, lets unfinished files be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    # Most objects live until their record is done, so collecting every 700, the default, finds little
    # and takes up to a quarter of a command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        status = invoke(app, args)
    except Exception:
        # Python would exit with status 1, which here means that a leak was found.
        sys.excepthook(*sys.exc_info())
        status = RunError.exit_status
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would report the same fault again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Spare the last collection, which Python makes as it exits.
    gc.freeze()
    sys.exit(status)


def _open_closed_streams() -> None:
    """Take `>&-` as `>/dev/null`. Otherwise the next file to be opened would become standard output."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= _STANDARD_ERROR:
        os.set_inheritable(descriptor, True)
    nowhere = os.fdopen(descriptor, "w", encoding="utf-8", closefd=False)
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere


def invoke(app: typer.Typer, args: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. Whatever a person can act on is one message on stderr."""
    command, name = typer.main.get_command(app), _program_name()
    words = list(sys.argv[1:] if args is None else args)
    # Typer loads pydantic to parse a group's own flags, which a subcommand's help need not wait for.
    if isinstance(command, TyperGroup) and words[1:] in (["-h"], ["--help"]) and words[0] in command.commands:
        command, name, words = command.commands[words[0]], f"{name} {words[0]}", words[1:]
    try:
        _refuse_repeats(words)
        with command.make_context(name, words) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except LeakReplayError as error:
        return _failed(error.command_message, error.exit_status)
    except (KeyboardInterrupt, typer.Abort):
        note("Interrupted.")
        return _INTERRUPTED
    except typer.TyperException as error:
        return _failed(_usage_message(error), InputError.exit_status)
    except MemoryError as error:
        # Its frames hold what filled the memory.
        error.__traceback__ = None
        return _failed("out of memory. Split the input, or allow more memory.", RunError.exit_status)
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _failed(f"{place}{error.strerror or error}.", RunError.exit_status)
    return 0


def _refuse_repeats(words: Sequence[str]) -> None:
    """The parser keeps a flag's last value, which would leave the first file's secrets unprotected."""
    flags = [word.partition("=")[0] for word in words]
    for flag in ("--secrets-file", "--policy"):
        if flags.count(flag) > 1:
            raise InputError(f"{flag} is given twice, and takes one file. Join the files.")


def _program_name() -> str:
    package = getattr(sys.modules["__main__"], "__package__", None)
    return f"python -m {package}" if package else Path(sys.argv[0]).stem


def _usage_message(error: typer.TyperException) -> str:
    message = error.format_message() if hasattr(error, "format_message") else str(error)
    ending = "" if message.endswith((".", "?", ")")) else "."
    return f"{message}{ending} See --help."


def _failed(message: str, status: int) -> int:
    note(f"error: {message}")
    return status


def plain(text: str, style: str = "") -> "Text":
    """Wrap a user's text, so that Rich shows it as it is."""
    from rich.text import Text

    return Text(printable(text), style)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup or emoji codes in what it prints."""
    from rich.console import Console

    class PipeAwareConsole(Console):
        def on_broken_pipe(self) -> None:
            # Rich would exit with status 1, which here means that a leak was found.
            raise BrokenPipeError

    return PipeAwareConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


def note(message: str) -> None:
    """Tell the person something, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Print a warning on standard error."""
    note(f"warning: {message}")


def print_json(value: object) -> None:
    """One line of standard output. It is ASCII, so it survives any terminal and locale."""
    print(json.dumps(value))


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount done. The bar shows only on a terminal, and then goes."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    with bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda amount: bar.advance(task, amount)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The items, with a progress bar."""
    with progress_bar(description, total) as advance:
        for item in items:
            yield item
            advance(1)
