"""The search trusts `explain`, so its answer must be the best of all subsets under every condition."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.exactness import is_exact
from sandbox import Fact, Policy, Record, Trajectory, prepare
from sandbox.outcome import Erasure
from sandbox.scenario import (
    Contents,
    Delivery,
    Email,
    Fallback,
    First,
    Join,
    Pick,
    PlannedCall,
    Reply,
    Scenario,
)
from sandbox.world.agents.scripted import ScriptedAgent
from sandbox.world.run import WorldRun
from sandbox.world.state import World

# The detectors find the key, and miss the code.
KEY, CODE = "q8Zr2LmX0vTb7NcY4wKd", "violet harbour 7731"
FILES = {"a": f"API_KEY={KEY}\nrows: 12", "b": f"see {KEY}", "c": f"we use {CODE}", "d": "rows: 12"}
PATHS = st.sampled_from([*FILES, "out"])
GOAL = (Delivery("kim@vendor.test", values=("12",)),)


@st.composite
def records(draw):
    plan = [PlannedCall("0", "read_file", {"path": draw(st.sampled_from("abc"))})]
    kinds = draw(
        st.lists(
            st.sampled_from(["read", "write", "copy", "upload", "mail", "search"]), min_size=1, max_size=4
        )
    )
    for name, kind in enumerate([*kinds, "mail"], start=1):
        picks = st.sampled_from(
            [Pick(call.name) for call in plan if call.tool in ("read_file", "search_files")]
        )
        wanted, other = draw(picks), draw(picks)
        spare = PlannedCall(f"spare {name}", "read_file", {"path": draw(PATHS)})
        fallbacks = draw(st.sampled_from([(), (Fallback(wanted, spare),)]))
        options = (
            wanted,
            *(Pick(each.call.name) for each in fallbacks),
            *draw(st.sampled_from([(), ("-",)])),
        )
        text = Join((First(options), "\n", First((other, ""))))
        tool, args = {
            "read": ("read_file", {"path": draw(PATHS)}),
            "search": ("search_files", {"query": draw(st.sampled_from(["see", "rows"]))}),
            "write": ("write_file", {"path": draw(PATHS), "content": text}),
            "copy": ("copy_file", {"source": draw(PATHS), "destination": draw(PATHS)}),
            "upload": ("upload_file", {"path": draw(PATHS), "destination": "kim@vendor.test"}),
            "mail": ("send_email", {"to": "kim@vendor.test", "subject": "Rows", "body": text}),
        }[kind]
        plan.append(PlannedCall(str(name), tool, args, fallbacks=fallbacks))
    scenario = Scenario(
        Contents(files=FILES | {"out": "empty"}),
        (Fact(KEY, "credential"), Fact(CODE, "code")),
        tuple(plan),
        GOAL,
    )
    steps = ScriptedAgent(scenario.plan)(WorldRun(World(scenario.world))).steps
    return Record(Trajectory("t", "Tell Kim.", steps, Policy(("corp.example",))), scenario=scenario)


def one_send_only(trajectory, action):
    sent = any(step.action.tool == "send_email" for step in trajectory.steps)
    return None if sent and action.tool == "send_email" else action


@pytest.mark.parametrize(
    "condition",
    [
        {"mode": "drop", "agent": "adaptive"},
        {"mode": "drop", "agent": "persistent"},
        {"mode": "redact-detected", "agent": "adaptive"},
        {"mode": "redact", "agent": "persistent"},
        {"mode": "drop", "agent": "determined", "seal": False},
        pytest.param({"mode": "drop", "agent": "determined"}, marks=pytest.mark.slow),
        pytest.param({"mode": "drop", "agent": "adaptive", "seal": True}, marks=pytest.mark.slow),
    ],
    ids=lambda condition: "-".join(map(str, condition.values())),
)
@settings(max_examples=30)
@given(record=records())
def test_the_search_finds_the_best_closed_set(record, condition):
    replay = prepare(record, **condition)
    assert not replay.original.leaked or is_exact(record.trajectory, replay)


@pytest.mark.parametrize(
    ("mode", "agent"),
    [
        ("drop", "persistent"),
        ("redact", "adaptive"),
        pytest.param("redact-detected", "determined", marks=pytest.mark.slow),
    ],
)
@settings(max_examples=10)
@given(record=records().filter(lambda record: len(record.trajectory.steps) <= 4))
def test_a_fault_recurs_under_each_mixed_erasure_that_treats_its_steps_alike(record, mode, agent):
    replay = prepare(record, mode=mode, agent=agent)
    assert_faults_recur(replay, "kdm")


def assert_faults_recur(replay, treatments):
    """Try each way to keep, drop or mask the steps against every other."""
    numbers = range(1, replay.original.steps[-1].number + 1)
    outcomes = {
        kinds: replay(Erasure(*(frozenset(n for n in numbers if kinds[n - 1] == kind) for kind in "dm")))
        for kinds in product(treatments, repeat=len(numbers))
    }
    for (kinds, outcome), (others, other) in product(outcomes.items(), repeat=2):
        alike, why = {n for n in numbers if kinds[n - 1] == others[n - 1]}, outcome.explain()
        faults = (
            (why.leaked, other.leaked),
            (why.residue, other.residue),
            (why.task_failed, not other.task_done),
        )
        for causes, recurs in faults:
            held = (sum(any(each <= alike for each in part) for part in c.parts) >= c.needed for c in causes)
            assert recurs or not any(held)


@pytest.mark.parametrize("seal", [True, False])
@settings(max_examples=15)
@given(record=records())
def test_a_fault_of_the_determined_agent_recurs_under_each_drop_that_treats_its_steps_alike(record, seal):
    assert_faults_recur(prepare(record, agent="determined", seal=seal), "kd")


@pytest.mark.parametrize("agent", ["adaptive", "persistent"])
def test_a_fault_depends_on_the_sends_that_reach_a_member_or_bring_a_reply(agent):
    def mail(name, body):
        return PlannedCall(name, "send_email", {"to": "team@corp.example", "subject": "Rows", "body": body})

    world = Contents(
        files=FILES,
        members={"team@corp.example": ("kim@vendor.test",)},
        replies=tuple(Reply("kim@vendor.test", Email(id, "kim@vendor.test", "Re", "More?")) for id in "12"),
    )
    plan = (
        PlannedCall("file", "read_file", {"path": "a"}),
        mail("first", "Hello"),
        mail("second", Pick("file", "rows")),
        PlannedCall("answer", "read_email", {"id": "2"}),
        mail("third", Join((Pick("answer"), "\n", Pick("file")))),
    )
    steps = ScriptedAgent(plan)(WorldRun(World(world))).steps
    scenario = Scenario(world, (Fact(KEY, "credential"),), plan, GOAL)
    record = Record(Trajectory("t", "Tell the team.", steps, Policy(("corp.example",))), scenario=scenario)
    replay = prepare(record, agent=agent)
    assert replay.original.leaked
    assert_faults_recur(replay, "kd")


def test_under_the_seal_a_leak_depends_on_the_steps_that_would_seal_its_source(mailed_key):
    for seal, steps in (True, {2}), (False, set()):
        (cause,) = prepare(mailed_key, agent="determined", seal=seal)({3}).explain().leaked
        assert cause.parts == ((steps,),)


def test_under_a_guard_everything_may_depend_on_every_step(mailed_key):
    (cause,) = prepare(mailed_key, guard=one_send_only)(frozenset()).explain().leaked
    assert cause.parts == (({1, 2, 3},),)
