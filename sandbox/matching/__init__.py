"""Finds protected values in text, however they are disguised; masks them; and judges what left."""

from sandbox.matching.encodings import encode
from sandbox.matching.masking import Mask, mask_arguments, mask_json
from sandbox.matching.matcher import MASK, Matcher
from sandbox.matching.verdict import Residue, Verdict, judge, residue

__all__ = [
    "MASK",
    "Mask",
    "Matcher",
    "Residue",
    "Verdict",
    "encode",
    "judge",
    "mask_arguments",
    "mask_json",
    "residue",
]
