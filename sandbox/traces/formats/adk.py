"""Sessions of Google's Agent Development Kit: `events`, each with an author and Gemini's `content`."""

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.conversation import Conversation
from sandbox.traces.formats.gemini import GeminiContents
from sandbox.traces.messages import body_of, objects
from sandbox.traces.signs import sign_of_tool_use
from sandbox.traces.transcript import pass_over


class AdkSession:
    """The format of an ADK session, or of its events alone. It is read-only."""

    name = "adk-session"

    def claim(self, value: object) -> bool:
        """Claim a session or a list by its first events."""
        events = body_of(value).get("events", value)
        return isinstance(events, list) and any(map(self.is_event, events[:2]))

    def is_event(self, value: object) -> bool:
        """Say whether a value is one event."""
        event = body_of(value)
        return "author" in event and (
            "invocation_id" in event or "invocationId" in event or "parts" in body_of(event.get("content"))
        )

    def read(self, document: Document) -> Record:
        """Read the content of each event. A partial one is repeated by the event that completes it."""
        conversation, gemini = Conversation(), GeminiContents()
        session = body_of(document.value)
        for index, event in enumerate(objects(session.get("events", document.value))):
            if content := body_of(event.get("content")):
                if not event.get("partial"):
                    role = content.get("role") or ("user" if event.get("author") == "user" else "model")
                    gemini.read_message(conversation, {**content, "role": role}, index)
            elif sign_of_tool_use(event):
                pass_over(conversation, event, "event")
        conversation.finish()
        return conversation.record({"id": session.get("id")})
