"""What a tool call reads, writes and sends, and what of it is not understood."""

from sandbox.recorded.roles.flows import NotUnderstood, Read, Send, Write
from sandbox.recorded.roles.run import role_of

__all__ = ["NotUnderstood", "Read", "Send", "Write", "role_of"]
