"""What a detector is, which ones are ours, and how they are run over a text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Protocol

from sandbox.errors import InputError
from sandbox.matching.layers import encoded_files
from sandbox.plugins import collect, name_of
from sandbox.policy import Allowance, Fact, Policy, SecretRule
from sandbox.recorded.detectors.gitleaks import RuleDetector
from sandbox.recorded.detectors.labels import by_label, by_name
from sandbox.recorded.detectors.passage import Passage
from sandbox.recorded.detectors.people import by_record
from sandbox.recorded.detectors.prose import by_marking
from sandbox.recorded.detectors.shapes import by_shape

_LONGEST_REMEMBERED = 20_000
_MOST_REMEMBERED = 1024


class Detector(Protocol):
    """A function that finds protected values in a passage.

    It need only find a value where it stands plainly. The matcher follows it from there, through pieces
    and encodings.

        def badges(passage):
            return [Fact(value, "badge") for value in re.findall("BDG-[0-9]{8}", passage.text)]
    """

    def __call__(self, passage: Passage, /) -> Iterable[Fact]:
        """Give a fact for each protected value in the passage."""


DETECTORS: tuple[Detector, ...] = (by_label, by_shape, by_record, by_marking)
"""The built-in detectors. To add one, pass `detectors=[*DETECTORS, yours]`."""


@dataclass(frozen=True, slots=True)
class Scan:
    """What the detectors found in one text."""

    facts: tuple[Fact, ...]
    names: tuple[tuple[str, str], ...]
    """Record ids with the name beside them, which tell that two tables speak of one person."""


class Scanner(tuple[Detector, ...]):
    """A list of detectors that remembers its scans of short texts, for as long as it lives.

    Pass one as `detectors` to many analyses, and a prompt that their traces share is scanned once.
    """

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._remembered = lru_cache(_MOST_REMEMBERED)(partial(scan, detectors=tuple(self)))
        self._extended: dict[tuple[tuple[SecretRule, ...], tuple[Allowance, ...]], Scanner] = {}

    def __reduce__(self) -> tuple[type["Scanner"], tuple[tuple[Detector, ...]]]:
        return Scanner, (tuple(self),)

    def under(self, policy: Policy) -> "Scanner":
        """These detectors, and those for the policy's secret rules and for the secrets that it names."""
        rules, named = policy.secret_rules, tuple(each for each in policy.allowed if each.secrets)
        if not rules and not named:
            return self
        if (rules, named) not in self._extended:
            self._extended[rules, named] = Scanner([*self, RuleDetector(rules), partial(by_name, named)])
        return self._extended[rules, named]

    def scan(self, text: str, joint_kinds: tuple[str, ...]) -> Scan:
        """Run the detectors over `text`, unless that has been done."""
        if len(text) > _LONGEST_REMEMBERED:
            return scan(text, joint_kinds, detectors=self)
        return self._remembered(text, joint_kinds)


def detect(
    text: str, joint_kinds: tuple[str, ...] = (), *, detectors: Sequence[Detector] = DETECTORS
) -> tuple[Fact, ...]:
    """Find the protected values in `text`. `joint_kinds` adds kinds that are harmless alone."""
    return scan(text, joint_kinds, detectors=detectors).facts


def scan(text: str, joint_kinds: tuple[str, ...] = (), *, detectors: Sequence[Detector] = DETECTORS) -> Scan:
    """Run the detectors over `text`, and over each file that it shows in base64, base32 or hex."""
    passages = [Passage(layer, joint_kinds) for layer in (text, *encoded_files(text))]
    facts = (fact for passage in passages for fact in facts_in(passage, detectors))
    rows = (row for passage in passages for row in passage.rows)
    names = tuple((row.record_id, row.name) for row in rows if row.record_id and row.name)
    return Scan(tuple(dict.fromkeys(facts)), names)


def facts_in(passage: Passage, detectors: Sequence[Detector]) -> list[Fact]:
    """Run the detectors over one passage. The first to find a value says what kind it is.

    A later one is heard only if it knows a service that the value is used with.
    """
    facts: list[Fact] = []
    for detector in detectors:
        known = {fact.value for fact in facts}
        facts += [fact for fact in _found_by(detector, passage) if fact.used_with or fact.value not in known]
    return facts


def _found_by(detector: Detector, passage: Passage) -> Iterable[Fact]:
    if detector in DETECTORS:
        return detector(passage)
    where, wanted = f'detector "{name_of(detector)}"', "a list of sandbox.Fact"
    found = collect(lambda: detector(passage), where, wanted)
    facts = [fact for fact in found if isinstance(fact, Fact) and isinstance(fact.value, str)]
    if len(facts) < len(found):
        raise InputError(
            f"{where} returned something other than facts. Return {wanted}, with text as values."
        )
    return facts
