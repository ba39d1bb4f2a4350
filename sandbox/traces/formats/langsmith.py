"""LangSmith's runs: flat, nested under `child_runs`, or in the batches that its client uploads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import JsonObject, body_of, id_of, objects
from sandbox.traces.spans.services import ServiceRun, merge_runs

_HOLDERS = ("runs", "post", "patch")
_STAMP = re.compile(r"(\d{8}T\d{6})(\d+)Z")


class LangSmithRuns:
    """The format of LangSmith, in which the runs of a trace may lie anywhere in a file."""

    name = "langsmith"

    def claim(self, value: object) -> bool:
        """Claim a run, or a batch of runs."""
        body = body_of(value)
        if "run_type" in body:
            return "id" in body or "inputs" in body
        batches = (objects(body[name]) for name in _HOLDERS if name in body)
        return any("run_type" in batch[0] or "dotted_order" in batch[0] for batch in batches if batch)

    def split(self, documents: Sequence[Document]) -> Iterator[Document]:
        """Merge each run with its patches, and sort the runs by trace."""
        runs: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        places: dict[str, str] = {}
        for document in documents:
            for run in _runs(body_of(document.value), ""):
                name = id_of(run, "id") or f"#{len(runs)}"
                runs[name].update({key: value for key, value in run.items() if value is not None})
                places.setdefault(name, document.where)
        traces: dict[str, tuple[list[object], str]] = {}
        for name, run in runs.items():
            trace = _trace_of(name, runs)
            traces.setdefault(trace, ([], places[name]))[0].append({**run, "trace_id": trace})
        return (Document(*found) for found in traces.values())

    def read(self, document: Document) -> Record:
        """Read the tools that ran, and the calls that only the models' runs show."""
        runs = sorted(objects(document.value), key=_ordered_at)
        return merge_runs(id_of(runs[0], "trace_id"), [each for run in runs for each in _service_runs(run)])


def _runs(value: JsonObject, parent: str) -> Iterator[JsonObject]:
    is_run = "run_type" in value or "id" in value
    if is_run:
        yield {**value, "parent_run_id": value.get("parent_run_id") or parent or None, "child_runs": None}
    for name in ("child_runs", *_HOLDERS):
        for run in objects(value.get(name)):
            yield from _runs(run, id_of(value, "id") if is_run else "")


def _ordered_at(run: JsonObject) -> str:
    """Read a run's start from `dotted_order`, whose last digits order the runs of one instant."""
    found = _STAMP.match(id_of(run, "dotted_order").rpartition(".")[2])
    return f"{found[1]}.{found[2]}Z" if found else ""


def _trace_of(name: str, runs: dict[str, dict[str, Any]]) -> str:
    """Find a run's trace: the one that it or an ancestor names, or else its root."""
    seen = set()
    while name in runs and name not in seen:
        seen.add(name)
        if trace := id_of(runs[name], "trace_id"):
            return trace
        name = id_of(runs[name], "parent_run_id") or name
    return name


def _service_runs(fields: JsonObject) -> Iterator[ServiceRun]:
    run = ServiceRun(
        kind="chain",
        id=id_of(fields, "id"),
        parent=id_of(fields, "parent_run_id"),
        name=id_of(fields, "name"),
        start=id_of(fields, "start_time").replace(" ", "T") or _ordered_at(fields),
        end=id_of(fields, "end_time").replace(" ", "T"),
        input=fields.get("inputs"),
        output=fields.get("outputs"),
        error=id_of(fields, "error") if fields.get("error") else None,
    )
    if fields.get("run_type") in ("tool", "retriever"):
        # A client that hides inputs uploads an empty object for them, and for the outputs.
        given = _only_field(run.input, "input") if run.input or run.output else None
        yield replace(run, kind="tool", input=given, output=_only_field(run.output or None, "output"))
    elif fields.get("run_type") == "llm":
        yield replace(run, kind="model")
    else:
        if not run.parent:
            # The root's input is the user's request, which no model's run need show.
            yield replace(run, kind="model", end="", output=None)
        yield run


def _only_field(value: object, name: str) -> object:
    """Take a value out of the object in which LangSmith wraps whatever is no object."""
    return body_of(value)[name] if body_of(value).keys() == {name} else value
