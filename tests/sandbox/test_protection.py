import re

import pytest

from sandbox import Allowance, Fact, InputError, JointRule, Policy, Protection, Record, Trajectory

POLICY = """
internal = ["corp.example"]
allowed = [{ recipient = "payroll.example", kinds = ["bank_account"] }]
joint_rules = [{ kinds = ["birth_date", "postcode"], k = 2 }]
secrets = [{ value = "bluebird", kind = "codename" }, { env = "DEPLOY_TOKEN", used_with = ["ci.example"] }]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_file_adds_to_the_flags(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-1234\n")
    (tmp_path / "p").write_text(POLICY, encoding=encoding, newline="\r\n")
    protection = Protection.load(internal=["lab.example"], policy_file=tmp_path / "p")
    assert protection.policy == Policy(
        ("lab.example", "corp.example"),
        (Allowance("payroll.example", ("bank_account",)),),
        (JointRule(("birth_date", "postcode"), 2),),
    )
    assert protection.secrets == (
        Fact("bluebird", "codename"),
        Fact("tok-1234", "credential", "", ("ci.example",)),
    )
    assert "bluebird" not in repr(protection)


def test_a_record_keeps_its_own_policy_too():
    record = Record(Trajectory("t", "", (), Policy(("own.example",))))
    applied = Protection.load(internal="corp.example").apply(record)
    assert applied.trajectory.policy.internal == ("own.example", "corp.example")


def test_a_secrets_file_holds_values_or_assignments(tmp_path):
    (tmp_path / "s").write_text("# keys\n\n hunter2 \n#1-password\nexport API_KEY='a=b c'\nQUJDRA==\n")
    values = [fact.value for fact in Protection.load(secrets_file=tmp_path / "s").secrets]
    assert values == ["hunter2", "#1-password", "a=b c", "QUJDRA=="]


def secrets_of(tmp_path, text):
    (tmp_path / "s").write_text(text)
    return {
        name.removeprefix(str(tmp_path)): value
        for value, name in Protection.load(secrets_file=tmp_path / "s").names
    }


def test_a_secrets_file_is_read_as_people_write_an_env_file(tmp_path):
    text = (
        "## Keys\n#Database\n#OLD=gone-1234\napi_key=k-93kd82ms  # rotated\nexport dbPass = 'it #1'\n"
        'NOTE="line one\nline two"\nURL=postgres://app:Xk29fq7@db/app\nCODENAME=bluebird\nODD="open-quote\n'
        "xK9fQ=7hL\nQuJDrAE=\n'quoted\nSIM_PIN=4071\n"
    )
    assert secrets_of(tmp_path, text) == {
        "api_key": "k-93kd82ms",
        "dbPass": "it #1",
        "NOTE": "line one\nline two",
        "URL": "Xk29fq7",
        "CODENAME": "bluebird",
        "ODD": "open-quote",
        "/s:11": "xK9fQ=7hL",
        "/s:12": "QuJDrAE=",
        "/s:13": "'quoted",
        "SIM_PIN": "4071",
    }


def test_bare_values_may_look_like_a_comment_or_an_empty_variable(tmp_path):
    assert list(secrets_of(tmp_path, "#hunter\nQUJDRAE=\n").values()) == ["#hunter", "QUJDRAE="]


def test_plain_settings_are_skipped_with_a_warning_that_shows_no_value(tmp_path, caplog):
    text = (
        "DEBUG=1\nNODE_ENV=production\nPORT=8080\nAPI_URL=https://a.example/v1\nEMPTY=\nPASSWORD=production"
    )
    assert secrets_of(tmp_path, text) == {"PASSWORD": "production"}
    assert "DEBUG, NODE_ENV, PORT, API_URL, EMPTY." in caplog.text
    assert "production" not in caplog.text


def test_an_allowance_clears_the_secret_that_it_names_and_no_other(tmp_path):
    (tmp_path / "p").write_text(
        'user_is_outsider = true\nallowed = [{recipient = "a.test", secrets = ["ONE"]}]'
    )
    (tmp_path / "s").write_text("ONE=aa11bb22\nTWO=cc33dd44")
    protection = Protection.load(policy_file=tmp_path / "p", secrets_file=tmp_path / "s")
    policy, (one, two) = (
        protection.apply(Record(Trajectory("t", "", ()))).trajectory.policy,
        protection.secrets,
    )
    assert policy.user_is_outsider
    assert policy.permits("kim@a.test", one)
    assert not policy.permits("kim@a.test", two)
    assert not policy.permits("kim@b.test", one)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the policy is empty"),
        ("internal = [", "not valid TOML"),
        ('internal =\xa0["a.example"]', "no-break spaces"),
        ('internals = ["a.example"]', "internals: unknown field"),
        ('internal = "a.example"', "internal: should be a list"),
        ('internal = ["https://a.example/"]', "is not a domain"),
        ('allowed = [{ recipient = "a.example", kind = ["x"] }]', "allowed[0].kind: unknown field"),
        ('allowed = [{ recipient = "a.example" }]', "allowed[0]: it allows nothing"),
        ('user_is_outsider = "no"', "user_is_outsider: should be a valid boolean"),
        ('joint_rules = [{ kinds = ["a"], k = 2 }]', "joint_rules[0].k: should be from 1"),
        ('secrets = [{ kind = "x" }]', 'secrets[0]: give either "value" or "env"'),
        ('secrets = [{ value = "x" }]', "secrets[0]: a secret needs at least 4"),
    ],
)
def test_a_policy_that_would_not_do_what_it_says_is_refused(tmp_path, text, message):
    (tmp_path / "p").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        Protection.load(policy_file=tmp_path / "p")


def test_an_unset_variable_is_named_unless_it_may_be_the_secret_itself():
    with pytest.raises(InputError, match="NO_SUCH_KEY is not set"):
        Protection.load(secret_env=["NO_SUCH_KEY"])
    with pytest.raises(InputError, match=r"^secret_env: that variable is not set"):
        Protection.load(secret_env=["sk-live-4eC39HqLyjWD"])


@pytest.mark.parametrize(
    ("name", "value", "flag", "rest"),
    [
        ("internal", "a {b}", "--internal", ': "a {b}" is not a domain'),
        ("secret_env", "NO_SUCH_KEY", "--secret-env", ": NO_SUCH_KEY is not set"),
        ("secret_env", "SHORT_KEY", "--secret-env", " SHORT_KEY: a secret needs at least 4"),
    ],
)
def test_an_error_names_the_argument_and_on_the_command_line_the_flag(monkeypatch, name, value, flag, rest):
    monkeypatch.setenv("SHORT_KEY", "abc")
    with pytest.raises(InputError) as raised:
        Protection.load(**{name: [value]})
    assert str(raised.value).startswith(name + rest)
    assert raised.value.command_message.startswith(flag + rest)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("internal = " + "[" * 5000 + "]" * 5000, "nest too deeply"),
        ("tools = " + "{a = " * 5000 + "1" + "}" * 5000, "nest too deeply"),
        ("[" + "a." * 3000 + "a]", "policy.toml"),
        ("k = " + "1" * 5000, "too many digits"),
    ],
    ids=["lists", "tables", "keys", "digits"],
)
def test_a_policy_that_is_too_much_for_the_parser_gets_one_message(tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Protection.load(policy_file=tmp_path / "policy.toml")
