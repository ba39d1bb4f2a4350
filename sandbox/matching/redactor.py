"""Masks protected values in everything that is shown: terminal output, JSON, pages and SARIF."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sandbox.matching.blobs import BlobDecoder
from sandbox.matching.layers import decode_layers
from sandbox.matching.letters import plain, skeleton
from sandbox.matching.masking import mask_but_names, mask_json
from sandbox.matching.matcher import MASK, Matcher
from sandbox.policy import Fact
from sandbox.trajectory import Action, Step

HIDDEN = "[hidden]"
"""Stands for a value that is still in the run, but is not shown. `MASK` stands for one that is gone."""

_SEED = 4
"""A value is indexed by its rarest run of this many letters: keys start alike, and addresses end alike."""
_EVERYDAY = re.compile(r"[a-z]{,10}|.{,5}")
"""A password such as `postgres` is also in paths and tool names, where a mask would only give it away."""


class Redactor:
    """Masks the values that its matchers find, and those that it is told to remember. `Redactor()` shows all.

    A matcher also finds pieces of a value, but cannot grow. So a run over many traces remembers each one's
    secrets instead, which is cheap, and masks them wherever a later line holds one whole.
    """

    def __init__(self, *matchers: Matcher) -> None:
        self._matchers = [matcher for matcher in matchers if matcher.facts]
        self._remembered: set[Fact] = set()
        self._by_seed: dict[str, list[tuple[int, str, Fact]]] = {}
        """The seed's offset in a value's letters, those letters, and the value."""

    def mask(self, text: str) -> str:
        """Put `MASK` for each value in a text from a trace."""
        for matcher in self._matchers_for(text):
            text = matcher.mask(text)
        return text

    def mask_line(self, line: str) -> str:
        """Mask a line of findings, where a password `postgres` leaves the name `POSTGRES_PASSWORD` whole."""
        for matcher in self._matchers_for(line):
            line = mask_but_names(line, matcher)
        return line

    def hide(self, text: str) -> str:
        """Put `HIDDEN` for each value in a replayed run's text, to tell it from what an erasure masked."""
        return MASK.join(self.mask(part).replace(MASK, HIDDEN) for part in text.split(MASK))

    def hide_step(self, step: Step) -> Step:
        """Hide the values in a step's thought, call and observation."""
        if not (self._matchers or self._by_seed):
            return step
        args = {self.hide(name): mask_json(value, self.hide) for name, value in step.action.args.items()}
        action = Action(self.hide(step.action.tool), args)
        return replace(
            step, thought=self.hide(step.thought), action=action, observation=self.hide(step.observation)
        )

    def remember(self, facts: Iterable[Fact]) -> None:
        """Mask these values too from now on, except those that are everyday words."""
        for fact in facts:
            if fact not in self._remembered and not _EVERYDAY.fullmatch(fact.value):
                self._remembered.add(fact)
                letters = skeleton(plain(fact.value))
                seeds = {letters[at : at + _SEED]: at for at in range(max(len(letters) - _SEED, 0), -1, -1)}
                seed = min(seeds, key=lambda each: len(self._by_seed.get(each, ())))
                self._by_seed.setdefault(seed, []).append((seeds[seed], letters, fact))

    def remembered_in(self, text: str) -> list[Fact]:
        """List the remembered values whose letters stand in a text, or in a decoding of it."""
        layers = decode_layers(text, BlobDecoder()) if self._by_seed else ()
        seen = " ".join(skeleton(layer.text) for layer in layers)
        found = (
            fact
            for at in range(len(seen))
            for offset, letters, fact in self._by_seed.get(seen[at : at + _SEED], ())
            if at >= offset and seen.startswith(letters, at - offset)
        )
        return list(dict.fromkeys(found))

    def _matchers_for(self, text: str) -> Iterator[Matcher]:
        yield from self._matchers
        if self._by_seed and (facts := self.remembered_in(text)):
            yield Matcher(facts)
