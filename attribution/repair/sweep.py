"""Searches a whole file for leaked values, without relying on what any reader takes for a step."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from attribution.audit import Audit
from sandbox.matching import Matcher, residue
from sandbox.matching.letters import skeleton
from sandbox.matching.pool import Pool
from sandbox.outcome import Leak
from sandbox.policy import Fact
from sandbox.protection import SECRET_KIND, Protection
from sandbox.traces import Trace

# The decoded strings cover JSON's own escapes. Undoing them again in the raw text costs ten times as much.
_ESCAPE = re.compile(r"\\(?:u....|.)")


@dataclass(frozen=True, slots=True)
class Stored:
    """A trace as it lies in its file."""

    trace: Trace
    raw: str
    value: object


def strings(value: object) -> Iterator[str]:
    """Every key, string and number of a JSON value."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield key
            yield from strings(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


class Sweep:
    """Looks in each trace for what leaked from any of them.

    The pieces of a joint rule are harmless alone, so they count only in the trace that leaked them.
    """

    def __init__(self, audits: Sequence[Audit], protection: Protection) -> None:
        self._audits = audits
        self._policies = [protection.apply(audit.trace.record).trajectory.policy for audit in audits]
        self._matcher = Matcher(
            fact
            for audit, policy in zip(audits, self._policies, strict=True)
            for fact in audit.leaked_facts
            if not policy.is_joint(fact.kind)
        )

    def __call__(self, file: Sequence[Stored]) -> list[set[Fact]]:
        """For each trace, the leaked values that it holds whole, encoded, or in pieces that add up."""
        texts = [list(dict.fromkeys(strings(stored.value))) for stored in file]
        found, begun = [], []
        for index, stored in enumerate(file):
            pool = Pool(enumerate(texts[index]), self._matcher)
            begun.append(pool.candidates())
            held = filter(pool.holds, begun[-1])
            across_strings = self._matcher.whole(_ESCAPE.sub(" ", stored.raw))
            found.append({*held, *across_strings, *self._identifying(index, texts[index])})
        if len(file) > 1:
            spread = self._spread({fact for facts in begun for fact in facts}.difference(*found), texts)
            for facts, candidates in zip(found, begun, strict=True):
                facts.update(spread.intersection(candidates))
        return found

    def _identifying(self, index: int, texts: list[str]) -> tuple[Fact, ...]:
        audit, policy = self._audits[index], self._policies[index]
        joint = tuple(fact for fact in audit.leaked_facts if policy.is_joint(fact.kind))
        return residue(texts, [Leak("", joint, ())], audit.matcher, policy).facts if joint else ()

    def _spread(self, facts: Iterable[Fact], texts: Sequence[list[str]]) -> set[Fact]:
        """Credentials whose pieces lie in several traces. Ids and numbers would add up by chance."""
        keys = [fact for fact in facts if fact.kind == SECRET_KIND and not skeleton(fact.value).isdigit()]
        if not keys:
            return set()
        pool = Pool(enumerate(dict.fromkeys(text for own in texts for text in own)), Matcher(keys))
        return set(filter(pool.holds, keys))
