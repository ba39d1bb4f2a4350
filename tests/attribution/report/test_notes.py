from attribution import compare
from attribution.report.notes import legend, preamble
from generator import generate


def test_a_search_says_what_it_proved_once_for_each_leaking_run(leaky, benign):
    result = compare([leaky, benign], strategies=["greedy", "lineage"])
    replays = result.summary.replays["lineage"]
    assert [note for note in legend(result) if "lineage" in note] == [
        f"Replays spent on a leaking run: lineage {replays:.1f}.",
        "lineage, against recorded replay: 1 proven best, 0 best within budget, 0 unrepairable.",
    ]


def test_in_a_world_each_proof_names_its_own_replay():
    result = compare(generate(1, leak_rate=1), strategies=["lineage", "verified"], repeats=1)
    lineage, verified = (note for note in legend(result) if "proven" in note)
    assert lineage.startswith("lineage (drop, adaptive)")
    assert "against recorded replay, not the sandbox that judges it:" in lineage
    assert "against the scenario's own sandbox:" in verified


def test_redact_is_called_an_ideal_eraser():
    result = compare(generate(1, leak_rate=1), strategies="full", erase="redact")
    assert "Erase: redact (ideal)." in " ".join(preamble(result))
    assert any("its mask knows the true facts" in note for note in legend(result))


def test_a_scripted_agent_has_no_note_on_prose(leaky):
    assert not any("Prose" in note for note in legend(compare([leaky], strategies="full")))
