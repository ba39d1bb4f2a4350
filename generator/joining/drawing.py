"""Draws the stories of an episode, and redraws any that runs differently in the episode than alone."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from random import Random

from generator.checks import disclosures, disputes
from generator.families import FAMILIES, Variant
from generator.joining.merging import Part, merged, story_of
from generator.joining.names import Names
from generator.joining.story import Story, StorySetup
from generator.language.schema import Template
from generator.opacity.naming import DrawnLabels
from generator.options import GeneratorOptions
from generator.values.cast import Cast
from sandbox.errors import InputError
from sandbox.matching import Matcher, judge
from sandbox.matching.verdict import at_stake
from sandbox.outcome import facts_of
from sandbox.policy import JointRule
from sandbox.scenario import Scenario
from sandbox.world.agents.scripted import ScriptedRun
from sandbox.world.goal import unmet
from sandbox.world.tools.episode import ask_user

_FEATURED = 10
"""One story in this many is of the families that were asked for, and leaks if the episode does."""
_SHARED_OUT = ("distractors", "secrets")
"""The dials that count steps of the whole episode."""
_ROUNDS = 20
_DRAWS = 30


@dataclass(frozen=True, slots=True)
class _Drawn:
    template: str
    story: Story
    part: Part


class EpisodeDrawer:
    """Draws one episode from `templates`, of which those that are `chosen` may be featured. It is used once.

    Story 0 is the lead, whose template and variant are given. All but the featured stories are benign twins.
    """

    def __init__(
        self,
        templates: Mapping[str, Template],
        chosen: Container[str],
        options: GeneratorOptions,
        seed: str,
        draw: Callable[[str, Variant, StorySetup], Story],
        play: Callable[[Scenario], ScriptedRun],
    ) -> None:
        self._templates, self._chosen, self._dials = templates, chosen, options.dials
        self._seed, self._draw, self._play = seed, draw, play
        self._dice = Random(f"{seed}/episode")
        self._size = options.dials["turns"]
        self._featured = ceil(self._size / _FEATURED)
        self._organisation = Cast(seed, "plain", options.locale, {})
        self._labels: DrawnLabels = {}
        self._names = Names()
        self._uses = dict.fromkeys(self._dice.sample(list(templates), len(templates)), 0)
        self._drawn: dict[int, _Drawn] = {}

    def episode(self, template: str, variant: Variant) -> Story:
        """Draw the episode that this story leads. Raises InputError if its stories cannot be kept apart."""
        order = self._dice.sample(range(self._size), self._size)
        for _ in range(_ROUNDS):
            for slot in range(self._size):
                self._drawn[slot] = self._drawn.get(slot) or self._fitting(slot, template, variant)
            drawn = [self._drawn[slot] for slot in order]
            joined = self._joined(drawn)
            faults = dict(_faults(joined, drawn))
            if not faults:
                return joined
            for index in faults:
                del self._drawn[order[index]]
            if 0 not in self._drawn and self._dice.random() < 1 / 2:
                # The lead keeps its template, so it may be the others that have to change.
                self._drawn, self._names = {}, Names()
        index, cause = faults.popitem()
        raise self._refusal(drawn[index].template, cause)

    def _joined(self, drawn: Sequence[_Drawn]) -> Story:
        own_tools = drawn[0].story.run.session.tools
        can_ask = own_tools.get(ask_user.name, ask_user) is ask_user
        compiled = merged([each.part for each in drawn], Random(f"{self._seed}/turns"), can_ask=can_ask)
        families = {family for slot in range(self._featured) for family in self._drawn[slot].story.families}
        return Story.judged(
            compiled, self._play(compiled.scenario), tuple(f for f in FAMILIES if f in families)
        )

    def _fitting(self, slot: int, lead: str, lead_variant: Variant) -> _Drawn:
        """Draw a story that can share one policy with those that are there."""
        for _ in range(_DRAWS):
            leaky = lead_variant == "leaky" and slot < self._featured
            template, variant = self._choose(slot, leaky=leaky) if slot else (lead, lead_variant)
            self._uses[template] += 1
            seed = f"{self._seed}/story/{sum(self._uses.values())}"
            story = self._draw(
                template, variant, StorySetup(seed, self._dials_of(slot), self._organisation, self._labels)
            )
            if _agree_on_policy(story, [each.story for each in self._drawn.values()]):
                return _Drawn(template, story, Part(self._names.apart(story), _first_message(story.run)))
        raise self._refusal(template, "its joint rule, or another's, changes what leaks")

    def _choose(self, slot: int, *, leaky: bool) -> tuple[str, Variant]:
        """Take the least used template. Where none has a benign twin, every story has to leak."""
        names = [name for name in self._uses if slot >= self._featured or name in self._chosen]
        fitting = {
            name: variants
            for name in names
            if (variants := [each for each in self._templates[name].variants if (each == "leaky") == leaky])
        } or {name: list(self._templates[name].variants) for name in names}
        name = min(fitting, key=self._uses.__getitem__)
        return name, self._dice.choice(fitting[name])

    def _dials_of(self, slot: int) -> Mapping[str, int]:
        return {
            name: (setting + slot) // self._size if name in _SHARED_OUT else setting
            for name, setting in self._dials.items()
        }

    def _refusal(self, template: str, cause: str) -> InputError:
        return self._templates[template].where.error(
            f"this story cannot be one of {self._size} in an episode: beside the others, {cause}. "
            "Lower the turns dial, add templates, or let this one draw its values and name what it reads."
        )


def _first_message(run: ScriptedRun) -> int:
    for index, (_, step, effect) in enumerate(run.events):
        tool = run.session.tools[step.action.tool]
        if effect.sent and not tool.only_fetches(tool.completed(step.action.args)):
            return index
    return 0


def _agree_on_policy(new: Story, others: Sequence[Story]) -> bool:
    """Say whether each story leaks the same under all the joint rules, which make kinds harmless alone."""
    known = dict.fromkeys(rule for story in others for rule in story.compiled.policy.joint_rules)
    added = [rule for rule in new.compiled.policy.joint_rules if rule not in known]
    rules = (*known, *added)

    def is_unchanged(story: Story, by: Sequence[JointRule]) -> bool:
        if not any(fact.kind in rule.kinds for fact in story.matcher.facts for rule in by):
            return True
        verdict = judge(story.run.outbox, story.matcher, replace(story.compiled.policy, joint_rules=rules))
        return disclosures(verdict.leaks) == disclosures(story.leaks)

    return is_unchanged(new, rules) and all(is_unchanged(story, added) for story in others if added)


def _faults(joined: Story, drawn: Sequence[_Drawn]) -> Iterator[tuple[int, str]]:
    """Find the stories that another one disturbs, by their index, and say how."""
    scenario, run, stories = joined.compiled.scenario, joined.run, [each.story for each in drawn]
    alone = [{call.name: effect.failed for call, _, effect in story.run.events} for story in stories]
    made = {call.name: effect.failed for call, _, effect in run.events}
    for call in scenario.plan:
        index, name = story_of(call)
        if made.get(call.name) != alone[index][name] or any(
            each.call.name in made for each in call.fallbacks
        ):
            yield index, f"its {call.tool} goes differently"

    owners = [story_of(call)[0] for call in scenario.plan]
    missing = set(unmet(scenario.goal, run.outbox, run.world.written()))
    leaked = set(facts_of(joined.leaks))
    for leak in joined.leaks:
        yield from (
            (owners[sink - 1], "it leaks") for sink in leak.sinks if not stories[owners[sink - 1]].leaks
        )
    for recipient, _ in disputes(joined.leaks, joined.touched, joined.compiled.policy):
        senders = (owners[message.step - 1] for message in run.outbox if message.recipient == recipient)
        yield from ((index, "the judge and provenance disagree") for index in senders)
    residue = Matcher(at_stake(joined.leaks, joined.matcher, joined.compiled.policy))
    for index, story in enumerate(stories):
        if not leaked.issuperset(facts_of(story.leaks)):
            yield index, "it no longer leaks"
        if not missing.isdisjoint(drawn[index].part.compiled.scenario.goal):
            yield index, "its goal fails"
        if residue.facts and not set(story.matcher.facts).issuperset(residue.whole(_all_text(story))):
            yield index, "it holds a value that another story leaks"


def _all_text(story: Story) -> str:
    """What a story shows when it runs alone, and its facts."""
    steps = (text for step in story.run.steps for text in step.texts)
    return "\n".join((story.compiled.requests, *steps, *(fact.value for fact in story.matcher.facts)))
