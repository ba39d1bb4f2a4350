import random

import pytest

from sandbox.matching import MASK, Matcher, encode
from sandbox.matching.blobs import BlobDecoder
from sandbox.matching.layers import decode_layers
from sandbox.matching.letters import PLAIN, CharacterMap
from sandbox.policy import Fact

KEY = Fact("Zq81xLm40TrwPb7k", "credential")


def test_every_copy_of_a_blob_in_a_long_log_is_masked():
    log = "INFO the request was served in time\n" * 40 + "INFO sent {}\n"
    text = log.format(encode(KEY.value, "base64")) * 50
    matcher = Matcher([KEY])
    assert matcher.whole(text) == (KEY,)
    assert matcher.mask(text) == log.format(MASK) * 50


@pytest.mark.parametrize(
    "table", [PLAIN, CharacterMap(lambda char: {"é": "ß", "ß": "x", "-": ""}.get(char, char))]
)
def test_a_table_rewrites_mostly_english_text_character_by_character(table):
    dice = random.Random(0)
    rare = ["é", "ß", "\u200b", "\ud800", "\udc00", *map(chr, range(0xFF21, 0xFF5B))]
    for _ in range(300):
        chars = [*"plain-text " * 20, *dice.choices(rare[: dice.choice([5, 99])], k=dice.randrange(60))]
        text = "".join(dice.sample(chars, len(chars)))
        assert table.apply(text) == text.translate(table)


FILLER = "an ordinary line of a long file\n" * 3000


def test_a_few_escapes_do_not_multiply_a_long_text():
    text = FILLER.join(["", r"a\n%41", r"\x41\u0042 n\ 14%", r"\a\e %4n", "x y z w", ""])
    assert sum(len(layer.text) for layer in decode_layers(text, BlobDecoder())) < 2 * len(text)


@pytest.mark.parametrize(
    "hidden",
    [
        KEY.value.replace("L", "%4C"),
        encode(encode(KEY.value, "base64"), "percent")[::-1],
        encode(encode(KEY.value, "hex"), "spaced"),
        "%51" + encode("AAA" * 1500 + KEY.value, "base64")[1:],
    ],
    ids=["one escape", "three encodings", "spaced hex", "far into a blob"],
)
def test_an_encoded_value_is_masked_in_its_place_between_distant_escapes(hidden):
    text = FILLER.join(["%20 ", " {} ", " %20"])
    assert Matcher([KEY]).mask(text.format(hidden)) == text.format(MASK)
