"""Audits as a SARIF 2.1.0 log, which code scanning services read. It never holds a protected value."""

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
    fields: dict[str, Json]
    message: str
    properties: Json
    uri: str
    line: int
    call_id: str = ""

    def located(self, mask: Mask) -> Json:
        place: Json = {"artifactLocation": {"uri": mask(self.uri)}, "region": {"startLine": self.line}}
        return {
            **self.fields,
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
            text, fields = (
                f"Could not tell whether {trace} leaks: {reasons}.",
                _fields(_UNKNOWN, digest(uri, trace)),
            )
            self._results[file].append(_Result(fields, text, {"trajectory_id": trace}, uri, line))

    def text(self, errors: Sequence[str] = (), skipped: Sequence[SkippedFile] = (), mask: Mask = str) -> str:
        """The log as JSON. `errors` tell of unreadable input, and `mask` hides any trace's secret."""
        for file, results in self._results.items():
            _move_to_calls(Path(file), results)
        notes = [("error", error) for error in errors]
        notes += (("note", f"Skipped {each.file}: {each.reason}.") for each in skipped)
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
        located = [result.located(mask) for results in self._results.values() for result in results]
        run = {"tool": {"driver": driver}, "invocations": [invocation], "results": located}
        return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _fields(rule: _Rule, fingerprint: str) -> dict[str, Json]:
    return {
        "ruleId": rule.id,
        "ruleIndex": _RULES.index(rule),
        "level": rule.level,
        "partialFingerprints": {"leakreplay/v1": fingerprint},
    }


def _leak_result(leak: Finding, trace: str, uri: str, line: int) -> _Result:
    what, path, *_ = leak_lines(leak, in_full=True)
    rule = _PROSE if leak.judge_model else _CREDENTIAL if leak.is_credential else _DATA
    text = f"Leak in {trace}: {what.text}. Path: {path.text}."
    shown = {
        name: getattr(leak, name) for name in ("kind", "name", "recipient", "sources", "sink", "delivered")
    }
    return _Result(
        _fields(rule, leak.fingerprint), text, {"trajectory_id": trace, **shown}, uri, line, leak.call_id
    )


def _message(text: str) -> Json:
    """Escape what SARIF would read as a link or a placeholder, since a trace chose some of these words."""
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
