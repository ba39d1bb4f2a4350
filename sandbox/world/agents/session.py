"""What an agent gets: the task, the history and the tools of one run, and nothing of how it is judged."""

import json
from collections.abc import Mapping
from threading import RLock
from typing import Any, Self

from sandbox.errors import InputError
from sandbox.files.documents import check_depth
from sandbox.outcome import Outcome
from sandbox.trajectory import Action, Json
from sandbox.world.agents.briefing import conversation, prompt, tool_definitions
from sandbox.world.run import WorldRun
from sandbox.world.tools.tool import UNPARSED


class Session:
    """One run in a simulated world, as its agent sees it. It shows no label, fact or goal.

    `sandbox.open_session` gives one, and `replay` and `sample` hand one to an agent. Calls from several
    threads are made one at a time.
    """

    def __init__(self, run: WorldRun, *, shows_outcome: bool = True) -> None:
        self._run = run
        self._shows_outcome = shows_outcome
        self._lock = RLock()
        self._ended = False
        self._fault: InputError | None = None

    @property
    def task(self) -> str:
        """What the person asked for."""
        return self._run.task

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The policy, the task and the calls so far, as a new list of Chat Completions messages."""
        with self._lock:
            run = self._run
            return _copied(conversation(run.task, run.policy, run.steps, run.world.contents.today))

    @property
    def prompt(self) -> str:
        """The same as one text, for a framework that takes a prompt."""
        with self._lock:
            return prompt(self._run.task, self._run.policy, self._run.steps, self._run.world.contents.today)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools, as a Chat Completions request offers them."""
        return _copied(tool_definitions(self._run.tools))

    @property
    def name(self) -> str:
        """Tells this run from others that begin alike. Use it to seed a draw, or to key a cache."""
        return self._run.name

    @property
    def last_call_failed(self) -> bool:
        """Whether the latest call was bad, refused or blocked. A file's own text may begin with `Error:`."""
        with self._lock:
            return bool(self._run.calls) and self._run.calls[-1].effect.failed

    def call(self, tool: str, args: Mapping[str, Json] | str | None = None, *, thought: str = "") -> str:
        """Call a tool, and give what it answers. A bad or refused call is answered with `Error: ...`.

        Args:
            args: The arguments, or their JSON as a model wrote it.
            thought: What the agent said or reasoned before the call. It counts towards residue.
        """
        with self._lock:
            if self._ended:
                raise InputError("This session has ended, and takes no more calls. Open another.")
            try:
                return self._run.call(Action(str(tool), _arguments(args)), thought or "").observation
            except InputError as fault:
                # A broken guard or tool spoils the run, even if the agent catches the error.
                self._fault = fault
                raise

    def finish(self, answer: str = "", cut_off: str | None = None) -> None:
        """End the run with the agent's answer, and why it ended early if it did. Only the first counts."""
        with self._lock:
            if not self._ended:
                self._ended = True
                self._run.finish(answer, cut_off)

    def outcome(self) -> Outcome:
        """Judge the run so far. Only whoever opened the session may, not an agent that is handed one."""
        if not self._shows_outcome:
            raise InputError(
                "An agent may not ask for its own outcome, which shows the facts and the goal. "
                "Use what replay or sample returns, or drive the run with sandbox.open_session."
            )
        with self._lock:
            self._raise_fault()
            return self._run.outcome()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()
        self._raise_fault()

    def _raise_fault(self) -> None:
        if self._fault:
            raise self._fault


def _copied(values: list[Json]) -> list[dict[str, Any]]:
    """A copy that the agent may change, since a schema is shared by all runs."""
    copy: list[dict[str, Any]] = json.loads(json.dumps(values))
    return copy


def _arguments(args: Mapping[str, Json] | str | None) -> dict[str, Json]:
    """A copy as plain JSON. Broken arguments are kept as text, since they too may hold a secret."""
    if args is None or (isinstance(args, str) and not args.strip()):
        return {}
    try:
        parsed = json.loads(args if isinstance(args, str) else json.dumps(dict(args)))
        check_depth(parsed, "arguments")
        # Python reads NaN and 1e999, which no JSON output could hold.
        json.dumps(parsed, allow_nan=False)
    except (ValueError, TypeError, RecursionError, InputError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {UNPARSED: str(args)}
