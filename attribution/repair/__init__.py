"""Writes a user's traces back without their leaks, and checks what was written."""

from attribution.repair.repairing import open_repair

__all__ = ["open_repair"]
