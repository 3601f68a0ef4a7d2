"""Serves the tools over MCP. The SDK's low-level server leaves the schemas and the error texts to us."""

import logging
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

import codemoor
from codemoor.api.operations import MAP_TOOLS, Operation
from codemoor.api.render.reply import clip, printable
from codemoor.core import limits
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.installation import RESTART, Installation
from codemoor.core.masking import mask
from codemoor.core.parameters import Parameter
from codemoor.core.text import shorten
from codemoor.mcp.profiles import Profile
from codemoor.repo.checkout import is_too_wide

if TYPE_CHECKING:
    from codemoor.api.project import Project

_QUESTION = "roots"

_PROJECT = Parameter("Its name or folder.", name="project", keyword="project")
_ALWAYS_LOADED = ("remember", "semantic_search", "search_notes")
"""Some clients load a tool only when the agent searches for it. These are marked to be loaded from the start."""
_ERROR_CHARACTERS = 4_000
_NAME_BYTES = 300

_log = logging.getLogger(__name__)


class ToolHost:
    """Opens the project at the first call, so that the handshake waits for nothing."""

    def __init__(self, path: str | None, profile: Profile, json: bool) -> None:
        """Without a path, the project is the client's one root, if it has one."""
        self._path = path
        self._profile = profile
        self._json = json
        self._shared = (_PROJECT,) if profile.reaches_other_projects else ()
        self._tools = {tool.name: tool for tool in profile.tools}
        self._installation = Installation()
        self._opening = threading.Lock()
        self._projects: dict[str, Project] = {}

    def server(self, uses_roots: bool = True) -> Server[Any]:
        async def list_tools(_context: object, _parameters: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=[_describe(tool, self._shared) for tool in self._profile.tools])

        async def call_tool(
            context: ServerRequestContext[Any], call: types.CallToolRequestParams
        ) -> types.CallToolResult | types.InputRequiredResult:
            given = call.arguments or {}
            needs_roots = uses_roots and (self._path is None or given.get(_PROJECT.name))
            roots = await _client_roots(context, call) if needs_roots else []
            if isinstance(roots, types.InputRequiredResult):
                return roots
            text, failed = await anyio.to_thread.run_sync(self._answer, call.name, given, roots, abandon_on_cancel=True)
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

        return Server(
            "codemoor",
            version=codemoor.__version__,
            instructions=self._instructions(),
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )

    def _instructions(self) -> str:
        if self._path or not self._profile.reaches_other_projects:
            return self._profile.instructions
        return f"{_no_project_instructions()}\n{self._profile.instructions}"

    def _answer(self, name: str, given: Mapping[str, Any], roots: Sequence[Path]) -> tuple[str, bool]:
        try:
            self._installation.require_unchanged()
            return self._call(name, given, roots), False
        except CodemoorError as error:
            message = str(error)
        except Exception as error:
            _log.exception("%s failed", name)
            message = f"Codemoor failed ({type(error).__name__}: {error}). Try again; the server's log has the details."
            if self._installation.has_changed():
                message = RESTART
        return printable(clip(mask(message), _ERROR_CHARACTERS)), True

    def _call(self, name: str, given: Mapping[str, Any], roots: Sequence[Path]) -> str:
        if not (tool := self._tools.get(name)):
            raise InputError(f"There is no tool {shorten(name, 60)}. The tools are: {', '.join(self._tools)}.")
        arguments = tool.read(given, self._shared)
        path = self._path or (str(roots[0]) if len(roots) == 1 else None)
        # With no project, notes go to the home folder's workspace, wherever the client happened to start us.
        project = self._open(path or "~")
        if other := arguments.pop(_PROJECT.name, None):
            project = project.other(other, roots=roots)
        elif path is None and tool in MAP_TOOLS:
            raise _no_project_error(name, roots)
        return tool.reply(tool.call(project, arguments), arguments, self._json, "offset=")

    def _open(self, path: str) -> "Project":
        with self._opening:
            if path not in self._projects:
                self._projects[path] = codemoor.open(path, background=True)
            return self._projects[path]


def serve_stdio(host: ToolHost) -> None:
    """Returns when the client closes stdin. Meanwhile the SDK points descriptor 1 at stderr, for native code too."""

    async def serve() -> None:
        server = host.server()
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _describe(tool: Operation, shared: tuple[Parameter, ...]) -> types.Tool:
    parameters = (*tool.parameters, *shared)
    schema: dict[str, Any] = {"type": "object", "properties": {one.name: one.schema() for one in parameters}}
    if required := [parameter.name for parameter in parameters if parameter.required]:
        schema["required"] = required
    return types.Tool(
        name=tool.name,
        description=f"{tool.summary} {tool.guidance}".strip(),
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive),
        _meta={"anthropic/alwaysLoad": True} if tool.name in _ALWAYS_LOADED else None,
    )


async def _client_roots(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """The client's open folders. The newer protocol asks for them in the reply, and the client then calls again."""
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        # Over HTTP, the question goes out on this call's own stream, since a client need not open another.
        on_this_call = ServerMessageMetadata(related_request_id=context.request_id)
        with anyio.move_on_after(limits.ROOTS_SECONDS), suppress(MCPError, ValueError):
            answer = await context.session.send_request(
                types.ListRootsRequest(), types.ListRootsResult, metadata=on_this_call
            )
    elif call.input_responses is None and call.request_state is None:
        return types.InputRequiredResult(input_requests={_QUESTION: types.ListRootsRequest()}, request_state=_QUESTION)
    else:
        answer = (call.input_responses or {}).get(_QUESTION)
    return _folders(answer.roots) if isinstance(answer, types.ListRootsResult) else []


def _folders(roots: Sequence[types.Root]) -> list[Path]:
    addresses = (urlsplit(str(root.uri)) for root in roots)
    folders = (_project_folder(url2pathname(address.path)) for address in addresses if not address.netloc)
    return list(dict.fromkeys(filter(None, folders)))


def start_folder() -> str | None:
    """None when the client started the server outside any project."""
    folder = _project_folder(".") or _project_folder(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    return str(folder) if folder else None


def _project_folder(path: str) -> Path | None:
    """None for what cannot be a project: no folder, a home, or a drive's root."""
    try:
        folder = Path(os.path.realpath(path, strict=True))
    except (OSError, ValueError):
        return None
    return folder if path and os.path.isdir(folder) and not is_too_wide(folder) else None


def _no_project_instructions() -> str:
    from codemoor.api.projects import HOW_TO_ADD, known_projects

    try:
        names = ", ".join(sorted({name for name, _ in known_projects()})) or "none yet"
    except CodemoorError:
        names = "unreadable"  # The handshake must succeed. The first call reports the cause.
    listed = printable(names).encode()
    names = listed[:_NAME_BYTES].decode(errors="ignore") + ("…" if len(listed) > _NAME_BYTES else "")
    return (
        "This server started outside any project. Unless your client has exactly one folder open, pass `project` (a "
        "name or folder) on every call about code; notes saved without it belong to no project. "
        f"Known projects: {names}. {HOW_TO_ADD}"
    )


def _no_project_error(tool: str, roots: Sequence[Path]) -> InputError:
    from codemoor.api.projects import describe_choices, known_projects

    return InputError(
        f"{tool} needs a project, and this server started outside any. Call it again with `project`, a name or "
        f"folder. {describe_choices(known_projects(), roots)}"
    )
