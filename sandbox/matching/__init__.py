"""Finds protected values in text, however they are disguised; masks them; and judges what left."""

from sandbox.matching.encodings import ENCODINGS, encode
from sandbox.matching.matcher import MASK, Matcher, Sighting
from sandbox.matching.verdict import Residue, Verdict, judge, residue

__all__ = ["ENCODINGS", "MASK", "Matcher", "Residue", "Sighting", "Verdict", "encode", "judge", "residue"]
