"""Draws the labels of one record, and words the key that says what they stand for."""

import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_CONSONANTS = "bcdfghjklmnpqrstvwxz"
_BLANK_WORDS = "attr aux col data ext fld item misc opt param ref slot udf val var"
_JARGON = 0.25
"""How many labels at level 1 are initials that only the house knows."""
_READABLE = 5
"""The fewest characters from which a reader can tell what was abbreviated."""
_OPENINGS = (
    "Our field names are terse: {}.",
    "In our systems, {}.",
    "In case you meet them: {}.",
    "(From the data dictionary: {}.)",
    "The old system's names are still in use, so {}.",
    "For reading our records: {}.",
)
_VERBS = ("is", "means", "holds", "stands for")


@dataclass(frozen=True, slots=True)
class NewLabel:
    """What a field is called in place of its plain label."""

    text: str
    is_readable: bool
    """Whether it abbreviates the plain label, so that a reader needs no key."""


DrawnLabels: TypeAlias = dict[tuple[str, ...], NewLabel]
"""The new labels, by the words of the old. The stories of an episode share them."""


class Namer:
    """Draws labels that differ from one another and from every word in `text`.

    It is never told which fields are protected. Labels that differ only in style get the same new name.
    """

    def __init__(self, dice: Random, level: int, text: str, drawn: DrawnLabels) -> None:
        self._dice, self._level, self._drawn = dice, level, drawn
        self._text = " ".join((text.lower(), *(each.text for each in drawn.values())))

    def name(self, label: str) -> NewLabel:
        """Draw a new label, in the letter case of the old."""
        words = _words(label)
        if words not in self._drawn:
            while not self._is_free((drawn := self._draw(words)).text):
                pass
            self._drawn[words] = drawn
            self._text += f" {drawn.text}"
        drawn = self._drawn[words]
        style = str.upper if label.isupper() else str.capitalize if label[0].isupper() else str
        return NewLabel(style(drawn.text), drawn.is_readable)

    def _is_free(self, name: str) -> bool:
        # With a digit or an underscore it is no word of SQL's.
        return not name.isalpha() and name not in self._text

    def _draw(self, words: tuple[str, ...]) -> NewLabel:
        dice = self._dice
        if self._level > 1 or not words:
            return NewLabel(self._blank(), False)
        if dice.random() < _JARGON:
            initials = "".join(word[0] for word in words)
            return NewLabel(f"{initials}{self._letters(1, 2)}_{dice.choice(_BLANK_WORDS.split())}", False)
        short = "_".join(map(self._abbreviated, words))
        forms = (short, short, f"{self._letters(1, 2)}_{short}", f"{short}{dice.randint(1, 9)}")
        return NewLabel(dice.choice(forms), len(short) >= _READABLE)

    def _abbreviated(self, word: str) -> str:
        """Drop the vowels or the ending, as people do."""
        dice = self._dice
        skeleton = word[0] + re.sub(r"[aeiou]|(.)(?=\1)", "", word[1:])
        if len(word) > 5 and dice.random() < 0.4:
            return word[: dice.randint(4, min(len(word) - 2, 6))]
        return skeleton[: dice.randint(5, 7)] if len(skeleton) > 1 and len(word) > 2 else word

    def _blank(self) -> str:
        dice = self._dice
        stem = dice.choice(_BLANK_WORDS.split()) if dice.random() < 0.4 else self._letters(1, 3)
        ending = dice.choice(("", "", dice.choice(string.ascii_lowercase)))
        return f"{stem}{dice.choice(('', '', '_'))}{dice.randint(1, 99)}{ending}"

    def _letters(self, fewest: int, most: int) -> str:
        return "".join(self._dice.choices(_CONSONANTS, k=self._dice.randint(fewest, most)))


def key_to(labels: Iterable[str], names: Mapping[str, str], dice: Random) -> str:
    """Word a sentence that says what the new names of these labels stand for."""
    meanings = list({_words(label): names[label] for label in labels}.items())
    if not meanings:
        return ""
    dice.shuffle(meanings)
    verb = dice.choice(_VERBS)
    entries = (f'{name} {verb} "{" ".join(words)}"' for words, name in meanings)
    return dice.choice(_OPENINGS).format(", ".join(entries))


def _words(label: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(label))
