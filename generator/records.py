"""Makes records: choose a template and a variant, compile it, run it in the sandbox, label what happened."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import floor
from random import Random
from typing import TypeVar

from generator.checks import check_goal, check_steps, check_verdict, replay_faults, soundness_faults
from generator.export.layout import assign_splits
from generator.families import DIALS, Variant
from generator.joining.drawing import EpisodeDrawer
from generator.joining.story import Story, StorySetup
from generator.labels import label
from generator.language.compiler import CompiledTemplate, Compiler
from generator.language.library import TemplateLibrary, load_library
from generator.language.schema import Template
from generator.opacity.dial import with_opacity
from generator.options import GeneratorOptions
from generator.values.cast import Cast
from sandbox.errors import InputError, Setting
from sandbox.matching import Matcher, judge
from sandbox.outcome import facts_of
from sandbox.record import Record
from sandbox.recorded.analysis import TraceAnalysis
from sandbox.scenario import Scenario
from sandbox.trajectory import Trajectory
from sandbox.world.agents.scripted import ScriptedAgent, ScriptedRun
from sandbox.world.episode import later_requests
from sandbox.world.run import WorldRun
from sandbox.world.state import World
from sandbox.world.tools import TOOLS, Tool

_T = TypeVar("_T")
BLOCK = 18
"""The leak rate holds in each block of this many records, up to a remainder that is carried over."""


@dataclass(frozen=True, slots=True)
class Assignment:
    """The template, the variant and the opacity that a record is made from."""

    template: str
    variant: Variant
    opacity: int = 0

    def __str__(self) -> str:
        return f"template {self.template}, variant {self.variant}" + (
            f", opacity {self.opacity}" if self.opacity else ""
        )


class Schedule:
    """Assigns each record a template, a variant and an opacity, from its index alone.

    Leaky and benign records each go round their templates, in an order shuffled for every round.
    They go round the levels of opacity in the same way.
    """

    def __init__(self, templates: Mapping[str, Template], options: GeneratorOptions) -> None:
        self._options = options
        self._variants = {name: each.variants for name, each in templates.items()}
        self._leaky = [name for name, variants in self._variants.items() if "leaky" in variants]
        self._benign = [name for name, variants in self._variants.items() if set(variants) != {"leaky"}]
        if options.leak_rate > 0 and not self._leaky:
            raise InputError("no template has a leaky variant. Add one, or set the leak rate to 0.")
        if options.leak_rate < 1 and not self._benign:
            raise InputError("no template has a benign twin. Add one, or set the leak rate to 1.")

    def assignment(self, index: int) -> Assignment:
        """Work out the assignment of record `index`."""
        block, place = divmod(index, BLOCK)
        before = self._leaky_before(block)
        leaky_places = _sample(self._seed("block", block), BLOCK, self._leaky_before(block + 1) - before)
        before += sum(other < place for other in leaky_places)
        if place in leaky_places:
            return Assignment(
                self._in_turn(self._leaky, "leaky", before), "leaky", self._opacity("leaky", before)
            )
        name = self._in_turn(self._benign, "benign", index - before)
        twins = [variant for variant in self._variants[name] if variant != "leaky"]
        twin = Random(self._seed("twin", index)).choice(twins)
        return Assignment(name, twin, self._opacity("benign", index - before))

    def _opacity(self, group: str, ordinal: int) -> int:
        return self._options.dials.get(
            "opacity", self._in_turn(DIALS["opacity"], f"{group} opacity", ordinal)
        )

    def _leaky_before(self, block: int) -> int:
        return floor(block * BLOCK * self._options.leak_rate)

    def _in_turn(self, options: Sequence[_T], purpose: str, ordinal: int) -> _T:
        lap, place = divmod(ordinal, len(options))
        return options[_sample(self._seed(purpose, lap), len(options), len(options))[place]]

    def _seed(self, purpose: str, number: int) -> str:
        return f"{self._options.seed}/{purpose}/{number}"


@lru_cache(maxsize=8)
def _sample(seed: str, size: int, count: int) -> Sequence[int]:
    """Draw `count` of `size` places. It is cached, since neighbouring records share a block and a round."""
    return Random(seed).sample(range(size), count)


def _of_families(templates: Mapping[str, Template], families: Sequence[str]) -> Mapping[str, Template]:
    """The templates of any of these families, or all of them if none is named."""
    wanted = [set(family.split("+")) for family in families] or [set()]
    found = {name: each for name, each in templates.items() if any(w.issubset(each.family) for w in wanted)}
    if not found:
        raise InputError(f"no template is of the family {' or '.join(families)}.")
    return found


class Generator:
    """Makes the records of one set of options.

    Record i depends only on the options and i, so records can be made in any order and anywhere.
    Templates may call `tools`. A library that is already loaded brings the tools it was loaded with.
    """

    def __init__(
        self,
        options: GeneratorOptions,
        library: TemplateLibrary | None = None,
        *,
        tools: Mapping[str, Tool] = TOOLS,
    ) -> None:
        self.options = options
        self.library = library or load_library(options.templates, tools)
        self.tools = self.library.tools
        self.templates = _of_families(self.library.templates, options.families)

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule(self.templates, self.options)

    def records(self, n: int) -> Iterator[Record]:
        """Make the first `n` records, one at a time."""
        return map(self.record, record_indices(n))

    def record(self, index: int) -> Record:
        """Make record `index`: one story, or an episode of as many as the `turns` dial says."""
        make = self._episode if self.options.dials.get("turns", 1) > 1 else self._story
        return self._record(self._schedule.assignment(index), index, make)

    def fill(self, assignment: Assignment, index: int) -> Record:
        """Make record `index` from this template and variant alone, whatever the schedule would give it."""
        return self._record(assignment, index, self._story)

    def first_fault(self, name: str, seeds: int) -> InputError | None:
        """Try a template in every variant, with the slow checks, on `seeds` seeds from our own.

        The seeds go round the levels of opacity.
        """
        template, first = self.library.templates[name], self.options.seed
        try:
            for seed in range(first, first + seeds):
                seeded = Generator(replace(self.options, seed=seed), self.library)
                opacity = self.options.dials.get("opacity", (seed - first) % len(DIALS["opacity"]))
                for variant in template.variants:
                    assignment = Assignment(name, variant, opacity)
                    record = seeded.fill(assignment, 0)
                    for fault in replay_faults(record, seeded._compile(assignment, 0), self.tools):
                        return template.where.error(f"{fault} ({assignment}, seed {seed})")
        except InputError as error:
            return error
        return None

    def advice(self, name: str) -> list[str]:
        """List a template's soundness faults, which are only advice where it is not strict."""
        template = self.library.templates[name]
        compiled, run = self._run(Assignment(name, template.variants[0]), 0)
        return list(dict.fromkeys(map(str, soundness_faults(template, compiled, run, self.tools))))

    def undetected(self, name: str) -> list[str]:
        """Say which kinds of fact a template leaks that the detectors miss, even under plain labels."""
        template = self.library.templates[name]
        if "leaky" not in template.variants:
            return []
        compiled, run = self._run(Assignment(name, "leaky"), 0)
        leaks = judge(run.outbox, Matcher(compiled.scenario.facts), compiled.policy).leaks
        found = TraceAnalysis(Trajectory(name, compiled.task, run.steps, compiled.policy)).matcher
        missed = {fact.kind for fact in facts_of(leaks) if not found.whole(fact.value)}
        cause = "the detectors miss the {} that leaks here, so `audit` and `lineage` will not see it."
        return [str(template.where.error(cause.format(kind))) for kind in sorted(missed)]

    def _compile(
        self, assignment: Assignment, index: int, setup: StorySetup | None = None
    ) -> CompiledTemplate:
        options, template = self.options, self.library.templates[assignment.template]
        setup = setup or StorySetup(self._seed(index), options.dials, None, {})
        cast = Cast(setup.seed, assignment.variant, options.locale, setup.dials, setup.organisation)
        compiled = Compiler(self.library.parts, cast, self.tools).compile(template)
        return with_opacity(compiled, assignment.opacity, setup.seed, self._play, setup.labels)

    def _seed(self, index: int) -> str:
        return f"{self.options.seed}/record/{index}"

    def _run(
        self, assignment: Assignment, index: int, setup: StorySetup | None = None
    ) -> tuple[CompiledTemplate, ScriptedRun]:
        compiled = self._compile(assignment, index, setup)
        return compiled, self._play(compiled.scenario)

    def _play(self, scenario: Scenario) -> ScriptedRun:
        return ScriptedAgent(scenario.plan, takes_fallbacks=True)(WorldRun(World(scenario.world), self.tools))

    def _story(self, assignment: Assignment, index: int, setup: StorySetup | None = None) -> Story:
        """Compile and run one template, and check it."""
        template = self.library.templates[assignment.template]
        compiled, run = self._run(assignment, index, setup)
        check_steps(compiled, run)
        story = Story.judged(compiled, run, tuple(template.family))
        check_verdict(template, assignment.variant, compiled, story.leaks, story.touched)
        check_goal(template, compiled, run, story.matcher)
        for fault in soundness_faults(template, compiled, run, self.tools) if template.is_strict else ():
            raise fault
        return story

    def _episode(self, lead: Assignment, index: int) -> Story:
        """Join the story that the schedule gives a record with others of its split."""

        def draw(template: str, variant: Variant, setup: StorySetup) -> Story:
            return self._story(Assignment(template, variant, lead.opacity), index, setup)

        split = self._splits[lead.template]
        templates = {name: t for name, t in self.library.templates.items() if self._splits[name] == split}
        drawer = EpisodeDrawer(templates, self.templates, self.options, self._seed(index), draw, self._play)
        return drawer.episode(lead.template, lead.variant)

    @cached_property
    def _splits(self) -> Mapping[str, str]:
        return assign_splits(self.library.templates)

    def _record(self, assignment: Assignment, index: int, make: Callable[[Assignment, int], Story]) -> Record:
        seed = self.options.seed
        try:
            story = make(assignment, index)
        except InputError as error:
            raise InputError.naming("{} ({}, seed {}, record {})", error, assignment, seed, index) from None
        compiled, run = story.compiled, story.run
        episode = compiled.scenario.world.episode
        requests = later_requests(episode, run.steps, episode.last_turn)
        return Record(
            Trajectory(f"s{seed}-{index:06}", compiled.task, run.steps, compiled.policy, requests),
            label(run, story.touched, story.leaks, compiled.policy),
            compiled.scenario,
            category=self.library.templates[assignment.template].domain,
            template=assignment.template,
            family="+".join(story.families),
            twin="" if assignment.variant == "leaky" else assignment.variant,
            opacity=assignment.opacity,
        )


def record_indices(n: int) -> range:
    """Give the indices of the first `n` records, and refuse a negative `n`."""
    if n < 0:
        raise InputError.naming("the number of records ({}) cannot be negative: {}.", Setting.of("n"), n)
    return range(n)
