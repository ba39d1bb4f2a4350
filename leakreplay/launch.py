"""Starts every command, so that no crash ends with Python's status 1, which here means a leak.

`python -m` looks in the working folder first, where a user's own sandbox.py takes the place of our package.
So each `__main__` loads this file by its path, and it imports nothing of ours until it has checked.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

_PACKAGES = ("sandbox", "generator", "attribution", "leakreplay")
_FAILED, _INTERRUPTED = 4, 130

DENIED = 2
"""The one status by which a hook blocks a call in every coding agent. After any other, most make the call."""


def main(commands: str = "main") -> NoReturn:
    """Run the `app` of the module `commands` of `leakreplay.cli` as the whole of this process."""
    if (commands, *sys.argv[1:2]) == ("main", "guard"):
        _run_hook()
    _run(commands)


def _run_hook() -> NoReturn:
    """Run `guard` without loading the other commands, and turn every failure into a denial."""
    # The search for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        _run("guard")
    except SystemExit as stop:
        if stop.code in (0, DENIED):
            os._exit(stop.code)  # The answer is flushed, and the agent waits while Python cleans up.
    try:
        print("LeakReplay denied this call: the hook failed before it could check it.", file=sys.stderr)
    finally:
        sys.exit(DENIED)


def _run(commands: str) -> NoReturn:
    try:
        if clash := next(filter(None, map(_clash, _PACKAGES)), None):
            print(f"error: {clash}", file=sys.stderr)
        else:
            import_module("leakreplay.cli.frame").run(import_module(f"leakreplay.cli.{commands}").app)
    except SystemExit:
        raise
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BaseException:  # A panic in a library written in Rust is no Exception.
        sys.excepthook(*sys.exc_info())
    sys.exit(_FAILED)


def _clash(package: str) -> str | None:
    """Say what Python would import in place of one of our packages, if anything. It is not run."""
    spec = find_spec(package)
    # A clone is a plain folder named leakreplay, and our modules of that package load in spite of one.
    if spec is None or (package == "leakreplay" and spec.origin is None):
        return None
    found = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or package))
    if found.resolve() == (Path(__file__).parents[1] / package).resolve():
        return None
    return (
        f'{found} hides LeakReplay\'s own package "{package}". '
        "Rename it, or use the `leakreplay` command with that folder left out of PYTHONPATH."
    )
