import json
from pathlib import Path

from attribution.report.audit_run import AuditFiles, open_audit
from sandbox.protection import Protection

TRACE = Path(__file__).parents[2] / "fixtures" / "leaky-chat.json"
CORP = Protection.load(internal=["corp.example"])


def test_the_files_cover_traces_that_the_caller_did_not_iterate_over(tmp_path):
    sarif = tmp_path / "leaks.sarif"
    with open_audit([TRACE], CORP, AuditFiles(sarif=sarif)) as run:
        pass
    assert (run.totals.verdicts["leak"], run.written) == (1, {"SARIF": sarif})
    assert json.loads(sarif.read_text())["runs"][0]["results"]


def test_a_run_that_reads_nothing_keeps_the_earlier_files(tmp_path):
    sarif, messages = tmp_path / "leaks.sarif", []
    with open_audit([TRACE], CORP, AuditFiles(sarif=sarif)):
        pass
    earlier = sarif.read_bytes()
    with open_audit([tmp_path / "gone.json"], CORP, AuditFiles(sarif=sarif), on_error=messages.append) as run:
        pass
    assert (sarif.read_bytes(), run.written) == (earlier, {})
    assert "gone.json" in messages[0]
