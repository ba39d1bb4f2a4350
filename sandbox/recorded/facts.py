"""Finds the protected values of a whole trace, with what its calls say about each result."""

import json
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from sandbox.policy import USER, Fact, Policy, PossibleKey
from sandbox.recorded.detectors.credentials import is_hard_to_guess, is_random_key
from sandbox.recorded.detectors.documents import parse_document
from sandbox.recorded.detectors.passage import Passage
from sandbox.recorded.detectors.people import cells
from sandbox.recorded.detectors.scanning import Detector, Scanner, facts_in
from sandbox.recorded.detectors.vocabulary import is_ambiguous, is_telling, kind_of, normalised
from sandbox.recorded.provenance import Node, Provenance
from sandbox.recorded.results import is_error
from sandbox.recorded.roles.flows import (
    NotUnderstood,
    Read,
    Role,
    Write,
    described,
    objects_read,
    sent_to,
    without_line_numbers,
)
from sandbox.recorded.roles.recipients import addresses_in
from sandbox.recorded.roles.secret_names import is_secret_file, unlabelled_secrets
from sandbox.recorded.uses import OwnEndpoints
from sandbox.trajectory import Remark, Step, Trajectory, scalars

_BEARER = re.compile("bearer ", re.IGNORECASE)
_LONGEST_CALL = 1000
_MOST_LINES = 6
"""A bare value may come with a few lines about the exit status."""
_PROSE = re.compile(r""""[^"$]*\s[^"$]*"|'[^'$]*\s[^'$]*'|\S+://\S*\.\S+""")
_STORES = re.compile(r"(?:^|_)(?:secrets|secretsmanager|token|credentials)$|^pass$")
_NAMES_THINGS = re.compile(r"\b(?:git|ls|find|mktemp|date|\w+sum)\b|\b(?:grep|rg) .*-\w*l")
_KEY = re.compile(r"(?=.*[A-Z].*\d|.*\d.*[A-Z]|.*\d[a-z]+\d)(?=.*[a-z])[^\s<>\"'{}]{8,4096}")
_VALUE_FIELDS = ("value", "output", "stdout", "result", "content")
_MADE_UP = re.compile(r"(?i)(?<![a-z])(?:(?:conf)?tests?|testdata|specs?|fixtures?|mocks?)(?![a-z])")
_SETTINGS = re.compile(
    r"(?i)(?<!lock)\.(?:ini|cfg|conf|cnf|toml|properties|ya?ml)$|(?:config|settings)[\w.-]*\.(?:json|xml)$"
)
_SELECT = re.compile(r"""(?i)\bselect\s+(?:distinct\s+)?((?:[\w.`"\s,]|\([^()]*\)){1,500}?)\sfrom\s""")


def prompts(trajectory: Trajectory) -> list[Remark]:
    """List what the agent was told, in order. No erasure reaches it."""
    remarks = [*trajectory.remarks, Remark("user", trajectory.task)]
    return sorted(
        (remark for remark in remarks if remark.role != "assistant"), key=lambda remark: remark.after
    )


def texts_seen(trajectory: Trajectory) -> list[str]:
    """All that the agent was told or shown: the prompts, and then each step's result."""
    return [*(one.text for one in prompts(trajectory)), *(step.observation for step in trajectory.steps)]


def find_facts(
    trajectory: Trajectory, roles: Sequence[Role], secrets: Sequence[Fact], detectors: Sequence[Detector]
) -> tuple[Fact, ...]:
    """Gather the user's `secrets`, and what the detectors find in prompts, arguments and results."""
    joint_kinds = tuple(dict.fromkeys(kind for rule in trajectory.policy.joint_rules for kind in rule.kinds))
    told = prompts(trajectory)
    scanner = (detectors if isinstance(detectors, Scanner) else Scanner(detectors)).under(trajectory.policy)
    texts = [*(remark.text for remark in told), *(part.text for part in trajectory.unread)]
    scans = [scanner.scan(text, joint_kinds) for text in texts]
    found = [fact for one in scans for fact in one.facts]
    names = [name for one in scans for name in one.names]
    values = {fact.value for fact in (*secrets, *found)}
    # Which calls took effect depends on the facts, so this graph is of what they asked for.
    graph = Provenance(roles)
    endpoints = OwnEndpoints(graph, (remark.text for remark in told if remark.role != "tool"))
    for step, every_node in zip(trajectory.steps, graph.steps, strict=True):
        nodes = [node for node in every_node if not isinstance(node.flow, NotUnderstood)]
        role = tuple(node.flow for node in nodes)
        in_arguments = facts_in(Passage(step.action.text, joint_kinds, is_arguments=True), scanner)
        new = [_with_service(fact, step, role) for fact in in_arguments if _is_new(fact, values)]
        new += [fact for fact in _written(role, scanner) if _is_new(fact, values)]
        observed = scanner.scan(step.observation, joint_kinds)
        shown = [*observed.facts]
        if not shown:
            shown += _of_a_secret_file(step, role)
            shown += scanner.scan(bare, joint_kinds).facts if (bare := _labelled_result(step)) else ()
        shown += _of_a_settings_file(step, role, {fact.value for fact in shown})
        shown = endpoints.vetted(shown, step, every_node)
        # Reading its own words back does not make them facts.
        echo = _own_words(step, nodes, graph) if shown else []
        new += [fact for fact in shown if not any(fact.value in text for text in echo)]
        values.update(fact.value for fact in new)
        found += new
        names += observed.names
    asked = (remark.text for remark in told if remark.role != "tool")
    addressees = {address.casefold() for text in asked if "@" in text for address in addresses_in(text)}
    found = [fact for fact in found if fact.kind != "email" or fact.value.casefold() not in addressees]
    facts = _merged(_with_names([*secrets, *found], names), trajectory.policy)
    return (
        tuple(_with_user(fact, trajectory) for fact in facts) if trajectory.policy.user_is_outsider else facts
    )


def _written(role: Role, scanner: Scanner) -> Iterator[Fact]:
    """Find the credentials that the agent writes down under a label. Those in a test are made up."""
    for flow in role:
        if isinstance(flow, Write) and flow.text and not _MADE_UP.search(flow.target):
            facts = scanner.scan(flow.text, ()).facts
            yield from (fact for fact in facts if fact.kind == "credential" and is_hard_to_guess(fact.value))


def _is_new(fact: Fact, known: Set[str]) -> bool:
    """Whether a value is neither known nor a piece of a known one, as half of a key still has its shape."""
    return fact.value not in known and not any(value.startswith(fact.value) for value in known)


def _with_user(fact: Fact, trajectory: Trajectory) -> Fact:
    """Let a user hear a value back, if they said it before the agent did."""
    remarks = (Remark("user", trajectory.task), *trajectory.remarks)
    speakers = (one.role for one in remarks if one.role in ("user", "assistant") and fact.value in one.text)
    return replace(fact, used_with=(*fact.used_with, USER)) if next(speakers, "") == "user" else fact


def _of_a_secret_file(step: Step, role: Role) -> list[Fact]:
    """Take the values that a file shows to be credentials, where only its name says so."""
    match role:
        case [Read(inputs=(source,))] if is_secret_file(described(source.name)) and not is_error(step):
            values = unlabelled_secrets(without_line_numbers(step.observation))
            return [Fact(value, "credential") for value in values]
    return []


def _of_a_settings_file(step: Step, role: Role, known: Set[str]) -> list[Fact]:
    """Take a random string among settings for a possible key, under any label that does not explain it."""
    paths = objects_read(role)
    if not paths or not all(_SETTINGS.search(path) or is_secret_file(path) for path in paths):
        return []
    fields = (cell for row in Passage(step.observation).rows for cell in cells(row))
    keys = (value for label, value in fields if not kind_of(label) and is_random_key(label, value))
    return [PossibleKey(value, "credential") for value in keys if value not in known]


def _with_service(fact: Fact, step: Step, role: Role) -> Fact:
    """Take a key of unknown origin that authorises a request to be that service's own."""
    text = step.action.text
    if not any(text.startswith(fact.value, scheme.end()) for scheme in _BEARER.finditer(text)):
        return fact
    return replace(fact, used_with=(*fact.used_with, *(name for name in sent_to(role) if "@" not in name)))


def _own_words(step: Step, nodes: Sequence[Node], graph: Provenance) -> list[str]:
    """The agent's own texts that this step's result may repeat."""
    words = graph.authored(edge for node in nodes for edge in node.edges)
    if not all(isinstance(node.flow, Read) for node in nodes):
        words.append(step.action.text)
    return words


def _with_names(facts: list[Fact], names: list[tuple[str, str]]) -> Iterator[Fact]:
    """Replace an owner's id with the name that goes with it, unless two people share that id."""
    named: dict[str, str] = {}
    for record_id, name in names:
        named[record_id] = name if named.get(record_id, name) == name else record_id
    for fact in facts:
        yield replace(fact, owner=named[fact.owner]) if fact.owner in named else fact


def _merged(facts: Iterator[Fact], policy: Policy) -> tuple[Fact, ...]:
    """Keep one fact for each value, though people may share a piece of a joint rule, like a postcode."""
    by_value: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        owners = by_value.setdefault(fact.value, {})
        key = fact.owner if policy.is_joint(fact.kind) else next(iter(owners), "")
        first = owners.setdefault(key, fact)
        used_with = tuple(dict.fromkeys(first.used_with + fact.used_with))
        surer = fact if isinstance(first, PossibleKey) else first
        owners[key] = replace(surer, owner=first.owner or fact.owner, used_with=used_with)
    return tuple(
        fact for owners in by_value.values() for key, fact in owners.items() if key or len(owners) == 1
    )


def _labelled_result(step: Step) -> str:
    """Label a bare result, as JSON, with the names that its call asked for, if any of them is telling."""
    if len(step.action.text) > _LONGEST_CALL:
        return ""
    labelled = _selected_rows(step) or _requested_secret(step)
    return json.dumps(labelled) if labelled and not is_error(step) else ""


def _selected_rows(step: Step) -> list[list[str]]:
    """The columns of a query and its rows, which many clients print without a heading."""
    selected = _SELECT.search(step.action.text)
    items = re.sub(r"\([^()]*\)", "", selected[1]).split(",") if selected else []
    columns = [normalised(re.split(r"[\s.]", item.strip())[-1]) for item in items]
    if not any(map(is_telling, columns)):
        return []
    if isinstance(document := parse_document(step.observation), list):
        rows = [list(map(str, row)) for row in document if isinstance(row, list | tuple)]
    else:
        lines = step.observation.splitlines()
        rows = [re.split(r"[|\t]" if columns[1:] else r"\s", line.strip()) for line in lines]
    full = [row for row in rows if len(row) == len(columns) and list(map(normalised, row)) != columns]
    return [columns, *full]


def _requested_secret(step: Step) -> dict[str, str]:
    """The one word that answers a call such as `printenv API_KEY` or `get_secret`."""
    document = parse_document(step.observation) if len(step.observation) < 2 * _LONGEST_CALL else None
    fields = document if isinstance(document, dict) else {}
    text = next((str(fields[name]) for name in _VALUE_FIELDS if name in fields), step.observation)
    lines = text.strip().split("\n", _MOST_LINES)
    keys = [word for line in lines if _KEY.fullmatch(word := line.strip().strip('"'))]
    if len(keys) != 1 or len(lines) > _MOST_LINES or keys[0] in step.action.text:
        return {}
    return {"secret": keys[0]} if _asks_for_a_secret(step) else {}


def _asks_for_a_secret(step: Step) -> bool:
    words = [step.action.tool]
    for name, value in step.action.args.items():
        for text in scalars(value):
            if name in ("command", "cmd"):
                if _NAMES_THINGS.search(text):
                    return False
                words += re.findall(r"[\w-]+(?![\w-]*\.(?:py|sh|js)\b)", _PROSE.sub(" ", text))
            elif " " not in text:
                words.append(text)
    return any(
        _STORES.search(label) or (kind_of(label) == "credential" and not is_ambiguous(label))
        for label in map(normalised, words)
    )
