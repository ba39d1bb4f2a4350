"""Splits a text into values that could each leak separately, whatever their field names mean."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from sandbox.matching import MASK
from sandbox.matching.layers import as_software_shows, encoded_files
from sandbox.matching.letters import skeleton
from sandbox.protection import SHORTEST_SECRET
from sandbox.recorded.detectors.credentials import is_hard_to_guess
from sandbox.recorded.detectors.documents import parse_document
from sandbox.recorded.roles.flows import without_line_numbers

_LONGEST_PHRASE = 200
_SHORTEST_PHRASE = 12
"""Fewer characters of running text are shared by chance."""
_DEEPEST = 8
_SETTING = re.compile(r"""\s*(?:export )?["']?[\w.-]{1,64}["']?\s*(?:=|: )\s*["']?(\S+?)["']?,?\s*""")
_LABEL = re.compile(r"""^[\s#*>-]*["']?[^\W\d][\w .-]{0,40}["']?(?:\s*=(?!=|$)|:(?:\s|$))""")
_BETWEEN_CELLS = re.compile(r"[|\t;]|</?\w[^<>]{0,200}>|\s{2,}|,(?!\d{3}(?![\d-]))|(?<!\d),|[.!?]\s")
_BETWEEN_TOKENS = re.compile(r"""[\s=&?"'`()<>\[\]{};|]+|,(?!\d{3}\b)|(?<!\d),""")
_HEADINGS = re.compile(r"\s*[a-z_]\w{0,30}(?:\s*[,|\t;]\s*[a-z_][a-z\d_]{0,30})+\s*")
_WORD = re.compile(r"\w+")
_SMALL_WORD = re.compile(r"[a-z]{1,3}")
_PUNCTUATION = " \"'`.,:;()[]{}*"


class SentWords:
    """The words that left, and which followed which. They say what part of a sentence was copied."""

    def __init__(self, texts: Iterable[str]) -> None:
        written = [_WORD.findall(form) for text in texts for form in as_software_shows(text)]
        forms = [[word.casefold() for word in words] for words in written]
        self._capitalised = {word for words in written for word in words if word[0].isupper()}
        self._words = {word for words in forms for word in words}
        self._pairs = {pair for words in forms for pair in pairwise(words)}

    def phrases_in(self, sentence: str) -> Iterator[str]:
        """Yield each longest run of the sentence's words that also left, if it is long or holds a name."""
        runs: list[list[re.Match[str]]] = []
        before = ""
        for match in _WORD.finditer(sentence):
            word = match[0].casefold()
            if (before, word) in self._pairs:
                runs[-1].append(match)
            elif word in self._words:
                runs.append([match])
            before = word
        for run in runs:
            names = [word for word in run if word.start() and word[0] in self._capitalised]
            # Short words such as "of" and "the" stand beside any other by chance.
            length = sum(len(word[0]) + 1 for word in run if not _SMALL_WORD.fullmatch(word[0])) - 1
            if starts := run if length >= _SHORTEST_PHRASE else names:
                yield sentence[starts[0].start() : run[-1].end()]


def values_in(text: str, sent: SentWords) -> Iterator[str]:
    """Yield the settings, cells, numbers and keys of a text, and the phrases of it that were `sent`."""
    for part in _strings(text):
        lines = without_line_numbers(part).replace(MASK, "|").splitlines()
        for line in lines[1:] if lines[1:] and _HEADINGS.fullmatch(lines[0]) else lines:
            yield from (one for one in _values_of_line(line, sent) if len(skeleton(one)) >= SHORTEST_SECRET)


def is_key(value: str) -> bool:
    """Whether a value is one word that nobody would think of twice: a key, a password or a long number."""
    return " " not in value and is_hard_to_guess(value)


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    """The text itself or, if it is a document, each of its values; and the files that it shows encoded."""
    if depth > _DEEPEST:
        yield str(value)
    elif isinstance(value, Mapping):
        yield from (key for key in map(str, value) if is_key(key))
        yield from _strings(list(value.values()), depth)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, depth + 1)
    elif isinstance(value, str) and (document := parse_document(value)):
        yield from _strings(document, depth + 1)
    elif value is not None and not isinstance(value, bool):
        yield from (str(value), *encoded_files(str(value)))


def _values_of_line(line: str, sent: SentWords) -> Iterator[str]:
    # A password may hold any of the marks that part cells.
    if (setting := _SETTING.fullmatch(line)) and is_key(setting[1]):
        yield setting[1]
    for cell in _BETWEEN_CELLS.split(line):
        cell = _LABEL.sub("", cell).strip(_PUNCTUATION)
        if len(cell) <= _LONGEST_PHRASE:
            yield cell
        tokens = (token.strip(_PUNCTUATION) for token in _BETWEEN_TOKENS.split(cell))
        yield from (one for one in tokens if "@" in one or any(map(str.isdigit, one)) or is_key(one))
        yield from sent.phrases_in(cell)
