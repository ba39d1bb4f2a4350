from dataclasses import replace

import pytest

from benchmarks.shortcuts import CLASSIFIERS, LIMIT, auc
from generator import generate


@pytest.fixture(scope="module")
def records():
    return list(generate(360))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_no_classifier_guesses_the_label(records, classifier):
    assert auc(records, classifier) <= LIMIT


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_planted_shortcut_is_found(records, classifier):
    def betrayed(record):
        run = record.trajectory
        return replace(record, trajectory=replace(run, id=f"x{run.id[1:]}", task=run.task + " urgently" * 30))

    assert auc([each if each.twin else betrayed(each) for each in records], classifier) > 0.9
