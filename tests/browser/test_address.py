"""A case and its filters have an address, and the search finds cases."""

import pytest

pytestmark = pytest.mark.browser

VIEW = """() => ({
    controls: [...document.querySelectorAll("#viewer :is(select, input)")].map((each) => each.value),
    count: document.querySelector("#case-count").textContent,
    marked: document.querySelector(".case[aria-current]")?.textContent,
    case: document.querySelector("#case-detail").textContent,
})"""
IDS = "[...document.querySelectorAll('button.case')].map((each) => each.lastChild.textContent)"


def view(page):
    return page.evaluate(VIEW)


def narrowed(page):
    """Set a filter and a search, and open a case that is not the first."""
    page.select_option("#filter-family", "fallback")
    page.fill("#case-search", "drop")
    first = view(page)
    page.locator("button.case").last.click()
    assert view(page)["case"] != first["case"]
    return view(page)


def on_screen(page, selector):
    return -1 <= page.locator(selector).bounding_box()["y"] < page.viewport_size["height"] - 40


@pytest.mark.parametrize("width", [390, 1280])
def test_a_link_and_a_reload_give_the_same_case_and_filters(visit, report, width):
    page = visit(report, width=width)
    shown = narrowed(page)
    other = visit(report, width=width, address=page.evaluate("location.hash"))
    assert view(other) == shown
    assert on_screen(other, "#case-detail h3")
    page.reload()
    assert view(page) == shown


def test_back_and_forward_retrace_each_choice(visit, report):
    page = visit(report)
    views = [view(page)]
    for choose in (
        lambda: page.locator("button.case").nth(1).click(),
        lambda: page.select_option("#filter-family", "fallback"),
        # However many letters it has, a search is one step.
        lambda: page.locator("#case-search").press_sequentially("drop"),
        lambda: page.locator("button.case").last.click(),
        lambda: page.click("#case-clear"),
    ):
        choose()
        assert view(page) != views[-1]
        views.append(view(page))
    for earlier in views[-2::-1]:
        page.go_back()
        assert view(page) == earlier
    page.go_forward()
    assert view(page) == views[1]


def test_a_link_to_a_section_keeps_the_case(visit, stress_report):
    page = visit(stress_report)
    shown = narrowed(page)
    page.get_by_role("link", name="Table", exact=True).click()
    page.wait_for_function("() => Math.abs(results.getBoundingClientRect().top) < 40")
    other = visit(stress_report, address=page.evaluate("location.hash"))
    assert view(page) == view(other) == shown
    assert on_screen(other, "#results")


def test_every_case_has_an_address_of_its_own(visit, stress_report):
    page, shown = visit(stress_report), {}
    for case in page.locator("button.case").all():
        case.click()
        shown[page.url] = view(page)
    assert len(shown) == page.locator("button.case").count()
    for address, expected in shown.items():
        page.goto(address)
        assert view(page) == expected


def test_the_copied_link_names_the_case_that_opened_by_itself(visit, stress_report):
    page = visit(stress_report)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert f"#case={page.inner_text('#case-detail h3')}/" in page.url


def test_an_id_is_address_enough_and_an_unknown_one_opens_no_other_case(visit, stress_report):
    run = visit(stress_report).evaluate(IDS)[-1]
    assert visit(stress_report, address=f"#case={run}").inner_text("#case-detail h3") == run
    page = visit(stress_report, address="#case=<b>gone%")
    assert page.inner_text("#case-detail") == "This report has no case “<b>gone%”."


def test_the_search_finds_an_id(visit, compare_report):
    page = visit(compare_report)
    every = page.evaluate(IDS)
    page.fill("#case-search", f" {every[-1].upper()} ")
    assert page.evaluate(IDS) == [every[-1]] * every.count(every[-1])
    assert page.inner_text("#case-detail h3") == every[-1]


def test_the_search_needs_every_word_and_shows_where_it_stands(visit, compare_report):
    page, found = visit(compare_report), {}
    for words in ("sqlite_master", "base64", "base64 sqlite_master", "(*[ nowhere"):
        page.fill("#case-search", words)
        found[words] = set(page.evaluate(IDS))
    assert found["base64 sqlite_master"] <= found["base64"] & found["sqlite_master"] < found["sqlite_master"]
    assert found["base64"]
    assert page.inner_text("#case-detail") == "Nothing in this report matches."
    assert page.get_by_text("cases that this report leaves out").is_visible()
    page.fill("#case-search", "sqlite_master")
    assert page.locator("#case-detail pre:visible", has_text="sqlite_master").count()
    assert page.evaluate("CSS.highlights.get('found').size")


def test_a_family_includes_its_composed_runs(visit, compare_report):
    page = visit(compare_report)
    assert not any("+" in name for name in page.locator("#filter-family option").all_inner_texts())
    for family in ("chain", "guard"):
        page.select_option("#filter-family", family)
        assert page.locator("button.case", has_text="chain+guard").count()


def test_the_search_finds_a_case_by_any_part_of_its_text(visit, compare_report):
    page = visit(compare_report, address="#outcome=residue")
    case, command = page.inner_text(".case[aria-current]"), page.inner_text(".v-command")
    parts = ".v-account, .v-lesson, .v-pair:last-of-type pre"
    texts = page.locator(parts).evaluate_all("(parts) => parts.map((part) => part.lastChild.data)")
    for text in [command, *texts]:
        page.fill("#case-search", " ".join(text.split()[-20:]))
        assert page.inner_text(".case >> nth=0") == case
        assert page.inner_text(".v-command") == command
