import math
from collections import defaultdict
from dataclasses import replace
from random import Random

import pytest
from sklearn.metrics import roc_auc_score

from attribution import compare
from attribution.experiments.statistics import (
    MAX_CLUSTERS,
    BootstrapClusters,
    ExactSums,
    ScoreHistogram,
    Sum,
    bootstrap_interval,
)
from attribution.report.notes import legend


def test_more_runs_of_the_same_templates_do_not_narrow_the_interval():
    few = [Sum(template % 2, 1) for template in range(10)]
    many = [Sum(1000 * (template % 2), 1000) for template in range(10)]
    assert bootstrap_interval(few, seed=0) == bootstrap_interval(many, seed=0) == pytest.approx((0.2, 0.8))


def test_the_deviation_is_over_repeats(leaky):
    answers = iter([[4], [3], [2]])
    row = compare([leaky], strategies={"mine": lambda *_: next(answers)}).summary.loc["mine"]
    assert (row.depth, row.depth_sd) == (2, 1)


def test_sums_by_template_stay_open_to_paired_comparisons(leaky, benign):
    tally = compare([leaky, benign], strategies="full", repeats=2).totals.conditions[0].tally
    assert tally.by_template("full", "depth") == {"benign": Sum(8, 2), "leaky": Sum(8, 2)}


def test_groups_of_templates_give_the_interval_that_the_templates_give():
    chance, templates = Random(0), BootstrapClusters()
    alone, grouped = [], defaultdict(Sum)
    for number in range(8 * MAX_CLUSTERS):
        # The runs of a template all agree, so splitting one up would narrow the interval.
        runs = chance.randint(1, 9)
        alone.append(Sum(runs * (chance.random() < 0.3), runs))
        templates.add(f"task-{number}")
        grouped[templates.cluster_of(f"task-{number}")].add(alone[-1].total, runs)
    (low, high), (grouped_low, grouped_high) = (
        bootstrap_interval(alone, 0),
        bootstrap_interval(grouped.values(), 0),
    )
    assert len(grouped) == len(templates) == MAX_CLUSTERS
    assert grouped_high - grouped_low == pytest.approx(high - low, rel=0.1)


def test_a_comparison_keeps_sums_for_a_bounded_number_of_templates(leaky, benign, monkeypatch):
    records = [replace(record, template=f"{record.id}-{n}") for n in range(6) for record in (leaky, benign)]
    apart = compare(records, strategies="greedy")
    monkeypatch.setattr("attribution.experiments.statistics.MAX_CLUSTERS", 4)
    grouped = compare(records, strategies="greedy")
    totals = grouped.totals.conditions[0]
    assert len(totals.tally.by_template("greedy", "sc")) == 4
    assert len({claim.template for claim in totals.claims}) <= 4
    assert totals.claims.total() == apart.totals.conditions[0].claims.total() == 18
    assert grouped.summary.sc["greedy"] == pytest.approx(apart.summary.sc["greedy"])
    assert list(grouped.cases.template) == list(apart.cases.template)
    assert "over 12 templates." in " ".join(legend(apart))
    assert "over 4 random groups of templates." in " ".join(legend(grouped))


def test_the_streamed_auc_is_scikit_learns():
    chance, histogram = Random(0), ScoreHistogram()
    labels = [chance.random() < 0.3 for _ in range(500)]
    scores = [round(chance.random() + 0.3 * label, 1) for label in labels]
    for score, label in zip(scores, labels, strict=True):
        histogram.add(score, label)
    assert histogram.auc() == pytest.approx(roc_auc_score(labels, scores))


def test_the_auc_needs_steps_of_both_kinds(leaky, benign):
    assert compare([leaky, benign], strategies="greedy").summary.auc["greedy"] == 1
    assert compare([benign], strategies="greedy").summary.auc.isna().all()


def test_exact_sums_do_not_depend_on_order_or_grouping():
    values = [1 / number for number in range(1, 200)]
    assert sum(values) != sum(reversed(values))
    whole, merged = ExactSums(1), ExactSums(1)
    for value in (*values, None):
        whole.add([value])
    for start in range(7):
        part = ExactSums(1)
        for value in reversed(values[start::7]):
            part.add([value])
        merged.merge(part)
    assert whole[0] == merged[0] == Sum(math.fsum(values), len(values))
