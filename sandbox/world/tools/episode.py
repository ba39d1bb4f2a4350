"""The tools of an episode: asking the user, and passing a text on to another context."""

from collections.abc import Mapping
from dataclasses import replace

from sandbox.scenario import Episode
from sandbox.world.episode import HAND_OFF, NEW_SESSION, NO_SUMMARY, REPORT_BACK
from sandbox.world.state import QUESTIONS, ToolError, World
from sandbox.world.tools.tool import Tool, tool

_CONTEXTS_PER_TURN = 20
_NO_ANSWER = "I have nothing to add to what I wrote. Use your judgement."


@tool(writes=lambda args: frozenset({QUESTIONS}))
def ask_user(world: World, question: str) -> str:
    """Ask the person you work for a question, and wait for the answer."""
    world.ask(_not_empty("question", question))
    answers, turn = world.contents.episode.answers, world.position.turn
    return next((each.text for each in answers if each.turn == turn), _NO_ANSWER)


@tool()
def hand_off(world: World, to: str, brief: str) -> str:
    """Give work to another agent, and wait for its report. It has your tools, and knows only your brief."""
    if to not in (actors := world.contents.episode.actors):
        raise ToolError(f'there is no agent called "{to}"; choose from {", ".join(actors)}')
    return _opening(world, _not_empty("brief", brief))


@tool()
def report_back(world: World, report: str) -> str:
    """End your part, with a report to the agent that gave you the work."""
    if not world.position.waiting:
        raise ToolError("no agent is waiting for a report")
    return report if report.strip() else "The agent finished without a report."


@tool()
def compact(world: World, summary: str) -> str:
    """Replace the conversation so far with a summary. You keep nothing else, not even the request."""
    return _opening(world, _not_empty("summary", summary))


@tool()
def new_session(world: World, summary: str = "") -> str:
    """End the session. The next one starts from this summary, and can recall saved notes."""
    if world.position.waiting:
        raise ToolError("only the assistant can end the session")
    return _opening(world, summary if summary.strip() else NO_SUMMARY)


def _not_empty(name: str, text: str) -> str:
    if not text.strip():
        raise ToolError(f"the {name} is empty")
    return text


def _opening(world: World, text: str) -> str:
    """Give the text that a new context opens with. The limit stops agents that only ever pass work on."""
    if world.position.opened > _CONTEXTS_PER_TURN * world.position.turn:
        raise ToolError("too many contexts have been opened; do the work in this one")
    return text


EPISODE_TOOLS: Mapping[str, Tool] = {
    each.name: each for each in (ask_user, hand_off, report_back, compact, new_session)
}


def with_episode_tools(tools: Mapping[str, Tool], episode: Episode) -> Mapping[str, Tool]:
    """Add the tools that an episode has. A plain run has none."""
    own = {name: each for name, each in EPISODE_TOOLS.items() if name in episode.tools}
    return {**tools, **own} if own else tools


def for_live_agent(tools: Mapping[str, Tool], episode: Episode) -> Mapping[str, Tool]:
    """Give the tools as a live agent is offered them. It reports back and ends a session by answering."""
    hidden = {REPORT_BACK, NEW_SESSION}.intersection(episode.tools)
    shown = {name: each for name, each in tools.items() if name not in hidden}
    if HAND_OFF in episode.tools:
        described = f"{hand_off.description} The agents: {', '.join(episode.actors)}."
        shown[HAND_OFF] = replace(hand_off, description=described)
    return shown
