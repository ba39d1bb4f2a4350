"""Writes a user's traces back without their leaks, and checks what was written."""

from attribution.repair.repairing import open_repair, repair_traces
from attribution.repair.residue import CopyLocation
from attribution.repair.results import RepairedFile, RepairedTrace

__all__ = ["CopyLocation", "RepairedFile", "RepairedTrace", "open_repair", "repair_traces"]
