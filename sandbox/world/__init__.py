"""An in-memory world, its tools, and the agents that work in it: a script, a model, or a user's own."""

from sandbox.world.agents.model import ModelAgent
from sandbox.world.agents.session import Session
from sandbox.world.agents.user import UserAgent, load_agent
from sandbox.world.replay import ModelReplay, WorldReplay
from sandbox.world.tools.loading import Tools, load_tools

__all__ = [
    "ModelAgent",
    "ModelReplay",
    "Session",
    "Tools",
    "UserAgent",
    "WorldReplay",
    "load_agent",
    "load_tools",
]
