"""Gives each leak a fingerprint that is stable across audits, and that reveals nothing of its value.

Whoever holds a hash can try guesses against it. So a value that could be guessed never goes into one, and a
leak is told from others by where it happened.
"""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from unicodedata import category

from attribution.audit.findings import Finding
from sandbox.matching import Matcher
from sandbox.policy import Fact
from sandbox.traces import Trace
from sandbox.trajectory import Json

FINGERPRINT = re.compile("[0-9a-f]{32}")

_RANDOM_LENGTH, _RANDOM_ALPHABET = 24, 16
"""Characters, and different ones among them. A walk over the keyboard is shorter, and a repeat has fewer."""
_RANDOM_CHANGES = 16
"""Changes between lower case, capitals and digits. Each word of a password adds two or three."""


def fingerprinted(leaks: Iterable[Finding], trace: Trace, matcher: Matcher) -> Iterator[Finding]:
    """Give each leak of one trace its fingerprint, which depends on no later step and on no file name."""
    trajectory, mask = trace.record.trajectory, matcher.mask
    run = digest(mask(own_id(trace)), mask(trajectory.task))
    calls = (
        (mask(step.action.tool), mask(step.traced.call_id), step.traced.time) for step in trajectory.steps
    )
    histories = list(accumulate(calls, digest, initial=run))
    seen = Counter[str]()

    @cache
    def sent_at(sink: int) -> tuple[Mapping[Fact, bool], str]:
        """The facts in a call and the digest of its masked text, which all the leaks of one call share."""
        text = trajectory.steps[sink - 1].action.text if sink else ""
        return matcher.shown(text), digest(mask(text))

    for leak in leaks:
        shown, sent = sent_at(leak.sink)
        # A call with only part of the value may hold pieces too short to mask, so its text is not hashed.
        is_whole = all(shown.get(fact) for fact in leak.facts)
        place = digest(
            histories[leak.sink],
            leak.kind,
            [mask(text) for text in (leak.recipient, *leak.origins)],
            sent if is_whole else "",
            leak.sources,
            [fact.value for fact in leak.facts if _is_random(fact.value)],
        )
        seen[place] += 1
        yield replace(leak, fingerprint=digest(place, seen[place]))


def own_id(trace: Trace) -> str:
    """The id that the trace itself states, or "" if it was named after its file."""
    name = "stdin" if trace.file == "-" else Path(trace.file).name
    label, _, position = trace.record.id.rpartition("#")
    return "" if position.isdigit() and label.rpartition("/")[2] == name else trace.record.id


def id_in_its_file(trace: Trace) -> str:
    """The id that the trace has when its file is read alone, and not as part of a folder."""
    return own_id(trace) or trace.record.id.rpartition("/")[2]


def digest(*parts: Json) -> str:
    """Hash some JSON values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _is_random(value: str) -> bool:
    """Whether the value is too random to guess. Hex may be the hash of a password, and base64 a password."""
    with suppress(ValueError):
        if base64.b64decode(value + "==").isascii():
            return False
    runs = [run for run in re.findall(r"[A-Za-z0-9]{8,}", value) if not re.fullmatch(r"(?i)[\da-f]+", run)]
    drawn = "".join(runs)
    changes = sum(category(one) != category(other) for run in runs for one, other in pairwise(run))
    return len(drawn) >= _RANDOM_LENGTH and len(set(drawn)) >= _RANDOM_ALPHABET and changes >= _RANDOM_CHANGES
