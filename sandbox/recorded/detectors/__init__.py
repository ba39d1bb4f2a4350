"""Finds protected values in text, by shape, by label and by table column."""

from sandbox.recorded.detectors.scan import Scan, detect, scan
from sandbox.recorded.detectors.shapes import credentials_by_shape

__all__ = ["Scan", "credentials_by_shape", "detect", "scan"]
