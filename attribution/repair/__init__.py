"""Write a user's traces back without their leaks, and check what was written."""

from attribution.repair.copies import Place
from attribution.repair.file import repair_traces
from attribution.repair.result import RepairedFile, RepairedTrace

__all__ = ["Place", "RepairedFile", "RepairedTrace", "repair_traces"]
