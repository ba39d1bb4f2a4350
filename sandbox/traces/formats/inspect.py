"""Inspect's evaluation logs. A trace is one sample in one epoch."""

from collections.abc import Iterator, Sequence
from typing import Any

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import JsonObject, action_of, body_of, id_of, objects
from sandbox.traces.signs import nested_objects
from sandbox.traces.transcript import Transcript

_ATTACHMENT = "attachment://"


class InspectSample:
    """The format of one sample, as a `.eval` archive holds each."""

    name = "inspect"

    def claim(self, value: object) -> bool:
        """Claim an object that has an epoch, a target and messages."""
        sample = body_of(value)
        return "epoch" in sample and "target" in sample and isinstance(sample.get("messages"), list)

    def read(self, document: Document) -> Record:
        """Read the messages, and the calls that only the events show, such as a sub-agent's."""
        transcript, sample = Transcript(), body_of(document.value)
        attachments = body_of(sample.get("attachments"))
        messages = objects(_resolved(sample.get("messages"), attachments))
        events = list(_events(sample))
        known = {id_of(call, "id") for message in messages for call in objects(message.get("tool_calls"))}
        before: dict[str, list[JsonObject]] = {}
        extra: list[JsonObject] = []
        for event in events:
            if event.get("event") == "tool" and id_of(event, "id") in known:
                before[id_of(event, "id")], extra = [*before.get(id_of(event, "id"), ()), *extra], []
            elif event.get("event") == "tool":
                extra.append(_resolved(event, attachments))
        for message in messages:
            for call in objects(message.get("tool_calls")):
                _read_events(transcript, before.pop(id_of(call, "id"), []))
            transcript.add_chat(message)
        _read_events(transcript, extra)
        read = {call.id for call in transcript.conversation.calls}
        replies = nested_objects([event.get("output") for event in events if event.get("event") == "model"])
        if any(
            id_of(call, "id") not in read for reply in replies for call in objects(reply.get("tool_calls"))
        ):
            transcript.conversation.cannot_see('a "model" event has a call that is not among the messages')
        if sample.get("error_retries"):
            transcript.conversation.cannot_see("earlier attempts at this sample are not read (error_retries)")
        return transcript.record(f"{sample.get('id')}_epoch_{sample.get('epoch')}")


class InspectLog(InspectSample):
    """The format of a whole log in JSON."""

    def claim(self, value: object) -> bool:
        """Claim an object that describes an evaluation."""
        return "task" in body_of(body_of(value).get("eval")) and "status" in body_of(value)

    def split(self, documents: Sequence[Document]) -> Iterator[Document]:
        """Yield each sample."""
        for document in documents:
            if not (samples := objects(body_of(document.value).get("samples"))):
                raise InputError(
                    f"{document.where}: this Inspect log has no samples. Run it with log_samples."
                )
            for number, sample in enumerate(samples, 1):
                yield Document(sample, f"{document.where} (sample {number})")


def _events(holder: JsonObject) -> Iterator[JsonObject]:
    """Yield the events in order. Older logs nest those of a tool or a subtask inside it."""
    for event in objects(holder.get("events")):
        yield event
        yield from _events(event)


def _read_events(transcript: Transcript, events: Sequence[JsonObject]) -> None:
    for event in events:
        transcript.conversation.end_turn()
        action = action_of(event.get("function"), event.get("arguments"))
        call = transcript.call(action, id_of(event, "id"), event.get("timestamp"))
        transcript.answer(call, event.get("result"), failed=bool(event.get("error")))


def _resolved(value: Any, attachments: JsonObject) -> Any:
    """Put back the long texts that a log keeps apart."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict):
        return {name: _resolved(item, attachments) for name, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value
