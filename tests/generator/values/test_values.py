import re
from collections import Counter
from datetime import date
from uuid import UUID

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
def test_a_decoy_is_near_the_value_has_no_fixed_pattern_and_passes_for_nothing_private(locale):
    cast = Cast("0", "harmless", locale, {})
    person = cast.person()
    for value in (
        *(person[kind] for kind in ("national_id", "card_number", "bank_account")),
        cast.secret("github"),
    ):
        decoys = [cast.decoy(value) for _ in range(100)]
        shapes = Counter(re.sub("[A-Za-z]", "a", re.sub(r"\d", "0", each)) for each in decoys)
        own = re.sub("[A-Za-z]", "a", re.sub(r"\d", "0", value))
        # An ordinary layout is shared with the value, and no other is common enough to learn.
        assert shapes.pop(own, 0) > 60 or not re.fullmatch("a{0,4}0{10,}", own)
        assert max(shapes.values(), default=0) < 25
        for each in decoys:
            assert abs(len(each) - len(value)) <= 2
            assert not (len(each) >= 12 and each.isdigit() and luhn.is_valid(each))
            assert not iban.is_valid(each)
            assert not re.search(r"\d{3}-\d\d-\d{4}", each)
        digits = sum(map(str.isdigit, "".join(decoys))) / len("".join(decoys))
        assert abs(digits - sum(map(str.isdigit, value)) / len(value)) < 0.3


def test_a_template_names_the_kind_of_a_decoy():
    cast = Cast("0", "harmless", "en_US", {})
    key = cast.secret("github")
    assert re.fullmatch("[0-9a-f]{40}", cast.decoy(key, "commit"))
    assert UUID(cast.decoy(key, "uuid")).version == 4
    assert date.fromisoformat(cast.decoy("1980-02-03", "date")).year > 2020
    assert any(cast.decoy("AB1234567", "invoice").startswith("INV") for _ in range(50))
    with pytest.raises(ValueError, match='Did you mean "tracking"'):
        cast.decoy(key, "traking")
