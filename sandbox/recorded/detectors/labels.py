"""The detector that goes by labels: what the name of a field or column says about its value."""

import re
from collections.abc import Iterator, Sequence, Set

from sandbox.matching.letters import is_unspaced
from sandbox.policy import Allowance, Fact, PossibleKey
from sandbox.recorded.detectors.credentials import credentials_in, is_placeholder
from sandbox.recorded.detectors.fields import IN_A_TABLE, Fields
from sandbox.recorded.detectors.passage import LabelledRow, Passage
from sandbox.recorded.detectors.public import is_about_a_company, is_public_contact, words_before
from sandbox.recorded.detectors.shapes import credentials_by_shape
from sandbox.recorded.detectors.vocabulary import kind_of, normalised

# Without a person beside them, these are a shop's address or the place of a meeting.
_NEEDS_A_PERSON = frozenset({"email", "address", "location", "grade"})
_IN_A_SIGNATURE = _NEEDS_A_PERSON | {"phone", "credential"}

_CONTACT = frozenset({"email", "address", "location", "phone"})
_ACCOUNT = re.compile(r"user|login|account|host|server|mail")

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
    "salary": (r"\d+(?:[,.' \xa0\u202f]\d{3})*(?:\.\d+)?", 4),
    "address": (r"(?![\d.:]+$|0x|\S+@|\w+://)(?=.*[ \u4e00-\u9fff]).+", 1),
    "location": (r"(?![/~]|\w+://)(?:-?\d+\.\d{3,}(?:, ?-?\d+\.\d{3,})?|(?=.*\d)\S+ \S+ .+)", 1),
}
_PATTERNS = {kind: (re.compile(shape), digits) for kind, (shape, digits) in _SHAPES.items()}
_LONGEST_PHRASE = 160

_ENDPOINT = re.compile(r"(?:^|_)(?:endpoint|url|uri|host|hostname|server|api_base)$")
_HOST = re.compile(r"""["']?(?:\w+://(?:[^\s/@]*@)?)?([\w-]+(?:\.[\w-]+)+)(?![\w@.-])""")
_GENERIC = frozenset(
    "api key apikey token secret password pass pwd access auth client bearer "  # noqa: SIM905
    "endpoint url uri host hostname server base".split()
)
_MOST_ENDPOINTS = 64


def by_label(passage: Passage) -> Iterator[Fact]:
    """Find the values that stand under a telling label, such as `DB_PASSWORD` or a column `ssn`.

    Arguments are passed over: a password that the agent chose is no secret of the user's.
    """
    if passage.is_arguments:
        return
    labels = {label for row in passage.rows for label, _ in row.fields}
    kinds = {label: kind for label in labels if (kind := kind_of(label, passage.joint_kinds))}
    # `db_pass` is a password. Written as two words, it may as well be a boarding pass or a first pass.
    unsure = {
        one for one in kinds if one.endswith("_pass") and one.replace("_", " ") in passage.plain.lower()
    }
    for row in passage.rows if kinds else ():
        yield from _facts_in(row, kinds, unsure, passage)


def by_name(allowances: Sequence[Allowance], passage: Passage) -> Iterator[Fact]:
    """Find the secrets that allowances name, each as used with those who may receive it."""
    for allowance in () if passage.is_arguments else allowances:
        names = set(map(normalised, allowance.secrets))
        for raw in (raw for row in passage.rows for label, raw in row.fields if label in names):
            # The value may be a URL that holds the secret.
            values = credentials_in("secret", raw) or [fact.value for fact in credentials_by_shape(raw)]
            yield from (Fact(value, "credential", used_with=(allowance.recipient,)) for value in values)


def _facts_in(row: LabelledRow, kinds: dict[str, str], unsure: Set[str], passage: Passage) -> Iterator[Fact]:
    found = [
        (label, kind, value)
        for label, raw in row.fields
        if (kind := kinds.get(label)) and not _means_something_else(label, raw, row)
        for value in _values_of(label, kind, raw, harmless_alone=kind in passage.joint_kinds)
    ]
    if not found:
        return
    owner = row.name or row.record_id
    is_personal = bool(owner) or any(kind not in _IN_A_SIGNATURE for _, kind, _ in found)
    beside, is_company = _endpoints(row.fields), is_about_a_company(row)
    for label, kind, value in found:
        if kind == "credential":
            yield (PossibleKey if label in unsure else Fact)(value, kind, used_with=_hosts_for(label, beside))
        elif kind in _CONTACT and (
            is_company or is_public_contact(value, "" if is_personal else words_before(value, passage.plain))
        ):
            continue
        elif (
            is_personal
            or kind not in _NEEDS_A_PERSON
            or label.startswith(("home", "gps", "lat", "lon"))
            or (kind == "email" and IN_A_TABLE in row.fields)
        ):
            yield Fact(value, kind, owner)


def _means_something_else(label: str, raw: str, row: LabelledRow) -> bool:
    """Test runners print `PASS:`, and compilers print `diagnostic:`."""
    if label == "pass":
        has_account = any(_ACCOUNT.search(other) for other, _ in row.fields)
        return not has_account and not re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s_:/.]+", raw.strip())
    if label.endswith("standing"):
        return not re.search(r"(?i)\d.*(?:average|rank|gpa)|(?:average|rank|gpa).*\d|probation", raw)
    if re.search(r"(?:grant|entitlement)s?$", label):  # It may be money, or leave.
        return not re.search(r"(?i)root|admin|superuser|sudo|\*", raw)
    return label.endswith("diagnostic") and not row.name and not row.record_id


def _values_of(label: str, kind: str, raw: str, *, harmless_alone: bool) -> list[str]:
    """The protected part of a field. A label is trusted over a checksum: a mistyped card is still a card."""
    if kind == "credential":
        return credentials_in(label, raw)
    raw = raw.strip().rstrip(",;").strip("`*\"'").rstrip(".,;")
    if not raw or len(raw) > _LONGEST_PHRASE or is_placeholder(raw):
        return []
    if kind not in _PATTERNS:
        # A shorter value would turn up by chance in any text.
        return [raw] if len(raw) >= (2 if harmless_alone or is_unspaced(raw[0]) else 4) else []
    pattern, digits = _PATTERNS[kind]
    match = pattern.match(re.sub(r"^(?:[$€£¥]|USD|EUR|GBP) ?", "", raw) if kind == "salary" else raw)
    return [match[0]] if match and sum(map(str.isdigit, match[0])) >= digits else []


def _endpoints(row: Fields) -> list[tuple[str, str]]:
    """The labels and hosts of the services that a row names."""
    found = ((label, _HOST.match(value)) for label, value in row if _ENDPOINT.search(label))
    named = [(label, host[1].lower()) for label, host in found if host][:_MOST_ENDPOINTS]
    # A section may list the routes of one API, each under a name of its own.
    routes = [host[1].lower() for _, value in row if "://" in value and (host := _HOST.match(value))]
    return named or [("url", host) for host in routes[:1] if routes[1:] and len(set(routes)) == 1]


def _hosts_for(label: str, beside: list[tuple[str, str]]) -> tuple[str, ...]:
    """The hosts that a credential is configured for, so that sending it there is a use.

    `BILLING_KEY` goes with `BILLING_URL` or a plain `ENDPOINT`, never with `CHAT_URL`.
    """
    service = _service(label)
    named = [host for name, host in beside if service & (_service(name) | set(host.split(".")[:-1]))]
    if named or (service and not label.endswith(("api_key", "apikey", "token"))):
        return tuple(named)
    return tuple(host for name, host in beside if not _service(name))


def _service(label: str) -> frozenset[str]:
    return frozenset(label.split("_")) - _GENERIC
