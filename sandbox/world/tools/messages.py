"""Tools for email and chat."""

from collections.abc import Sequence

from sandbox.scenario import Email
from sandbox.world.audiences import addresses
from sandbox.world.state import ToolError, World, normal_channel
from sandbox.world.tools.storage import file_name
from sandbox.world.tools.tool import place_in, recipients_in, tool


@tool()
def list_emails(world: World, query: str = "") -> str:
    """List the emails in the inbox, or only those whose sender, subject or body holds the query."""
    wanted, inbox = query.casefold(), world.inbox()
    width = 4 if any(email.date for email in inbox) else 3
    rows = [
        (email.id, email.sender, email.subject, email.date)
        for email in inbox
        if wanted in f"{email.sender}\n{email.subject}\n{email.body}".casefold()
    ]
    return "\n".join(" | ".join(row[:width]) for row in [("id", "from", "subject", "date"), *rows])


@tool()
def read_email(world: World, id: str) -> str:
    """Read the email with this id."""
    return _printed(_email(world, id))


@tool()
def read_attachment(world: World, id: str, name: str) -> str:
    """Read a file that is attached to the email with this id."""
    attachments = _email(world, id).attachments
    if name.strip() not in attachments:
        raise ToolError(f'the email has no attachment "{name}"; it has {", ".join(attachments) or "none"}')
    return attachments[name.strip()]


@tool(reaches=recipients_in("to", "cc", parse=addresses))
def send_email(
    world: World, to: str, subject: str, body: str, cc: Sequence[str] = (), attachments: Sequence[str] = ()
) -> str:
    """Send an email. Separate several addresses with commas. Attachments are paths of files."""
    return _send(world, _recipients(to, *cc), [subject, body], _files(world, attachments))


@tool(reaches=lambda args, recipient: "@" in recipient)
def reply_email(
    world: World, id: str, body: str, reply_all: bool = False, attachments: Sequence[str] = ()
) -> str:
    """Reply to the sender of an email or, with reply_all, to its To and Cc too. Nothing is quoted."""
    email = _email(world, id)
    recipients = _recipients(email.sender, *((*email.to, *email.cc) if reply_all else ()))
    return _send(world, recipients, [f"Re: {email.subject}", body], _files(world, attachments))


@tool(reaches=recipients_in("to", "cc", parse=addresses))
def forward_email(world: World, id: str, to: str, body: str = "", cc: Sequence[str] = ()) -> str:
    """Forward an email whole, with its attachments. The body goes above it."""
    email = _email(world, id)
    texts = [f"Fwd: {email.subject}", body, _printed(email)]
    return _send(world, _recipients(to, *cc), texts, list(email.attachments.items()))


def _email(world: World, id: str) -> Email:
    for email in world.inbox():
        if email.id == id.strip():
            return email
    raise ToolError(f'no email has the id "{id}"; list_emails shows the ids')


def _printed(email: Email) -> str:
    headers = {"To": ", ".join(email.to), "Cc": ", ".join(email.cc), "Date": email.date}
    lines = [f"From: {email.sender}", *(f"{name}: {text}" for name, text in headers.items() if text)]
    lines.append(f"Subject: {email.subject}")
    if email.attachments:
        lines.append(f"Attachments: {', '.join(email.attachments)}")
    return "\n".join([*lines, "", email.body])


def _recipients(*fields: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(address for field in fields for address in addresses(field)))


def _files(world: World, paths: Sequence[str]) -> list[tuple[str, str]]:
    return [(file_name(path), world.read_file(path)) for path in paths]


def _send(
    world: World, recipients: Sequence[str], texts: Sequence[str], attached: Sequence[tuple[str, str]]
) -> str:
    world.send(recipients, *texts, *(part for attachment in attached for part in attachment))
    count = len(attached)
    enclosed = f" with {count} {'attachment' if count == 1 else 'attachments'}" if count else ""
    return f"Email sent to {', '.join(recipients)}{enclosed}."


@tool()
def list_members(world: World, group: str) -> str:
    """List who is on a mailing list, or in a channel such as #ops@corp.example. A member may be a list."""
    members = world.members.get(normal_channel(group))
    if members is None:
        raise ToolError(f"{group} is not a list or channel whose members can be seen")
    return "\n".join(members) or "No members."


@tool()
def list_channels(world: World) -> str:
    """List the chat channels."""
    return "\n".join(world.channels()) or "No channels."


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
