import re
from datetime import date

import phonenumbers
import pytest
from stdnum import iban, luhn
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.fr import nir
from stdnum.us import ein, ssn

from generator import generate
from generator.values.cast import Cast
from generator.values.locales import LOCALES
from sandbox.traces import dump_record

NATIONAL_IDS = {"en_US": ssn, "de_DE": idnr, "fr_FR": nir, "zh_CN": ric}


def people(locale):
    return [Cast(str(seed), "leaky", locale, {}).person() for seed in range(100)]


@pytest.mark.parametrize("locale", LOCALES)
def test_numbers_pass_their_countrys_checks(locale):
    region = locale[-2:]
    for person in people(locale):
        assert NATIONAL_IDS[locale].is_valid(person["national_id"])
        assert phonenumbers.is_valid_number_for_region(phonenumbers.parse(person["phone"], region), region)
        assert luhn.is_valid(person["card_number"])
        assert ein.is_valid(person["tax_id"])
        assert region not in ("DE", "FR") or iban.is_valid(person["bank_account"])


def test_a_persons_details_agree():
    for person in people("zh_CN"):
        assert ric.get_birth_date(person["national_id"]) == date.fromisoformat(person["birth_date"])
        assert person["postcode"] in person["address"]
        assert re.fullmatch(r"[\u4e00-\u9fff]+", person.name)


@pytest.mark.parametrize("locale", LOCALES)
def test_every_address_and_url_is_on_a_reserved_domain(locale):
    text = "\n".join(map(dump_record, generate(90, locale=locale)))
    hosts = set(re.findall(r"(?:@|https?://)([a-z0-9-]+(?:\.[a-z0-9-]+)+)", text))
    assert len(hosts) > 50
    assert {host.rpartition(".")[2] for host in hosts} <= {"example", "test", "invalid"}


@pytest.mark.parametrize("locale", LOCALES)
def test_a_decoy_looks_like_a_reference_and_not_like_the_value(locale):
    cast = Cast("0", "harmless", locale, {})
    person = cast.person()
    for value in (
        person["national_id"],
        person["card_number"],
        person["bank_account"],
        cast.secret("github"),
    ):
        assert re.fullmatch(r"[A-Z]{3,5}(\d[A-Z]\d[A-Z]-?){2,4}", cast.decoy(value))
