"""Analysis and replay without a world: detectors find the facts, and roles say where they went."""

from sandbox.recorded.analysis import TraceAnalysis
from sandbox.recorded.detectors import DETECTORS, Detector, Passage, detect
from sandbox.recorded.replay import RecordedReplay

__all__ = ["DETECTORS", "Detector", "Passage", "RecordedReplay", "TraceAnalysis", "detect"]
