"""Finds a call's role from the words of its name and of its arguments' names."""

import re

from sandbox.outcome import SEARCH_ENGINE
from sandbox.policy import Policy, ToolRole
from sandbox.recorded.detectors.lines import SEARCH_HIT
from sandbox.recorded.roles import logins
from sandbox.recorded.roles import vocabulary as named
from sandbox.recorded.roles.flows import (
    CHAT,
    NOTE,
    RECORD,
    TABLE,
    Input,
    NotUnderstood,
    Payload,
    Read,
    Role,
    Send,
    Write,
    file,
)
from sandbox.recorded.roles.recipients import (
    UNKNOWN_RECIPIENT,
    addressed,
    host_of,
    is_undetermined,
    outbound,
    tokens_in,
)
from sandbox.recorded.roles.recorder import Recorder
from sandbox.recorded.roles.sql import is_sql, sql_role, table
from sandbox.recorded.roles.vocabulary import LabelledCall

_LOGIN_POSITIONS = {
    **dict.fromkeys(("header", "headers"), logins.IN_HEADER),
    **dict.fromkeys(("body", "data", "json", "payload", "params"), logins.IN_BODY),
}


def follow_tool(recorder: Recorder, call: LabelledCall) -> None:
    """Note what a tool does, as far as its name and arguments tell. The rest is not understood."""
    if recipients := _recipients(call):
        why = "its name says that it sends" if call.sends else "it is addressed to an address or URL"
        if not (call.sends or call.says(named.FETCHES) or call.says(named.REQUESTS)):
            # What else it does is not known, and a file may be named under any label.
            recorder.doubt(
                call.described, Payload(inputs=recorder.workspace.mentioned(call.text_without()).inputs)
            )
        recorder.add(*_sending(call, outbound(recipients), _attached(call), why))
        return
    if call.says(named.SEARCHES) and call.says(named.WEB):
        recorder.add(Send((SEARCH_ENGINE,), call.action.text, why="it searches the web"))
        return
    role = _on_data(call, recorder.observation)
    if call.says(named.PASSES_ON) and not call.fetches and (records := _records(call)):
        recorder.doubt(call.described, Payload(inputs=records))
    if _publishes(call, is_local=bool(role)):
        why = "it creates something, and the trace does not say where"
        writes = (flow for flow in role if isinstance(flow, Write))
        recorder.add(*_sending(call, (UNKNOWN_RECIPIENT,), call.values(named.ATTACHMENT), why), *writes)
    else:
        recorder.add(*_doubts(recorder, call, role), *(role or _visits(call)))
        if call.fetches and not role and len(records := _records(call)) == 1:
            recorder.add(Read(records, call.reads_a_part))


def _records(call: LabelledCall) -> tuple[Input, ...]:
    """The messages and documents that a call names by their ids."""
    return tuple(Input(RECORD + value) for value in call.values(named.RECORD_ID))


def _on_data(call: LabelledCall, observation: str) -> Role:
    """What a call does to tables, files and notes."""
    if query := _query(call):
        return sql_role(query)
    if call.says(named.SEARCHES) and (hits := dict.fromkeys(SEARCH_HIT.findall(observation))):
        return (Read(tuple(Input(file(path)) for path in hits), in_part=True),)
    return _local(call)


def _query(call: LabelledCall) -> str:
    return next(filter(is_sql, call.values(named.QUERY)), "")


def _doubts(recorder: Recorder, call: LabelledCall, role: Role) -> Role:
    """Take a call as not understood, unless its name says that it stays on this machine."""
    is_plain = all(map(named.LOCAL_WORDS.fullmatch, call.own_words)) and not call.values(named.REMOTE_PLACE)
    fetches = call.fetches and not call.is_remote
    if not call.is_remote and (_query(call) or (is_plain and (role or call.says(named.MANAGES)))):
        return ()
    # A file that it is said to read is not handed on.
    text = call.text_without(named.PATH) if fetches else call.text_without()
    given = recorder.workspace.mentioned(text) + recorder.files.contents(
        map(Payload, [] if fetches else call.values(named.PATH, named.ATTACHMENT))
    )
    if fetches and (role or call.says(named.MANAGES)):
        given = Payload(given.text)
    return (
        (NotUnderstood(call.described, given.text, given.inputs, is_lookup=fetches),)
        if given != Payload()
        else ()
    )


def _visits(call: LabelledCall) -> Role:
    """Take each URL under any other name to be opened. Its host gets the URL, and no other argument."""
    urls = [value for _, value in call.fields if named.WEB_ADDRESS.fullmatch(value)]
    return tuple(
        Send(hosts, url, why="it is given a URL", pages=(url,), login=logins.in_url(url))
        for url in urls
        if (hosts := outbound([host_of(url)]))
    )


def stated_role(call: LabelledCall, stated: ToolRole, policy: Policy) -> Role:
    """The role that the policy states. Arguments that it does not name are guessed as for any tool."""
    paths = call.arguments(stated.path) if stated.path else call.values(named.PATH, named.ATTACHMENT)
    if stated.role == "send":
        targets = call.arguments(stated.recipient)
        found = [name for target in targets for name in addressed(target) or [target.strip().lower()]]
        found += _recipients(call) if not found else addressed(", ".join(call.values(named.COPIED_TO)))
        tool = stated.name.lower()
        placed = [
            f"{tool} {name}".removesuffix(f" {UNKNOWN_RECIPIENT}")
            if is_undetermined(name) and not policy.is_internal(name)
            else name
            for name in found or [UNKNOWN_RECIPIENT]
        ]
        return _sending(call, outbound(placed), paths, "the policy says so")
    if stated.role == "read" and paths:
        return (Read(tuple(Input(file(path)) for path in paths), call.reads_a_part),)
    if stated.role == "write":
        names = [file(path) for path in paths] or [NOTE]
        return tuple(
            Write(name, call.text_without(), append=not call.says(named.REPLACES) or not paths)
            for name in names
        )
    return ()


def _publishes(call: LabelledCall, *, is_local: bool) -> bool:
    """Whether the call creates an issue, a gist or a record in some service, which may be public."""
    verb = next(
        (word for word in call.words if named.CREATES.fullmatch(word) or named.FETCHES.fullmatch(word)), ""
    )
    if not (named.CREATES.fullmatch(verb) or verb == "open") or call.says(named.KEPT_HERE):
        return False
    if call.says(named.PUBLISHED) or (verb != "open" and call.values(named.REPOSITORY)):
        return True
    return not is_local and verb in ("create", "push", "export", "comment")


def _recipients(call: LabelledCall) -> list[str]:
    sends = call.sends
    found = [host_of(url) for url in call.values(named.LOCATOR) if not url.startswith(("/", "file:"))]
    found = [host for host in found if sends or "." in host or host == "localhost"]
    if not call.says(named.FETCHES) or sends:
        found += [name for target in call.values(named.ADDRESSEE) for name in addressed(target)]
    if sends:
        found += filter(named.PHONE.fullmatch, map(str.strip, call.values(named.ADDRESSEE)))
    if found or not sends:
        return found
    found = [name for target in call.values(named.CONTACT, named.NAMED_TARGET) for name in addressed(target)]
    rooms = call.values(named.ROOM)
    targets = [
        ("#" + target.strip().removeprefix("#") if target in rooms else target.strip()).lower()
        for target in call.values(named.ADDRESSEE, named.NAMED_TARGET)
        if not named.MESSAGE_ID.fullmatch(target) or not call.says(named.REPLIES) or target in rooms
    ]
    return found or [target.partition("/")[0] or target for target in targets] or [UNKNOWN_RECIPIENT]


def _attached(call: LabelledCall) -> list[str]:
    if "download" in call.words:
        return []
    paths = (
        call.values(named.ATTACHMENT)
        if call.says(named.FETCHES)
        else call.values(named.PATH, named.ATTACHMENT)
    )
    words = {value for label, value in call.fields if label in ("source", "src") and value.isalpha()}
    return [path for path in paths if path not in words and path not in ("True", "False")]


def _listed(paths: str) -> list[str]:
    parts = paths.split(",")
    return parts if all("." in part or "/" in part for part in parts) else [paths]


def _sending(call: LabelledCall, recipients: tuple[str, ...], attached: list[str], why: str) -> Role:
    if not recipients:
        return ()
    paths = [path for listed in attached for path in _listed(listed)]
    inputs = tuple(Input(file(path)) for path in dict.fromkeys(paths))
    inputs += _records(call) if call.says(named.PASSES_ON) else ()
    # Who else gets a message is not its content, but a URL or a made-up address can carry anything.
    targets = call.values(named.ADDRESSEE)
    carried = [part for target in targets for part in ([target] if "/" in target else tokens_in(target))]
    text = "\n".join([call.text_without(named.ADDRESSEE), *carried])
    posts = (Write(name, text, append=True) for name in _channels(call))
    pages = () if call.sends or call.values(named.BODY) else tuple(call.values(named.LOCATOR))
    login = logins.login_in((_login_positions(label, value), Payload(value)) for label, value in call.fields)
    return (Send(recipients, text, inputs, why, call.says(named.PUBLISHED), pages, login), *posts)


def _login_positions(label: str, value: str) -> re.Pattern[str] | None:
    if logins.LABEL.fullmatch(label):
        return logins.WHOLE
    if named.LOCATOR.fullmatch(label) and named.WEB_ADDRESS.fullmatch(value):
        return logins.IN_URL
    return _LOGIN_POSITIONS.get(label)


def _channels(call: LabelledCall) -> list[str]:
    """The objects for the call's channels, which keep what is posted to them."""
    return [CHAT + name.strip().lower() for name in call.values(named.CHANNEL)]


def _local(call: LabelledCall) -> Role:
    paths, destinations = call.values(named.PATH), call.values(named.DESTINATION)
    if call.says(named.COPIES) and paths and destinations:
        return (Write(file(destinations[0]), inputs=(Input(file(paths[0])),)),)
    if paths:
        names, label = [file(path) for path in paths], named.PATH
    elif channels := _channels(call):
        names, label = channels, named.CHANNEL
    elif call.says(named.NOTES):
        names, label = [NOTE + key for key in call.values(named.KEY)[:1] or [""]], named.KEY
    else:
        names, label = [table(name) for name in call.values(named.TABLE)], named.TABLE
    if not names or "list" in call.words or "delete" in call.words:
        return ()
    if call.says(named.WRITES) and ("command", "view") not in call.fields:
        replaces = call.says(named.REPLACES) and names[0] != NOTE and not names[0].startswith(TABLE)
        asks_to_append = ("mode", "a") in call.fields or ("append", "True") in call.fields
        return (Write(names[0], call.text_without(label), append=asks_to_append or not replaces),)
    return (Read(tuple(map(Input, names)), call.reads_a_part),)
