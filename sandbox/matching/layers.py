"""Undoes the encodings in a text, keeping track of where each decoded character came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from sandbox.matching.blobs import SHORTEST_FILE, BlobDecoder, Decoded
from sandbox.matching.encodings import reversals, rot13
from sandbox.matching.letters import PLAIN, CharacterMap, plain, shape

_MOST_LAYERS = 4
"""Three encodings and a line wrap. Reversal, rot13, case and look-alikes use up none of it."""
BARRIER = "\0" * 10
"""No match spans this. It parts unrelated blobs, and stands in for the mask."""
_CONTEXT = 1000
"""Characters kept on each side of a decoded stretch, since the rest of a value may stand there in clear."""
_SPACE = re.compile(r"\s")

_B64 = "[A-Za-z0-9+/_-]"
_RUNS_ONLY = CharacterMap(lambda char: char if re.fullmatch(_B64, char) else " ")
_END_OF_A_BLOB = r"=*+(?:[\r\n\"'\\<`]|\Z)|=++ "
_WRAPPED = re.compile(rf"(?<!{_B64}){_B64}++(?:[\r\n]{{1,2}}[ \t]*+{_B64}++(?={_END_OF_A_BLOB}))++=*+")
_MAY_BE_A_FILE = re.compile(f"{_B64}{{{SHORTEST_FILE}}}")
_LONG_RUN = "a" * 12
_SPACED = re.compile(r"(?<![^\W_])(.)(?!\1)((?:[^\w\0]|_){1,7}?)(?:.\2){2,}.?", re.DOTALL)
_SPACED_SHAPE = re.compile(r" a( {1,7}+)a\1(?:a |\1)")
_GROUPED_SHAPE = re.compile(r" (a{2,8}+)(?: \1(?= )){2,}+(?: a++)?")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}|\\(?:[uU][0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt\"/\\])")
_ESCAPES = re.compile(
    r"(?P<percent>(?:%[0-9a-fA-F]{2})++)|(?P<bytes>(?:\\x[0-9a-fA-F]{2})++)"
    r"|(?P<units>(?:\\[uU][0-9a-fA-F]{4})++)|\\(?P<short>[nrt\"/\\])"
)
_ESCAPE_FORMS = {"percent": (1, "utf-8"), "bytes": (2, "utf-8"), "units": (2, "utf-16-be")}
_SHORT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Segment(NamedTuple):
    """A stretch of a layer, and the stretch of the layer above that it came from."""

    text: str
    start: int
    end: int
    stride: int = 0
    """Characters above for each one here, or 0 when they do not line up."""


@dataclass
class Layer:
    """A text, or what is left of it when some encodings are undone."""

    text: str
    above: "Layer | None" = None
    parts: tuple[Segment, ...] = ()
    reversed: bool = False
    """Whether the parts refer to the layer above read backwards."""
    of_blobs: bool = False
    """Whether each part is a decoded blob, with a `BARRIER` after it."""

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate((len(part.text) for part in self.parts), initial=0))

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """The stretch of the original text that holds this one. A blob is taken whole."""
        if self.above is None:
            return start, end
        if self.parts:
            start, end = self._source(start)[0], self._source(end - 1)[1]
        if self.reversed:
            start, end = len(self.above.text) - end, len(self.above.text) - start
        return self.above.locate(start, end)

    def _source(self, index: int) -> tuple[int, int]:
        number = bisect_right(self._offsets, index) - 1
        part = self.parts[number]
        if not part.stride:
            return part.start, part.end
        start = part.start + (index - self._offsets[number]) * part.stride
        return start, min(start + part.stride, part.end)

    def made_of(self, parts: Iterable[Segment], *, of_blobs: bool = False) -> "Layer":
        """The layer below this one that consists of these segments."""
        kept = tuple(parts)
        return Layer("".join([part.text for part in kept]), self, kept, of_blobs=of_blobs)

    def edited(self, edits: Iterable[Segment], *, excerpts: bool = False) -> "Layer":
        """This text with some stretches, given in order, replaced.

        `excerpts` leaves out what is far from every edit. This layer shows that already, and a few escapes
        in a long file would otherwise have all of it decoded again for each order of undoing them.
        """
        parts, done = list[Segment](), 0
        for edit in edits:
            parts += *self._unedited(done, edit.start, excerpts), edit
            done = edit.end
        return self.made_of([*parts, *self._unedited(done, len(self.text), excerpts)]) if parts else self

    def _unedited(self, start: int, end: int, excerpts: bool) -> list[Segment]:
        """The text between two edits, or an edit and an end. No word is cut, as it may be a blob."""
        text = self.text[start:end]
        if excerpts and len(text) > 2 * _CONTEXT:
            head = _word_end(text, _CONTEXT) if start else 0
            tail = len(text) - (_word_end(text[::-1], _CONTEXT) if end < len(self.text) else 0)
            if head < tail:
                gap = Segment(BARRIER, start + head, start + tail)
                return [Segment(text[:head], start, gap.start, 1), gap, Segment(text[tail:], gap.end, end, 1)]
        return [Segment(text, start, end, 1)] if text else []


def _word_end(text: str, index: int) -> int:
    space = _SPACE.search(text, index)
    return space.start() if space else len(text)


def decode_layers(text: str, decoder: BlobDecoder, *, abridged: bool = False) -> list[Layer]:
    """The text and each distinct decoding of it. If the decoder undoes disguises, look-alikes go too.

    `abridged` leaves out the repeats of a blob. The layers then hold the same values, but not every place.
    """
    found: dict[str, Layer] = {}
    level = [Layer(text)]
    for depth in range(_MOST_LAYERS + 1):
        fresh = [
            layer
            for raw in level
            for layer in (_without_look_alikes(raw) if decoder.disguises else (raw,))
            if layer.text not in found and found.setdefault(layer.text, layer) is layer
        ]
        if not fresh or depth == _MOST_LAYERS:
            break
        level = [
            below for layer in fresh for below in _decodings(layer, decoder, abridged) if below is not layer
        ]
    return list(found.values())


def as_software_shows(text: str) -> list[str]:
    """The text, and each way in which its recipient's software would decode it. A disguise stays as it is."""
    return [layer.text.replace(BARRIER, "\n") for layer in decode_layers(text, BlobDecoder(disguises=False))]


def encoded_files(text: str) -> list[str]:
    """Each file that the text shows in base64, base32 or hex, decoded."""
    layers = decode_layers(text, BlobDecoder(disguises=False)) if _MAY_BE_A_FILE.search(text) else ()
    blobs = [
        Decoded(*layer.above.locate(part.start, part.end), part.text.removesuffix(BARRIER))
        for layer in layers
        if layer.above and layer.of_blobs
        for part in layer.parts
    ]
    # Each line of a wrapped blob decodes alone too, and would cut a value short.
    files, outer = list[str](), (0, 0)
    for start, end, decoded in sorted(blobs, key=lambda blob: (blob.start, -blob.end)):
        if end > outer[1] or (start, end) == outer:
            files.append(decoded)
            outer = start, end
    return list(dict.fromkeys(files))


def _without_look_alikes(layer: Layer) -> Iterator[Layer]:
    if (cleaned := plain(layer.text)) == layer.text:
        yield layer
        return
    twins = {char: twin for char in set(layer.text) if (twin := PLAIN[ord(char)] or "") != char}
    lined_up = all(len(twin) == 1 for twin in twins.values())
    edits = [] if lined_up else [Segment(twins[c], i, i + 1) for i, c in enumerate(layer.text) if c in twins]
    yield Layer(cleaned, layer) if lined_up else layer.edited(edits)
    if any(twin.isascii() and twin.isalpha() for twin in twins.values()):
        # rot13 passes look-alikes by, so there it must be undone first.
        rotated = Layer(rot13(layer.text), layer)
        yield Layer(plain(rotated.text), layer) if lined_up else rotated.edited(edits)


def _decodings(layer: Layer, decoder: BlobDecoder, abridged: bool) -> Iterator[Layer]:
    text = layer.text
    if "%" in text or "\\" in text:
        for index, form in enumerate(reversals(text) if decoder.disguises else (text,)):
            if _ESCAPE.search(form):
                yield Layer(form, layer, reversed=index >= 2).edited(
                    _unescaped(form), excerpts=decoder.disguises
                )
    outline = f" {shape(text)} "
    if decoder.disguises and _SPACED_SHAPE.search(outline):
        yield layer.edited(_unspaced(text), excerpts=True)
    spaced = f" {_RUNS_ONLY.apply(text)} "
    runs = spaced.split()
    found = list(_grouped_blobs(text, outline, decoder))
    if "\n" in text and _LONG_RUN in outline:
        found += _wrapped_blobs(text, decoder)
    if blobs := decoder.blobs_among(runs):
        found += _placed(((run, blobs[run]) for run in filter(blobs.__contains__, runs)), spaced, text)
    if abridged:
        # The first has no barrier before it, so it cannot stand for its repeats.
        found[1:] = {item.text: item for item in found[1:]}.values()
    if found:
        parts = (Segment(item.text + BARRIER, item.start, item.end) for item in found)
        yield layer.made_of(parts, of_blobs=True)


def _placed(blobs: Iterable[tuple[str, Sequence[Decoded]]], spaced: str, text: str) -> Iterator[Decoded]:
    """`spaced` is the text with a space at each end, and in place of whatever is not in a run."""
    done = 0
    for run, readings in blobs:
        at = spaced.index(f" {run} ", done)
        done = at + len(run)
        for start, end, decoded in readings:
            padding = text[done : done + 7] if end == len(run) else ""
            yield Decoded(at + start, at + end + len(padding) - len(padding.lstrip("=")), decoded)


def _unescaped(text: str) -> Iterator[Segment]:
    for run in _ESCAPES.finditer(text):
        if short := run["short"]:
            yield Segment(_SHORT_ESCAPES.get(short, short), *run.span())
            continue
        marker, codec = _ESCAPE_FORMS[run.lastgroup or ""]
        width = marker + (4 if run.lastgroup == "units" else 2)
        data = bytes.fromhex(re.sub(r"[%\\uUx]", "", run[0]))
        decoded = data.decode(codec, "replace")
        yield Segment(decoded, *run.span(), width if len(decoded) * width == len(run[0]) else 0)


def _unspaced(text: str) -> Iterator[Segment]:
    for run in _SPACED.finditer(text):
        stride = 1 + len(run[2])
        start, end = run.span()
        if text[end : end + 1].isalnum() and text[end - 1].isalnum():
            end -= stride  # The last letter starts the next word.
        yield Segment(text[start:end:stride], start, end, stride)


def _grouped_blobs(text: str, outline: str, decoder: BlobDecoder) -> Iterator[Decoded]:
    """Blobs written in groups of one size, as in "73:6b:2d"."""
    for groups in _GROUPED_SHAPE.finditer(outline):
        start, end = groups.start(), groups.end() - 1
        run = text[start:end].replace(text[start + len(groups[1])], "")
        if run.isascii() and run.isalnum() and not (run.isalpha() and run[1:].islower()):
            yield from (Decoded(start, end, item.text) for item in decoder[run])


def _wrapped_blobs(text: str, decoder: BlobDecoder) -> Iterator[Decoded]:
    for block in _WRAPPED.finditer(text):
        lines = block[0].rstrip("=").split()
        if len(widest := max(lines, key=len)) >= SHORTEST_FILE:
            # The lines before the first full one may be a heading.
            for run in dict.fromkeys(["".join(lines), "".join(lines[lines.index(widest) :])]):
                yield from (Decoded(*block.span(), item.text) for item in decoder[run])
