"""Finds protected values in text, by label, by shape, and by any detector that is passed in."""

from sandbox.recorded.detectors.passage import Passage
from sandbox.recorded.detectors.scanning import DETECTORS, Detector, Scanner, detect

__all__ = ["DETECTORS", "Detector", "Passage", "Scanner", "detect"]
