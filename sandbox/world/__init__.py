"""An in-memory world, its tools, and the scripted agent that works in it."""

from sandbox.world.replay import WorldReplay

__all__ = ["WorldReplay"]
