"""What a repair asks of a format's writer."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Edit:
    dropped: frozenset[int]
    """Steps to take out: the call, its result, and a thought that belongs to no other step."""
    mask: Callable[[str], str]
    """For every text that stays, wherever it is. It returns a text without leaked values unchanged."""
    tainted_from: int
    """The first step whose reasoning may hold a leaked value, which matters where reasoning is encrypted."""
    redacted: frozenset[int] = frozenset()
    """Steps that stay, and whose thought, call and result go through `redact` as well."""
    redact: Callable[[str], str] = str
