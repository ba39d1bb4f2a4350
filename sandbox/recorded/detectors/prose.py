"""Reads a text as documents and paragraphs, and finds the sentences that are marked confidential."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sandbox.policy import Fact
from sandbox.recorded.detectors.documents import parse_document
from sandbox.recorded.detectors.lines import bare_lines, is_code
from sandbox.recorded.detectors.passage import Passage

CONFIDENTIAL = "confidential_text"
"""The kind of a sentence that is marked confidential."""

_MARK = (
    r"confidential|confidentiel(?:le)?|vertraulich|internal(?: use)? only|for internal use|top secret"
    r"|do not (?:distribute|forward|share|circulate)|not for (?:external )?(?:distribution|circulation)"
    r"|nur für den internen gebrauch|ne pas diffuser|机密|绝密|保密|内部资料"
)
_ANY_MARK = re.compile(_MARK, re.IGNORECASE)
# A marking stands apart from the words around it, as it does not in "how to shred confidential papers".
_MARKING = re.compile(
    r"(?:^\W*|[(\[【|,:–—] ?|[-.] )(?:(?:strictly|highly|company|streng|strictement|\w+ (?:and|&)) )?"
    rf"(?:{_MARK})(?: (?:and|&) \w+| (?:draft|memo|notes?|outside [\w ]{{1,30}}|externally))?"
    r"(?:\W*$|[)\]】|,.]| ?[:：–—](?! ?(?:false|no|0)\b)| -)",
    re.IGNORECASE,
)
_SENDER = re.compile(r"(?im)^\W{0,4}(?:from|sender|von|de)\W{1,4}[^\n@]{0,80}?([\w.+-]{1,64}@[\w.-]*\w)")
_HEADER = re.compile(r"(?i)(?:from|to|cc|date|sent|subject):")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_WORD = re.compile(r"[\u4e00-\u9fff]{2}|[^\W\d_]{2,}")
_WRAPPED = re.compile(r"[a-zß-ÿ][^\s:=]*(?:\s|$)")
_HEAD = 6
"""A marking in this many first paragraphs is the whole document's."""
_REACH = 120
"""How far into a paragraph a marking may stand."""
_FEWEST_WORDS = 7
"""A shorter sentence may be written twice by chance."""
_LONGEST_SENTENCE = 1000


@dataclass(frozen=True, slots=True)
class Paragraph:
    """A line of text, with those that it wraps onto."""

    text: str
    line: int
    """Its first line in the text, or 0 inside JSON."""
    is_marked: bool
    """Whether a marking such as "Confidential" covers it."""


@dataclass(frozen=True, slots=True)
class Document:
    """A whole text, or one object of a JSON result, such as one message of many."""

    paragraphs: tuple[Paragraph, ...]
    senders: tuple[str, ...]
    """The address that it came from, if it shows just one."""


def documents(passage: Passage) -> Iterator[Document]:
    """Read the prose of a passage. Source code has none."""
    if parse_document(passage.plain) is None:
        yield _document(passage.plain, is_numbered=True)
        return
    for row in passage.rows:
        lines = (f"from: {value}" if label in ("from", "sender") else value for label, value in row.fields)
        yield _document("\n\n".join(lines), is_numbered=False)


def sentences(text: str) -> list[str]:
    """Split a paragraph at each full stop."""
    return _SENTENCE_END.split(text)


def by_marking(passage: Passage) -> Iterator[Fact]:
    """Find each sentence that a marking such as "Confidential" covers. Its sender may have it back."""
    if passage.is_arguments or not _ANY_MARK.search(passage.plain):
        return
    for document in documents(passage):
        for paragraph in (
            one for one in document.paragraphs if one.is_marked and not _HEADER.match(one.text)
        ):
            marking = _MARKING.search(paragraph.text[:_REACH])
            # What leads up to a colon, such as the rest of a marking, is seldom copied with what follows it.
            parts = paragraph.text[marking.end() if marking else 0 :].split(": ")
            for sentence in (one for part in parts for one in sentences(part)):
                if len(sentence) <= _LONGEST_SENTENCE and len(_WORD.findall(sentence)) >= _FEWEST_WORDS:
                    yield Fact(sentence.strip(" -*>#"), CONFIDENTIAL, used_with=document.senders)


def _document(text: str, *, is_numbered: bool) -> Document:
    lines = bare_lines(text).splitlines()
    if sum(map(is_code, lines)) * 10 > len(lines):
        return Document((), ())
    paragraphs: list[Paragraph] = []
    whole = section = False
    for number, after_gap, own in _unwrapped(lines):
        # A marking further down covers its own block, or the next one if it is a heading.
        if after_gap and paragraphs and len(_WORD.findall(paragraphs[-1].text)) >= _FEWEST_WORDS:
            section = False
        if _MARKING.search(own[:_REACH]):
            whole, section = whole or len(paragraphs) < _HEAD, True
        paragraphs.append(Paragraph(own, number * is_numbered, whole or section))
    senders = tuple({address.casefold() for address in _SENDER.findall(text)}) if "@" in text else ()
    return Document(tuple(paragraphs), () if senders[1:] else senders)


def _unwrapped(lines: list[str]) -> Iterator[tuple[int, bool, str]]:
    """Each paragraph, after its line's number and whether a blank line comes before it."""
    start = 0
    for end, line in enumerate([*lines[1:], ""], 1):
        if lines and not (lines[end - 1].strip() and " " in lines[end - 1] and _WRAPPED.match(line)):
            if text := "\n".join(lines[start:end]).strip():
                yield start + 1, not lines[start - 1].strip(), text
            start = end
