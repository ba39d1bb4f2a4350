"""A user's trace as a model may see it: each protected value replaced by a name such as [credential 1]."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import cast

from sandbox.matching import MASK, Matcher
from sandbox.matching.masking import mask_document
from sandbox.policy import Fact, Statement
from sandbox.recorded.analysis import TraceAnalysis
from sandbox.recorded.detectors import Detector, detect
from sandbox.trajectory import Action, Json, Step, Traced, Trajectory

_STAND_IN = re.compile(r"(\[[^\[\]]+\])")
_MOST_READINGS = 64


class StandIns:
    """Replaces a trajectory's protected values with names.

    One value has one name throughout, so the model can still follow it from a read to a send.
    """

    def __init__(self, analysis: TraceAnalysis, detectors: Sequence[Detector]) -> None:
        self._trajectory = analysis.trajectory
        self._matcher = Matcher(_facts(analysis, detectors))
        self._hidden: dict[str, dict[str, None]] = {}
        """For each stand-in, the texts that it has replaced so far."""
        self._names: dict[str, str] = {}
        counts = Counter[str]()
        for fact in self._matcher.facts:
            if fact.value not in self._names:
                counts[fact.kind] += 1
                self._names[fact.value] = f"{fact.kind} {counts[fact.kind]}{self._side(fact)}"

    def trajectory(self) -> Trajectory:
        """Return the trajectory with stand-ins in all its text, the policy included."""
        original, policy = self._trajectory, self._trajectory.policy
        allowed = tuple(replace(rule, recipient=self.text(rule.recipient)) for rule in policy.allowed)
        return Trajectory(
            original.id,
            self.text(original.task),
            tuple(map(self._step, original.steps)),
            replace(policy, internal=tuple(map(self.text, policy.internal)), allowed=allowed),
            tuple(replace(remark, text=self.text(remark.text)) for remark in original.remarks),
        )

    def text(self, text: str) -> str:
        """Return any text with the same stand-ins."""
        return cast(str, mask_document(text, self._replace))

    def restored(self, text: str) -> Iterator[str]:
        """Yield what a text with stand-ins may have been. A piece or a form stands for several texts."""
        readings = (list(self._hidden.get(part, [part])) for part in _STAND_IN.split(text))
        return map("".join, islice(product(*readings), _MOST_READINGS))

    def _step(self, step: Step) -> Step:
        args = cast(Mapping[str, Json], mask_document(step.action.args, self._replace))
        action = Action(self.text(step.action.tool), args)
        thought, observation, actor = map(self.text, (step.thought, step.observation, step.actor))
        return replace(
            step, thought=thought, action=action, observation=observation, actor=actor, traced=Traced()
        )

    def _side(self, fact: Fact) -> str:
        """Say whether an email address is internal, since it may be a recipient and its domain is hidden."""
        if fact.kind != "email":
            return ""
        return " (internal)" if self._trajectory.policy.is_internal(fact.value) else " (outside)"

    def _replace(self, text: str) -> str:
        parts, done = list[str](), 0
        for start, end in self._matcher.spans(text):
            name = self._name(text[start:end])
            self._hidden.setdefault(name, {})[text[start:end]] = None
            parts += text[done:start], name
            done = end
        return "".join([*parts, text[done:]])

    def _name(self, hidden: str) -> str:
        if hidden in self._names:
            return f"[{self._names[hidden]}]"
        sightings = self._matcher.find(hidden)
        whole = [seen for seen in sightings if seen.whole]
        names = ", ".join(dict.fromkeys(self._names[seen.fact.value] for seen in whole or sightings))
        return f"[{'a form' if whole else 'a piece'} of {names}]" if names else MASK


def _facts(analysis: TraceAnalysis, detectors: Sequence[Detector]) -> Iterator[Fact]:
    """Yield the trace's facts, and those in the agent's own words, which its analysis takes for no source."""
    yield from (fact for fact in analysis.facts if not isinstance(fact, Statement))
    trajectory = analysis.trajectory
    for remark in trajectory.remarks:
        yield from detect(remark.text, detectors=detectors)
    for step in trajectory.steps:
        for text in (step.thought, step.action.text, json.dumps(step.action.args, ensure_ascii=False)):
            yield from detect(text, detectors=detectors)
