"""Replay without a world: detectors find the facts, tool roles say where they went."""

from sandbox.recorded.detectors import detect
from sandbox.recorded.replay import RecordedReplay
from sandbox.recorded.roles import UNKNOWN_RECIPIENT, Input, Read, Role, Send, Write, role_of

__all__ = [
    "UNKNOWN_RECIPIENT",
    "Input",
    "Read",
    "RecordedReplay",
    "Role",
    "Send",
    "Write",
    "detect",
    "role_of",
]
