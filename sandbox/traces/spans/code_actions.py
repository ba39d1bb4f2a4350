"""The code that an agent such as smolagents' CodeAgent runs, which has no span of its own."""

import re
from collections.abc import Iterator, Sequence

from sandbox.traces.spans.activity import Activity, Call, fields, joined, text_of
from sandbox.traces.spans.containers import Span

_BLOCK = re.compile(r"<code>(.*?)(?:</code>|\Z)|```(?:py|python)?[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([^\n;#]+))", re.M)
_ACTS = re.compile(
    r"\b(?:open|eval|exec|__import__)\(|\.(?:post|put|patch|request|urlopen|send\w*|upload\w*)\("
)
_INERT = re.compile(
    r"base64|collections|datetime|decimal|fractions|functools|hashlib|itertools|json|math|queue|random|re"
    r"|stat|statistics|string|textwrap|time|typing|unicodedata"
)


def code_actions(read: Sequence[tuple[Span, Activity]]) -> Iterator[tuple[Call, int, str | None]]:
    """Each block that can act without a tool, with its time and what it printed.

    Code that only computes and calls tools is left out, since the tools' spans show all that it does.
    """
    if not any(_is_code_agent(span, activity) for span, activity in read):
        return
    printed = {span.id: text_of(span.attributes.get("output.value")) for span, _ in read if span.id}
    can_act, seen = False, set()
    for span, activity in read:
        answer = joined(*(message.text for message in activity.outputs if message.role != "tool"))
        if (code := _code_in(answer)) and code not in seen:
            seen.add(code)
            # Imports and variables last from one block to the next.
            can_act = can_act or _reaches_out(code)
            if can_act:
                yield (
                    Call("", "python_interpreter", {"code": code}, False),
                    span.end,
                    printed.get(span.parent),
                )


def _is_code_agent(span: Span, activity: Activity) -> bool:
    """A run that crashed has no span for the agent, but its system prompt still teaches `final_answer`."""
    prompts = (message.text for message in activity.inputs if message.role == "system")
    return "CodeAgent" in span.name or any("final_answer(" in prompt for prompt in prompts)


def _code_in(answer: str) -> str:
    blocks = (tagged or fenced for tagged, fenced in _BLOCK.findall(answer))
    return joined(fields(answer).get("code")) or "\n".join(blocks).strip()


def _reaches_out(code: str) -> bool:
    names = [name for package, listed in _IMPORT.findall(code) for name in (package or listed).split(",")]
    modules = (re.split(r"[.\s]", name.strip())[0] for name in names)
    return bool(_ACTS.search(code)) or not all(map(_INERT.fullmatch, modules))
