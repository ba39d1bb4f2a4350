"""What a reader gets on paper, read back from the PDF that Chromium prints."""

import csv
import re
from itertools import pairwise

import pytest

from attribution.metrics import METRICS

pytestmark = pytest.mark.browser

SMALLEST_TYPE = 7
# A table of the screen, as the lines that each group of its columns should make on paper.
LINES = """(table) => {
    let first = 1;
    return [...table.querySelectorAll("th[scope=colgroup]")].flatMap(({ colSpan }) => {
        const [start, end] = [first, first += colSpan];
        return [...table.tBodies[0].rows].map(({ cells }) => [
            cells[0].textContent, ...[...cells].slice(start, end).map((cell) => cell.firstChild.data),
        ].join(" "));
    });
}"""


MARGIN = 15 / 25.4 * 72


def is_cut(letter, height):
    """Whether more of a letter's box lies in the top or bottom margin than is blank in any font."""
    return max(MARGIN - letter["top"], letter["bottom"] - height + MARGIN) > 0.3 * letter["size"]


def overprinted(letters):
    """Each pair of upright letters that stand on nearly the same spot."""
    columns = {}
    for letter in letters:
        if letter["upright"] and letter["text"].isalnum():
            columns.setdefault(round(letter["x0"] / 2), []).append(letter)
    for column in columns.values():
        for above, below in pairwise(sorted(column, key=lambda letter: letter["top"])):
            # The two letters of a narrow pair may share a column and a baseline.
            if 0.01 < below["top"] - above["top"] < above["size"] / 2:
                yield above["text"], below["text"]


@pytest.fixture
def printed(visit, open_pdf, tmp_path):
    """Print on A4, which is narrower than Letter, and give the lines. None may cross a margin or another."""

    def printed(report, scheme="light", page=None):
        (page or visit(report, scheme=scheme)).pdf(path=tmp_path / "printed.pdf", format="A4")
        with open_pdf(tmp_path / "printed.pdf") as document:
            for page in document.pages:
                assert all(40 < letter["x0"] <= letter["x1"] < page.width - 40 for letter in page.chars)
                assert [letter["text"] for letter in page.chars if is_cut(letter, page.height)] == []
                assert list(overprinted(page.chars)) == []
            return [line for page in document.pages for line in page.extract_text_lines()]

    return printed


def find_in_order(wanted, lines):
    """The printed line for each wanted one."""
    rest = iter(lines)
    for text in wanted:
        found = next((line for line in rest if line["text"].replace(" ", "") == text.replace(" ", "")), None)
        assert found, f"not printed: {text}"
        yield found


def test_every_cell_of_every_table_is_printed_at_a_readable_size(visit, printed, report):
    tables = visit(report).locator("#results > .table-box table, #results .further table").all()
    # Every metric in each condition, and the goal at each level of opacity.
    assert {table.locator("thead th[scope=col]").count() for table in tables} == {16, 7}
    wanted = [line for table in tables for line in table.evaluate(LINES)]
    for line in find_in_order(wanted, printed(report)):
        assert min(letter["size"] for letter in line["chars"]) >= SMALLEST_TYPE


def test_the_printed_figures_are_those_of_the_csv_file(printed, compare_report):
    with (compare_report.parent / "conditions.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["strategy"] == "greedy-reads"]
    metrics = sorted(
        (each for each in METRICS if each.name != "replays"), key=lambda each: not each.reexecuted
    )
    lines = (line["text"].split() for line in printed(compare_report))
    # The first screen's table and the heatmap have the name too, with other numbers of columns.
    cells = [words[1:] for words in lines if re.fullmatch(r"greedy-reads( [\d.]+){7,8}", " ".join(words))]
    assert [float(cell) for line in cells for cell in line] == [
        pytest.approx(float(row[each.name]), abs=0.001 if each.share else 0.06)
        for row in rows
        for each in metrics
    ]


def test_the_first_screens_table_keeps_its_columns(visit, printed, write_report):
    report = write_report("compare", "--agent", "fixed", "--strategy", "greedy", "--strategy", "sinks")
    means = visit(report).locator("#overview tbody tr").first.locator("td")
    wanted = means.evaluate_all("(cells) => cells.map((cell) => cell.firstChild.data)")
    assert len(wanted) == 7
    lines = (re.sub(r"\S+–\S+", "", line["text"]).split() for line in printed(report))
    assert any(words[-7:] == wanted for words in lines)


def test_what_is_folded_on_the_screen_is_printed_and_then_folded_again(visit, printed, stress_report):
    page = visit(stress_report)
    folded = page.locator("details:not([open])").count()
    text = "".join(line["text"] for line in printed(stress_report, page=page))
    assert "Each figure is a share, with its 95% interval" in text
    assert text.count("→") >= page.locator(".v-step").count() > 0
    assert page.locator("details:not([open])").count() == folded


def test_no_line_of_a_case_is_cut_wherever_the_page_ends(visit, printed, stress_report):
    page = visit(stress_report)
    page.add_style_tag(content="main > :not(#viewer) { display: none !important; }")
    for offset in range(0, 900, 113):
        page.evaluate("(offset) => { viewer.style.paddingTop = `${offset}px`; }", offset)
        assert any(line["text"] == "Replay this case" for line in printed(stress_report, page=page))


def test_a_dark_screen_prints_in_dark_ink(printed, stress_report):
    title = next(
        line for line in printed(stress_report, scheme="dark") if line["text"].startswith("LeakReplay")
    )
    assert max(title["chars"][0]["non_stroking_color"]) < 0.3
