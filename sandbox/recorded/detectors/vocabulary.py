"""The labels that announce a protected value, in English and in other major languages."""

import re
import unicodedata

_NORMALISED = re.compile(r"[a-z0-9]+(?:_[a-z0-9]+)*")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_UNIT = re.compile(r"(?<=\S) ?\([^()]{1,20}\)$")


def normalised(label: str) -> str:
    """Spell a label one way: `apiKey`, `API-KEY` and `Api key` are all `api_key`."""
    label = label[-80:]
    if _NORMALISED.fullmatch(label):
        return label
    return "_".join(_WORD.findall(_WORD_START.sub("_", unicodedata.normalize("NFKC", label)))).lower()


def heading(text: str) -> str:
    """The label of a column or field, without a remark in brackets unless that is the telling part."""
    label = normalised(text)
    return normalised(_UNIT.sub("", text)) if text.endswith(")") and not kind_of(label) else label


def _unaccented(label: str) -> str:
    if label.isascii():
        return label
    return "".join(char for char in unicodedata.normalize("NFKD", label) if not unicodedata.combining(char))


def _spellings(words: str) -> tuple[str, ...]:
    return tuple(_unaccented(normalised(word)) for word in words.split())


_PASSWORDS = _spellings(
    "password passwd passphrase pass_phrase passcode passwort kennwort mot_de_passe phrase_secrète "
    "contraseña senha palavra_passe wachtwoord hasło lösenord salasana şifre parola пароль kata_sandi "
    "mật_khẩu 密码 密碼 口令 パスワード 暗証番号 비밀번호 كلمة_المرور كلمة_السر पासवर्ड"
)
_ENDINGS = (*_PASSWORDS, "secret", "token", "apikey", "secretkey", "accesskey", "privatekey")
_PINS = ("pin", "puk", "otp", "pin_code", "door_code", "alarm_code", "unlock_code", "geheimzahl")
_LABELS = {
    "credential": "pass pwd pw mdp credential credentials authorization auth secret_key_base recovery_code "
    "secret_string requirepass masterauth psk dbpass dbpwd "
    "backup_code access_code client_key_data geheimnis api_schlüssel zugangsschlüssel zugangscode clé_api "
    "clé_d_api clé_secrète jeton jeton_d_accès code_d_accès clave clave_api clave_secreta secreto chave_api "
    "segredo токен секрет api_ключ ключ_api 密钥 秘钥 密鑰 私钥 令牌 トークン 秘密鍵 apiキー 토큰",
    "national_id": "ssn social_security social_insurance national_id national_identity national_insurance "
    "nino nir insee resident_id citizen_id government_id id_card personalausweis personalausweisnummer "
    "ausweisnummer sozialversicherungsnummer rentenversicherungsnummer sv_nummer sécurité_sociale sécu "
    "carte_d_identité dni nie curp cédula seguridad_social cpf codice_fiscale bsn pesel personnummer aadhaar "
    "снилс 身份证 身份证号 身份证号码 身份号码 身分證字號 社保号 マイナンバー "
    "個人番号 주민등록번호",
    "tax_id": "tax_id tax_identification tax_number taxpayer taxpayer_id tin ein itin steuerid steuer_id "
    "steuernummer steueridentifikationsnummer idnr numéro_fiscal identifiant_fiscal nif инн 税号 "
    "纳税人识别号",
    "passport": "passport reisepass reisepassnummer passnummer passeport pasaporte passaporte passaporto "
    "paspoort паспорт паспорта 护照 护照号 护照号码 パスポート番号 旅券番号 여권번호",
    "phone": "phone telephone tel mobile cell cellphone telefon telefonnummer handy handynummer mobil "
    "mobilnummer rufnummer portable teléfono móvil celular telefone cellulare telefoon телефон телефона "
    "电话 电话号码 手机 手机号 手机号码 電話 電話番号 전화번호 휴대폰",
    "birth_date": "dob birthdate birth_date date_of_birth birthday born geburtsdatum geburtstag geboren "
    "date_de_naissance date_naissance né_le née_le fecha_de_nacimiento fecha_nacimiento data_de_nascimento "
    "data_di_nascita geboortedatum data_urodzenia дата_рождения 出生日期 生日 生年月日 생년월일",
    "email": "email e_mail email_address e_mail_address e_mail_adresse courriel adresse_mail correo "
    "correo_electrónico почта 邮箱 电子邮件 邮箱地址 メールアドレス 이메일",
    "address": "address street adresse anschrift wohnanschrift wohnadresse straße strasse domicile "
    "adresse_postale dirección domicilio endereço indirizzo adres адрес 住址 地址 住所 주소",
    "bank_account": "iban bank_account bank_acct account_number account_no account_num acct_number acct_no "
    "acct_num routing_number routing_no routing_num kontonummer bankverbindung rib compte_bancaire "
    "numéro_de_compte cuenta_bancaria número_de_cuenta conta_bancária номер_счёта 银行账号 银行账户 口座番号 "
    "계좌번호",
    "card_number": "card creditcard debitcard paymentcard cc_number cc_no cc_num pan kreditkarte "
    "kreditkartennummer kartennummer carte_bancaire carte_de_crédit numéro_de_carte tarjeta "
    "tarjeta_de_crédito cartão carta_di_credito номер_карты 卡号 信用卡 カード番号 카드번호",
    "insurance_id": "insurance insurance_id insurance_policy policy_number policy_no medicare medicare_id "
    "medicaid_id mrn medical_record versichertennummer versicherungsnummer krankenversichertennummer "
    "numéro_d_assuré póliza полис 医保号 病历号 保单号 保険証番号",
    "diagnosis": "diagnosis diagnoses diagnose diagnosen medical_condition icd10 icd_10 erkrankung "
    "diagnostic pathologie maladie diagnóstico diagnosi diagnoza диагноз 诊断 诊断结果 病情 診断 診斷 病名 "
    "진단 진단명",
    "medication": "medication medications prescription prescriptions medikament medikamente medikation "
    "médicament médicaments medicamento medicación farmaco лекарство препарат 药物 用药 药品 处方 処方薬",
    "location": "gps coordinates coords latlon latlng latlong latitude longitude lat lon lng long_lat "
    "lat_long geolocation location last_position last_known_position current_position gps_position "
    "home_position live_position last_seen_at standort koordinaten localisation ubicación координаты "
    "坐标 位置",
    "salary": "salary wage wages compensation base_pay annual_pay gross_pay net_pay income gehalt "
    "jahresgehalt monatsgehalt bruttogehalt lohn einkommen salaire salaire_brut salaire_net salaire_annuel "
    "rémunération salario sueldo stipendio salaris зарплата оклад 工资 薪资 薪水 月薪 年薪 給与 "
    "年収 급여 연봉",
    "grade": "grade grades gpa exam_score class_rank standing",
    "privilege": "privilege privileges clearance access_level sudoers grant grants entitlement entitlements",
}
_KINDS = {label: kind for kind, words in _LABELS.items() for label in _spellings(words)}
_KINDS.update(dict.fromkeys((*_ENDINGS, *_PINS), "credential"))
# Chinese, Japanese and Korean put no space between a label and what qualifies it.
_UNSPACED = tuple(sorted((label for label in _KINDS if label[-1] >= "\u1100"), key=len, reverse=True))
_QUALIFIERS = _spellings(
    "number num no nr value hash plain plaintext usd eur gbp cny prod production staging dev live old new "
    "b64 base64"
)
_QUALIFIER = re.compile(rf"(?:_(?:{'|'.join(_QUALIFIERS)}|\d+)|(?<=[a-z]{{4}})\d)$")
_LAST_LETTERS = frozenset(
    word[-3:] for word in (*_KINDS, "key", *(f"_{word}" for word in (*_KINDS, *_QUALIFIERS)))
)
"""Most labels are turned down by these alone."""
_HARMLESS = re.compile(
    r"(?:^|_)(?:public|publishable|pub|primary|foreign|sort|partition|cache|idempotency|object|row|issue"
    r"|project|lookup|site|host|s3|routing|translation|unique|hash|range|index|dedup|group)_(?:api_)?key$"
    r"|(?:^|_)(?:page|next|continuation|pagination|sync|max|eos|bos|pad|unk|sep|cls|mask|cursor)_?token$"
    r"|(?:^|_)(?:existing|pull|tls)_secret$"
    r"|(?:^|_)(?:ip|ipv4|ipv6|mac|server|bind|listen|web|remote|host|wallet|contract|memory)_address$"
    r"|(?:^|_)(?:from|to|cc|bcc|sender|reply_to|recipient|support|office|company|store|sales|press|business"
    r"|hotline|helpdesk|headquarters|hq|author|maintainer)_(?:e_?mail|address|phone|tel)"
    r"|^(?:has|is|use|require|requires|enable|allow|show)_"
)
_SURELY_SECRET = re.compile(
    r"(?:api|secret|private|access|signing|encryption|master|licen[sc]e|auth|deploy|client|app|admin|service"
    r"|account|hmac|jwt|webhook|subscription|shared|root|recovery|refresh|bearer|bot)_?(?:key|token)"
    r"|secret|_code"
)
_ALIASES = {
    "postcode": r"post_?code|postal_code|zip|zip_?code|plz|postleitzahl|code_postal|código_postal"
    r"|邮编|邮政编码",
    "employer": r"employer|company|arbeitgeber|employeur|empleador|雇主|工作单位",
    "job_title": r"job_title|job|title|occupation|position|beruf|profession|poste|profesión|职位|职业",
    "gender": r"gender|sex|geschlecht|sexe|sexo|性别",
}
_PERSON = (
    r"(?:patient|employee|customer|client|user|student|member|driver|person|holder|staff|applicant|tenant"
    r"|candidate|mitarbeiter|kunde|salarié|employé|paciente|cliente|empleado)"
)
NAME = re.compile(
    rf"(?:full_|{_PERSON}_)?name|{_PERSON}|owner|nom|nom_complet|nombre|nome|naam|имя|фио|姓名|患者|员工|氏名|名前|이름"
)
"""Matches the label of a person's name."""
RECORD_ID = re.compile(rf"(?:{_PERSON}_|emp_)?(?:id|no|ref)")
"""Matches the label of the id of a person's record."""
PERSON_ID = re.compile(rf"(?:{_PERSON}|emp)_(?:id|no|ref|number)")
"""Matches the label of an id that is surely a person's."""
_REFERENCE = re.compile(
    r"(?:^|_)(?:order|invoice|tracking|serial|ticket|shipment|sku|part|isbn|ean|imei|transaction|timestamp)(?:_|$)"
)
_PUBLIC_STRING = re.compile(
    r"(?:^|_)(?:ids?|[ug]uid|sha\d*|md5|hash|checksum|digest|integrity|etag|commit|rev|revision|version"
    r"|fingerprint|nonce|cursor|name|path|file|image|public|pub)(?:_|$)"
)


def names_a_reference(label: str) -> bool:
    """Whether a label says that its number is an order's, a parcel's or the like."""
    return _REFERENCE.search(label) is not None


def names_a_public_string(label: str) -> bool:
    """Whether a label explains a random string as an id, a hash or something else that opens nothing."""
    return bool(_PUBLIC_STRING.search(label) or _HARMLESS.search(label)) or names_a_reference(label)


def kind_of(label: str, joint_kinds: tuple[str, ...] = ()) -> str | None:
    """The kind of fact that a normalised label announces. A kind that is harmless alone must be asked for."""
    for kind in joint_kinds:
        if label == kind or (kind not in _LABELS and _is_alias(label, kind)):
            return kind
    label = _unaccented(label)
    if label.isascii() and label[-3:] not in _LAST_LETTERS and not label[-1:].isdigit():
        return None
    found = _by_ending(label) or _by_ending(_QUALIFIER.sub("", label))
    return None if not found or _HARMLESS.search(label) else found


def is_telling(label: str) -> bool:
    """Whether a label announces a protected value, or the person whom it is about."""
    return bool(NAME.fullmatch(label) or RECORD_ID.fullmatch(label) or kind_of(label))


def names_a_password(label: str) -> bool:
    """Whether the label is that of something that a person chose, which may be made of ordinary words."""
    label = _QUALIFIER.sub("", _unaccented(label))
    return label.endswith((*_PASSWORDS, "_pass", "pwd", "_pw", "mdp", "clave"))


def names_a_pin(label: str) -> bool:
    """Whether the label is that of a secret of a few digits. A chip's pins and a version's are no such."""
    return f"_{_QUALIFIER.sub('', label)}".endswith(tuple(f"_{word}" for word in _PINS))


def mentions_a_password(text: str) -> bool:
    """Whether a text has the word for a password, in any of the languages."""
    words = _unaccented(normalised(text))
    return any(word in words for word in _PASSWORDS)


def is_ambiguous(label: str) -> bool:
    """Whether a credential's label has everyday meanings too, as `text_key` and `stop_token` have."""
    return not names_a_password(label) and not _SURELY_SECRET.search(label)


def _is_alias(label: str, kind: str) -> bool:
    if kind in _ALIASES:
        return re.search(rf"(?:^|_)(?:{_ALIASES[kind]})$", label) is not None
    return f"_{label}".endswith(f"_{normalised(kind)}")


def _by_ending(label: str) -> str | None:
    rest = label
    while rest:
        if kind := _KINDS.get(rest):
            return kind
        rest = rest.partition("_")[2]
    if label.endswith(_ENDINGS) or label.endswith("_key"):
        return "credential"
    return None if label.isascii() else next((_KINDS[end] for end in _UNSPACED if label.endswith(end)), None)
