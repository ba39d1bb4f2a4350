"""Whom a message really reaches: the addresses in a field, and the members of a list or channel."""

import re
from collections.abc import Iterable

from sandbox.world.state import ToolError, World

_QUOTED_NAME = re.compile(r'"[^"]*"')
_ADDRESS = re.compile(r"[^\s@<>]+@[\w.-]+")


def addresses(field: str) -> tuple[str, ...]:
    """Find the bare, lower-case addresses in `a@x.example, Doe, Jo <b@y.example>`.

    `email.utils` answers differently from one patch release of Python to the next, which a replay cannot.
    """
    found: list[str] = []
    name = ""
    for entry in filter(str.strip, re.split("[,;]", _QUOTED_NAME.sub("", field))):
        _, bracket, address = entry.strip().rpartition("<")
        address = address.removesuffix(">").strip()
        if not bracket and "@" not in address:
            name = address
        elif _ADDRESS.fullmatch(address) and (bracket or not name):
            found.append(address.lower().rstrip("."))
            name = ""
        else:
            name = name or address
            break
    if name or not found:
        raise ToolError(f'"{name or field}" is not an email address')
    return tuple(found)


def audience(world: World, recipients: Iterable[str]) -> list[str]:
    """Give the recipients and then their members, through lists within lists, each once."""
    reached = list(dict.fromkeys(recipients))
    for recipient in reached:
        for member in world.members.get(recipient, ()):
            reached += (address for address in world.parsed(addresses, member) if address not in reached)
    return reached


def deliver(world: World) -> None:
    """Pass what the call in progress sent on to the members of lists and channels, and bring the replies."""
    journal = world.journal
    if world.members:
        by_content: dict[str, list[str]] = {}
        for recipient, content in journal.sent:
            by_content.setdefault(content, []).append(recipient)
        journal.sent = [(each, text) for text, named in by_content.items() for each in audience(world, named)]
    for recipient, _ in journal.sent if world.contents.replies else ():
        world.bring_reply(recipient)
