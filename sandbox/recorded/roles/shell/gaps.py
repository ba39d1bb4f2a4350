"""Decides whether a program's entry in the table accounts for all that a command does."""

import re
from collections.abc import Sequence

from sandbox.recorded.roles.flows import Flow, Send, combined
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.shell.table import Invocation

_CONNECTS = frozenset({"sends", "queries", "builds", "pushes", "pulls", "names-remote"})
_NEEDS_EVERY_OPTION = _CONNECTS | {"copies", "archives", "wraps", "feeds"}
"""With these, one misread argument changes where the data goes."""
_HOLDS_A_CLIENT = re.compile(r"[ =](?:curl|wget|scp|rsync|ssh|nc|socat|mail|(?:ba)?sh -c) \S+ \S")
_STEERS = re.compile(r"URL|HOST|ENDPOINT|SERVER|REGISTRY|COMMAND|SSH|RSH|CONFIG|HOME|RC$|PROG|SERVICE")


def gap_in(shell: Shell, call: Invocation) -> str:
    """Why the command may do more than its entry says, as a phrase. Empty if it is understood."""
    entry = call.entry
    if entry.escapes and entry.escapes.search(call.line):
        return "with arguments that are not followed"
    if entry.does == "local" and _HOLDS_A_CLIENT.search(call.line):
        return "which may run the command in its arguments"
    if call.unlisted and entry.does in _NEEDS_EVERY_OPTION:
        return f"whose option {call.unlisted[0][:40]} is not followed"
    if (entry.does in _CONNECTS or entry.remote) and _is_steered(shell, call):
        return "whose settings the run has changed"
    return ""


def _is_steered(shell: Shell, call: Invocation) -> bool:
    """Whether the run has written a file, or set a variable, that tells the program where or what to send."""
    names = (call.name.partition(" ")[0], *call.entry.obeys)
    prefixes = tuple(name.upper() for name in names)
    return not shell.workspace.watched.settings.isdisjoint((*names, "hosts")) or any(
        name.startswith(prefixes) and _STEERS.search(name, 2) and not name.endswith(("_KEY", "_SOCK"))
        for name in shell.variables.exported
    )


def doubt_settings(shell: Shell, call: Invocation, flows: Sequence[Flow]) -> None:
    """Doubt the settings of a command that sent something: a range or a content type reaches the host too."""
    if (call.entry.does in _CONNECTS or call.entry.remote) and (
        sends := [flow for flow in flows if isinstance(flow, Send)]
    ):
        kept = [word for word in call.each("setting") if not any(word.text in send.text for send in sends)]
        recipients = dict.fromkeys(name for send in sends for name in send.recipients)
        shell.recorder.doubt(f"{call.name}, in a setting that it may pass on", combined(kept), recipients)
