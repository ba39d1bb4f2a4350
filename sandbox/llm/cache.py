"""Replies on disk, one file each, so that a stopped run resumes without paying twice."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from sandbox.errors import RunError, Setting
from sandbox.files.atomic import write_private
from sandbox.llm.exchange import ChatRequest
from sandbox.llm.reply import Reply

_REPLY = TypeAdapter(Reply)


def key_of(server: str, request: ChatRequest, sample: str) -> str:
    """Hash a request as the caller made it, so that a hit does not depend on how the server wants it put."""
    fields = vars(request).copy()
    if request.reasoning_effort is None:
        del fields["reasoning_effort"]  # Replies that were cached before it existed must still be found.
    # Keys are not sorted: the order of a schema's properties is the order in which a model writes them.
    return hashlib.sha256(json.dumps([server, fields, sample], default=dict).encode()).hexdigest()


class ReplyCache:
    """A folder of replies.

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
