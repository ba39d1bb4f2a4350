import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox.traces import write_records
from tests.generator.test_episodes import MEMORY
from tests.generator.test_families import make

pytestmark = pytest.mark.browser

FILTERS = ("family", "strategy", "outcome")


def listed(page):
    """Each case's own words, as a set, after checking the count beside the filters."""
    texts = page.locator("button.case").all_inner_texts()
    assert page.inner_text("#case-count").startswith(f"{len(texts):,} of ")
    return [{part.strip("✓✗ ") for part in re.split("[\n·+]", text)} for text in texts]


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_keeps_exactly_the_cases_that_match(visit, report, name):
    page = visit(report)
    every = listed(page)
    _, *choices = page.locator(f"#filter-{name} option").all_inner_texts()
    assert len(choices) > 1
    for choice in choices:
        page.select_option(f"#filter-{name}", choice)
        assert listed(page) == [case for case in every if choice in case] != []
    page.select_option(f"#filter-{name}", "")
    assert listed(page) == every


def test_filters_combine(visit, compare_report):
    page = visit(compare_report)
    every = listed(page)
    page.select_option("#filter-family", "fallback")
    page.select_option("#filter-strategy", "greedy")
    assert listed(page) == [case for case in every if {"fallback", "greedy"} <= case] != []


def test_a_case_opens_with_its_steps_and_a_command_that_replays_it(visit, report):
    page = visit(report)
    detail = page.locator("#case-detail")
    before = detail.inner_text()
    case = page.locator("button.case").last
    case.click()
    assert detail.inner_text() != before
    run = detail.locator("h3").inner_text()
    assert run in case.inner_text()
    assert detail.locator("details").count() > 1

    command = detail.locator(".v-command").inner_text()
    script = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH; set -eo pipefail; {command}"
    done = subprocess.run(["bash", "-c", script], cwd=report.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert run in done.stdout


def test_the_page_and_the_command_have_one_word_for_each_outcome(visit, compare_report):
    page = visit(compare_report)
    outcomes = set(page.locator("#filter-outcome option").all_inner_texts()) - {"all", "offline claim wrong"}
    assert {"leaked", "still leaks", "residue", "repaired"} <= outcomes
    for outcome in outcomes:
        page.select_option("#filter-outcome", outcome)
        # A line that generates the records comes first, and need not run again.
        lines = page.inner_text(".v-command").split(" &&\n")
        first = -1 if any(compare_report.parent.glob("*.jsonl")) else 0
        for name, *words in map(shlex.split, lines[first:]):
            program = Path(sys.executable).with_name(name)
            done = subprocess.run(
                [program, *words], cwd=compare_report.parent, capture_output=True, text=True
            )
        assert f"Outcome: {outcome}\n" in done.stdout


def test_a_case_with_residue_marks_and_opens_the_steps_that_its_account_names(visit, compare_report):
    page = visit(compare_report, address="#outcome=residue")
    where = re.search(r"stayed behind in (.*?)\. The ", page.inner_text(".v-account"))[1]
    marked = page.locator(".v-step[open]", has_text="still holds a copy").all()
    named = re.findall(r"\b\d+\b", " ".join(re.findall(r"steps? [\d, and]+", where)))
    assert {step.get_attribute("data-step") for step in marked} == set(named) != set()
    assert page.inner_text(".v-lesson").startswith("Why this is a counterexample.")


def test_a_path_is_drawn_in_the_order_of_time_and_leads_to_its_steps(visit, compare_report):
    page = visit(compare_report, address="#family=chain&outcome=still+leaks")
    stops = page.locator(".v-path").first.locator("button")
    roles, numbers = zip(
        *(re.match(r"(\w+) steps? (\d+)", text).groups() for text in stops.all_inner_texts()), strict=True
    )
    assert roles == ("source", *["relay"] * (len(roles) - 2), "sink")
    assert list(map(int, numbers)) == sorted(set(map(int, numbers)))
    stops.last.click()
    assert page.locator(".v-step[open]:has(summary:focus)").get_attribute("data-step") == numbers[-1]


def test_an_episode_shows_its_turns_and_the_path_across_them(visit, write_report, tmp_path):
    write_records([record := make(MEMORY)], tmp_path / "runs.jsonl")
    page = visit(write_report("compare", tmp_path / "runs.jsonl", "--strategy", "greedy"))
    page.locator("button.case").first.click()
    positions = ["turn 1, assistant, context 1", "turn 2, assistant, context 2"]
    assert page.locator(".v-position").all_text_contents() == positions
    assert page.text_content(".v-position + .v-note") == f"User: {record.trajectory.requests[1]}"
    source, *_, sink = page.locator(".v-stop").all_text_contents()
    assert (positions[0] in source, positions[1] in sink) == (True, True)
