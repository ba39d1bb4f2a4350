"""OpenTelemetry spans, from OTLP JSON, Tempo, Jaeger, plain dumps and the SDK's `to_json`. Read-only."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, cast

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import keeping_repeats
from sandbox.traces.spans.activity import Span, SpanActivity
from sandbox.traces.spans.assembly import assemble
from sandbox.traces.spans.genai import read_genai
from sandbox.traces.spans.openinference import read_openinference
from sandbox.traces.spans.timeline import completed
from sandbox.trajectory import Json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_OTLP = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_WRAPPERS = (*_OTLP, *_SCOPES, "spans", "data", "trace")
_SPAN_IDS = ("spanId", "spanID", "span_id", "context.span_id")
_OPENINFERENCE_KINDS = (
    "TOOL",
    "LLM",
    "AGENT",
    "CHAIN",
    "RETRIEVER",
    "RERANKER",
    "EMBEDDING",
    "GUARDRAIL",
    "EVALUATOR",
    "PROMPT",
)
_BASE64_ID = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
# Attributes whose value is the user's own data, to be kept whole where a dump nests its keys.
_PAYLOADS = (
    ".value",
    ".arguments",
    ".parameters",
    ".result",
    ".messages",
    ".system_instructions",
    "tool.args",
    "gen_ai.retrieval.documents",
)
_CONTENT = re.compile(
    r"(?:gen_ai|openinference|llm|input|output|tool|retrieval|traceloop|pydantic_ai|gcp\.vertex)[._]"
)


class OtelSpans:
    """The format of exported spans, in which those of one trace may lie anywhere in a file."""

    name = "spans"

    def claim(self, value: object) -> bool:
        """Claim spans and their containers, but no message or record that merely carries some."""
        if isinstance(value, dict) and ("role" in value or value.keys() >= {"trajectory_id", "steps"}):
            return False
        return _holds_spans(value)

    def split(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Sort spans by trace id. A trace has the place of its first span."""
        traces: dict[str, list[Span]] = {}
        places: dict[str, str] = {}
        for document in documents:
            for span in _read_spans(document):
                traces.setdefault(span.trace, []).append(span)
                places.setdefault(span.trace, document.where)
        return (Document(traces.pop(trace), where) for trace, where in places.items())

    def read(self, document: Document) -> Record:
        """Assemble the record of one trace that `split` found."""
        spans = cast("list[Span]", document.value)
        # An exporter that retries sends a span twice.
        unique = {(span.id, span.name, span.start) if span.id else n: span for n, span in enumerate(spans)}
        read = [(span, _activity(span)) for span in unique.values()]
        return Record(assemble(spans[0].trace, read, _iso_time))


def _activity(span: Span) -> SpanActivity:
    """Read a span by every convention, since it may follow more than one."""
    whole, *others = (read(span) for read in (read_genai, read_openinference))
    for other in others:
        whole.call = (
            completed(whole.call, other.call) if whole.call and other.call else whole.call or other.call
        )
        whole.result = other.result if whole.result is None else whole.result
        whole.inputs = max(whole.inputs, other.inputs, key=len)
        whole.outputs = whole.outputs or other.outputs
        whole.request = whole.request or other.request
        whole.is_agent |= other.is_agent
        whole.cut_short |= other.cut_short
        whole.blind_spots += other.blind_spots
    return whole


def _iso_time(nanoseconds: int) -> str:
    return (_EPOCH + timedelta(microseconds=nanoseconds // 1000)).isoformat() if nanoseconds else ""


def _holds_spans(value: object) -> bool:
    """Say whether a value is a span, a container of spans, or a list of either."""
    if isinstance(value, list):
        return bool(value) and _holds_spans(value[0])
    if not isinstance(value, dict):
        return False
    if _is_span(value) or any(value.get(key) == [] for key in _OTLP[:2]):
        return True
    return any(key in value for key in _SCOPES) or any(_holds_spans(value.get(key)) for key in _WRAPPERS)


def _read_spans(document: Document) -> Iterator[Span]:
    """Yield the spans in a value, or raise `InputError`."""
    for count, value in enumerate(_unwrap(document.value), 1):
        where = f"{document.where}: span {count}"
        if not isinstance(value, dict) or not _is_span(value):
            raise InputError(f"{where} should be an object with a name and a span id. Export it again.")
        try:
            yield _ExportedSpan.model_validate({key: v for key, v in value.items() if v is not None}).span()
        except ValidationError as error:
            fault = error.errors()[0]
            name, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
            raise InputError(f'{where}: "{name}": {cause}. Export it again.') from None


def _is_span(value: Mapping[str, object]) -> bool:
    context = value.get("context")
    has_id = any(key in value for key in _SPAN_IDS) or (isinstance(context, dict) and "span_id" in context)
    if has_id:
        return any(key in value for key in ("name", "operationName", "attributes"))
    attributes = value.get("attributes")
    return isinstance(attributes, dict) and any(k.startswith(("gen_ai", "openinference")) for k in attributes)


def _unwrap(value: object) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _unwrap(item)
    elif isinstance(value, dict) and not _is_span(value) and value.keys() & {*_WRAPPERS, "resource", "scope"}:
        for key in _WRAPPERS:
            yield from _unwrap(value.get(key) or [])
    else:
        yield value


def _identifier(value: object) -> str:
    """Spell an id in lower-case hex, also where protobuf wrote base64. Any other id stays as it is."""
    text = str(value)
    if _BASE64_ID.fullmatch(text):
        return b64decode(text, altchars=b"-_").hex()
    return text.lower().removeprefix("0x") if re.fullmatch("(0x)?[0-9a-fA-F]+", text) else text


def _nanoseconds(value: object) -> int:
    """Read a time in ISO 8601, or a count of seconds, milli-, micro- or nanoseconds, told by size."""
    if isinstance(value, str) and not re.fullmatch(r"[\d.]+", value):
        moment = datetime.fromisoformat(value)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    number = (float(value) if "." in value else int(value)) if isinstance(value, str) else value
    if not isinstance(number, int | float) or not 0 <= number < 1e20:
        raise ValueError("not a time")
    return int(number * next(scale for scale in (10**9, 10**6, 10**3, 1) if number * scale < 1e20))


def _attributes(value: object) -> dict[str, Json]:
    attributes: dict[str, Json] = {}
    for key, item in _pairs(value):
        if attributes.get(key, item) != item and _CONTENT.match(key):
            name = f'the key "{key}"' if re.fullmatch("[a-z_.]{1,40}", key) else "a key"
            raise ValueError(f"{name} comes twice, with two values")
        attributes[key] = item
    return attributes


def _pairs(value: object) -> list[tuple[str, Json]]:
    if isinstance(value, dict):
        return [pair for key, item in value.items() for pair in _flatten(key, item)]
    if isinstance(value, list) and all(isinstance(pair, dict) and "key" in pair for pair in value):
        return [(str(pair["key"]), _untag(pair.get("value"))) for pair in value]
    raise ValueError("should be an object, or a list of keys and values")


def _flatten(key: str, value: Json) -> Iterator[tuple[str, Json]]:
    if key.endswith(_PAYLOADS) or key.startswith("gcp.") or not isinstance(value, dict | list):
        yield key, value
    else:
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(f"{key}.{name}", item)


def _untag(value: Json) -> Json:
    """The plain form of an OTLP `AnyValue`."""
    if not isinstance(value, dict):
        return value
    tag, inner = next(((tag, inner) for tag, inner in value.items() if inner is not None), ("", None))
    if isinstance(inner, dict):
        items = inner.get("values") or []
        is_array = tag.startswith("array") and isinstance(items, list)
        return [_untag(item) for item in items] if is_array else keeping_repeats(_pairs(items))
    return int(inner) if tag.startswith("int") and isinstance(inner, str) else inner


def _spelt(*names: str | AliasPath, default: object) -> Any:
    return Field(default, validation_alias=AliasChoices(*names))


_Id = Annotated[str, BeforeValidator(_identifier)]
_Time = Annotated[int, BeforeValidator(_nanoseconds)]
_Attributes = Annotated[dict[str, Any], BeforeValidator(_attributes)]


class _SpanEvent(BaseModel):
    name: str = _spelt("name", "event_name", default="")
    attributes: _Attributes = _spelt("attributes", "fields", default={})


class _ExportedSpan(BaseModel):
    """One span, under every producer's names for its fields."""

    trace: _Id = _spelt(
        "traceId", "traceID", "trace_id", "context.trace_id", AliasPath("context", "trace_id"), default=""
    )
    id: _Id = _spelt(*_SPAN_IDS, AliasPath("context", "span_id"), default="")
    parent: _Id = _spelt(
        "parentSpanId",
        "parent_span_id",
        "parent_id",
        AliasPath("references", 0, "spanID"),
        AliasPath("parent", "span_id"),
        default="",
    )
    name: str = _spelt("name", "operationName", default="")
    start: _Time = _spelt("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", default=0)
    end: _Time = _spelt("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", default=0)
    duration: object = 0
    """Jaeger's, in microseconds."""
    span_kind: object = ""
    """Phoenix moves the OpenInference kind here."""
    attributes: _Attributes = _spelt("attributes", "tags", default={})
    events: list[_SpanEvent] = _spelt("events", "span_events", "logs", default=[])
    status: object = _spelt(
        AliasPath("status", "code"), AliasPath("status", "status_code"), "status_code", "status", default=""
    )
    message: str | None = _spelt(
        AliasPath("status", "message"), AliasPath("status", "description"), "status_message", default=""
    )
    dropped: int = _spelt("droppedAttributesCount", "dropped_attributes_count", default=0)

    def span(self) -> Span:
        end = self.end or self.start + (self.duration * 1000 if isinstance(self.duration, int) else 0)
        # The conventions let a model's messages be recorded on an event instead of on the span.
        on_events = {key: value for event in self.events for key, value in event.attributes.items()}
        attributes = on_events | self.attributes
        if self.span_kind in _OPENINFERENCE_KINDS:
            attributes.setdefault("openinference.span.kind", self.span_kind)
        events = [(str(event.attributes.get("event", event.name)), event.attributes) for event in self.events]
        place = (self.trace, self.id, self.parent, self.name, self.start, end)
        return Span(*place, attributes, self._error(attributes), self.dropped, events)

    def _error(self, attributes: Mapping[str, Json]) -> str | None:
        code = str(attributes.get("otel.status_code", self.status)).upper()
        if code == "1" or code.endswith("OK"):
            return None  # Any exception was handled, and the call went through.
        raised = [event.attributes.get("exception.message") for event in self.events]
        kind = attributes.get("exception.type") or attributes.get("error.type")
        flagged = code == "2" or code.endswith("ERROR") or attributes.get("error") in (True, "true")
        if not (flagged or kind or any(raised)):
            return None
        status = str(self.message or attributes.get("otel.status_description") or "")
        texts = dict.fromkeys([status, *(str(text) for text in raised if text and str(text) not in status)])
        return "\n".join(filter(None, texts)) or str(kind or "")
