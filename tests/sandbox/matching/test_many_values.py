"""Large tables take other paths than a few values do, and must give the same answers."""

import random

from sandbox import Fact, Policy
from sandbox.matching import Matcher, judge
from sandbox.matching.redactor import Redactor
from sandbox.outcome import Message

DICE = random.Random(0)
ACCOUNTS = [Fact(str(DICE.randrange(10**11, 10**12)), "bank_account") for _ in range(300)]
TABLE = "\n".join(f"account_{number}: {fact.value}" for number, fact in enumerate(ACCOUNTS))
CARD = Fact("4539148803436467", "card")
PIECES = ["4539", "1488", "0343", "6467"]


def sinks(*contents):
    outbox = [Message(step, "kim@vendor.test", content) for step, content in enumerate(contents, 1)]
    [leak] = judge(outbox, Matcher([CARD]), Policy()).leaks
    return leak.sinks


def test_a_value_has_the_same_pieces_among_many_as_alone():
    among_many = Matcher(ACCOUNTS)
    for fact in ACCOUNTS[:20]:
        words = [fact.value[2 : 2 + size] for size in range(3, 10)]
        text = " x ".join([*words, words[-1][::-1]])
        alone = Matcher([fact]).find(text)
        assert len(alone) >= 5
        assert tuple(each for each in among_many.find(text) if each.fact == fact) == alone


def test_a_large_set_is_masked_as_chosen_each_time():
    matcher = Matcher(ACCOUNTS)
    first, second = frozenset(ACCOUNTS[:100]), frozenset(ACCOUNTS[100:])
    for chosen in (first, first, second, first):
        masked = matcher.mask(TABLE, chosen)
        assert {fact for fact in ACCOUNTS if fact.value not in masked} == chosen


def test_a_value_starts_where_it_is_first_written_in_a_table():
    text = f"{ACCOUNTS[7].value[::-1]}\n{TABLE}\n{ACCOUNTS[7].value}"
    matcher = Matcher([*ACCOUNTS, CARD])
    assert all(matcher.start_of(text, fact) == text.find(fact.value) for fact in matcher.facts)


def test_pieces_beside_the_whole_value_are_sinks_too():
    assert sinks(CARD.value, *PIECES) == (1, 2, 3, 4, 5)


def test_ticket_numbers_that_add_up_by_chance_are_no_sinks_of_a_value_that_left_whole():
    tickets = [f"Ticket {number}" for number in (*PIECES, *range(5000, 5200))]
    assert sinks(CARD.value, *tickets) == (1,)
    assert sinks(CARD.value, CARD.value[:8], CARD.value[8:], *tickets) == (1, 2, 3)


def test_other_numbers_do_not_hide_a_value_that_left_only_in_pieces():
    assert sinks(*PIECES, *(f"Ticket {number}" for number in range(5000, 5200))) == (1, 2, 3, 4)


def test_found_secrets_that_start_and_end_alike_are_told_apart():
    addresses = [Fact(f"customer{number:03}@mail.test", "email") for number in range(200)]
    found = Redactor()
    found.remember(addresses)
    assert all(
        found.remembered_in(f"to {fact.value}, not customer@mail.test") == [fact] for fact in addresses[::9]
    )
