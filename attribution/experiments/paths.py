"""The path that each leaked value took, drawn from the data flow of the replay that judged it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from sandbox.outcome import Route
from sandbox.recorded import RecordedReplay

if TYPE_CHECKING:
    from sandbox.world import WorldReplay

_MOST_ROUTES = 16
"""For one value and one send. Their number can double with each copy that is read back."""


@dataclass(frozen=True, slots=True)
class SecretPath:
    """The steps by which a leaked value went to a recipient, in the order of time."""

    kind: str
    recipient: str
    sources: tuple[int, ...]
    """Steps that took it from the world. Each leads to the same relays."""
    relays: tuple[int, ...]
    """Each handed it to the next."""
    sink: int
    given: bool = False
    """Whether it came from a prompt, and so has no source."""
    name: str = ""
    origin: str = ""
    """The value's label, and what held it, where an audit has found them."""


def secret_paths(replay: "WorldReplay | RecordedReplay") -> list[SecretPath]:
    """Trace each leak of the untouched run. Values of one kind that travel together share a path."""
    return list(dict.fromkeys(_paths(replay))) if replay.original.leaks else []


def _paths(replay: "WorldReplay | RecordedReplay") -> Iterator[SecretPath]:
    flow, original = replay.data_flow(), replay.original
    for leak in original.leaks:
        for fact, sink in ((fact, sink) for fact in leak.facts for sink in leak.sinks):
            sent = (each.content for each in original.outbox if each.step == sink)
            # The pieces of a joint rule need not all leave by the same send.
            if len(leak.facts) > 1 and not any(fact in replay.matcher.shown(text) for text in sent):
                continue
            sources: dict[Route, set[int]] = {}
            for route in islice(flow.routes(sink, leak.recipient, fact), _MOST_ROUTES):
                first = route[0] if route else sink
                action = original.steps[first - 1].action.text if first else ""
                if fact in original.given and fact in replay.matcher.shown(action):
                    yield SecretPath(fact.kind, leak.recipient, (), route, sink, given=True)
                elif route:
                    sources.setdefault(route[1:], set()).add(first)
                else:
                    yield SecretPath(fact.kind, leak.recipient, (), (), sink)
            for relays, firsts in sources.items():
                yield SecretPath(fact.kind, leak.recipient, tuple(sorted(firsts)), relays, sink)
