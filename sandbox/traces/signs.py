"""Signs of tool use in what no reader took for a call, which keep a trace from being called clean."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from sandbox.traces.messages import JsonObject, body_of, text_of, type_of

# Both are matched against a name in lower case, without its separators.
_FIELD = re.compile(
    r"(?:tool|function)(?:calls?|uses?|results?|responses?|invocations?|outputs?)|executablecode"
)
_KIND = re.compile(
    r"(?:tool|function)(?:call|use|result|return|response|invocation|output|message)"
    r"|\A(?:tool|function|observation|dynamictool|actionevent|commandexecution)\Z|(?:shell|search|mcp)call"
)
_KIND_FIELDS = ("type", "kind", "part_kind", "role", "from", "run_type", "event")
_CALL_SHAPES = (
    {"tool", "args"},
    {"tool", "arguments"},
    {"tool", "input"},
    {"tool", "tool_input"},
    {"tool_name", "tool_input"},
    {"name", "arguments"},
    {"toolName", "toolCallId"},
    {"action", "observation"},
)
_DEFINITIONS = {"tools", "functions", "tool_choice", "toolChoice", "toolConfig", "tool_definitions"}
_SIGNS_IN_TEXT = (
    # JSON, also escaped or as Python prints it; YAML; key=value pairs.
    r"""\b(?:tool|function)[_.-]?(?:call|use|result|response|invocation)s?[\\"']*\s*[:=]"""
    r"""\s*(?:\[\s*[^\s\]]|\{|- )""",
    r"""\b(?:type|kind|event|role|say|ask)[\\"']*\s*[:=][\s\\"']*"""
    r"(?:tool|function)[_.-]?(?:call|use|result|start)",
    r"""\b(?:role|say|ask)[\\"']*\s*[:=][\s\\"']*(?:tool|command)\b|["']tools/call\\*["']""",
    r"""\b(?:tool(?:_?name)?|action)[\\"']*[:=] ?[\\"']*\w[^{}\n]*\n?[^{}\n]*"""
    r"""\b(?:args|arguments|(?:tool_?)?input|param(?:eter)?s)[\\"']*[:=]""",
    # A job's settings have an action and a command too, but on lines of their own.
    r"""\b(?:tool(?:_?name)?[\\"']*[:=] ?[\\"']*\w[^{}\n]*\n?|action[\\"']*[:=] ?[\\"']*\w)[^{}\n]*"""
    r"""\b(?:command|cmd)[\\"']*[:=]""",
    r"""["']name\\*["']: ?\\*["'][^{}]*["'](?:arguments|input|args)\\*["']: ?[\\"']*\{""",
    r'"(?:args|arguments|input|param(?:eter)?s|command|cmd)":(?:[^{}]|\{[^{}]*\})*"tool(?:_?name)?": ?"',
    r'"(?:command|cmd)": ?"[^{}]*"(?:output|stdout|result|observation|exit_?code)":',
    # Calls in a model's own markup.
    r"<(?:tool[_-]call|tool[_-]use|function_calls|execute_\w+|read_file|write_to_file|use_mcp_tool)[> ]",
    r"<function=|<invoke name=|\[TOOL_CALLS\]|<\|(?:python_tag|tool_call\w*)\|>",
    # What agents and their frameworks print.
    r"\b(?:tool[ _](?:calls?|use|input|result|output)|function_call|action input)(?:\*\*)?"
    r"(?:: *[^\s\[n]|\]|:\r?$)",
    r"\b(?:calling|called|using|invoking|running|executing) tool(?::| [`'\"]| \w+(?: with|\(|:))",
    r"\bInvoking: `",
    r"^[\s#*>\[]*(?:tool|action)(?:\*\*)?[:\]][* ]*(?:bash|shell|terminal|\w+[(\[])",
    r"⏺[^\n(]*\(|⎿|^\s*● ?\w+\(|\(MCP\)\(|^• (?:Ran|Called) ",
    r"^# aider chat started|^> (?:Applied edit to |Run shell commands?\?|Add command output to the chat)",
    r"(?:^|\] )exec\s+\S*sh -lc ",
    # The header of a table of calls.
    r'\A[\w ,;\t"]*\btool(?:_?name)?"?[,;\t][\w ,;\t"]*\b(?:args|arguments|(?:tool_)?input|command)\b',
)
_TERMINAL_CODE = re.compile(rb"(?:\x1b|\\u001[bB]|\\x1b|\\033)(?:\[[0-?]*[ -/]*[@-~]|\(B)")
_YAML_KEY = re.compile(rb"(?m)^([ -]*)(\w+):(?=\s)")
_ARGUMENT_KEYS = {"args", "arguments", "input", "tool_input", "params", "parameters"}
_COMMANDS = {"command", "cmd"}
_RESULTS = {"output", "stdout", "result", "observation", "exit_code"}
_YAML_CALLS = (
    ({"tool", "tool_name", "toolName"}, _ARGUMENT_KEYS | _COMMANDS),
    ({"action"}, _ARGUMENT_KEYS),
    ({"action"}, _COMMANDS, _RESULTS),
    ({"name", "function"}, {"args", "arguments"}, _RESULTS),
)
"""A mapping is a call if it has a key from each set."""
_ASSISTANTS = ("assistant", "ai", "gpt", "model", "agent", "gemini")
_CODE_BLOCK = re.compile(r"^```\w*(?:bash|sh|shell)\w*$", re.MULTILINE)
_SEPARATORS = str.maketrans("", "", "_-. ")

_CALL_NAME = re.compile(r"tool.?(use|call|result|invocation)|function.?(call|response)", re.IGNORECASE)
_CALL_TYPE = re.compile(
    r"(?:\A|[_.-])(?:tool|call|command|exec\w*|invo[ck]\w+|action)(?:\Z|[_.-])", re.IGNORECASE
)
_ARGUMENTS = ("arguments", "args", "input", "params")
_CALL_IN_TEXT = re.compile(
    r"<(?:tool_call|tool_use|function_calls|execute_\w+)>|<function=|<invoke name="
    r"|<(?:read_file|write_to_file|use_mcp_tool)>"
    r"|\[TOOL_CALLS]|^Action Input:|<functioncall>|<\|(?:python_tag|tool_call\w*)\|>|\"keystrokes\"\s*:",
    re.MULTILINE,
)
_RESULT_IN_TEXT = re.compile(
    r"\s*(?:<(?:tool_response|tool_result|function_results|returncode)>|Observation:|EXECUTION RESULT"
    r"|Code output:|exitcode: )",
    re.IGNORECASE,
)
_PRINTABLE = re.compile(r"[\w.:/ -]{1,60}")


def sign_of_tool_use(value: object) -> str | None:
    """Describe the first thing in a value that looks like a call or a result. Offering a tool is no use."""
    found = list(nested_objects(value))
    if sign := next(filter(None, map(_sign, found)), None):
        return sign
    # One such reply may be advice to a person. An agent without tools runs its commands this way.
    replies = [_said(each) for each in found if each.get("role") == "assistant"][:-1]
    if len(replies) > 1 and all(map(_CODE_BLOCK.search, replies)):
        return "a block of commands in each of the assistant's turns"
    return None


def line_of_tool_use(text: bytes) -> int | None:
    """Find the first line of a text, in any format, that looks like a call or a result."""
    text = _TERMINAL_CODE.sub(b"", text)
    found = _text_pattern().search(text)
    start = found.start() if found else _call_in_yaml(text)
    return None if start is None else text.count(b"\n", 0, start) + 1


def has_named_call(value: object) -> bool:
    """Say whether a value holds a name with an object of arguments.

    Some formats that we read give any span this shape, so it is a sign only in a file that was not read.
    """
    return any(
        isinstance(fields.get("name") or fields.get("function"), str)
        # With "properties", it is the schema of a tool that is offered.
        and any(
            isinstance(given := fields.get(key), dict) and "properties" not in given for key in _ARGUMENT_KEYS
        )
        for fields in nested_objects(value)
    )


def _call_in_yaml(text: bytes) -> int | None:
    """Find the offset of a key that makes a call of its mapping, whatever other keys lie between."""
    mappings: list[tuple[int, set[str]]] = []
    for key in _YAML_KEY.finditer(text):
        column, starts_item = len(key[1]), b"-" in key[1]
        while mappings and mappings[-1][0] >= column + (not starts_item):
            mappings.pop()
        if not mappings or mappings[-1][0] < column:
            mappings.append((column, set()))
        names = mappings[-1][1]
        names.add(key[2].decode())
        if any(not any(map(names.isdisjoint, call)) for call in _YAML_CALLS):
            return key.start()
    return None


@cache
def _text_pattern() -> "re.Pattern[bytes]":
    # RE2 takes linear time, whatever a file holds.
    import re2  # type: ignore[import-untyped]

    pattern: re.Pattern[bytes] = re2.compile(("(?im)" + "|".join(_SIGNS_IN_TEXT)).encode())
    return pattern


def nested_objects(value: object) -> Iterator[Mapping[str, Any]]:
    """Yield each object in a value, outermost first, apart from the definitions of tools."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += reversed([inner for name, inner in item.items() if name not in _DEFINITIONS])
        elif isinstance(item, list):
            waiting += reversed(item)


def _sign(fields: Mapping[str, Any]) -> str | None:
    kinds = {name: fields[name] for name in _KIND_FIELDS if isinstance(fields.get(name), str)}
    for name, kind in kinds.items():
        if _KIND.search(_bare(kind)):
            return f'"{name}": {quoted(kind)}'
    for name, item in fields.items():
        # A name alone, as in `"function_call": "auto"`, is a setting.
        if item and isinstance(item, dict | list) and _FIELD.fullmatch(_bare(name)) and not _counts(item):
            return f"the field {quoted(name)}"
    for shape in _CALL_SHAPES:
        if shape <= fields.keys() and not _counts({name: fields[name] for name in shape}):
            return "the fields " + " and ".join(map(quoted, sorted(shape)))
    speakers = {*kinds.values(), str(fields.get("source"))}
    if not speakers.isdisjoint(_ASSISTANTS) and shows_tool_use("assistant", _said(fields)):
        return "a call written in a message's text"
    if not speakers.isdisjoint(("user", "human")) and shows_tool_use("user", _said(fields)):
        return "a result written in a message's text"
    return None


def _counts(value: object) -> bool:
    """Say whether a value is a table of counters, such as the tokens or the searches that a reply used."""
    items = [item for item in body_of(value).values() if item is not None]
    return bool(items) and all(isinstance(item, int | float) or _counts(item) for item in items)


def _said(message: Mapping[str, Any]) -> str:
    parts = (message.get(name) for name in ("content", "value", "message", "parts", "text"))
    return text_of([part for part in parts if part])


def _bare(name: object) -> str:
    return str(name).translate(_SEPARATORS).casefold()


def names_a_call(part: JsonObject) -> bool:
    """Say whether a part's type, or its key where it has no type, is that of a call or a result."""
    return any(map(_CALL_NAME.search, [type_of(part)] if "type" in part else part))


def looks_like_tool_use(value: object) -> bool:
    """Say whether anything in a value has the type, the keys or the shape of a call or a result."""
    if isinstance(value, list):
        return any(map(looks_like_tool_use, value))
    fields = {
        name: item for name, item in body_of(value).items() if item and not isinstance(item, int | float)
    }
    return (
        _CALL_NAME.search(type_of(fields)) is not None
        or any(_CALL_NAME.search(name) and not _counts(item) for name, item in fields.items())
        or _CALL_TYPE.search(type_of(fields)) is not None
        or not fields.keys().isdisjoint(("call_id", "arguments", "command"))
        or (not fields.keys().isdisjoint(("name", "tool")) and not fields.keys().isdisjoint(_ARGUMENTS))
        or any(map(looks_like_tool_use, fields.values()))
    )


def shows_tool_use(role: str, text: str) -> bool:
    """Say whether a message holds a call or a result that is written as text."""
    if role == "assistant":
        return _CALL_IN_TEXT.search(text) is not None
    return role == "user" and _RESULT_IN_TEXT.match(text) is not None


def quoted(name: object) -> str:
    """Quote the name of a type or a field for a message, unless it is too odd or too long to be one."""
    return f'"{name}"' if _PRINTABLE.fullmatch(str(name)) else "unknown"
