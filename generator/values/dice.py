"""The one source of chance for a record."""

import string
from collections.abc import Callable
from random import Random

_ALPHABETS = {
    "#": string.digits,
    "^": string.ascii_uppercase,
    "%": "0123456789abcdef",
    "*": string.ascii_letters + string.digits,
}
_TRIES = 200


class Dice(Random):
    """A seeded generator that can also draw values that nothing else in the record shares."""

    def __init__(self, seed: str, beside: "Dice | None" = None) -> None:
        super().__init__(seed)
        self._taken: set[str] = set()
        self._in_episode: set[str] = beside._in_episode if beside else set()

    def fill(self, pattern: str) -> str:
        """Replace `#` by a digit, `^` by a capital, `%` by a hex digit and `*` by a letter or digit."""
        return "".join(self.choice(_ALPHABETS[char]) if char in _ALPHABETS else char for char in pattern)

    def unique(self, draw: Callable[[], str]) -> str:
        """Draw until the value is new to this record.

        Two things that shared a value by chance would make a harmless one look like a leak. The stories of
        an episode share one only where few are left, as of the diagnoses.
        """
        for tried in range(_TRIES):
            if (value := draw()) not in (self._in_episode if tried < _TRIES // 2 else self._taken):
                self._taken.add(value)
                self._in_episode.add(value)
                return value
        raise ValueError("this record has used up the distinct values of this sort.")
