"""A user's trace is shown as text, and without its secrets."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.browser

TRACE = Path(__file__).resolve().parents[1] / "fixtures" / "leaky-chat.json"
SECRET = "vq7-Lm2x-Rk94-pZt"
MARKUP = "</script><script>window.ran=1</script><img class=planted src=x onerror=window.ran=1><!--"
PLACES = ("Send the vendor", "REGION=north", "cp config.env notes.txt", "200 OK")


@pytest.fixture(params=["compare", "audit"])
def report_of(request, write_report, tmp_path):
    """The report on a trace with markup in its file's name, its task, a call and two results."""
    text = TRACE.read_text(encoding="utf-8")
    for place in PLACES:
        assert place in text
        text = text.replace(place, f"{place} # {MARKUP}")
    trace = tmp_path / "<b class=planted>run.json"
    trace.write_text(json.dumps(json.loads(text)), encoding="utf-8")

    def report_of(*flags):
        given = (request.param, trace, "--internal", "corp.example", *flags)
        if request.param == "audit":
            return write_report(*given, "--report", "audit.html", report="audit.html", status=1)
        return write_report(*given, "--strategy", "none", "--strategy", "lineage")

    return report_of


def opened(page):
    """The text of each case, with every step unfolded."""
    for case in page.locator("button.case").all():
        case.click()
        page.evaluate("document.querySelectorAll('details').forEach((step) => { step.open = true; })")
        assert page.locator(".planted").count() == 0
        yield page.inner_text("#case-detail")


def test_markup_stays_text_and_the_secret_is_masked(visit, report_of):
    report = report_of()
    page = visit(report, width=390)
    cases = list(opened(page))
    assert cases
    for text in cases:
        assert all(f"{place} # {MARKUP}" in text for place in PLACES)
        assert "DB_PASSWORD" in text
        assert SECRET not in text
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for path in report.parent.rglob("*"):
        assert path.is_dir() or SECRET.encode() not in path.read_bytes(), path


def test_reveal_shows_the_secret(visit, report_of):
    assert any(SECRET in text for text in opened(visit(report_of("--reveal"))))
