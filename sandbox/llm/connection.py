"""The HTTP connection to a server. Whatever comes back leaves here as a value with no key in it."""

import json
import logging
import math
import os
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from threading import Thread
from typing import Any

import httpx2
import openai
from pydantic import ValidationError

from sandbox.llm.access import Server
from sandbox.llm.exchange import Completion, ErrorResponse, NoResponse
from sandbox.llm.reply import ModelFailure
from sandbox.trajectory import Json

_CONNECT_SECONDS = 4
_LARGEST_MIB = 16
_NO_KEY = "none"
# These log whole URLs and the server's headers.
_LOGGERS = ("httpx2", "httpcore2.http11", "openai._base_client")


class Connection:
    """An open client of the openai package, which neither retries nor follows redirects."""

    def __init__(self, server: Server, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._openai = openai.OpenAI(
            base_url=server.url,
            api_key=server.key or _NO_KEY,
            default_query=server.query,
            default_headers=None if server.gets_openai_headers else _without_openai_headers(server),
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,
            http_client=_BoundedClient(
                timeout,
                # With a transport of its own a client ignores HTTP_PROXY, and still reads SSL_CERT_FILE.
                transport=httpx2.HTTPTransport() if server.is_loopback else None,
                # A trace goes to the server that the user named, and to no other.
                follow_redirects=False,
            ),
        )
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._hide_in_log)

    def close(self) -> None:
        """Close the connection, and stop filtering the logs."""
        self._openai.close()
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._hide_in_log)

    def post(self, body: Mapping[str, Json]) -> Completion | ErrorResponse | NoResponse:
        """Send one request, and read whatever comes back. Raises ModelFailure if that is too large."""
        content = json.dumps(body, ensure_ascii=False, default=dict).encode(errors="replace")
        try:
            response = self._openai.post("/chat/completions", cast_to=httpx2.Response, content=content)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, _TooLargeError):
                raise ModelFailure(f"the reply is larger than {_LARGEST_MIB} MiB") from None
            return self._no_response(error.__cause__ or error)
        answer = self._body_of(response)
        if response.is_success:
            with suppress(ValidationError):
                return Completion.model_validate(answer)
        return ErrorResponse.read(response.status_code, answer, _retry_after(response.headers))

    def _body_of(self, response: httpx2.Response) -> Json:
        try:
            # Written out again first, so that no escape disguises the key and no lone surrogate gets in.
            plain = (
                json.dumps(json.loads(response.text), ensure_ascii=False).encode(errors="replace").decode()
            )
            body: Json = json.loads(self._server.hide(plain))
        except (ValueError, RecursionError):
            text = self._server.hide(response.text).strip()
            return {"message": "the answer is a web page" if text.startswith("<") else text}
        return body

    def _no_response(self, error: BaseException) -> NoResponse:
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return NoResponse(self._server.hide(str(error)) or "no connection", connected=False)
        if isinstance(error, httpx2.TimeoutException):
            return NoResponse(f"the request timed out after {self._timeout:g} s", connected=True)
        return NoResponse("the server dropped the connection", connected=True)

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._server.hide(record.getMessage()), ()
        return True


class _TooLargeError(httpx2.RequestError):
    """A body that is past the limit on size, once it is decompressed."""


class _BoundedClient(openai.DefaultHttpxClient):
    """An HTTP client that limits a whole response's time and size. httpx's timeouts are for each read."""

    def __init__(self, seconds: float, **settings: Any) -> None:
        super().__init__(**settings)
        self._seconds = seconds

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response: Future[httpx2.Response] = Future()

        def receive() -> None:
            try:
                response.set_result(self._read(request, options))
            except BaseException as error:
                response.set_exception(error)

        # A read cannot be interrupted, so it has a thread that can be left behind.
        Thread(target=receive, daemon=True).start()
        try:
            return response.result(self._seconds)
        except TimeoutError:
            raise httpx2.ReadTimeout("The response took too long.") from None

    def _read(self, request: httpx2.Request, options: Mapping[str, Any]) -> httpx2.Response:
        deadline, body = time.monotonic() + self._seconds, bytearray()
        with closing(super().send(request, **{**options, "stream": True})) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _LARGEST_MIB * 2**20:
                    raise _TooLargeError("The response is too large.")
                if time.monotonic() > deadline:  # Hanging up tells the server to stop its work.
                    raise httpx2.ReadTimeout("The response took too long.")
        response.headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=response.headers, content=bytes(body), request=request
        )


def _without_openai_headers(server: Server) -> dict[str, Any]:
    """Cancel the headers that the openai package takes from the environment, whichever server it talks to."""
    custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    names = ["OpenAI-Organization", "OpenAI-Project", *(name.strip() for name, colon, _ in custom if colon)]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {server.key or _NO_KEY}"}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Read the seconds to wait. OpenAI and Azure give milliseconds; the standard has seconds or a date."""
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(ValueError):
            if math.isfinite(wait := float(headers.get(name, ""))):
                return max(wait / per_second, 0)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return None
