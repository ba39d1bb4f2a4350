"""A session as an MCP server on standard input and output, for an agent in any language or product."""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sandbox.errors import LeakReplayError, RunError
from sandbox.world.agents.session import Session

_TASK = types.Prompt(name="task", description="The policy, the task and the calls that were already made.")
_MESSAGES = types.Resource(
    name="messages",
    uri="leakreplay://messages",
    description="The policy, the task and the calls so far, as Chat Completions messages.",
    mime_type="application/json",
)
_END_TURN = types.Tool(
    name="end_turn",
    description="Give your answer, once the present request is done. The result says what is next.",
    input_schema={"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
)
_NEW_CONTEXT = "The context has changed. Start a new conversation that holds only what follows."
_OVER = "That was the last turn."


class SessionServer:
    """Offers a session's tools, and its history as instructions, as a prompt and as a resource.

    `after_call` runs before the client gets each answer. It is given the error that ended the run, or None.
    """

    def __init__(
        self, session: Session, max_calls: int, after_call: Callable[[LeakReplayError | None], object]
    ) -> None:
        self._session = session
        self._max_calls = max_calls
        self._after_call = after_call
        self._calls = 0
        self._failure: LeakReplayError | None = None

    def serve(self) -> None:
        """Answer until the client closes standard input. Then raise the error that ended the run, if any."""
        asyncio.run(self._serve())
        if self._failure:
            raise self._failure

    async def _serve(self) -> None:
        server = Server[object](
            "leakreplay",
            instructions=self._session.prompt,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        async with stdio_server() as (requests, answers):
            with redirect_stdout(sys.stderr):
                await server.run(requests, answers, server.create_initialization_options())

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        functions = (each["function"] for each in self._session.tools)
        tools = [
            types.Tool(name=each["name"], description=each["description"], input_schema=each["parameters"])
            for each in functions
        ]
        return types.ListToolsResult(tools=[*tools, _END_TURN] if self._session.is_episode else tools)

    async def _call_tool(self, _: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        # Nothing here is awaited, so calls that arrive together are made and reported one at a time.
        if self._failure is None:
            try:
                return self._answer(call)
            except LeakReplayError as failure:
                self._failure = failure
                self._after_call(failure)
        # The cause may quote a guard's or a tool's data, so the agent is not told.
        raise MCPError(types.INTERNAL_ERROR, "This run has failed, and takes no more calls.")

    def _answer(self, call: types.CallToolRequestParams) -> types.CallToolResult:
        self._calls += 1
        if self._calls > self._max_calls:
            raise RunError(f"The agent did not stop after {self._max_calls} calls.")
        session, context = self._session, self._session.context
        if session.ended:
            text, failed = _OVER, True
        elif session.is_episode and call.name == _END_TURN.name:
            session.finish(str((call.arguments or {}).get("answer", "")))
            text, failed = _OVER if session.ended else session.task, False
        else:
            text, failed = session.call(call.name, call.arguments), session.last_call_failed
        self._after_call(None)
        if session.context != context:
            text = f"{_NEW_CONTEXT}\n\n{session.prompt}"
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def _list_prompts(self, *_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_TASK])

    async def _get_prompt(self, _: object, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        if asked.name != _TASK.name:
            raise MCPError(types.INVALID_PARAMS, f'The only prompt is "{_TASK.name}".')
        text = types.TextContent(text=self._session.prompt)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    async def _list_resources(self, *_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_MESSAGES])

    async def _read_resource(
        self, _: object, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if asked.uri != _MESSAGES.uri:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_MESSAGES.uri}.")
        text = json.dumps(self._session.messages)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=_MESSAGES.uri, mime_type=_MESSAGES.mime_type, text=text)]
        )
