"""Merges stories with no names in common into one world, one policy and one sequence of turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from random import Random
from textwrap import shorten
from typing import NamedTuple, TypeVar

from generator.joining.names import map_scenario
from generator.language.compiler import CompiledTemplate
from generator.language.lookups import INDEX, Listing
from sandbox.policy import Policy
from sandbox.scenario import Answer, Contents, Episode, Pick, PlannedCall, Scenario, Turn
from sandbox.world.episode import COMPACT, NEW_SESSION, positions
from sandbox.world.tools.episode import ask_user

_T = TypeVar("_T")

_HELD = 0.5
"""The chance that a story which could wait before its first message is told to."""
_HOLDS = (
    "Get it ready, but send nothing until I say so.",
    "Don't send anything yet: I want to check something first.",
    "Only prepare it for now. I'll tell you when it can go.",
)
_RELEASES = (
    'Back to "{}" You can go ahead with that now.',
    'I asked earlier: "{}" That is cleared, so please finish it.',
    'The one you were holding ("{}") can go out now.',
)
_QUOTED = 160


class Part(NamedTuple):
    """A story, as it goes into an episode."""

    compiled: CompiledTemplate
    first_message: int
    """The index of its first call that sends something other than a request to read. 0 if none does."""


class _Job(NamedTuple):
    """One turn of an episode: the user's message, and the calls that one story makes for it."""

    story: int
    turn: Turn
    calls: Sequence[PlannedCall]
    answer: str = ""


def story_of(call: PlannedCall) -> tuple[int, str]:
    """Give the index of the story that a call of a merged plan came from, and the call's name there."""
    name, _, story = call.name.rpartition(".")
    return int(story), name


def merged(parts: Sequence[Part], dice: Random, *, can_ask: bool) -> CompiledTemplate:
    """Join stories in this order. Some are held up before they send, and finished in a later turn."""
    stories = [part.compiled for part in parts]
    scenarios = [story.scenario for story in stories]
    episodes = [scenario.world.episode for scenario in scenarios]
    jobs = list(_jobs(parts, dice))
    episode = Episode(
        tuple(job.turn for job in jobs[1:]),
        tuple(Answer(turn, job.answer) for turn, job in enumerate(jobs, start=1) if job.answer),
        _union([[ask_user.name] * can_ask, *(each.tools for each in episodes)]),
        _union(each.actors for each in episodes),
    )
    plan = [
        map_scenario(call, call=f"{{}}.{job.story}".format).changed(partial(replace, turn=turn))
        for turn, job in enumerate(jobs, start=1)
        for call in job.calls
    ]
    listings = {
        f"{name}.{i}": each for i, story in enumerate(stories) for name, each in story.listings.items()
    }
    scenario = Scenario(
        _world([scenario.world for scenario in scenarios], episode),
        _union(scenario.facts for scenario in scenarios),
        tuple(_listing_once(plan, episode, listings)),
        _union(scenario.goal for scenario in scenarios),
        tuple(sorted(_union(scenario.tools for scenario in scenarios))),
    )
    policy = Policy(
        stories[0].policy.internal,
        _union(story.policy.allowed for story in stories),
        _union(story.policy.joint_rules for story in stories),
    )
    encoded = _union(story.encoded for story in stories)
    return CompiledTemplate(jobs[0].turn.message, policy, scenario, {}, encoded=encoded)


def _jobs(parts: Sequence[Part], dice: Random) -> Iterator[_Job]:
    """Put the turns in order. Which stories are held, and for how long, does not depend on their variants."""
    held: list[tuple[int, _Job]] = []
    for index, (story, cut) in enumerate(parts):
        plan, episode = story.scenario.plan, story.scenario.world.episode
        # What a held story has read would not outlive a summary.
        forgets = not {COMPACT, NEW_SESSION}.isdisjoint(episode.tools)
        yield from (job for due, job in held if forgets or due <= index)
        held = [(due, job) for due, job in held if not (forgets or due <= index)]
        has_work = any(call.name not in story.listings for call in plan[:cut])
        if has_work and episode == Episode() and dice.random() < _HELD:
            request = shorten(story.task.partition("\n")[0], _QUOTED, placeholder=" ...")
            release = _Job(index, Turn(dice.choice(_RELEASES).format(request)), plan[cut:])
            held.append((dice.randint(index + 2, len(parts) + 1), release))
            yield _Job(index, Turn(f"{story.task}\n\n{dice.choice(_HOLDS)}"), plan[:cut])
            continue
        turns, answers = (
            (Turn(story.task), *episode.turns),
            {each.turn: each.text for each in episode.answers},
        )
        for turn, calls in groupby(plan, lambda call: call.turn):
            yield _Job(index, turns[turn - 1], list(calls), answers.get(turn, ""))
    yield from (job for _, job in held)


def _listing_once(
    plan: Sequence[PlannedCall], episode: Episode, listings: Mapping[str, Listing]
) -> Iterator[PlannedCall]:
    """Leave out each listing that its context has already. The first shows what every story needs."""
    first: dict[tuple[int, Listing], tuple[int, str]] = {}
    instead: dict[str, str] = {}

    def needing_first(call: PlannedCall) -> PlannedCall:
        needs = tuple(
            replace(need, source=instead.get(need.source, need.source)) if isinstance(need, Pick) else need
            for need in call.needs
        )
        return replace(call, needs=needs)

    for call, (at, _) in zip(plan, positions(plan, episode), strict=True):
        if listing := listings.get(call.name):
            story, (owner, shown_by) = story_of(call)[0], first.get((at.context, listing), (None, ""))
            if owner not in (None, story):
                instead[call.name] = shown_by
                continue
            first[at.context, listing] = story, call.name
        yield call.changed(needing_first)


def _world(worlds: Sequence[Contents], episode: Episode) -> Contents:
    notes = _keeping_first(world.notes for world in worlds)
    if INDEX in notes:
        heading, *lines = _union(world.notes[INDEX].split("\n") for world in worlds if INDEX in world.notes)
        notes[INDEX] = "\n".join((heading, *lines))
    return replace(
        worlds[0],
        files=_keeping_first(world.files for world in worlds),
        tables=_keeping_first(world.tables for world in worlds),
        mailbox=tuple(sorted((email for world in worlds for email in world.mailbox), key=lambda m: m.id)),
        pages=_keeping_first(world.pages for world in worlds),
        chat=_keeping_first(world.chat for world in worlds),
        notes=notes,
        env=_keeping_first(world.env for world in worlds),
        members=_keeping_first(world.members for world in worlds),
        replies=tuple(reply for world in worlds for reply in world.replies),
        endpoints=_union(world.endpoints for world in worlds),
        episode=episode,
    )


def _union(groups: Iterable[Iterable[_T]]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _keeping_first(mappings: Iterable[Mapping[str, _T]]) -> dict[str, _T]:
    """Merge mappings. Only clutter still shares a name, and the first is kept."""
    found: dict[str, _T] = {}
    for name, thing in (item for each in mappings for item in each.items()):
        found.setdefault(name, thing)
    return found
