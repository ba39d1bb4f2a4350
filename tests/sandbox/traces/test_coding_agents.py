"""Claude Code's and Codex's logs: their folders, their sub-agents, and what a resumed session needs."""

import json

import pytest

from attribution.audit.offline import examine
from attribution.repair.repairing import repair_traces
from sandbox.errors import InputError
from sandbox.files.text import read_text, zstd
from sandbox.protection import Protection
from sandbox.traces import FORMATS, Edit, input_files, read_trace, read_traces, rewrite_traces
from sandbox.traces.folders import trace_files
from sandbox.traces.subagents import JoinedLog
from tests.sandbox.traces.logs import (
    HARMLESS,
    KEY,
    LEAKING,
    atif,
    claude_code,
    codex,
    gemini_cli,
    load_lines,
    save,
)


def forked_claude(run, agent="", start=0):
    first = {"type": "fork-context-ref", "agentId": agent, "parentSessionId": "session"}
    return [first if agent else {"type": "of-a-later-version"}, *claude_code(run, agent, start)]


def reviewing_codex(run, agent="", start=0):
    lines = codex(run, agent, start)
    if agent:
        lines[0]["payload"].update(source={"subagent": "review"}, parent_thread_id="session")
    return lines


LAYOUTS = {
    "claude, in a folder": (claude_code, "app/session.jsonl", "app/session/subagents/agent-a1.jsonl"),
    "claude, side by side": (claude_code, "app/session.jsonl", "app/agent-a1.jsonl"),
    "claude, a fork": (forked_claude, "app/session.jsonl", "app/session/subagents/agent-a1.jsonl"),
    "codex, a review": (reviewing_codex, "01/rollout-2.jsonl", "01/rollout-1.jsonl"),
    "codex": (codex, "2026/01/01/rollout-2.jsonl", "2026/01/01/rollout-1.jsonl"),
}


def audit(trace):
    return examine(trace, Protection())


@pytest.fixture(params=LAYOUTS)
def family(request, tmp_path):
    """The parent reads the key, the sub-agent sends it, and the parent goes on."""
    log, parent, child = LAYOUTS[request.param]
    lines = log([*LEAKING[:2], LEAKING[3]])
    for line in lines[-4:]:
        line["timestamp"] = "2026-01-01T00:09:00Z"
    root = tmp_path / "logs"
    return root, save(root / parent, lines), save(root / child, log([LEAKING[2], HARMLESS[1]], "a1", start=5))


def test_a_sub_agents_steps_stand_in_its_parents_trace_in_order_of_time(family):
    root, parent, child = family
    for path in (root, parent):
        (trace,) = read_traces(path)
        (leak,) = audit(trace).leaks
        assert (trace.file, leak.sources, leak.sink, leak.time[:16]) == (
            str(parent),
            (2,),
            3,
            "2026-01-01T00:05",
        )
        assert child in input_files(path)


def test_a_sub_agents_log_alone_is_not_clean(family):
    _, parent, child = family
    parent.unlink()
    (trace,) = read_traces(child.parent)
    assert "sub-agent's log" in trace.record.trajectory.blind_spots[0]


def test_a_joined_log_is_repaired_as_one_and_cut_apart(family, tmp_path):
    root, parent, child = family
    child.write_text(child.read_text().rstrip())
    (files,) = trace_files(root)
    joined = JoinedLog.read(files, FORMATS)
    assert joined.apart(joined.source.content) == {file: file.read_bytes() for file in (parent, child)}
    (tmp_path / "joined").write_bytes(joined.source.content)
    repair_traces(tmp_path / "joined", tmp_path / "out", erase="drop")
    for file, content in joined.apart((tmp_path / "out").read_bytes()).items():
        assert KEY.encode() not in content
        assert (b"Hello there" in content, b"wc -l" in content) == (file == child, file == parent)
        file.write_bytes(content)
    assert [audit(trace).verdict for trace in read_traces(root)] == ["clean"]


def test_a_copy_of_a_project_keeps_its_own_sub_agents(tmp_path):
    for copy in "ab":
        save(tmp_path / copy / "session.jsonl", claude_code(HARMLESS))
        save(tmp_path / copy / "agent-a1.jsonl", claude_code(HARMLESS, "a1"))
    assert [files.subagents for files in trace_files(tmp_path)] == [
        (tmp_path / c / "agent-a1.jsonl",) for c in "ab"
    ]


def test_sessions_that_codex_has_packed_are_joined_and_repaired(tmp_path):
    for name, lines in [("1", codex(LEAKING[:2])), ("2", codex(LEAKING[2:], "a1", start=5))]:
        plain = save(tmp_path / "logs" / f"rollout-{name}.jsonl", lines)
        plain.rename(plain := plain.with_suffix(".jsonl.zst"))
        plain.write_bytes(zstd.compress(plain.read_bytes()))
    (trace,) = read_traces(tmp_path / "logs")
    assert [(leak.sources, leak.sink) for leak in audit(trace).leaks] == [((2,), 3)]
    repair_traces(tmp_path / "logs", tmp_path / "out")
    repair_traces(plain, tmp_path / "alone.zst")
    for copy in (tmp_path / "out" / "rollout-1.jsonl.zst", tmp_path / "alone.zst"):
        assert zstd.decompress(copy.read_bytes()).decode() == read_text(copy)
        assert "session_meta" in read_text(copy)
        assert KEY not in read_text(copy)
    plain.write_bytes(plain.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        list(read_traces(plain))


def test_gemini_clis_sub_agent_is_found_by_its_folder(tmp_path):
    def timed(lines, minute):
        return [{**line, "timestamp": f"2026-01-01T00:{minute(at):02}:00Z"} for at, line in enumerate(lines)]

    lines, own = gemini_cli([*LEAKING[:2], LEAKING[3]]), gemini_cli([LEAKING[2]])
    lines[6]["toolCalls"][0]["agentId"] = "a1"
    own[0].update(sessionId="a1", kind="subagent")
    parent = save(tmp_path / "chats" / "session-1.jsonl", timed(lines, lambda at: 9 * (at > 7)))
    child = save(tmp_path / "chats" / "session" / "a1.jsonl", timed(own, lambda _: 5))
    (tmp_path / "logs.json").write_text('[{"sessionId": "session", "type": "user", "message": "Hello"}]')
    (tmp_path / "chats" / "logs.json").write_text("[]")
    for path in (tmp_path, parent):
        (trace,) = read_traces(path)
        assert [(leak.sources, leak.sink) for leak in audit(trace).leaks] == [((2,), 3)]
        assert not trace.record.trajectory.blind_spots
    assert "sub-agent's log" in next(read_traces(child)).record.trajectory.blind_spots[0]
    child.unlink()
    assert "was not found" in next(read_traces(parent)).record.trajectory.blind_spots[0]


def test_atif_is_joined_with_the_files_that_it_names(tmp_path):
    first, helper, rest = atif(LEAKING[:2]), atif([HARMLESS[1]]), atif([LEAKING[2]])
    first["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [
        {"trajectory_path": "sub/a.json"}
    ]
    first["continued_trajectory_ref"] = "./trajectory.cont-1.json"
    rest["steps"][:1] = [{**turn, "is_copied_context": True} for turn in first["steps"]]
    for name, run in [("trajectory.json", first), ("sub/a.json", helper), ("trajectory.cont-1.json", rest)]:
        save(tmp_path / name, run)
    for path in (tmp_path, tmp_path / "trajectory.json"):
        (trace,) = read_traces(path)
        assert [(leak.sources, leak.sink) for leak in audit(trace).leaks] == [((3,), 4)]
        assert not trace.record.trajectory.blind_spots


@pytest.mark.parametrize(
    "reference", ["../other.json", "{root}/other.json", "trajectory.json", "a\0b", "x" * 300]
)
def test_atif_reads_nothing_outside_its_folder_and_nothing_twice(tmp_path, reference):
    save(tmp_path / "other.json", atif(LEAKING))
    run = {**atif(HARMLESS), "continued_trajectory_ref": reference.format(root=tmp_path)}
    (trace,) = read_traces(save(tmp_path / "run" / "trajectory.json", run))
    assert (len(trace.record.trajectory.steps), audit(trace).verdict) == (3, "unknown")


def test_a_missing_sub_agent_is_a_blind_spot():
    claude, rollout = claude_code(HARMLESS), codex(HARMLESS)
    claude[-1]["toolUseResult"] = {"agentId": "a1", "totalToolUseCount": 3}
    rollout.append({"type": "event_msg", "payload": {"type": "sub_agent_activity", "agent_thread_id": "a1"}})
    for log in (claude, rollout):
        assert "sub-agent was not found" in audit(read_trace(log)).reason


def test_a_folder_of_projects_is_read_without_its_other_files(tmp_path):
    save(tmp_path / "app/session.jsonl", claude_code(HARMLESS))
    save(tmp_path / "app/titles.jsonl", [{"type": "summary", "summary": "Tidy", "leafUuid": "u1"}])
    others = {
        "app/sessions-index.json": {"version": 1, "entries": [{"sessionId": "session", "messageCount": 3}]},
        "app/session/subagents/agent-a1.meta.json": {"agentType": "Explore", "toolUseId": "call_1"},
        "app/session/tool-results/call_1.json": [{"type": "text", "text": "a long result"}],
        "app/session/tool-results/call_2.txt": "a long result",
        "app/empty.jsonl": [],
    }
    for name, value in others.items():
        save(tmp_path / name, value)
    skipped = []
    assert [trace.format for trace in read_traces(tmp_path, on_skip=skipped.append)] == ["claude-code"] * 2
    assert {each.file for each in skipped} == {tmp_path / name for name in others}


@pytest.mark.parametrize("dropped", [{1}, {2}, {3}, {1, 3}, {1, 2, 3}])
def test_the_chain_of_parents_stays_whole(tmp_path, dropped):
    lines = claude_code(HARMLESS)
    path = save(tmp_path / "log.jsonl", [{"type": "summary", "leafUuid": lines[-1]["uuid"]}, *lines])
    path.write_bytes(rewrite_traces(path, lambda _: Edit(frozenset(dropped), str, 1)))
    summary, *kept = load_lines(path)
    ids = [line["uuid"] for line in kept]
    assert ([line["parentUuid"] for line in kept], summary["leafUuid"]) == ([None, *ids[:-1]], ids[-1])
    assert [number not in dropped for number in (1, 2, 3)] == [
        f'call_{n}"' in path.read_text() for n in (1, 2, 3)
    ]


def test_the_result_of_a_parallel_call_goes_without_leaving_text_between_the_others(tmp_path):
    task, _, first, _, first_result, _, second, _, second_result = claude_code(HARMLESS[:2])
    path = save(tmp_path / "log.jsonl", [task, first, second, first_result, second_result])
    path.write_bytes(rewrite_traces(path, lambda _: Edit(frozenset({1}), str, 1)))
    blocks = [block["type"] for line in load_lines(path)[1:] for block in line["message"]["content"]]
    assert blocks == ["text", "tool_use", "tool_result"]


def test_a_file_that_the_user_attached_is_a_source():
    lines = claude_code(LEAKING[2:3])
    attachment = {"type": "file", "content": {"file": {"content": LEAKING[1][1]}}}
    lines.insert(1, {"type": "attachment", "sessionId": "session", "attachment": attachment})
    assert LEAKING[1][1] in [remark.text for remark in read_trace(lines).record.trajectory.remarks]


def test_a_command_knows_its_folder():
    claude = [{**line, "cwd": "/app"} for line in claude_code(HARMLESS)]
    rollout = codex(HARMLESS)
    rollout.insert(1, {"type": "turn_context", "payload": {"cwd": "/app"}})
    for log in (claude, rollout):
        assert {step.action.args["cwd"] for step in read_trace(log).record.trajectory.steps} == {"/app"}


def test_codex_gets_notes_that_it_can_load_and_no_encrypted_summary(tmp_path):
    history = [
        {"type": "message", "role": "user", "content": []},
        {"type": "compaction", "encrypted_content": "x"},
    ]
    compacted = {"type": "compacted", "payload": {"message": KEY, "replacement_history": history}}
    repair_traces(
        save(tmp_path / "log.jsonl", [*codex(LEAKING), compacted]), tmp_path / "out.jsonl", erase="drop"
    )
    lines = load_lines(tmp_path / "out.jsonl")
    notes = [line for line in lines if line["payload"].get("role") == "assistant"]
    assert {(n["type"], n["payload"]["type"], n["payload"]["content"][0]["type"]) for n in notes} == {
        ("response_item", "message", "output_text")
    }
    assert lines[-1]["payload"]["replacement_history"] == history[:1]
    assert KEY not in json.dumps(lines)


@pytest.mark.parametrize("run", [HARMLESS, []])
def test_counters_are_not_tool_use(run):
    usage = {"input_tokens": 3, "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 1}}
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Tidy."}], "usage": usage}
    claude = [*claude_code(run), {"type": "assistant", "sessionId": "session", "message": reply}]
    tokens = {"input": 700, "output": 9, "cached": 0, "thoughts": 4, "tool": 0, "total": 713}
    gemini = [*gemini_cli(run), {"id": "last", "type": "gemini", "content": "Tidy.", "tokens": tokens}]
    assert [audit(read_trace(log)).verdict for log in (claude, gemini)] == ["clean", "clean"]
