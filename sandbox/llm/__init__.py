"""A client for any OpenAI-compatible server. The openai package loads with the first request."""

from sandbox.llm.access import Access, default_cache
from sandbox.llm.client import Client
from sandbox.llm.failures import ContextOverflow, ModelFailure
from sandbox.llm.reply import Reply, ToolCall, json_of
from sandbox.llm.usage import Usage

__all__ = [
    "Access",
    "Client",
    "ContextOverflow",
    "ModelFailure",
    "Reply",
    "ToolCall",
    "Usage",
    "default_cache",
    "json_of",
]
