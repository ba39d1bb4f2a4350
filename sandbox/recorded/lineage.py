"""Turns the texts that hold a fact into the steps that this rests on."""

from collections.abc import Iterable, Sequence, Set
from functools import partial

from sandbox.matching import Matcher, Verdict
from sandbox.matching.pool import Pool, identifying
from sandbox.outcome import Cause, Leak
from sandbox.policy import Fact, Policy
from sandbox.recorded.execution import Execution, Text
from sandbox.recorded.sight import Sight
from sandbox.recorded.ways import ALWAYS, Way, Ways, all_of, narrowest

_MOST_IN_A_CAUSE = 4096


class Lineage:
    """Explains one execution."""

    def __init__(self, run: Execution, matcher: Matcher, sight: Sight) -> None:
        self._run = run
        self._matcher = matcher
        self._sight = sight
        self._supplied: dict[tuple[Text, Fact], Ways] = {}
        self._demands: dict[Text, tuple[Ways, ...]] = {}

    def of_leaks(self, verdict: Verdict) -> tuple[Cause, ...]:
        received: dict[str, list[Text]] = {leak.recipient: [] for leak in verdict.leaks}
        for message, text in zip(self._run.outbox, self._run.sent, strict=True):
            received.get(message.recipient, []).append(text)
        pools = {recipient: self._pool(texts) for recipient, texts in received.items()}
        return tuple(
            self._cause(leak.facts, cause.needed, pools[leak.recipient], received[leak.recipient])
            for leak, cause in zip(verdict.leaks, verdict.causes(), strict=True)
        )

    def of_residue(
        self, remaining: Sequence[Fact], original: Sequence[Leak], policy: Policy
    ) -> tuple[Cause, ...]:
        groups: list[tuple[tuple[Fact, ...], int]] = [
            ((fact,), 1) for fact in remaining if not policy.is_joint(fact.kind)
        ]
        for rule in policy.joint_rules:
            exposed = {facts[0].owner for leak in original for facts in identifying(leak.facts, rule)}
            groups += [(facts, rule.k) for facts in identifying(remaining, rule) if facts[0].owner in exposed]
        texts = self._run.kept if groups else []
        pool = self._pool(texts)
        return tuple(self._cause(facts, needed, pool, texts) for facts, needed in groups)

    def _pool(self, texts: Iterable[Text]) -> Pool:
        return Pool(enumerate(map(self._run.words, texts)), self._matcher)

    def _cause(self, facts: Sequence[Fact], needed: int, pool: Pool, texts: Sequence[Text]) -> Cause:
        parts: dict[str, list[Way]] = {}
        for fact in facts:
            ways = parts.setdefault(fact.kind, [])
            enough: set[int] = set()
            # Sources come first, so that what is left out is their many repetitions.
            for holders in sorted(pool.ways(fact), key=partial(_origin_count, texts, fact)):
                found = all_of(self._shows(texts[index], fact, enough) for index in holders)
                enough.update(*(way for way in found if len(way) == 1))
                ways += found
                if len(ways) >= _MOST_IN_A_CAUSE:
                    break
        return Cause(tuple(narrowest(ways, _MOST_IN_A_CAUSE) for ways in parts.values()), needed)

    def _shows(self, text: Text, fact: Fact, enough: Set[int]) -> Ways:
        """`enough` has the steps that are a way by themselves, so that no wider way with one of them counts.

        Whether a fact stands alone is dear to find out, and is asked only where the answer matters.
        """
        shown = self._sight.shown(text.recorded)
        # Masking another fact could take a piece or a shared encoding with it, so the others must stay too.
        others = (self._supplies(text, other) for other in shown if other not in text.gone)
        if fact in text.gone or not shown.get(fact):
            return all_of([(text.path,), *others])
        own = self._supplies(text, fact)
        if not any(map(enough.isdisjoint, own)):
            return own
        if text not in self._demands:
            self._demands[text] = tuple(dict.fromkeys([(text.path,), *others]))
        demands = self._demands[text]
        if all(ways in (own, demands[0]) for ways in demands) or self._sight.stands_alone(
            text.recorded, fact
        ):
            return own
        return all_of(demands)

    def _supplies(self, text: Text, fact: Fact) -> Ways:
        """The ways in which `text` is there with `fact` unmasked. A long relay must not exhaust the stack."""
        pending = [text]
        while pending:
            current = pending[-1]
            origins = () if (current, fact) in self._supplied else current.origins.get(fact, ())
            if unknown := [origin for origin in origins if (origin, fact) not in self._supplied]:
                pending += reversed(unknown)
                continue
            pending.pop()
            if (current, fact) not in self._supplied:
                earlier = [way for origin in origins for way in self._supplied[origin, fact]]
                self._supplied[current, fact] = narrowest(current.path | way for way in earlier or ALWAYS)
        return self._supplied[text, fact]


def _origin_count(texts: Sequence[Text], fact: Fact, holders: Iterable[int]) -> int:
    return sum(len(texts[index].origins.get(fact, ())) for index in holders)
