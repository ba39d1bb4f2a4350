import pytest

from sandbox import InputError, Repair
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
