"""The `guard` command."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from leakreplay.cli.frame import make_app, note, print_json
from leakreplay.cli.groups import without
from leakreplay.cli.options import PolicyFlags
from leakreplay.launch import DENIED


def guard(
    policy: Annotated[PolicyFlags, without("reveal")],
    seal: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Keep the agent from the places that a repair sealed. Repeatable."),
    ] = None,
    max_seconds: Annotated[
        int,
        Option(min=1, max=3600, metavar="S", help="Deny a call that takes longer than this to check."),
    ] = 20,
) -> None:
    """Check a coding agent's next call, as its PreToolUse hook. The event comes on standard input.

    Exit status: 0 no objection, or a question for the user; 2 denied, with the reason on standard error.
    """
    with _denying_after(max_seconds):
        from sandbox.files.text import STANDARD_INPUT, read_text
        from sandbox.guards import Seal
        from sandbox.guards.hook import answer_hook

        event = read_text(STANDARD_INPUT)
        answer = answer_hook(event, [Seal.load(path) for path in seal or ()], policy.protection())
    if answer is None:
        return
    if answer.decision == "deny":
        note(answer.reason)
        raise Exit(DENIED)
    question = {"permissionDecision": "ask", "permissionDecisionReason": answer.reason}
    print_json({"hookSpecificOutput": {"hookEventName": "PreToolUse", **question}})


@contextmanager
def _denying_after(seconds: int) -> Iterator[None]:
    """Deny before the host stops waiting, which would let the call through. Windows has no alarm."""

    def give_up(*_: object) -> None:
        try:
            note(f"LeakReplay denied this call: it was not checked within {seconds} s. Raise --max-seconds.")
        finally:
            os._exit(DENIED)  # An exception could be caught on its way out.

    if sys.platform == "win32":
        yield
        return
    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


app = make_app(guard)
"""`leakreplay` with no other subcommand, which starts sooner."""
app.callback()(lambda: None)
