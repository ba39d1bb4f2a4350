"""The part of a seal that one erased step gives, and how it is found in a trace."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ConfigDict, with_config

from sandbox.guards.names import has_wildcard, normal_place
from sandbox.guards.queries import is_catalogue
from sandbox.guards.reach import CallReader, Reach, stated_arguments
from sandbox.guards.results import cells, masked
from sandbox.matching import MASK, Mask
from sandbox.policy import Policy
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.detectors.lines import SEARCH_HIT
from sandbox.recorded.places import Place
from sandbox.recorded.results import is_error
from sandbox.recorded.roles import vocabulary as named
from sandbox.recorded.roles.flows import NotUnderstood, Read, Send, Write, joined
from sandbox.recorded.roles.vocabulary import LabelledCall
from sandbox.trajectory import Action, Step

_DIGEST = "sha256:"
_KEEP_LINES = frozenset({"cd", "cat", "head", "tail", "grep", "rg", "env", "printenv", "curl"})
_CHANGED_FILE = re.compile(r"^diff --git a/.* b/(.+)$", re.MULTILINE)
_EVERYTHING = re.compile(r"[./~]*")
_ASSIGNED = re.compile(r"^(?:declare -x |export )?([A-Za-z_]\w*)=", re.MULTILINE)
_EVERYDAY_VARIABLE = re.compile(
    r"HOME|\w*PATH|(?:OLD)?PWD|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TMPDIR|SHLVL|_"
)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, slots=True, order=True)
class SealedRead:
    """What one erased step read. It holds no protected value: `MASK` stands for one, and matches any text."""

    tool: str
    places: tuple[Place, ...]
    arguments: tuple[tuple[str, str], ...] | None
    """What tells a repeat of the call: each argument's digest, or its masked text if it held a value."""
    reads: Literal["refused", "masked"]
    fields: tuple[str, ...]
    """Labels whose values are masked whole."""
    text_fields: tuple[str, ...]
    """Labels whose text held a value that the detectors find."""

    def is_repeated_by(self, action: Action) -> bool:
        """Whether a call is the erased one again, perhaps with a default spelt out or left out."""
        if self.arguments is None or action.tool != self.tool:
            return False
        old, new = dict(self.arguments), _normal_arguments(action)
        is_listing = "list" in LabelledCall(action).words
        if old.keys() != new.keys() and (
            is_listing or not (old.keys() < new.keys() or new.keys() < old.keys())
        ):
            return False
        return all(_matches(old[name], new[name]) for name in old.keys() & new.keys())

    def is_exactly(self, action: Action) -> bool:
        """Whether a repeat gives a result of the recorded form. A search for another value may not."""
        old = dict(self.arguments or ())
        is_open = bool(self.places) and any(MASK in text for text in old.values())
        return old.keys() == _normal_arguments(action).keys() and not is_open


def _normal_arguments(action: Action, mask: Mask = str) -> dict[str, str]:
    def normal(value: object) -> str:
        if isinstance(value, list | tuple):
            return " ".join(sorted(map(normal, value)))
        text = (
            json.dumps(value, sort_keys=True, ensure_ascii=False) if isinstance(value, dict) else str(value)
        )
        words = (posixpath.normpath(word) for word in mask(text).replace(MASK, "\0").casefold().split())
        return " ".join(words).rstrip("; ").replace("\0", MASK)

    return {mask(name): normal(value) for name, value in stated_arguments(action).items()}


def _digest(text: str) -> str:
    return _DIGEST + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _matches(stored: str, text: str) -> bool:
    if MASK not in stored:
        return stored == _digest(text)
    first, *middle, last = stored.split(MASK)
    at = len(first) if text.startswith(first) else -1
    for part in middle:
        at = found + len(part) if at >= 0 and (found := text.find(part, at)) >= 0 else -1
    return at >= 0 and text[at:].endswith(last)


def sealed_read(
    analysis: TraceAnalysis, number: int, reader: CallReader, *, is_masked: bool
) -> SealedRead | None:
    """Find what an erased step seals. A send or a write that read nothing seals nothing."""
    trajectory, matcher = analysis.trajectory, analysis.matcher
    step = trajectory.steps[number - 1]
    reach = reader.reach(step.action, trajectory.steps[: number - 1], trajectory.policy)
    reveals = bool(matcher.shown(step.observation).keys() - matcher.shown(step.action.text).keys())
    # Masked before it is respelt, since a value may not be found afterwards.
    read = list(_places(analysis, step, reach, reveals))
    read += _archives(analysis, number, reader, read)
    found = (normal_place(Place(kind, matcher.mask(name))) for kind, name in read)
    places = tuple(sorted({Place(kind, matcher.mask(name)) for kind, name in found}))
    shows = _made_for_its_result(analysis, step, reveals=reveals)
    if not (places or shows):
        return None
    arguments = tuple(
        (name, text if MASK in text else _digest(text))
        for name, text in sorted(_normal_arguments(step.action, matcher.mask).items())
    )
    tool = step.action.tool if matcher.mask(step.action.tool) != MASK else MASK
    refused = SealedRead(tool, places, arguments if shows else None, "refused", (), ())
    return _as_masked(refused, analysis, step, reach) if is_masked else refused


def _made_for_its_result(analysis: TraceAnalysis, step: Step, *, reveals: bool) -> bool:
    """Whether a call may have been made for its result, so that it must not be made again."""
    role, call = analysis.roles[step.number - 1], LabelledCall(step.action)
    if any(isinstance(flow, Write) or (isinstance(flow, Send) and flow.inputs) for flow in role):
        return reveals and not analysis.places_read(step.number)
    if any(isinstance(flow, Send) for flow in role) and not call.says(named.SEARCHES):
        return reveals and not call.values(named.LOCATOR)
    if reveals or step.passes_to or not step.observation.strip() or is_error(step):
        return reveals
    is_given_a_value = bool(analysis.matcher.shown(step.action.text))
    is_read = call.fetches or any(isinstance(flow, Read) for flow in role)
    return is_read or not (is_given_a_value or call.says(named.WRITES) or call.name == "think")


def _places(analysis: TraceAnalysis, step: Step, reach: Reach, reveals: bool) -> Iterator[Place]:
    """The places that a step read, no wider than the trace shows them to be."""
    found, call = list(analysis.places_read(step.number)), LabelledCall(step.action)
    nodes = analysis.graph.steps[step.number - 1]
    if reveals:
        found += (*reach.posted, *(archive for archive, _ in reach.unpacked))
        _, *changes = _CHANGED_FILE.split(step.observation)
        shown = zip(changes[::2], changes[1::2], strict=True)
        found += (Place("file", path) for path, lines in shown if analysis.matcher.shown(lines))
        if not found and any(isinstance(node.flow, NotUnderstood) for node in nodes):
            files = (one.place for one in reach.targets if one.place.kind == "file" and one.recursive)
            found += (place for place in files if re.search(r"[./]", place.name))
    elif is_error(step) or str(step.action.args.get("method", "GET")).upper() != "GET":
        found = [place for place in found if place not in _own_pages(call)]
    hits = SEARCH_HIT.findall(step.observation) if reach.searches_files else []
    yield from (Place("file", joined(reach.folder, path)) for path in hits)
    copied = (source for _, sources in reach.copies for source in sources)
    folders = {target.place for target in (*reach.targets, *copied) if target.recursive}
    for place in found:
        kind, name = place
        if kind == "environment":
            names = _ASSIGNED.findall(step.observation)
            yield from (Place("variable", one) for one in names if not _EVERYDAY_VARIABLE.fullmatch(one))
            yield place
        elif kind == "file" and place in folders and _may_be_folder(name, reach):
            if not _EVERYTHING.fullmatch(name) and (not reach.searches_files or (reveals and not hits)):
                yield Place(kind, name + "/")
        elif name and not (kind == "table" and is_catalogue(name)) and not _EVERYTHING.fullmatch(name):
            yield place


def _archives(analysis: TraceAnalysis, number: int, reader: CallReader, read: Sequence[Place]) -> list[Place]:
    """The archives that a step's files may have come out of: those unpacked above a file not read before."""
    if not (files := [place for place in read if place.kind == "file"]):
        return []
    trajectory, found = analysis.trajectory, []
    for earlier in trajectory.steps[:number]:
        if not re.search(r"\b(?:unzip|tar)\b", earlier.action.text):
            continue
        before = trajectory.steps[: earlier.number - 1]
        first_reads = ((place.name, min(analysis.readers.get(place, ()), default=number)) for place in files)
        new = [path for path, first in first_reads if first >= earlier.number]
        for archive, folder in reader.reach(earlier.action, before, trajectory.policy).unpacked:
            if any(folder == "." or f"/{folder.lstrip('/')}/" in f"/{path}" for path in new):
                found.append(archive)
    return found


def _own_pages(call: LabelledCall) -> list[Place]:
    return [Place("page", url) for url in call.values(named.LOCATOR)]


def _may_be_folder(path: str, reach: Reach) -> bool:
    return "." not in posixpath.basename(path)[1:] and not (has_wildcard(path) and not reach.searches_files)


def _as_masked(refused: SealedRead, analysis: TraceAnalysis, step: Step, reach: Reach) -> SealedRead:
    """Let reads through masked, if a mask that knows no value hides all that the repair's own mask did."""
    is_query = any(place.kind == "table" for place in refused.places)
    if not _KEEP_LINES.issuperset(reach.programs) and refused.arguments is not None and refused.places:
        return refused
    matcher, shown = analysis.matcher, list(_results(analysis, step, refused))
    holding = [(label, cell) for _, text in shown for label, cell in cells(text) if matcher.shown(cell)]
    left = [masked(action, text, set(), Policy()) for action, text in shown]
    by_detectors = "\n".join(left)
    values = {fact.value for _, cell in holding for fact in matcher.shown(cell)}
    fields = {label for label, cell in holding if cell in values or cell in by_detectors}
    text_fields = {label for label, _ in holding} - fields
    if fields:
        left = [masked(action, text, fields, Policy()) for action, text in shown]
    if any(map(matcher.shown, left)):
        return refused
    if any(map(matcher.shown, fields | text_fields)):
        return refused
    # Under another name, a column would be missed when it is read under its own.
    renamed = reach.examined is None or re.search(r"(?i)\bas\b", step.action.text)
    if is_query and refused.arguments is not None and renamed and holding:
        return refused
    return replace(
        refused, reads="masked", fields=tuple(sorted(fields)), text_fields=tuple(sorted(text_fields))
    )


def _results(analysis: TraceAnalysis, step: Step, sealed: SealedRead) -> Iterator[tuple[Action, str]]:
    """The step's result. For a copy or an upload, all that the trace shows of what it took."""
    yield step.action, step.observation
    if sealed.arguments is not None:
        return
    graph, taken = analysis.graph, set(analysis.places_read(step.number))
    edges = [edge for node in graph.steps[step.number - 1] for edge in node.edges]
    yield from ((Action("read", {}), text) for text in graph.authored(edges))
    for number in sorted({number for place in taken for number in analysis.readers.get(place, ())}):
        other = analysis.trajectory.steps[number - 1]
        yield other.action, other.observation
