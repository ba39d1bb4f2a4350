"""Spans in the OpenTelemetry GenAI and OpenInference conventions. They can be read but not written back."""

from collections.abc import Callable, Iterable, Iterator

from sandbox.record import Record
from sandbox.runtime.documents import Document
from sandbox.runtime.errors import InputError
from sandbox.traces.spans.assembly import assemble
from sandbox.traces.spans.containers import Span, read_spans, recognises

__all__ = ["parse_all", "recognises"]


def parse_all(
    documents: Iterable[Document], on_error: Callable[[InputError], None] | None = None
) -> Iterator[tuple[Record, str]]:
    """One record for each trace id, with the place of its first span. A trace may span documents.

    A malformed document raises `InputError`. With `on_error` it is reported and skipped instead, and
    every trace gets a blind spot, since the lost spans may belong to any of them.
    """
    traces: dict[str, list[Span]] = {}
    places: dict[str, str] = {}
    lost: tuple[str, ...] = ()
    for document in documents:
        try:
            for span in read_spans(document):
                traces.setdefault(span.trace, []).append(span)
                places.setdefault(span.trace, document.where)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            lost = lost or (f"the spans at {document.where} could not be read",)
    for trace, where in places.items():
        yield Record(assemble(trace, traces.pop(trace), lost)), where
