"""The seal: a guard that keeps a resumed agent from the places that a repair's erased steps read."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from sandbox.files.text import read_text
from sandbox.guards.objection import Objection, require_json_call
from sandbox.outcome import Decision, Erasure
from sandbox.protection import Protection
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.places import Place, places_read
from sandbox.recorded.provenance import Provenance
from sandbox.recorded.roles.run import role_of
from sandbox.trajectory import Action


@dataclass(frozen=True)
class Seal:
    """The places that a repair closed. It is falsy if there are none."""

    __name__: ClassVar[str] = "seal"

    places: frozenset[Place] = frozenset()
    protection: Protection = field(default_factory=Protection, compare=False)
    folder: str = field(default="", compare=False)
    """The agent's working folder, where the host knows it."""

    @classmethod
    def of(cls, analysis: TraceAnalysis, erasure: Erasure) -> "Seal":
        """Make the seal of a repair. It is the union of the seals of the repair's single steps."""
        read = (place for step in erasure.steps for place in analysis.places_read(step))
        return cls(frozenset(Place(kind, analysis.matcher.mask(name)) for kind, name in read))

    @classmethod
    def load(cls, path: Path | str, protection: Protection | None = None, *, folder: str = "") -> "Seal":
        """Read a seal file."""
        places = frozenset(Place(*place) for place in json.loads(read_text(path))["places"])
        return cls(places, protection or Protection(), folder)

    def dumps(self) -> str:
        """Give the text of the seal's file."""
        return json.dumps({"places": sorted(self.places)}) + "\n"

    def __or__(self, other: "Seal") -> "Seal":
        """Give one seal that closes all that either does, as for a file of several traces."""
        return replace(self, places=self.places | other.places)

    def __bool__(self) -> bool:
        return bool(self.places)

    def __call__(self, history: object, action: Action) -> Action | None:
        """Give the action back, or None to block it."""
        return None if self.check(history, action) else action

    def check(self, history: object, action: Action) -> Objection | None:
        """Give the objection to a call, for a host that cannot change a result."""
        decision = self.decide_call(history, action)
        return None if decision.action else Objection("sealed", decision.reason)

    def decide_call(self, history: object, action: Action) -> Decision:
        """Decide on a call, for a host that can change its result."""
        require_json_call(action)
        graph = Provenance([role_of(action)])
        for kind, name in sorted(self.places.intersection(places_read(graph, graph.steps[0]))):
            return Decision(None, f"The {kind} {name} is sealed. Finish the task without it.")
        return Decision(action)
