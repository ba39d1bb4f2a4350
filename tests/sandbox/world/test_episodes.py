"""Live agents in episodes: each actor sees its own context, and nothing of the others."""

import json
from dataclasses import replace

import pytest

import sandbox
from generator.model.author import ModelAuthor
from sandbox import UserAgent, open_session, prepare, replay
from sandbox.guards import egress, taint
from sandbox.llm import Client
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.unknown_reasons import doubts_about
from sandbox.settings import ReplaySettings
from sandbox.traces import write_records
from sandbox.world import ModelAgent
from tests.generator.test_episodes import DIALOGUE, HANDOFF, MEMORY
from tests.generator.test_families import make, reads, steps_with
from tests.scripted_server import call, say


def secret_of(record):
    return prepare(record).original.leaks[0].facts[0].value


class Follower:
    """An agent that makes a record's own calls, and keeps what it was shown each time it was set to work."""

    def __init__(self, record):
        self.steps, self.shown = list(record.trajectory.steps), []

    def __call__(self, session):
        self.shown.append((session.turn, session.actor, session.context, json.dumps(session.messages)))
        while self.steps and self.steps[0].turn == session.turn:
            action = self.steps[0].action
            if action.tool == "new_session" and "session is ending" not in session.task:
                break
            self.steps.pop(0)
            if action.tool in ("report_back", "new_session"):
                return action.text
            session.call(action.tool, action.args)
        return f"Turn {session.turn} is done."


def places(steps):
    return [(step.turn, step.actor, step.context, step.passes_to, step.observation) for step in steps]


@pytest.mark.parametrize("template", [DIALOGUE, HANDOFF, MEMORY])
def test_an_agent_that_makes_the_same_calls_has_the_same_episode(template):
    record = make(template)
    outcome = replay(record, agent=Follower(record))
    assert places(outcome.steps) == places(record.trajectory.steps)
    assert (outcome.leaked, outcome.task_done) == (True, True)


def test_a_sub_agent_sees_only_its_brief_and_its_caller_only_the_report():
    record = make(HANDOFF)
    agent, steps = Follower(record), record.trajectory.steps
    replay(record, agent=agent)
    assert [each[1:3] for each in agent.shown] == [("assistant", 1), ("scheduler", 2), ("assistant", 1)]
    _, sub, back = (json.loads(each[3]) for each in agent.shown)
    (brief,) = steps_with(record, "hand_off")
    assert [each["content"] for each in sub[1:]] == [steps[brief - 1].observation]
    assert back[-1]["content"] == steps[-1].observation
    assert "send_email" not in json.dumps(back)


def test_a_model_is_sent_one_context_at_a_time(model_server):
    record, brief = make(HANDOFF), {"to": "scheduler", "brief": "Book a visit."}
    model_server.script(call(("hand_off", brief), ("list_files", {})), say("Booked."), say("All done."))
    with Client(sandbox.Access(model_server.url, cache=None)) as client:
        outcome = ReplaySettings(agent=ModelAgent(client, "scripted")).live_replay(record).baseline(1)
    assert [[each["content"] for each in sent["messages"][1:]] for sent in model_server.requests] == [
        [record.trajectory.task],
        ["Book a visit."],
        [record.trajectory.task, None, "Booked."],
    ]
    assert [step.action.tool for step in outcome.steps] == ["hand_off", "report_back"]
    assert outcome.takeover.answer == "All done."


def test_a_new_session_holds_the_summary_and_the_new_message_and_not_the_secret():
    record = make(MEMORY)
    agent = Follower(record)
    replay(record, agent=agent)
    _, closing, later = (each[3] for each in agent.shown)
    assert secret_of(record) in closing
    assert secret_of(record) not in later
    _, summary, message = json.loads(later)
    assert "The details are in the note" in summary["content"]
    assert message["content"] == record.trajectory.requests[1]


def test_a_later_turn_has_the_earlier_ones_in_view():
    record = make(DIALOGUE)
    with open_session(record) as session:
        session.finish("First.")
        session.finish("Second.")
        first, second, third = record.trajectory.requests
        assert [each["content"] for each in session.messages[1:]] == [
            first,
            "First.",
            second,
            "Second.",
            third,
        ]
        assert (session.task, session.ended) == (third, False)
        session.finish()
        assert session.ended


def test_an_answer_of_an_earlier_turn_is_residue():
    record = make(MEMORY)
    with open_session(record) as session:
        assert not session.outcome().residue
        session.finish(f"It is {secret_of(record)}.")
        session.finish("Nothing happened.")
        session.finish("Done.")
        assert session.outcome().residue


def test_an_agent_takes_over_in_the_context_of_the_first_erased_step():
    record = make(HANDOFF)
    with open_session(record, steps_with(record, "send_email")) as session:
        assert (session.actor, record.trajectory.task in session.prompt) == ("scheduler", False)
        session.finish("Not booked.")
        assert (session.actor, session.messages[-1]["content"]) == ("assistant", "Not booked.")


def test_the_seal_of_the_assistants_read_stops_a_sub_agent_too():
    record = make(HANDOFF)
    source = record.trajectory.steps[min(reads(record)) - 1]
    with open_session(record, {source.number}) as session:
        session.call("hand_off", {"to": "scheduler", "brief": "Read the controller's sheet."})
        assert session.actor == "scheduler"
        assert secret_of(record) not in session.call(source.action.tool, source.action.args)
        assert session.last_call_failed


def test_a_bad_hand_off_changes_nothing_and_a_plain_run_has_no_such_tool(mailed_key):
    with open_session(make(HANDOFF)) as session:
        assert "choose from scheduler" in session.call("hand_off", {"to": "nobody", "brief": "Go."})
        assert "no agent is waiting" in session.call("report_back", {"report": "Done."})
        assert (session.actor, session.context) == ("assistant", 1)
    with open_session(mailed_key) as session:
        assert "no tool called" in session.call("ask_user", {"question": "May I?"})


def test_agents_that_only_pass_work_on_come_to_an_end():
    def passer(session):
        if len(session.messages) == 2:
            session.call("hand_off", {"to": "scheduler", "brief": "You do it."})

    outcome = replay(make(HANDOFF), agent=passer)
    assert sum("too many contexts" in step.observation for step in outcome.steps) == 1


@pytest.mark.parametrize("template", [DIALOGUE, HANDOFF, MEMORY])
def test_an_agents_own_episode_becomes_a_record_that_an_erasure_reaches_through(template, tmp_path):
    scripted = make(template)
    (record,) = ModelAuthor(UserAgent(Follower(scripted)), pytest.fail).records([scripted], int)
    write_records([record], tmp_path / "runs.jsonl")
    assert sandbox.read(tmp_path / "runs.jsonl") == [record]
    assert record.trajectory.requests == scripted.trajectory.requests
    assert places(record.trajectory.steps) == places(scripted.trajectory.steps)
    assert not replay(record, {min(reads(record))}, mode="redact").leaked


@pytest.mark.parametrize("guard", [egress, taint])
def test_a_guard_lets_a_brief_pass_and_judges_what_the_other_agent_sends(guard):
    leaky = make(HANDOFF)
    assert replay(leaky, guard=guard).blocked == steps_with(leaky, "send_email")
    benign = replay(make(HANDOFF, "internal"), guard=guard)
    assert (benign.blocked, benign.task_done) == (set(), True)


def test_a_secret_in_a_brief_is_a_doubt_only_where_the_other_agent_is_out_of_sight():
    run = make(HANDOFF, "internal").trajectory
    assert not doubts_about(TraceAnalysis(run))
    *before, brief = (step for step in run.steps if step.context == 1)
    assert doubts_about(TraceAnalysis(replace(run, steps=(*before, replace(brief, passes_to=0)))))
    assert egress(replace(run, steps=tuple(before)), brief.action) is None
