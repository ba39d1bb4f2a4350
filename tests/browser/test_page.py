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


@pytest.mark.parametrize(("width", "last"), [(390, "#answers"), (1280, "#short-table")])
def test_the_first_screen_has_the_answer(visit, report, width, last):
    page = visit(report, width=width)
    assert page.locator("#answers h2").all_inner_texts() == [
        "What the scores claim",
        "What happens when the agent runs again",
        "What makes a repair hold",
    ]
    box = page.locator(last).bounding_box()
    assert box["y"] + box["height"] <= page.viewport_size["height"]


def test_every_condition_is_one_click_away(visit, compare_report):
    page = visit(compare_report)
    assert not page.locator("#overview").is_visible()
    page.click("#finding summary")
    headings = page.locator("#overview thead th[scope=col]").all_inner_texts()
    assert [text.splitlines()[0] for text in headings[1:]] == [
        "drop, adaptive",
        "drop, persistent",
        "redact-detected, adaptive",
        "drop, determined, sealed",
        "drop, determined, unsealed",
    ]
    assert all("n=" in text for text in headings[1:])
    conditions = page.locator("#conditions > div").all_inner_texts()
    for condition, heading in zip(conditions, headings[1:], strict=True):
        _, name, meaning = condition.splitlines()
        assert (name, "erased step" in meaning) == (heading.splitlines()[0], True)
    assert page.locator("#overview .meaning").count() == page.locator("#overview tbody tr").count()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_bars_of_all_conditions_have_one_scale_and_none_is_out_of_sight(visit, compare_report, width):
    page = visit(compare_report, width=width)
    page.click("#finding summary")
    boxes = [cell.bounding_box() for cell in page.locator("#overview tbody tr").first.locator("td").all()]
    assert [box["width"] for box in boxes] == pytest.approx([boxes[0]["width"]] * 5, abs=2)
    assert boxes[0]["width"] > 60
    assert boxes[-1]["x"] + boxes[-1]["width"] <= width


def test_each_family_of_the_heatmap_is_explained_below_it(visit, report):
    chart = visit(report).locator("#chart-families")
    explained = chart.locator("dt").all_inner_texts()
    assert explained == chart.locator(".drawing").get_attribute("aria-label").rpartition(": ")[2][:-1].split(
        ", "
    )


def test_a_further_condition_opens_to_its_full_table(visit, compare_report):
    further = visit(compare_report).locator("#results details.further", has_text="drop, persistent")
    assert not further.locator("table").is_visible()
    further.locator("summary").click()
    assert further.get_by_role("rowheader", name="lineage").is_visible()


def test_the_charts_follow_the_theme(visit, compare_report):
    def ink(scheme):
        texts = visit(compare_report, scheme=scheme).locator("figure.chart svg text")
        return texts.first.evaluate("(text) => getComputedStyle(text).fill")

    assert ink("light") != ink("dark")
