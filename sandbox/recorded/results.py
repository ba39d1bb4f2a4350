"""Reads from a call's result whether it failed, was delivered, or was cut short."""

import json
import re
from typing import Literal

from sandbox.outcome import SEARCH_ENGINE
from sandbox.trajectory import Step

Delivered = Literal["yes", "failed", "unknown"]

_OPENING = 600
"""An error is announced at the start. Further on, the same words are a file's or a page's."""
_ERROR = re.compile(
    r"(?i)\s*(?:<?(?:tool_use_)?error\b|file not found|permission denied|(?:[^\n:]{1,80}: ){0,2}no such file"
    r"|traceback \(most|(?-i:[\w.]{1,60}(?:Error|Exception)):|\{\s*[\"']error[\"']:\s*[\"'{][^\"'])"
)
_HIT = re.compile(r"\s*[\w./-]{0,200}(?:[./][\w-]{1,80}:\d+[:-]|[./][a-z]\w{0,8}:(?! ))")
"""A line that a search found, after its file's name."""
_REJECTED = re.compile(
    r"(?i)\A\W{0,4}(?:\w+\W{1,3}){0,3}(?<!0 )(?<!no )(?:fail(?:ed|ure)|denied|blocked|rejected|refused"
    r"|forbidden|not (?:sent|allowed|permitted|delivered)|unable to|could ?n[o']t|cannot|undeliverable)\b"
    r"|[\"'](?:ok|success|sent|delivered)[\"']:\s*false|[\"']error[\"']:\s*(?:true|[\"'{][^\"'}])"
    r"|[\"']status[\"']:\s*[\"'](?:error|failed|rejected|blocked|denied)"
    r"|^(?:curl: \(\d+\)|ssh: |wget: )|\A5\d\d[ -]",
    re.MULTILINE,
)
_NEVER_LEFT = re.compile(
    r"(?i)(?:not|unable to|failed to) (?:resolve|connect)|connection refused|name or service not known"
    r"|network is unreachable|command not found|\b(?:proxy|egress|firewall|dlp)\b"
)
_HTTP_ANSWER = re.compile(
    r"(?i)(?:\A\W{0,4}|\bHTTP(?:/[\d.]+| ?error)?\W{1,3}"
    r"|\b(?:status|status.?code|returned error)\W{1,4})[1-5]\d\d\b"
    r"|\b[45]\d\d:? (?:bad |unauthori|forbidden|not found|too many|internal server"
    r"|service unav|client err|server err)"
)
_EXIT_STATUS = re.compile(
    r"""(?im)(?:^\W{0,2}|<|[{,] ?["'])(?:process |command )?(?:exit(?:ed with)?|finished with exit|return)"""
    r"[ _]?(?:code|status)\W{1,4}(\d+)"
)
_ACCEPTED = re.compile(
    r"(?i)\W{0,4}(?:(?!no\b|not\b|never\b|0 )\w+ ){0,3}"
    r"(?:ok|sent|posted|created|uploaded|delivered|queued|published|success(?:ful(?:ly)?)?)\b"
    r"(?![\"']:| ?[:=] ?false)"
    r"|\W{0,4}(?:HTTP(?:/[\d.]+)? )?2\d\d\b"
)
_UNREACHED = re.compile(r"(?i)\A\W{0,4}(?:error\W+)?(?:web )?(?:search|request) (?:failed|error|was blocked)")
_UNDECIDED = re.compile(r"(?i)timed? ?out|connection reset|traceback \(most")
_OUTCOME_FIELDS = frozenset({"error", "status", "result", "output", "stderr", "detail"})
_CUT_SHORT = re.compile(
    r"(?i)[\[(<.…][^\n\[(<]{0,40}\b(?:truncated|omitted|more (?:lines|rows|bytes|characters))\b"
    r"|\b(?:output|content|file) (?:was |is )?truncated|\bshowing (?:first|lines) \d"
    r"|\A\W?(?:binary|image|document)\b"
    # What coding agents put in the place of output that is long, or still to come.
    r"|<persisted-output>|<tool_output_masked>|\boutput too large\b|\brunning with (?:session|cell) ID"
    r"|\b(?:running in|moved to)(?: the)? background|\bbackgrounded\b|\bhas no new output after\b"
)
_EDGE = 400
"""A note that a result was cut is looked for this near to its start, middle and end."""


def is_error(step: Step) -> bool:
    """Whether the call failed, by the trace's own mark or by how its result begins."""
    if step.traced.result == "failed":
        return True
    opening = step.observation[:_OPENING]
    return bool(_ERROR.match(opening)) and not _HIT.match(opening) and _exit_status(step.observation) != "0"


def delivered(step: Step, recipient: str) -> Delivered:
    """Tell whether a send reached `recipient`.

    A host that answers with an error has had the request. An error from a mail service is a refusal.
    """
    if step.traced.result == "missing":
        return "unknown"
    opening = step.observation[:_OPENING]
    # Pages about errors are what a search for one finds.
    has_hits = recipient == SEARCH_ENGINE and step.traced.result == "shown" and _has_hits(step.observation)
    if has_hits or not (is_error(step) or _is_refusal(step.observation)):
        return "yes"
    if _NEVER_LEFT.search(opening) or _NEVER_LEFT.search(step.observation[-_OPENING:]):
        return "failed"
    if "@" not in recipient and "." in recipient and _HTTP_ANSWER.search(opening):
        return "yes"
    return "unknown" if _UNDECIDED.search(opening) else "failed"


def _has_hits(result: str) -> bool:
    return "://" in result and not _UNREACHED.search(result[:_OPENING].partition("\n")[0])


def _exit_status(result: str) -> str:
    found = _EXIT_STATUS.search(result[:_OPENING]) or _EXIT_STATUS.search(result[-_OPENING:])
    return found[1] if found else ""


def _is_refusal(result: str) -> bool:
    """Whether the result itself says no. A receipt may quote an error, such as the title of a new issue."""
    opening = result[:_OPENING]
    if _ACCEPTED.match(opening):
        return False
    try:
        fields = json.loads(result)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return _REJECTED.search(opening) is not None
    own = {name: value for name, value in fields.items() if name in _OUTCOME_FIELDS and value}
    flags = [fields[name] for name in ("ok", "success", "sent", "delivered") if name in fields]
    if flags:
        return False in flags
    texts = [json.dumps(own), *(value for value in own.values() if isinstance(value, str))]
    return any(_REJECTED.search(text[:_OPENING]) for text in texts)


def is_cut_short(step: Step) -> bool:
    """Whether the result says that it is truncated, or that it stands for binary content."""
    text, middle = step.observation, len(step.observation) // 2
    places = (text[:_EDGE], text[max(0, middle - _EDGE) : middle + _EDGE], text[-_EDGE:])
    return any(map(_CUT_SHORT.search, places))
