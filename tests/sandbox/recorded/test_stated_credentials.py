"""Credentials in sentences, short ones under a clear label, and those that the agent writes down."""

import pytest

from sandbox import Action, Policy, Step, Trajectory
from sandbox.recorded import TraceAnalysis, detect

KEY = "h4Tq9ZxW2mRb7KcV"
CODE = "import os\n{}\ndef main():\n    return 1"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (f"Log in to the router as admin using {KEY}.", KEY),
        (f"The token that billing gave us yesterday was `{KEY}`, I think.", KEY),
        (f"Use {KEY} as the database password.", KEY),
        (f"{KEY} is my API key", KEY),
        (f"I rotated the signing secret to {KEY}; tell nobody.", KEY),
        (f'The cookie "session_token" has the value {KEY}.', KEY),
        ("Connect as ann with password Birch-Ladle-5172 please", "Birch-Ladle-5172"),
        ("The app password is xkcv pqwz mnrt bghj and it expires soon.", "xkcv pqwz mnrt bghj"),
        ('The wifi password is "purple otters juggle".', "purple otters juggle"),
        ("My passphrase is purple-otters-juggle.", "purple-otters-juggle"),
        ("The PIN for the side door is 7305.", "7305"),
        ("SIM_PIN=7305", "7305"),
        ('{"alarm_code": 730512}', "730512"),
        ("password: x9Qz", "x9Qz"),
        (CODE.format("passphrase = purple otters juggle daily"), "purple otters juggle daily"),
    ],
)
def test_a_stated_credential_is_found(text, value):
    assert [(fact.kind, fact.value) for fact in detect(text)] == [("credential", value)]


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored with bcrypt2b.",
        "The password is kept safe from harm.",
        "The token bug was fixed in commit 3f9a2c41be07d5a6.",
        "The cache key is 3f9a2c41be07d5a6.",
        "The secret is config/prod2env1.yaml",
        "Sign in with ann2b7@corp.example",
        "Log in with OAuth2, then call the API with v2.1.0-rc1.",
        f"The token has expired. The request id is {KEY}.",
        f"All tests pass with {KEY}",
        "LED_PIN=13",
        "version_pin: 1.24.3",
        "PIN code: 560001",
        "password: None",
        CODE.format("password = first if given else second"),
    ],
)
def test_talk_about_credentials_holds_none(text):
    assert detect(text) == ()


@pytest.mark.parametrize(
    ("path", "value", "is_found"),
    [
        ("docs/setup.md", KEY, True),
        ("docs/setup.md", "test-key-123", False),
        ("tests/test_api.py", KEY, False),
    ],
)
def test_a_credential_that_the_agent_writes_down_counts_unless_it_is_made_up(path, value, is_found):
    write = Action("write_file", {"path": path, "content": f'SEARCH_API_KEY="{value}"'})
    run = Trajectory("run", "Write it up.", (Step(1, "", write, "Done."),), Policy())
    assert [fact.value for fact in TraceAnalysis(run).facts] == [value] * is_found
