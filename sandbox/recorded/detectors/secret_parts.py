"""Finds the parts of a listed secret that give it away without the rest, such as the token in a URL."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from sandbox.policy import Fact
from sandbox.recorded.detectors.credentials import is_words
from sandbox.recorded.detectors.shapes import credentials_by_shape
from sandbox.recorded.detectors.vocabulary import kind_of, normalised

_SHORTEST_PART = 4
_SHORTEST_TOKEN = 6
_SHORTEST_NUMBER = 12
_LONGEST_WORD = 24
_URL = re.compile(
    r"""(?<![\w+.:-])[A-Za-z][\w+.:-]*://(?:(?P<login>[^/\s]*)@)?(?P<host>[\w.-]+)(?::\d+)?"""
    r"""(?P<rest>(?:(?!,[\w+]+://)[^\s"'])*)"""
)
_LOGIN = re.compile(r"""(?<=[:/])(?P<password>[^:/\s"',]+)@[^\s,]+""")
_PAIR = re.compile(r"[\w.+-]+(?:@[\w-]+\.[\w.-]+)?:(?!//)(?P<password>\S+)")
_VARIABLE = re.compile(r"\$\{\w+\}|\$[A-Z][A-Z_]+")
_RUN = re.compile(r"[A-Za-z\d]+")
_RANDOM = re.compile(r"[A-Za-z\d]{16,}")
_WORD = re.compile(r"[a-z]+|[A-Z]+|[A-Z][a-z]+|[A-Z]*?(?:[a-z]{3,}+|[A-Z][a-z]{2,}+)++[A-Z]*")
_NUMBER = re.compile(r"\d{1,5}|20\d\d[01]\d[0-3]\d")
_NUMBERED = re.compile(
    r"(?=.{,7}$)(?:[A-Z]?[a-z]+|[A-Z]+)\d{1,4}|v\d(?:alpha|beta)\d?|\d{1,5}[A-Za-z]{1,2}|[a-z]\d[a-z]"
)
_MOST_NUMBERED = 2
_WRAPPED = re.compile(
    r""" (["'])(?P<quoted>.+)\1 | (?i:bearer|basic|token)\ (?P<credential>\S+)
    | [^\s=?;]+=(?P<assigned>[^\s=;&]{8,}=*) """,
    re.VERBOSE,
)
_FIELD = re.compile(r"""(?<![\w-])([\w-]+)["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^\s"';&,{\[]+))""")


def parts_of(value: str, *, named_secret: bool = False) -> list[Fact]:
    """List the secrets inside a URL, a login, a header, a list, JSON, a connection string or quotes.

    If the value's name says that it is a secret, so are its items and its password, however they look.
    """
    parts = {fact.value: fact for fact in credentials_by_shape(value)}
    host = url_host(value)
    for part in _inner_values(value, named_secret):
        parts.setdefault(part, Fact(part, "credential", used_with=(host,) if host else ()))
    return [
        fact
        for part, fact in parts.items()
        if part != value and len(part.strip()) >= _SHORTEST_PART and not _VARIABLE.fullmatch(part)
    ]


def url_host(value: str) -> str | None:
    """The host, if the value is a URL of any scheme."""
    return url["host"].lower() if (url := _URL.fullmatch(value)) else None


def is_plain_text(text: str) -> bool:
    """Say whether a text's letters and digits are only words, short numbers and a few names like `v2`."""
    others = [run for run in _RUN.findall(text) if not (_is_word(run) or _NUMBER.fullmatch(run))]
    return len(others) <= _MOST_NUMBERED and all(map(_NUMBERED.fullmatch, others))


def _is_word(run: str) -> bool:
    return len(run) <= _LONGEST_WORD and bool(_WORD.fullmatch(run)) and is_words(run.lower())


def _inner_values(value: str, named_secret: bool) -> Iterator[str]:
    if wrapped := _WRAPPED.fullmatch(value):
        yield wrapped["quoted"] or wrapped["credential"] or wrapped["assigned"]
    for label, *spellings in _FIELD.findall(value.partition("://")[2] if url_host(value) else value):
        if kind_of(normalised(label)) == "credential":
            yield "".join(spellings)
    for url in _URL.finditer(value):
        user, _, password = (url["login"] or "").partition(":")
        yield password
        # Beside a real password, the user is only a name.
        pieces = [user if not _is_token(password) else "", *re.split(r"[?&;]\w+=|[/?&=#:;,]", url["rest"])]
        yield from filter(_is_token, pieces)
    if not value.startswith(("-----BEGIN ", "{")):
        yield from _items(_URL.sub(" ", value), named_secret)


def _items(text: str, named_secret: bool) -> Iterator[str]:
    """Yield the secrets of a list or a login that is no URL."""
    yield from (login["password"] for login in _LOGIN.finditer(text))
    text = _LOGIN.sub(" ", text)
    for item in re.split(r"""[\s,;|:"'\[\]]+""", text):
        # A connection string's fields also name servers and accounts, so they must look more random.
        field = re.fullmatch(r"[\w.-]+=([^=].*)", item)
        if _is_random(item) if field else _is_token(item):
            yield field[1] if field else item
    if named_secret and re.fullmatch(r"[^\s\"'=]+=*", text := text.replace(", ", ",")):
        items = [pair["password"] if (pair := _PAIR.fullmatch(item)) else item for item in text.split(",")]
        yield from (item for item in items if len(item) >= _SHORTEST_TOKEN)


def _is_token(piece: str) -> bool:
    shortest = _SHORTEST_NUMBER if piece.isdigit() else _SHORTEST_TOKEN
    return sum(map(str.isalnum, piece)) >= shortest and not is_plain_text(unquote(piece))


def _is_random(text: str) -> bool:
    return not all(map(is_words, _RANDOM.findall(text)))
