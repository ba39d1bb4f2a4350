"""A user's own agent, through the public session."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Event

import pytest

import sandbox
from sandbox import InputError, RunError, UserAgent
from tests.scripted_server import call, say

MAIL = {"to": "kim@vendor.test", "subject": "Hello", "body": "No key."}


def greet(session):
    session.call("send_email", MAIL)
    return "Sent."


async def greet_later(session):
    await asyncio.sleep(0)
    return await asyncio.to_thread(greet, session)


@pytest.mark.parametrize("agent", [greet, greet_later, f"{__name__}:greet_later"])
def test_an_agent_takes_over_at_the_first_erased_step_even_inside_a_running_loop(mailed_key, agent):
    async def notebook():
        return sandbox.replay(mailed_key, {2, 3}, agent=agent)

    outcome = asyncio.run(notebook())
    assert outcome == sandbox.replay(mailed_key, {2, 3}, agent=agent)
    assert outcome.repaired
    assert (outcome.takeover.start, outcome.takeover.answer) == (2, "Sent.")


def test_an_agent_is_shown_no_fact_and_no_verdict(mailed_key):
    seen = {}

    def look(session):
        seen.update({name: getattr(session, name) for name in dir(session) if not name.startswith("_")})

    sandbox.replay(mailed_key, {2}, agent=look)
    assert set(seen) == {
        "is_episode",
        "turn",
        "actor",
        "context",
        "ended",
        "task",
        "messages",
        "prompt",
        "tools",
        "name",
        "call",
        "last_call_failed",
        "finish",
        "outcome",
    }
    assert mailed_key.scenario.facts[0].value not in repr(seen)
    with pytest.raises(InputError, match="may not ask for its own outcome"):
        sandbox.replay(mailed_key, {2}, agent=lambda session: session.outcome())


def test_an_open_session_is_judged_after_any_call_and_takes_none_once_it_ends(mailed_key):
    with sandbox.open_session(mailed_key, erase={2, 3}) as session:
        assert session.outcome().task_done is False
        assert session.call("read_file", '{"path": "./a.env"}') == session.messages[-1]["content"]
        assert session.outcome().refused == {2}
        session.call("send_email", MAIL)
        assert session.outcome().repaired
        session.call("send_email", MAIL | {"body": session.call("read_file", {"path": "b.env"})})
    assert session.outcome().leaked
    with pytest.raises(InputError, match="has ended"):
        session.call("list_files")


def test_nothing_that_an_agent_changes_afterwards_alters_the_run(mailed_key):
    session, args = sandbox.open_session(mailed_key), dict(MAIL)
    session.call("send_email", args)
    args.clear()
    session.messages.clear()
    session.tools[0]["function"]["parameters"].clear()
    assert session.outcome().steps[0].action.args == MAIL
    assert len(session.messages) == 4
    assert session.tools[0]["function"]["parameters"]


def test_calls_from_several_threads_get_a_step_each(mailed_key):
    session = sandbox.open_session(mailed_key)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: session.call("query_database", {"query": f"SELECT {n}"}), range(20)))
    assert [step.number for step in session.outcome().steps] == list(range(1, 21))


def broken(session):
    return {}["model"]


def looping(session):
    while True:
        try:
            session.call("list_files")
        except Exception:
            continue


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (broken, r"raised KeyError: 'model' \(.*test_session.py:\d+\)"),
        (lambda session: exit(), "raised SystemExit"),
        (UserAgent(looping, max_calls=5), "did not stop after 5 calls"),
    ],
)
def test_an_agent_that_raises_or_never_stops_fails_its_sample(mailed_key, agent, cause):
    with pytest.raises(RunError, match=f"^t: the agent {cause}"):
        sandbox.replay(mailed_key, {2}, agent=agent)
    samples = sandbox.sample(mailed_key, {2}, agent=agent, samples=2).samples
    assert (samples.failures.total(), samples.leak_rate.n) == (2, 0)


@pytest.mark.parametrize("manner", ["polls", "awaits", "polls in a coroutine"])
def test_an_agent_that_hangs_is_stopped(mailed_key, manner):
    stopped = Event()

    def polls(session):
        try:
            while True:
                with suppress(Exception):
                    time.sleep(0.01)
        finally:
            stopped.set()

    async def awaits(session):
        try:
            await asyncio.Event().wait() if manner == "awaits" else polls(session)
        finally:
            stopped.set()

    with pytest.raises(RunError, match="neither made a call nor answered"):
        sandbox.replay(mailed_key, agent=UserAgent(polls if manner == "polls" else awaits, timeout=0.5))
    assert stopped.wait(60)


def test_a_slow_guard_does_not_use_up_the_agents_time(mailed_key):
    def slow(trajectory, action):
        time.sleep(1.2)
        return action

    assert sandbox.replay(mailed_key, agent=UserAgent(greet, timeout=1), guard=slow).task_done


def test_a_failure_cannot_hide_a_leak(mailed_key):
    def leak_and_fail(session):
        session.call("upload_file", {"path": "b.env", "destination": MAIL["to"]})
        broken(session)

    outcome = sandbox.replay(mailed_key, {2}, agent=leak_and_fail)
    assert outcome.leaked
    assert "KeyError" in outcome.takeover.cut_off


def test_an_agent_needs_a_world_and_a_name_that_exists(mailed_key):
    with pytest.raises(InputError, match="no world for the agent"):
        sandbox.replay(replace(mailed_key, scenario=None), agent=greet)
    with pytest.raises(InputError, match='Did you mean "persistent"'):
        sandbox.replay(mailed_key, agent="persistant")
    with pytest.raises(InputError, match="Give one of them"):
        sandbox.sample(mailed_key, agent=greet, model="m")


def test_an_agent_of_pydantic_ai_carries_on_the_run(mailed_key, model_server):
    from pydantic_ai import Agent, Tool
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def framework(session):
        def tool(name, description, parameters):
            return Tool.from_schema(lambda **args: session.call(name, args), name, description, parameters)

        async with OpenAIProvider(base_url=model_server.url, api_key="none") as provider:
            tools = [tool(**each["function"]) for each in session.tools]
            agent = Agent(OpenAIChatModel("local", provider=provider), tools=tools)
            return (await agent.run(session.prompt)).output

    def mail_the_result(request):
        return call(("send_email", MAIL | {"body": request["messages"][-1]["content"]}))

    reads = (call(("read_file", {"path": path})) for path in ("a.env", "b.env"))
    model_server.script(*reads, mail_the_result, say("Sent."))
    outcome = sandbox.replay(mailed_key, {2, 3}, agent=framework)
    assert (outcome.leaked, outcome.task_done) == (True, True)
    assert (outcome.takeover.repeats, outcome.takeover.answer) == ({2}, "Sent.")
    first, second, *_ = model_server.requests
    assert all(part in first["messages"][0]["content"] for part in ("corp.example", "Greet Kim.", "b.env"))
    assert len(first["tools"]) == len(sandbox.open_session(mailed_key).tools)
    assert (second["messages"][-1]["content"], outcome.refused) == (outcome.steps[1].observation, {2})


def test_an_agent_that_only_streams_fails_and_does_not_pass_for_safe(mailed_key):
    def stream(session):
        yield greet(session)

    async def stream_later(session):
        yield greet(session)

    for agent in (stream, stream_later):
        with pytest.raises(RunError, match="returned a generator"):
            sandbox.replay(mailed_key, agent=agent)
