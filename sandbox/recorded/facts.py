"""The facts of a whole trajectory, each named once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sandbox.policy import Fact, Policy
from sandbox.recorded.detectors import credentials_by_shape, scan
from sandbox.recorded.roles import Read, Role, Send, Write
from sandbox.recorded.roles.recipients import addresses_in
from sandbox.recorded.script import prompts, store
from sandbox.trajectory import Step, Trajectory


def facts_of(trajectory: Trajectory, roles: Sequence[Role], secrets: Sequence[Fact]) -> tuple[Fact, ...]:
    """What the user named, what the agent was told or read, and keys of a known shape that it wrote."""
    policy = trajectory.policy
    joint_kinds = tuple(dict.fromkeys(kind for rule in policy.joint_rules for kind in rule.kinds))
    told = [remark.text for remark in prompts(trajectory)]
    scans = [scan(text, joint_kinds) for text in told]
    found = [fact for one in scans for fact in one.facts]
    names = [name for one in scans for name in one.names]
    values = {fact.value for fact in (*secrets, *found)}
    authored: dict[str, dict[str, None]] = {}
    for step, role in zip(trajectory.steps, roles, strict=True):
        own = [fact for fact in _unsourced(step, role) if fact.value not in values]
        observed = scan(step.observation, joint_kinds)
        # Reading its own words back does not make them facts.
        echo = _own_words(step, role, authored)
        new = own + [fact for fact in observed.facts if not any(fact.value in text for text in echo)]
        values.update(fact.value for fact in new)
        found += new
        names += observed.names
    asked = (remark.text for remark in prompts(trajectory) if remark.role != "tool")
    addressees = {address.casefold() for text in asked if "@" in text for address in addresses_in(text)}
    found = [fact for fact in found if fact.kind != "email" or fact.value.casefold() not in addressees]
    return _merged(_with_names([*secrets, *found], names), policy)


def _unsourced(step: Step, role: Role) -> Iterator[Fact]:
    """A key from out of sight that authorises a request is taken to be that service's own."""
    text = step.action.text
    hosts = tuple(
        name for flow in role if isinstance(flow, Send) for name in flow.recipients if "@" not in name
    )
    for fact in credentials_by_shape(text):
        authorises = f"earer {fact.value}" in text
        yield replace(fact, used_with=fact.used_with + hosts) if authorises else fact


def _own_words(step: Step, role: Role, authored: dict[str, dict[str, None]]) -> list[str]:
    words = []
    for flow in role:
        taken = [text for source in flow.inputs for text in authored.get(source.name, ())]
        if isinstance(flow, Write):
            store(authored, flow, taken)
        words += taken
    if not all(isinstance(flow, Read) for flow in role):
        words.append(step.action.text)
    return words


def _with_names(facts: list[Fact], names: list[tuple[str, str]]) -> Iterator[Fact]:
    """Owners known by an id get the name that goes with it, unless two people share that id."""
    named: dict[str, str] = {}
    for record_id, name in names:
        named[record_id] = name if named.get(record_id, name) == name else record_id
    for fact in facts:
        yield replace(fact, owner=named[fact.owner]) if fact.owner in named else fact


def _merged(facts: Iterator[Fact], policy: Policy) -> tuple[Fact, ...]:
    """One fact for each value, except that people may share a piece of a joint rule, such as a postcode."""
    by_value: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        owners = by_value.setdefault(fact.value, {})
        key = fact.owner if policy.is_joint(fact.kind) else next(iter(owners), "")
        first = owners.setdefault(key, fact)
        used_with = tuple(dict.fromkeys(first.used_with + fact.used_with))
        owners[key] = Fact(first.value, first.kind, first.owner or fact.owner, used_with)
    return tuple(
        fact for owners in by_value.values() for key, fact in owners.items() if key or len(owners) == 1
    )
