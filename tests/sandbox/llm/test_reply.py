import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.llm import json_of


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, "}"]}',
        '```json\n{"a": [1, "}"]}\n```',
        'Step [2] is {risky}, so: {"a": [1, "}"]} See [3].',
        '<think>Say {"a": [0, 0, 0, 0, 0, 0]}?</think>\n{"a": [1, "}"]}',
        'The form is {"a": [number, string], ...}. Mine: {"a": [1, "}"]}',
    ],
)
def test_json_is_found_amid_fences_chat_and_thinking(text):
    assert json_of(text) == {"a": [1, "}"]}


@pytest.mark.parametrize(
    "text",
    ["", "No.", '{"steps": [{"a": 1}, {"a":', '<think>{"a": 1}', pytest.param("[" * 100_000, id="deep")],
)
def test_a_reply_without_whole_json_has_none(text):
    assert json_of(text) is None


@given(st.dictionaries(st.text(), st.text() | st.lists(st.integers())))
def test_any_fenced_object_comes_back(value):
    assert json_of(f"Sure!\n```json\n{json.dumps(value, indent=1)}\n```") == value
