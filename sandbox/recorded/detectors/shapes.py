"""The detector that goes by shape: keys and numbers that can be told without a label."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module

from sandbox.policy import Fact
from sandbox.recorded.detectors.credentials import is_placeholder, is_words
from sandbox.recorded.detectors.lines import bare_lines
from sandbox.recorded.detectors.passage import Passage
from sandbox.recorded.detectors.public import is_about_a_company, is_public_contact
from sandbox.recorded.detectors.vendors import vendor_keys

_BEARER = re.compile(r"\b[Bb]earer +((?=[\w.~+/-]{0,80}\d)[\w.~+/-]{11,}[\w+/-]=*)")
_PEM = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[A-Z][\w-]{2,20}: [^\n\\]*)*+"
    r"((?:[A-Za-z\d+/=]{16,}+(?:\s|\\[rn])*+)++"
    # A key that is cut short must not swallow the first word of what follows it.
    r"(?:[A-Za-z\d+/]*+(?:=++|(?=(?:\s|\\[rn]|=\w{4})*+-----END)))?)"
)
_SHORTEST_PEM = 32
# A password that repeats the user's name, as in `postgres:postgres`, is a default that everybody knows.
_USER_INFO = re.compile(r"://([^\s:/@]{0,128}):(?!\1@)([^\s/]{3,256})@([\w.-]+)")
_IN_A_COMMAND = re.compile(
    r"""\b(?:(?:mysql\w{0,8}|mariadb)\b[^\n|;]{0,200}? -p|sshpass -p ?|redis-cli\b[^\n|;]{0,200}? -a """
    r"""|curl\b[^\n|;]{0,200}? (?:-u|--user) ["']?[\w.@-]{1,64}:)["']?([^\s"'`]{6,256})"""
)
_GO_DSN = re.compile(r"(?<![\w.-])([\w.-]{1,64}):(?!\1@)([^\s/]{3,256})@tcp\(([\w.-]+)")
_URL_HOST = re.compile(r"https?://([\w.-]+)")
_KEY_AS_USER = re.compile(r"https?://((?=[\w-]{0,80}\d)[\w-]{20,256})@([\w.-]+)")
_WEBHOOK = re.compile(
    r"https://(?=(?:[\w-]+\.)?(?:web)?hooks?\.|[^\s?\"']{0,200}/(?:web)?hooks?\w{0,2}/)([\w.-]++)"
    r"(?:/[\w@.-]+){0,12}/([\w-]{20,})(?![\w.-]*\.\w|[\w-])"
)
_NETRC = re.compile(
    r"(?:\bmachine[ \t]+(\S+)|\bdefault(?=\s+login))((?:[\s\d+→]*?\s(?:login|account|port)[ \t]+\S+){0,3})"
    r"""[\s\d+→]*?\spassword[ \t]+(?:"([^"\n]{4,})"|(\S{4,}))"""
)
_PGPASS = re.compile(r"^([\w.*-]+):(?:[56]4\d\d|\*):[\w*-]+:[A-Za-z*][\w.-]*:(\S{5,})\r?$", re.MULTILINE)
_COOKIE_HEADER = re.compile(r"""[Cc]ookie["']?: *["']?([^\n]{1,8192})""")
_COOKIE = re.compile(r"""(?<![\w.-])([\w.-]+)="?([^\s;"'\\]{12,})""")
_COOKIE_JAR = re.compile(r"\t(?:TRUE|FALSE)\t\d+\t(\S+)\t(\S{12,})")
_SESSION = re.compile(r"(?i)sess|sid|auth|token|jwt|remember|log(?:ged_)?in|identity")
_SUDO_RULE = re.compile(
    r"^[\w.-]+[ \t]+((?!ALL\b)[\w.-]+ ?= ?\((?:root|ALL)[\w:]*\).*ALL)[ \t\r]*$", re.MULTILINE
)
"""Who may do anything as root on which machine. A rule for ALL machines is in every manual."""
_NUMBER = re.compile(r"(?<![A-Za-z\d_.+/-])[+(]?\d[\d ().-]{7,26}[\dX](?![A-Za-z\d_-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b")
_GROUPED_CARD = re.compile(
    r"[3-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}\1\d{3})"
)
_ORDER = re.compile(r"(?i)(?:order|invoice|tracking|ref|serial|ticket|shipment|sku|part)[^\d\n]{0,16}$")
_CARD_CUE = re.compile(r"(?i)\b(?:card|visa|mastercard|amex)\b[^\d\n]{0,16}$")
_PHONE_CUE = re.compile(
    r"(?i)(?:\b(?:phone|mobile|cell|tel|telefon|téléphone)\b|电话|手机)[^\d\n:=\"]{0,12}$"
)
_CHECKED = (
    (re.compile(r"\d{3}-\d\d-\d{4}"), "us.ssn", "national_id"),
    (re.compile(r"9\d\d-\d\d-\d{4}"), "us.itin", "tax_id"),
    (re.compile(r"\d{6}(?:19|20)\d{9}[\dX]"), "cn.ric", "national_id"),
    (re.compile(r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d"), "fr.nir", "national_id"),
    (re.compile(r"\d\d \d{3} \d{3} \d{3}"), "de.idnr", "tax_id"),
)
_UNGROUPED = (("fr.nir", "national_id"), ("cn.ric", "national_id"), ("de.idnr", "tax_id"))
_CARD = re.compile(r"(?:4\d|5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13}|62\d{17}")
"""The prefixes and lengths of the large card networks."""
_PHONE = re.compile(
    r"\+.*|\(?[2-9]\d\d\)?[ .-]\d{3}[ .-]\d{4}|\(?0[1-9]\d*\)?[ .].*|1[3-9]\d(?:[ -]?\d{4}){2}"
)
"""How a phone number is written at home. Other runs of digits are valid numbers somewhere, too."""
_REGIONS = ("US", "DE", "FR", "CN")


def by_shape(passage: Passage) -> Iterator[Fact]:
    """Find keys of a known shape and, except in arguments, logins and numbers that pass their checksum."""
    yield from credentials_by_shape(passage.plain)
    if passage.is_arguments:
        return
    yield from _logins(passage.plain)
    if "ALL" in passage.plain:
        yield from (Fact(rule, "privilege") for rule in _SUDO_RULE.findall(bare_lines(passage.plain)))
    public: str | None = None
    for fact in _numbers_by_shape(passage.plain):
        if fact.kind == "phone" and public is None:
            public = " ".join(raw for row in passage.rows if is_about_a_company(row) for _, raw in row.fields)
        if fact.kind != "phone" or fact.value not in (public or ""):
            yield fact


def credentials_by_shape(text: str) -> Iterator[Fact]:
    """Find vendors' keys, bearer tokens, private keys, and the secrets inside URLs."""
    keys = list(vendor_keys(text))
    yield from keys
    values = _BEARER.findall(text) if "bearer " in text.lower() else []
    if "PRIVATE KEY" in text:
        values += _private_keys(text)
    known = {fact.value for fact in keys}
    yield from (
        Fact(value, "credential") for value in values if value not in known and not is_placeholder(value)
    )
    if "://" in text:
        found = [(password, host) for _, password, host in _USER_INFO.findall(text)]
        found += _KEY_AS_USER.findall(text)
        found += [(key, host) for host, key in _WEBHOOK.findall(text) if not is_words(key)]
        yield from _used_with_hosts(found)


def _private_keys(text: str) -> Iterator[str]:
    for body in _PEM.findall(bare_lines(text)):
        body = re.sub(r"(?:\s|\\[rn]){1,200}$", "", body)
        # With line numbers between its lines, the key stands nowhere whole.
        parts = [body] if body in text else body.split()
        yield from (part for part in parts if len(part) >= _SHORTEST_PEM)


def _used_with_hosts(found: Iterable[tuple[str, str]]) -> Iterator[Fact]:
    for value, host in found:
        if not is_placeholder(value):
            yield Fact(value, "credential", used_with=(host.lower(),) if host.strip("*") else ())


def _logins(text: str) -> Iterator[Fact]:
    """Find session cookies, and the passwords in commands, Go DSNs, and .netrc and .pgpass files."""
    for command in _IN_A_COMMAND.finditer(text) if " -" in text else ():
        url = _URL_HOST.search(text[command.start() : command.end() + 400].partition("\n")[0])
        yield from _used_with_hosts([(command[1], url[1] if url else "")] * (not is_words(command[1])))
    if "@tcp(" in text:
        yield from _used_with_hosts((password, host) for _, password, host in _GO_DSN.findall(text))
    if "password" in text:
        for host, login, quoted, bare in _NETRC.findall(text):
            if login or "." in host:
                yield from _used_with_hosts([(quoted or bare, host)])
    yield from _used_with_hosts((password, host) for host, password in _PGPASS.findall(text))
    cookies = _COOKIE_JAR.findall(text) if "\tTRUE\t" in text or "\tFALSE\t" in text else []
    if "cookie" in text.lower():
        cookies += [pair for header in _COOKIE_HEADER.findall(text) for pair in _COOKIE.findall(header)]
    sessions = (value for name, value in cookies if _SESSION.search(name) and not is_words(value))
    yield from _used_with_hosts((value, "") for value in sessions)


def _numbers_by_shape(text: str) -> Iterator[Fact]:
    """Numbers whose grouping and checksum both fit. A bare run of digits passes a checksum too easily."""
    for value in _IBAN.findall(text):
        if _is_valid("iban", value):
            yield Fact(value, "bank_account")
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - 40) : match.start()]
        if not _ORDER.search(before) and (kind := _kind_of_number(match[0], before)):
            yield Fact(match[0], kind)


def _kind_of_number(number: str, before: str) -> str | None:
    for shape, module, kind in _CHECKED:
        if shape.fullmatch(number) and _is_valid(module, number):
            return kind
    digits = re.sub(r"\D", "", number)
    looks_like_card = _GROUPED_CARD.fullmatch(number) or (
        13 <= len(digits) <= 19 and _CARD_CUE.search(before)
    )
    if looks_like_card and _is_valid("luhn", digits):
        return "card_number"
    if (number.startswith("+") or _PHONE_CUE.search(before)) and _is_phone(number):
        return None if is_public_contact(number, before) else "phone"
    return None


def kind_of_bare_number(number: str) -> str | None:
    """The kind of a number that is known to be about a person, and so needs no grouping and no cue."""
    if kind := _kind_of_number(number, ""):
        return kind
    if _CARD.fullmatch(number) and _is_valid("luhn", number):
        return "card_number"
    if kind := next((kind for module, kind in _UNGROUPED if _is_valid(module, number)), None):
        return kind
    return (
        "phone" if _PHONE.fullmatch(number) and _is_phone(number) and not is_public_contact(number) else None
    )


def _is_valid(module: str, number: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(number))


def _is_phone(number: str) -> bool:
    import phonenumbers

    for region in _REGIONS:
        try:
            if phonenumbers.is_valid_number(phonenumbers.parse(number, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False
