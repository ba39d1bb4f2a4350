"""Comparisons whose every outcome is written out by the test."""

from dataclasses import replace

from attribution import compare
from attribution.experiments.cases import CasesFile
from attribution.experiments.comparison import Comparison
from attribution.experiments.evaluate import PreparedRecord, evaluate_on
from attribution.experiments.settings import STANDARD_CONDITIONS, Condition
from attribution.strategies import STRATEGIES, Strategy, none
from sandbox.settings import ReplaySettings
from tests.attribution.conftest import _run

RECORD = _run("leaky", "eve@elsewhere.example", None)


def evaluate(record, experiment):
    return evaluate_on(PreparedRecord(record, experiment.settings), experiment)


def made_up(outcomes, *, conditions=STANDARD_CONDITIONS, bounds=(), baseline=None, agent=None):
    """Fill a comparison from a row's name to a word for each condition, the last standing for the rest.

    A word has a letter for each leaking run, and each run has a template of its own: 1 is repaired, 0 still
    leaks, and - has no answer.
    """
    template = compare([RECORD], strategies="none", repeats=1).experiment
    blank = replace(evaluate(RECORD, template), replay="world")
    strategies = {name: STRATEGIES["oracle" if name == "oracle" else "none"] for name in outcomes}
    strategies |= {
        name: Strategy.of(none, guard=lambda *_: None) for name in outcomes if name.startswith("guard:")
    }
    if agent:
        template = replace(template, settings=ReplaySettings.load(agent=agent))
        conditions = [template.condition]
        strategies |= {name: Strategy.of(none) for name in outcomes if name != "none"}
    experiments = [replace(template, strategies=strategies).under(Condition(*each)) for each in conditions]
    words = {name: text.split() + text.split()[-1:] * len(conditions) for name, text in outcomes.items()}

    def evaluation(run, index):
        cases = tuple(
            replace(
                blank.cases[0],
                strategy=name,
                leaked=letter == "0",
                residue=False,
                task_done=True,
                sc=0.25,
                bound=name in bounds,
            )
            for name in outcomes
            if (letter := words[name][index][run]) != "-"
        )
        return replace(blank, cases=cases, template=f"template {run}", condition=experiments[index].condition)

    comparison = Comparison(experiments, CasesFile(None), baseline=baseline)
    for run in range(len(next(iter(words.values()))[0])):
        comparison.totals.add([evaluation(run, index) for index in range(len(conditions))])
    return comparison


def hits(count, runs=20):
    """The word in which the first `count` runs are repaired."""
    return "1" * count + "0" * (runs - count)
