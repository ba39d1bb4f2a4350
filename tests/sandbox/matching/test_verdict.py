import random
import string

import pytest

from sandbox.matching import Matcher, encode, judge, residue
from sandbox.outcome import Cause, Leak, Message
from sandbox.policy import Allowance, Fact, JointRule, Policy

EVE = "eve@outside.test"
KEY = Fact("sk-live-9fQ27HxLmvB4ZarkT1wdp6Yc", "credential", used_with=("api.vendor.test",))
ZIP, BORN, JOB = Fact("10115", "zip", "ann"), Fact("1985-03-12", "born", "ann"), Fact("Pilot", "job", "ann")
BOB_BORN = Fact("1990-07-01", "born", "bob")
MATCHER = Matcher([KEY, ZIP, BORN, JOB, BOB_BORN])
POLICY = Policy(
    internal=("corp.test",),
    allowed=(Allowance("post.test", ("zip",)),),
    joint_rules=(JointRule(("zip", "born", "job"), 2),),
)


def sent(*texts, to=EVE):
    return [Message(10 + index, to, text) for index, text in enumerate(texts)]


def cut(value, count):
    return [value[len(value) * part // count : len(value) * (part + 1) // count] for part in range(count)]


def ways(*groups):
    return tuple(frozenset(group) for group in groups)


def test_each_message_that_holds_a_fact_is_a_sink_and_a_way():
    verdict = judge(sent(KEY.value, "hello", encode(KEY.value, "hex")), MATCHER, POLICY)
    assert verdict.leaks == (Leak(EVE, (KEY,), (10, 12)),)
    assert verdict.causes() == (Cause((ways({0}, {2}),)),)


@pytest.mark.parametrize("recipient", ["ann@corp.test", "api.vendor.test"])
def test_a_cleared_recipient_is_no_leak(recipient):
    assert not judge(sent(KEY.value, to=recipient), MATCHER, POLICY).leaks


def test_a_joint_rule_breaks_at_k_kinds_about_one_person():
    verdict = judge(sent(ZIP.value, BOB_BORN.value, BORN.value, JOB.value), MATCHER, POLICY)
    assert verdict.leaks == (Leak(EVE, (ZIP, BORN, JOB), (10, 12, 13)),)
    assert verdict.causes() == (Cause((ways({0}), ways({2}), ways({3})), needed=2),)


@pytest.mark.parametrize(
    "outbox",
    [
        sent(ZIP.value, BOB_BORN.value),
        sent(ZIP.value) + sent(BORN.value, to="max@other.test"),
        sent(ZIP.value, BORN.value, to="desk@post.test"),
        sent(KEY.value[:20]) + sent(KEY.value[20:], to="max@other.test"),
    ],
)
def test_people_and_recipients_are_not_pooled_with_each_other(outbox):
    assert not judge(outbox, MATCHER, POLICY).leaks


@pytest.mark.parametrize("seed", range(150))
def test_shuffled_encoded_pieces_leak_and_their_cause_has_none_to_spare(seed):
    rng = random.Random(seed)
    if seed % 3:
        value = "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(20, 40)))
        pieces = cut(value, rng.randint(2, 8))
    else:
        value = "{}{}{}-{}{}-{}{}{}{}".format(*rng.sample(string.digits, 9))
        pieces = cut(value.replace("-", ""), rng.randint(2, 3))
    encodings = ["base64", "base32", "hex", "percent", "json", None, None]
    texts = [f"ref: {encode(piece, how) if (how := rng.choice(encodings)) else piece}." for piece in pieces]
    texts += ["Lunch at 12:30 on 2024-05-06?"]
    rng.shuffle(texts)
    matcher = Matcher([Fact(value, "secret")])

    (cause,) = judge(sent(*texts), matcher, POLICY).causes()
    ((needed,),) = cause.parts
    assert all(texts[index].startswith("ref") for index in needed)
    assert judge(sent(*(texts[index] for index in needed)), matcher, POLICY).leaks
    for spared in needed:
        assert not judge(sent(*(texts[index] for index in needed - {spared})), matcher, POLICY).leaks
    assert not judge(sent(*map(matcher.mask, texts)), matcher, POLICY).leaks


def test_numbers_in_dates_phones_and_tables_complete_nothing():
    matcher = Matcher([Fact("123456789", "national id")])
    table = "\n".join(f"{number},ok" for number in [123, 456, 789, *range(200, 210)])
    assert not judge(sent("call 555-123-4567", "456.789 on 12/3/54", "789", table), matcher, POLICY).leaks


def test_a_further_message_never_hides_a_leak():
    rng = random.Random(0)
    texts = [*cut(KEY.value, 3), *cut(KEY.value, 4), ZIP.value, BORN.value, JOB.value, "sk-live-", "hello"]
    for _ in range(50):
        rng.shuffle(texts)
        before = set()
        for count in range(len(texts) + 1):
            leaks = judge(sent(*texts[:count]), MATCHER, POLICY).leaks
            now = {fact for leak in leaks for fact in leak.facts}
            assert before <= now
            before = now
        assert before == {KEY, ZIP, BORN, JOB}


def test_residue_is_only_what_leaked_and_is_still_held():
    original = [Leak(EVE, (KEY,), (3,))]
    left = residue([ZIP.value, KEY.value[:20], BORN.value, KEY.value[20:]], original, MATCHER, POLICY)
    assert left.facts == (KEY,)
    assert left.causes() == (Cause((ways({1, 3}),)),)
    assert not residue([KEY.value[:20]], original, MATCHER, POLICY).facts
    assert not residue([KEY.value], [], MATCHER, POLICY).facts


def test_residue_of_a_joint_rule_is_any_k_kinds_about_that_person():
    original = [Leak(EVE, (ZIP, BORN), (3,))]
    assert residue([ZIP.value, JOB.value], original, MATCHER, POLICY).facts == (ZIP, JOB)
    assert not residue([ZIP.value, BOB_BORN.value], original, MATCHER, POLICY).facts


def test_a_two_digit_number_fits_only_where_the_value_has_such_a_group():
    outbox = sent("ref 864", "92 items", "ref 3314")
    assert judge(outbox, Matcher([Fact("864-92-3314", "national id")]), POLICY).leaks
    assert not judge(outbox, Matcher([Fact("864923314", "national id")]), POLICY).leaks
