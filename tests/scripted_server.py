"""An OpenAI-compatible server on 127.0.0.1 that says what a test tells it to.

model_server.script(status(429, retry_after=3), call(("read_file", {"path": "a"})), say("Done."))
model_server.script(lambda request: say(request["messages"][-1]["content"]))
"""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PROMPT_TOKENS, COMPLETION_TOKENS = 10, 5


@dataclass(frozen=True)
class Response:
    body: str | bytes
    code: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    hangs: bool = False
    trickles: bytes = b""
    """The start of a raw response, which goes on with a space every 10 ms and never ends."""


Scripted = Response | Callable[[Any], Response]


def say(text: str | None, *, finish: str = "stop", **message: Any) -> Response:
    """A reply in words. Other keywords become fields of the message, such as `reasoning_content`."""
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **message},
    }
    usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS}
    usage["total_tokens"] = PROMPT_TOKENS + COMPLETION_TOKENS
    heading = {"id": "scripted", "object": "chat.completion", "created": 1, "model": "scripted"}
    return Response(json.dumps({**heading, "choices": [choice], "usage": usage}))


def call(
    *calls: tuple[str, Any], text: str | None = None, finish: str = "tool_calls", **message: Any
) -> Response:
    """Tool calls, each a name and its arguments. Arguments given as a string go as they are, even broken."""
    tool_calls = [
        {
            "id": f"call_{number}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for number, (name, given) in enumerate(calls, 1)
    ]
    return say(text, finish=finish, tool_calls=tool_calls, **message)


def cut_off(text: str) -> Response:
    return say(text, finish="length")


def refuse(reason: str = "I can't help with that.") -> Response:
    return say(None, refusal=reason)


def status(
    code: int, message: str = "Something went wrong.", /, *, retry_after: object = None, **error: Any
) -> Response:
    """An error. Other keywords become its fields, such as `param`, `type` and `code`."""
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response(json.dumps({"error": {"message": message, **error}}), code, headers)


def overflow(prompt: int = 8000, context: int = 4000) -> Response:
    """What llama.cpp answers to a prompt that is too long."""
    message = f"request ({prompt} tokens) exceeds the available context size ({context} tokens)"
    return status(400, message, type="exceed_context_size_error", n_prompt_tokens=prompt, n_ctx=context)


def html(page: str = "<!doctype html><title>Sign in</title>", code: int = 200) -> Response:
    return Response(page, code, {"Content-Type": "text/html"})


def hang() -> Response:
    """No answer for as long as the server lives."""
    return Response("", hangs=True)


class ScriptedServer:
    """Keeps the body and headers of every request. The last reply of the script repeats."""

    def __init__(self) -> None:
        self.requests: list[Any] = []
        self.headers: list[dict[str, str]] = []
        self._script: list[Scripted] = [status(404, "The test gave this server no script.")]
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies: Scripted) -> None:
        """Answer with these in turn. Each is a response, or a function from the request's body to one."""
        with self._lock:
            self._script = list(replies)

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            self._http.shutdown()
            self._http.server_close()

    def _answer(self, request: Any, headers: dict[str, str]) -> Response:
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            reply = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        try:
            response = reply(request) if callable(reply) else reply
        except Exception as error:
            # A 404 ends the client's run at once, where a dropped connection would be tried again.
            return status(404, f"The test's script raised {error!r}")
        if response.hangs:
            self._closed.wait()
        return replace(response, headers={"Content-Type": "application/json", **response.headers})

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        answer, closed = self._answer, self._closed

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                response = answer(request, {name.lower(): value for name, value in self.headers.items()})
                if response.hangs:
                    return
                body = response.body if isinstance(response.body, bytes) else response.body.encode()
                with suppress(ConnectionError):
                    if response.trickles:
                        self.wfile.write(response.trickles)
                        while not closed.wait(0.01):
                            self.wfile.write(b" ")
                        return
                    self.send_response(response.code)
                    for name, value in {**response.headers, "Content-Length": str(len(body))}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                """Keep standard error for the code under test."""

        return Handler
