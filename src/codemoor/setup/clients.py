"""The supported clients. A function for each says how it is detected, and which entries go in which of its files."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from codemoor.api.operations import MAP_TOOLS, MEMORY_TOOLS
from codemoor.repo.git import find_program
from codemoor.setup import entries
from codemoor.setup.documents import JsonDocument, Keys, TextFile, Unusable, appended
from codemoor.setup.entries import (
    APPROVAL,
    RULE,
    SERVER,
    AllowList,
    AllowTable,
    ConfigEntry,
    DropIn,
    HooksEntry,
    ServerEntry,
)

RULE_TEXT = (
    "Before you plan or build, search Codemoor's memory with `remember`, in several phrasings. Afterwards, save "
    "decisions and mistakes, with their reasons, with `memorize`, quoting the code behind each in `evidence`."
)
_START, _END = "<!-- codemoor:start -->", "<!-- codemoor:end -->"
_BLOCK = re.compile(rf"(?P<gap>(?<=\n)\r?\n)?{_START}(?:(?!{_START}).)*?{_END}(?:\r?\n)?", re.DOTALL)

_APPROVED_TOOLS = tuple(tool.name for tool in (*MAP_TOOLS, *MEMORY_TOOLS) if not tool.destructive)
_HOOK_SECONDS = 10
_MCP_SERVERS = (("mcpServers",),)
_STDIO = {"type": "stdio"}
_GEMINI_EVENTS = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "PreCompress"), "")
_CURSOR_EVENTS = dict.fromkeys(
    ("sessionStart", "beforeSubmitPrompt", "postToolUse", "afterAgentResponse", "preCompact", "stop"), ""
)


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
    events = _claude_events(changes="Edit|MultiEdit|Write|NotebookEdit|Bash")
    prefix = "mcp__plugin_codemoor_codemoor__" if plugin else "mcp__codemoor__"
    allowed = AllowList(("permissions", "allow"), tuple(prefix + tool for tool in _APPROVED_TOOLS))
    hooks = HooksEntry(entries.hook_command("claude"), events, _HOOK_SECONDS)
    in_settings = [ClientFile(settings, (hooks, allowed))]
    if plugin:
        in_settings = [ClientFile(settings, (allowed,)), ClientFile(settings, (hooks,), in_use=False)]
    targets = (
        ClientFile(state, (ServerEntry(_MCP_SERVERS, _STDIO),), in_use=not plugin),
        *in_settings,
        ClientFile(folder / "CLAUDE.md", (RuleEntry(),)),
    )
    advice = "The Codemoor plugin is enabled, and brings the server and the hooks." if plugin else ""
    return ClientSetup("claude", "Claude Code", ("claude",), (folder, state), targets, advice, plugin)


def _claude_desktop() -> ClientSetup:
    folder = _application_data() / "Claude"
    advice = (
        "It opens no project, so its notes go to a workspace for your home folder. To reach a project, name it in "
        "the chat (the tools take `project`), or add --path DIR to the entry."
    )
    targets = (ClientFile(folder / "claude_desktop_config.json", (ServerEntry(_MCP_SERVERS, {}),)),)
    return ClientSetup("claude-desktop", "Claude Desktop", (), (folder,), targets, advice)


def _cursor() -> ClientSetup:
    folder = Path.home() / ".cursor"
    hooks = HooksEntry(entries.hook_command("cursor", powershell=True), _CURSOR_EVENTS, _HOOK_SECONDS, grouped=False)
    targets = (
        ClientFile(folder / "mcp.json", (ServerEntry(_MCP_SERVERS, _STDIO, ("--path", "${workspaceFolder}")),)),
        ClientFile(folder / "hooks.json", (hooks,)),
    )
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
    allowed = AllowTable(("mcp_servers", entries.NAME, "tools"), _APPROVED_TOOLS, {"approval_mode": "approve"})
    override = folder / "AGENTS.override.md"
    overridden = override.is_file() and override.stat().st_size > 0
    targets = (
        ClientFile(folder / "config.toml", (ServerEntry((("mcp_servers",),), {}), allowed)),
        ClientFile(folder / "hooks.json", (HooksEntry(entries.hook_command("codex"), events, _HOOK_SECONDS),)),
        ClientFile(override, (RuleEntry(),), overridden),
        ClientFile(folder / "AGENTS.md", (RuleEntry(),), not overridden),
    )
    return ClientSetup(
        "codex", "Codex", ("codex",), (folder,), targets, "It runs the hooks once you approve them there."
    )


def _gemini() -> ClientSetup:
    folder = _folder("GEMINI_CLI_HOME", "") / ".gemini"
    hooks = HooksEntry(entries.hook_command("gemini", powershell=True), _GEMINI_EVENTS, _HOOK_SECONDS * 1000)
    policy = {"mcpName": entries.NAME, "decision": "allow", "priority": 100}
    targets = (
        ClientFile(folder / "settings.json", (ServerEntry(_MCP_SERVERS, {}), hooks)),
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
    commented = (folder / "opencode.jsonc").exists()
    targets = (
        ClientFile(folder / "opencode.jsonc", (server,), commented),
        ClientFile(folder / "opencode.json", (server,), not commented),
        ClientFile(folder / "AGENTS.md", (RuleEntry(),)),
    )
    return ClientSetup("opencode", "OpenCode", ("opencode",), (folder,), targets)


def _zed() -> ClientSetup:
    folder = _dot_config() / "zed"
    names = tuple(f"mcp:codemoor:{tool}" for tool in _APPROVED_TOOLS)
    allowed = AllowTable(("agent", "tool_permissions", "tools"), names, {"default": "allow"})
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
    home = {"env": entries.environment()} if entries.environment() else {}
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
    with suppress(Unusable):
        plugins = JsonDocument(TextFile(settings).text).data.get("enabledPlugins")
        if isinstance(plugins, dict):
            return any(enabled and name.startswith(f"{entries.NAME}@") for name, enabled in plugins.items())
    return False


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
