"""What providers keep around a history: response objects, requests beside their replies, and batch files."""

from dataclasses import replace
from typing import cast

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.catalogue import strongest_claim
from sandbox.traces.conversation import REPLY_ALONE
from sandbox.traces.formats.anthropic import AnthropicMessages
from sandbox.traces.formats.openai_chat import OpenAIChat
from sandbox.traces.formats.openai_responses import OpenAIResponses
from sandbox.traces.messages import JsonObject, body_of, entries_of, is_history, objects, with_entries
from sandbox.traces.protocol import CERTAIN, Edit, WritableFormat
from sandbox.trajectory import Json, Trajectory

_PROVIDERS = (OpenAIChat(), AnthropicMessages(), OpenAIResponses())
_REQUEST_FIELDS = ("body", "params")
"""Where a line of OpenAI's and of Anthropic's batch files has its request."""


class BatchRequests:
    """The input of OpenAI's Batch API or of Anthropic's Message Batches: a request to a line."""

    name = "batch-requests"

    def claim(self, value: object) -> float:
        """Claim a request that has a `custom_id` around it."""
        return CERTAIN if _batched_field(value) else 0

    def read(self, document: Document) -> Record:
        """Read the request, and name it by its `custom_id`."""
        line = body_of(document.value)
        name = _batched_field(line)
        return _named(_read(line[name], f"{document.where}: {name}"), line["custom_id"])

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the request in its provider's format."""
        line, name = body_of(value), _batched_field(value)
        around = body_of(mask_document({**line, name: None}, edit.mask))
        return {**around, name: _format_of(line[name], "history").rewrite(line[name], edit)}


class ProviderResponses:
    """A provider's response: alone, beside its request, or in the output of a batch."""

    name = "provider-responses"

    def claim(self, value: object) -> float:
        """Claim a response object or what holds one. Anthropic's own is a message, and is read as that."""
        fields = body_of(value)
        if "role" in fields or is_history(value):
            return 0
        is_batch_result = "custom_id" in fields and not fields.keys().isdisjoint(("response", "result"))
        return CERTAIN if is_batch_result or _reply_in(fields) or _listed_items(fields) else 0

    def read(self, document: Document) -> Record:
        """Read the reply as the end of its request's history, if that is there."""
        fields = body_of(document.value)
        if items := _listed_items(fields):
            record = _read(items, f"{document.where}: data")
            return _doubted(record, "this is one page of a longer list") if fields.get("has_more") else record
        reply, request = _reply_in(fields), _unwrapped(fields.get("request"))
        name = fields.get("custom_id") or reply.get("id") or ""
        said = _entries_of_reply(reply)
        if is_history(request):
            asked = entries_of(request)
            earlier = [{"role": "user", "content": asked}] if isinstance(asked, str) else objects(asked)
            return _named(_read(with_entries(request, [*earlier, *said]), document.where), name)
        if not said:
            return Record(Trajectory(str(name), "", (), blind_spots=("this response holds no reply",)))
        history = {"input": said, "instructions": reply.get("instructions")} if "output" in reply else said
        return _named(_doubted(_read(history, document.where), REPLY_ALONE), name)


def _batched_field(value: object) -> str:
    line = body_of(value)
    names = (name for name in _REQUEST_FIELDS if is_history(line.get(name)))
    return next(names, "") if "custom_id" in line and "response" not in line else ""


def _unwrapped(value: object) -> JsonObject:
    """Take the body out of a logged HTTP request or response."""
    return body_of(body_of(value).get("body")) or body_of(value)


def _reply_in(fields: JsonObject) -> JsonObject:
    if fields.keys().isdisjoint(("request", "custom_id")):
        return fields if "stop_reason" not in fields and _is_reply(fields) else {}
    batched = body_of(body_of(fields.get("result")).get("message"))
    return next(filter(_is_reply, (_unwrapped(fields.get("response")), batched)), {})


def _is_reply(fields: JsonObject) -> bool:
    if fields.get("object") in ("chat.completion", "response"):
        return True
    return "stop_reason" in fields or any("message" in choice for choice in objects(fields.get("choices")))


def _entries_of_reply(reply: JsonObject) -> list[JsonObject]:
    if "stop_reason" in reply:
        return [{"role": "assistant", "content": reply.get("content")}]
    choices = (body_of(choice.get("message")) for choice in objects(reply.get("choices")))
    return objects(reply.get("output")) or [{"role": "assistant", **message} for message in choices]


def _listed_items(fields: JsonObject) -> list[JsonObject]:
    """Return the items of a conversation as OpenAI's API lists them."""
    return (
        objects(fields["data"]) if fields.get("object") == "list" and is_history(fields.get("data")) else []
    )


def _format_of(history: object, where: str) -> WritableFormat:
    found, _ = strongest_claim(history, _PROVIDERS)
    if found is None:
        raise InputError(f"{where}: this holds no message and no item of a known kind. Export it again.")
    return cast("WritableFormat", found)


def _read(history: object, where: str) -> Record:
    return _format_of(history, where).read(Document(history, where))


def _named(record: Record, name: object) -> Record:
    return replace(record, trajectory=replace(record.trajectory, id=str(name or record.id)))


def _doubted(record: Record, why: str) -> Record:
    run = record.trajectory
    return replace(record, trajectory=replace(run, blind_spots=(*run.blind_spots, why)))
