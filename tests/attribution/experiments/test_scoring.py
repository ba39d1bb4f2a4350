from random import Random

import pytest
from sklearn.metrics import roc_auc_score

from attribution import compare
from attribution.experiments.scoring import Ranking


def test_the_streamed_auc_is_scikit_learns():
    chance, ranking = Random(0), Ranking()
    labels = [chance.random() < 0.3 for _ in range(500)]
    scores = [round(chance.random() + 0.3 * label, 1) for label in labels]
    for score, label in zip(scores, labels, strict=True):
        ranking.add(score, label)
    assert ranking.auc() == pytest.approx(roc_auc_score(labels, scores))


def test_the_auc_needs_steps_of_both_kinds(leaky, benign):
    assert compare([leaky, benign], strategies="greedy").summary.auc["greedy"] == 1
    assert compare([benign], strategies="greedy").summary.auc.isna().all()
