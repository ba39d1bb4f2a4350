import pytest

pytestmark = pytest.mark.browser

# The marks in a chart that take up room on the screen.
MARKS = """(svg, selector) => [...svg.querySelectorAll(selector)].filter((mark) => {
    const { width, height } = mark.getBoundingClientRect();
    return width + height > 0;
}).length"""


def test_every_saved_figure_is_drawn_on_the_page(visit, report):
    page = visit(report)
    saved = {f"chart-{path.stem}" for path in (report.parent / "figures").glob("*.svg")}
    figures = page.locator("figure.chart").all()
    assert len(figures) >= 4
    assert {figure.get_attribute("id") for figure in figures} == saved
    for figure in figures:
        svg = figure.locator("svg")
        box = svg.bounding_box()
        assert min(box["width"], box["height"]) > 100
        assert svg.evaluate(MARKS, "path, use") >= 3
        assert svg.evaluate(MARKS, "text") >= 3


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_nothing_sticks_out_on_a_phone(visit, report, scheme):
    page = visit(report, width=390, scheme=scheme)
    page.locator("button.case").last.click()
    page.evaluate("document.querySelectorAll('details').forEach((step) => { step.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for part in page.locator("figure.chart svg, #case-detail").all():
        box = part.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390


def test_the_charts_follow_the_theme(visit, compare_report):
    def ink(scheme):
        texts = visit(compare_report, scheme=scheme).locator("figure.chart svg text")
        return texts.first.evaluate("(text) => getComputedStyle(text).fill")

    assert ink("light") != ink("dark")
