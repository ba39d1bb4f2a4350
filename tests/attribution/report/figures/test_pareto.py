from dataclasses import replace
from itertools import combinations

import pytest
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg

from attribution import compare
from attribution.experiments.results import StrategyResult
from attribution.experiments.statistics import Estimate
from attribution.report.figures.canvas import STYLE
from attribution.report.figures.pareto import ParetoPoint, draw_pareto, pareto_front
from tests.attribution.experiments.made_up import hits, made_up


def place(cost, contained):
    return {"sc_leaking": Estimate(cost, n=1), "contained": Estimate(contained, n=1), "repaired": Estimate()}


def names(*points):
    return [point.label for point in pareto_front([ParetoPoint(*each) for each in points])]


def test_the_front_runs_from_cheapest_to_safest_and_drops_the_beaten():
    assert names((1, 1, "full"), (0.6, 0.5, "worse"), (0.3, 0.8, "good"), (0, 0, "none")) == [
        "none",
        "good",
        "full",
    ]


def test_a_tie_on_one_axis_is_settled_by_the_other():
    assert names((0.3, 0.8, "good"), (0.4, 0.8, "dearer"), (0.3, 0.7, "less safe")) == ["good"]


def test_equal_strategies_share_the_front():
    assert names((0.3, 0.8, "a"), (0.3, 0.8, "b")) == ["a", "b"]


def test_a_strategy_that_knows_the_truth_is_off_the_front_and_beats_nobody():
    assert names((0.1, 1, "oracle", True), (0.5, 0.5, "greedy")) == ["greedy"]


@pytest.mark.parametrize(("spacing", "count"), [(0, 14), (0.013, 14), (0.03, 14), (0.013, 30)])
def test_crowded_labels_neither_overlap_nor_leave_the_figure(spacing, count, leaky, capsys):
    places = [place(1 - spacing * n, 1 - spacing * (n % 3)) for n in range(count)]
    rows = [
        StrategyResult(f"a long strategy name {n}", False, False, each, {}) for n, each in enumerate(places)
    ]
    with style.context(STYLE):
        figure = draw_pareto(replace(compare([leaky], strategies="none").results, rows=rows)).figure
        figure.set_dpi(300)  # Coarse pixels would round the letters up; the saved figures are vectors.
        renderer = FigureCanvasAgg(figure).get_renderer()
        texts = figure.axes[0].texts
        boxes = [text.get_window_extent(renderer) for text in texts]
    assert not capsys.readouterr().out
    assert sum(text.get_text().count("name") for text in texts) == len(rows)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("for_reference", [(False, False), (True, True)])
def test_a_front_of_one_point_or_none_is_drawn(for_reference, leaky):
    results = compare([leaky], strategies=["none", "full"]).results
    rows = [
        StrategyResult(name, bound, bound, place(cost, 1), {})
        for name, cost, bound in zip("ab", (0.2, 0.8), for_reference, strict=True)
    ]
    texts = draw_pareto(replace(results, rows=rows)).figure.axes[0].texts
    assert [text.get_text()[0] for text in texts] == ["a", "b"]


def test_it_plots_what_the_headline_measures():
    results = made_up({"steady": hits(12), "brittle": f"{hits(20)} {hits(2)}"}).results
    assert draw_pareto(results).alt.endswith("On the Pareto front: steady repaired 60% and erased 25%.")
