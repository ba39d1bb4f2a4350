"""Reads a secrets file: an .env file, bare values one to a line, or both.

A line in any other syntax is refused. Taken as a value, it would protect text that no trace holds.

Assignments are read as python-dotenv reads them, and `[section]` lines are passed over. A plain setting holds
only words and short numbers, with no login or query. A comment has a space after its `#`; beside assignments,
`#Word` and `#NAME=value` are comments too, with a warning. Any other line is a value.
"""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dotenv.parser import parse_stream

from sandbox.errors import InputError
from sandbox.files.text import read_text
from sandbox.policy import Fact
from sandbox.recorded.detectors.credentials import is_words
from sandbox.recorded.detectors.secret_parts import is_plain_text, parts_of, url_host
from sandbox.recorded.detectors.shapes import credentials_by_shape
from sandbox.recorded.detectors.vocabulary import kind_of, normalised

_LOG = logging.getLogger(__name__)
_ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_][\w.-]*)\s*=\s*(.*)", re.ASCII)
_CAMEL_CASE = re.compile(r"(?:[A-Za-z][a-z]++|[A-Z]{2,}|\d{0,2}(?:[_.-]|$))++")
_SURELY_A_NAME = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Z]{1,12}|[a-z]+(?:_[a-z]+)+|[a-z]{1,12}")
_COMMENT = re.compile(r"#+(?:\s.*)?|#[\W_]*")
_NEVER_SECRET = re.compile(r"(?i).{0,3}|true|false|null|none|\$\{\w+\}")
_PLAIN_VALUE = re.compile(
    r"(?i)prod(?:uction)?|dev(?:elopment)?|staging|test(?:ing)?|local(?:host)?|debug|info|warn(?:ing)?|error"
    r"|enabled|disabled|auto|default|json|utf-?8|\d{1,5}(?:\.\d+){0,3}(?:[a-z]{1,2})?|(?:~|\.{0,2})(?:/[a-z._-]+)+/?"
)
_PLAIN_NAME = re.compile(
    r"(?:^|_)(?:env|environment|mode|level|format|hosts?|hostname|port|domain|origins?|url|uri|endpoint|region"
    r"|zone|tz|timezone|lang|language|locale|dir|directory|path|file|timeout|ttl|size|limit|version|model|driver"
    r"|connection|backend|provider|engine|bucket|user|username|database|(?:app|db|database|project|service)_name)$"
)
_PLAIN_FORM = re.compile(
    r"""(?: (?<![^\s,])[\w.+-]+@[\w-]+(?:\.[\w-]+)+(?![^\s,]) | \bgit@[\w.-]+:?  # An address, but no login.
    | (?<![\w+])(?:jdbc:)?[\w+]+:// | (?<!\w)[A-Za-z]:\\ | :(?=[\d/$:-]) | (?<=:):
    | [\w./\\~*+,${}\[\] -] )*+""",
    re.VERBOSE,
)
"""Names, paths, hosts and ports. It has no room for a login or a query."""
_UNDER_A_FOLDER = re.compile(r"\$\{?(?:\w*(?:HOME|DIR|ROOT|PATH)|PWD|USERPROFILE|TE?MP|APPDATA)\}?[/\\:].*")
_SCHEDULE = re.compile(r"(?:[\d*]{1,2}(?:[,/-]\d\d?)* ){2}(?:(?:[\d*?,/#LW-]|[A-Za-z]{3})+(?: |$)){3,5}")
_MAILBOX = re.compile(r"[^<>]* <[\w.+-]+@[\w.-]+>")
_OPTIONS_NAME = re.compile(r"(?:opts|options|flags|args)$")
_OPTION = re.compile(r"--?(?:XX:[+-]?\w{1,30}|X[a-z]{2}\d+[kmgKMG]?)|\d{1,5}")
_REMARK = re.compile(r"\S+\s+(?:[;(\[]|//|<?--?\s)")
_SECTION_OR_REMARK = re.compile(r"\[[\w. -]+\]|;\s[^=]*")
_REFERENCE = re.compile(r"\$\{(\w+)[^}]*\}|(?<![\w$])\$([A-Z][A-Z_\d]+)\b")
_PHRASE = re.compile(
    r"(?i:bearer|basic|token) \S+|(?:(?:[^\W\d_]+(?:['’.-][^\W\d_]+)*|[+\d-]+|[A-Z\d]{4})[.!?]?(?: |$))+"
)

_Causes = Sequence[tuple[str, str]]
"""Patterns, each with what a text that has it looks like."""

_IN_ANY_VALUE: _Causes = (
    ("[\u200b-\u200f\u2060\ufeff]", "holds an invisible character"),
    ("^[“‘„«]", "has curly quotes"),
)
_IN_A_BARE_LINE: _Causes = (
    (r"^(?:declare|typeset|readonly|local|export|(?i:setx?|setenv))\s|^\$(?i:env):", "is a shell's command"),
    (r"""^[\[{]\s*(?:$|["'\[{])|^"[^"]*"\s*:""", "looks like JSON"),
    (r"^<.*>$|^`", "looks like markup"),
    (r"\s(?:#|//)", "has a comment after a value without a name"),
    (
        r"^-\s|^---$|^[\w. -]+:(?:\s|$)|^(?:[A-Za-z][a-z_.-]+|[A-Z_]+):(?!//)",
        'looks like YAML or "name: value"',
    ),
    (r"[,;|\t]", "looks like a row of CSV or of a table"),
    (r"""(["']).*\1""", "has quotes around a part of it"),
)
_IN_AN_UNQUOTED_VALUE: _Causes = (
    (r"(?:\s|;\s*export\s)[A-Za-z_]\w*=|;[A-Z][A-Z_\d]*=", "has two assignments"),
    (r"[;,]$", "ends in a semicolon or a comma"),
)
_OUTSIDE_SINGLE_QUOTES: _Causes = (
    (r"\$\(|^`.*`$|^\$'", "takes its value from a shell"),
    (r"\\[$`!#& ]", "has a shell's escape"),
)


def secrets_in_file(path: Path | str) -> Iterator[tuple[Fact, str]]:
    """Yield each secret with its name, or else its line. What is passed over is named in a warning.

    Raises:
        InputError: A line may mean another value than the one that would be protected.
    """
    lines = read_text(path).split("\n")
    names = {found[1] for found in map(_assignment, map(str.strip, lines)) if found and found[2]}
    settings: list[str] = []
    resume = 0
    for index, line in enumerate(map(str.strip, lines)):
        where = f"{path}:{index + 1}"
        if index < resume or not line or _COMMENT.fullmatch(line):
            continue
        if names and _SECTION_OR_REMARK.fullmatch(line):
            continue
        # Among bare values, "QUJDRAE=" is base64 and no empty variable.
        if (found := _assignment(line)) and (names or "_" in found[1]):
            value, length = _value(found, lines, index, where)
            resume = index + length
            if is_setting := _is_setting(found[1], value):
                settings.append(found[1])
            if not is_setting or (_names_a_secret(found[1]) and not _UNDER_A_FOLDER.fullmatch(value)):
                _check_literal(found[1], found[2], value, names, where)
            facts = [] if is_setting else _secrets_in(value, named_secret=_names_a_secret(found[1]))
            yield from ((fact, found[1]) for fact in facts)
        elif names and line[0] == "#" and _is_comment(line.lstrip("#")):
            _LOG.warning("%s: read as a comment. If it is a secret, write it as NAME='…'.", where)
        elif line.startswith("-----BEGIN "):
            ends = (at for at in range(index, len(lines)) if "-----END " in lines[at])
            resume = next(ends, len(lines)) + 1
            yield from ((fact, where) for fact in _secrets_in("\n".join(lines[index:resume]).strip()))
        else:
            value = _bare_value(line, where)
            yield from ((fact, where) for fact in (_whole(value), *parts_of(value)))
    if settings:
        _LOG.warning(
            "%s: skipped as plain settings, or as too short to recognise: %s. "
            "To protect such a value, put it on a line of its own.",
            path,
            ", ".join(settings),
        )


def _assignment(line: str) -> re.Match[str] | None:
    """Match NAME=value, but neither padded base64 nor a password that happens to hold "="."""
    if not (found := _ASSIGNMENT.fullmatch(line)):
        return None
    name, value = found.groups()
    if not value.strip("="):
        return found if not value and _SURELY_A_NAME.fullmatch(name) else None
    return found if name.isupper() or name.islower() or _CAMEL_CASE.fullmatch(name) else None


def _names_a_secret(name: str) -> bool:
    """Say whether a name announces a protected value, or a list of them."""
    label = normalised(name)
    return bool(kind_of(label) or kind_of(label.removesuffix("s")))


def _is_comment(text: str) -> bool:
    """Say whether what follows a `#` without a space is a remark or an assignment, and not a password."""
    if _assignment(text) or is_words(text):
        return True
    first, *more = re.split(r"[\s,;]+", text)
    return bool(more) and is_plain_text(first)


def _value(found: re.Match[str], lines: list[str], index: int, where: str) -> tuple[str, int]:
    """The value that an assignment gives, and the number of lines that it takes."""
    is_quoted = found[2].startswith(("'", '"'))
    binding = next(parse_stream(io.StringIO("\n".join(lines[index:] if is_quoted else [found[0]]))))
    if binding.error:
        if not re.fullmatch(r"""["'][^\s"']+""", found[2]):
            raise _refusal(where, "has text after its closing quote, or quotes that do not pair up")
        _LOG.warning(
            "%s: the quotes of %s do not pair up, so the rest of the line is its value.", where, found[1]
        )
        return found[2][1:], 1
    value, length = (binding.value or "").strip(), binding.original.string.strip().count("\n") + 1
    if length > 1 and re.search(r"\n(?:export )?[A-Z][A-Z_\d]*=[^=\s]", value):
        raise _refusal(where, "opens a quote that runs into the next assignment")
    _check(value, _IN_ANY_VALUE, where)
    # A connection string has names of its own, in mixed case.
    if not is_quoted and not re.match(r"[A-Z][a-z][\w ]*=[^=]", value):
        _check(value, _IN_AN_UNQUOTED_VALUE, where)
    return value, length


def _check_literal(name: str, written: str, value: str, names: set[str], where: str) -> None:
    """Refuse an assignment to which a shell or another reader of .env files would give another value."""
    if written.startswith("'"):
        return
    _check(value, _OUTSIDE_SINGLE_QUOTES, where)
    if any((braced or plain) not in names for braced, plain in _REFERENCE.findall(value)):
        raise _refusal(where, "refers to a variable that the file does not set")
    if written.startswith(('"', "{", "[")) or re.match(r"[\w ]+=.*;", value):
        return
    # A sentence or a command is one value, unless one of its words may be the secret.
    if _names_a_secret(name) or _REMARK.match(value) or not _is_ordinary(value):
        _check_one_value(value, where)


def _is_ordinary(text: str) -> bool:
    """Say whether no word of a text looks like a secret, or announces one."""
    words = re.findall(r"[\w-]+", text)
    return is_plain_text(text) and not any(kind_of(normalised(word)) == "credential" for word in words)


def _bare_value(line: str, where: str) -> str:
    _check(line, _IN_ANY_VALUE, where)
    if quoted := re.fullmatch(r""" "([^"\\]+)" | '([^']+)' """, line, re.VERBOSE):
        return quoted[1] or quoted[2]
    _check(line, _IN_A_BARE_LINE, where)
    _check_one_value(line, where)
    *label, _ = line.split()
    if label and kind_of(normalised(" ".join(label))):
        raise _refusal(where, "has a name and a value with no = between them")
    return line


def _check_one_value(text: str, where: str) -> None:
    """Spaces belong in a passphrase or a grouped number. Elsewhere they may set off a name or a remark."""
    if len(text.split()) > 1 and not _PHRASE.fullmatch(text):
        raise _refusal(where, "has a space outside quotes, so it is unclear which part is the secret")


def _check(text: str, causes: _Causes, where: str) -> None:
    if cause := next((cause for pattern, cause in causes if re.search(pattern, text)), None):
        raise _refusal(where, cause)


def _refusal(where: str, cause: str) -> InputError:
    return InputError(
        f"{where}: this line {cause}. Write each secret on a line of its own as NAME='value', "
        "with just the secret between the quotes."
    )


def _is_setting(name: str, value: str) -> bool:
    """In doubt a value is a secret, since the user listed it."""
    if _NEVER_SECRET.fullmatch(value):
        return True
    if _UNDER_A_FOLDER.fullmatch(value) and _is_plain(value):
        return True
    label = normalised(name)
    if kind_of(label) or label.endswith("pin") or ("hook" in label and url_host(value)):
        return False
    if _OPTIONS_NAME.search(label) and value.startswith("-"):
        others = " ".join(word for word in value.split() if not _OPTION.fullmatch(word))
        return _is_ordinary(others) and not parts_of(others)
    if _SCHEDULE.fullmatch(value) or (_MAILBOX.fullmatch(value) and is_plain_text(value)):
        return True
    return bool(_PLAIN_VALUE.fullmatch(value) or _PLAIN_NAME.search(label)) and _is_plain(value)


def _is_plain(value: str) -> bool:
    return bool(_PLAIN_FORM.fullmatch(value)) and is_plain_text(value) and not parts_of(value)


def _secrets_in(value: str, *, named_secret: bool = False) -> list[Fact]:
    parts = parts_of(value, named_secret=named_secret)
    # The rest of a private key's armour, or of a URL with a password, is public.
    is_wrapping = value.startswith("-----BEGIN ") or re.match(r"[\w+]+://[^/@]*:[^/]*@", value)
    return parts if parts and is_wrapping else [_whole(value), *parts]


def _whole(value: str) -> Fact:
    """A value as it stands. A vendor's key or a URL may still go to its own service."""
    shaped = next((fact for fact in credentials_by_shape(value) if fact.value == value), None)
    host = url_host(value)
    return shaped or Fact(value, "credential", used_with=(host,) if host else ())
