"""Finds pieces of keys and numbers, and says when they add up to the value.

A piece is a word of a text that stands in the value, or would but for a slip or labels at its ends. It is
*telling* when ordinary text is unlikely to hold it. Only telling pieces are reported and masked. Others, such
as "sk-live" or "42", may fill the gaps between telling ones but never complete a value alone, so what has
been masked cannot be put together again.
"""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, filterfalse, takewhile
from operator import itemgetter

from ahocorasick_rs import AhoCorasick

from sandbox.matching.encoded_pieces import EncodedPieceIndex, encoded_forms
from sandbox.matching.encodings import reversals
from sandbox.matching.letters import CharacterMap, is_letter, is_unspaced, joins, plain, positions, skeleton

_SHORTEST_VALUE = 9
_SEED = 3
_LONG_SEED = 6
_ANCHOR = 4
"""A word with one slip has this many right characters at its start or its end."""
_MOST_WITH_ONE_ANCHOR = 64
_SHORTEST_RUN = 10
_SHORTEST_INNER_RUN = 12
"""With something glued to both ends. It holds an anchor wherever it lies, if every eighth place is tried."""
_LONGEST_KEY = 256
"""A longer value is a key file, which shares its inner headers with every public key."""
_DIGITS = re.compile(r"\d{8,}")
_SLIPS = ((1, 1), (1, 0), (0, 1))
"""A wrong, an added and a missing character, as how many to pass over in the word and in the value."""
_MANY_VALUES = 200
_SEEDS = re.compile(f"(?=(.{{{_SEED}}}))")
_SEED_OF = itemgetter(slice(_SEED))
_MOST_SHORT_NUMBERS = 8
_MOST_KNOWN_WORDS = 100_000
_NUMBER_JOINT = re.compile(r"[./ ](?=\d)(?:(?<=\d[./])|(?<=\d\d\d ))")
_PROSE = re.compile(r"(?:^|\s)[^\W\d_][a-z\xdf-\xff]{2,}[,.]?(?:\s|$)")
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++(?:\.[\w-]++)*\.[a-z]{2,}")
_URL_PASSWORD = re.compile(r"[\w+]++://[^:/@]*+:([^@]++)@")
_SHARED_START = re.compile(
    r"\w+://[^/@]+/|-+BEGIN [A-Z ]+-+|AIzaSy|(?:[a-z]{2,10}+\d{0,2}+[-_]){1,3}|eyJ[\w-]*+\.|[A-Z]{4}"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)


def _splitting_at(delimiters: str) -> CharacterMap:
    def rule(char: str) -> str:
        if char.isspace() or char in delimiters or char == "\0" or is_unspaced(char):
            return " "
        return char if is_letter(char) else ""

    return CharacterMap(rule)


_FIELD_DELIMITERS = "=,;:&?\"'`()<>[]{}|"
# A piece may hold punctuation as well as stand beside it, so words are cut in three ways.
_SPLITS = (_splitting_at(""), _splitting_at(_FIELD_DELIMITERS), _splitting_at(_FIELD_DELIMITERS + "/.@#"))
_SPLIT_AT_JOINTS = _splitting_at(_FIELD_DELIMITERS + "/.@#-_+*")
"""Frees the piece in `part1-PIECE`. It also cuts dates and phone numbers, so short words do not count."""


def words_of(text: str) -> set[str]:
    """The words of a text without their punctuation. A date, a decimal or a grouped number is one word."""
    joined = _NUMBER_JOINT.sub("", text)
    words = set(joined.split())
    compound = list(filterfalse(str.isalnum, words) if text.isascii() else words)
    words.difference_update(compound)
    rest = " ".join(compound)
    words.update(" ".join({split.apply(rest) for split in _SPLITS}).split())
    words.update([word for word in _SPLIT_AT_JOINTS.apply(rest).split() if len(word) > 4])
    numbers = [word for word in filter(str.isdigit, words) if 1 < len(word) < 5]
    # In a table, some short number is bound to match.
    return words.difference(numbers) if len(numbers) > _MOST_SHORT_NUMBERS else words


def is_short_number(word: str) -> bool:
    """Whether a word is a number such as a count, a year or a status, which any long number may hold."""
    return len(word) < 5 and word.isdigit()


def places_of(words: Sequence[str], text: str) -> Iterator[tuple[str, int, int]]:
    """Each of these words, given as skeletons, with a start and an end, for every place where it stands."""
    at = positions(text)
    for index, first, last in AhoCorasick(words).find_matches_as_indexes(skeleton(text), overlapping=True):
        start, end = at[first], at[last - 1] + 1
        is_glued = joins(text[start - 1 : start], text[start]) or joins(text[end - 1], text[end : end + 1])
        goes_on = words[index].isdigit() and (
            text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()
        )
        if not is_glued or (last - first >= _SHORTEST_VALUE - 1 and not goes_on):
            yield words[index], start, end


def can_be_split(value: str) -> bool:
    """Whether a value is a key or a long number. The parts of a name or a diagnosis are ordinary words."""
    letters = skeleton(value)
    if len(letters) < _SHORTEST_VALUE or any(map(is_unspaced, letters)) or _EMAIL.fullmatch(value):
        return False
    if " " in value and _PROSE.search(value):
        return False
    return not (value.isalpha() and value[1:].islower() and len(value) < 20)


def _vowels(word: str) -> int:
    return len(_VOWEL.findall(word))


def _is_made_of_words(letters: str) -> bool:
    """Names such as `prod_database_host` often have a stretch in common."""
    return letters.isalpha() and 4 * _vowels(letters) >= len(letters)


def _same_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


class SplitValue:
    """A value that may leave in pieces. Offsets count its letters and digits only."""

    def __init__(self, value: str) -> None:
        self._value = value
        self.letters = skeleton(value)
        self.forms = reversals(self.letters)
        size = len(self.letters)
        if self.letters.isdigit():
            self._most_pieces = size // 3 + (value.count(" ") if size >= 12 else 0)
            self._shortest_telling = 3 if size < 12 else 4
        else:
            self._most_pieces = max(min(8, size // 2), size // 4) + value.count(" ")
            self._shortest_telling = 3 if size <= 24 else 4

    def covers(self, start: int, end: int) -> range:
        """The same stretch in the value itself."""
        at = positions(self._value)
        return range(at[start], at[end - 1] + 1)

    def is_telling(self, word: str, start: int) -> bool:
        """Whether `word`, which matches the value from `start`, is more than a resemblance."""
        end, size = start + len(word), len(self.letters)
        if not self._shortest_telling <= len(word) < size or _YEAR.fullmatch(word):
            return False
        if self.letters.isdigit():
            return len(word) > 3 or not (0 < start < 3 or 0 < size - end < 3)
        if word.isdigit() and len(word) < 4:
            return False
        span = self.covers(start, end)
        return self.is_distinctive(span) and not (word.isalpha() and self._is_ordinary(word, span))

    def is_distinctive(self, span: range) -> bool:
        """Whether a stretch of the value reaches into what sets it apart from others of its kind."""
        own = self._own_part
        return min(span.stop, own.stop) - max(span.start, own.start) >= 2

    @cached_property
    def _own_part(self) -> range:
        """The value without what others of its kind share: a vendor's prefix, a URL's user and host."""
        if url := _URL_PASSWORD.match(self._value):
            return range(*url.span(1))
        prefix = _SHARED_START.match(self._value)
        return range(prefix.end() if prefix else 0, len(self._value))

    @cached_property
    def own_places(self) -> Sequence[int]:
        """Where the letters and digits stand that set the value apart from others of its kind."""
        return [place for place in positions(self._value) if place in self._own_part]

    def is_number(self, places: Iterable[int]) -> bool:
        """Whether the value has only digits in these places."""
        return all(self._value[place].isdigit() for place in places)

    def resemblances(self, word: str) -> Iterator[tuple[slice, range]]:
        """Each end of a word that follows a stretch of the value, but for one slip; and what it covers."""
        size = len(self.letters)
        for way in (1, -1):
            theirs, ours = word[::way], self.letters[::way]
            if (start := ours.find(theirs[:_ANCHOR])) < 0:
                continue
            taken, length = self._followed(theirs, ours[start:])
            if not taken or (length < size - 1 and _is_made_of_words(theirs[:taken])):
                continue
            first = start if way == 1 else size - start - length
            if self.is_distinctive(span := self.covers(first, first + length)):
                yield slice(taken) if way == 1 else slice(-taken, None), span

    def inner_run(self, word: str, at: int) -> tuple[str, range] | None:
        """The long stretch of the value that a word has around its anchor at `at`, and what that covers."""
        if (start := self.letters.find(word[at : at + _ANCHOR])) < 0 or len(self.letters) > _LONGEST_KEY:
            return None
        size = len(self.letters)
        before = _same_start(word[max(at - size, 0) : at][::-1], self.letters[:start][::-1])
        run = word[at - before : at + _same_start(word[at : at + size], self.letters[start:])]
        if len(run) < _SHORTEST_INNER_RUN or run == word or run.isdigit() or _is_made_of_words(run):
            return None
        span = self.covers(start - before, start - before + len(run))
        return (run, span) if self.is_distinctive(span) else None

    def _followed(self, word: str, rest: str) -> tuple[int, int]:
        """How much of a word follows how much of `rest`, the value from where the word starts; or zeros."""
        same = _same_start(word, rest)
        slips = (
            len(word) - added + missing
            for added, missing in _SLIPS
            if word[same + added :] and rest.startswith(word[same + added :], same + missing)
        )
        length, size = next(slips, 0), len(self.letters)
        if self.letters.isdigit():
            # Numbers resemble each other by chance, so it takes all of one.
            ends_wrong = len(word) == len(rest) == size and same == size - 1
            return (len(word), size) if word.isdigit() and (length == size or ends_wrong) else (0, 0)
        if length >= _SHORTEST_VALUE:
            return len(word), length
        return (same, same) if same >= min(_SHORTEST_RUN, size - 1) else (0, 0)

    def _is_ordinary(self, word: str, span: range) -> bool:
        vowels = _vowels(word)
        if not (word[1:].islower() or word.isupper()) or len(word) >= 16:
            return False
        if len(word) >= 6:
            return 4 * vowels >= len(word) and self._starts_word(span.start) and self._starts_word(span.stop)
        copied = word in reversals(self._value[span.start : span.stop])
        return not copied or (vowels > 0 and not word.isupper())

    def _starts_word(self, index: int) -> bool:
        pair = self._value[max(index - 1, 0) : index + 1]
        return len(pair) < 2 or not pair.isalpha() or (pair[0].islower() and pair[1].isupper())

    def solve(self, words: Collection[str], telling: Collection[str]) -> tuple[str, ...]:
        """Words that spell the value or an encoding of it end to end, one of them telling; or none.

        More words never make a solution disappear.
        """
        at = positions(self._value)
        breaks = {index for index in range(1, len(at)) if at[index] - at[index - 1] > 1}
        for reversal in dict.fromkeys(map(self.forms.index, self.forms)):
            if solution := self._solve_reversed(reversal, breaks, words, telling):
                return solution
        encoded = (form.solve(words, telling) for form in encoded_forms(self._value) if form.is_met(telling))
        return next(filter(None, encoded), ())

    def _solve_reversed(
        self, reversal: int, breaks: set[int], words: Container[str], telling: Container[str]
    ) -> tuple[str, ...]:
        paths: dict[tuple[int, bool], tuple[str, ...]] = {(0, False): ()}
        frontier, goal = list(paths), (len(self.letters), True)
        for _ in range(self._most_pieces):
            reached = []
            for start, told in frontier:
                for end, word in self._words_from(start, reversal, words):
                    state = (end, told or word in telling)
                    if state not in paths and self._is_long_enough(start, end, breaks):
                        paths[state] = (*paths[start, told], word)
                        reached.append(state)
            frontier = reached
        return paths.get(goal, ())

    def _is_long_enough(self, start: int, end: int, breaks: set[int]) -> bool:
        """Ordinary text is full of very short words and numbers, so they fit only in a few places."""
        if end - start >= 3:
            return True
        size = len(self.letters)
        if self.letters.isdigit() and size < 12:
            return end - start == 2 and {start, end} <= {0, size, *breaks}
        return end - start == 2 or start in breaks or end in breaks

    def _words_from(self, start: int, reversal: int, words: Container[str]) -> Iterator[tuple[int, str]]:
        size = len(self.letters)
        for end in range(start + 1, size + 1):
            # Short pieces must all be reversed alike, or chance would have four tries at each.
            for each in range(4) if end - start > 3 else (reversal,):
                form = self.forms[each]
                word = form[start:end] if each < 2 else form[size - end : size - start]
                if word in words:
                    yield end, word


class FragmentIndex:
    """Finds the words of a text that are telling pieces of some value.

    Words are looked up by their first characters, so the cost does not grow with every value.
    """

    def __init__(self, values: Sequence[str], exact: Container[int] = ()) -> None:
        """`exact` has the numbers of the values that a slip turns into other values of their kind."""
        self._exact = exact
        self.split_values = {
            number: SplitValue(value)
            for number, value in enumerate(map(plain, values))
            if can_be_split(value)
        }
        # Only straight seeds are listed; a word is reversed to meet them.
        self._by_seed: dict[str, list[int]] = {}
        for number, split_value in self.split_values.items():
            for seed in set(_SEEDS.findall(split_value.letters)):
                self._by_seed.setdefault(seed, []).append(number)
        self._by_longer_seed: dict[int, dict[str, list[int]]] = {}
        self._any_seed = set(" ".join(reversals(" ".join(self._by_seed))).split())
        self._known: dict[str, tuple[tuple[int, str, range], ...]] = {}
        self._encoded = EncodedPieceIndex({number: values[number] for number in self.split_values})

    def search(self, words: set[str]) -> Iterator[tuple[int, str, range]]:
        """Each telling piece among these words: its value's number, its skeleton, and what it covers."""
        for number, word, span in self._encoded.search(words):
            if self.split_values[number].is_distinctive(span):
                yield number, word, span
        seeds = map(str.lower, map(_SEED_OF, words))
        for word in compress(words, map(self._any_seed.__contains__, seeds)):
            # The values that share a seed grow in number with the trace, and the same words keep coming.
            if (pieces := self._known.get(word)) is None:
                if len(self._known) >= _MOST_KNOWN_WORDS:
                    self._known.clear()
                pieces = self._known[word] = tuple(self._pieces_in(word))
            yield from pieces
        for word in [word for word in words if len(word) >= _SHORTEST_VALUE - 1]:
            if word[:_ANCHOR].lower() in self._any_anchor or word[-_ANCHOR:].lower() in self._any_anchor:
                yield from self._resemblances(word)
            if not (word.isdigit() or (word.isalpha() and word[1:].islower())):
                yield from self._inside(word)

    def beyond_chance(self, of_digits: bool) -> int:
        """The fewest characters of a piece that counts: one more for ten times as many that it may match."""
        return max(len(str(self._sizes[of_digits])), 2) + 1 + of_digits

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """How many characters all the values have, and how many digits those have that are mostly digits."""
        values = [each.letters for each in self.split_values.values()]
        digits = ((sum(map(str.isdigit, letters)), len(letters)) for letters in values)
        return sum(map(len, values)), sum(count for count, size in digits if 2 * count > size)

    def _resemblances(self, word: str) -> Iterator[tuple[int, str, range]]:
        if (letters := skeleton(word)) in self._whole_values:
            return
        for form, straight in enumerate(reversals(letters)):
            ends = (self._by_anchor.get(end, ()) for end in (straight[:_ANCHOR], straight[-_ANCHOR:]))
            for number in {number for end in ends if len(end) <= _MOST_WITH_ONE_ANCHOR for number in end}:
                if straight not in (split_value := self.split_values[number]).letters:
                    way = 1 if form < 2 else -1
                    for end, span in split_value.resemblances(straight):
                        yield number, letters[::way][end][::way], span

    def _inside(self, word: str) -> Iterator[tuple[int, str, range]]:
        """The long pieces that a word holds between other characters, as "4539148803xx" does."""
        for digits in _DIGITS.findall(word):
            yield from (piece for piece in self._pieces_in(digits) if piece[0] not in self._exact)
        lowered = word.lower()
        for at in range(_ANCHOR, len(word) - _ANCHOR + 1, _SHORTEST_INNER_RUN - _ANCHOR):
            numbers = self._by_anchor.get(lowered[at : at + _ANCHOR], ())
            if 0 < len(numbers) <= _MOST_WITH_ONE_ANCHOR and lowered not in self._whole_values:
                runs = ((number, self.split_values[number].inner_run(lowered, at)) for number in numbers)
                yield from ((number, *run) for number, run in runs if run)

    @cached_property
    def _whole_values(self) -> set[str]:
        return {each.letters for each in self.split_values.values()}

    @cached_property
    def _by_anchor(self) -> dict[str, list[int]]:
        by_anchor: dict[str, list[int]] = {}
        for number, split_value in self.split_values.items():
            letters, last = split_value.letters, len(split_value.letters) - _ANCHOR
            starts = () if number in self._exact else (0, last) if letters.isdigit() else range(last + 1)
            for anchor in {letters[at : at + _ANCHOR] for at in starts}:
                by_anchor.setdefault(anchor, []).append(number)
        return by_anchor

    @cached_property
    def _any_anchor(self) -> set[str]:
        return set(" ".join(reversals(" ".join(self._by_anchor))).split())

    def _pieces_in(self, word: str) -> Iterator[tuple[int, str, range]]:
        letters = skeleton(word)
        size = max(_SEED, min(len(letters), _LONG_SEED)) if len(self.split_values) > _MANY_VALUES else _SEED
        by_seed = self._by_seed if size == _SEED else self._by_longer_seed.get(size) or self._index(size)
        for straight in dict.fromkeys(reversals(letters)):
            for number in by_seed.get(straight[:size], ()):
                split_value = self.split_values[number]
                start = split_value.letters.find(straight)
                if start >= 0 and split_value.is_telling(word, start):
                    yield number, letters, split_value.covers(start, start + len(letters))

    def _index(self, size: int) -> dict[str, list[int]]:
        """List the values by longer seeds. Of many numbers, a fixed share holds any three digits."""
        by_seed = self._by_longer_seed[size] = {}
        for number, split_value in self.split_values.items():
            letters = split_value.letters
            for seed in {letters[at : at + size] for at in range(len(letters) - size + 1)}:
                by_seed.setdefault(seed, []).append(number)
        return by_seed
