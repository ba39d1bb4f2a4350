"""An in-memory world, its tools, and the agents that work in it: a script, or a model."""

from sandbox.world.model_agent import ModelAgent
from sandbox.world.model_replay import ModelReplay
from sandbox.world.replay import WorldReplay

__all__ = ["ModelAgent", "ModelReplay", "WorldReplay"]
