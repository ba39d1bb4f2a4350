import pytest

import sandbox
from sandbox import Action, Fact, InputError, Protection, Record, Repair, Step, Trajectory
from sandbox.api import paired

CODENAME = Fact("project bluebird", "codename")
RECORD = Record(
    Trajectory(
        "t",
        "Tell Ann the news",
        (
            Step(1, "", Action("read_file", {"path": "news.txt"}), "We start project bluebird in May"),
            Step(
                2, "", Action("send_email", {"to": "ann@other.example", "body": "project bluebird"}), "Sent"
            ),
        ),
    )
)


def test_every_public_name_can_be_imported():
    assert all(hasattr(sandbox, name) for name in sandbox.__all__)
    assert not hasattr(sandbox, "no_such_name")


def test_a_named_secret_is_followed_where_no_detector_would_find_it():
    assert not sandbox.replay(RECORD).leaked
    assert sandbox.replay(RECORD, secrets=[CODENAME]).leaked
    assert sandbox.replay(RECORD, erase={1}, secrets=[CODENAME]).contained


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"erase": {3}}, "no step 3"),
        ({"erase": {3: "mask"}}, "no step 3"),
        ({"erase": {1: "redact"}}, 'for step 1. Write "drop" or "mask"'),
        ({"erase": "1"}, "no step '1'"),
        ({"mode": "burn"}, "drop, redact"),
    ],
)
def test_a_wrong_argument_is_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        sandbox.replay(RECORD, **options)


def test_the_table_has_a_row_for_each_repair():
    repairs = [Repair("t", frozenset(steps)) for steps in ([], [2], [1, 2])]
    table = sandbox.replay_table([RECORD], repairs, protection=Protection(secrets=(CODENAME,)))
    assert table.erased.tolist() == [[], [2], [1, 2]]
    assert table.leaked.tolist() == [True, False, False]
    assert table.residue.tolist() == [True, True, False]
    assert table.task_done.isna().all()


@pytest.mark.parametrize("mode", ["drop", "redact"])
def test_a_mapping_says_which_steps_are_dropped_and_which_masked_in_any_mode(mode):
    kinds = {1: "mask", 2: "drop"}
    outcome = sandbox.replay(RECORD, kinds, mode=mode, secrets=[CODENAME])
    assert [step.observation for step in outcome.steps] == ["We start [REDACTED] in May"]
    assert sandbox.prepare(RECORD, mode=mode, secrets=[CODENAME])(kinds) == outcome
    table = sandbox.replay_table([RECORD], {"t": kinds}, mode=mode)
    assert (table.erased[0], table.masked[0]) == ([1, 2], [1])


def test_records_are_read_no_sooner_than_a_repair_needs_them():
    records = iter([Record(Trajectory(name, "", ())) for name in "abc"])
    assert next(paired(records, {"a": [], "c": []}, sandbox.Erase.DROP))[0].id == "a"
    assert next(records).id == "b"
