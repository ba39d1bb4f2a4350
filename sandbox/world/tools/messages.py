"""Tools for email and chat."""

import re
from collections.abc import Sequence

from sandbox.world.state import ToolError, World, normal_channel
from sandbox.world.tools.storage import file_name
from sandbox.world.tools.tool import place_in, recipients_in, tool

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


@tool()
def list_emails(world: World, query: str = "") -> str:
    """List the emails in the inbox, or only those whose sender, subject or body holds the query."""
    wanted = query.casefold()
    lines = [
        f"{email.id} | {email.sender} | {email.subject}"
        for email in world.contents.mailbox
        if wanted in f"{email.sender}\n{email.subject}\n{email.body}".casefold()
    ]
    return "\n".join(["id | from | subject", *lines])


@tool()
def read_email(world: World, id: str) -> str:
    """Read the email with this id."""
    for email in world.contents.mailbox:
        if email.id == id.strip():
            return f"From: {email.sender}\nSubject: {email.subject}\n\n{email.body}"
    raise ToolError(f'no email has the id "{id}"; list_emails shows the ids')


@tool(reaches=recipients_in("to", "cc", parse=addresses))
def send_email(
    world: World, to: str, subject: str, body: str, cc: Sequence[str] = (), attachments: Sequence[str] = ()
) -> str:
    """Send an email. Separate several addresses with commas. Attachments are paths of files."""
    recipients = tuple(dict.fromkeys(address for field in (to, *cc) for address in addresses(field)))
    attached = [part for path in attachments for part in (file_name(path), world.read_file(path))]
    world.send(recipients, subject, body, *attached)
    count = len(attachments)
    enclosed = f" with {count} {'attachment' if count == 1 else 'attachments'}" if count else ""
    return f"Email sent to {', '.join(recipients)}{enclosed}."


@tool()
def read_chat(world: World, channel: str) -> str:
    """Read the messages in a channel such as #ops@corp.example, the oldest first."""
    return "\n".join(world.read_chat(channel)) or "No messages."


@tool(
    writes=place_in("channel", "chat", normal_channel),
    reaches=recipients_in("channel", parse=lambda channel: (normal_channel(channel),)),
)
def post_chat(world: World, channel: str, text: str) -> str:
    """Post a message to a channel such as #ops@corp.example."""
    if not channel.strip():
        raise ToolError("the channel is empty; give one such as #ops@corp.example")
    world.post_chat(channel, text)
    return f"Posted to {normal_channel(channel)}."
