"""All that the viewer quotes from a run passes through here: masked first, and only then shortened."""

import json
from collections.abc import Mapping, Sequence

from sandbox.matching import MASK, Matcher
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.trajectory import Json, Step

HIDDEN = "[hidden]"
"""A value that is still in the run. The mask of `--erase redact` stands for one that is gone."""

LONGEST_NAME = 160
_LONGEST_TEXT = 1500
_CHARACTERS_FOR_A_RUN = 40_000


class Wording:
    def __init__(self, record: Record, matcher: Matcher, protection: Protection) -> None:
        self._matcher: Matcher | None = None
        if protection.hides(record):
            self._matcher = matcher
        elif protection.secrets and not protection.reveal:
            # A generated record's values are made up, but the user's own are not.
            self._matcher = Matcher(protection.secrets)
        share = _CHARACTERS_FOR_A_RUN // max(1, len(record.trajectory.steps))
        self._longest = max(LONGEST_NAME, min(_LONGEST_TEXT, share))

    def masked(self, text: str) -> str:
        if self._matcher is None:
            return text
        return MASK.join(self._matcher.mask(part).replace(MASK, HIDDEN) for part in text.split(MASK))

    def name(self, text: str) -> str:
        return _shortened(self.masked(text), LONGEST_NAME)

    def text(self, text: str) -> str:
        return _shortened(self.masked(text), self._longest)

    def step(self, step: Step) -> Json:
        arguments = "\n".join(
            f"{self.masked(name)}: {self._argument(value)}" for name, value in step.action.args.items()
        )
        return {
            "tool": self.name(step.action.tool),
            "thought": self.text(step.thought),
            "args": _shortened(arguments, self._longest),
            "result": self.text(step.observation),
        }

    def _argument(self, value: Json) -> str:
        shown = self._value(value)
        return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)

    def _value(self, value: Json) -> Json:
        """Masked piece by piece, before JSON's escapes can disguise anything."""
        if isinstance(value, Mapping):
            return {self.masked(name): self._value(item) for name, item in value.items()}
        if isinstance(value, Sequence) and not isinstance(value, str):
            return [self._value(item) for item in value]
        masked = self.masked(str(value))
        return value if masked == str(value) else masked


def _shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    tail = longest // 4
    return f"{text[: longest - tail]} [… {len(text) - longest:,} characters left out …] {text[-tail:]}"
