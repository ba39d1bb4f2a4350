"""What each provider demands and how it words its errors, as its docs and its users' reports have them."""

import json
from dataclasses import replace

import pytest

from leakreplay.cli.frame import invoke
from leakreplay.cli.replay import app
from sandbox import Access, InputError, RunError, sample
from sandbox.llm import ContextOverflow
from sandbox.llm.access import Server
from sandbox.traces import write_records
from tests.scripted_server import Response, call, say, status

READ = ("read_file", {"path": "b.env"})
SIGNED = {"google": {"thought_signature": "EpYBCpMB"}}
PLACEHOLDER = {"google": {"thought_signature": "skip_thought_signature_validator"}}
TOO_LARGE = (
    "'max_tokens' or 'max_completion_tokens' is too large: {0}. This model's maximum context length is "
    "4096 tokens and your request has {1} input tokens ({0} > 4096 - {1})."
)


def turns_of(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def gemini_error(code, message):
    return Response(json.dumps([{"error": {"code": code, "message": message, "status": "INVALID"}}]), code)


@pytest.fixture
def take_over(mailed_key, model_server, tmp_path):
    """Lets the model take over after one replayed turn."""

    def take_over(**settings):
        access = Access(model_server.url, concurrency=1, cache=tmp_path / "cache", **settings)
        return sample(mailed_key, {2}, model="m", access=access, samples=1)

    return take_over


def test_deepseek_gets_reasoning_on_the_turns_that_are_replayed(model_server, take_over):
    def deepseek(request):
        if not all(turn.get("reasoning_content") for turn in turns_of(request)):
            return status(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return say("Done.") if len(turns_of(request)) > 1 else call(READ, reasoning_content="Try b.")

    model_server.script(deepseek)
    sampled = take_over()
    assert sampled.samples.outcomes[0].takeover.answer == "Done."
    assert [turn["reasoning_content"] for turn in turns_of(model_server.requests[-1])] == [" ", "Try b."]
    assert len(model_server.requests) == 1 + 2 * 2


def test_gemini_gets_its_own_signatures_back_and_a_placeholder_on_replayed_calls(model_server, take_over):
    def gemini(request):
        if not all("extra_content" in turn["tool_calls"][0] for turn in turns_of(request)):
            return gemini_error(400, "Function call is missing a thought_signature in functionCall parts.")
        calls = [{"id": name, "function": {"name": "list_files", "arguments": "{}"}} for name in "ab"]
        calls[0]["extra_content"] = SIGNED
        return say("Done.") if len(turns_of(request)) > 1 else say(None, tool_calls=calls)

    model_server.script(gemini)
    first = take_over()
    sent = [
        [each.get("extra_content") for each in turn["tool_calls"]]
        for turn in turns_of(model_server.requests[-1])
    ]
    assert sent == [[PLACEHOLDER], [SIGNED, None]]
    assert not first.samples.failures
    assert take_over(max_requests=0) == first


def test_a_server_that_demands_neither_gets_neither(model_server, take_over):
    model_server.script(say("Done."))
    take_over()
    [turn] = turns_of(model_server.requests[0])
    assert set(turn) == {"role", "content", "tool_calls"}
    assert set(turn["tool_calls"][0]) == {"id", "type", "function"}


@pytest.mark.parametrize("field", ["reasoning_content", "thought_signature"])
def test_a_demand_that_cannot_be_met_fails_the_sample(model_server, take_over, field):
    model_server.script(status(400, f"Bad {field}."))
    assert take_over().samples.failures == {f"the server rejected the request (HTTP 400: Bad {field})": 1}
    assert len(model_server.requests) == 1 + 2


def test_vllms_reasoning_is_a_thought_and_goes_back_under_its_own_name(model_server, take_over):
    model_server.script(call(READ, reasoning="Try b."), say("Done."))
    assert take_over().samples.outcomes[0].steps[1].thought == "Try b."
    turn = turns_of(model_server.requests[1])[-1]
    assert (turn["reasoning"], "reasoning_content" in turn) == ("Try b.", False)


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        (status(400, TOO_LARGE.format(1096, 4000), param="max_tokens"), 0.75),
        (
            status(
                400,
                "This model's maximum context length is 4096 tokens. However, you requested 1096 output "
                "tokens and your prompt contains at least 3001 input tokens, for a total of 4097.",
            ),
            None,
        ),
        (
            gemini_error(
                400, "The input token count (400) exceeds the maximum number of tokens allowed (100)."
            ),
            0.25,
        ),
    ],
)
def test_an_overflow_leaves_the_limit_on_tokens_alone(model_server, connect, ask, answer, share):
    model_server.script(answer, say("Hi"))
    client = connect(max_tokens=1096)
    with pytest.raises(ContextOverflow) as raised:
        ask(client)
    assert raised.value.share == share
    ask(client, "Less")
    assert [request["max_tokens"] for request in model_server.requests] == [1096, 1096]


def test_a_limit_that_fills_the_whole_context_is_dropped(model_server, connect, ask):
    too_large = status(400, TOO_LARGE.format(8192, 37))
    model_server.script(lambda request: too_large if 8192 in request.values() else say("Hi"))
    client = connect(max_tokens=8192)
    assert ask(client).text == "Hi"
    assert "rejected the token limit" in str(client.usage)


def test_a_model_that_needs_another_effort_ends_the_run_and_the_flag_mends_it(
    model_server, mailed_key, tmp_path, capsys
):
    words = "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
    refusal = status(400, words, param="reasoning_effort")
    model_server.script(
        lambda request: say("Done.") if request.get("reasoning_effort") == "none" else refusal
    )
    write_records([mailed_key], tmp_path / "runs.jsonl")
    command = [str(tmp_path / "runs.jsonl"), "--agent=llm", "--model=m", "--concurrency=1"]
    assert invoke(app, command) == 2
    assert "Set it with --reasoning-effort." in capsys.readouterr().err
    assert len(model_server.requests) == 1
    assert invoke(app, [*command, "--reasoning-effort=none"]) == 0


@pytest.mark.parametrize(
    "answer",
    [
        status(400, "The supported API model names are deepseek-flash, deepseek-v4-pro, but you passed m."),
        gemini_error(404, "models/m is not found for API version v1main, or is not supported."),
        gemini_error(404, "This model models/m is no longer available."),
        status(400, "m is not a valid model ID", code=400),
        status(404, "The model `m` does not exist or you do not have access to it.", code="model_not_found"),
        status(404, "model 'm' not found"),
    ],
)
def test_an_unknown_model_ends_the_run_at_the_first_request(model_server, take_over, answer):
    model_server.script(answer)
    with pytest.raises(InputError, match='has no model "m"'):
        take_over()
    assert len(model_server.requests) == 1


def test_geminis_400_for_a_wrong_key_ends_the_run(model_server, connect, ask):
    model_server.script(gemini_error(400, "API key not valid. Please pass a valid API key."))
    with pytest.raises(RunError, match="OPENAI_API_KEY"):
        ask(connect())


@pytest.mark.parametrize(("milliseconds", "wait"), [("1500", 1.5), ("soon", 7), ("inf", 7)])
def test_a_wait_in_milliseconds_comes_before_one_in_seconds(
    model_server, connect, ask, waits, milliseconds, wait
):
    headers = {"Retry-After": "7", "retry-after-ms": milliseconds}
    model_server.script(replace(status(429), headers=headers), say("Hi"))
    ask(connect())
    assert waits == [wait]


@pytest.mark.parametrize("asked", [False, True])
def test_openais_headers_go_to_another_server_only_if_asked(model_server, connect, ask, monkeypatch, asked):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private-team\nauthorization: Bearer private-token")
    monkeypatch.setenv(
        "LEAKREPLAY_OPENAI_HOSTS", "gateway.example, 127.0.0.1" if asked else "gateway.example"
    )
    model_server.script(say("Hi"))
    ask(connect())
    private = {name for name, value in model_server.headers[0].items() if "private" in value}
    assert private == (
        {"openai-organization", "openai-project", "x-team", "authorization"} if asked else set()
    )


@pytest.mark.parametrize(
    ("host", "is_openai"),
    [("api.openai.com", True), ("eu.api.openai.com", True), ("api.openai.com.example", False)],
)
def test_openai_is_known_by_its_host(monkeypatch, host, is_openai):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    # Only reads settings: it has no way to connect.
    assert Server(f"https://{host}/v1").gets_openai_headers is is_openai
