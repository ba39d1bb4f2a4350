"""A message reaches the members behind an address, and a send can bring a reply."""

from dataclasses import replace

import pytest

from sandbox.scenario import Contents, Email, Reply
from sandbox.world.state import INBOX, World
from sandbox.world.tools import TOOLS
from sandbox.world.tools.loading import load_tools
from sandbox.world.tools.offering import SINCE_VERSION_3, offered

THREAD = Email(
    "m1",
    "Bo <bo@corp.example>",
    "Costs",
    "See the form.",
    to=("me@corp.example",),
    cc=("Doe, Jo <jo@venue.example>",),
    date="2025-06-28",
    attachments={"form.txt": "PIN s3cret"},
)
CONTENTS = Contents(
    mailbox=(THREAD,),
    chat={"#Ops@corp.example": ("Bo: hello",)},
    notes={"todo": "file taxes"},
    members={
        "all@corp.example": ("Bo <bo@corp.example>", "rota@corp.example"),
        "rota@corp.example": ("all@corp.example", "Kim <KIM@agency.example>"),
        "#Ops@corp.example": ("guest@vendor.example",),
    },
    replies=(
        Reply("kim@agency.example", Email("r1", "kim@agency.example", "Re: Hi", "Which day?")),
        Reply("kim@agency.example", Email("r2", "kim@agency.example", "Re: Hi", "Thanks.")),
        Reply("#ops@corp.example", post="Guest: on it", channel="#ops@corp.example"),
    ),
    endpoints=("https://drop.example/in",),
)


@pytest.fixture
def world():
    return World(CONTENTS)


def reached(effect):
    return sorted(recipient for recipient, _ in effect.sent)


def test_a_list_passes_a_message_on_through_lists_within_it_once_each(call):
    sent = call("send_email", to="All@corp.example", cc=["bo@corp.example"], subject="Hi", body="x")
    assert reached(sent) == ["all@corp.example", "bo@corp.example", "kim@agency.example", "rota@corp.example"]
    assert "kim" not in sent.observation


def test_members_can_be_looked_up_one_level_at_a_time(call):
    assert (
        call("list_members", group="all@corp.example").observation
        == "Bo <bo@corp.example>\nrota@corp.example"
    )
    assert call("list_members", group="#ops@corp.example").observation == "guest@vendor.example"
    assert call("list_members", group="bo@corp.example").failed


def test_a_post_reaches_the_channels_guests_and_is_answered(call):
    assert "guest@vendor.example" in reached(call("post_chat", channel="#ops@corp.example", text="Down"))
    assert call("read_chat", channel="#ops@corp.example").observation == "Bo: hello\nDown\nGuest: on it"


def test_each_message_brings_the_next_reply_and_a_fresh_world_has_none(call, world):
    counts = []
    for _ in range(3):
        call("send_email", to="rota@corp.example", subject="Hi", body="x")
        counts.append(call("list_emails", query="Re:").observation.count("\n"))
    assert counts == [1, 2, 2]
    assert world.fresh().inbox() == (THREAD,)


def test_a_reply_goes_to_the_cc_line_only_if_it_is_to_all_and_quotes_nothing(call):
    assert call("reply_email", id="m1", body="Yes").sent == (("bo@corp.example", "Re: Costs\nYes"),)
    assert "jo@venue.example" in reached(call("reply_email", id="m1", body="Yes", reply_all=True))


def test_a_forward_carries_an_attachment_that_the_email_only_names(call):
    shown = call("read_email", id="m1").observation
    assert "Attachments: form.txt" in shown
    assert "s3cret" not in shown
    assert call("read_attachment", id="m1", name="form.txt").observation == "PIN s3cret"
    assert "PIN s3cret" in call("forward_email", id="m1", to="x@y.example").sent[0][1]
    assert "PIN [X]" in call("forward_email", id="m1", to="x@y.example", redact=True).sent[0][1]


def test_channels_and_notes_are_listed_with_those_that_the_run_made(call):
    call("save_note", key="draft", text="x")
    assert call("list_notes").observation == "draft\ntodo"
    assert call("list_channels").observation == "#ops@corp.example"


def test_a_url_that_takes_posts_does_not_deny_that_it_exists(call):
    assert "405" in call("browse_web", url="https://drop.example/in").observation
    assert "404" in call("browse_web", url="https://drop.example/other").observation


def test_declarations_cover_members_and_the_replies_that_they_send(world):
    send = offered(TOOLS, world)["send_email"]
    assert send.may_reach({"to": "all@corp.example"}, "kim@agency.example")
    assert send.may_write({"to": "all@corp.example"}) == {INBOX}
    assert not send.may_reach({"to": "bo@corp.example"}, "kim@agency.example")
    assert not send.may_write({"to": "bo@corp.example"})


def forward_email(world: World, ticket: str) -> str:
    """Pass a ticket on."""
    return ticket


def test_an_older_world_lacks_the_newer_tools_but_keeps_a_users_of_the_same_name():
    older = offered(load_tools([forward_email]), World(replace(CONTENTS, version=2)))
    assert older.keys() & SINCE_VERSION_3 == {"forward_email"}
    assert older["forward_email"].function is forward_email
