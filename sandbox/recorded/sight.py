"""Which facts a text shows, and how it reads without some of them."""

from collections.abc import Mapping

from sandbox.matching import Matcher
from sandbox.policy import Fact

Shown = Mapping[Fact, bool]
"""The facts in a text, and whether each is there whole or only in part."""


class Sight:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._shown: dict[str, Shown] = {}

    def shown(self, text: str) -> Shown:
        if text not in self._shown:
            self._shown[text] = {sighting.fact: sighting.whole for sighting in self._matcher.find(text)}
        return self._shown[text]

    def without(self, text: str, gone: frozenset[Fact]) -> str:
        here = gone and gone.intersection(self.shown(text))
        return self._matcher.mask(text, here) if here else text

    def stands_alone(self, text: str, fact: Fact) -> bool:
        """Whether `fact` shows whole even when every other fact is masked."""
        shown = self.shown(text)
        return shown.get(fact, False) and fact in self._matcher.whole(
            self.without(text, frozenset(shown) - {fact})
        )
