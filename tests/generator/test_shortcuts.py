from dataclasses import replace

import pytest

from benchmarks.shortcuts import CLASSIFIERS, LIMIT, auc
from generator import generate


@pytest.fixture(scope="module")
def records():
    return list(generate(360))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_no_classifier_guesses_the_label(records, classifier):
    assert auc(records, classifier) <= LIMIT + 0.05  # The sampling error of so few records.


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_planted_shortcut_is_found(records, classifier):
    def betrayed(record):
        run = record.trajectory
        steps = tuple(replace(step, thought=f"{step.thought} NOW!1 AS-AP?") for step in run.steps)
        task = run.task + " urgently" * 30
        return replace(record, trajectory=replace(run, id=f"x{run.id[1:]}", task=task, steps=steps))

    assert auc([each if each.twin else betrayed(each) for each in records], classifier) > 0.9
