"""The client that asks a model: from the cache if possible, within the user's limits, and with retries."""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from threading import Condition, Lock
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from pydantic import TypeAdapter, ValidationError

from sandbox.errors import RunError, Setting
from sandbox.files.atomic import write_private
from sandbox.llm.access import BASE_URL, Access, Server
from sandbox.llm.exchange import ChatRequest, Completion, ErrorResponse, NoResponse, RequestStyle
from sandbox.llm.reply import ModelFailure, Reply
from sandbox.llm.threads import Item, Result, ordered_map, stop_if_abandoned
from sandbox.trajectory import Json

if TYPE_CHECKING:
    from sandbox.llm.connection import Connection

_REPLY = TypeAdapter(Reply)


@dataclass(frozen=True)
class Usage:
    """What a client has spent.

    `requests` went to the server, retries included. The `cached` replies did not, and add no tokens.
    """

    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    adjustments: tuple[str, ...] = ()
    """What a model rejected, and what was sent instead."""

    def __str__(self) -> str:
        totals = (
            f"{self.requests:,} request{'' if self.requests == 1 else 's'}, {self.cached:,} from the cache, "
            f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        )
        return "; ".join((totals, *self.adjustments))


ATTEMPTS = 5
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 300


class Client:
    """A client for one server's models, which threads may share. `sleep` is how it waits between attempts."""

    def __init__(self, access: Access, *, sleep: Callable[[float], object] = time.sleep) -> None:
        self.access = access
        self._sleep = sleep
        self._server = Server(access.base_url)
        self._cache = _ReplyCache(access.cache) if access.cache else None
        self._limiter = _RequestLimiter(access)
        self._lock = Lock()
        self._connection: Connection | None = None
        self._styles: dict[str, RequestStyle] = {}
        self._asking: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._has_answered = False

    def __repr__(self) -> str:
        return f"Client({self._server.name})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. Requests that wait, and any later ones, are cancelled."""
        self._limiter.close()
        if self._connection:
            self._connection.close()

    @property
    def usage(self) -> Usage:
        return self._limiter.usage

    def complete(
        self,
        model: str,
        messages: Sequence[Json],
        *,
        sample: str,
        tools: Sequence[Json] = (),
        schema: Json = None,
    ) -> Reply:
        """Ask for the model's next message. The same request under another `sample` is asked anew.

        A server may ignore `schema`, so check what comes back. Raises ModelFailure when this request
        failed, and RunError or InputError when every other would too.
        """
        access = self.access
        request = ChatRequest(
            model, messages, tools, schema, access.temperature, access.max_tokens, access.reasoning_effort
        )
        key = _cache_key(self._server.name, request, sample)
        if not self._cache:
            return self._ask(request, key)
        with self._lock:
            turn = self._asking.setdefault(key, Lock())
        # Twin requests take turns, so that they get the one reply that a resumed run will find.
        with turn:
            if reply := self._cache.get(key):
                self._limiter.add(cached=1)
                return reply
            self._cache.prepare()
            return self._ask(request, key)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        """Call `ordered_map` with as many threads as this client may have requests at once."""
        return ordered_map(function, items, self.access.concurrency)

    def _ask(self, request: ChatRequest, key: str) -> Reply:
        connection = self._connect()
        jitter = Random(key)
        failures = 0
        while True:
            with self._limiter.request():
                style = self._styles.get(request.model, RequestStyle())
                posted = connection.post(style.body(request))
                answer = self._accept(posted, key) if isinstance(posted, Completion) else posted
                if isinstance(answer, Reply):
                    return answer
                if isinstance(answer, ErrorResponse) and self._adjust(answer, request, style):
                    continue
            failures += 1
            self._raise_if_hopeless(answer, request.model, failures)
            asked = answer.retry_after if isinstance(answer, ErrorResponse) else None
            self._sleep(
                _FIRST_WAIT * 2 ** (failures - 1) * jitter.uniform(1, 1.5) if asked is None else asked
            )

    def _connect(self) -> "Connection":
        from sandbox.llm.connection import Connection

        with self._lock:
            self._connection = self._connection or Connection(self._server, self.access.timeout)
            return self._connection

    def _accept(self, completion: Completion, key: str) -> Reply | NoResponse:
        self._has_answered = True
        if tokens := completion.usage:
            self._limiter.add(
                prompt_tokens=tokens.prompt_tokens or 0, completion_tokens=tokens.completion_tokens or 0
            )
        reply = completion.reply()
        if self._cache and isinstance(reply, Reply):
            self._cache.put(key, reply)
        return reply

    def _adjust(self, error: ErrorResponse, request: ChatRequest, tried: RequestStyle) -> bool:
        """Change the model's style if the error calls for it, and say whether to try again at once."""
        adjusted = tried.after(error, request)
        if adjusted is None:
            return False
        with self._lock:
            # Another thread may have learned this, and more, in the meantime.
            if self._styles.get(request.model, RequestStyle()) == tried:
                self._styles[request.model], change = adjusted
                self._limiter.note(f"{request.model} {change}")
        return True

    def _raise_if_hopeless(self, answer: ErrorResponse | NoResponse, model: str, failures: int) -> None:
        name = self._server.name
        if isinstance(answer, ErrorResponse):
            if error := answer.overflow() or answer.fatal(self._server, model):
                raise error
            if not answer.may_pass:
                raise ModelFailure(f"the server rejected the request ({answer})")
            if (wait := answer.retry_after or 0) > _LONGEST_WAIT:
                raise RunError(
                    f"{name}: the server asks for a wait of {wait:.0f} s ({answer}). Run again later."
                )
            if answer.status == 200 and failures == ATTEMPTS and not self._has_answered:
                raise answer.wrong_address(self._server)
        # A server that has answered before may be restarting, and is worth the wait.
        elif not answer.connected and failures >= (ATTEMPTS if self._has_answered else 2):
            raise RunError.naming(
                "{}: cannot reach the server ({}). Start it, or check {}.", name, answer, BASE_URL
            )
        if failures == ATTEMPTS:
            raise ModelFailure(f"{ATTEMPTS} attempts failed ({answer})")


class _RequestLimiter:
    """Counts requests, and holds them to so many at once and so many in all."""

    def __init__(self, access: Access) -> None:
        self.usage = Usage()
        self._access = access
        self._changed = Condition()
        self._in_flight = 0
        self._closed = False

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._in_flight < self._access.concurrency)
            stop_if_abandoned()
            if self._closed:
                raise CancelledError("The client is closed.")
            if self.usage.requests == self._access.max_requests:
                # The replies on their way are paid for, so they get to reach the cache.
                self._changed.wait_for(lambda: self._closed or not self._in_flight)
                kept = ": the replies so far are cached" if self._access.cache else ""
                raise RunError.naming(
                    "{}: the cap of {} is used up. Raise it and rerun{}.",
                    Setting.of("max_requests"),
                    self.usage.requests,
                    kept,
                )
            self._in_flight += 1
            self.usage = replace(self.usage, requests=self.usage.requests + 1)
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def add(self, *, cached: int = 0, prompt_tokens: int = 0, completion_tokens: int = 0) -> None:
        with self._changed:
            self.usage = replace(
                self.usage,
                cached=self.usage.cached + cached,
                prompt_tokens=self.usage.prompt_tokens + prompt_tokens,
                completion_tokens=self.usage.completion_tokens + completion_tokens,
            )

    def note(self, adjustment: str) -> None:
        with self._changed:
            self.usage = replace(self.usage, adjustments=(*self.usage.adjustments, adjustment))


def _cache_key(server: str, request: ChatRequest, sample: str) -> str:
    """Hash a request as the caller made it, so that a hit does not depend on how the server wants it put."""
    fields = vars(request).copy()
    if request.reasoning_effort is None:
        del fields["reasoning_effort"]  # Replies that were cached before it existed must still be found.
    # Keys are not sorted: the order of a schema's properties is the order in which a model writes them.
    return hashlib.sha256(json.dumps([server, fields, sample], default=dict).encode()).hexdigest()


class _ReplyCache:
    """A folder of replies, one file each, so that a stopped run resumes without paying twice.

    Prompts are never stored, but a reply can quote one, so only its owner may read it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Reply | None:
        """Read a reply, or give None if its entry is absent or damaged."""
        try:
            checksum, _, entry = (self._folder / key).read_bytes().partition(b"\n")
            return _REPLY.validate_json(entry) if checksum == _checksum(entry) else None
        except (OSError, ValidationError):
            return None

    def prepare(self) -> None:
        """Check that a reply can be kept, before it is paid for."""
        with self._writing():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()

    def put(self, key: str, reply: Reply) -> None:
        """Keep a reply."""
        entry = _REPLY.dump_json(reply)
        with self._writing():
            write_private(self._folder / key, _checksum(entry) + b"\n" + entry)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError.naming(
                "{}: cannot cache replies here: {}. Set XDG_CACHE_HOME to another folder, or pass {}.",
                self._folder,
                error.strerror,
                Setting("cache=None", "--no-cache"),
            ) from error


def _checksum(entry: bytes) -> bytes:
    return hashlib.sha256(entry).hexdigest().encode()
