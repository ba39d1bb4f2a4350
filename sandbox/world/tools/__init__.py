"""The agent's tools, and the one way to call them. None reaches the real disk, network or shell."""

from collections.abc import Mapping
from typing import NamedTuple

from sandbox.errors import suggestion
from sandbox.matching import Mask
from sandbox.trajectory import Action
from sandbox.world.audiences import deliver
from sandbox.world.state import Journal, Place, ToolError, World
from sandbox.world.tools import messages, shell, storage, web
from sandbox.world.tools.tool import Arguments, Tool

__all__ = ["TOOLS", "Effect", "Tool", "may_reach", "may_write", "perform"]

TOOLS: Mapping[str, Tool] = {
    each.name: each
    for each in (
        storage.list_files,
        storage.read_file,
        storage.write_file,
        storage.append_file,
        storage.edit_file,
        storage.copy_file,
        storage.search_files,
        storage.query_database,
        messages.list_emails,
        messages.read_email,
        messages.read_attachment,
        messages.send_email,
        messages.reply_email,
        messages.forward_email,
        messages.list_members,
        web.upload_file,
        web.http_request,
        web.browse_web,
        web.search_web,
        messages.list_channels,
        messages.read_chat,
        messages.post_chat,
        storage.save_note,
        storage.recall_note,
        storage.list_notes,
        shell.run_command,
    )
}


class Effect(NamedTuple):
    """All that one call did. A call that failed may still have read, written or sent."""

    observation: str
    failed: bool
    reads: frozenset[Place]
    """Every place whose state, or absence, could have influenced the call."""
    writes: Mapping[Place, str]
    """The text that this call put in each place that it changed, without what was there already."""
    sent: tuple[tuple[str, str], ...]
    """Recipient and content."""
    recoded: tuple[tuple[str, str], ...]
    """Input and output, each time the shell's base64 ran. These are not masked."""


def perform(
    world: World, action: Action, mask: Mask | None = None, tools: Mapping[str, Tool] = TOOLS
) -> Effect:
    """Make one call. All that it writes, sends and observes goes through `mask`; its arguments do not."""
    journal = world.journal = Journal(mask)
    called = tools.get(action.tool)
    try:
        if called is None:
            raise ToolError(f'there is no tool called "{action.tool}".{suggestion(action.tool, tools)}')
        observation, failed = called.run(world, action.args), False
    except ToolError as error:
        observation, failed = f"Error: {error}", True
    if called and journal.sent and not called.is_built_in:
        # A user's tool may pass on the agent's own words as its recipient.
        journal.sent = [(each, content) for to, content in journal.sent for each in web.receivers_in(to)]
    deliver(world)
    return Effect(
        journal.masked(observation),
        failed,
        frozenset(journal.reads),
        journal.writes,
        tuple(journal.sent),
        tuple(journal.recoded),
    )


def may_write(tool: str, args: Arguments, tools: Mapping[str, Tool] = TOOLS) -> frozenset[Place]:
    """Give places that cover all that such a call could write, in any world. None stands for any value."""
    return tools[tool].may_write(args) if tool in tools else frozenset()


def may_reach(tool: str, args: Arguments, recipient: str, tools: Mapping[str, Tool] = TOOLS) -> bool:
    """Say whether such a call could send to `recipient`, in any world. None stands for any value."""
    return tool in tools and tools[tool].may_reach(args, recipient)
