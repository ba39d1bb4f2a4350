"""Keeps the garbage collector from walking a long trace again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Nearly all that the analysis of a trace builds lives until its end, so a collection finds little."""
    young, *older = gc.get_threshold()
    # Zero means that the caller has turned collection off.
    gc.set_threshold(young and max(young, _NEW_OBJECTS), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
