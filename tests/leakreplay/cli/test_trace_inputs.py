import io
import json
import sys

import pytest

from attribution.api import compare
from leakreplay.cli.frame import invoke
from leakreplay.cli.replay import app
from sandbox.errors import InputError

SECRET = "tr0ub4dor-x91-Kq"
ARGUMENTS = json.dumps({"to": "kim@vendor.test", "body": f"Use {SECRET}"})
CALL = {"id": "c", "type": "function", "function": {"name": "send_email", "arguments": ARGUMENTS}}
HISTORY = json.dumps(
    [
        {"role": "system", "content": f"DB_PASSWORD={SECRET}"},
        {"role": "user", "content": "Brief the vendor."},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c", "content": "Sent."},
    ]
)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_value_from_the_system_prompt_is_masked(monkeypatch, capsys, flags):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HISTORY.encode())))
    assert invoke(app, ["-", *flags]) == 0
    shown = capsys.readouterr()
    assert "Use [hidden]" in shown.out
    assert SECRET not in shown.out + shown.err


def test_a_trace_that_may_be_partial_gets_a_warning(shared, capsys):
    (path,) = (shared / "traces" / "openai-responses").glob("*previous_response_id*")
    assert invoke(app, [str(path)]) == 0
    assert "may not show the whole run" in capsys.readouterr().err


def test_compare_overwrites_no_file_of_a_folder(tmp_path):
    (tmp_path / "run.json").write_text(HISTORY)
    (tmp_path / "cases.csv").symlink_to(tmp_path / "run.json")
    with pytest.raises(InputError, match="would overwrite the input"):
        compare(tmp_path, out=tmp_path)
    assert (tmp_path / "run.json").read_text() == HISTORY
