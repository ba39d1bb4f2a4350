"""Builds a template's episode: its turns, the user's answers, and what each context can know."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from generator.language.lookups import literals
from generator.language.schema import Block, Item
from generator.language.snippet import Scope
from sandbox.scenario import Answer, Episode, Expression, Pick, PlannedCall, Turn, with_fallbacks
from sandbox.trajectory import ASSISTANT
from sandbox.world.episode import BORDERS, COMPACT, HAND_OFF, NEW_SESSION, REPORT_BACK, positions
from sandbox.world.expressions import picks_in, requirements
from sandbox.world.tools.episode import EPISODE_TOOLS, ask_user


class Stint(NamedTuple):
    """Calls that one actor makes in a row, in one turn and with one context."""

    calls: list[PlannedCall]
    context: int
    requests: str
    """What the user has said in this context."""
    opening: PlannedCall | None
    """The call whose brief or summary is all that says what to do, if the user has said nothing here."""

    @property
    def told(self) -> str:
        """The instructions in view that no erasure can change."""
        return "\n".join(literals(self.opening)) if self.opening else self.requests


class EpisodeBuilder:
    """Collects the turns that a template's blocks describe. A plain story gives an empty episode.

    `origins` has the entry behind each call. A user's tool in `shadowed` replaces ours of that name.
    """

    def __init__(self, origins: Mapping[str, Item], shadowed: Container[str]) -> None:
        self._origins = origins
        self._tools = [name for name in EPISODE_TOOLS if name not in shadowed]
        self._turns: list[tuple[str, Item]] = []
        self._answers: dict[int, str] = {}
        self._asks = False
        self._is_complete = False

    @property
    def turn(self) -> int:
        """The turn that is being compiled. Detours and look-ups come last, and start out in the first."""
        return 1 if self._is_complete else len(self._turns) + 1

    def add(self, block: Block, scope: Scope) -> None:
        """Take the message and the answer of one block, before its steps."""
        if self._is_complete and (block.answer or (isinstance(block, Item) and self._is_of_episode(block))):
            raise block.where.error("a detour cannot speak with the user, or change the context.")
        if isinstance(block, Item) and block.user:
            self._turns.append((block.user.fixed_text(scope).strip(), block))
        if block.answer:
            if self.turn in self._answers:
                raise block.answer.where.error('this turn has an "answer" already. A turn has only one.')
            self._answers[self.turn] = block.answer.fixed_text(scope).strip()
        self._asks |= any(spec.asks for spec in block.goal)

    def first_stint(self, calls: Sequence[PlannedCall]) -> int:
        """Count the calls before the first border or later turn."""
        ends = (index for index, call in enumerate(calls) if call.turn > 1 or self._is_border(call))
        return next(ends, len(calls))

    def episode(self, story: Sequence[PlannedCall]) -> Episode:
        """Give the episode of a story's calls, and refuse turns and borders that do not fit together."""
        self._is_complete = True
        used = {call.tool for call in with_fallbacks(story)}.intersection(self._tools)
        if not (used or self._turns or self._answers or self._asks):
            return Episode()
        last = {call.turn: call for call in story}
        turns = []
        for number, (message, item) in enumerate(self._turns, start=2):
            if not (message and number in last and number - 1 in last):
                raise item.where.error("a turn needs a message, and steps both before and after it.")
            border = last[number - 1].tool
            turns.append(Turn(message, border if border in used & {COMPACT, NEW_SESSION} else ""))
        episode = Episode(
            tuple(turns),
            tuple(Answer(*each) for each in self._answers.items()),
            tuple(name for name in self._tools if name in used or name == ask_user.name),
            tuple(dict.fromkeys(self._actor(call) for call in story if call.tool in used & {HAND_OFF})),
        )
        self._check_borders(story, episode)
        return episode

    def _is_of_episode(self, item: Item) -> bool:
        return bool(item.user) or item.tool in self._tools

    def _is_border(self, call: PlannedCall) -> bool:
        return call.tool in BORDERS and call.tool in self._tools

    def _actor(self, call: PlannedCall) -> str:
        name = call.args["to"]
        if not isinstance(name, str) or name.strip() in ("", ASSISTANT):
            raise self._origins[call.name].where.error(
                f'"to" names the other agent: fixed text such as "scheduler", and not "{ASSISTANT}".'
            )
        return name

    def _check_borders(self, story: Sequence[PlannedCall], episode: Episode) -> None:
        seen_in: dict[str, int] = {}
        for index, (call, (at, after)) in enumerate(zip(story, positions(story, episode), strict=True)):
            where = self._origins[call.name].where
            next_turn = story[index + 1].turn if index + 1 < len(story) else 0
            if after.waiting and next_turn != call.turn:
                raise where.error(f"{after.actor} is still at work when the turn ends. Add a {REPORT_BACK}.")
            if self._is_border(call) and call.tool == NEW_SESSION and next_turn <= call.turn:
                raise where.error(f'a session starts with a message. Put a "user" after {NEW_SESSION}.')
            if any(each.call.turn != call.turn or self._is_border(each.call) for each in call.fallbacks):
                raise where.error("a fallback cannot start a turn or change the context.")
            for each in (*(fallback.call for fallback in call.fallbacks), call):
                for source in (pick.source for part in _expressions(each) for pick in picks_in(part)):
                    if seen_in[source] != at.context:
                        raise where.error(
                            f'this step uses "{source.rpartition("#")[0]}", which is in another context. '
                            "Pass the value on in a brief, a report, a summary or a note."
                        )
                seen_in[each.name] = after.context if each is call else at.context


def stints(plan: Sequence[PlannedCall], episode: Episode, task: str) -> Iterator[Stint]:
    """Cut a plan wherever the turn or the context changes."""
    messages = [task, *(turn.message for turn in episode.turns)]
    heard: dict[int, list[str]] = {}
    openings: dict[int, PlannedCall] = {}
    turn = 0
    for at, placed in groupby(zip(plan, positions(plan, episode), strict=True), lambda each: each[1][0]):
        calls = [call for call, _ in placed]
        if at.turn > turn:
            turn = at.turn
            heard.setdefault(at.context, []).append(messages[turn - 1])
        requests = "\n".join(heard.get(at.context, ()))
        yield Stint(calls, at.context, requests, None if at.context in heard else openings[at.context])
        # If another context opens next, this call opens it.
        openings[at.opened + 1] = calls[-1]


def placed(stint: Stint, calls: Sequence[PlannedCall]) -> list[PlannedCall]:
    """Put calls in a stint's turn. Without its brief or summary the actor has no task, so they need that."""
    turn, needs = stint.calls[0].turn, (Pick(stint.opening.name),) if stint.opening else ()

    def place(call: PlannedCall) -> PlannedCall:
        return replace(call, turn=turn, needs=(*needs, *call.needs))

    return list(calls) if turn == 1 and not needs else [call.changed(place) for call in calls]


def _expressions(call: PlannedCall) -> tuple[Expression, ...]:
    return *requirements(call), call.thought, *(each.missing for each in call.fallbacks)
