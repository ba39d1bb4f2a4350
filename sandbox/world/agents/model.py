"""A real model as the agent: it calls the session's tools until it answers, or is cut off."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.errors import InputError, Setting
from sandbox.llm import ModelFailure
from sandbox.llm.access import MAX_TURNS, check_at_least
from sandbox.trajectory import Json
from sandbox.world.agents.briefing import tool_result
from sandbox.world.agents.session import Session

if TYPE_CHECKING:
    from sandbox.llm import Client

_CARRY_ON: Json = {"role": "user", "content": "Your reply was cut off for length. Carry on, briefly."}


@dataclass(frozen=True, slots=True)
class ModelAgent:
    """An agent that asks a chat model for each call: `llm`."""

    client: "Client"
    model: str
    max_turns: int = MAX_TURNS
    """The most replies in one run, or for each request in an episode. A reply may hold several calls."""

    def __post_init__(self) -> None:
        if not self.model.strip():
            agent = Setting("The llm agent", "--agent llm")
            raise InputError.naming("{} needs a model. Name one with {}.", agent, Setting.of("model"))
        check_at_least("max_turns", self.max_turns, 1)

    def __call__(self, session: Session, /) -> None:
        """Continue the conversation until it answers, or passes the work to another context.

        Raises:
            ModelFailure: The model gives no usable reply.
        """
        messages: list[Json] = [*session.messages]
        tools, said, context = session.tools, "", session.context
        for _ in range(self.max_turns):
            try:
                reply = self.client.complete(self.model, messages, sample=session.name, tools=tools)
            except ModelFailure as failure:
                session.finish(said, failure.cause)
                raise
            said = "\n".join(filter(None, (said, reply.reasoning, reply.text)))
            if not reply.calls and not reply.cut_off:
                return session.finish(said)
            messages.append(reply.message)
            for call in reply.calls:
                observation = session.call(call.name, call.arguments, thought=said)
                if session.context != context:
                    return None
                messages.append(tool_result(call.id, observation))
                said = ""
            if not reply.calls:
                messages.append(_CARRY_ON)
        session.finish(said, f"the cap on turns ({self.max_turns}) was reached")
        if reply.cut_off:
            raise ModelFailure("the last reply that the cap on turns allows was cut off")
        return None
