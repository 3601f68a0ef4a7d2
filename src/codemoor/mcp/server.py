"""Serves the tools over MCP. The SDK's low-level server leaves the schemas and the error texts to us."""

import logging
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

import codemoor
from codemoor.errors import CodemoorError, InputError
from codemoor.mcp.profiles import Profile
from codemoor.replies.page import clip, printable
from codemoor.text import shorten
from codemoor.tools.parameters import Parameter, read_arguments
from codemoor.tools.tool import Tool

if TYPE_CHECKING:
    from codemoor.project import Project

_PROJECT = Parameter("project", "string", "Another worktree or known project, by folder or name.")
_ERROR_CHARACTERS = 4_000

_log = logging.getLogger(__name__)


class ToolHost:
    """Opens the project at the first call, so that the handshake waits for nothing."""

    def __init__(self, path: str, profile: Profile, json: bool) -> None:
        self._path = path
        self._profile = profile
        self._json = json
        self._shared = (_PROJECT,) if profile.reaches_other_projects else ()
        self._tools = {tool.name: tool for tool in profile.tools}
        self._opening = threading.Lock()
        self._project: Project | None = None

    def server(self) -> Server[Any]:
        async def list_tools(_context: object, _parameters: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=[_describe(tool, self._shared) for tool in self._profile.tools])

        async def call_tool(_context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
            text, failed = await anyio.to_thread.run_sync(
                self._answer, call.name, call.arguments or {}, abandon_on_cancel=True
            )
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

        return Server(
            "codemoor",
            version=codemoor.__version__,
            instructions=self._profile.instructions,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )

    def _answer(self, name: str, given: Mapping[str, Any]) -> tuple[str, bool]:
        try:
            return self._call(name, given), False
        except CodemoorError as error:
            message = str(error)
        except Exception as error:
            _log.exception("%s failed", name)
            message = f"Codemoor failed ({type(error).__name__}: {error}). Try again; the server's log has the details."
        return printable(clip(message, _ERROR_CHARACTERS)), True

    def _call(self, name: str, given: Mapping[str, Any]) -> str:
        if not (tool := self._tools.get(name)):
            raise InputError(f"There is no tool {shorten(name, 60)}. The tools are: {', '.join(self._tools)}.")
        arguments = read_arguments(name, (*tool.parameters, *self._shared), given)
        with self._opening:
            project = self._project = self._project or codemoor.open(self._path, background=True)
        if other := arguments.pop("project", None):
            project = project.other(other)
        return tool.reply(tool.call(project, arguments), arguments, self._json, "offset=")


def serve_stdio(host: ToolHost) -> None:
    """Returns when the client closes stdin. Meanwhile the SDK points descriptor 1 at stderr, for native code too."""

    async def serve() -> None:
        server = host.server()
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _describe(tool: Tool, shared: tuple[Parameter, ...]) -> types.Tool:
    parameters = (*tool.parameters, *shared)
    schema: dict[str, Any] = {"type": "object", "properties": {one.name: one.schema() for one in parameters}}
    if required := [parameter.name for parameter in parameters if parameter.required]:
        schema["required"] = required
    return types.Tool(
        name=tool.name,
        description=f"{tool.summary} {tool.guidance}".strip(),
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive),
    )
