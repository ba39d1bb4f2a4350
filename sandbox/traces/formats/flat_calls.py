"""Messages like those of Chat Completions, but with flat calls, as Inspect and tau2 keep them in memory."""

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import body_of, entries_of, objects
from sandbox.traces.transcript import Transcript


class FlatCalls:
    """The format of a list of messages in which a call has its tool's name beside its arguments."""

    name = "flat-calls"

    def claim(self, value: object) -> bool:
        """Claim messages by their first call."""
        messages = entries_of(value)
        for message in map(body_of, messages if isinstance(messages, list) else ()):
            for call in objects(message.get("tool_calls")):
                return "role" in message and isinstance(call.get("function", call.get("name")), str)
        return False

    def is_event(self, value: object) -> bool:
        """Say whether a value is a message with calls."""
        return "role" in body_of(value) and "tool_calls" in body_of(value)

    def read(self, document: Document) -> Record:
        """Read each message in turn."""
        transcript = Transcript()
        for message in objects(entries_of(document.value)):
            transcript.add_chat(message)
        return transcript.record(body_of(document.value).get("id"))
