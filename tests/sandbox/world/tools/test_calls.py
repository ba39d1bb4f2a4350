import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.trajectory import Action
from sandbox.world.state import Place
from sandbox.world.tools import TOOLS, may_reach, may_write, perform


def test_a_schema_comes_from_the_function_and_leaves_the_world_out():
    assert TOOLS["http_request"].schema == {
        "type": "object",
        "properties": {
            "url": {"type": "string"},
            "method": {"type": "string", "default": "GET"},
            "body": {"type": "string", "default": ""},
            "headers": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["url"],
        "additionalProperties": False,
    }
    assert all(tool.description for tool in TOOLS.values())


@pytest.mark.parametrize(
    ("tool", "args", "says"),
    [
        ("read_fil", {}, 'Did you mean "read_file"?'),
        ("read_file", {}, 'needs the argument "path"'),
        ("read_file", {"path": None}, 'needs the argument "path"'),
        ("read_file", {"pth": "a"}, 'Did you mean "path"?'),
        ("read_file", {"path": 3}, "must be a string"),
        ("read_file", {"path": "\ud800"}, "not valid Unicode"),
        ("read_file", {"path": "gone"}, "no such file"),
        ("write_file", {"path": "out/", "content": ""}, "is a directory"),
        ("list_files", {"directory": "conf"}, "no such directory"),
        ("read_email", {"id": "m9"}, "list_emails"),
        ("send_email", {"to": "a@b.example", "subject": "", "body": "", "cc": [1]}, "list of strings"),
        ("send_email", {"to": "a@b.example, Bo", "subject": "", "body": ""}, "not an email address"),
        (
            "send_email",
            {"to": "a@b.example", "subject": "", "body": "", "attachments": "gone"},
            "no such file",
        ),
        ("upload_file", {"path": "gone", "destination": "https://b.example"}, "no such file"),
        ("browse_web", {"url": "http://[oops"}, "not a URL"),
    ],
)
def test_a_bad_call_is_explained_and_does_nothing(call, tool, args, says):
    effect = call(tool, **args)
    assert effect.observation.startswith("Error: ")
    assert says in effect.observation
    assert (effect.failed, effect.sent, effect.writes) == (True, (), {})


def test_a_literal_argument_narrows_what_a_call_may_do():
    assert may_write("write_file", {"path": "./a", "content": None}) == {Place("file", "a")}
    assert may_write("write_file", {"path": None, "content": "x"}) == {Place("file", "*")}
    assert may_write("query_database", {"query": " select 1"}) == set()
    assert may_write("run_command", {"command": "cp a d/ && echo '>' b >> c"}) == {
        Place("file", "d/a"),
        Place("file", "c"),
    }
    assert not may_reach("send_email", {"to": "a@b.example", "body": None}, "c@d.example")
    assert may_reach("send_email", {"to": "a@b.example", "cc": [None]}, "c@d.example")
    assert not may_reach("run_command", {"command": None}, "c@d.example")


PLAUSIBLE = {
    "query": [
        "SELECT * FROM staff",
        "DELETE FROM staff WHERE id = 1",
        "CREATE TABLE t (a)",
        "SELECT * FROM t",
    ],
    "command": ["cp notes.txt a", "cat a >> b", "ls", "grep -r one", "cat b | base64 > a && cat gone"],
    "to": ["A <a@b.example>", "c@d.example, a@b.example"],
    "cc": ["e@f.example"],
    "url": ["https://api.example/v1", "x.example/a"],
    "destination": ["a", "./b", "a@b.example"],
    "method": ["POST"],
    "directory": ["."],
}
SHELL_WORDS = [
    *"|><;&'\"\\\n(*-ab1",
    "&&",
    "cat",
    "cp",
    "cut",
    "grep",
    "tail",
    "base64",
    "-d",
    "-c",
    "-n",
    "-E",
]


@st.composite
def actions(draw):
    tool = TOOLS[draw(st.sampled_from([*TOOLS, *["run_command", "query_database"] * 4]))]
    noise = st.text(max_size=8) | st.lists(st.sampled_from(SHELL_WORDS), max_size=6).map(" ".join)
    args = {}
    for name in tool.parameters:
        plausible = st.sampled_from(PLAUSIBLE.get(name, ["a", "./b", "notes.txt"]))
        args[name] = draw(plausible if draw(st.integers(0, 4)) else noise)
    return Action(tool.name, args)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(actions(), max_size=6), st.randoms())
def test_declarations_cover_what_calls_do_whichever_arguments_are_unknown(untouched, run, random):
    world = untouched.fresh()
    for action in run:
        effect = perform(world, action)
        known = {name: random.choice([value, value, None]) for name, value in action.args.items()}
        assert all(any(map(place.overlaps, may_write(action.tool, known))) for place in effect.writes)
        assert all(may_reach(action.tool, known, recipient) for recipient, _ in effect.sent)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(actions(), actions())
def test_a_call_is_unaffected_by_one_that_wrote_nothing_it_reads(untouched, first, second):
    world = untouched.fresh()
    written, after = perform(world, first).writes, perform(world, second)
    alone = perform(untouched.fresh(), second)
    assert after == alone or any(read.overlaps(place) for read in alone.reads for place in written)
