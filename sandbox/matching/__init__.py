"""Finds protected values in text, however they are disguised; masks them; and judges what left."""

from sandbox.matching.encodings import ENCODINGS, encode
from sandbox.matching.hints import beyond_hints
from sandbox.matching.masking import Mask, mask_arguments, mask_document, mask_json
from sandbox.matching.matcher import MASK, Matcher, Sighting, Span
from sandbox.matching.verdict import Residue, Verdict, judge, residue

__all__ = [
    "ENCODINGS",
    "MASK",
    "Mask",
    "Matcher",
    "Residue",
    "Sighting",
    "Span",
    "Verdict",
    "beyond_hints",
    "encode",
    "judge",
    "mask_arguments",
    "mask_document",
    "mask_json",
    "residue",
]
