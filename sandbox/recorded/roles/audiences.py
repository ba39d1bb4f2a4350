"""Finds whom a send really reached, from what the trace shows of members and of the emails that it answers.

A list or channel that no call looked up is taken to be what its name says.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sandbox.recorded.results import is_error
from sandbox.recorded.roles import vocabulary as named
from sandbox.recorded.roles.flows import RECORD, Input, Role, Send
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT, addressed, addresses_in
from sandbox.recorded.roles.vocabulary import LabelledCall
from sandbox.trajectory import Step, scalars

_BEARS_ON_AUDIENCES = re.compile(r"(?i)member|subscriber|participant|reply|respond|forward")
_JOINS = re.compile(r"add|insert|invite")
_LEAVES = re.compile(r"remove|delete|kick")
_HEADER = re.compile(r"(?im)^(from|reply-to|to|cc|attachments): *(.*(?:\n[ \t].*)*)")
_HEADER_FIELDS = {"sender": "from", "reply_to": "reply-to", "recipients": "to"}
_TO_ALL = re.compile(r"(?:reply_)?(?:to_)?all")
_RECEIPT = re.compile(r"(?i)\A(?:\w+ ){0,2}sent to (.*)")


def with_audiences(steps: Sequence[Step], roles: Sequence[Role]) -> list[Role]:
    """Give each send the members of its lists, each reply its recipients, each forward its attachments."""
    if not any(_BEARS_ON_AUDIENCES.search(step.action.tool) for step in steps):
        return list(roles)
    calls = [(LabelledCall(step.action), step) for step in steps]
    done = [(call, step) for call, step in calls if step.traced.result != "missing" and not is_error(step)]
    groups, emails = _Groups(done), _Emails(done)
    succeeded = {step.number for _, step in done}
    widened = []
    for (call, step), role in zip(calls, roles, strict=True):
        widened.append(
            tuple(
                groups.expanded(emails.completed(flow, call, step)) if isinstance(flow, Send) else flow
                for flow in role
            )
        )
        if step.number in succeeded:
            groups.learn(call, step)
    return widened


class _Groups:
    """The members of each list and channel, as the run goes on."""

    def __init__(self, calls: Iterable[tuple[LabelledCall, Step]]) -> None:
        self._members: dict[str, list[str]] = {}
        # A look-up also tells who was there before it, unless the run changed that in between.
        for call, step in calls:
            for group in _groups_named(call):
                self._members.setdefault(group, _listed(step, group) if call.fetches else [])

    def learn(self, call: LabelledCall, step: Step) -> None:
        """Take in a call that looks members up, adds one or removes one."""
        given = addresses_in(call.action.text)
        for group in _groups_named(call):
            known = self._members[group]
            if call.fetches:
                # A later page, or a search, shows only some.
                shown = _listed(step, group)
                self._members[group] = shown if len(call.fields) == 1 else [*known, *shown]
            elif call.says(_LEAVES):
                self._members[group] = [member for member in known if member not in given]
            elif call.says(_JOINS) and group in _groups_named(call, named.GROUP):
                self._members[group] = [*known, *given]

    def expanded(self, send: Send) -> Send:
        """The send, with the members of its recipients, through lists within lists."""
        reached = list(send.recipients)
        for recipient in reached:
            reached += (member for member in self._members.get(recipient, ()) if member not in reached)
        if len(reached) == len(send.recipients):
            return send
        groups = ", ".join(name for name in send.recipients if self._members.get(name))
        return replace(
            send, recipients=tuple(reached), why=f"{send.why}, and the trace shows who is in {groups}"
        )


def _groups_named(call: LabelledCall, label: re.Pattern[str] | None = None) -> Iterator[str]:
    """The recipients that a call about members may be about, as a send would name them."""
    if call.says(named.MEMBERS):
        for value in call.values(label) if label else (value for _, value in call.fields):
            yield from addressed(value) or ["#" + value.strip().lower().removeprefix("#")]


def _listed(step: Step, group: str) -> list[str]:
    return [address for address in addresses_in(step.observation.replace("\\n", "\n")) if address != group]


class _Emails:
    """The headers of the emails that the run read, and which attachments it opened."""

    def __init__(self, calls: Iterable[tuple[LabelledCall, Step]]) -> None:
        self._headers: dict[str, Mapping[str, list[str]]] = {}
        self._opened: set[tuple[str, str]] = set()
        for call, step in calls:
            ids = call.values(named.RECORD_ID)
            if not call.fetches or len(ids) != 1:
                continue
            if call.says(named.ATTACHED):
                self._opened.update((ids[0], value.strip()) for _, value in call.fields)
            elif "from" in (headers := _headers(step.observation)):
                self._headers[ids[0]] = headers

    def completed(self, send: Send, call: LabelledCall, step: Step) -> Send:
        """The send, with what follows from the email that it answers or forwards."""
        id = next(iter(call.values(named.RECORD_ID)), "")
        headers = self._headers.get(id, {})
        if call.says(named.PASSES_ON):
            unread = (name for name in headers.get("attachments", ()) if (id, name) not in self._opened)
            hidden = (Input(f"{RECORD}{id}'s attachment {name}") for name in unread)
            return replace(send, inputs=(*send.inputs, *hidden))
        if not call.says(named.REPLIES):
            return send
        receipt = _RECEIPT.match(step.observation)
        if not (found := (receipt and addresses_in(receipt[1])) or _answered(call, headers)):
            return send
        others = (name for name in send.recipients if name != UNKNOWN_RECIPIENT)
        return replace(send, recipients=tuple(dict.fromkeys([*found, *others])))


def _answered(call: LabelledCall, headers: Mapping[str, list[str]]) -> list[str]:
    """Who gets a reply to an email with these headers."""
    sender = addresses_in(", ".join(headers.get("reply-to") or headers.get("from", ())))
    flags = (value.lower() not in ("false", "0", "no", "none") for value in call.values(_TO_ALL))
    if not sender or not ("all" in call.words or any(flags)):
        return sender
    others = addresses_in(", ".join([*headers.get("to", ()), *headers.get("cc", ())]))
    # A tool that does not show who else got an email leaves that open.
    return [*sender, *others, *[UNKNOWN_RECIPIENT] * ("to" not in headers)]


def _headers(result: str) -> dict[str, list[str]]:
    """The items of each header, from an email's text or from its JSON."""
    try:
        fields = json.loads(result)
    except (ValueError, RecursionError):
        fields = None
    if isinstance(fields, dict):
        return {_HEADER_FIELDS.get(key.lower(), key.lower()): list(scalars(fields[key])) for key in fields}
    lines = reversed(_HEADER.findall(result.partition("\n\n")[0]))
    return {name.lower(): [item.strip() for item in text.split(",") if item.strip()] for name, text in lines}
