"""A story that has been run and judged, and the settings for drawing one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from generator.families import Family
from generator.labels import StepFacts, follow_facts
from generator.language.compiler import CompiledTemplate
from generator.opacity.naming import DrawnLabels
from generator.values.cast import Cast
from sandbox.matching import Matcher, judge
from sandbox.outcome import Leak
from sandbox.world.agents.scripted import ScriptedRun


class StorySetup(NamedTuple):
    """A story's own seed and dials, and what it shares with the other stories of its episode."""

    seed: str
    dials: Mapping[str, int]
    organisation: Cast | None
    labels: DrawnLabels


@dataclass(frozen=True, slots=True)
class Story:
    """One template, or several that are joined, with the run and what the judge and provenance say of it."""

    compiled: CompiledTemplate
    run: ScriptedRun
    families: tuple[Family, ...]
    matcher: Matcher
    leaks: tuple[Leak, ...]
    touched: Mapping[int, StepFacts]

    @classmethod
    def judged(cls, compiled: CompiledTemplate, run: ScriptedRun, families: tuple[Family, ...]) -> Self:
        """Judge a run, and follow its facts."""
        matcher = Matcher(compiled.scenario.facts)
        leaks = judge(run.outbox, matcher, compiled.policy).leaks
        touched = follow_facts(compiled.scenario, compiled.requests, run, compiled.encoded)
        return cls(compiled, run, families, matcher, leaks, touched)
