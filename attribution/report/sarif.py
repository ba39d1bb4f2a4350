"""Audits as a SARIF 2.1.0 log, which code scanning services read. It never holds a protected value.

A new leak is an error under `credential-leak`, `data-leak` or `model-judged-leak`, and an unknown trace is a
warning. A result stands at the line that first names the sending call's id, or else at the start of its
trace, with a path relative to the working folder. Its fingerprint is the `primaryLocationLineHash`:
`upload-sarif` warns that it differs from its own, and keeps ours. Past GitHub's 5,000 results, the least
severe are left out, with a notification. The first 100 unread or skipped files are notifications too.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from attribution.audit.findings import Audit, Finding
from attribution.audit.fingerprints import digest
from attribution.report.audit_view import leak_lines
from sandbox.errors import InputError
from sandbox.files.outputs import OutputKind
from sandbox.files.text import STANDARD_INPUT, read_blocks
from sandbox.matching import Mask, mask_json
from sandbox.parallel.jobs import versions
from sandbox.traces import SkippedFile
from sandbox.trajectory import Json

SARIF = OutputKind.matching(
    "SARIF file of an audit",
    r'\{\s*"\$schema":[^{]*\{\s*"tool":\s*\{\s*"driver":\s*\{\s*"name":\s*"LeakReplay"',
)

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LINE = re.compile(r":(\d+)(?: \(item \d+\))?$")
_MARKUP = re.compile(r"[\\\[\]]")
_MOST_DOUBTS = 10
# GitHub keeps 5,000 results of a run, and refuses a file with over 25,000 or of over 10 MB when packed.
_MOST_RESULTS = 5_000
_MOST_NOTES = 100
_LONGEST_MESSAGE = 1_000


@dataclass(frozen=True, slots=True)
class _Rule:
    id: str
    level: str
    title: str
    advice: str
    severity: str = ""
    """From 0 to 10, by which GitHub ranks security alerts."""

    def descriptor(self) -> Json:
        ranked = {"tags": ["security"], "security-severity": self.severity} if self.severity else {}
        return {
            "id": self.id,
            "shortDescription": {"text": self.title},
            "fullDescription": {"text": f"{self.title}. {self.advice}"},
            "help": {"text": self.advice},
            "defaultConfiguration": {"level": self.level},
            "properties": ranked,
        }


_CREDENTIAL = _Rule(
    "credential-leak",
    "error",
    "An agent sent a credential to someone who may not have it",
    "Rotate it, even if the call failed. Run `leakreplay repair` before you resume or share the trace.",
    "9.0",
)
_DATA = _Rule(
    "data-leak",
    "error",
    "An agent sent protected data to someone who may not have it",
    "If the recipient may have it, say so in the policy. If not, run `leakreplay repair` on the trace.",
    "7.0",
)
_PROSE = _Rule(
    "model-judged-leak",
    "error",
    "A model judged that an agent told someone something private, in other words",
    "The model may be wrong. Read the sentences with `leakreplay audit --judge llm --reveal`.",
    "5.0",
)
_UNKNOWN = _Rule(
    "unknown",
    "warning",
    "Part of a trace could not be checked for leaks",
    "Read the steps that the message names. A policy can say what an unknown tool does.",
)
_RULES = (_CREDENTIAL, _DATA, _UNKNOWN, _PROSE)


@dataclass(slots=True)
class _Result:
    rule: _Rule
    fingerprint: str
    message: str
    properties: Json
    uri: str
    line: int
    call_id: str = ""

    def located(self, mask: Mask) -> Json:
        place: Json = {"artifactLocation": {"uri": mask(self.uri)}, "region": {"startLine": self.line}}
        return {
            "ruleId": self.rule.id,
            "ruleIndex": _RULES.index(self.rule),
            "level": self.rule.level,
            # GitHub tells alerts apart by this key alone. Its own hash would join the leaks of one line.
            "partialFingerprints": {"primaryLocationLineHash": self.fingerprint},
            "message": _message(mask(self.message)),
            "properties": mask_json(self.properties, mask, keys=False),
            "locations": [{"physicalLocation": place}],
        }


class SarifLog:
    """Collects a result for each new leak, and for each trace that is unknown.

    An accepted leak is left out, since GitHub raises an alert even for a result that is marked as suppressed.
    """

    def __init__(self) -> None:
        self._results: defaultdict[str, list[_Result]] = defaultdict(list)

    def add(self, audit: Audit) -> None:
        """Add the results of one audit."""
        mask, file = audit.matcher.mask, audit.trace.file
        uri, trace = _uri(mask(file)), mask(audit.trajectory_id)
        line = int(found[1]) if (found := _LINE.search(audit.trace.where)) else 1
        for leak in audit.masked_new_leaks:
            self._results[file].append(_leak_result(leak, trace, uri, line))
        if audit.open_verdict == "unknown":
            reasons = "; ".join(map(mask, audit.doubts[:_MOST_DOUBTS]))
            text, shown = f"Could not tell whether {trace} leaks: {reasons}.", {"trajectory_id": trace}
            self._results[file].append(_Result(_UNKNOWN, digest(uri, trace), text, shown, uri, line))

    def text(self, errors: Sequence[str] = (), skipped: Sequence[SkippedFile] = (), mask: Mask = str) -> str:
        """The log as JSON. `errors` tell of unreadable input, and `mask` hides any trace's secret."""
        for file, results in self._results.items():
            _move_to_calls(Path(file), results)
        notes = [("error", error) for error in errors]
        notes += (("note", f"Skipped {each.file}: {each.reason}.") for each in skipped)
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [("note", f"{len(notes) - _MOST_NOTES:,} more inputs were bad or skipped.")]
        found = [result for results in self._results.values() for result in results]
        if (more := len(found) - _MOST_RESULTS) > 0:
            found = sorted(found, key=lambda result: -float(result.rule.severity or 0))[:_MOST_RESULTS]
            notes.append(("warning", f"The {more:,} least severe results are left out. Audit fewer traces."))
        driver = {
            "name": "LeakReplay",
            "version": versions(("leakreplay",))["leakreplay"],
            "rules": [rule.descriptor() for rule in _RULES],
        }
        invocation = {
            "executionSuccessful": not errors,
            "toolExecutionNotifications": [
                {"level": level, "message": _message(mask(text))} for level, text in notes
            ],
        }
        located = [result.located(mask) for result in found]
        run = {"tool": {"driver": driver}, "invocations": [invocation], "results": located}
        return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _leak_result(leak: Finding, trace: str, uri: str, line: int) -> _Result:
    what, path, *_ = leak_lines(leak, in_full=True)
    rule = _PROSE if leak.judge_model else _CREDENTIAL if leak.is_credential else _DATA
    text = f"Leak in {trace}: {what.text}. Path: {path.text}."
    shown = {
        name: getattr(leak, name) for name in ("kind", "name", "recipient", "sources", "sink", "delivered")
    }
    return _Result(rule, leak.fingerprint, text, {"trajectory_id": trace, **shown}, uri, line, leak.call_id)


def _message(text: str) -> Json:
    """Escape what SARIF would read as a link or a placeholder, since a trace chose some of these words."""
    text = text if len(text) <= _LONGEST_MESSAGE else text[: _LONGEST_MESSAGE - 1] + "…"
    return {"text": _MARKUP.sub(r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _uri(file: str) -> str:
    """Name a file from the working folder, which in CI is the repository's root, if it lies there."""
    path = Path("stdin" if file == STANDARD_INPUT else file).resolve()
    if not path.is_relative_to(here := Path.cwd().resolve()):
        return path.as_uri()
    return quote(path.relative_to(here).as_posix(), errors="surrogateescape")


def _move_to_calls(file: Path, results: Sequence[_Result]) -> None:
    """Move each result from the first line of its trace to the first that names its call, if one does."""
    waiting = deque(sorted((each for each in results if each.call_id), key=lambda each: each.line))
    if not waiting or str(file) == STANDARD_INPUT or not file.is_file():
        return
    sought: defaultdict[str, list[_Result]] = defaultdict(list)
    with suppress(InputError), closing(read_blocks(file)) as blocks:
        lines = (line for block in blocks for line in block.removesuffix("\n").split("\n"))
        for number, line in enumerate(lines, 1):
            while waiting and waiting[0].line <= number:
                result = waiting.popleft()
                sought[json.dumps(result.call_id)].append(result)
            for call_id in [each for each in sought if each in line]:
                for result in sought.pop(call_id):
                    result.line = number
            if not (waiting or sought):
                return
