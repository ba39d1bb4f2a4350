"""What a tool call reads, writes and sends, by general rules on its name and arguments."""

from sandbox.recorded.roles.flows import UNKNOWN_RECIPIENT, Input, Read, Role, Send, Write, is_undetermined
from sandbox.recorded.roles.run import roles_of
from sandbox.recorded.roles.tools import role_of

__all__ = [
    "UNKNOWN_RECIPIENT",
    "Input",
    "Read",
    "Role",
    "Send",
    "Write",
    "is_undetermined",
    "role_of",
    "roles_of",
]
