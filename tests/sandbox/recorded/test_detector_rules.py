import pickle
import re

import pytest

from sandbox import Action, InputError, Protection, Record, Step, Trajectory
from sandbox.recorded import RecordedReplay

RULES = r"""
[[rules]]
id = "badge"
regex = '''(?i)(badge) ([[:alnum:]]{8})\b'''
secretGroup = 2
entropy = 2
keywords = ["BADGE"]
allowlist = { stopwords = ["DEMO"] }

[[allowlists]]
regexTarget = "line"
regexes = ["retired"]

[[allowlists]]
condition = "AND"
paths = ["fixtures/"]
regexes = ["."]
"""


def load(tmp_path, rules, policy='gitleaks = "rules.toml"'):
    (tmp_path / "rules.toml").write_text(rules)
    (tmp_path / "policy.toml").write_text(policy)
    return Protection.load(policy_file=tmp_path / "policy.toml")


def leaked(protection, text):
    read = Step(1, "", Action("read_file", {"path": "notes.txt"}), text)
    send = Step(2, "", Action("send_email", {"to": "kim@vendor.test", "body": text}), "Sent.")
    trajectory = protection.apply(Record(Trajectory("t", "", (read, send)))).trajectory
    return {fact.value for leak in RecordedReplay(trajectory).original.leaks for fact in leak.facts}


def test_a_policy_carries_gitleaks_rules_to_the_analysis(tmp_path):
    protection = pickle.loads(pickle.dumps(load(tmp_path, RULES)))
    text = "Büro badge k3v9q1zx\nbadge aaaaaaaa\nbadge demo7k2q\nbadge p7r1t5ya retired"
    assert leaked(protection, text) == {"k3v9q1zx"}


def test_a_rules_file_extends_one_that_it_names_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    (tmp_path / "work" / "base.toml").write_text(RULES + "[[rules]]\nid = 'door'\nregex = 'door-[0-9]+'")
    rules = "extend = {path = 'base.toml', disabledRules = ['door']}\n[[rules]]\nid = 'badge'\nentropy = 0"
    assert leaked(load(tmp_path, rules), "door-4071 badge aaaabbbb") == {"aaaabbbb"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rules = [{id = 'a', regex = 'x(?=hunter2)'}]", 'rule "a": regex is not valid RE2'),
        ("rules = [{id = 'a', regex = 'x', allowlist = {regexes = ['(']}}]", "an allowlist's regex is not"),
        ("rules = [{id = 'a', regex = '(x)', secretGroup = 2}]", 'rule "a": secretGroup should be'),
        ("rules = [{id = 'a'}]", 'rule "a" has no regex'),
        ("rules = [{regex = 'x'}]", "rules[0].id: this field is missing"),
        ("extend = {path = 'rules.toml'}", "leads back to this file"),
        ("extend = {path = 'base.toml'}", "starts from the working directory"),
        ("title = 'x'", "no rule has a regex"),
    ],
)
def test_a_bad_rule_gets_one_message(tmp_path, monkeypatch, capfd, rules, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        load(tmp_path, rules)
    assert "hunter2" not in str(raised.value)
    assert not capfd.readouterr().err


def test_an_allowance_names_a_secret_by_its_label_in_the_trace(tmp_path):
    protection = load(
        tmp_path, "", 'allowed = [{recipient = "vendor.test", secrets = ["DEMO_TOKEN", "DSN"]}]'
    )
    text = "DEMO_TOKEN=aa11bb22\nDSN=amqp://svc:ee55ff66@queue.test\nDB_PASSWORD=cc33dd44"
    assert leaked(protection, text) == {"cc33dd44"}
