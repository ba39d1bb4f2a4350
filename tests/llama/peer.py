"""A real llama.cpp server, and a wiretap that lets a test compare our output with what the server said."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2

MODEL = "smol"
KEY = "a-key-for-this-test-only"
CONTEXT = 2560
PATIENCE = 600
"""Seconds. It only ends a hang, so that a slow machine fails nothing."""


@contextmanager
def serving(program: str, weights: Path, chat_template: Path, log: Path) -> Iterator[str]:
    """The server's address. Its one slot keeps the tool definitions in the prompt cache."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "--model", weights, "--alias", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--api-key", KEY, "--ctx-size", str(CONTEXT), "--parallel", "1", "--offline"]
    # With more threads than free cores, llama.cpp is many times slower than with one.
    command += ["--threads", "1", "--jinja", "--chat-template-file", chat_template]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = f"http://127.0.0.1:{port}"
            deadline = time.monotonic() + PATIENCE
            while not _is_ready(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')}")
                time.sleep(0.2)
            yield address
        finally:
            process.kill()


def _is_ready(address: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{address}/health", trust_env=False).is_success
    return False


@dataclass(frozen=True)
class Exchange:
    request: dict
    status: int
    answer: dict

    @property
    def message(self) -> dict:
        return self.answer["choices"][0]["message"]

    @property
    def cut_off(self) -> bool:
        return self.answer["choices"][0]["finish_reason"] == "length"

    @property
    def calls(self) -> list[dict]:
        return self.message.get("tool_calls", []) if self.status == 200 else []

    @property
    def garbled(self) -> bool:
        """Whether the model said nothing, or what the server could not parse. No request is at fault."""
        if self.status == 200:
            return not (self.calls or self.message["content"].strip())
        return self.status == 500 and "Failed to parse input" in self.answer["error"]["message"]


class Wiretap(ThreadingHTTPServer):
    """Passes every request and answer on unchanged, and keeps them."""

    def __init__(self, address: str) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.address = address
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.exchanges: list[Exchange] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def tokens(self) -> str:
        """The server's own count, in the words of our totals."""
        counts = [exchange.answer["usage"] for exchange in self.exchanges if exchange.status == 200]
        prompt = sum(count["prompt_tokens"] for count in counts)
        completion = sum(count["completion_tokens"] for count in counts)
        return f"{prompt:,} prompt and {completion:,} completion tokens"


class _Relay(BaseHTTPRequestHandler):
    server: Wiretap

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
        url = self.server.address + self.path
        response = httpx2.post(url, content=body, headers=headers, timeout=PATIENCE, trust_env=False)
        self.server.exchanges.append(Exchange(json.loads(body), response.status_code, response.json()))
        self.send_response(response.status_code)
        self.send_header("Content-Type", response.headers["Content-Type"])
        self.send_header("Content-Length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)

    def log_message(self, *_: object) -> None:
        pass
