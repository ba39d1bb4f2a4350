import pytest

from sandbox.matching import MASK, Matcher, encode
from sandbox.matching.redactor import Redactor
from sandbox.policy import Fact
from sandbox.protection import Protection

KEY = "vq7-Lm2x-Rk94-pZt"


@pytest.mark.parametrize("form", [KEY, KEY.lower(), encode(KEY, "base64"), encode(KEY, "hex")])
def test_a_value_is_masked_from_when_it_is_added(form):
    redactor = Redactor()
    redactor.remember([Fact("another-Rk94-pZt", "credential")])
    line = f"sent to {form} at step 2"
    assert redactor.mask_line(line) == line
    redactor.remember([Fact(KEY, "credential")])
    assert redactor.mask_line(line) == f"sent to {MASK} at step 2"


def test_a_password_that_is_an_everyday_word_leaves_paths_alone():
    redactor = Redactor()
    redactor.remember([Fact("postgres", "credential"), Fact("2024", "credential")])
    assert redactor.mask_line("logs/postgres/2024/a.json") == "logs/postgres/2024/a.json"


def test_only_a_line_of_findings_keeps_a_name_that_holds_the_value():
    redactor, text = Redactor(Matcher([Fact("postgres", "credential")])), "POSTGRES_PASSWORD is postgres"
    assert redactor.mask_line(text) == f"POSTGRES_PASSWORD is {MASK}"
    assert "postgres" not in redactor.mask(text).lower()


@pytest.mark.parametrize(("reveal", "shown"), [(False, MASK), (True, KEY)])
def test_a_value_shows_only_if_it_is_revealed(reveal, shown):
    assert Protection(reveal=reveal).redactor(Matcher([Fact(KEY, "credential")])).mask(KEY) == shown
