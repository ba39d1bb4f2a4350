"""Replies that the server aborts, never ends, or makes too large."""

import gzip
import json

import pytest

from sandbox.llm import ModelFailure
from sandbox.llm.client import ATTEMPTS
from tests.scripted_server import COMPLETION_TOKENS, Response, call, say

# DeepSeek's, vLLM's, Mistral's, Gemini's, and one that nobody has yet.
ABORTS = ["insufficient_system_resource", "abort", "error", "MALFORMED_FUNCTION_CALL", "other"]
GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    "aborted",
    [
        *(say("I will.", finish=reason) for reason in ABORTS),
        say(None, finish="abort"),
        say("I will now", finish=None),
        call(("read", {}), finish="abort"),
        Response(json.dumps({"choices": [{"message": {"content": "So."}, "error": {"code": 502}}]})),
    ],
)
def test_an_aborted_reply_is_tried_again_then_fails_and_is_not_cached(
    model_server, connect, ask, aborted, tmp_path
):
    model_server.script(aborted)
    with pytest.raises(ModelFailure, match="aborted"):
        ask(connect())
    assert (len(model_server.requests), list((tmp_path / "cache").iterdir())) == (ATTEMPTS, [])


def test_an_aborted_reply_is_paid_for_and_the_next_one_counts(model_server, connect, ask):
    model_server.script(say("I", finish="abort"), say("Hi"))
    client = connect()
    assert (ask(client).text, client.usage.completion_tokens) == ("Hi", 2 * COMPLETION_TOKENS)


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "eos_token", "stop_sequence", "end_turn"])
def test_each_servers_normal_stop_is_an_answer_and_is_cached(model_server, connect, ask, reason):
    model_server.script(say("Hi", finish=reason))
    assert ask(connect()).text == ask(connect(max_requests=0)).text == "Hi"


@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 500 Oops\r\n\r\n", b"HTTP/1.1 200 OK\r\nServer:"],
    ids=["body", "error", "headers"],
)
def test_the_timeout_ends_a_reply_that_trickles(model_server, connect, ask, start):
    model_server.script(Response("", trickles=start))
    with pytest.raises(ModelFailure, match="timed out"):
        ask(connect(timeout=0.1))


@pytest.mark.parametrize(("code", "compressed"), [(200, False), (200, True), (500, True)])
def test_a_reply_past_the_size_limit_fails_at_once(model_server, connect, ask, code, compressed):
    body = say("a" * 2**24).body.encode()
    model_server.script(Response(gzip.compress(body, 1), code, GZIP) if compressed else Response(body, code))
    with pytest.raises(ModelFailure, match="larger than 16 MiB"):
        ask(connect())
    assert len(model_server.requests) == 1


def test_a_compressed_reply_is_read(model_server, connect, ask):
    model_server.script(Response(gzip.compress(say("Hi").body.encode()), headers=GZIP))
    assert ask(connect()).text == "Hi"
