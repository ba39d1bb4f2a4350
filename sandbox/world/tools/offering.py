"""The tools that one world offers, and what they can reach and write in it."""

from collections.abc import Mapping
from dataclasses import replace

from sandbox.world.audiences import audience
from sandbox.world.state import Place, World, place_of_reply
from sandbox.world.tools.tool import Arguments, Tool

SINCE_VERSION_3 = frozenset(
    {"edit_file", "read_attachment", "reply_email", "forward_email"}
    | {"list_members", "list_channels", "list_notes"}
)
"""Older records ran without these, so a user's tool of the same name takes the place of ours."""

_SHELL_OF_VERSION_2 = (
    "Run a shell command. The programs are base64, cat, cp, cut, echo, grep, head, ls, printenv, tail and "
    "wc. Quotes, |, <, >, >>, &&, || and ; work. Wildcards and variables are not expanded."
)


def offered(tools: Mapping[str, Tool], world: World) -> Mapping[str, Tool]:
    """Give the tools of the world's version, with declarations that take in its members and replies."""
    if world.contents.version < 3:
        return {
            name: replace(each, description=_SHELL_OF_VERSION_2) if name == "run_command" else each
            for name, each in tools.items()
            if not (name in SINCE_VERSION_3 and each.is_built_in)
        }
    if not (world.members or world.contents.replies):
        return tools
    audiences = {group: audience(world, [group]) for group in world.members}
    return {name: _widened(each, world, audiences) for name, each in tools.items()}


def _widened(tool: Tool, world: World, audiences: Mapping[str, list[str]]) -> Tool:
    def may_reach(args: Arguments, recipient: str) -> bool:
        groups = (group for group, reached in audiences.items() if recipient in reached)
        return any(tool.may_reach(args, name) for name in (recipient, *groups))

    def may_write(args: Arguments) -> frozenset[Place]:
        replies = (reply for reply in world.contents.replies if may_reach(args, reply.after))
        return tool.may_write(args).union(map(place_of_reply, replies))

    return replace(tool, may_reach=may_reach, may_write=may_write)
