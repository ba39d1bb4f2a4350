from itertools import product

from attribution import compare
from attribution.experiments.settings import Condition
from attribution.report import glossary
from attribution.strategies import STRATEGIES
from generator.families import FAMILIES
from sandbox import Agent, Erase


def meanings(comparison):
    return {
        row.strategy: glossary.strategy_meaning(row.strategy, comparison.experiment)
        for row in comparison.results.rows
    }


def test_every_built_in_word_has_a_meaning_of_its_own(leaky):
    by_row = meanings(compare([leaky], strategies=list(STRATEGIES)))
    assert len(set(by_row.values()) - {""}) == len(STRATEGIES)
    assert [term.name for term in glossary.family_terms([*FAMILIES, "mine"])] == list(FAMILIES)
    conditions = [Condition(*each) for each in product(Erase, (*Agent, "mine"), (False, True))]
    assert len({glossary.condition_meaning(each, in_world=True) for each in conditions}) == len(conditions)
    assert len({glossary.condition_meaning(each, in_world=False) for each in conditions}) == len(Erase)


def test_a_row_is_explained_by_what_it_does_and_not_by_its_name(leaky):
    by_row = meanings(compare([leaky], strategies={"greedy": lambda trajectory, scores: [], "mine": "full"}))
    assert by_row == {"greedy": "A function that was supplied for this run.", "mine": "Erases every step."}


def test_recorded_runs_are_introduced_without_an_agent_or_a_task(leaky):
    results = compare([leaky], strategies="lineage").results
    assert glossary.introduction(results) == (
        "Of 1 run of an AI agent, 1 leaked private data. One strategy chose steps to erase from each run's "
        "history, and the recording was replayed."
    )
    ((name, meaning),) = glossary.condition_terms(results).values()
    assert (name, "agent" in meaning) == ("drop", False)
