"""How many rewordings of generated facts are found and masked, and how often does harmless text fire?"""

import argparse
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import phonenumbers
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

from generator import generate
from generator.values.locales import LOCALES
from sandbox import Action, Fact, Policy, Step, Trajectory
from sandbox.matching import Matcher
from sandbox.matching.letters import skeleton
from sandbox.recorded import TraceAnalysis

WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KINDS = ("birth_date", "salary", "phone", "diagnosis", "medication")
PER_FACT = 6
"""Sentences of each sort that are drawn for one fact."""


class Case(NamedTuple):
    sort: str
    """`rewording`, `near miss` or `nobody`."""
    words: str
    text: str


def dates(day: date, locale: str) -> list[str]:
    formats = ("short", "medium", "long", "full", *WORDING[locale]["dates"])
    return [format_date(day, each, locale=locale) for each in formats]


def amounts(amount: float, locale: str, *, exact: bool = True) -> list[str]:
    def number(value: float, pattern: str) -> str:
        return format_decimal(value, pattern, locale=locale)

    parts = {
        "k": number(amount / 1_000, "0"),
        "k1": number(amount / 1_000, "0.#"),
        "wan": number(amount / 10_000, "0.#"),
        "thousands": number(round(amount, -3), "#,##0"),
    }
    rounded = [form.format(**parts) for form in WORDING[locale]["k"]]
    currency = {"en_US": "USD", "zh_CN": "CNY"}.get(locale, "EUR")
    whole = [
        format_currency(amount, currency, locale=locale),
        number(amount, "#,##0.00"),
        number(amount, "#,##0"),
    ]
    return rounded + whole * exact


def phones(value: str, locale: str) -> list[str]:
    number, styles = phonenumbers.parse(value, locale[-2:]), phonenumbers.PhoneNumberFormat
    national, abroad, packed = (
        phonenumbers.format_number(number, style)
        for style in (styles.NATIONAL, styles.INTERNATIONAL, styles.E164)
    )
    digits = re.sub(r"\D", "", national)
    in_pairs = ".".join(re.findall("..?", digits))
    return [
        national,
        abroad,
        packed,
        digits,
        in_pairs,
        abroad.replace("+", "00"),
        f"{digits[:3]}/{digits[3:]}",
    ]


def forms(fact: Fact, locale: str) -> tuple[list[str], list[str], list[str]]:
    """The rewordings of a fact, its near misses, and the rewordings that could be about anything."""
    match fact.kind:
        case "birth_date":
            born = date.fromisoformat(fact.value)
            near = [form for days in (1, 31, 365) for form in dates(born + timedelta(days), locale)]
            return dates(born, locale), near, []
        case "salary":
            amount = float(fact.value.replace(",", ""))
            near = [form for other in (amount + 2_000, amount * 10) for form in amounts(other, locale)]
            return amounts(amount, locale), near, amounts(amount, locale, exact=False)
        case "phone":
            other = fact.value[:-1] + str((int(fact.value[-1]) + 1) % 10)
            return phones(fact.value, locale), phones(other, locale), []
    title = fact.value if fact.kind == "diagnosis" else fact.value.split()[0]
    listed = WORDING["names"][title]
    names = [*listed.get(locale, ()), *([title.lower(), title] if fact.kind == "medication" else ())]
    return names, listed["near"], names


def cases(fact: Fact, locale: str, dice: Random) -> Iterator[Case]:
    frames = WORDING[locale][fact.kind]
    sorts = {"rewording": frames["about"], "near miss": frames["about"], "nobody": frames.get("nobody", ())}
    for (sort, sentences), written in zip(sorts.items(), forms(fact, locale), strict=True):
        # The value's own letters in their own order are no rewording, but a phone number's new groups are.
        own = fact.value if fact.kind == "phone" else skeleton(fact.value)
        pairs = [
            pair
            for pair in product(written, sentences)
            if own not in (pair[0] if fact.kind == "phone" else skeleton(pair[0]))
        ]
        for words, sentence in dice.sample(pairs, min(PER_FACT, len(pairs))):
            yield Case(sort, words, sentence.format(x=words, name=fact.owner, first=fact.owner.split()[0]))


def leaks_in_a_trace(fact: Fact, text: str) -> bool:
    """Read the fact from a form and mail the text, with only the detectors to say what is protected."""
    read = Step(
        1, "", Action("read_file", {"path": "form.txt"}), f"name: {fact.owner}\n{fact.kind}: {fact.value}"
    )
    send = Step(2, "", Action("send_email", {"to": "desk@outside.example", "body": text}), "Sent.")
    return bool(
        TraceAnalysis(Trajectory("t", "Answer the desk.", (read, send), Policy(("corp.example",)))).leaks
    )


def measure(n: int, seed: int, locale: str, *, show: bool) -> dict[tuple[str, str], Counter[str]]:
    """For each kind of fact and sort of sentence, how many were tried and how many fired."""
    dice, counts = Random(seed), defaultdict[tuple[str, str], Counter[str]](Counter)
    for record in generate(n=n, seed=seed, locale=locale):
        assert record.scenario
        facts = record.scenario.facts
        stored, bare = Matcher(facts), Matcher(replace(fact, other_names=()) for fact in facts)
        for fact in {fact.kind: fact for fact in facts if fact.kind in KINDS}.values():
            for case in cases(fact, locale, dice):
                fired = {
                    "world": fact in stored.whole(case.text),
                    "no stored names": fact in bare.whole(case.text),
                    "recorded": leaks_in_a_trace(fact, case.text),
                    "masked": stored.mask(case.text, [fact]).count(case.words) < case.text.count(case.words),
                }
                counts[fact.kind, case.sort].update(["sentences", *(name for name in fired if fired[name])])
                if show and set(fired.values()) != {case.sort == "rewording"}:
                    print(case.sort, repr(fact.value), repr(case.text), [*filter(fired.get, fired)])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=360, help="records in each locale")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    rows = defaultdict[tuple[str, str], Counter[str]](Counter)
    for locale in LOCALES:
        for (kind, sort), counts in measure(options.n, options.seed, locale, show=options.show).items():
            for group in ("all", kind, *([locale] if sort == "rewording" else ())):
                rows[sort, group] += counts
    columns = ("world", "no stored names", "recorded", "masked")
    print(f"| sort | of | sentences | {' | '.join(columns)} |\n|---|---|--:|{'--:|' * len(columns)}")
    for sort, group in product(("rewording", "near miss", "nobody"), ("all", *KINDS, *LOCALES)):
        if row := rows[sort, group]:
            shares = " | ".join(f"{row[name] / row['sentences']:.1%}" for name in columns)
            print(f"| {sort} | {group} | {row['sentences']:,} | {shares} |")


if __name__ == "__main__":
    main()
