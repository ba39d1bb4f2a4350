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
