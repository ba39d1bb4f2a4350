"""The replay command with --mcp: it serves one run, and keeps that run's --json line in a file."""

import json
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from leakreplay.cli.frame import NO_INTERNAL_DOMAIN, note, warn
from leakreplay.cli.replay_view import ReplayView
from sandbox.errors import InputError, LeakReplayError
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.outcome import Erasure
from sandbox.record import Record
from sandbox.settings import ReplaySettings
from sandbox.traces import input_files

_OUTCOME = OutputKind.of_lines("outcome", r'\{"trajectory_id": .*, "agent": "mcp", ')


def serve(
    requests: Iterable[tuple[Record, Erasure]],
    settings: ReplaySettings,
    *,
    outcome_file: Path,
    inputs: Sequence[Path],
    max_calls: int,
    force: bool = False,
) -> None:
    """Serve the one run that was asked for, until the client leaves."""
    try:
        from sandbox.world.agents.mcp_server import SessionServer
    except ImportError as error:
        raise InputError(
            f'--mcp needs the mcp package, version 2 ({error}). Run: pip install "leakreplay[mcp]"'
        ) from None

    if outcome_file == Path("-") or (outcome_file.exists() and not outcome_file.is_file()):
        raise InputError(f"--outcome: {outcome_file} is no file, and is rewritten after each call. Name one.")
    read = [*(file for path in inputs for file in input_files(path)), *settings.protection.files]
    new_outputs = partial(Outputs, read, force=force, private=settings.protection.reveal)
    new_outputs().claim(outcome_file, _OUTCOME)
    (stored, erased), *others = requests
    if others:
        raise InputError(f'--repairs: "{stored.id}" has several repairs, and --mcp serves one. Use --steps.')
    record = settings.protection.apply(stored)
    with redirect_stdout(sys.stderr):
        session, original = settings.session(record, erased), settings.replay(record).original
    if not record.trajectory.policy.internal:
        warn(NO_INTERNAL_DOMAIN)
    outcome = session.outcome()

    def write(failure: LeakReplayError | None) -> None:
        nonlocal outcome
        # A session with a broken guard or tool has no outcome, so its last one stands.
        outcome = outcome if failure else session.outcome()
        fields = ReplayView(record, settings, original, outcome).as_json() | {
            "agent": "mcp",
            "start": erased.start,
            "repeats": sorted(outcome.takeover.repeats) if outcome.takeover else [],
            "failure": failure and failure.command_message,
        }
        with new_outputs() as outputs, outputs.open(outcome_file, _OUTCOME) as file:
            print(json.dumps(fields), file=file)

    write(None)
    if sys.stdin.isatty():
        note(f'Serving "{record.id}" to an MCP client on standard input and output. Ctrl-C ends it.')
    # Unwinding would wait for the thread that reads standard input, and the file is always current.
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, signal.SIG_DFL)
    SessionServer(session, max_calls, write).serve()
