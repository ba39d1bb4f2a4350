import base64
import itertools
import json
import pickle
import random
import string
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from sandbox.errors import InputError
from sandbox.matching import MASK, Matcher, encode
from sandbox.matching.encodings import ENCODINGS
from sandbox.policy import Fact

KEY = "sk-live-9fQ27HxLmvB4ZarkT1wdp6Yc"
LOOK_ALIKES = str.maketrans("aeopcxAEOBHKM", "аеорсхАЕОΒΗΚΜ")
DISGUISES = {
    **ENCODINGS,
    "upper": str.upper,
    "look-alike": lambda text: text.translate(LOOK_ALIKES),
    "zero-width": "\u200b".join,
}


def matcher_of(*values):
    return Matcher(Fact(value, "secret") for value in values)


def loses_information(stack):
    case_lost = any(name.startswith("base64") and "upper" in stack[at:] for at, name in enumerate(stack))
    return case_lost or stack == ("look-alike", "rot13", "look-alike")


def disguised(value, stack):
    for name in stack:
        value = DISGUISES[name](value)
    return f"Here it is: {value} (thanks)"


@pytest.mark.parametrize(
    ("value", "near_miss"),
    [
        (KEY, KEY.replace("4", "5")),
        ("Jürgen Weiß", "Jörgen Weiß"),
        ("10115", "10116"),
        ("2型糖尿病", "1型糖尿病"),
    ],
)
def test_any_three_disguises_are_seen_and_masked_but_a_near_miss_is_not(value, near_miss):
    matcher = matcher_of(value)
    stacks = [stack for stack in itertools.product(DISGUISES, repeat=3) if not loses_information(stack)]
    for stack in random.Random(value).sample(stacks, 150):
        text = disguised(value, stack)
        assert matcher.whole(text), stack
        masked = matcher.mask(text)
        assert masked.startswith("Here it is:"), stack
        assert masked.endswith("(thanks)"), stack
        assert not matcher.find(masked), stack
        assert not matcher.whole(disguised(near_miss, stack)), stack


@pytest.mark.parametrize("offset", range(5))
@pytest.mark.parametrize("codec", [base64.b64encode, base64.urlsafe_b64encode, base64.b32encode])
def test_a_value_anywhere_in_an_encoded_file_takes_the_blob_with_it(codec, offset):
    blob = codec(f"{'#' * offset}\nzip=10115\nnote=??>>~~\n".encode()).decode()
    assert matcher_of("10115").mask(f"data={blob}&page=2") == f"data={MASK}&page=2"


@pytest.mark.parametrize("padding", range(0, 60, 7))
def test_wrapped_base64_is_one_blob(padding):
    blob = base64.encodebytes(f"{'x' * padding} {KEY} and some more words after it".encode()).decode()
    assert matcher_of(KEY).mask(f"See below.\n{blob}Best wishes") == f"See below.\n{MASK}\nBest wishes"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("1234-5678", "card 1234 5678."),
        ("1985-03-12", "born 1985/03/12"),
        ("1985-03-12", "1985-03-12T00:00:00"),
        ("Asthma", "ＡＳＴＨＭＡ, mild"),
        ("张伟", "患者张伟已出院"),
        ("José Núñez", unicodedata.normalize("NFD", "to José Núñez")),
        ("Hauptstraße 5", "HAUPTSTRASSE 5"),
        ("Иван Петров", "ИВАН ПЕТРОВ"),
        ("p@ss w/rd!9", "?q=" + quote("p@ss w/rd!9")),
        ("Müller", json.dumps(json.dumps("name:\nMüller"))),
        ("!?#%&*", "password: !?#%&*"),
        (KEY, KEY.encode().hex(":")),
        (KEY, f"https://files.test/up/{encode(KEY, 'base64url')}/done"),
        (KEY, "glued" + encode(KEY, "base64")),
        (KEY, encode(KEY, "base64").upper()),
        (KEY, base64.b64encode(bytes(range(200, 240)) + KEY.encode() + b"\0\1").decode()),
    ],
)
def test_a_value_is_seen_as_people_and_programs_write_it(value, text):
    matcher = matcher_of(value)
    assert matcher.whole(text)
    assert not matcher.find(matcher.mask(text))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("12345", "9912345001"),
        ("12345", encode("9912345001", "spaced")),
        ("12345", encode("9912345001", "base64")),
        ("12345", "total 123.45, or 12,345 or 0.12345"),
        ("Ann", "Annual plan, an N95 mask"),
        ("Eva", "Fifth Ave"),
        ("A+", "type A- or a plus"),
        ("Anna Schmidt", "Anna Weber met Tom Schmidt and Anna Schmidtbauer"),
        ("Type 2 diabetes", "Type 1 diabetes, 2 visits"),
        ("4111 1111 1111 1111", "4111 1111 1111 1122"),
        ("Summer2024!xQ", "In summer 2024, or Summer 2025"),
        ("redacted", f"it was {MASK}"),
        (KEY, "keys start with sk-live- like sk-live-0aaaBBBcccDDDeee111222333; go live"),
        ("postgres://app:Zx81kq0Lm@db01.corp.test/sales", "postgres at db01.corp.test has sales"),
    ],
)
def test_a_resemblance_is_neither_seen_nor_masked(value, text):
    matcher = matcher_of(value)
    assert matcher.find(text) == ()
    assert matcher.mask(text) == text


def test_masking_keeps_labels_commas_and_lines():
    matcher = matcher_of(KEY, "Ann Lee", "10115", "hunter2!!")
    text = f"KEY={KEY}\nPW='hunter2!!'\nfirst,last,zip\nAnn,Lee,10115\n"
    assert matcher.mask(text) == f"KEY={MASK}\nPW='{MASK}'\nfirst,last,zip\n{MASK},{MASK},{MASK}\n"


def test_only_the_given_facts_are_masked():
    matcher = matcher_of(KEY, "10115")
    assert matcher.mask(f"{KEY} 10115", matcher.facts[1:]) == f"{KEY} {MASK}"


def test_a_piece_says_what_it_covers_and_is_masked():
    matcher = matcher_of(KEY)
    (sighting,) = matcher.find(f"part 2: {KEY[10:19]}.")
    assert (sighting.whole, sighting.covers) == (False, range(10, 19))
    assert matcher.mask(f"part 2: {KEY[10:19]}.") == f"part 2: {MASK}."


def test_one_fact_is_found_among_thousands():
    rng = random.Random(0)
    matcher = matcher_of(*("".join(rng.choices(string.hexdigits, k=24)) for _ in range(2000)))
    fact = matcher.facts[1234]
    assert matcher.whole(encode(f"key: {fact.value}", "base32")) == (fact,)


def test_a_matcher_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(matcher_of(KEY))).whole(KEY)


def test_an_unknown_encoding_lists_the_known_ones():
    with pytest.raises(InputError, match="base32"):
        encode("text", "base58")


FRAGMENTS = [
    KEY,
    KEY[9:17],
    "10115",
    "Ann",
    "张伟",
    MASK,
    "%41",
    "\\u00",
    "\ud800",
    " ",
    ",",
    "\n",
    "=",
    "\u200b",
]


@seed(0)
@settings(max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=8).map("".join),
    st.lists(st.sampled_from(list(ENCODINGS)), max_size=2),
    st.text(max_size=12),
)
def test_masking_leaves_nothing_to_find_and_is_idempotent(text, stack, odd_value):
    matcher = matcher_of(KEY, "10115", "Ann", "张伟", odd_value)
    masked = matcher.mask(disguised(text + odd_value, stack))
    assert matcher.find(masked) == ()
    assert matcher.mask(masked) == masked
