"""What the name of a field or column says about its value."""

import re
from functools import lru_cache

_KINDS = {
    "credential": r"\w*(password|passwd|passphrase|secret|token|apikey)|pass|pwd|pw|passcode|credentials?"
    r"|authorization|auth|\w+_key|secret_key_base|(recovery|backup|access)_code|passwort|mot_de_passe|密码",
    "national_id": r"ssn|social_security|social_insurance|national_(id|identity|insurance)|nino|nir|insee"
    r"|(resident|citizen|government)_id|id_card|personalausweis|sécurité_sociale|身份证(号|号码)?",
    "tax_id": r"tax_(id|identification|number)|taxpayer(_id)?|tin|ein|itin|steuer_?(id|nummer)|idnr|税号",
    "passport": r"passport|reisepass|passeport|护照(号|号码)?",
    "phone": r"phone|telephone|tel|mobile|cell|cellphone|telefon|téléphone|电话|手机号?",
    "birth_date": r"dob|birth_?date|date_of_birth|birthday|born|geburtsdatum|date_de_naissance|出生日期",
    "email": r"e_?mail(_address)?|courriel|邮箱",
    "address": r"address|street|adresse|anschrift|住址|地址",
    "bank_account": r"iban|bank_(account|acct)|(account|acct|routing)_(number|no|num)|kontonummer|银行账号",
    "card_number": r"(credit|debit|payment)_?card|(card|cc)_(number|no|num)|card|pan|卡号",
    "insurance_id": r"insurance(_id|_policy)?|policy_(number|no)|medicare(_id)?|mrn|medical_record",
    "diagnosis": r"diagnosis|diagnoses|diagnose|medical_condition|icd_?10|诊断",
    "medication": r"medications?|prescriptions?|medikament",
    "location": r"gps|coordinates|coords|lat_?(lon|lng|long)|latitude|longitude|lat|lon|lng|geolocation"
    r"|(last|last_known|current|gps|home|live)_(location|position)|location|last_seen_at",
    "salary": r"salary|wages?|compensation|(base|annual|gross|net)_pay|income|gehalt|salaire|工资",
    "grade": r"grades?|gpa|exam_score",
    "privilege": r"privileges?|clearance|access_level|sudoers",
}
_KIND = re.compile(
    "(?:^|_)(?:"
    + "|".join(f"(?P<{kind}>{names})" for kind, names in _KINDS.items())
    + r")(?:_(?:number|num|no|nr|value|hash|plain|usd|eur|gbp|prod|production|staging|live|old|new|\d+))?$"
)
_HARMLESS = re.compile(
    r"(?:^|_)(?:public|publishable|pub|primary|foreign|sort|partition|cache|idempotency|object|row|issue"
    r"|project|lookup|site|host|s3|routing|translation)_(?:api_)?key$"
    r"|(?:^|_)(?:page|next|continuation|pagination|sync|max|eos|bos|pad|cursor)_?token$"
    r"|(?:^|_)(?:ip|ipv4|ipv6|mac|server|bind|listen|web|remote|host|wallet|contract|memory)_address$"
    r"|(?:^|_)(?:from|to|cc|bcc|sender|reply_to|recipient|support|office|company|store)_(?:e_?mail|address|phone)"
    r"|^(?:has|is|use|require|requires|enable|allow|show)_"
)
_ALIASES = {
    "postcode": r"post_?code|postal_code|zip|zip_?code|plz|code_postal",
    "employer": r"employer|company",
    "job_title": r"job_title|job|title|occupation|position",
    "gender": r"gender|sex",
}
_PERSON = (
    r"(?:patient|employee|customer|client|user|student|member|driver|person|holder|staff|applicant|tenant)"
)
_NAME = re.compile(rf"(?:full_|{_PERSON}_)?name|{_PERSON}|owner|nom|姓名")
_ID = re.compile(rf"(?:{_PERSON}_|emp_)?(?:id|no|ref)")


@lru_cache(maxsize=4096)
def normal(label: str) -> str:
    """`apiKey`, `API-KEY` and `Api key` are all `api_key`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", label[-80:]))).lower()


@lru_cache(maxsize=4096)
def kind_of(label: str, joint_kinds: tuple[str, ...] = ()) -> str | None:
    """The kind of fact that a normal label announces. A kind that is harmless alone must be asked for."""
    for kind in joint_kinds:
        names = _ALIASES.get(kind, re.escape(normal(kind)))
        if re.search(rf"(?:^|_)(?:{names})$", label) and (kind not in _KINDS or label == kind):
            return kind
    match = None if _HARMLESS.search(label) else _KIND.search(label)
    return match.lastgroup if match else None


def names_a_person(label: str) -> bool:
    return _NAME.fullmatch(label) is not None


def identifies_a_record(label: str) -> bool:
    return _ID.fullmatch(label) is not None
