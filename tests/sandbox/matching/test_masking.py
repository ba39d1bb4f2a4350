import json

from hypothesis import given
from hypothesis import strategies as st

from sandbox.matching import MASK, Matcher, encode, mask_arguments, mask_json
from sandbox.matching.masking import mask_document
from sandbox.matching.redactor import HIDDEN, Redactor
from sandbox.policy import Fact

KEY, CARD, NAME = (
    Fact("sk-live-9fQ2xTz81LmPw4Rv", "credential"),
    Fact("4111111111111111", "card"),
    Fact("Ann", "name"),
)
MATCHER = Matcher([KEY, CARD, NAME])
WORDS = [KEY.value, encode(KEY.value, "base64"), "9fQ2xTz8", CARD.value, NAME.value, MASK, " ", ",", "and"]


def covered(text, spans):
    for start, end in reversed(spans):
        text = text[:start] + MASK + text[end:]
    return text


def test_a_span_is_where_the_value_stands_even_after_a_mask():
    text = f"{MASK} then {encode(KEY.value, 'hex')} for Ann"
    assert [text[start:end] for start, end in MATCHER.spans(text)] == [encode(KEY.value, "hex"), "Ann"]
    assert MATCHER.spans(text, [NAME]) == [(len(text) - 3, len(text))]


def test_a_value_that_only_a_mask_brings_to_light_has_its_span():
    text = f"Ann{KEY.value}Ann"
    assert NAME not in MATCHER.whole(text)
    assert [text[start:end] for start, end in MATCHER.spans(text)] == ["Ann", KEY.value, "Ann"]


@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_covering_the_spans_leaves_nothing_to_find(text):
    assert MATCHER.find(covered(text, MATCHER.spans(text))) == ()


def test_json_is_masked_in_keys_and_numbers_but_argument_names_stay():
    value = {KEY.value: [int(CARD.value), 7, True, None]}
    assert mask_json(value, MATCHER.mask) == {MASK: [MASK, 7, True, None]}
    assert mask_arguments({"Ann": ["Ann"]}, MATCHER.mask) == {"Ann": [MASK]}


def test_a_document_keeps_json_inside_a_string_valid():
    masked = mask_document({"arguments": f'{{"card": {CARD.value}}}'}, MATCHER.mask)
    assert json.loads(masked["arguments"]) == {"card": MASK}


def test_a_hidden_value_is_told_from_an_erased_one():
    assert Redactor(MATCHER).hide(f"{MASK} and {KEY.value}") == f"{MASK} and {HIDDEN}"


def test_keys_inside_arguments_are_masked_and_stay_distinct():
    masked = mask_arguments({"rows": {KEY.value: 1, CARD.value: 2}, KEY.value: 3}, MATCHER.mask)
    assert (list(masked), list(masked["rows"].values())) == (["rows", MASK], [1, 2])
    assert not MATCHER.find(json.dumps(masked))


def test_settings_and_plain_tool_names_stay_but_not_the_same_words_in_data():
    mask = Matcher([Fact("postgres", "credential"), Fact("4096", "salary"), KEY]).mask
    data = {"name": "postgres_query", "max_tokens": 4096}
    calls = [{"name": "postgres_query", "input": data}, {"name": KEY.value, "input": {}}]
    assert mask_document({"max_tokens": 4096, "calls": calls}, mask) == {
        "max_tokens": 4096,
        "calls": [
            {"name": "postgres_query", "input": {"name": f"{MASK}_query", "max_tokens": MASK}},
            {"name": "redacted_1", "input": {}},
        ],
    }
