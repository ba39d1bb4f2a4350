"""Tells a credential from what else stands under its label: code, a name, a placeholder or prose."""

import base64
import re
from urllib.parse import unquote

from sandbox.recorded.detectors.vocabulary import (
    is_ambiguous,
    mentions_a_password,
    names_a_password,
    names_a_pin,
    names_a_public_string,
)

_SHORTEST = 5
_PIN = re.compile(r"\d{4,8}")
_SHORTEST_DECODED = 8
"""Fewer bytes are printable by chance too often."""
_LONGEST = 8192
_PLACEHOLDER = re.compile(
    r"true|false|yes|no|on|off|none|null|nil|n/?a|unknown|undefined|empty|unset|set|not[ _-].*|tbd|todo"
    r"|required|optional|enabled|disabled|present|missing|configured|hidden|masked|string|text|bearer|basic"
    r"|oauth[12]?|saml2?"
    r"|invalid|expired|valid|default|boolean|integer|number|object|varchar|secretstr|pass|passwd|pwd"
    r"|password|secret|token|change[_-]?me|(?:your|insert|enter|replace)[ _-].*|.*[_-]here"
    r"|.*(?:redacted|placeholder|removed|\*\*\*|xxxx|•••|\.\.\.|…).*|(?:example|dummy|sample)(?:[_-].*)?"
    r"|(?:test|fake|mock|dummy)(?:[_-]?(?:api|auth|access|user))?[_-]?(?:pass|pwd|key|token|secret).{0,12}"
    r"|<.*>|\[.*|\{.*|\$\{.*|\$\(.*|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+)|%\w+%|%\(.*|(.)\1*"
    r"|(?:os\.|process\.env|env[.:(\[]|settings\.|config[.\[]|self\.|secrets\.|var\.|vault:|arn:).*",
    re.IGNORECASE,
)
_NOT_SECRET = re.compile(
    r"pk_(?:live|test)_.*|(?:AKIA|ASIA)[A-Z0-9]{16}|\w+://.*|(?:~|\.{1,2})?(?:/[a-z_.][\w.-]*){2,}|ssh-\w+"
    r"|[a-z_]+=[\w\"'].*|.*%[sd](?![A-Za-z\d]).*%[sd].*|-----BEGIN.*|[\w./-]+\.(?:pem|key|json|txt|env|p12|ya?ml|py|crt)|#[\da-fA-F]{6}"
    r"|__\w+__.*|.*(?:\(\?[P:i]|\\[wdsS][+*]|\][+*]\)|\{[a-z_]*\}).*|![A-Za-z]+(?: .*)?|[*&][a-z_-]+"
    r"|[~^<>=v]{0,2}\d{1,3}(?:\.(?:\d{1,3}|x)){2}(?:-[a-z]+[.\d]*)?",
    re.DOTALL,
)
_WORDS = re.compile(
    r"(?:[A-Z]?[a-z]{2,18}+|[A-Z]{2,18}(?![a-z])|(?<![A-Za-z])[A-Za-z](?![A-Za-z])|[_./: -])++"
)
_EXPRESSION = re.compile(
    r"[(*&!]*(?:[a-z_][a-z_\d]*(?:\.|->|::))*[A-Za-z_]{2,}(?:\(.*[(),]|[(\[]|\([a-z_\"'].*|\[[A-Za-z_\"'].*"
    r"|<[A-Za-z]+.*)|\(?[A-Za-z_]+(?:(?:\.|->|::)[A-Za-z_]{2,}\d{0,3})+[)\]}]*|\(?[A-Za-z_]+[)\]}]+:?|\([a-z_]+"
)
_ABOUT_SECRETS = re.compile(r"(?i)key|token|secret|passw|credential|auth")
_DEFAULT = re.compile(r"""["']?\$\{[\w.-]+:[-=]?([^{}?][^{}]*)\}""")
_QUOTED = re.compile(r"""(["'`])((?:\\.|(?!\1).)*+)\1""", re.DOTALL)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +(?=\S+$)|bearer +")
_REMARK = re.compile(r"\s+(?:[#;(|–—]|//|- )|[,;.] ")
_PROSE = re.compile(
    r"(?i)\b(?:the|an?|is|are|was|be|in|for|to|of|and|or|at|on|by|with|from|must|should|will|please|see|ask|not"
    r"|no|if|has|this|your|same|der|die|das|ist|und|im|bitte|siehe|le|la|est|et|dans|voir|pour|el|en)\b"
)
_STOCK = re.compile(
    r"(?i)p[a@4][s$5]{2}(?:w[o0]r?d)?|s[e3]cr[e3]t|token|key|api|test|dummy|fake|mock|demo|sample|local|dev"
    r"|admin|root|user|change|qwerty|abc(?:d(?:ef?)?)?|0?123(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?"
)
_CHOICE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\s_.A-Za-z\d-]")
"""A word, a number or a symbol: one of the choices that make up a password."""
_ONE_STRING = re.compile(r"[\w!#$%^&*+/~?-]{12,256}={0,2}", re.ASCII)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{24,}")
_COMMIT = 40
_RUN = re.compile(r"[A-Z]?[a-z]{3,}|[a-z]+|[A-Z]+|\d+")


def is_random_key(label: str, value: str) -> bool:
    """Whether a value has the form of a generated key or password, and its label does not explain it.

    It mixes both cases in short runs. A hash, a UUID and an order number have one case, and words long runs.
    """
    if not _ONE_STRING.fullmatch(value) or value in (value.lower(), value.upper()) or is_words(value):
        return False
    runs = _RUN.findall(value)
    is_mixed = sum(map(len, runs)) < 3 * len(runs) and 3 * sum(len(run) > 3 for run in runs) < len(runs)
    return is_mixed and not (
        names_a_public_string(label) or is_placeholder(value) or _NOT_SECRET.match(value)
    )


def may_be_a_key(label: str, value: str) -> bool:
    """Whether a value is a random key, or hex that could as well be a hash. A commit's length is none."""
    is_hex = len(value) != _COMMIT and _HEX.fullmatch(value) and not names_a_public_string(label)
    return bool(is_hex) or is_random_key(label, value)


def is_hard_to_guess(value: str) -> bool:
    """Whether two people would not both think of `value`, as they do of `admin123` and `test-secret-key`."""
    rest = _STOCK.sub(" ", unquote(value))
    if len(value) < 8 or "example" in value.lower():
        return False
    return len(_CHOICE.findall(rest)) >= 3 or (len(rest) >= 12 and not is_words(rest))


def is_placeholder(value: str) -> bool:
    """Whether `value` only stands in for a real one, as `<your key>` and `changeme` do."""
    return _PLACEHOLDER.fullmatch(value) is not None


def is_words(value: str) -> bool:
    """Whether `value` is made of words alone, as `Content-Length` and `cleaned_data` are."""
    if not _WORDS.fullmatch(value):
        return False
    letters = sum(map(str.isalpha, value))
    return letters < 12 or 5 * len(re.findall("(?i)[aeiouy]", value)) >= letters


def credentials_in(label: str, raw: str) -> list[str]:
    """The credential in a field's raw value. There are two where it is unclear whether a remark follows."""
    raw = raw.strip()[:_LONGEST]
    if default := _DEFAULT.match(raw):
        raw = default[1]
    quoted = _QUOTED.match(raw)
    value = quoted[2].strip() if quoted else raw
    if scheme := _SCHEME.match(value):
        value = value[scheme.end() :]
    if " " in value and mentions_a_password(value) and re.fullmatch(r"(?:[^\W\d_]|[ '’])+[?:.]?", value):
        return []  # A form's caption, such as "Forgot password?".
    if not quoted or (quoted[1] == "`" and " " not in value):
        values = [each for each in _unquoted(label, value) if not _EXPRESSION.fullmatch(each)]
    elif " " in value and (not names_a_password(label) or _is_sentence(value)):
        values = [value] if not is_ambiguous(label) and not _PROSE.search(value) else []
    else:
        values = [value]
    return [each for each in map(_decoded, values) if _could_be_secret(label, each)]


def _decoded(value: str) -> str:
    """The password in a value that is base64, as in a Kubernetes secret or a Basic header."""
    try:
        text = base64.b64decode(value, validate=True).decode("ascii").rstrip("\n")
    except ValueError:
        return value
    if len(text) < _SHORTEST_DECODED or not text.isprintable():
        return value
    user, _, password = text.partition(":")
    if is_words(user) and is_placeholder(password or user):
        return ""
    secret = password or user  # Some services take a key in the user's place.
    return value if len(secret) < _SHORTEST or is_words(secret) or _NOT_SECRET.fullmatch(secret) else secret


def _is_sentence(value: str) -> bool:
    return bool(_PROSE.search(value) and (value.endswith((".", ":")) or _ABOUT_SECRETS.search(value)))


def _unquoted(label: str, value: str) -> list[str]:
    if "\n" in value and " " not in value:
        return [value]
    words = _REMARK.split(value, maxsplit=1)[0].split()
    if not words:
        return []
    first = words[0].rstrip(",;").strip("`")
    is_a_word = re.fullmatch(r"\W*[^\W\d_][a-z\xdf-\xffа-я]*(?:-[a-z]+)?\W*|[A-Z]+", first) or is_words(first)
    if len(words) == 1:
        return [] if is_a_word and re.match(r"[,;.]? [^#;/]", value[len(words[0]) :]) else [first]
    phrase = " ".join(words)
    is_phrase = (
        names_a_password(label)
        and all(re.fullmatch(r"\w[\w!?$*+-]*", word) for word in words[1:])
        and not _PROSE.search(phrase)
        and not _ABOUT_SECRETS.search(phrase)
        and (len(words) > 2 or not is_words(phrase))
    )
    # As in `PGPASSWORD=Xk29fq psql shop`, the first word may be all of it.
    alone = [first] if not is_a_word and (len(first) > _SHORTEST or not is_phrase) else []
    return [phrase, *alone] if is_phrase else alone


def _could_be_secret(label: str, value: str) -> bool:
    if is_placeholder(value) or _NOT_SECRET.fullmatch(value):
        return False
    if names_a_pin(label):
        # In India, a PIN code of six digits is a postcode.
        return bool(_PIN.fullmatch(value)) and not (label.endswith("pin_code") and len(value) == 6)
    if len(value) < _SHORTEST:
        is_clear = names_a_password(label) and value.isalnum() and not is_words(value)
        return is_clear and len(value) == _SHORTEST - 1
    if is_ambiguous(label):
        is_identifier = re.fullmatch(
            r"(?:[a-z]+\d{0,3}[a-z]?_)+[a-z]+\d{0,3}|[-+]?\d+[.e][-+\de]+|\W+", value
        )
        return not is_words(value) and not is_identifier
    if not is_words(value):
        return True
    # `DB_PASSWORD` and `shop-db-secret` name a secret. People do choose passwords like the second.
    is_name = _ABOUT_SECRETS.search(value) and re.search(
        "[_./]" if names_a_password(label) else "[_./ -]", value
    )
    return not is_name and value.lower() not in label.split("_")
