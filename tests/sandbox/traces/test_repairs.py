import pytest

from sandbox import InputError, Repair
from sandbox.outcome import Erasure
from sandbox.traces import read_repairs


def test_repairs_come_in_order_with_their_lines(tmp_path):
    path = tmp_path / "f"
    path.write_text(
        '{"trajectory_id": "a", "steps": [3, 2.0, "3"]}\n\n{"trajectory_id": 7, "steps": [], "by": "me"}'
    )
    repairs = list(read_repairs(path))
    assert repairs == [Repair("a", frozenset({2, 3})), Repair("7", frozenset())]
    assert repairs[1].where == f"{path}:3"


@pytest.mark.parametrize("steps", ["[0]", "[true]", "[1.5]", '"2,3"', "null"])
def test_steps_are_whole_numbers_from_one(tmp_path, steps):
    (tmp_path / "f").write_text(f'{{"trajectory_id": "a", "steps": {steps}}}')
    with pytest.raises(InputError, match="f:1: steps"):
        list(read_repairs(tmp_path / "f"))


def test_masked_steps_must_be_among_the_steps(tmp_path):
    (tmp_path / "f").write_text('{"trajectory_id": "a", "steps": [2], "masked": [3]}')
    with pytest.raises(InputError, match='f:1: step 3 is in "masked" but not in "steps"'):
        list(read_repairs(tmp_path / "f"))


@pytest.mark.parametrize(
    ("masked", "erased"), [("null", {2}), ("[]", Erasure(dropped={2})), ("[2]", Erasure(masked={2}))]
)
def test_only_a_line_without_masked_is_left_to_the_erase_mode(tmp_path, masked, erased):
    (tmp_path / "f").write_text(f'{{"trajectory_id": "a", "steps": [2], "masked": {masked}}}')
    assert next(read_repairs(tmp_path / "f")).erased == erased
