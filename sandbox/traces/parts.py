"""The shared part of formats whose messages are lists of parts: finding, reading and editing the messages."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import takewhile
from typing import Any, ClassVar

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.traces.conversation import Conversation, EntryPath
from sandbox.traces.history import Erasure, HistoryFormat
from sandbox.traces.messages import JsonObject, body_of, objects, text_of
from sandbox.traces.protocol import CERTAIN, Edit
from sandbox.trajectory import Json

DOCUMENT = re.compile(r"^\[application/\S+]$", re.MULTILINE)
"""What stands in a text for an attached file that is not text, such as a PDF."""


class PartsFormat(HistoryFormat):
    """A list of messages, bare or in a request, in which calls and results are parts.

    From the first message that a repair edits, nothing stays that a provider signed, encrypted or keeps on
    its server: it may hold the value, and it is bound to the history as it was.
    """

    paths: ClassVar[Sequence[tuple[str, ...]]] = (("messages",),)
    """Where an object may hold the list."""

    def claim(self, value: object) -> float:
        """Claim a list by the messages that it has."""
        entries = self.messages(value)
        return self.weigh(value, entries) if entries else 0

    def weigh(self, value: object, entries: Sequence[JsonObject]) -> float:
        """Look at both ends only, which keeps long histories of other formats quick."""
        return CERTAIN if any(map(self.is_event, (*entries[:2], entries[-1]))) else 0

    def messages(self, value: object) -> list[Any]:
        """Return the list of messages in a value, or an empty one."""
        found = _inside(value, self._path(value))
        return found if isinstance(found, list) else []

    def conversation(self, document: Document) -> Conversation:
        """Read each message in turn."""
        conversation = Conversation()
        self.read_request(conversation, document.value)
        for index, message in enumerate(self.messages(document.value)):
            if not isinstance(message, dict):
                raise InputError(f"{document.where}: message {index + 1} should be an object.")
            self.read_message(conversation, message, index)
        conversation.finish()
        return conversation

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the messages, and mask what is around them."""
        path, original = self._path(value), self.messages(value)
        around = _replaced(value, path, None)
        messages: Any = super().rewrite(original, edit)
        masked = mask_document(around, edit.mask)
        alike = takewhile(bool, (old == new for old, new in zip(original, messages, strict=False)))
        first = sum(alike) if masked == around else 0
        if messages != original:
            calls = self.conversation(Document(original, "history")).calls
            first = min(
                [first, *(int(call.places[0][0]) for call in calls if call.number >= edit.tainted_from)]
            )
        unsealed = (self._unless_emptied(each, self.unsealed(each)) for each in messages[first:])
        result: Json = _replaced(masked, path, [*messages[:first], *filter(None, unsealed)])
        return result

    def erase(self, entries: list[JsonObject], erasure: Erasure) -> Iterator[JsonObject]:
        """Take out parts, and put each note where the call was."""
        touched = {place[:end] for place in (*erasure.places, *erasure.markers) for end in range(len(place))}

        def remaining(value: Any, place: EntryPath) -> Any:
            if place not in touched:
                return value
            if isinstance(value, dict):
                kept = (name for name in value if (*place, name) not in erasure.places)
                return {name: remaining(value[name], (*place, name)) for name in kept}
            items = []
            for at, item in enumerate(value):
                if (note := erasure.markers.get((*place, at))) and _is_part((*place, at)):
                    items.append(self.text_part(note))
                if (*place, at) not in erasure.places:
                    items.append(remaining(item, (*place, at)))
            return items

        notes = {place[0]: note for place, note in erasure.markers.items() if not _is_part(place)}
        for index, message in enumerate(entries):
            if (index,) not in erasure.places:
                edited = remaining(message, (index,))
                edited = self.with_note(edited, notes[index]) if index in notes else edited
                yield from filter(None, [self._unless_emptied(message, edited)])

    def read_request(self, conversation: Conversation, request: object) -> None:
        """Read what stands beside the messages."""
        conversation.say("system", body_of(request).get("system"))

    @abstractmethod
    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Add a message's calls, results and words, each with its place."""

    @abstractmethod
    def unsealed(self, message: JsonObject) -> JsonObject:
        """Return a message without signed reasoning, and without the ids by which a server restores it."""

    def text_part(self, text: str) -> JsonObject:
        """Make a part in which the assistant says something."""
        return {"type": "text", "text": text}

    def with_note(self, message: JsonObject, note: str) -> JsonObject:
        """Add a note to a message whose calls were no parts."""
        content = message.get("content")
        if isinstance(content, list):
            return {**message, "content": [*content, self.text_part(note)]}
        return {**message, "content": f"{content}\n{note}" if content else note}

    def emptied(self, message: JsonObject) -> JsonObject | None:
        """Return what stands for a message that has lost all its parts. By default, nothing does."""
        return None

    def _unless_emptied(self, old: JsonObject, new: JsonObject) -> JsonObject | None:
        lost_all = any(new.get(name) == [] and old.get(name) for name in ("parts", "content"))
        return self.emptied(new) if lost_all else new

    def _path(self, value: object) -> tuple[str, ...]:
        if isinstance(value, dict):
            for path in self.paths:
                if path[0] in value and isinstance(_inside(value, path), list):
                    return path
        return ()


def placed_parts(message: JsonObject, name: str, *place: int | str) -> Iterator[tuple[JsonObject, EntryPath]]:
    """Yield each part in a field of a message, with its place. A bare text is a part with only `text`."""
    parts = message.get(name)
    if isinstance(parts, list):
        for at, part in enumerate(parts):
            yield part if isinstance(part, dict) else {"text": part}, (*place, name, at)
    elif parts:
        yield parts if isinstance(parts, dict) else {"text": parts}, (*place, name)


def attachment(media_type: object, data: object) -> str:
    """Decode an attached text from base64 in either alphabet. Other media are only named."""
    standard = str(data).replace("-", "+").replace("_", "/")
    return text_of({"type": "base64", "media_type": media_type, "data": standard})


def tell_model(conversation: Conversation, role: str, text: str) -> None:
    """Add a message to the model, and note a document in it that only the model could read."""
    if DOCUMENT.search(text):
        conversation.cannot_read("the text of an attached file is not shown")
    conversation.say(role, text)


def with_parts(message: JsonObject, name: str, edit: Callable[[JsonObject], JsonObject | None]) -> JsonObject:
    """Copy a message with `edit` applied to each part in a field. A part for which it gives None goes."""
    if not objects(message.get(name)):
        return message
    parts = (edit(part) if isinstance(part, dict) else part for part in message[name])
    return {**message, name: [part for part in parts if part is not None]}


def _is_part(place: EntryPath) -> bool:
    return place[-2] in ("parts", "content")


def _inside(value: object, path: Sequence[str]) -> object:
    return reduce(lambda outer, name: body_of(outer).get(name), path, value)


def _replaced(value: Any, path: Sequence[str], new: object) -> Any:
    return {**value, path[0]: _replaced(value[path[0]], path[1:], new)} if path else new
