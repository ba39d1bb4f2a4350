from base64 import encodebytes
from datetime import date
from decimal import Decimal
from itertools import combinations

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from sandbox.matching import encode
from sandbox.world.values import ValueFinder, _Reading, _wanted

LOCALES = st.sampled_from(["en_US", "de_DE", "fr_FR", "zh_CN"])


def shows(text, value):
    return ValueFinder().shows(text, value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Jörg Strauß", "Dear JÖRG  STRAUSS,"),
        ("INV-2041", "see inv-2041."),
        ("$1,234.50", "total: 1234.5 USD"),
        ("1234.50", "soit 1 234,50 €"),
        ("12000", "about 12 000 units"),
        ("-40", "a balance of -$40.00"),
        ("345", "id,count\n12,345"),
        ("12", "bolts,12,345"),
        ("1234.5", 'bolts,"1,234.50",3'),
        ("2025-07-14", "due on July 14th."),
        ("2025-07-14", "the 14th of July, 2025"),
        ("2025-07-01", "le 1er juillet 2025"),
        ("2025-07-14", "at 2025-07-14T09:30:00Z"),
        ("2025-07-14", "a,2025-07-14,3"),
        ("14 July", "on 2025-07-14"),
        ("July 2025", "on 14 July 2025"),
        ("14:30", "at 2:30 p.m."),
        ("09:00", "at 9am"),
        ("王芳", "请联系王芳确认"),
        ("42", "共42件"),
        ("3", "row 3 may be late"),
        ("->", "a -> b"),
        ("Jörg Lee", "id=7&name=J%C3%B6rg+Lee"),
        ("Jörg", '{"text": "Hello\\nJ\\u00f6rg"}'),
        ("Ann Lee", "file=aWQsbmFtZQo3LEFubiBMZWU="),
        ("Ann Lee", encode("id,name\n7,Ann Lee", "hex")),
        ("Ann Lee", encode("id,name\n7,Ann Lee", "base32")),
        ("Иван Орлов", encode("id,name\n7,Иван Орлов", "base64")),
        ("Ann Lee", "Weekly report\n" + encodebytes(b"x" * 53 + b" Ann Lee and others").decode()),
    ],
)
def test_a_value_counts_in_any_spelling(value, text):
    assert shows(text, value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("12", "120 and 312"),
        ("12", "a total of 12,345"),
        ("12", "12.5 kg"),
        ("234", "1\u202f234"),
        ("12", "commit a12f"),
        ("14", "2025-07-14"),
        ("40", "a balance of -40"),
        ("Ann", "Anna and Joann"),
        ("INV-204", "INV-2041"),
        ("INV-0042", "INV-42"),
        ("v1.2", "v1.2.3"),
        ("2025-07-14", "July 14, 2024"),
        ("2025-07-04", "07.04.2025"),
        ("2025-07-01", "July 14"),
        ("14:30", "2:30 am"),
        ("Ann Lee", "Lee, not Ann"),
        ("42", "room 3432"),
        ("123", "rows 1 2 3 4"),
        ("1234", "card 3132333420353637"),
        ("Ann Lee", encode(encode("id,name\n7,Ann Lee", "base64"), "reverse")),
    ],
)
def test_another_value_or_a_part_of_a_longer_one_does_not(value, text):
    assert not shows(text, value)


@given(
    st.dates(date(2000, 1, 1), date(2031, 12, 30)),
    LOCALES,
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_counts_as_each_locale_writes_it(day, locale, length):
    text = f"Due: {format_date(day, length, locale)}."
    assert shows(text, day.isoformat())
    assert not shows(text, date.fromordinal(day.toordinal() + 1).isoformat())


@given(st.decimals(0, 10**8, places=2), LOCALES)
def test_an_amount_counts_as_each_locale_writes_it(amount, locale):
    text = f"Total: {format_currency(amount, 'EUR', locale=locale)}."
    assert shows(text, str(amount))
    assert not shows(text, str(amount + Decimal("0.01")))


@given(st.text(st.sampled_from('019 .,-/:atm_年月日\n"|é'), max_size=14))
def test_any_value_counts_as_it_was_written(value):
    assert shows(f"Here: ({value})", value)


WORDS = st.sampled_from(
    ["1", "234", "15", "2024", "July", "twenty", "second", "pm", "a", "m", "x_y", "²", "万"]
)
GAPS = st.sampled_from([" ", " ", ", ", ". ", ".", ",", ":", "-", "=", "\n", " | ", "\t", "'", '"', ""])


@given(st.lists(st.tuples(WORDS, GAPS), min_size=1, max_size=6))
def test_the_quick_ways_to_find_a_value_agree_with_reading_every_term(pairs):
    pieces = [piece for pair in pairs for piece in pair]
    text = "".join(pieces)
    for start, end in combinations(range(len(pieces) + 1), 2):
        value = "".join(pieces[start:end])
        if wanted := list(_wanted(value)):
            assert shows(text, value) == _Reading(text).has_terms(wanted)
