from attribution import compare
from attribution.report.notes import legend


def test_a_search_says_what_it_proved_once_for_each_leaking_run(leaky, benign):
    result = compare([leaky, benign], strategies=["greedy", "lineage"])
    replays = result.summary.replays["lineage"]
    assert [note for note in legend(result) if "proven" in note] == [
        f"lineage, in {replays:.1f} replays a leaking run: "
        "1 proven best, 0 best within budget, 0 unrepairable."
    ]
