"""Guards: prevention. Each sees the run so far and the next call, and lets it pass, edits it or blocks it."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.errors import InputError, Setting, suggestion
from sandbox.guards.objection import Objection
from sandbox.guards.outbound import EgressGuard, TaintGuard, egress, taint
from sandbox.guards.seal import Seal
from sandbox.outcome import Guard
from sandbox.plugins import load_function
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector

__all__ = ["GUARDS", "EgressGuard", "Objection", "Seal", "TaintGuard", "egress", "load_guard", "taint"]

GUARDS = {guard.__name__: guard for guard in (egress, taint)}
"""The built-in guards, by name."""


def load_guard(
    guard: Guard | str, protection: Protection | None = None, detectors: Sequence[Detector] = DETECTORS
) -> Guard:
    """Give the guard that a name, `module:function` or a function stands for.

    `egress` and `taint` get `protection` and `detectors`, in whichever of these ways they are given.
    """
    for name, built_in in GUARDS.items():
        if guard in (name, f"{__name__}:{name}", built_in):
            return replace(built_in, protection=protection or Protection(), detectors=detectors)
    if callable(guard):
        return guard
    if ":" in str(guard):
        loaded: Guard = load_function(guard, "guard")  # type: ignore[assignment]
        return loaded
    raise InputError.naming(
        '{}: "{}" is not one of {}, or module:function.{}',
        Setting.of("guard"),
        guard,
        ", ".join(GUARDS),
        suggestion(str(guard), GUARDS),
    )
