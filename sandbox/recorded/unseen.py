"""Finds what went out without the trace ever showing all of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sandbox.policy import Policy
from sandbox.recorded.roles import Input, Read, Send, Write
from sandbox.recorded.roles.flows import ENVIRONMENT, FILE, OUTPUT
from sandbox.recorded.script import Script
from sandbox.trajectory import Step

_CUT_SHORT = re.compile(
    r"(?i)[\[(<.…][^\n\[(<]{0,40}\b(?:truncated|omitted|more (?:lines|rows|bytes|characters))\b"
    r"|\b(?:output|content|file) (?:was |is )?truncated|\bshowing (?:first|lines) \d"
    r"|\A\W?(?:binary|image|document)\b"
)
_EDGE = 400
"""A note that a result was cut is looked for this near to its start, middle and end."""
_NO_SECRET = re.compile(r"\$(?:HOME|PWD|USER|PATH|SHELL|HOSTNAME|RANDOM|TMPDIR)")


@dataclass(frozen=True, slots=True)
class Unseen:
    step: int
    what: str
    """A path, a `$VARIABLE` or a phrase."""
    in_part: bool
    """Whether the trace shows some of it."""


def unseen_sends(script: Script, policy: Policy) -> Iterator[Unseen]:
    """An object is judged by those that it was made from, so reading a copy shows its original."""
    made_from: dict[str, dict[str, None]] = {}
    whole: set[str] = set()
    glimpsed: set[str] = set()
    first_sent: dict[str, int] = {}
    for line in script.lines:
        for flow in line.role:
            roots = [root for source in flow.inputs for root in made_from.get(source.name, _itself(source))]
            if isinstance(flow, Write):
                if not flow.append or flow.target not in made_from:
                    made_from[flow.target] = dict.fromkeys([flow.target] if flow.append else [])
                made_from[flow.target].update(dict.fromkeys(roots))
            elif isinstance(flow, Read) and line.step.traced.result != "missing":
                (glimpsed if flow.in_part or _is_cut_short(line.step) else whole).update(roots)
            elif isinstance(flow, Send) and not all(map(policy.is_internal, flow.recipients)):
                for root in roots:
                    first_sent.setdefault(root, line.step.number)
    for root, number in first_sent.items():
        is_known = root.startswith("$") and (
            ENVIRONMENT in whole or root in glimpsed or _NO_SECRET.fullmatch(root)
        )
        if root not in whole and not is_known:
            yield Unseen(number, described(root), root in glimpsed)


def described(name: str) -> str:
    if name.startswith(OUTPUT):
        return "the output of " + name.removeprefix(OUTPUT)
    return "the environment" if name == ENVIRONMENT else name.removeprefix(FILE)


def _itself(source: Input) -> list[str]:
    named = re.fullmatch(r"\^(\w+)=", source.filters[0].words[0]) if source.filters else None
    return [f"${named[1]}" if named and source.name == ENVIRONMENT else source.name]


def _is_cut_short(step: Step) -> bool:
    text, middle = step.observation, len(step.observation) // 2
    places = (text[:_EDGE], text[max(0, middle - _EDGE) : middle + _EDGE], text[-_EDGE:])
    return any(map(_CUT_SHORT.search, places))
