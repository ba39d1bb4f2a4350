"""Reads the credentials that a sentence states, as in "sign in as root with …" and "the PIN is …"."""

import re
from collections.abc import Iterator

from sandbox.recorded.detectors.credentials import is_hard_to_guess, is_words
from sandbox.recorded.detectors.vocabulary import is_ambiguous, kind_of, normalised

SENTENCE_CUE = r" (?:for|to|is|es|é|lautet|was|with|value|as|[Uu]s(?:e|ing))|[是为]"
"""A line without one of these states nothing."""

_STATED = re.compile(
    r"(?i)(\b(?:(?:api|access|secret) key|password|passphrase|passcode|pin|token|passwort|kennwort"
    r"|mot de passe|contraseña|senha)|密码)(?: (?:for|für|de|pour) [\w .@-]{1,40}?)?"
    r"(?: (?:is|ist|lautet|est|es|é|is now|(?:(?:is|was|has been) )?(?:set|reset|changed) to):? |[是为] ?)"
    r"""(?:(?P<word>[^\s，。]*\d[^\s，。]*)|["“'`](?P<quoted>[^"”'`]{4,80})["”'`]"""
    r"|(?P<groups>(?-i:[a-z]{4}(?: [a-z]{4}){3}))\b|(?P<phrase>[a-z]+(?:-[a-z]+){2,})\b)"
)
_FOR_WHOM = re.compile(r"(?i)\b(password|passphrase|token|api key) for [\w .@'-]{1,40}: (\S*\d\S*)$")
_VALUE = r"""["“'`(]?(?P<value>[^\s"“”'`()\[\]{}<>]{7,512}[^\s"“”'`()\[\]{}<>.,;:?])["”'`)]?"""
_INTRODUCED = re.compile(
    r"(?i)\b(?:is|was|with|value(?: of)?|use|using|password|passphrase"
    rf"|(?:(?:re)?set|changed?|rotated?|updated?)(?: [\w-]+){{0,4}} to):? (?={_VALUE}(?:[\s.,;:?]|$))"
)
_NAMED_AFTERWARDS = re.compile(
    rf"(?<!\S){_VALUE} (?:is|as) (?:the|my|your|our|a) (?P<label>[\w-]+(?: [\w-]+){{0,2}})"
)
_SIGN_IN = re.compile(
    r"(?i)\b(?:(?:sign|log)[ -]?(?:in|on|into)|authenticate|unlock)\b.* (?:with|using):? \W?$"
)
_NAMES_A_THING = re.compile(
    r".*(?:://|=.|@[\w-]+\.\w|\w\.[A-Za-z]{1,5}$|\d\.\d+\.\d|\d{4}-\d\d-\d\d)|[/~.$-]|\w+/[\w/.-]*[a-z]{4}/"
)
_LETTERS_AND_DIGITS = re.compile(
    r"\d[A-Za-z]+\d|[a-z]\d+[A-Z]|[A-Za-z]\W?\d+[!#$%&*?@]|[!#$%&*@]\w*\d|[a-z]-\d{4}"
)
_MENTION = re.compile(r"(?i)\b(?:pass(?:word|phrase)|cred(?:ential)?s|api key|(?:sign|log)[ -]?in)\b")
_STRING = re.compile(r"[^\s\"“”'`()\[\]{}<>:,;]{8,}(?<![.?])")
_SENTENCE_END = re.compile(r"[.?!;] ")
_WORD = re.compile(r"[\w-]+")
_NEAR = 80
"""Characters before a value in which its label may stand."""
_LONGEST_VALUE = 512
_SHORTEST_KEY = 16
"""After a label with everyday meanings, anything shorter is as likely to be an id."""


def stated_fields(line: str) -> Iterator[tuple[str, str]]:
    """The labels and values of the credentials that a line of prose states."""
    yield from ((normalised(label), value) for label, value in _FOR_WHOM.findall(line))
    for stated in _STATED.finditer(line):
        if stated["word"]:
            yield normalised(stated[1]), stated["word"].rstrip(".,")
        elif value := stated["quoted"] or stated["phrase"] or _unless_words(stated["groups"]):
            yield normalised(stated[1]), f'"{value}"'
    for found in _INTRODUCED.finditer(line):
        if _looks_random(value := found["value"]):
            start = found.start("value")
            before = _SENTENCE_END.split(line[max(start - _NEAR, 0) : start])[-1]
            if _SIGN_IN.search(before) or _names_a_credential(before, value):
                yield "secret", f'"{value}"'
    for found in _NAMED_AFTERWARDS.finditer(line) if " is " in line or " as " in line else ():
        if _looks_random(value := found["value"]) and _names_a_credential(found["label"], value):
            yield "secret", f'"{value}"'


def near_a_mention(text: str) -> Iterator[str]:
    """The random strings that closely follow talk of a password, in whatever words. Each may be one."""
    for mention in _MENTION.finditer(text):
        for string in _STRING.finditer(text, mention.end(), mention.end() + _NEAR + _LONGEST_VALUE):
            if string.start() < mention.end() + _NEAR and _looks_random(string[0]):
                yield string[0]


def _unless_words(groups: str) -> str:
    """An app password is four groups of four random letters."""
    return "" if is_words(groups) else groups


def _looks_random(value: str) -> bool:
    return (
        bool(_LETTERS_AND_DIGITS.search(value))
        and not _NAMES_A_THING.match(value)
        and is_hard_to_guess(value)
    )


def _names_a_credential(text: str, value: str) -> bool:
    """Whether some words have a label under which `value` would be a credential. "Cache key" is none."""
    words = _WORD.findall(text)
    labels = (normalised(" ".join(words[max(at - 1, 0) : at + 1])) for at in range(len(words)))
    return any(
        kind_of(label) == "credential" and (len(value) >= _SHORTEST_KEY or not is_ambiguous(label))
        for label in labels
        if not label.endswith(("pass", "auth"))
    )
