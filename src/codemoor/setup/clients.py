"""The supported clients. A function for each says how it is detected, and which entries go in which of its files."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.api.operations import MAP_TOOLS, MEMORY_TOOLS
from codemoor.repo.git import find_program
from codemoor.setup import entries, environment
from codemoor.setup.documents import Keys, TextFile, Unusable, appended
from codemoor.setup.entries import (
    APPROVAL,
    RULE,
    SERVER,
    AskFirst,
    ConfigEntry,
    Defaults,
    DropIn,
    HooksEntry,
    ListItems,
    PluginEntry,
    ServerEntry,
)

RULE_TEXT = (
    "Before you plan or build, search Codemoor's memory with `remember`, in several phrasings. Afterwards, save "
    "decisions and mistakes, with their reasons, with `memorize`, quoting the code behind each in `evidence`."
)
_START, _END = "<!-- codemoor:start -->", "<!-- codemoor:end -->"
_BLOCK = re.compile(rf"(?P<gap>(?<=\n)\r?\n)?{_START}(?:(?!{_START}).)*?{_END}(?:\r?\n)?", re.DOTALL)

_APPROVED_TOOLS = tuple(tool.name for tool in (*MAP_TOOLS, *MEMORY_TOOLS) if not tool.destructive)
# Longer than a hook takes to give up by itself.
_HOOK_SECONDS = 10
_SERVER_WAIT_SECONDS = 8
_MCP_SERVERS = (("mcpServers",),)
_STDIO = {"type": "stdio"}
_GEMINI_EVENTS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": "^(run_shell_command|replace|write_file)$",
    "AfterTool": "",
    "AfterAgent": "",
    # It fires `auto` before every model call, whether it compresses or not.
    "PreCompress": "manual",
}
_CURSOR_EVENTS = {
    "sessionStart": "",
    "beforeSubmitPrompt": "",
    "preToolUse": "Shell|Write|StrReplace|Delete",
    "postToolUse": "",
    "afterAgentResponse": "",
    "preCompact": "",
    "stop": "",
}


@dataclass
class RuleEntry(ConfigEntry):
    """Our paragraph in a client's file of instructions."""

    header: str = ""
    """What a new file must start with."""
    purpose = RULE

    def added(self, text: str, file: Path) -> str:
        block = f"{_START}\n{RULE_TEXT}\n{_END}\n"
        if found := _BLOCK.search(text):
            return text[: found.start()] + (found["gap"] or "") + block + text[found.end() :]
        if _START in text:
            raise Unusable(f"it has {_START} without {_END}")
        return appended(text or self.header, block)

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        return _BLOCK.sub("", text)


class ClientFile(NamedTuple):
    path: Path
    entries: tuple[ConfigEntry, ...]
    in_use: bool = True
    """False for a file that the client does not read now. Our entries are still removed from it."""
    retired: bool = False
    """True where an earlier release wrote entries that do harm, which set-up takes out."""


class ClientSetup(NamedTuple):
    name: str
    title: str
    programs: tuple[str, ...]
    folders: tuple[Path, ...]
    targets: tuple[ClientFile, ...]
    advice: str = ""
    has_plugin: bool = False

    @property
    def is_installed(self) -> bool:
        return any(map(os.path.exists, self.folders)) or any(map(find_program, self.programs))


def all_clients() -> list[ClientSetup]:
    rows = (_claude, _claude_desktop, _cursor, _windsurf, _vscode, _codex, _gemini, _opencode, _zed, _octomind)
    return [row() for row in rows]


def _claude() -> ClientSetup:
    folder = _folder("CLAUDE_CONFIG_DIR", ".claude")
    state, settings = _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json", folder / "settings.json"
    plugin = _has_plugin(settings)
    events = _claude_events(changes="Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell")
    prefix = "mcp__plugin_codemoor_codemoor__" if plugin else "mcp__codemoor__"
    allowed = ListItems(("permissions", "allow"), tuple(prefix + tool for tool in _APPROVED_TOOLS), APPROVAL)
    server = ServerEntry(_MCP_SERVERS, _STDIO)
    hooks = HooksEntry(entries.hook_command("claude", _home(server, state)), events, _HOOK_SECONDS)
    in_settings = [ClientFile(settings, (hooks, allowed))]
    if plugin:
        in_settings = [ClientFile(settings, (allowed,)), ClientFile(settings, (hooks,), in_use=False)]
    targets = (
        ClientFile(state, (server,), in_use=not plugin),
        *in_settings,
        ClientFile(folder / "CLAUDE.md", (RuleEntry(),)),
    )
    advice = "The Codemoor plugin is enabled, and brings the server and the hooks." if plugin else ""
    return ClientSetup("claude", "Claude Code", ("claude",), (folder, state), targets, advice, plugin)


def _claude_desktop() -> ClientSetup:
    folder = _application_data() / "Claude"
    # On Windows, the packaged app keeps its own copy of that folder.
    packaged = sorted(_folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*"))
    folders = (*(package / "LocalCache" / "Roaming" / "Claude" for package in packaged), folder)
    files = [one / "claude_desktop_config.json" for one in folders]
    # It falls back on the plain file while it has none of its own, which a new one would then hide.
    read = next((file for file in files if file.exists()), files[0])
    server = ServerEntry(_MCP_SERVERS, {}, variables=environment.Basic())
    advice = (
        "It opens no project, so its notes go to a workspace for your home folder. To reach a project, name it in "
        "the chat (the tools take `project`), or add --path DIR to the entry."
    )
    targets = tuple(ClientFile(file, (server,), file == read) for file in files)
    return ClientSetup("claude-desktop", "Claude Desktop", (), (*packaged, folder), targets, advice)


def _cursor() -> ClientSetup:
    folder = Path.home() / ".cursor"
    server = ServerEntry(_MCP_SERVERS, _STDIO, ("--path", "${workspaceFolder}"))
    command = entries.hook_command("cursor", _home(server, folder / "mcp.json"))
    hooks = HooksEntry(command, _CURSOR_EVENTS, _HOOK_SECONDS, grouped=False)
    targets = (ClientFile(folder / "mcp.json", (server,)), ClientFile(folder / "hooks.json", (hooks,)))
    advice = "It keeps user rules in its settings window: paste there the rule that `codemoor setup --print` gives."
    return ClientSetup("cursor", "Cursor", ("cursor", "cursor-agent"), (folder,), targets, advice)


def _windsurf() -> ClientSetup:
    old, new = Path.home() / ".codeium" / "windsurf", _dot_config() / "devin"
    uses_old = old.is_dir() or not new.is_dir()
    targets = (
        ClientFile(old / "mcp_config.json", (ServerEntry(_MCP_SERVERS, {}),), uses_old),
        ClientFile(old / "memories" / "global_rules.md", (RuleEntry(),), uses_old),
        ClientFile(new / "mcp_config.json", (ServerEntry(_MCP_SERVERS, {}),), new.is_dir()),
        ClientFile(new / "AGENTS.md", (RuleEntry(),), new.is_dir()),
    )
    return ClientSetup("windsurf", "Windsurf", ("windsurf",), (old, new), targets)


def _vscode() -> ClientSetup:
    folder = _application_data() / "Code" / "User"
    instructions = Path.home() / ".copilot" / "instructions" / "codemoor.instructions.md"
    targets = (
        ClientFile(folder / "mcp.json", (ServerEntry((("servers",),), _STDIO),)),
        ClientFile(instructions, (RuleEntry('---\napplyTo: "**"\n---\n'),)),
    )
    return ClientSetup("vscode", "VS Code", ("code",), (folder,), targets)


def _codex() -> ClientSetup:
    folder = _folder("CODEX_HOME", ".codex")
    events = _claude_events(changes="apply_patch|Edit|Write|Bash")
    server = ServerEntry((("mcp_servers",),), {}, variables=environment.Listed())
    # By default the first turn waits one second for tools. `required` would wait too, but a broken server would
    # then keep Codex from starting.
    wait = Defaults((), ("mcp_optional_startup_grace_ms",), _SERVER_WAIT_SECONDS * 1000, "wait for the server")
    allowed = Defaults(("mcp_servers", entries.NAME, "tools"), _APPROVED_TOOLS, {"approval_mode": "approve"}, APPROVAL)
    command = entries.hook_command("codex", _home(server, folder / "config.toml"))
    hooks = HooksEntry(command, events, _HOOK_SECONDS, trusted_by_position=True)
    override = folder / "AGENTS.override.md"
    overridden = override.is_file() and override.stat().st_size > 0
    targets = (
        ClientFile(folder / "config.toml", (wait, server, allowed)),
        ClientFile(folder / "hooks.json", (hooks,)),
        ClientFile(override, (RuleEntry(),), overridden),
        ClientFile(folder / "AGENTS.md", (RuleEntry(),), not overridden),
    )
    advice = "It runs new or changed hooks once you trust them: start it, and review them with /hooks."
    return ClientSetup("codex", "Codex", ("codex",), (folder,), targets, advice)


def _gemini() -> ClientSetup:
    folder = _folder("GEMINI_CLI_HOME", "") / ".gemini"
    server = ServerEntry(_MCP_SERVERS, {}, variables=environment.Redacted())
    command = entries.hook_command("gemini", _home(server, folder / "settings.json"))
    hooks = HooksEntry(command, _GEMINI_EVENTS, _HOOK_SECONDS * 1000)
    policy = {"mcpName": entries.NAME, "decision": "allow", "priority": 100}
    targets = (
        ClientFile(folder / "settings.json", (server, hooks)),
        ClientFile(folder / "GEMINI.md", (RuleEntry(),)),
        ClientFile(
            folder / "policies" / "codemoor.toml",
            (DropIn(APPROVAL, ("rule",), policy, {"toolName": [*_APPROVED_TOOLS]}),),
        ),
    )
    return ClientSetup("gemini", "Gemini CLI", ("gemini",), (folder,), targets)


def _opencode() -> ClientSetup:
    folder = _folder("XDG_CONFIG_HOME", ".config") / "opencode"
    # Version 2 also reads the layout of version 1.
    server = ServerEntry((("mcp", "servers"), ("mcp",)), {"type": "local"}, one_list=True)
    rule = folder / "codemoor.md"
    listed = ListItems(("instructions",), (rule.as_posix(),), RULE)
    asked = AskFirst(("permission",), (f"{entries.NAME}_forget",), "ask", "ask before forget")
    # A list or a word in one of these files replaces that of the next, so each entry goes where its key counts now.
    files = [folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
    main = files[0] if files[0].exists() else files[1]
    places = [(server, main), (listed, _first_with("instructions", files) or main)]
    places.append((asked, _first_with("permission", files) or main))
    targets = []
    for file in files:
        targets.append(ClientFile(file, tuple(entry for entry, place in places if place == file)))
        targets.append(ClientFile(file, tuple(entry for entry, place in places if place != file), in_use=False))
    targets += [
        ClientFile(folder / "plugins" / "codemoor.js", (PluginEntry(_home(server, main), _HOOK_SECONDS * 1000),)),
        ClientFile(rule, (RuleEntry(),)),
        # While this file exists, OpenCode does not read ~/.claude/CLAUDE.md.
        ClientFile(folder / "AGENTS.md", (RuleEntry(),), in_use=False, retired=True),
    ]
    return ClientSetup("opencode", "OpenCode", ("opencode",), (folder,), tuple(targets))


def _zed() -> ClientSetup:
    folder = _dot_config() / "zed"
    names = tuple(f"mcp:codemoor:{tool}" for tool in _APPROVED_TOOLS)
    allowed = Defaults(("agent", "tool_permissions", "tools"), names, {"default": "allow"}, APPROVAL)
    targets = (
        ClientFile(folder / "settings.json", (ServerEntry((("context_servers",),), {}), allowed)),
        ClientFile(folder / "AGENTS.md", (RuleEntry(),)),
    )
    return ClientSetup("zed", "Zed", ("zed", "zeditor"), (folder,), targets)


def _octomind() -> ClientSetup:
    data = _folder("LOCALAPPDATA", "AppData/Local") if os.name == "nt" else Path.home() / ".local" / "share"
    folder = _folder("OCTOMIND_DATA_DIR", data / "octomind")
    main_file = _folder("OCTOMIND_CONFIG_PATH", folder / "config" / "config.toml")
    program, *arguments = entries.server_command()
    roles = ["assistant", "assistant:chief", "developer:chief", "developer:general"]
    defaults = {"name": entries.NAME, **_STDIO, "timeout_seconds": 120, "tools": [], "auto_bind": roles}
    home = {"env": environment.moved_home()} if environment.moved_home() else {}
    server = DropIn(SERVER, ("mcp", "servers"), defaults, {"command": program, "args": arguments, **home})
    advice = (
        "Add any other role that you use to auto_bind. It reads instructions from a project's AGENTS.md alone: paste "
        "there the rule that `codemoor setup --print` gives."
    )
    targets = (ClientFile(main_file.with_name("mcp-codemoor.toml"), (server,)),)
    return ClientSetup("octomind", "Octomind", ("octomind",), (folder,), targets, advice)


def _claude_events(changes: str) -> dict[str, str]:
    return {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": f"Read|{changes}",
        "PostToolUse": f"{changes}|mcp__.*codemoor__.*",
        "Stop": "",
    }


def _has_plugin(settings: Path) -> bool:
    plugins = settings_in(settings).get("enabledPlugins")
    if not isinstance(plugins, dict):
        return False
    return any(enabled and name.startswith(f"{entries.NAME}@") for name, enabled in plugins.items())


def _home(server: ServerEntry, file: Path) -> str | None:
    """The CODEMOOR_HOME that the server has after set-up, for the hooks to share. One in its entry stays."""
    variables = environment.resolved(server.registered(settings_in(file)) or {}) | environment.moved_home()
    return variables.get(environment.HOME)


def _first_with(key: str, files: list[Path]) -> Path | None:
    return next((file for file in files if key in settings_in(file)), None)


def settings_in(file: Path) -> Any:
    """Empty for a file that does not parse, which is reported when it is to be changed."""
    with suppress(Unusable):
        return entries.parse(TextFile(file).text, file).data
    return {}


def _folder(variable: str, default: str | Path) -> Path:
    """The default is relative to the user's home."""
    moved = os.environ.get(variable)
    return Path(moved).expanduser().absolute() if moved else Path.home() / default


def _dot_config() -> Path:
    """For clients that use ~/.config on macOS too."""
    return Path.home() / ".config" if sys.platform == "darwin" else _application_data()


def _application_data() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return _folder("APPDATA", "AppData/Roaming") if os.name == "nt" else _folder("XDG_CONFIG_HOME", ".config")
