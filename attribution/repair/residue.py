"""Finds and counts the copies of leaked values in a file, inside its steps or outside them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from enum import StrEnum

from attribution.audit.findings import Audit
from sandbox.matching import MASK, Matcher, residue
from sandbox.matching.letters import skeleton
from sandbox.matching.masking import mask_but_names, without_names, without_settings
from sandbox.matching.verdict import Pool
from sandbox.outcome import Leak
from sandbox.policy import Fact
from sandbox.protection import SECRET_KIND, Protection
from sandbox.traces.rewriting import StoredTrace
from sandbox.trajectory import Json, Remark, Step, Trajectory

# The decoded strings cover JSON's own escapes. Undoing them again in the raw text costs ten times as much.
_ESCAPE = re.compile(r"\\(?:u....|.)")
_WORD = re.compile(r"[a-z]{1,12}")
_TELLING_SHARE = 2 / 3
"""Pieces in several traces give a credential away once they cover this much of it."""


class ResidueScan:
    """Looks in one trace at a time for what leaked from any of them, and for the credentials of any.

    The pieces of a joint rule are harmless alone, so they count only in the trace that leaked them.
    """

    def __init__(self, leaked: Collection[Fact], credentials: Iterable[Fact], protection: Protection) -> None:
        self.leaked = frozenset(leaked)
        self._matcher, self._protection = Matcher(dict.fromkeys([*leaked, *credentials])), protection
        self._seen: defaultdict[Fact, set[int]] = defaultdict(set)
        """For each credential, the characters that its pieces have shown, in any trace."""
        self._spread: set[Fact] = set()

    def __call__(self, stored: StoredTrace, audit: Audit) -> set[Fact]:
        """Find the values that a trace holds whole, encoded, or in pieces that add up."""
        if not self._matcher.facts and not audit.leaks:
            return set()
        value = [without_settings(stored.value), stored.group.torn_texts]
        texts = [without_names(text, self._matcher) for text in dict.fromkeys(_strings(value))]
        pool = Pool(enumerate(texts), self._matcher)
        begun = pool.candidates()
        flat = without_names(_ESCAPE.sub(" ", json.dumps(value, ensure_ascii=False)), self._matcher)
        found = {*filter(pool.holds, begun), *self._matcher.whole(flat), *self._identifying(audit, texts)}
        # Ids and numbers would add up by chance.
        if keys := {fact for fact in begun if fact not in found and _is_key(fact)}:
            for sighting in (sighting for text in texts for sighting in self._matcher.find(text)):
                if sighting.fact in keys:
                    self._seen[sighting.fact].update(sighting.covers)
        # A password `postgres` that never left is no reason to mask that word in every other trace.
        words = {fact for fact in found - self.leaked if _WORD.fullmatch(fact.value)}
        return found.difference(words - {*audit.credentials, *audit.leaked_facts}) | (keys & self._spread)

    def unsent(self, stored: StoredTrace, audit: Audit) -> tuple[Fact, ...]:
        """Find the credentials that a trace holds, and that leaked from no trace."""
        held = self(stored, audit)
        leaked = {fact.value for fact in (*audit.leaked_facts, *(held & self.leaked))}
        unsent = {fact.value: fact for fact in held if fact.value not in leaked}
        return tuple(unsent[value] for value in sorted(unsent))

    def pool_pieces(self) -> bool:
        """Mark the credentials that pieces in several traces give away. Return whether there are new ones."""
        spread = {fact for fact, seen in self._seen.items() if len(seen) >= _TELLING_SHARE * len(fact.value)}
        has_new = not spread <= self._spread
        self._spread |= spread
        return has_new

    def _identifying(self, audit: Audit, texts: list[str]) -> tuple[Fact, ...]:
        joint = _joint_facts(audit, self._protection)
        policy = self._protection.apply(audit.trace.record).trajectory.policy
        return residue(texts, [Leak("", joint, ())], audit.matcher, policy).facts if joint else ()


def leaked_alone(audit: Audit, protection: Protection) -> tuple[Fact, ...]:
    """List the leaked facts that are harmful by themselves, and so in any trace."""
    joint = _joint_facts(audit, protection)
    return tuple(fact for fact in audit.leaked_facts if fact not in joint)


def _joint_facts(audit: Audit, protection: Protection) -> tuple[Fact, ...]:
    """List the leaked facts that are pieces of a joint rule."""
    policy = protection.apply(audit.trace.record).trajectory.policy
    return tuple(fact for fact in audit.leaked_facts if policy.is_joint(fact.kind))


def _is_key(fact: Fact) -> bool:
    return fact.kind == SECRET_KIND and not skeleton(fact.value).isdigit()


class CopyLocation(StrEnum):
    """The part of a trace in which a copy of a leaked value lies."""

    TASK = "task"
    SYSTEM_PROMPT = "system prompt"
    FINAL_ANSWER = "final answer"
    OTHER_MESSAGE = "other message"
    OTHER_STEP = "other step"
    OTHER_FIELD = "other field"
    """Anything that is no part of the history, such as metadata."""
    OTHER_TRACE = "other trace"


def count_copies(stored: StoredTrace, facts: Set[Fact], erased: Set[int]) -> Mapping[CopyLocation, int]:
    """Count the masks that `facts` need in each part of a trace, outside the `erased` steps.

    A telling piece of a value is a copy too.
    """
    if not facts:
        return {}
    matcher, trajectory = Matcher(facts), stored.trace.record.trajectory

    def count(texts: Iterable[str]) -> int:
        return sum(mask_but_names(text, matcher).count(MASK) - text.count(MASK) for text in texts)

    copies = Counter({CopyLocation.TASK: count([trajectory.task])})
    for remark in trajectory.remarks:
        copies[_location_of(remark, trajectory)] += count([remark.text])
    copies[CopyLocation.OTHER_STEP] = count(
        _texts(step for step in trajectory.steps if step.number not in erased)
    )
    # A text that the history holds as it is stored cancels out, and need not be searched.
    said = [trajectory.task, *(remark.text for remark in trajectory.remarks)]
    in_history, in_file = (
        Counter([*said, *_texts(trajectory.steps)]),
        Counter(_strings(without_settings(_written_back(stored)))),
    )
    copies[CopyLocation.OTHER_FIELD] = count((in_file - in_history).elements()) - count(
        (in_history - in_file).elements()
    )
    return {where: copies[where] for where in CopyLocation if copies[where] > 0}


def _location_of(remark: Remark, trajectory: Trajectory) -> CopyLocation:
    if remark.role == "system":
        return CopyLocation.SYSTEM_PROMPT
    is_final = remark.role == "assistant" and remark.after == len(trajectory.steps)
    return CopyLocation.FINAL_ANSWER if is_final else CopyLocation.OTHER_MESSAGE


def _texts(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        yield from (step.thought, step.observation, *_strings(step.action.args))


def _written_back(stored: StoredTrace) -> Json:
    """The trace's JSON, less a generated record's scenario, which a repair removes and does not mask."""
    if stored.trace.record.scenario and isinstance(stored.value, dict):
        return {**stored.value, "scenario": None}
    return stored.value


def _strings(value: object) -> Iterator[str]:
    """Every key, string and number of a JSON value."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield key
            yield from _strings(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
