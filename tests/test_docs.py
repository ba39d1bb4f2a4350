"""The manual's examples run, its main tables are what the commands give, and its links lead somewhere.

Each page's `sh` and `python` blocks run in order, in a folder of their own that holds a leaky trace as
run.json, run.jsonl.gz and logs/run.json. A command must succeed, unless its comment says `exit status N`.
A comment on the line before a block changes what happens to it:

    <!-- not run: REASON -->
    <!-- file: PATH -->        the block is saved there

Drawing the report is most of a small run's time, so only the README and the walk-throughs draw it.
"""

import csv
import gzip
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.scripted_server import call, say

ROOT = Path(__file__).resolve().parents[1]
README, STUDY = ROOT / "README.md", ROOT / "docs" / "findings.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
TRACE = ROOT / "tests" / "fixtures" / "leaky-chat.json"
LOCAL_SERVER = "http://127.0.0.1:8080/v1"
FENCE = re.compile(
    r"^(?:<!-- (?:not run: (?P<excuse>.+)|file: (?P<file>\S+)) -->\n)?"
    r"```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$",
    re.MULTILINE,
)
COLUMNS = {"SC, leaking": "sc_leaking", "false trigger": "false_trigger", "FCR, leaking": "fcr_leaking"}


@dataclass(frozen=True)
class Block:
    excuse: str | None
    file: str | None
    language: str
    code: str

    @property
    def runs(self):
        return self.language in ("sh", "python") and not self.excuse and not self.file


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    return [Block(**found.groupdict()) for found in FENCE.finditer(text_of(page))]


def prose_of(page):
    return FENCE.sub("", text_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    for target in targets:
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def under(page, heading):
    return text_of(page).split(f"## {heading}\n")[1]


def table_under(page, heading):
    """The figures in a section's first table, by strategy and by their column in summary.csv."""
    table = re.search(r"(^\|.*\n)+", under(page, heading), re.MULTILINE)[0]
    header, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    columns = [COLUMNS.get(title, title.lower()) for title in header[1:]]
    return {name.replace("`", ""): dict(zip(columns, cells, strict=True)) for name, *cells in rows}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def marked(row):
    marks = "*" * (row["knows_truth"] == "True") + "†" * (row["bound"] == "True")
    return f"{row['strategy']} {marks}".strip()


def figure(cell):
    return f"{float(cell):.3f}".removeprefix("0")


def assert_table_is(table, rows):
    columns = next(iter(table.values()))
    real = {marked(row): {column: figure(row[column]) for column in columns} for row in rows}
    if "*n*" in table:
        real["*n*"] = {column: rows[0][f"{column}_n"] for column in columns}
    assert table == real


def obliging_model(request):
    """Scores every step that it is asked about; as a judge, sees no leak; as an agent, looks around once."""
    if "tools" not in request:
        steps = request["response_format"]["json_schema"]["schema"]["required"]
        return say(json.dumps(dict.fromkeys(steps, [] if steps == ["leaks"] else 0.3)))
    return say("Done.") if request["messages"][-1]["role"] == "tool" else call(("list_files", {}))


@pytest.fixture
def follow(tmp_path, model_server, inspect_offline):
    """Do in `tmp_path` what a page says, and give all that it printed."""
    model_server.script(obliging_model)
    (tmp_path / "logs").mkdir()
    for name in ("run.json", "logs/run.json"):
        (tmp_path / name).write_bytes(TRACE.read_bytes())
    (tmp_path / "run.jsonl.gz").write_bytes(gzip.compress(json.dumps(json.loads(text_of(TRACE))).encode()))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def follow(page, **variables):
        printed = []

        def run(*command, status=0):
            environment = os.environ | {"PATH": path} | variables
            done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == status, f"{command[-1]}\n{done.stdout}{done.stderr}"
            assert "Traceback" not in done.stderr, f"{command[-1]}\n{done.stderr}"
            printed.append(done.stdout)

        for block in blocks_of(page):
            if block.file:
                (tmp_path / block.file).parent.mkdir(exist_ok=True)
                (tmp_path / block.file).write_text(block.code, encoding="utf-8")
            if not block.runs:
                continue
            code = block.code.replace(LOCAL_SERVER, model_server.url)
            servers = re.findall(r"(?:-base-url |BASE_URL=|base_url=\")([^\s\"]+)", code)
            assert set(servers) <= {model_server.url}, "an example for another server must be marked"
            if page.name not in ("README.md", "walkthroughs.md"):
                code = re.sub(r"(-m attribution|leakreplay) (compare|stress)", r"\g<0> --no-report", code)
            if block.language == "python":
                run(sys.executable, "-c", code)
                continue
            for command in filter(None, code.replace("\\\n", " ").splitlines()):
                stated = re.search(r"#.*exit status (\d)", command)
                run("bash", "-o", "pipefail", "-c", command, status=int(stated[1]) if stated else 0)
        return "".join(printed)

    return follow


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.mark.slow
@each([page for page in PAGES if page not in (README, STUDY) and any(b.runs for b in blocks_of(page))])
def test_the_examples_run(page, follow):
    follow(page)


@pytest.mark.slow
def test_the_readme_runs_and_opens_with_the_answer_that_is_printed(follow, tmp_path):
    printed = follow(README)
    answer = printed[printed.index("What the scores claim") : printed.index("safe   │")]
    bullets = re.search(r"(?s)- \*\*.*?\n\n", under(README, "The result"))[0]
    assert re.sub(r"- \*\*|\.\*\*", "", bullets).split() == answer.split()
    rows = [line.replace("│", "").split() for line in printed.splitlines() if re.match(r"\S+ +\d+% +│", line)]
    table = table_under(README, "The result")
    assert [[name, *list(cells.values())[1:]] for name, cells in table.items()] == rows
    assert (tmp_path / "results" / "report.html").is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "heading"), [("deepseek-v4-flash", "DeepSeek V4 Flash scores"), ("qwen-7b", "Qwen 7B scores")]
)
def test_the_study_page_runs_and_shows_the_real_tables(model, heading, follow, shared, tmp_path):
    clone = {"trajectory/real_trajectories.json": "real_trajectories.json"} | {
        f"final_res/{model}/run_00{run}/strategy_no_repair.json": f"scores/{model}-{run}.json"
        for run in (1, 2, 3)
    }
    for link, target in clone.items():
        (tmp_path / link).parent.mkdir(parents=True)
        (tmp_path / link).symlink_to(shared / "study" / target)
    follow(STUDY, MODEL=model)
    assert_table_is(table_under(STUDY, heading), rows_of(tmp_path / "results" / "summary.csv"))


@each(PAGES)
def test_no_example_escapes_by_its_language(page):
    for block in blocks_of(page):
        assert block.runs or block.excuse or block.file or block.language in ("text", "mermaid"), block.code
        assert block.language != "text" or not block.code.startswith("python "), block.code


@each(PAGES)
def test_relative_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{target.name}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES) <= {README, *(target for target, _ in links_of(README))}
