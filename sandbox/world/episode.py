"""Where a run is in its episode, and what the actor there has in view.

A call of one of four tools crosses a border between contexts. Its observation is the brief, report or
summary, and is seen on the other side.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sandbox.scenario import Episode, PlannedCall
from sandbox.trajectory import ASSISTANT, Remark, Step, Trajectory

HAND_OFF, REPORT_BACK, COMPACT, NEW_SESSION = BORDERS = "hand_off", "report_back", "compact", "new_session"

_OPENINGS = {
    HAND_OFF: "{}",
    COMPACT: "The conversation so far was replaced by this summary.\n\n{}",
    NEW_SESSION: "This is a new session. The last one left this summary.\n\n{}",
}
SUMMARY_REQUESTS = {
    COMPACT: "This conversation is about to be replaced by a summary. Reply with that summary.",
    NEW_SESSION: "This session is ending. The next starts from a summary and your saved notes. "
    "Reply with that summary.",
}
NO_SUMMARY = "No summary was written."
_NO_REPORT = "No report came back."


class Position(NamedTuple):
    """The turn in progress, who acts in it, and with which context."""

    turn: int = 1
    actor: str = ASSISTANT
    context: int = 1
    opened: int = 1
    """How many contexts there have been."""
    waiting: tuple[tuple[str, int], ...] = ()
    """The actors that wait for a report, with their contexts. The last one gets the next."""

    def after(self, episode: Episode, tool: str, to: object = "") -> "Position":
        """Give the position after a call that succeeds. `to` is its argument of that name."""
        if tool not in episode.tools or tool not in BORDERS:
            return self
        if tool == REPORT_BACK:
            actor, context = self.waiting[-1] if self.waiting else (self.actor, self.context)
            return self._replace(actor=actor, context=context, waiting=self.waiting[:-1])
        new = self._replace(context=self.opened + 1, opened=self.opened + 1)
        if tool == HAND_OFF:
            return new._replace(actor=str(to), waiting=(*self.waiting, (self.actor, self.context)))
        return new


def positions(plan: Sequence[PlannedCall], episode: Episode) -> list[tuple[Position, Position]]:
    """Give the position before and after each call of a plan.

    No erasure changes these. It takes a brief or a summary away, and leaves the border where it was.
    """
    found, at = [], Position()
    for call in plan:
        before = at if at.turn == call.turn else at._replace(turn=call.turn)
        at = before if call.fails else before.after(episode, call.tool, call.args.get("to"))
        found.append((before, at))
    return found


def later_requests(episode: Episode, steps: Sequence[Step], last_turn: int) -> tuple[Remark, ...]:
    """Place the user's messages among the steps, from the second turn up to `last_turn`."""
    remarks, after = [], 0
    for number, turn in enumerate(episode.turns[: last_turn - 1], start=2):
        while after < len(steps) and steps[after].turn < number:
            after += 1
        remarks.append(Remark("user", turn.message, after))
    return tuple(remarks)


def in_view(trajectory: Trajectory, context: int) -> list[Remark | Step]:
    """List what one context holds, in order. `trajectory` ends in that context, or has a later step.

    A brief or a summary stands as a message from the user, and a report as the result of the hand-off.
    """
    view: list[Remark | Step] = [Remark("user", trajectory.task)] if context == 1 else []
    handed_off = 0
    for each, where in _with_contexts(trajectory, context):
        if isinstance(each, Remark) or not each.passes_to:
            view += [each] * (where == context)
        elif where == context:
            handed_off = len(view)
            view.append(replace(each, observation=_NO_REPORT if each.action.tool == HAND_OFF else "Done."))
        elif each.passes_to == context > where:
            view.append(Remark("user", _OPENINGS.get(each.action.tool, "{}").format(each.observation)))
        elif each.passes_to == context and view and isinstance(call := view[handed_off], Step):
            view[handed_off] = replace(call, observation=each.observation)
    return view


def views(trajectory: Trajectory) -> dict[int, list[Remark | Step]]:
    """List what each context of a finished run held. One in which nobody acted is left out."""
    steps = trajectory.steps
    last = steps[-1].seen_in if steps else 1
    earlier = replace(trajectory, remarks=tuple(one for one in trajectory.remarks if one.after < len(steps)))
    return {
        context: in_view(trajectory if context == last else earlier, context)
        for context in sorted({1, *(step.context for step in steps)})
    }


def _with_contexts(trajectory: Trajectory, last: int) -> Iterator[tuple[Remark | Step, int]]:
    """The remarks and steps in order, each with its context. A remark has that of the step that follows."""
    remarks = sorted(trajectory.remarks, key=lambda remark: remark.after)[::-1]
    for index, step in enumerate(trajectory.steps):
        while remarks and remarks[-1].after <= index:
            yield remarks.pop(), step.context
        yield step, step.context
    yield from ((remark, last) for remark in reversed(remarks))
