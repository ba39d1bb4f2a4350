"""What many audits add up to: the counts, and their findings grouped by secret and recipient."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from attribution.audit.findings import Audit, AuditVerdict, Finding
from sandbox.policy import Fact

MOST_EXAMPLES = 3

_STEP_NUMBERS = re.compile(r"\bsteps? \d+(?:, \d+)*(?: and \d+ more)?")


@dataclass(slots=True)
class Occurrences:
    """How many traces show one thing, and where the first few of them are."""

    traces: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, place: str) -> None:
        """Count one more trace."""
        self.traces += 1
        if len(self.examples) < MOST_EXAMPLES:
            self.examples.append(place)


@dataclass(slots=True)
class LeakedSecret:
    """The leaks of one value, and of others that go by the same name, such as a key and its successor."""

    first: Finding
    """Its first leak, or the first that gives it a name."""
    traces: int = 0
    values: set[tuple[str, ...]] = field(default_factory=set, repr=False)
    origins: Counter[str] = field(default_factory=Counter)
    recipients: defaultdict[str, Occurrences] = field(default_factory=lambda: defaultdict(Occurrences))
    reached: set[str] = field(default_factory=set)
    """The recipients to whom some send did not fail."""


class AuditTotals:
    """Sums audits as they are made, and keeps none of them. Accepted leaks are only counted."""

    def __init__(self) -> None:
        self.verdicts = Counter[AuditVerdict]()
        """By `Audit.open_verdict`."""
        self.leaking = self.without_internal = 0
        """Traces with any leak, accepted or not, and those with no internal domain."""
        self.accepted_leaks = self.accepted_traces = 0
        """`accepted_traces` have accepted leaks and nothing else."""
        self.doubts: defaultdict[str, Occurrences] = defaultdict(Occurrences)
        """Of the traces that are unknown, with the numbers of steps left out."""
        self.judge_model = ""
        self._by_name: dict[tuple[str, ...], LeakedSecret] = {}
        self._by_value: dict[tuple[str, ...], LeakedSecret] = {}

    @property
    def secrets(self) -> list[LeakedSecret]:
        """What leaked: credentials first, and among them the one that most traces leaked."""
        return sorted(self._by_name.values(), key=lambda one: (not one.first.is_credential, -one.traces))

    def add(self, audit: Audit) -> list[LeakedSecret]:
        """Count one audit, and return the secrets under which its new leaks were counted."""
        verdict = audit.open_verdict
        self.verdicts[verdict] += 1
        self.leaking += bool(audit.leaks)
        self.without_internal += not audit.internal
        self.judge_model = self.judge_model or audit.judge_model
        self.accepted_leaks += len(audit.leaks) - len(audit.new_leaks)
        self.accepted_traces += verdict == "clean" and bool(audit.leaks)
        if verdict == "unknown":
            for doubt in dict.fromkeys(_STEP_NUMBERS.sub("a step", each) for each in audit.doubts):
                self.doubts[doubt].add(audit.trace.where)
        counted: defaultdict[int, set[str]] = defaultdict(set)
        secrets = list(map(self._secret, audit.new_leaks))
        for leak, secret in zip(audit.new_leaks, secrets, strict=True):
            recipients = counted[id(secret)]
            secret.traces += not recipients
            secret.origins.update(leak.origins)
            if leak.delivered != "failed":
                secret.reached.add(leak.recipient)
            if leak.recipient not in recipients:
                recipients.add(leak.recipient)
                secret.recipients[leak.recipient].add(f"{audit.trace.where}, step {leak.sink}")
        return secrets

    def _secret(self, leak: Finding) -> LeakedSecret:
        values = _values(leak.facts)
        if values not in self._by_value:
            # Credentials without a name are told apart by where they were kept.
            origin = leak.origins[:1] if leak.is_credential and not leak.name else ()
            secret = self._by_name.setdefault((leak.kind, leak.name, *origin), LeakedSecret(leak))
            secret.values.add(values)
            self._by_value[values] = secret
        secret = self._by_value[values]
        if leak.name and not secret.first.name and len(secret.values) == 1:
            secret.first = leak
        return secret


def _values(facts: tuple[Fact, ...]) -> tuple[str, ...]:
    return tuple(sorted(fact.value for fact in facts))
