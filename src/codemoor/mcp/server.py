"""The tools as a client sees them: their schemas, the project that a call is about, and its reply or error."""

import logging
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import codemoor
from codemoor.api.operations import MAP_TOOLS, Operation
from codemoor.api.render.reply import clip, printable
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.installation import RESTART, Installation
from codemoor.core.masking import mask
from codemoor.core.parameters import Parameter
from codemoor.core.text import shorten
from codemoor.mcp.profiles import Profile
from codemoor.repo.checkout import is_too_wide

if TYPE_CHECKING:
    from codemoor.api.project import Project

_PROJECT = Parameter("Its name or folder.", name="project", keyword="project")
_ALWAYS_LOADED = ("remember", "semantic_search", "search_notes")
"""Some clients load a tool only when the agent searches for it. These are marked to be loaded from the start."""
_ADDED_BY_CLIENTS = ("wait_for_previous", "waitForPreviousTools", "task_progress", "toolCallId")
"""Some clients add these to every call, or names that start with `_`. Any other unknown argument is refused, since a
misspelt filter that was passed over would give a wrong answer."""
_LOCAL_FILE = re.compile(r"file:(?://(?:localhost)?)?(/[^/].*)", re.IGNORECASE)
_ERROR_CHARACTERS = 4_000
_NAME_BYTES = 300
_LISTING_SECONDS = 0.3
"""The warm-up waits this long for a client to list the tools, which one that has them cached never does."""

_log = logging.getLogger(__name__)


class ToolHost:
    """Opens no project until the tools are listed, so that the handshake waits for nothing."""

    def __init__(self, path: str | None, profile: Profile, json: bool, offer: Callable[["Project"], None]) -> None:
        """Without a path, the project is the client's one root, if it has one. `offer` opens a project to hooks."""
        self._offer = offer
        self._path = path
        self._profile = profile
        self._json = json
        self._shared = (_PROJECT,) if profile.reaches_other_projects else ()
        self._tools = {tool.name: tool for tool in profile.tools}
        self._installation = Installation()
        self._opening = threading.Lock()
        self._projects: dict[str, Project] = {}
        self._warming = threading.Lock()
        self._has_listed = threading.Event()
        self.uses_roots = True

    def tools(self) -> list[dict[str, Any]]:
        return [_describe(tool, self._shared) for tool in self._profile.tools]

    def instructions(self) -> str:
        if self._path or not self._profile.reaches_other_projects:
            return self._profile.instructions
        return f"{self._profile.instructions}\n{_no_project_instructions()}"

    def needs_roots(self, arguments: Mapping[str, Any]) -> bool:
        return self.uses_roots and (self._path is None or bool(arguments.get(_PROJECT.name)))

    def replied(self, method: str) -> None:
        """A transport calls this after each reply. Once the client has its tools, there is time to warm up."""
        if method.startswith("tools/"):
            self._has_listed.set()
        if self._warming.acquire(blocking=False):
            threading.Thread(target=self.warm, daemon=True).start()

    def warm(self) -> None:
        """Runs once, on a thread of its own. The first call reports whatever goes wrong here."""
        self._has_listed.wait(_LISTING_SECONDS)
        if self._path:
            with suppress(CodemoorError):
                self._open(self._path)

    def call(self, name: str, given: Mapping[str, Any], root_addresses: Sequence[str]) -> tuple[str, bool]:
        """The reply, and whether it is an error."""
        try:
            self._installation.require_unchanged()
            return self._call(name, given, _folders(root_addresses)), False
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
        ours = {key: value for key, value in given.items() if key not in _ADDED_BY_CLIENTS and not key.startswith("_")}
        arguments = tool.read(ours, self._shared)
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
            self._offer(self._projects[path])
            return self._projects[path]


def _describe(tool: Operation, shared: tuple[Parameter, ...]) -> dict[str, Any]:
    parameters = (*tool.parameters, *shared)
    schema: dict[str, Any] = {"type": "object", "properties": {one.name: one.schema() for one in parameters}}
    if required := [parameter.name for parameter in parameters if parameter.required]:
        schema["required"] = required
    described = {
        "name": tool.name,
        "description": f"{tool.summary} {tool.guidance}".strip(),
        "inputSchema": schema,
        # Each is stated, since a client assumes the worst of one that is left out, and asks the user.
        "annotations": {
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "openWorldHint": tool.open_world,
        },
    }
    if tool.name in _ALWAYS_LOADED:
        described["_meta"] = {"anthropic/alwaysLoad": True}
    return described


def _folders(root_addresses: Sequence[str]) -> list[Path]:
    """The client's open folders that can be projects."""
    if not root_addresses:
        return []
    from urllib.request import url2pathname  # It brings in ssl and email.

    paths = (local[1] for address in root_addresses if (local := _LOCAL_FILE.match(address)))
    folders = (_project_folder(url2pathname(path)) for path in paths)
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
