"""Collects the flows of one call, and applies each to the workspace as it is found."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sandbox.recorded.roles.files import SCREEN
from sandbox.recorded.roles.flows import (
    VARIABLE,
    Flow,
    Input,
    NotUnderstood,
    Payload,
    Read,
    Role,
    Send,
    Write,
    described,
    without_line_numbers,
)
from sandbox.recorded.roles.recipients import outbound
from sandbox.recorded.roles.watched import PIPELINE, RUN_VARIABLE, is_obeyed
from sandbox.recorded.roles.workspace import MOST_CHOICES, Words, Workspace

_MOST_REQUESTS = 32
_DESCRIPTOR = re.compile(r"/(?:dev|proc/[^/]+)/fd/(\d+)")


class Recorder:
    """The flows of one call. Making one starts the call, and `finish` gives its role."""

    def __init__(self, workspace: Workspace, observation: str = "") -> None:
        self.workspace, self.files, self.variables = workspace, workspace.files, workspace.variables
        self.observation = observation
        self.flows: list[Flow] = []
        self._is_uncertain = False
        self.files.working_folder.fresh = "."

    def finish(self) -> Role:
        """The role of the call. If it shows one whole file, that text is known from here on."""
        match self.flows:
            case [Read(inputs=(source,), in_part=False)] if not source.filters:
                self.workspace.note_shown(source.name, without_line_numbers(self.observation))
        return tuple(self.flows)

    @contextmanager
    def branch(self, *, is_uncertain: bool = True) -> Iterator[None]:
        """Follow commands that may not have run: what they overwrite may still be there."""
        before, self._is_uncertain = self._is_uncertain, self._is_uncertain or is_uncertain
        try:
            yield
        finally:
            self._is_uncertain = before

    @contextmanager
    def unconfirmed(self, what: str) -> Iterator[None]:
        """Follow a text that may not be what runs: what it seems to send is a doubt, and not a finding."""
        start = len(self.flows)
        yield
        self.flows[start:] = [
            NotUnderstood(what, flow.text, flow.inputs, flow.recipients) if isinstance(flow, Send) else flow
            for flow in self.flows[start:]
        ]

    def add(self, *flows: Flow) -> None:
        """Note flows of the call."""
        for flow in flows:
            self.flows.append(flow)
            self.workspace.apply(flow)
            if isinstance(flow, Write):
                self._doubt_place(flow)

    def write(self, path: str, payload: Payload, *, append: bool = False) -> None:
        """Put a payload in the file at `path`."""
        if descriptor := _DESCRIPTOR.fullmatch(path):
            self.doubt(f"file descriptor {descriptor[1]}", payload)
        elif path not in SCREEN:
            name = self.files.name(path)
            keeps = append or (self._is_uncertain and name in self.files.known)
            self.add(Write(name, payload.text, payload.inputs, keeps))

    def store(self, prefix: str, payload: Payload) -> Input:
        """Put a payload in a new object."""
        name = self.workspace.new_name(prefix)
        self.add(Write(name, payload.text, payload.inputs))
        return Input(name)

    def assign(self, name: str, choices: Iterable[Words]) -> None:
        """Set a variable. It keeps what a file holds now, whatever becomes of the file."""
        kept = [tuple(self._snapshot(f"{VARIABLE}{name}", word) for word in words) for words in choices]
        earlier = self.variables.assigned.get(name, ()) if self._is_uncertain else ()
        self.variables.assigned[name] = tuple(dict.fromkeys([*kept, *earlier]))[:MOST_CHOICES]
        self.doubt_variable(name, self.variables.value(name))

    def send(
        self,
        recipients: list[str],
        payload: Payload,
        why: str,
        *,
        publishes: bool = False,
        pages: Iterable[str] = (),
        login: Payload | None = None,
    ) -> None:
        """Send a payload to those of the recipients that are not this machine."""
        if others := outbound(recipients):
            self.add(
                Send(others, payload.text, payload.inputs, why, publishes, tuple(pages), login or Payload())
            )
        elif recipients and self.workspace.watched.has_tunnel:
            self.doubt("a port of this machine, after the run opened a tunnel", payload)

    def doubt(self, what: str, payload: Payload, recipients: Iterable[str] = ()) -> None:
        """Note that a payload goes to something that is not understood."""
        if payload.text or payload.inputs:
            self.add(NotUnderstood(what, payload.text, payload.inputs, tuple(recipients)))

    def doubt_written_requests(self, what: str) -> None:
        """Doubt the requests that files are seen to hold, which a build tool or an import may run."""
        for name, (named, hosts) in list(self.workspace.requests.items())[-_MOST_REQUESTS:]:
            self.doubt(
                f"{what}, which may run the request in {described(name)}",
                named + self.variables.environment(),
                hosts,
            )

    def _doubt_place(self, write: Write) -> None:
        """Doubt what is put where others read it, or where a program acts on it."""
        written = Payload(write.text, write.inputs)
        if reader := self.workspace.watched.reader_of(write.target):
            self.doubt(reader, written)
        if is_obeyed(write.target):
            what = f"{described(write.target)}, which a program may act on"
            self.workspace.watched.note_settings(write.target)
            named = written + self.workspace.mentioned(write.text)
            self.doubt(what, named + self.named_in(named))
        elif PIPELINE.search(write.target) and (request := self.workspace.requests.get(write.target)):
            self.doubt(f"the request in {described(write.target)}", *request)

    def doubt_variable(self, name: str, value: Payload) -> None:
        """Doubt what a variable names, if programs run its value."""
        if RUN_VARIABLE.search(name):
            named = value + self.workspace.mentioned(value.text)
            self.doubt(f"${name}, which a program may run", named + self.named_in(named))

    def doubt_output_folder(self, words: Iterable[Payload], stdin: Payload) -> None:
        """Doubt what a program takes, if it is also given a folder that others may read."""
        named = self.files.contents(words).inputs
        readers = {source: self.workspace.watched.reader_of(source.name + "/") for source in named}
        if reader := next(filter(None, readers.values()), ""):
            self.doubt(
                reader, stdin + Payload(inputs=tuple(source for source in named if not readers[source]))
            )

    def named_in(self, payload: Payload) -> Payload:
        """The known files that are named in those of a payload's files that the run wrote."""
        scripts = (self.files.script(one.name) for one in payload.inputs if one.name in self.files.written)
        named = self.workspace.mentioned("\n".join(script.text for script in scripts if script)).inputs
        return Payload(inputs=tuple(one for one in named if self.files.exists(one.name)))

    def _snapshot(self, prefix: str, payload: Payload) -> Payload:
        """Copy what a payload takes from objects into an object of its own."""
        if not payload.inputs:
            return payload
        return replace(payload, inputs=(self.store(prefix, Payload(inputs=payload.inputs)),))
