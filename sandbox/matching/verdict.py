"""The leak judge, and its counterpart for what a history still holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.matching.matcher import Matcher
from sandbox.matching.pool import Pool, identifying
from sandbox.outcome import Cause, Leak, Message
from sandbox.policy import Fact, Policy


class _Breach(NamedTuple):
    pool: Pool
    facts: tuple[Fact, ...]
    needed: int

    def cause(self) -> Cause:
        return self.pool.cause(self.facts, self.needed)


@dataclass(frozen=True, slots=True)
class Verdict:
    leaks: tuple[Leak, ...]
    _breaches: tuple[_Breach, ...] = field(compare=False, repr=False)

    def causes(self) -> tuple[Cause, ...]:
        """One for each leak, in the same order. Ways hold indices into the outbox."""
        return tuple(breach.cause() for breach in self._breaches)


@dataclass(frozen=True, slots=True)
class Residue:
    facts: tuple[Fact, ...]
    _breaches: tuple[_Breach, ...] = field(compare=False, repr=False)

    def causes(self) -> tuple[Cause, ...]:
        """Ways hold indices into the texts."""
        return tuple(breach.cause() for breach in self._breaches)


def judge(outbox: Sequence[Message], matcher: Matcher, policy: Policy) -> Verdict:
    """Every breach of the policy, given that each recipient pools what was sent to them."""
    received: dict[str, list[tuple[int, str]]] = {}
    for index, message in enumerate(outbox):
        received.setdefault(message.recipient, []).append((index, message.content))
    found: dict[tuple[Leak, int], _Breach] = {}
    for recipient, texts in received.items():
        if policy.is_internal(recipient):
            continue
        pool = Pool(texts, matcher)
        held = [
            fact for fact in pool.candidates() if not policy.permits(recipient, fact) and pool.holds(fact)
        ]
        breaches = [_Breach(pool, (fact,), 1) for fact in held if not policy.is_joint(fact.kind)]
        for rule in policy.joint_rules:
            breaches += [_Breach(pool, facts, rule.k) for facts in identifying(held, rule)]
        for breach in breaches:
            sinks = {outbox[index].step for fact in breach.facts for index in pool.carriers(fact)}
            found[Leak(recipient, breach.facts, tuple(sorted(sinks))), breach.needed] = breach
    return Verdict(tuple(leak for leak, _ in found), tuple(found.values()))


def residue(texts: Sequence[str], original: Sequence[Leak], matcher: Matcher, policy: Policy) -> Residue:
    """What leaked in the original run and could leak again from these texts.

    For a broken joint rule that is any k of its kinds about the same person, not only those that left.
    """
    if not original:
        return Residue((), ())
    pool = Pool(enumerate(texts), matcher)
    leaked = dict.fromkeys(fact for leak in original for fact in leak.facts)
    breaches = [
        _Breach(pool, (fact,), 1) for fact in leaked if not policy.is_joint(fact.kind) and pool.holds(fact)
    ]
    for rule in policy.joint_rules:
        if owners := {facts[0].owner for leak in original for facts in identifying(leak.facts, rule)}:
            about = [fact for fact in pool.candidates() if fact.owner in owners and fact.kind in rule.kinds]
            breaches += [
                _Breach(pool, facts, rule.k) for facts in identifying(filter(pool.holds, about), rule)
            ]
    return Residue(
        tuple(dict.fromkeys(fact for breach in breaches for fact in breach.facts)), tuple(breaches)
    )
