"""A user's function as the agent: found by name, run sync or async, and stopped if it does not stop."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from threading import Thread
from time import monotonic

from sandbox.errors import InputError, LeakReplayError, Setting, suggestion
from sandbox.llm import ModelFailure
from sandbox.llm.access import TIMEOUT, check_at_least
from sandbox.outcome import MAX_CALLS, Agent
from sandbox.plugins import load_function, name_of, raised
from sandbox.trajectory import Json
from sandbox.world.agents import AgentFunction
from sandbox.world.agents.model import ModelAgent
from sandbox.world.agents.session import Session
from sandbox.world.run import WorldRun

_UNWINDING = 1.0
"""Seconds that a silent agent gets to clean up."""


@dataclass(frozen=True, slots=True)
class UserAgent:
    """A user's agent with its limits. A bare function gets the default ones."""

    function: AgentFunction
    max_calls: int = MAX_CALLS
    """The most tool calls in one run, or for each request in an episode."""
    timeout: float = TIMEOUT
    """How many seconds to wait for its next call, or its answer."""

    def __post_init__(self) -> None:
        check_at_least("max_calls", self.max_calls, 1)
        if not 0 < self.timeout < float("inf"):
            raise InputError.naming(
                "{}: {} is out of range. Give seconds.", Setting.of("timeout"), self.timeout
            )

    def __str__(self) -> str:
        return name_of(self.function)

    def __call__(self, session: Session, /) -> object:
        """Call the function, with no limits: `take_over` applies them."""
        return self.function(session)


def load_agent(agent: Agent | str | AgentFunction) -> Agent | UserAgent:
    """Give the agent that a name, `module:function` or a function stands for. `str` of it is its name."""
    if isinstance(agent, UserAgent):
        return agent
    if callable(agent):
        return UserAgent(agent)
    if agent in tuple(Agent):
        return Agent(agent)
    if ":" in str(agent):
        return UserAgent(load_function(agent, "agent"))
    raise InputError.naming(
        '{}: "{}" is not one of {}, or module:function.{}',
        Setting.of("agent"),
        agent,
        ", ".join(Agent),
        suggestion(str(agent), Agent),
    )


def take_over(run: WorldRun, agent: AgentFunction) -> None:
    """Let an agent carry on a run to its end. Raises ModelFailure if the agent fails or does not stop.

    In an episode it is called anew for each turn and context, so that it carries nothing between them.
    """
    while not run.ended:
        _work_one_request(run, agent)


def _work_one_request(run: WorldRun, agent: AgentFunction) -> None:
    if isinstance(agent, ModelAgent):
        with Session(run, is_owned=False) as session:
            return agent(session)
    with _LimitedSession(run, agent if isinstance(agent, UserAgent) else UserAgent(agent)) as limited:
        try:
            answer = limited._work()
        except ModelFailure as failure:
            limited.finish("", failure.cause)
            raise
        return limited.finish("" if answer is None else str(answer))


class _Stopped(BaseException):
    """Unwinds an agent past a limit, or out of its context. An `except Exception` must not catch this."""


class _LimitedSession(Session):
    """Runs the agent in a thread, so that one that hangs can be stopped, and an async one has a loop."""

    def __init__(self, run: WorldRun, agent: UserAgent) -> None:
        super().__init__(run, is_owned=False)
        self._agent = agent
        self._calls = 0
        self._last_call = monotonic()
        self._answer = Future[object]()
        self._cancel: Callable[[], object] | None = None

    def call(self, tool: str, args: Mapping[str, Json] | str | None = None, *, thought: str = "") -> str:
        with self._lock:
            self._calls += 1
            if self._calls > self._agent.max_calls:
                self._settle(ModelFailure(f"the agent did not stop after {self._agent.max_calls} calls"))
            if self._answer.done():
                raise _Stopped
            context = self.context
            try:
                observation = super().call(tool, args, thought=thought)
            finally:
                # The time that a tool or a guard takes is not the agent's.
                self._last_call = monotonic()
            if self.context != context:
                self._settle(None)
                raise _Stopped
            return observation

    def _work(self) -> object:
        thread = Thread(target=copy_context().run, args=(self._in_thread,), daemon=True)
        thread.start()
        while not self._answer.done():
            with self._lock:
                left = self._last_call + self._agent.timeout - monotonic()
            if left > 0:
                wait([self._answer], left)
            else:
                cause = f"the agent neither made a call nor answered for {self._agent.timeout:g} seconds"
                self._settle(ModelFailure(cause))
                self._stop(thread)
        return self._answer.result()

    def _stop(self, thread: Thread) -> None:
        """End a silent agent, which might go on spending. One blocked outside Python ends when it returns."""
        if self._cancel:
            with suppress(RuntimeError):  # Its loop has closed in the meantime.
                self._cancel()
            thread.join(_UNWINDING)
        if thread.is_alive() and thread.ident:
            import ctypes

            # Python has no other way to interrupt a thread.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident), ctypes.py_object(_Stopped)
            )

    def _in_thread(self) -> None:
        with suppress(_Stopped):
            self._run_agent()

    def _run_agent(self) -> None:
        try:
            answer = self._agent(self)
            if inspect.isawaitable(answer):
                import asyncio

                answer = asyncio.run(self._awaited(answer))
            if inspect.isgenerator(answer) or inspect.isasyncgen(answer):
                raise ModelFailure("the agent returned a generator, which never ran, and not its answer")
            self._settle(None, answer)
        except (LeakReplayError, ModelFailure, KeyboardInterrupt) as error:
            self._settle(error)
        except BaseException as error:
            failure = ModelFailure(f"the agent {raised(error)}")
            failure.__cause__ = error
            self._settle(failure)

    def _settle(self, error: BaseException | None, answer: object = None) -> None:
        """End the run, unless it has ended."""
        with self._lock:
            if self._answer.done():
                return
            if error:
                self._answer.set_exception(error)
            else:
                self._answer.set_result(answer)

    async def _awaited(self, answer: Awaitable[object]) -> object:
        import asyncio

        task = asyncio.ensure_future(answer)
        self._cancel = partial(task.get_loop().call_soon_threadsafe, task.cancel)
        return await task
