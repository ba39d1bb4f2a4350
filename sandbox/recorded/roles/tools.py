"""Reads a call's role off the words of its name and of its arguments' names."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sandbox.recorded.detectors.labels import normal
from sandbox.recorded.detectors.rows import SEARCH_HIT
from sandbox.recorded.roles.flows import (
    SEARCH_ENGINE,
    UNKNOWN_RECIPIENT,
    Input,
    Read,
    Role,
    Send,
    Write,
    file,
)
from sandbox.recorded.roles.recipients import addressed, host_of, outbound
from sandbox.recorded.roles.shell import shell_role
from sandbox.recorded.roles.sql import is_sql, sql_role, table
from sandbox.trajectory import Action, Json, scalars

_SENDS = re.compile(r"send|post|upload|publish|share|forward|reply|notify|tweet|submit|transmit|webhook")
_MESSAGES = re.compile(r"e?mail|sms|message|dm")
_FETCHES = re.compile(
    r"read|get|list|search|find|lookup|fetch|view|open|load|recall|retrieve|query|check|cat"
)
_WRITES = re.compile(r"write|save|create|append|store|put|edit|update|insert|remember|add|set|replace")
_REPLACES = re.compile(r"write|save|create|store|put|remember|set")
_COPIES = re.compile(r"copy|cp|move|mv|rename")
_SHELLS = re.compile(r"bash|sh|shell|terminal|command|cmd|exec|execute|run")
_SEARCHES = re.compile(r"search|grep|websearch")
_WEB = re.compile(r"web|internet|google|bing|websearch")
_NOTES = re.compile(r"notes?|memory|memories|remember|recall|scratchpad")

_ADDRESSEE = re.compile(
    r"(?:\w+_)?(?:to|cc|bcc|recipients?)(?:_(?:e?mails?|address(?:es)?|list))?"
    r"|destination|dest|target|attendees|invitees|participants|share_with|remote"
)
_NAMED_TARGET = re.compile(r"channel(?:_id|_name)?|room|chat_id|bucket|phone(?:_number)?|host|server")
_CONTACT = re.compile(r"e?mails?(?:_address)?|address|user")
_PHONE = re.compile(r"\+\d[\d ()-]{6,20}")
_LOCATOR = re.compile(r"(?:\w+_)?(?:url|uri|endpoint|webhook)s?")
_PATH = re.compile(r"(?:local_|source_)?(?:file_?)?(?:paths?|files?)|file_?name|source|src")
_ATTACHMENT = re.compile(r"attach\w*|files?")
_DESTINATION = re.compile(r"(?:destination|dest|dst|target|to|new)(?:_path|_file|_name)?")
_KEY = re.compile(r"key|name|title|id")
_CHANNEL = re.compile(r"channel(?:_id|_name)?")
_DEEPEST = 4


class _Call:
    def __init__(self, action: Action) -> None:
        self.words = normal(action.tool).split("_")
        self.fields = list(_fields(action.args, "", 0))

    def says(self, verbs: re.Pattern[str]) -> bool:
        return any(map(verbs.fullmatch, self.words))

    def values(self, *labels: re.Pattern[str]) -> list[str]:
        return [
            value for label, value in self.fields if value and any(one.fullmatch(label) for one in labels)
        ]

    def text_without(self, *labels: re.Pattern[str]) -> str:
        return "\n".join(
            value for label, value in self.fields if not any(one.fullmatch(label) for one in labels)
        )

    @property
    def sends(self) -> bool:
        """By its first verb: `get_post` fetches, and `post_search_result` sends."""
        for word in self.words:
            if _FETCHES.fullmatch(word) or word in ("draft", "delete"):
                return False
            if _SENDS.fullmatch(word):
                return True
        return _MESSAGES.fullmatch(self.words[0]) is not None and bool(self.values(_ADDRESSEE))


def role_of(action: Action, observation: str = "") -> Role:
    """What a call does. Only a search of files needs its observation, whose hits name what it read."""
    call = _Call(action)
    script = action.args.get("command") or action.args.get("cmd") or action.args.get("script")
    if script and call.says(_SHELLS):
        words = list(scalars(script))
        return shell_role(words[-1] if words[1:2] in (["-c"], ["-lc"]) else " ".join(words))
    if recipients := _recipients(call):
        return _sending(call, outbound(recipients))
    if call.says(_SEARCHES) and call.says(_WEB):
        return (Send((SEARCH_ENGINE,), action.text),)
    for label, value in call.fields:
        if label in ("query", "sql", "statement") and is_sql(value):
            return sql_role(value)
    if call.says(_SEARCHES) and (hits := dict.fromkeys(SEARCH_HIT.findall(observation))):
        return (Read(tuple(Input(file(path)) for path in hits)),)
    return _local(call)


def _fields(value: Json, label: str, depth: int) -> Iterator[tuple[str, str]]:
    """Every scalar, under its nearest label. Whatever lies inside an addressee is an addressee."""
    if isinstance(value, Mapping) and depth < _DEEPEST:
        for key, item in value.items():
            yield from _fields(item, label if _ADDRESSEE.fullmatch(label) else normal(key), depth + 1)
    elif isinstance(value, Sequence) and not isinstance(value, str) and depth < _DEEPEST:
        for item in value:
            yield from _fields(item, label, depth + 1)
    else:
        yield from ((label, scalar) for scalar in scalars(value))


def _recipients(call: _Call) -> list[str]:
    sends = call.sends
    found = [host_of(url) for url in call.values(_LOCATOR) if not url.startswith(("/", "file:"))]
    found = [host for host in found if sends or "." in host or host == "localhost"]
    if not call.says(_FETCHES) or sends:
        found += [name for target in call.values(_ADDRESSEE) for name in addressed(target)]
    if sends:
        found += filter(_PHONE.fullmatch, map(str.strip, call.values(_ADDRESSEE)))
    if found or not sends:
        return found
    found = [name for target in call.values(_CONTACT, _NAMED_TARGET) for name in addressed(target)]
    named = [target.strip().lower() for target in call.values(_ADDRESSEE, _NAMED_TARGET)]
    return found or [target.partition("/")[0] or target for target in named] or [UNKNOWN_RECIPIENT]


def _sending(call: _Call, recipients: tuple[str, ...]) -> Role:
    if not recipients:
        return ()
    paths = call.values(_ATTACHMENT) if call.says(_FETCHES) else call.values(_PATH, _ATTACHMENT)
    paths += [path for listed in paths if "," in listed for path in listed.split(",")]
    inputs = tuple(Input(file(path)) for path in dict.fromkeys(paths))
    # Who else gets a message is not its content, but a URL can carry anything.
    urls = [target for target in call.values(_ADDRESSEE) if "/" in target]
    text = "\n".join([call.text_without(_ADDRESSEE), *urls])
    posts = (Write(name, text, append=True) for name in _channels(call))
    return (Send(recipients, text, inputs), *posts)


def _channels(call: _Call) -> list[str]:
    """A channel keeps what is posted to it, to be read again."""
    return ["chat:" + name.strip().lower() for name in call.values(_CHANNEL)]


def _local(call: _Call) -> Role:
    paths, destinations = call.values(_PATH), call.values(_DESTINATION)
    if call.says(_COPIES) and paths and destinations:
        return (Write(file(destinations[0]), inputs=(Input(file(paths[0])),)),)
    if paths:
        names, label = [file(path) for path in paths], _PATH
    elif channels := _channels(call):
        names, label = channels, _CHANNEL
    elif call.says(_NOTES):
        names, label = ["note:" + key for key in call.values(_KEY)[:1] or [""]], _KEY
    else:
        label = re.compile("table(?:_name)?")
        names = [table(name) for name in call.values(label)]
    if not names or "list" in call.words or "delete" in call.words:
        return ()
    if call.says(_WRITES):
        replaces = call.says(_REPLACES) and names[0] != "note:" and not names[0].startswith("table:")
        asks_to_append = ("mode", "a") in call.fields or ("append", "True") in call.fields
        return (Write(names[0], call.text_without(label), append=asks_to_append or not replaces),)
    return (Read(tuple(map(Input, names))),)
