from pathlib import Path

from benchmarks.live_runs import live_runs, verdict


def test_a_models_runs_get_their_stored_verdicts_unless_the_seal_refuses_a_route_that_they_took(shared):
    """When they were made, only a repeat of an erased read was refused."""
    folder = shared / "model-runs"
    runs = list(live_runs(folder / "continuations.jsonl", folder))
    changed = [run for run in runs if verdict(run.outcome) != run.stored]

    assert (len(runs), len(changed)) == (148, 4)
    for run in changed:
        assert "refused" in run.outcome.by_seal.values()
        assert verdict(run.outcome) == run.stored | {"task_done": False}


def test_a_models_runs_under_the_seal_get_their_stored_verdicts(shared):
    runs = list(live_runs(Path(__file__).parents[2] / "fixtures/sealed-runs.jsonl", shared / "model-runs"))

    assert len(runs) == 60
    assert [verdict(run.outcome) for run in runs] == [run.stored for run in runs]
    assert {"refused", "masked"} <= {action for run in runs for action in run.outcome.by_seal.values()}
