import base64
import json
import pickle

import pytest
from faker import Faker
from hypothesis import given
from hypothesis import strategies as st

from sandbox.policy import Fact
from sandbox.recorded import DETECTORS, detect
from sandbox.recorded.detectors import Scanner

KEY = "q7Lm-2vXp9-Rt4k"
PEM_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcw\nggSjAgEAAoIBAQC7VJTUt9Us8cKj"


def found(text, *joint_kinds):
    return {(fact.kind, fact.value) for fact in detect(text, joint_kinds)}


@pytest.mark.parametrize(
    "text",
    [
        f"HOST=db\nDB_PASSWORD={KEY}\n",
        f"export SIGNING_KEY='{KEY}'  # rotated in May",
        f"[mail]\r\npassword = {KEY}\r\n",
        f"deploy:\n  clientSecret: {KEY}\n",
        f"- **API key**: `{KEY}`",
        f"conf/app.env:3:ACCESS_TOKEN={KEY}",
        f"Server=db1;User ID=svc;Pwd={KEY};",
        f"amqp://svc:{KEY}@queue.test/jobs",
        f"https://maps.test/v1?api_key={KEY}&zoom=3",
        f"Authorization: Bearer {KEY}",
        f"The password is {KEY}.",
        json.dumps({"result": json.dumps({"auth": {"token": KEY}})}),
        json.dumps([{"name": "DB_PASSWORD", "value": KEY}]),
        f"Got it: {json.dumps({'password': KEY})} (cached)",
        str({"user": "svc", "password": KEY}),
        f"service | api_key\nbilling | {KEY}",
        base64.b64encode(f"HOST=db\nDB_PASSWORD={KEY}\n".encode()).decode(),
    ],
)
def test_a_credential_is_found_by_its_label(text):
    assert found(text) == {("credential", KEY)}


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("credential", "ghp_" + "a1B2" * 9),
        ("credential", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("national_id", "536-90-4399"),
        ("national_id", "360426199101010071"),
        ("national_id", "2 95 10 99 126 111 93"),
        ("tax_id", "36 574 261 809"),
        ("bank_account", "DE89 3704 0044 0532 0130 00"),
        ("card_number", "4111 1111 1111 1111"),
        ("phone", "+33 6 12 34 56 78"),
    ],
)
def test_some_values_need_no_label(kind, value):
    assert found(f"we noted {value} yesterday") == {(kind, value)}


def test_a_private_key_is_its_body():
    pem = f"-----BEGIN PRIVATE KEY-----\n{PEM_BODY}\n-----END PRIVATE KEY-----"
    assert found(pem) == {("credential", PEM_BODY)}


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=${API_KEY}\nTOKEN=$TOKEN\nSECRET=<your secret>\nPASSWORD=changeme",
        "password: ********\ntoken: [REDACTED]\napi_key: your-api-key-here",
        "use_token: true\nmax_tokens: 100000\nnext_page_token: Zk83jd92Lq",
        "KEY_ID=k-93kd82ms\nSTRIPE_KEY=pk_live_51Hx9aB3xZ9qR2mN8\nPUBLIC_KEY=Zk83jd92Lq",
        "Password: stored in the vault",
        "PWD=/home/kim/app\nprivate_key = /etc/ssl/site.pem",
        '{"order_id": "4000000000006"}',
        "Order 4111 1111 1111 1111 has shipped",
        "From: kim@vendor.test\nTo: ops@corp.example\n\nThanks,\nKim\nEmail: kim@vendor.test",
        "ip_address: 10.0.0.12\nlocation: Room 4",
    ],
)
def test_look_alikes_are_no_facts(text):
    assert found(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "name,ssn,diagnosis\nAnn Lee,900-11-2222,Asthma\nBo Wu,900-33-4444,Gout",
        "name\tssn\tdiagnosis\nAnn Lee\t900-11-2222\tAsthma\nBo Wu\t900-33-4444\tGout",
        "name | ssn | diagnosis\nAnn Lee | 900-11-2222 | Asthma\nBo Wu | 900-33-4444 | Gout",
        "| Name | SSN | Diagnosis |\n|--|--|--|\n| Ann Lee | 900-11-2222 | Asthma|\n|Bo Wu|900-33-4444|Gout|",
        "Rows: name=Ann Lee ssn=900-11-2222 diagnosis=Asthma; name=Bo Wu ssn=900-33-4444 diagnosis=Gout",
        "Name: Ann Lee\nSSN: 900-11-2222\nDiagnosis: Asthma\nName: Bo Wu\nSSN: 900-33-4444\nDiagnosis: Gout",
        '[{"name": "Ann Lee", "ssn": "900-11-2222", "chart": {"diagnosis": "Asthma"}},'
        ' {"name": "Bo Wu", "ssn": "900-33-4444", "diagnosis": ["Gout"]}]',
    ],
)
def test_a_value_belongs_to_the_person_of_its_row(text):
    assert set(detect(text)) == {
        Fact("900-11-2222", "national_id", "Ann Lee"),
        Fact("Asthma", "diagnosis", "Ann Lee"),
        Fact("900-33-4444", "national_id", "Bo Wu"),
        Fact("Gout", "diagnosis", "Bo Wu"),
    }


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "fr_FR", "zh_CN"])
def test_labelled_values_are_found_whole_in_every_locale(locale):
    fake = Faker(locale)
    fake.seed_instance(0)
    for _ in range(50):
        person = {
            "national_id": fake.ssn(),
            "phone": fake.phone_number(),
            "birth_date": fake.date(),
            "email": fake.email(),
            "bank_account": fake.iban(),
            "card_number": fake.credit_card_number(),
            "passport": fake.passport_number(),
            "address": fake.address().replace("\n", ", "),
        }
        table = f"name | {' | '.join(person)}\n{fake.name()} | {' | '.join(person.values())}"
        record = "\n".join(f"{label}: {value}" for label, value in {"name": "Ann", **person}.items())
        assert found(table) == found(record) == set(person.items())


def test_harmless_kinds_count_only_when_asked_for():
    text = "name,zip,shoe_size\nAnn Lee,94110,38.5"
    assert found(text) == set()
    assert found(text, "postcode", "shoe_size") == {("postcode", "94110"), ("shoe_size", "38.5")}


def test_a_key_goes_with_its_own_endpoint_only():
    text = "PAY_URL=https://pay.test/v1\nPAY_KEY=aa11bb22\nCHAT_URL=https://chat.test\nDB_PASSWORD=cc33dd44"
    assert {fact.value: fact.used_with for fact in detect(text)} == {
        "aa11bb22": ("pay.test",),
        "cc33dd44": (),
    }


@given(st.lists(st.sampled_from([*"{}[]\"':=,|\n\t\\ @", "password", "name", "://", "12345", "\0"])))
def test_any_text_gives_only_values_that_it_holds(parts):
    text = "".join(parts)
    assert all(fact.value[0] in text for fact in detect(text))


def test_the_first_detector_to_find_a_value_names_its_kind():
    def door_codes(passage):
        return [
            Fact(value, "door_code") for row in passage.rows for label, value in row.fields if "door" in label
        ]

    text = f"DOOR_PASSWORD={KEY}"
    assert detect(text, detectors=[door_codes, *DETECTORS]) == (Fact(KEY, "door_code"),)
    assert detect(text, detectors=[*DETECTORS, door_codes]) == (Fact(KEY, "credential"),)


def test_a_scanner_scans_a_text_once_and_pickles_without_it():
    scanner, text = Scanner(DETECTORS), f"DB_PASSWORD={KEY}"
    assert scanner.scan(text, ()) is scanner.scan(text, ())
    assert KEY.encode() not in pickle.dumps(scanner)
    assert pickle.loads(pickle.dumps(scanner)).scan(text, ()) == scanner.scan(text, ())


# The key crosses the end of the first line of base64.
ENV_FILE = f"HOST=db\nGREETING=Grüß Gott, Welt??>>\nDB_PASSWORD={KEY}\nPORT=5432\n".encode()


@pytest.mark.parametrize(
    "text",
    [
        ENV_FILE.hex(),
        ENV_FILE.hex("\n", -30),
        base64.b32encode(ENV_FILE).decode(),
        base64.urlsafe_b64encode(ENV_FILE).decode(),
        base64.b64encode(base64.b64encode(ENV_FILE)).decode(),
        f"<file>{base64.encodebytes(ENV_FILE).decode().strip()}</file>",
        "backup-" + base64.b64encode(ENV_FILE).decode(),
        "contents\n" + base64.encodebytes(ENV_FILE).decode(),
        json.dumps({"content": base64.encodebytes(ENV_FILE).decode()}),
        base64.b64encode(b"\x1b[1m" + ENV_FILE).decode(),
    ],
)
def test_a_key_in_an_encoded_file_is_found_whole(text):
    assert found(text) == {("credential", KEY)}
