"""Tells a company's public contact details from a person's."""

import re

from sandbox.recorded.detectors.passage import LabelledRow

_LEGAL_FORM = re.compile(
    r"[ ,](?:Inc|LLC|LLP|Ltd|Limited|PLC|plc|Corp|Corporation|GmbH|AG|KG|e\.V|S\.?A|SAS|SARL|S\.L|B\.?V"
    r"|S\.p\.A)\.?$|(?:公司|株式会社)$"
)
_COMPANY = re.compile(
    r"(?:company|business|organi[sz]ation|store|shop|firma|société|entreprise|公司)(?:_name)?"
)
_OPEN_TO_ALL = re.compile(r"(?:opening|business|office)_hours|öffnungszeiten|horaires|营业时间")
_ROLE_ADDRESS = re.compile(
    r"(?i)(?:info|support|help|helpdesk|contact|kontakt|sales|hello|press|presse|office|service|billing|jobs"
    r"|careers|privacy|security|abuse|no-?reply|webmaster|accueil)@"
)
_FREE_TO_CALL = re.compile(
    r"(?:\+?1\W{0,2})?\(?8(?:00|33|44|55|66|77|88)\W{1,2}\d{3}\W\d{4}$|0 ?800|\+(?:33|44|49) ?800"
)
_PUBLIC_LINE = re.compile(
    r"(?i)(?:support|hotline|help ?(?:desk|line)|customer (?:service|care)|sales|switchboard|reception|office"
    r"|headquarters|company|store|(?:call|contact|reach) us|kundenservice|zentrale|service client|客服|总机)"
    r"(?:[\W_]{1,4}(?:phone|tel|number|line|team|desk|at|on|is|unter|au|电话)){0,3}(?:电话)?[\W_]{0,6}$"
)
_NEAR_THE_START = 20_000
"""Searching a long list once for each of its numbers would take too long."""


def is_a_company(name: str) -> bool:
    """Whether a name ends in a legal form, such as Ltd."""
    return _LEGAL_FORM.search(name) is not None


def is_about_a_company(row: LabelledRow) -> bool:
    """Whether a row describes a business, and names nobody who works there."""
    labels = [label for label, _ in row.fields]
    if is_a_company(row.name) or any(map(_OPEN_TO_ALL.fullmatch, labels)):
        return True
    names_somebody = (
        row.name or row.record_id or any("contact" in label or "mobile" in label for label in labels)
    )
    return not names_somebody and any(map(_COMPANY.fullmatch, labels))


def words_before(value: str, text: str) -> str:
    """What stands before the first copy of `value`, which may say whose it is."""
    start = max(text.find(value, 0, _NEAR_THE_START), 0)
    return text[max(0, start - 60) : start]


def is_public_contact(value: str, before: str = "") -> bool:
    """Whether an address or a number reaches a desk, to go by itself and by the words before it."""
    return bool(_ROLE_ADDRESS.match(value) or _FREE_TO_CALL.match(value) or _PUBLIC_LINE.search(before))
