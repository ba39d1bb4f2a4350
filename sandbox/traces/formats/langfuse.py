"""Langfuse's traces, as its page and its API give them, and its exported observations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import JsonObject, body_of, decoded_json, first_of, id_of, objects
from sandbox.traces.spans.services import ServiceRun, merge_runs

_DECORATION = re.compile(r"\A(?:running tool:|execute_tool|ai\.toolCall)\s+")
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_ARGUMENTS = (
    "gcp.vertex.agent.tool_call_args",
    "gen_ai.tool.call.arguments",
    "tool_arguments",
    "ai.toolCall.args",
)
_RESULT = ("gcp.vertex.agent.tool_response", "gen_ai.tool.call.result", "tool_response", "ai.toolCall.result")


class LangfuseTraces:
    """The format of Langfuse, in which a trace's observations may come in any order."""

    name = "langfuse"

    def claim(self, value: object) -> bool:
        """Claim a trace with its observations, a page of observations, or one alone."""
        body = body_of(value)
        is_trace = "observations" in body and not body.keys().isdisjoint(("trace", "htmlPath", "projectId"))
        return is_trace or any(map(_is_observation, _observations(value)[:1]))

    def split(self, documents: Sequence[Document]) -> Iterator[Document]:
        """Sort the observations by trace."""
        traces: dict[str, tuple[list[object], str]] = {}
        for document in documents:
            if not (observations := objects(_observations(document.value))):
                raise InputError(
                    f"{document.where}: this Langfuse trace does not hold its observations. "
                    "Download it from its own page, or fetch it by its id."
                )
            for each in observations:
                traces.setdefault(id_of(each, "traceId", "trace_id"), ([], document.where))[0].append(each)
        return (Document(*found) for found in traces.values())

    def read(self, document: Document) -> Record:
        """Read the tools that ran, and the calls that only generations show."""
        observations = objects(document.value)
        return merge_runs(
            id_of(observations[0], "traceId", "trace_id"), [_run(each) for each in observations]
        )


def _observations(value: object) -> list[object]:
    body = body_of(value)
    found = first_of(body, "observations", "data")
    return found if isinstance(found, list) else [body]


def _is_observation(value: object) -> bool:
    each = body_of(value)
    has_ids = ("traceId" in each and "startTime" in each) or ("trace_id" in each and "project_id" in each)
    return has_ids and "id" in each and id_of(each, "type").isupper()


def _run(each: JsonObject) -> ServiceRun:
    run = ServiceRun(
        kind="model" if each.get("type") == "GENERATION" else "chain",
        id=id_of(each, "id"),
        parent=id_of(each, "parentObservationId", "parent_observation_id"),
        name=id_of(each, "name"),
        start=id_of(each, "startTime", "start_time"),
        end=id_of(each, "endTime", "end_time"),
        input=decoded_json(each.get("input")),
        output=decoded_json(each.get("output")),
        error="" if each.get("level") == "ERROR" else None,
    )
    attributes = body_of(body_of(decoded_json(each.get("metadata"))).get("attributes"))
    tool = id_of(attributes, *_TOOL_NAME)
    if run.kind == "model" or not (tool or each.get("type") in ("TOOL", "RETRIEVER")):
        return run
    # Where Langfuse did not map an SDK's attributes, the fields are empty and the attributes are not.
    return replace(
        run,
        kind="tool",
        name=tool or _DECORATION.sub("", run.name),
        input=run.input or decoded_json(first_of(attributes, *_ARGUMENTS)) or run.input,
        output=run.output or decoded_json(first_of(attributes, *_RESULT)) or run.output,
        call_id=id_of(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"),
    )
