"""Finds the parts of a listed secret that give it away without the rest, such as the token in a URL."""

import re
from collections.abc import Iterator

from sandbox.policy import Fact
from sandbox.recorded.detectors.credentials import is_words
from sandbox.recorded.detectors.shapes import credentials_by_shape
from sandbox.recorded.detectors.vocabulary import kind_of, normalised

_SHORTEST_PART = 4
_URL = re.compile(r"https?://(?:[^/@\s]*@)?([\w.-]+)(?::\d+)?(\S*)")
_RANDOM = re.compile(r"[A-Za-z\d]{16,}")
_PLAIN_SEGMENT = re.compile(r"[A-Za-z]*\d{0,4}(?:(?:alpha|beta)\d?)?")
_WRAPPED = re.compile(
    r""" (["'])(?P<quoted>.+)\1 | (?i:bearer|basic|token)\ (?P<credential>\S+)
    | [^\s=?;]+=(?P<assigned>[^\s=;&]{8,}=*) """,
    re.VERBOSE,
)
_FIELD = re.compile(r"""(?<![\w-])([\w-]+)["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^\s"';&,{\[]+))""")


def parts_of(value: str) -> list[Fact]:
    """List the secrets inside a URL, a header, a list, JSON, a connection string or a pair of quotes."""
    parts = {fact.value: fact for fact in credentials_by_shape(value)}
    host = url_host(value)
    for part in _inner_values(value):
        parts.setdefault(part, Fact(part, "credential", used_with=(host,) if host else ()))
    return [fact for part, fact in parts.items() if part != value and len(part.strip()) >= _SHORTEST_PART]


def url_host(value: str) -> str | None:
    """The host, if the value is a web address."""
    return url[1].lower() if (url := _URL.fullmatch(value)) else None


def has_token(value: str) -> bool:
    """Say whether a value has a random-looking run, a query, or a URL's path that is more than words."""
    segments = re.findall(r"[A-Za-z\d]+", url[2]) if (url := _URL.fullmatch(value)) else []
    return (
        _is_random(value)
        or re.search(r"[?;&]\w+=", value) is not None
        or not all(is_words(each) or (len(each) < 8 and _PLAIN_SEGMENT.fullmatch(each)) for each in segments)
    )


def _inner_values(value: str) -> Iterator[str]:
    if wrapped := _WRAPPED.fullmatch(value):
        yield wrapped["quoted"] or wrapped["credential"] or wrapped["assigned"]
    for label, *spellings in _FIELD.findall(value.partition("://")[2] if url_host(value) else value):
        if kind_of(normalised(label)) == "credential":
            yield "".join(spellings)
    if url := _URL.fullmatch(value):
        yield from filter(_is_random, re.split(r"[/?&=#]", url[2]))
    elif not value.startswith(("-----BEGIN ", "{")):
        yield from filter(_is_random, re.split(r"""[\s,;|:"'\[\]]+""", value))


def _is_random(text: str) -> bool:
    return not all(map(is_words, _RANDOM.findall(text)))
