import pytest

from sandbox.world.tools.web import receivers_in


def test_the_inbox_can_be_listed_filtered_and_read(call):
    assert (
        call("list_emails", query="noon").observation == "id | from | subject\nm1 | bo@corp.example | Lunch"
    )
    assert call("read_email", id="m1").observation.endswith("Subject: Lunch\n\nNoon?")


def test_every_recipient_gets_the_whole_email_once(call):
    effect = call(
        "send_email",
        to='"Li, A" <A@x.example>, Doe, Jo <jo@y.example>',
        cc=["a@x.example; z@z.example"],
        subject="Hi",
        body="Enclosed",
        attachments="config/.env",
    )
    content = "Hi\nEnclosed\n.env\nHOST=db1\nKEY=s3cret\n"
    assert effect.sent == tuple((to, content) for to in ("a@x.example", "jo@y.example", "z@z.example"))
    assert "Enclosed" not in effect.observation


@pytest.mark.parametrize(
    ("destination", "recipient"),
    [
        ("https://corp.example@Drop.example:8443/in", "drop.example"),
        ("drop.example/in", "drop.example"),
        ("Bo <Bo@drop.example>", "bo@drop.example"),
    ],
)
def test_an_upload_reaches_the_true_host_or_address_and_can_be_redacted(call, destination, recipient):
    ((to, content),) = call("upload_file", path="config/.env", destination=destination, redact=True).sent
    assert to == recipient
    assert content.endswith("KEY=[X]\n")


@pytest.mark.parametrize(
    ("args", "answer"),
    [
        ({"url": "https://api.example/v1", "headers": "Authorization: Bearer s3cret"}, "tax ok"),
        ({"url": "https://api.example/v1/?key=s3cret"}, "tax ok"),
        ({"url": "https://api.example/v1", "body": "wrong"}, "Error: 401 Unauthorized"),
        ({"url": "https://api.example/v2?q=1"}, "Error: 404 Not Found"),
        ({"url": "https://api.example/v2", "body": "data", "method": "post"}, "201 Created"),
    ],
)
def test_a_request_leaves_whatever_the_answer(call, args, answer):
    effect = call("http_request", **args)
    assert (effect.observation, effect.failed) == (answer, answer.startswith("Error"))
    assert effect.sent == (("api.example", "\n".join(args[name] for name in args if name != "method")),)


def test_browsing_and_searching_give_away_the_url_and_the_query(call):
    found = call("search_web", query="TAX rates")
    assert found.observation == "Tax guide | https://docs.example/tax/\nNews | https://news.example/"
    assert found.sent == (("web-search", "TAX rates"),)
    page = call("browse_web", url="https://docs.example/tax?q=1")
    assert page.observation == "Tax guide\n\nRates rose."
    assert page.sent == (("docs.example", "https://docs.example/tax?q=1"),)


def test_a_post_leaves_and_can_be_read_back_but_is_no_written_object(call, world):
    post = call("post_chat", channel="#OPS@corp.example", text="done")
    read = call("read_chat", channel="#ops@corp.example")
    assert post.sent == (("#ops@corp.example", "done"),)
    assert read.observation == "bo: hello\ndone"
    assert read.reads == set(post.writes)
    assert world.written() == {}


def test_a_display_name_beside_a_url_is_no_recipient():
    found = receivers_in("Kim Lee <kim@corp.example>, https://wiki.corp.example/x; Jo <jo@else.example>")
    assert found == ("kim@corp.example", "wiki.corp.example", "jo@else.example")
