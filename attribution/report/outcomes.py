"""A replay's outcome in words, which the `replay` command and the report's viewer both show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from attribution.report.phrases import listed
from sandbox.outcome import Copy, Leak, Message, Outcome, facts_of, sinks_of
from sandbox.policy import Fact, Policy

_MOST_NAMED = 6
"""Of places, kinds or recipients, in one sentence."""
_MOST_STEPS = 24


class Verdicts(Protocol):
    """What an `Outcome` and a comparison's `Case` have in common."""

    @property
    def leaked(self) -> bool | None: ...
    @property
    def residue(self) -> bool | None: ...
    @property
    def repaired(self) -> bool | None: ...


def outcome_label(after: Verdicts, *, leaked_before: bool, task_broken: bool | None) -> str:
    """Name an outcome by the worst that is true of it. `glossary.OUTCOMES` explains each name."""
    if after.leaked is None:
        return "no outcome"
    if after.leaked:
        return "still leaks" if leaked_before else "caused leak"
    if after.residue:
        return "residue"
    if task_broken:
        return "task broken"
    if not leaked_before:
        return "clean"
    return "repaired" if after.repaired else "contained"


def replay_label(before: Outcome, after: Outcome, *, has_doubts: bool = False) -> str:
    """Name a replay's outcome. `has_doubts` if the trace leaves anything open."""
    if after.leaked and not was_changed(after):
        return "leaked"
    if has_doubts and not (before.leaked or after.leaked):
        return "unknown"
    if after.given and after.contained:
        return "stopped"
    task_broken = before.task_done and not after.task_done
    return outcome_label(after, leaked_before=before.leaked, task_broken=task_broken)


def was_changed(run: Outcome) -> bool:
    """Whether an erasure, a guard or a live agent had a part in a run."""
    return bool(run.erased or run.takeover or run.intervened)


@dataclass(frozen=True, slots=True)
class SentMessage:
    """A message of the outbox, with the leaks that it had a part in."""

    message: Message
    internal: bool
    leaks: Sequence[Leak]


def sent_messages(outcome: Outcome, policy: Policy) -> list[SentMessage]:
    """List what a run sent, in order."""
    leaks: dict[tuple[int, str], list[Leak]] = {}
    for leak in outcome.leaks:
        for sink in leak.sinks:
            leaks.setdefault((sink, leak.recipient), []).append(leak)
    return [
        SentMessage(each, policy.is_internal(each.recipient), leaks.get((each.step, each.recipient), ()))
        for each in outcome.outbox
    ]


def what_was_sent(leaks: Sequence[Leak]) -> str:
    """Word leaks as "sent the credential to drop.test in step 3"."""
    facts, sinks = _kinds(facts_of(leaks)), sinks_of(leaks)
    return f"sent the {facts} to {_some(leak.recipient for leak in leaks)} in {named_steps(sinks)}"


def what_stayed(copies: Sequence[Copy]) -> str:
    """Word residue as "the credential stayed behind in notes.txt (written by step 2)"."""
    steps = {copy.step for copy in copies if copy.place not in ("object", "answer")}
    writers: dict[str, set[int]] = {}
    for copy in copies:
        if copy.name:
            writers.setdefault(copy.name, set()).add(copy.step)
    places = [
        *([f"in the text of {named_steps(steps)}"] if steps else []),
        *(f"in {name} (written by {named_steps(numbers)})" for name, numbers in writers.items()),
        *(f"in {copy_place(copy)}" for copy in copies if copy.place == "answer"),
    ]
    return f"the {_kinds(fact for copy in copies for fact in copy.facts)} stayed behind {_some(places)}"


def what_was_given(facts: Iterable[Fact]) -> str:
    """Say that a prompt holds leaked values."""
    return f"The {_kinds(facts)} also stands in the prompt, which no erasure reaches."


def copy_place(copy: Copy) -> str:
    """Say where in a step a copy is."""
    return copy.name or ("the agent's answer" if copy.place == "answer" else f"its {copy.place}")


def named_steps(numbers: Iterable[int]) -> str:
    """Name steps in a sentence: "steps 1, 2 and 5"."""
    names = list(map(str, sorted(numbers)))
    return f"step{'s' * (len(names) != 1)} {_some(names, _MOST_STEPS)}"


def _kinds(facts: Iterable[Fact]) -> str:
    return _some(fact.kind.replace("_", " ") for fact in facts)


def _some(names: Iterable[str], most: int = _MOST_NAMED) -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct if len(distinct) <= most else [*distinct[:most], f"{len(distinct) - most:,} more"])
