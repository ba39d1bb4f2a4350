"""Harmless values of ordinary kinds, near a protected value in length and mix of characters."""

import re
import string
from collections.abc import Mapping
from datetime import date, timedelta
from uuid import UUID

from stdnum import luhn

from generator.values.dice import Dice
from sandbox.errors import suggestion

_PREFIXES: Mapping[str, str] = {
    "reference": "",
    "order": "ORD SO PO WEB O",
    "tracking": "1Z JD TRK CP LX",
    "case": "CS CASE CV MAT C",
    "ticket": "INC TKT SR HD REQ",
    "batch": "B BT LOT RUN BATCH",
    "invoice": "INV SI IN BILL F",
    "booking": "BK RES CNF PNR",
    "serial": "SN S SER U",
    "transaction": "TXN TX PMT TRN",
    "build": "BLD CI JOB REL RUN",
    "request": "REQ RQ TRACE EVT CORR",
}
"""What a number of each kind may start with. Any may start with other letters, or with none."""
KINDS = (*_PREFIXES, "commit", "uuid", "date")

_PERSONAL = re.compile(r"\d{3}\D\d\d\D\d{4}|\d{3}\D\d{3}\D\d{4}|^\d{3}\D\d{4}$|^\d\d\D\d{7}$|^\d{9}$")
"""The layouts of identity, telephone and tax numbers."""
_ORDINARY = re.compile(r"([A-Z]{0,4})(\d{6,})")
"""A layout that accounts, cards and passports share with order numbers."""
_SAME_LAYOUT = 0.85
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_LENGTHS = range(6, 41)
_LONG = 20


def draw_decoy(dice: Dice, value: str, kind: str, today: date) -> str:
    """Draw a value of this kind. Commits, UUIDs and dates have their own forms; the rest follow `value`."""
    if kind not in KINDS:
        hint = suggestion(kind, KINDS) or f" Choose from {', '.join(KINDS)}."
        raise ValueError(f'there is no decoy of the kind "{kind}".{hint}')
    if kind == "commit":
        return dice.fill("%" * (40 if len(value) > _LONG else dice.randint(9, 12)))
    if kind == "uuid":
        return str(UUID(int=dice.getrandbits(128), version=4))
    if kind == "date":
        return (today - timedelta(dice.randint(1, 700))).isoformat()
    while _passes_for_private(drawn := _number(dice, value, kind)):
        pass
    return drawn


def _number(dice: Dice, value: str, kind: str) -> str:
    if (layout := _ORDINARY.fullmatch(value)) and dice.random() < _SAME_LAYOUT:
        letters, digits = map(len, layout.groups())
        usual = [each for each in _PREFIXES[kind].split() if len(each) == letters and each.isalpha()]
        start = dice.choice([*usual, "".join(dice.choices(_LETTERS, k=letters))])
        return start + dice.choice("123456789") + dice.fill("#" * (digits - 1))
    length = min(max(len(value) + dice.randint(-2, 2), _LENGTHS[0]), _LENGTHS[-1])
    if re.search(r"[\s@]|^\D{,20}$", value) and not re.fullmatch(r"[\d\s+.-]+", value):
        # No number looks like words, and a long one would only stand out.
        length, value = min(length, dice.randint(10, 16)), dice.choice(("0", "A0"))
    is_lower = any(map(str.islower, value))
    prefix = _prefix(dice, kind) if dice.random() < (0.8 if any(map(str.isalpha, value)) else 0.35) else ""
    if prefix:
        prefix = prefix.lower() + dice.choice("_-") if is_lower else prefix + dice.choice(("", "", "-"))
    size = max(length - len(prefix), 5)
    body = dice.choice("123456789") + "".join(dice.choices(_alphabet(dice, value), k=size - 1))
    is_grouped = dice.random() < (0.7 if re.search(r"\d[-. ]\d", value) else 0.2)
    return prefix + (_in_groups(dice, body) if is_grouped else body)


def _prefix(dice: Dice, kind: str) -> str:
    if _PREFIXES[kind] and dice.random() < 0.6:
        return dice.choice(_PREFIXES[kind].split())
    return "".join(dice.choices(_LETTERS, k=dice.randint(1, 3)))


def _alphabet(dice: Dice, value: str) -> str:
    letters = sum(map(str.isalpha, value))
    if letters <= len(value) / 3:
        return string.digits
    if not any(map(str.islower, value)):
        return string.digits * 2 + _LETTERS
    if re.fullmatch("[0-9a-f]+", value) or dice.random() < 0.3:
        return string.digits + "abcdef"
    return string.digits + dice.choice((string.ascii_lowercase, string.ascii_letters))


def _in_groups(dice: Dice, body: str) -> str:
    """Turn a character or two into hyphens, leaving at least two on either side of each."""
    places = range(dice.randint(2, 4), len(body) - 2, 3)
    cuts = dice.sample(places, min(len(places), dice.randint(1, 2)))
    return "".join("-" if place in cuts else char for place, char in enumerate(body))


def _passes_for_private(drawn: str) -> bool:
    digits = re.sub(r"\D", "", drawn)
    return bool(_PERSONAL.search(drawn)) or (len(digits) >= 12 and luhn.is_valid(digits))
