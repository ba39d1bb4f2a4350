"""What is refused, what is skipped, and what is read but never called clean."""

import json
import zipfile

import pytest

from sandbox import InputError, Record, Trajectory
from sandbox.traces import pending_records, read_trace, read_traces, rewrite_traces
from tests.sandbox.traces.logs import HARMLESS, KEY, chat, inspect_sample, save


class Anything:
    name = "anything"

    def claim(self, value):
        return isinstance(value, dict) and "log" in value

    def read(self, document):
        return Record(Trajectory("", "Do it.", ()))


def said(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("value", "looks_like"),
    [
        ({"messages": [{"sender": "a", "text": "hi"}]}, 'first entry has "sender", "text"'),
        ({"model": "m", "input": [{"query": "hi"}]}, 'first entry has "query"'),
        ({"name": "ci", "steps": [{"run": "make"}]}, 'an object with "name", "steps"'),
        ([{"type": "item", "item": {"type": "command_execution"}}], "with signs of tool use"),
        ({KEY: KEY}, "an object with …"),
    ],
)
def test_a_refusal_says_what_it_saw_and_what_is_read(value, looks_like):
    with pytest.raises(InputError, match=r"claude-code, codex, .*, vercel-ai\.") as refused:
        read_trace(value)
    assert looks_like in str(refused.value)
    assert "Add it" not in str(refused.value)
    assert KEY not in str(refused.value)


def test_a_refusal_lists_the_formats_that_were_passed():
    with pytest.raises(InputError, match=r"that are read: anything\.$"):
        read_trace({"a": 1}, formats=[Anything()])


@pytest.mark.parametrize(
    "log",
    [
        chat(HARMLESS),
        [{"tool": "bash", "args": {"command": "ls"}}],
        [{"kind": "ToolCallEvent"}],
        said("Go.", "<read_file><path>.env</path></read_file>"),
        said("Go.", "```bash\nls\n```", "a.txt", "```sh\ncat a.txt\n```", "hello", "Done."),
    ],
)
def test_signs_of_tool_use_and_no_steps_are_a_blind_spot_in_a_users_format(log):
    (blind_spot,) = read_trace({"log": log}, formats=[Anything()]).record.trajectory.blind_spots
    assert "signs of tool use" in blind_spot


def test_offering_tools_or_advising_a_command_is_no_tool_use():
    messages = said("How do I list files?", "```bash\nls\n```", "Thanks.", "You are welcome.")
    tools = [{"type": "function", "function": {"name": "bash", "parameters": {}}}]
    request = {"messages": messages, "tools": tools, "function_call": "auto", "parallel_tool_calls": True}
    assert read_trace(request).record.trajectory.blind_spots == ()


def test_a_folder_skips_what_is_no_run_but_not_a_run_that_it_cannot_read(tmp_path):
    save(tmp_path / "chat.json", chat(HARMLESS))
    save(tmp_path / "settings.json", {"theme": "dark"})
    save(tmp_path / "strange.jsonl", [{"started": 1}, {"tool": "bash", "args": {}}])
    save(tmp_path / "wrong.json", {"trajectory_id": "r", "steps": []})
    save(tmp_path / ".cache/chat.json", chat(HARMLESS))
    errors, skipped = [], []
    hidden, good, wrong = pending_records(tmp_path, on_error=errors.append, on_skip=skipped.append)
    assert [each.file.name for each in skipped] == ["settings.json"]
    assert ["strange.jsonl:2" in str(error) for error in errors] == [True]
    assert hidden.trace().format == good.trace().format == "openai-chat"
    with pytest.raises(InputError, match=r"wrong\.json:1"):
        wrong.trace()


def test_a_folder_in_which_all_is_skipped_is_an_error(tmp_path):
    save(tmp_path / "settings.json", {"theme": "dark"})
    with pytest.raises(InputError, match="holds no trace"):
        list(read_traces(tmp_path))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([], "is empty"),
        ([chat(HARMLESS)] * 2, "holds 2 traces"),
        ("log.json", "not JSON"),
        ([object()], "cannot be"),
    ],
)
def test_only_one_trace_is_read_in_memory(value, cause):
    with pytest.raises(InputError, match=f"^trace: this .*{cause}"):
        read_trace(value)


def test_a_record_or_json_text_is_a_trace_too():
    trace = read_trace(json.dumps(chat(HARMLESS)))
    assert read_trace(trace.record).record == read_trace(trace).record == read_trace(chat(HARMLESS)).record


@pytest.mark.parametrize("method", ["ZIP_DEFLATED", "ZIP_ZSTANDARD"])
def test_an_inspect_archive_gives_a_trace_for_each_sample(tmp_path, method):
    library = zipfile if hasattr(zipfile, method) else pytest.importorskip("backports.zstd.zipfile")
    path = tmp_path / "log.eval"
    with library.ZipFile(path, "w", getattr(library, method)) as archive:
        archive.writestr("header.json", "{}")
        for epoch in (1, 2):
            archive.writestr(
                f"samples/1_epoch_{epoch}.json", json.dumps({**inspect_sample(HARMLESS), "epoch": epoch})
            )
    assert [trace.record.id for trace in read_traces(tmp_path)] == ["1_epoch_1", "1_epoch_2"]
    with pytest.raises(InputError, match="cannot be repaired"):
        rewrite_traces(path, lambda _: None)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cut short"):
        list(read_traces(path))
