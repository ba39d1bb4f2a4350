"""What an agent gets: the task, the history and the tools of one run, and nothing of how it is judged."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import RLock
from typing import Any, Self

from sandbox.errors import InputError
from sandbox.files.documents import check_depth
from sandbox.outcome import Outcome
from sandbox.trajectory import Action, Json
from sandbox.world.agents.briefing import conversation, latest_request, prompt, tool_definitions
from sandbox.world.run import WorldRun
from sandbox.world.tools.episode import for_live_agent
from sandbox.world.tools.tool import UNPARSED


class Session:
    """One run in a simulated world, as its agent sees it. It shows no label, fact or goal.

    `sandbox.open_session` gives one, and `replay` and `sample` hand one to an agent. Calls from several
    threads are made one at a time.

    In an episode it shows only the context of the present actor. One that `is_owned` by whoever opened it
    follows the whole episode. One that is handed to an agent ends with the turn or the context.
    """

    def __init__(self, run: WorldRun, *, is_owned: bool = True) -> None:
        self._run = run
        self._is_owned = is_owned
        self._lock = RLock()
        self._ended = False
        self._fault: InputError | None = None

    @property
    def task(self) -> str:
        """What the person asked for. In an episode, the latest message, brief or summary."""
        with self._lock:
            return latest_request(self._run.view()).text

    @property
    def is_episode(self) -> bool:
        """Whether the user may speak again, or the work may pass to another context."""
        return bool(self._run.episode.turns or self._run.episode.tools)

    @property
    def turn(self) -> int:
        """The turn in progress, from 1."""
        return self._run.world.position.turn

    @property
    def actor(self) -> str:
        """Whose calls these are: `assistant`, or the agent that was handed the work."""
        return self._run.world.position.actor

    @property
    def context(self) -> int:
        """The number of the context in view. When it changes, start again from `messages`."""
        return self._run.world.position.context

    @property
    def ended(self) -> bool:
        """Whether the session takes no more calls."""
        return self._ended

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The policy, the task and the calls so far, as a new list of Chat Completions messages."""
        with self._lock:
            run = self._run
            return _copied(conversation(run.policy, run.view(), run.world.contents.today))

    @property
    def prompt(self) -> str:
        """The same as one text, for a framework that takes a prompt."""
        with self._lock:
            return prompt(self._run.policy, self._run.view(), self._run.world.contents.today)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools, as a Chat Completions request offers them."""
        return _copied(tool_definitions(for_live_agent(self._run.tools, self._run.episode)))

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
            context = self.context
            with self._noting_faults():
                effect = self._run.call(Action(str(tool), _arguments(args)), thought or "")
            self._ended = self.context != context and not self._is_owned
            return effect.observation

    def finish(self, answer: str = "", cut_off: str | None = None) -> None:
        """Give the agent's answer, which ends the run. Once it has ended, this does nothing.

        In an episode the answer ends the turn, or is the report or summary that is due. A reason why the
        agent was `cut_off` ends all of it.
        """
        with self._lock, self._noting_faults():
            if self._ended:
                return
            if cut_off is None:
                self._run.respond(answer)
            else:
                self._run.finish(answer, cut_off)
            self._ended = self._run.ended or not self._is_owned

    def outcome(self) -> Outcome:
        """Judge the run so far. Only whoever opened the session may, not an agent that is handed one."""
        if not self._is_owned:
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
        with self._lock:
            if self._is_owned and not self._ended:
                self._ended = True
                self._run.finish("")
        self.finish()
        self._raise_fault()

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """A broken guard or tool spoils the run, even if the agent catches the error."""
        try:
            yield
        except InputError as fault:
            self._fault = fault
            raise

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
