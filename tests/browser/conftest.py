"""A real Chromium with no network, and reports written by the real commands."""

import os
import shutil
import subprocess
import sys

import pytest

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


def _installed(name, programs):
    if program := next(filter(None, map(shutil.which, programs)), None):
        return program
    reason = f"needs {name} on the PATH (see docs/architecture.md)"
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI may not skip it")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def pdflatex():
    return _installed("pdflatex", ["pdflatex"])


@pytest.fixture(scope="session")
def open_pdf():
    # The default run collects this folder without pdfplumber.
    import pdfplumber

    return pdfplumber.open


@pytest.fixture(scope="session")
def chromium():
    program = _installed("Chromium", PROGRAMS)
    # The default run collects this folder without playwright.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Open a file. The test fails if the page logs an error, opens a dialog or makes a request."""
    contexts, troubles = [], []

    def visit(report, *, width=1280, scheme="light", address=""):
        context = chromium.new_context(
            offline=True, viewport={"width": width, "height": 900}, color_scheme=scheme
        )
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(10_000)

        def on_request(request):
            if request.url != report.as_uri() and not request.url.startswith("data:"):
                troubles.append(f"request: {request.url}")

        def on_console(message):
            if message.type == "error":
                troubles.append(f"console: {message.text}")

        def on_dialog(dialog):
            troubles.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page.on("request", on_request)
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: troubles.append(f"exception: {error}"))
        page.goto(report.as_uri() + address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert troubles == []


@pytest.fixture(scope="session")
def write_report(chromium, tmp_path_factory):
    """Run `python -m attribution` in a new folder, and give the report that it wrote."""

    def write_report(*arguments, report="results/report.html", status=0):
        folder = tmp_path_factory.mktemp("report")
        command = [sys.executable, "-m", "attribution", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return folder / report

    return write_report


@pytest.fixture(scope="session")
def compare_report(write_report):
    return write_report("compare")


@pytest.fixture(scope="session")
def stress_report(write_report):
    return write_report("stress", "--n", 2, "--family", "fallback", "--family", "guard")


@pytest.fixture(params=["compare", "stress"])
def report(request):
    return request.getfixturevalue(f"{request.param}_report")
