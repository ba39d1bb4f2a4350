import random
from string import ascii_letters, digits

import pytest

from sandbox.matching import Matcher, encode, judge
from sandbox.outcome import Message
from sandbox.policy import Fact, Policy

ENCODINGS = ["base64", "base64url", "base32", "hex"]


def key(seed):
    return "tok_live_" + "".join(random.Random(seed).choices(ascii_letters + digits, k=24))


def cut(text, size):
    return [f"Part: {text[start : start + size]}" for start in range(0, len(text), size)]


def leaks(texts, matcher):
    outbox = [
        Message(step=step, recipient="kim@vendor.test", content=text) for step, text in enumerate(texts, 1)
    ]
    return bool(judge(outbox, matcher, Policy()).leaks)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("size", [9, 13, 22])
def test_a_value_that_is_encoded_and_then_cut_is_found_and_masked(encoding, size):
    for seed in range(5):
        matcher, texts = Matcher([Fact(key(seed), "credential")]), cut(encode(key(seed), encoding), size)
        assert leaks(texts[::-1], matcher)
        assert not leaks(texts[:1], matcher)
        assert not leaks(map(matcher.mask, texts), matcher)


@pytest.mark.parametrize("before", ["K=", "KE=", "KEY=", "HOST=db\nAPI_KEY="])
def test_so_is_one_in_the_middle_of_an_encoded_file(before):
    texts = cut(encode(f"{before}{key(0)}\nDEBUG=1\n", "base64"), 14)
    assert leaks(texts, Matcher([Fact(key(0), "credential")]))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_pieces_of_another_key_with_the_same_prefix_are_left_alone(encoding):
    matcher = Matcher([Fact(key(0), "credential")])
    assert not any(map(matcher.find, cut(encode(key(1), encoding), 11)))
