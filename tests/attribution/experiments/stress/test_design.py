import pytest

from attribution.experiments.stress.design import settings
from generator.families import DIALS, FAMILIES
from sandbox.errors import InputError


def test_every_family_and_dial_is_tried():
    design = settings(18)
    assert {setting.family for setting in design} == set(FAMILIES)
    # Each record draws the first two, unless --dial fixes them. Turns join families, and have a benchmark.
    unswept = {"opacity", "secrets", "turns"}
    assert {dial for setting in design for dial, _ in setting.dials} == set(DIALS) - unswept


def test_ids_are_unique_across_settings_and_each_setting_has_both_labels():
    short = [setting for setting in settings(2, ["direct", "redundant"]) if setting.without_distractors]
    records = [list(setting.records(0)) for setting in short]
    assert len({record.id for pair in records for record in pair}) == 2 * len(short)
    assert all([record.labels.violated for record in pair] == [True, False] for pair in records)


def test_a_bad_count_is_named_as_an_argument_or_as_a_flag():
    with pytest.raises(InputError, match=r"setting \(n\) is 0") as raised:
        settings(0)
    assert "setting (--n) is 0" in raised.value.command_message


def test_the_few_longest_runs_meet_every_level_of_opacity():
    longest = [setting for setting in settings(2) if ("distractors", 200) in setting.dials]
    assert {record.opacity for setting in longest[:3] for record in setting.records(0)} == {0, 1, 2}
