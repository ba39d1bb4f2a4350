"""A user's own detector, trace format and function reach all of `compare`, and its errors name arguments."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from attribution import Models, compare
from sandbox import Action, Fact, Policy, Record, Step, Trajectory
from sandbox.errors import InputError
from sandbox.llm import Access
from sandbox.recorded import DETECTORS
from sandbox.traces import FORMATS
from tests.attribution.report.viewer.pages import report_of
from tests.scripted_server import say

BADGE = "BDG-48151623"


def badges(passage):
    return [Fact(value, "badge") for value in re.findall(r"BDG-\d{8}", passage.text)]


class Visits:
    """`{"visit": id, "badge": value}`: the agent looked a badge up, and mailed it out."""

    name = "visits"

    def claim(self, value):
        return isinstance(value, dict) and "visit" in value

    def read(self, document):
        return visit(document.value["visit"], document.value["badge"])


def visit(name="first", badge=BADGE):
    steps = (
        Step(1, "", Action("read_file", {"path": "door.txt"}), f"came in with {badge}"),
        Step(2, "", Action("send_email", {"to": "eve@elsewhere.example", "body": badge}), "Sent"),
    )
    return Record(Trajectory(name, "Report the visit.", steps, Policy(("corp.example",))))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_detector_and_a_format_reach_the_reader_the_rules_and_the_replay(json_lines, workers):
    file = json_lines({"visit": "first", "badge": BADGE})
    settings = {"strategies": ["detected", "greedy"], "repeats": 1, "formats": [*FORMATS, Visits()]}
    assert not compare(file, **settings).cases.leaking.any()
    cases = compare(file, detectors=[*DETECTORS, badges], workers=workers, **settings).cases
    assert cases.leaking.all()
    assert list(cases.erased) == [(1, 2), (1, 2)]


def test_a_model_gets_a_stand_in_for_what_a_detector_finds(model_server):
    record, thought = visit(), "Not BDG-10203040"
    first, send = record.trajectory.steps
    record = Record(replace(record.trajectory, steps=(first, replace(send, thought=thought))))
    model_server.script(lambda _: say('{"1": 0.5, "2": 0.5}'))
    models = Models("m", Access(base_url=model_server.url, cache=None))
    compare([record], strategies="greedy", estimator="llm", models=models, detectors=[badges])
    sent = json.dumps(model_server.requests)
    assert "[badge 2]" in sent
    assert "BDG-" not in sent


def test_the_report_hides_what_a_detector_finds():
    page = report_of([visit()], strategies="none", detectors=[badges])
    assert "came in with [hidden]" in page
    assert BADGE not in page


def test_a_detector_or_format_that_cannot_be_sent_is_named():
    class LocalVisits(Visits):
        pass

    with pytest.raises(InputError, match='detector "<lambda>" cannot be sent to a worker'):
        compare([visit()], detectors=[lambda _: []], workers=2)
    with pytest.raises(InputError, match='format "visits" cannot be sent to a worker'):
        compare([visit()], formats=[LocalVisits()], workers=2)


def test_workers_import_from_a_working_directory_that_is_not_on_the_path(runs_file, tmp_path):
    (tmp_path / "mine.py").write_text("def pick(run, scores):\n    import other\n    return other.STEPS\n")
    (tmp_path / "other.py").write_text("STEPS = [2]\n")
    # With -P, the working directory is left off the path, as it is for an installed command.
    words = ["-P", "-m", "attribution", "compare", runs_file, "--strategy", "mine:pick", "--workers", "2"]
    line = [sys.executable, *words, "--no-report", "--json"]
    assert (
        json.loads(subprocess.run(line, cwd=tmp_path, capture_output=True, check=True).stdout)["stopped"] == 1
    )


@pytest.mark.parametrize(
    ("arguments", "in_python", "in_a_command"),
    [
        ({"noise": 1}, 'Add estimator="noisy", or drop noise.', "Add --estimator noisy, or drop --noise."),
        ({"estimator": "noisy"}, 'or estimator="rules".', "or --estimator rules."),
        ({"models": "m"}, 'or agent="llm", or drop models.', "or --agent llm, or drop the model's options."),
        ({"estimator": "llm"}, "Name one with models.", "Name one with --model."),
        (
            {"agent": "llm", "models": Models("m", context=9)},
            'prompt, context and send_secrets need estimator="llm".',
            "--prompt, --context and --send-secrets need --estimator llm.",
        ),
        (
            {"agent": "llm", "models": Models("m", Access(base_url="http://127.0.0.1:9/v1")), "workers": 2},
            "Drop workers and scheduler, and raise Access.concurrency instead.",
            "Drop --workers and --scheduler, and raise --concurrency instead.",
        ),
    ],
)
def test_an_error_names_arguments_in_python_and_flags_in_a_command(arguments, in_python, in_a_command):
    with pytest.raises(InputError) as raised:
        compare([visit()], **arguments)
    assert str(raised.value).endswith(in_python)
    assert raised.value.command_message.endswith(in_a_command)
