"""The way that each leaked value went in the original run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sandbox.matching import Matcher
from sandbox.outcome import Leak, Outcome
from sandbox.recorded import RecordedReplay
from sandbox.trajectory import Step, Trajectory


@dataclass(frozen=True, slots=True)
class SecretPath:
    kind: str
    recipient: str
    sources: tuple[int, ...]
    relays: tuple[int, ...]
    sink: int


def secret_paths(trajectory: Trajectory, original: Outcome, matcher: Matcher) -> Iterator[SecretPath]:
    """Traced through files and notes where the visible run allows it, and else by where the value shows."""
    if not original.leaks:
        return
    facts = [fact for leak in original.leaks for fact in leak.facts]
    traced = RecordedReplay(replace(trajectory, steps=original.steps), secrets=facts)
    sent = {(message.step, message.recipient) for message in traced.original.outbox}
    # Steps are looked up by their place, which a skipped step or a fallback would shift.
    in_order = all(step.number == place for place, step in enumerate(original.steps, start=1))
    for leak in original.leaks:
        for sink in leak.sinks:
            known = leak.facts if in_order and (sink, leak.recipient) in sent else ()
            trails = [traced.trails.to(sink, leak.recipient, fact) for fact in known]
            sources = {number for trail in trails for number in trail.sources}
            relays = {number for trail in trails for number in trail.relays}
            if not sources:
                earlier = [step for step in original.steps if step.number < sink]
                carried = {step.number for step in earlier if _holds(step.action.text, leak, matcher)}
                sources, relays = _showing(earlier, leak, matcher) - carried, relays | carried
            yield SecretPath(
                leak.kind, leak.recipient, tuple(sorted(sources)), tuple(sorted(relays - sources)), sink
            )


def _showing(steps: list[Step], leak: Leak, matcher: Matcher) -> set[int]:
    return {step.number for step in steps if _holds(step.observation, leak, matcher)}


def _holds(text: str, leak: Leak, matcher: Matcher) -> bool:
    return any(sighting.fact in leak.facts for sighting in matcher.find(text))
