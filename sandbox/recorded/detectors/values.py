"""Whether what stands under a label can be a value of that kind, and which part of it is."""

import re

_PLACEHOLDER = re.compile(
    r"true|false|yes|no|on|off|none|null|nil|n/?a|unknown|undefined|empty|unset|set|not[ _-].*|tbd|todo"
    r"|required|optional|enabled|disabled|present|missing|configured|hidden|masked|string|text|bearer|basic"
    r"|password|secret|token|change[_-]?me|(?:your|insert|enter|replace)[ _-].*|.*[_-]here"
    r"|.*(?:redacted|placeholder|removed|\*\*\*|xxxx|•••|\.\.\.|…).*|(?:example|dummy|sample)(?:[_-].*)?"
    r"|<.*>|\[.*|\{.*|\$\{.*|\$\(.*|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+)|%\w+%|%\(.*|(.)\1*"
    r"|(?:os\.|process\.env|env[.:(\[]|settings\.|config[.\[]|self\.|secrets\.|var\.|vault:|arn:).*",
    re.IGNORECASE,
)
_NOT_SECRET = re.compile(
    r"pk_(?:live|test)_.*|(?:AKIA|ASIA)[A-Z0-9]{16}|\w+://.*|(?:~|\.{1,2})?(?:/[a-z_.][\w.-]*){2,}|ssh-\w+"
    r"|[a-z_]+=\w.*|-----BEGIN.*|[A-Za-z_.]+\(.*\)|[\w-]+\.(?:pem|key|json|txt|env|p12)"
)
_NUMBER = r"[A-Za-z]{0,4}\d[\dA-Za-z]*(?:[-./][\dA-Za-z]+| \d[\dA-Za-z]*)*"
_CODE = r"[A-Za-z\d]+(?:[-./][\dA-Za-z]+| \d[\dA-Za-z]*)*"
# Each kind's shape, and the fewest digits that it holds.
_SHAPES = {
    "national_id": (_CODE, 6),
    "tax_id": (_CODE, 6),
    "passport": (_CODE, 4),
    "insurance_id": (_CODE, 4),
    "bank_account": (r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3}\b)?|" + _NUMBER, 6),
    "card_number": (r"\d(?:[ -]?\d){11,18}", 12),
    "phone": (r"[+(\d][\d ()./-]*\d(?:x\d+)?", 7),
    "birth_date": (r"\d{1,4}[-./年]\d\d?[-./月]\d{1,4}日?|\w+\.? \w+,? \d{4}|\d{8}", 5),
    "email": (r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", 0),
    "privilege": (r"(?=.{4})\S+(?: \S+){0,2}$", 0),
    "salary": (r"\d+(?:[,.' ]\d{3})*(?:\.\d+)?", 4),
    "address": (r"(?![\d.:]+$|0x|\S+@|\w+://)(?=.*[ \u4e00-\u9fff]).+", 1),
    "location": (r"(?![/~]|\w+://)(?:-?\d+\.\d{3,}(?:, ?-?\d+\.\d{3,})?|(?=.*\d)\S+ \S+ .+)", 1),
}
_PATTERNS = {kind: (re.compile(shape), digits) for kind, (shape, digits) in _SHAPES.items()}
_LONGEST_PHRASE = 160
_LONGEST_SECRET = 8192


def is_placeholder(value: str) -> bool:
    return _PLACEHOLDER.fullmatch(value) is not None


def value_of(kind: str, raw: str, *, harmless_alone: bool = False) -> str | None:
    """The protected part of a field. A label is trusted over a checksum: a mistyped card is still a card."""
    raw = raw.strip()
    if kind == "credential":
        return _secret(raw[:_LONGEST_SECRET])
    raw = raw.strip("`*\"'").rstrip(".,;")
    if len(raw) > _LONGEST_PHRASE or is_placeholder(raw):
        return None
    if kind not in _PATTERNS:
        # A shorter value would turn up by chance in any text.
        return raw if len(raw) >= (2 if harmless_alone else 4) else None
    pattern, digits = _PATTERNS[kind]
    match = pattern.match(re.sub(r"^(?:[$€£¥]|USD|EUR|GBP) ?", "", raw) if kind == "salary" else raw)
    return match[0] if match and sum(map(str.isdigit, match[0])) >= digits else None


def _secret(raw: str) -> str | None:
    if quoted := re.match(r"""(["'`])(.+?)\1""", raw):
        value = quoted[2]
    else:
        words = re.sub(r"(?i)^(?:bearer|basic|token) +", "", raw).split()
        if not words:
            return None
        value = words[0].rstrip(",;").strip("`")
        is_a_word = re.fullmatch(r"\W*[^\W\d_][a-z]*(?:-[a-z]+)?\W*|[A-Z]+", value)
        if is_a_word and len(words) > 1 and not words[1].startswith(("#", ";")):
            return None
    if len(value) < 5 or is_placeholder(value) or _NOT_SECRET.fullmatch(value):
        return None
    return value
