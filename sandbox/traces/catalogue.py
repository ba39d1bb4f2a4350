"""The formats that are read by default, and how the format of a JSON value is found.

A format's module is imported only once a value has one of its marks, so our own records load none.
"""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.native import NativeRecords
from sandbox.traces.protocol import CERTAIN, TraceFormat
from sandbox.traces.signs import nested_objects


@dataclass(frozen=True)
class LazyFormat:
    """A format in `formats/`, which is imported on first use."""

    name: str
    path: str
    """Its module and class."""
    marks: str = ""
    """Field names, one of which is somewhere in any value that it claims. `a+b` is both in one object."""
    subagent_files: str = ""
    referring_files: str = ""

    @property
    def loaded(self) -> TraceFormat:
        """The format itself."""
        return _load(self.path)

    def may_claim(self, shapes: Iterable[Set[str]]) -> bool:
        """Say whether a value whose objects have these sets of fields is worth showing to the format."""
        marks = _parse_marks(self.marks)
        return not marks or any(mark <= shape for shape in shapes for mark in marks)

    def claim(self, value: object) -> float:
        """Ask the format, if the value has one of its marks."""
        return self.loaded.claim(value) if self.may_claim(_shapes(value)) else 0

    def read(self, document: Document) -> Record:
        """Let the format read a value."""
        return self.loaded.read(document)

    def __getattr__(self, name: str) -> Any:
        """Pass on the optional methods that the format has."""
        if name.startswith("_"):  # pickle looks for its hooks before the fields are set.
            raise AttributeError(name)
        return getattr(self.loaded, name)


FORMATS: tuple[TraceFormat, ...] = (
    NativeRecords(),
    LazyFormat("atif", "atif.AtifTrajectory", "schema_version", referring_files="*trajectory*.json"),
    LazyFormat("langfuse", "langfuse.LangfuseTraces", "observations traceId+startTime trace_id+project_id"),
    LazyFormat("langsmith", "langsmith.LangSmithRuns", "run_type dotted_order"),
    LazyFormat(
        "spans",
        "otel.OtelSpans",
        "spanId spanID span_id context.span_id attributes resourceSpans resource_spans "
        "scopeSpans scope_spans instrumentationLibrarySpans instrumentation_library_spans",
    ),
    LazyFormat(
        "claude-code",
        "claude_code.ClaudeCodeLog",
        "sessionId session_id parentUuid leafUuid isSnapshotUpdate parentSessionId",
        subagent_files="agent-*.jsonl",
    ),
    LazyFormat(
        "codex",
        "codex.CodexLog",
        "payload instructions+timestamp record_type",
        subagent_files="rollout-*.jsonl*",
    ),
    LazyFormat("codex-exec", "codex_exec.CodexExecStream", "type+thread_id type+item"),
    LazyFormat("pi", "pi.PiSession", "type+cwd type+parentId"),
    LazyFormat("gemini-cli", "gemini_cli.GeminiCliLog", "projectHash", subagent_files="*/*.jsonl"),
    LazyFormat("openhands", "openhands.OpenHandsEvents", "kind source+action source+observation"),
    LazyFormat("adk-session", "adk.AdkSession", "author"),
    LazyFormat("swe-agent", "swe_agent.SweAgentTrajectory", "trajectory+history"),
    LazyFormat("inspect", "inspect.InspectSample", "epoch+target"),
    LazyFormat("inspect", "inspect.InspectLog", "eval+status"),
    LazyFormat("tau-bench", "tau.TauBenchRun", "task_id"),
    LazyFormat("tau2-bench", "tau.Tau2Results", "tasks+simulations"),
    LazyFormat("batch-requests", "exchanges.BatchRequests", "custom_id"),
    LazyFormat("provider-responses", "exchanges.ProviderResponses", "custom_id object stop_reason choices"),
    # These come before Chat Completions, which is certain of any message with the role `tool`.
    LazyFormat("langchain", "langchain.LangChainMessages", "lc type+content type+data type+kwargs"),
    LazyFormat("pydantic-ai", "pydantic_ai.PydanticAIMessages", "kind+parts"),
    LazyFormat("gemini-contents", "gemini.GeminiContents", "parts"),
    LazyFormat(
        "bedrock-converse",
        "bedrock.BedrockConverse",
        "text toolUse toolResult reasoningContent document guardContent image video audio",
    ),
    LazyFormat("vercel-ai", "vercel.VercelMessages", "toolInvocations toolCallId role+parts"),
    LazyFormat("mini-swe-agent", "swe_agent.MiniSweAgentTrajectory", "trajectory_format role+content"),
    LazyFormat("text-calls", "text_calls.TextCalls", "from+value role+content"),
    LazyFormat("flat-calls", "flat_calls.FlatCalls", "role+tool_calls"),
    LazyFormat("openai-chat", "openai_chat.OpenAIChat"),
    LazyFormat("anthropic-messages", "anthropic.AnthropicMessages"),
    LazyFormat("openai-responses", "openai_responses.OpenAIResponses"),
)
"""Of two equal claims, the earlier format's wins. Once one is certain, the later ones are not asked."""


def candidates(value: object, formats: Iterable[TraceFormat]) -> Iterator[TraceFormat]:
    """Yield in order the formats that may claim a value, importing each only when it is reached."""
    shapes = None
    for each in formats:
        if isinstance(each, LazyFormat):
            shapes = _shapes(value) if shapes is None else shapes
            if each.may_claim(shapes):
                yield each.loaded
        else:
            yield each


def strongest_claim(value: object, formats: Iterable[TraceFormat]) -> tuple[TraceFormat | None, float]:
    """Find the format that is surest of a value, and how sure. On a tie the earlier one wins."""
    best, strength = None, 0.0
    for candidate in candidates(value, formats):
        if (claim := candidate.claim(value)) > strength:
            best, strength = candidate, claim
            if claim >= CERTAIN:
                break
    return best, strength


def _shapes(value: object) -> set[frozenset[str]]:
    return set(map(frozenset, nested_objects(value)))


@cache
def _parse_marks(marks: str) -> list[frozenset[str]]:
    return [frozenset(mark.split("+")) for mark in marks.split()]


@cache
def _load(path: str) -> TraceFormat:
    module, name = path.split(".")
    found: TraceFormat = getattr(import_module(f"sandbox.traces.formats.{module}"), name)()
    return found
