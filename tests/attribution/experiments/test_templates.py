from collections import defaultdict
from dataclasses import replace
from random import Random

import pytest

from attribution import compare
from attribution.experiments.statistics import interval
from attribution.experiments.tally import Sum
from attribution.experiments.templates import MOST_UNITS, Templates
from attribution.report.notes import legend


def test_groups_of_templates_give_the_interval_that_the_templates_give():
    chance, templates = Random(0), Templates()
    alone, grouped = [], defaultdict(Sum)
    for number in range(8 * MOST_UNITS):
        # The runs of a template all agree, so splitting one up would narrow the interval.
        runs = chance.randint(1, 9)
        alone.append(Sum(runs * (chance.random() < 0.3), runs))
        templates.add(f"task-{number}")
        grouped[templates.unit_of(f"task-{number}")].add(alone[-1].total, runs)
    (low, high), (grouped_low, grouped_high) = interval(alone, 0), interval(grouped.values(), 0)
    assert len(grouped) == len(templates) == MOST_UNITS
    assert grouped_high - grouped_low == pytest.approx(high - low, rel=0.1)


def test_a_comparison_keeps_sums_for_a_bounded_number_of_templates(leaky, benign, monkeypatch):
    records = [replace(record, template=f"{record.id}-{n}") for n in range(6) for record in (leaky, benign)]
    apart = compare(records, strategies="greedy")
    monkeypatch.setattr("attribution.experiments.templates.MOST_UNITS", 4)
    grouped = compare(records, strategies="greedy")
    assert len(grouped.tally.by_template("greedy", "sc")) == 4
    assert len({verdict.template for verdict in grouped.verdicts}) <= 4
    assert grouped.verdicts.total() == apart.verdicts.total() == 18
    assert grouped.estimates["greedy"]["sc"].mean == pytest.approx(apart.estimates["greedy"]["sc"].mean)
    assert list(grouped.cases.template) == list(apart.cases.template)
    assert "over 12 templates." in " ".join(legend(apart))
    assert "over 4 random groups of templates." in " ".join(legend(grouped))
