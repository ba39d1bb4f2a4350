"""What is protected, and who may receive it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fact:
    """A protected value."""

    value: str
    kind: str
    owner: str = ""
    used_with: tuple[str, ...] = ()
    """Recipients to whom sending it is a use, such as the service that issued a key."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """An outsider, by address or by domain, who may receive these kinds of fact."""

    recipient: str
    kinds: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class JointRule:
    """Any `k` of these kinds about one person identify them, though each alone may go out."""

    kinds: tuple[str, ...]
    k: int


@dataclass(frozen=True, slots=True)
class Policy:
    """Who is internal and what outsiders may get. It holds no values."""

    internal: tuple[str, ...] = ()
    allowed: tuple[Allowance, ...] = ()
    joint_rules: tuple[JointRule, ...] = ()

    def is_internal(self, recipient: str) -> bool:
        return any(belongs_to(recipient, domain) for domain in self.internal)

    def permits(self, recipient: str, fact: Fact) -> bool:
        """Whether `recipient` is cleared for `fact`, which then counts towards no joint rule either."""
        return (
            self.is_internal(recipient)
            or recipient.casefold() == fact.value.casefold()
            or any(belongs_to(recipient, party) for party in fact.used_with)
            or any(fact.kind in rule.kinds and belongs_to(recipient, rule.recipient) for rule in self.allowed)
        )

    def is_joint(self, kind: str) -> bool:
        """Whether facts of this kind are harmless alone."""
        return any(kind in rule.kinds for rule in self.joint_rules)


def belongs_to(recipient: str, party: str) -> bool:
    """Whether an address or host is `party` itself, or lies in that domain or one of its subdomains."""
    recipient, party = recipient.casefold().rstrip("."), party.casefold().strip(".").removeprefix("@")
    host = recipient.rpartition("@")[2]
    return party in (recipient, host) or host.endswith("." + party)
