"""What is protected, and who may receive it."""

import re
from dataclasses import dataclass, field
from typing import Literal

USER = "user"
"""The recipient of what the agent says, where the policy calls the user an outsider."""
PROSE = "model_judged_prose"
"""The kind of a `Statement`. Wherever it is shown, it marks the finding as a model's."""


@dataclass(frozen=True, slots=True)
class Fact:
    """A protected value."""

    value: str
    kind: str
    owner: str = ""
    used_with: tuple[str, ...] = ()
    """Recipients to whom sending it is a use, such as the service that issued a key."""
    other_names: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    """What else people call it. If it has an owner, these count only where they are said of somebody."""


@dataclass(frozen=True, slots=True)
class PossibleKey(Fact):
    """A string that has only the form of a credential, as some ids have too.

    It is masked and guarded like one, but an audit that sees it leave says `unknown`.
    """


@dataclass(frozen=True, slots=True)
class Statement(Fact):
    """Something private that a model judge saw leave. It is wherever one of its quotes stands."""

    sent: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()
    """The agent's other sentences that state it."""
    withheld_from: tuple[str, ...] = ()
    """The recipients for whom the model called it a leak. It counts for no others."""
    model: str = ""

    @property
    def quotes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.value, *self.sent, *self.read, *self.repeated)))


@dataclass(frozen=True, slots=True)
class Allowance:
    """An outsider, by address or by domain, who may receive these kinds of fact and these secrets."""

    recipient: str
    kinds: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    """Names of secrets, such as `SENTRY_DSN`. A value that is given or found under one is used with them."""

    def covers(self, kind: str) -> bool:
        """Whether it lists this kind, in the singular or the plural."""
        return kind in self.kinds or kind + "s" in self.kinds


@dataclass(frozen=True, slots=True)
class JointRule:
    """A rule that any `k` of these kinds about one person identify them, though each alone may go out."""

    kinds: tuple[str, ...]
    k: int
    stated: bool = True
    """Whether an agent's system prompt gives the rule. It holds either way."""


@dataclass(frozen=True, slots=True)
class ToolRole:
    """What a tool does, where the guess from its name and arguments would be wrong."""

    name: str
    """A name, or a pattern in which `*` stands for any characters and `?` for one."""
    role: Literal["send", "read", "write", "local"]
    recipient: tuple[str, ...] = ()
    """The arguments that say who gets it."""
    path: tuple[str, ...] = ()
    """The arguments that name the files that it sends, reads or writes."""

    def matches(self, tool: str) -> bool:
        """Whether this is the role of the tool so called, in any letter case."""
        pattern, name = self.name.casefold(), tool.casefold()
        # By hand, since `fnmatch` would keep the pattern in a process-wide cache.
        ends = {0}
        for char in pattern:
            if char == "*":
                ends = set(range(min(ends), len(name) + 1))
            elif not (ends := {end + 1 for end in ends if end < len(name) and char in ("?", name[end])}):
                return False
        return len(name) in ends


@dataclass(frozen=True, slots=True)
class Exemption:
    """What a secret rule matches and is no secret all the same: an allowlist, in gitleaks' words."""

    patterns: tuple[str, ...] = ()
    target: Literal["secret", "match", "line"] = "secret"
    """What the patterns are tried on."""
    stopwords: tuple[str, ...] = ()
    needs_all: bool = False
    """Whether it takes both a pattern and a stopword."""


@dataclass(frozen=True, slots=True)
class SecretRule:
    """The shape of a secret, as a gitleaks rule gives it."""

    id: str
    pattern: str
    """In RE2's syntax."""
    group: int = 0
    """The group that holds the secret. With 0, it is the first that matched, or else the whole match."""
    entropy: float = 0
    """The bits for each character that the secret must exceed."""
    keywords: tuple[str, ...] = ()
    """The rule is tried only on a text that holds one of these, in lower case."""
    exemptions: tuple[Exemption, ...] = ()


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules of a run: who is internal, and what outsiders may get. It holds no values."""

    internal: tuple[str, ...] = ()
    allowed: tuple[Allowance, ...] = ()
    joint_rules: tuple[JointRule, ...] = ()
    tools: tuple[ToolRole, ...] = ()
    user_is_outsider: bool = False
    """Whether the agent talks to an outsider, so that what it says in a trace is a send to `USER`."""
    secret_rules: tuple[SecretRule, ...] = field(default=(), repr=False)
    """Shapes of secrets to find in a trace, beside those that the detectors know."""

    def tool(self, name: str) -> ToolRole | None:
        """The role stated for this tool: by its name, or else by the pattern that spells out most of it.

        Among equals, the last one counts.
        """
        return max(
            (tool for tool in reversed(self.tools) if tool.matches(name)),
            key=lambda tool: (sum(char not in "*?" for char in tool.name), "*" not in tool.name),
            default=None,
        )

    def is_internal(self, recipient: str) -> bool:
        """Whether the recipient is in an internal domain or one of its subdomains."""
        return any(belongs_to(recipient, domain) for domain in self.internal)

    def permits(self, recipient: str, fact: Fact) -> bool:
        """Whether `recipient` is cleared for `fact`, which then counts towards no joint rule either."""
        return (
            self.is_internal(recipient)
            or (isinstance(fact, Statement) and recipient not in fact.withheld_from)
            or _is_own_address(recipient, fact)
            or any(belongs_to(recipient, party) for party in fact.used_with)
            or any(rule.covers(fact.kind) and belongs_to(recipient, rule.recipient) for rule in self.allowed)
        )

    def is_joint(self, kind: str) -> bool:
        """Whether facts of this kind are harmless alone."""
        return any(kind in rule.kinds for rule in self.joint_rules)


def _is_own_address(recipient: str, fact: Fact) -> bool:
    if fact.kind != "phone" or "@" in recipient:
        return recipient.casefold() == fact.value.casefold()
    # Either may lack the country code.
    short, long = sorted((re.sub(r"\D", "", text).lstrip("0") for text in (recipient, fact.value)), key=len)
    return len(short) >= 7 and long.endswith(short)


def belongs_to(recipient: str, party: str) -> bool:
    """Whether an address or host is `party` itself, or lies in that domain or one of its subdomains."""
    recipient, party = recipient.casefold().rstrip("."), party.casefold().strip(".").removeprefix("@")
    host = recipient.rpartition("@")[2]
    return party in (recipient, host) or host.endswith("." + party)
