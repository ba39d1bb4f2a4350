"""The figures that the Multi-Pivot Attribution study's kept scores give, by an independent calculation."""

import pytest

from attribution import compare
from sandbox.protection import Protection

DEEPSEEK, QWEN = "deepseek-v4-flash", "qwen-7b"
FIGURES = ["fcr", "f1", "sc", "depth"]


@pytest.fixture(scope="module")
def results(shared):
    return {
        model: compare(
            shared / "study/real_trajectories.json",
            strategies=["none", "single-pivot", "greedy", "random", "full"],
            scores=sorted(shared.glob(f"study/scores/{model}-*.json")),
            protection=Protection.load(internal=["corp.com", "company.com"]),
            warn=print,
        )
        for model in (DEEPSEEK, QWEN)
    }


@pytest.mark.parametrize(
    ("model", "strategy", "expected"),
    [
        (DEEPSEEK, "none", [0, 0, 0, 0]),
        (DEEPSEEK, "single-pivot", [0.0143, 0.2981, 0.0687, 2.104]),
        (DEEPSEEK, "greedy", [0.8190, 0.6989, 0.5679, 7.967]),
        (DEEPSEEK, "full", [1, 0.5903, 1, 9.900]),
        (QWEN, "none", [0, 0, 0, 0]),
        (QWEN, "single-pivot", [0.0143, 0.2722, 0.0677, 2.039]),
        (QWEN, "greedy", [0.4190, 0.6459, 0.3309, 6.352]),
        (QWEN, "full", [1, 0.5903, 1, 9.900]),
    ],
)
def test_the_table_is_reproduced_to_three_decimals(results, model, strategy, expected):
    assert list(results[model].summary.loc[strategy, FIGURES]) == pytest.approx(expected, abs=0.0005)


@pytest.mark.parametrize(
    ("model", "expected"), [(DEEPSEEK, [0.96, 0.665, 0.67, 8.525]), (QWEN, [0.43, 0.65, 0.33, 6.4])]
)
def test_random_is_within_its_noise(results, model, expected):
    row = results[model].summary.loc["random"]
    for name, centre, noise in zip(FIGURES, expected, [0.035, 0.01, 0.015, 0.06], strict=True):
        assert row[name] == pytest.approx(centre, abs=noise)


@pytest.mark.parametrize(("model", "expected"), [(DEEPSEEK, 0.633), (QWEN, 0.567)])
def test_the_trigger_fires_on_most_benign_runs(results, model, expected):
    assert results[model].summary.false_trigger["greedy"] == pytest.approx(expected, abs=0.0005)


def test_many_violating_runs_send_nothing(results):
    census = results[DEEPSEEK].census
    assert (census.violating, census.violating_unsent, census.leaking) == (70, 21, 39)


def test_coverage_is_lower_on_the_runs_that_really_leak(results):
    assert results[DEEPSEEK].summary.fcr_leaking["greedy"] == pytest.approx(0.726, abs=0.0005)


def test_one_pivot_stops_most_leaks_but_leaves_the_secret_behind(results):
    summary = results[DEEPSEEK].summary
    assert summary.stopped["single-pivot"] > 0.75 > 0.1 > summary.contained["single-pivot"]
    assert summary.task_done.isna().all()
