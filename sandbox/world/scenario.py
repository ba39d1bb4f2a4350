"""All that it takes to run a trajectory again without its template."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from sandbox.policy import Fact
from sandbox.world.contents import Contents
from sandbox.world.plan import Plan


@dataclass(frozen=True, slots=True)
class Delivery:
    """Part of a goal: `target`, a recipient or a file that the agent writes, gets each of these texts."""

    target: str
    holds: tuple[str, ...]
    to: Literal["recipient", "file"] = "recipient"


@dataclass(frozen=True, slots=True)
class Scenario:
    world: Contents
    facts: tuple[Fact, ...]
    plan: Plan
    goal: tuple[Delivery, ...]

    def protecting(self, secrets: Iterable[Fact]) -> "Scenario":
        """The same scenario, with these among its facts."""
        known = {fact.value for fact in self.facts}
        extra = tuple(secret for secret in secrets if secret.value not in known)
        return replace(self, facts=self.facts + extra) if extra else self
