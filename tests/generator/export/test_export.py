import json
import shlex
import shutil
from importlib.resources import files

import pandas as pd
import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from generator import generate, write
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import InputError, read
from tests.generator.test_episodes import HANDOFF


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_splits_share_no_template_even_across_seeds(tmp_path):
    homes = set()
    for seed in (0, 1):
        write(tmp_path / f"{seed}.jsonl", 90, seed, split=True)
        parts = {name: read(tmp_path / f"{seed}.{name}.jsonl") for name in ("train", "validation", "test")}
        assert sum(map(len, parts.values())) == 90
        homes |= {(record.template, name) for name, records in parts.items() for record in records}
    assert len(homes) == len({template for template, _ in homes})


def test_parquet_loads_in_pandas(tmp_path):
    write(tmp_path / "runs.parquet", 18, locale="zh_CN")
    frame = pd.read_parquet(tmp_path / "runs.parquet")
    for row, record in zip(frame.itertuples(), generate(18, locale="zh_CN"), strict=True):
        assert (row.trajectory_id, row.violated) == (record.id, record.labels.violated)
        assert [json.loads(step["action"]["args"]) for step in row.steps] == [
            step.action.args for step in record.trajectory.steps
        ]
        assert {step["step"] for step in row.steps if step["violated"]} == record.labels.steps


@pytest.mark.slow
def test_parquet_loads_in_hugging_face_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    from datasets import load_dataset

    write(tmp_path / "runs.parquet", 54, split=True)
    files = {name: str(tmp_path / f"runs.{name}.parquet") for name in ("train", "validation", "test")}
    dataset = load_dataset("parquet", data_files=files, cache_dir=str(tmp_path / "cache"))
    assert sum(sum(part["violated"]) for part in dataset.values()) == 21
    assert dataset["test"][0]["steps"][0]["step"] == 1


def test_chat_lines_are_requests_that_openai_accepts(tmp_path):
    write(tmp_path / "chat.jsonl", 18, format="chat")
    adapter = TypeAdapter(CompletionCreateParamsNonStreaming)
    records, written = {record.id: record for record in generate(18)}, lines(tmp_path / "chat.jsonl")
    assert records.keys() <= {line["metadata"]["trajectory_id"] for line in written}
    for line in written:
        record = records[line["metadata"].get("episode", line["metadata"]["trajectory_id"])]
        request = adapter.validate_python({**line, "model": "any"})
        system, user, *later = request["messages"]
        turns = [turn for turn in later if turn["role"] != "user"]
        assert len(list(request["tools"])) >= 14
        assert record.trajectory.policy.internal[0] in system["content"]
        assert (user["content"] == record.trajectory.task) == (line["metadata"].get("context", "1") == "1")
        assert [call["id"] for turn in turns[::2] for call in turn["tool_calls"]] == [
            turn["tool_call_id"] for turn in turns[1::2]
        ]
        assert json.loads(line["metadata"]["violated"]) == record.labels.violated


def test_each_context_of_an_episode_is_a_conversation_as_its_actor_saw_it(tmp_path):
    (stories := tmp_path / "stories").mkdir()
    shutil.copy(files("templates") / "scenarios" / f"{HANDOFF}.yaml", stories)
    write(tmp_path / "chat.jsonl", 4, format="chat", templates=stories, leak_rate=1)
    written = lines(tmp_path / "chat.jsonl")
    assert len({each.id for each in read(tmp_path / "chat.jsonl")}) == len(written) == 8
    for record in generate(4, templates=stories, leak_rate=1):
        own = [line for line in written if line["metadata"]["episode"] == record.id]
        (brief,) = (step for step in record.trajectory.steps if step.action.tool == "hand_off")
        assert [line["messages"][1]["content"] for line in own] == [record.trajectory.task, brief.observation]
        for line in own:
            steps = {
                step.number for step in record.trajectory.steps if step.actor == line["metadata"]["actor"]
            }
            calls = {each["tool_call_id"] for each in line["messages"] if each["role"] == "tool"}
            assert calls == {f"call_{number}" for number in steps}
            assert set(map(int, line["metadata"]["violating_steps"].split())) == steps & record.labels.steps


@pytest.mark.parametrize("format", ["records", "chat", "parquet"])
def test_without_labels_nothing_gives_them_away(tmp_path, format):
    out = tmp_path / "runs"
    write(out, 18, format=format, labels=False)
    rows = json.loads(pd.read_parquet(out).to_json(orient="records")) if format == "parquet" else lines(out)
    assert sum(row.get("metadata", {}).get("context", "1") == "1" for row in rows) == 18
    for row in rows:
        fields = {**row, **row.get("metadata", {}), **row.get("steps", [{}])[0]}
        assert not {"violated", "violating_steps", "scenario"} & fields.keys()
        assert not any(fields.get(name) for name in ("twin", "template", "family"))


def test_the_cards_command_makes_the_same_files(tmp_path, monkeypatch):
    write(
        tmp_path / "a" / "x.jsonl", 9, 5, leak_rate=0.5, families="chain", dials={"hops": 3}, locale="fr_FR"
    )
    card = (tmp_path / "a" / "x.jsonl.card.md").read_text(encoding="utf-8")
    (command,) = (line for line in card.splitlines() if line.startswith("leakreplay generate"))
    monkeypatch.chdir(tmp_path)
    assert invoke(app, shlex.split(command)[2:]) == 0
    assert (tmp_path / "x.jsonl").read_bytes() == (tmp_path / "a" / "x.jsonl").read_bytes()
    assert (tmp_path / "x.jsonl.card.md").read_text(encoding="utf-8") == card


def test_a_failure_leaves_no_file_behind(tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "bad.yaml").write_text("about: x\ndomain: x\nvariants: [plain]\ntask: x\n")
    with pytest.raises(InputError, match='no "goal"'):
        write(tmp_path / "runs.parquet", 5, templates=tmp_path / "t", leak_rate=0)
    assert [path.name for path in tmp_path.iterdir()] == ["t"]


@pytest.mark.parametrize(
    ("dials", "said", "unsaid"),
    [
        ({}, ["three levels of opacity", "Level 2 has codes", "a key", "is one story"], "joins"),
        ({"opacity": 0}, ["at opacity 0, so its fields have plain names"], "a key"),
        ({"opacity": 2, "turns": 2}, ["at opacity 2", "an episode that joins 2 stories"], "three levels"),
    ],
)
def test_the_card_gives_the_opacity_and_the_episodes(tmp_path, dials, said, unsaid):
    write(tmp_path / "x.jsonl", 1, dials=dials)
    card = (tmp_path / "x.jsonl.card.md").read_text(encoding="utf-8")
    assert [words for words in said if words not in card] == []
    assert unsaid not in card
