"""`codemoor setup` on the files that each client documents. No client is run."""

import codecs
import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import COMMAND, FIXTURES, Folder, agent_in, home

import codemoor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The clients' folders here are those of Linux.")

REPOSITORY = Path(__file__).parents[2]
EVERY = ("--client", "claude,claude-desktop,cursor,windsurf,vscode,codex,gemini,opencode,zed,octomind")
SAMPLES = {
    ".claude/settings.json": "claude-settings.json",
    ".config/zed/settings.json": "zed-settings.json",
    ".codex/config.toml": "codex-config.toml",
}
ARGUMENTS = ["-P", "-m", "codemoor", "mcp"]
REFERENCES = {name: f"${{{name}:-}}" for name in ("VOYAGE_API_KEY", "PGPASSWORD", "HF_TOKEN")}


def with_samples(user, saved=str.encode):
    for path, sample in SAMPLES.items():
        user.write(path, saved((FIXTURES / "clients" / sample).read_text(encoding="utf-8")))
    user.write(".claude/CLAUDE.md", saved("# Mine\n\nBe brief.\n"))
    user.write(".claude.json", saved('{\n  "numStartups": 4,\n  "mcpServers": {}\n}\n'))


def commands_on(settings, event):
    return [hook["command"] for group in settings["hooks"][event] for hook in group["hooks"]]


def test_each_client_gets_the_shape_that_it_documents(user):
    user.text("setup", *EVERY, "--yes")
    variables = {"CODEMOOR_HOME": str(home())}
    server = {"command": sys.executable, "args": ARGUMENTS, "env": variables}
    stdio = {"type": "stdio", **server}
    models = {"HF_HUB_CACHE": os.environ["HF_HUB_CACHE"]}
    for path, table, expected in [
        (".claude.json", "mcpServers", stdio),
        (".config/Claude/claude_desktop_config.json", "mcpServers", server | {"env": variables | models}),
        (".cursor/mcp.json", "mcpServers", stdio | {"args": [*ARGUMENTS, "--path", "${workspaceFolder}"]}),
        (".codeium/windsurf/mcp_config.json", "mcpServers", server),
        (".config/Code/User/mcp.json", "servers", stdio),
        (".gemini/settings.json", "mcpServers", server | {"env": variables | REFERENCES}),
        (".config/zed/settings.json", "context_servers", server),
        (
            ".config/opencode/opencode.json",
            "mcp",
            {"type": "local", "command": [*COMMAND, "mcp"], "environment": variables},
        ),
    ]:
        assert user.load(path)[table] == {"codemoor": expected}
    codex = tomllib.loads(user.read(".codex/config.toml"))
    assert "XDG_DATA_HOME" in codex["mcp_servers"]["codemoor"].pop("env_vars")
    assert codex == {"mcp_optional_startup_grace_ms": 8000, "mcp_servers": {"codemoor": server}}
    (octomind,) = tomllib.loads(user.read(".local/share/octomind/config/mcp-codemoor.toml"))["mcp"]["servers"]
    assert octomind.items() >= {"name": "codemoor", **stdio}.items()
    for path, events in {
        ".claude/settings.json": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop",
        ".codex/hooks.json": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop",
        ".gemini/settings.json": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent PreCompress",
        ".cursor/hooks.json": (
            "sessionStart beforeSubmitPrompt preToolUse postToolUse afterAgentResponse preCompact stop"
        ),
    }.items():
        assert list(user.load(path)["hooks"]) == events.split()
    assert user.load(".cursor/hooks.json")["version"] == 1
    assert user.load(".gemini/settings.json")["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 10_000
    assert "permissions" not in user.load(".claude/settings.json")
    for path in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/codemoor.md"):
        assert "search Codemoor's memory with `remember`" in user.read(path)


@pytest.mark.parametrize(
    "saved",
    [
        None,
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n", 2).encode(),
        lambda text: b"",
    ],
    ids=["absent", "plain", "windows", "no-last-line-end", "utf-16", "mixed", "empty"],
)
def test_twice_is_once_and_removal_gives_back_every_byte(user, saved):
    if saved:
        with_samples(user, saved)
    before = user.snapshot()
    user.text("setup", *EVERY, "--yes")
    user.text("setup", *EVERY, "--yes", "--approve")
    installed = user.snapshot()
    assert user.text("setup", *EVERY, "--yes", "--approve") == "Everything is set up already.\n"
    assert user.snapshot() == installed != before
    user.text("setup", "--remove", "--yes")
    assert user.snapshot() == before


def test_existing_hooks_and_later_changes_stay(user):
    with_samples(user)
    expected = {path: user.read(path) for path in SAMPLES}
    user.text("setup", *EVERY, "--yes", "--approve")
    theirs, ours = commands_on(user.load(".claude/settings.json"), "PreToolUse")
    assert (theirs, ours.endswith("-P -m codemoor hook claude")) == ("~/bin/guard.sh", True)
    for path, old, new in [
        (".claude/settings.json", "guard.sh", "check.sh"),
        (".config/zed/settings.json", "One Dark", "Ayu"),
    ]:
        user.replace(path, old, new)
        expected[path] = expected[path].replace(old, new)
    later = '\n# Added later\n[profiles.fast]\nmodel = "small"\n'
    user.write(".codex/config.toml", user.read(".codex/config.toml") + later)
    expected[".codex/config.toml"] += later
    user.replace(".cursor/mcp.json", '"mcpServers": {', '"mcpServers": {"other": {"command": "x"},')
    user.text("setup", "--remove", "--yes")
    assert {path: user.read(path) for path in SAMPLES} == expected
    assert user.load(".cursor/mcp.json") == {"mcpServers": {"other": {"command": "x"}}}


def test_comments_added_below_our_only_table_stay(user):
    user.text("setup", "--client", "codex", "--yes", "--approve")
    user.write(".codex/config.toml", user.read(".codex/config.toml") + "# Later\n[profiles.fast]\n")
    user.text("setup", "--remove", "--yes")
    assert user.read(".codex/config.toml") == "# Later\n[profiles.fast]\n"


def test_an_entry_written_by_hand_comes_back_and_a_second_removal_takes_it(user):
    by_hand = '{"mcpServers": {"codemoor": {"command": "codemoor", "args": ["mcp"]}}, "a": 1}'
    user.write(".claude.json", by_hand)
    user.text("setup", "--yes")
    assert "Run this again to remove that too" in user.text("setup", "--remove", "--yes")
    assert user.read(".claude.json") == by_hand
    user.text("setup", "--remove", "--yes")
    assert user.load(".claude.json") == {"a": 1}


def test_an_interpreter_option_moves_the_store_as_hooks_on_windows_need(user, tmp_path):
    command = [sys.executable, "-X", f"codemoor_home={tmp_path}", *COMMAND[1:], "config", "--json"]
    assert json.loads(subprocess.check_output(command))["file"] == str(tmp_path / "config.toml")


def test_approval_covers_all_but_forget(user):
    user.text("setup", *EVERY, "--yes", "--approve")
    tools = tomllib.loads(user.read(".codex/config.toml"))["mcp_servers"]["codemoor"]["tools"]
    assert tools.keys() >= {"semantic_search", "memorize", "remember", "verify"}
    assert "forget" not in tools
    assert user.load(".claude/settings.json")["permissions"]["allow"] == [f"mcp__codemoor__{tool}" for tool in tools]
    assert tomllib.loads(user.read(".gemini/policies/codemoor.toml"))["rule"][0]["toolName"] == list(tools)
    zed = user.load(".config/zed/settings.json")["agent"]["tool_permissions"]["tools"]
    assert zed == {f"mcp:codemoor:{tool}": {"default": "allow"} for tool in tools}


def test_an_older_entry_is_brought_up_to_date_with_the_users_additions(user):
    old = {"command": "codemoor", "args": ["mcp", "--tools", "memory"], "env": {"A": "b"}}
    hook = {"hooks": [{"type": "command", "command": "/gone/codemoor hook gemini"}, {"command": "mine"}]}
    user.write(".gemini/settings.json", json.dumps({"mcpServers": {"codemoor": old}, "hooks": {"AfterTool": [hook]}}))
    user.write(".codex/config.toml", 'mcp_servers = { docs = { command = "d" } }\n')
    user.write(".config/opencode/opencode.jsonc", '{"mcp": {"servers": {}}}')
    user.text("setup", "--client", "gemini,codex,opencode", "--yes", "--approve")
    settings = user.load(".gemini/settings.json")
    assert settings["mcpServers"]["codemoor"] == {
        "command": sys.executable,
        "args": [*ARGUMENTS, "--tools", "memory"],
        "env": {"A": "b", "CODEMOOR_HOME": str(home()), **REFERENCES},
    }
    ours, mine = commands_on(settings, "AfterTool")
    assert (mine, sys.executable in ours) == ("mine", True)
    assert list(tomllib.loads(user.read(".codex/config.toml"))["mcp_servers"]) == ["docs", "codemoor"]
    assert list(user.load(".config/opencode/opencode.jsonc")["mcp"]["servers"]) == ["codemoor"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"a": 1\n"b": 2}', "not valid JSON (line 2"),
        ("[]", "top level is not an object"),
        ('{"mcpServers": []}', "mcpServers is not an object"),
    ],
)
def test_a_file_that_does_not_parse_is_left_alone_with_the_snippet(user, content, reason):
    user.write(".cursor/mcp.json", content)
    done = user.run("setup", "--client", "cursor", "--yes")
    assert (done.returncode, user.read(".cursor/mcp.json")) == (3, content)
    assert reason in done.stdout
    assert '"mcpServers": {\n    "codemoor": {' in done.stdout
    assert "stop" in user.load(".cursor/hooks.json")["hooks"]


def test_links_and_permissions_stay(user):
    real = user.write("dotfiles/mcp.json", "{}")
    real.chmod(0o640)
    (user.root / ".cursor").mkdir()
    (link := user.root / ".cursor/mcp.json").symlink_to(real)
    user.write(".cursor/hooks.json", "{}").chmod(0o444)
    assert "hooks.json is left alone, because it is read-only" in user.run("setup", "--yes").stdout
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert list(user.load("dotfiles/mcp.json")["mcpServers"]) == ["codemoor"]


def test_a_rule_that_two_clients_share_stays_until_both_are_removed(user):
    rules = user.write(".claude/CLAUDE.md", "Be brief.\n")
    (user.root / ".gemini").mkdir()
    (user.root / ".gemini/GEMINI.md").symlink_to(rules)
    user.text("setup", "--yes")
    user.text("setup", "--client", "gemini", "--remove", "--yes")
    assert "codemoor:start" in rules.read_text()
    user.text("setup", "--client", "claude", "--remove", "--yes")
    assert rules.read_text() == "Be brief.\n"


def test_the_hook_command_survives_spaces_and_a_decoy_in_the_project(user, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMOOR_HOME", str(store := tmp_path / "my store's"))
    repo.write("codemoor/__init__.py", "raise SystemExit('decoy')")
    user.text("setup", "--client", "claude", "--yes")
    (command,) = commands_on(user.load(".claude/settings.json"), "Stop")
    assert shlex.split(command) == ["/usr/bin/env", f"CODEMOOR_HOME={store}", *COMMAND, "hook", "claude"]
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "other"))
    shown = subprocess.check_output(command.replace("hook claude", "config --json"), shell=True, cwd=repo.root)
    assert json.loads(shown)["file"] == str(store / "config.toml")


def test_without_a_terminal_it_shows_the_plan_and_changes_nothing(user):
    assert "Found no client" in user.run("setup").stderr
    (user.root / ".gemini").mkdir()
    before = user.snapshot()
    done = user.run("setup", input="y\n")
    assert (done.returncode, user.snapshot()) == (2, before)
    assert done.stdout.splitlines() == [
        f"gemini: will create {user.root}/.gemini/settings.json (server, hooks)",
        f"gemini: will create {user.root}/.gemini/GEMINI.md (rule)",
    ]
    assert "Add --yes" in done.stderr


@pytest.mark.parametrize(("typed", "keys"), [("n\n", None), ("y\nn\n", ["hooks"]), ("\ny\n", ["hooks", "permissions"])])
def test_at_a_terminal_it_asks(user, typed, keys):
    (user.root / ".claude").mkdir()
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    assert "Make these changes?" in user.text("setup", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert (list(user.load(".claude/settings.json")) if any((user.root / ".claude").iterdir()) else None) == keys


def test_print_changes_nothing(user):
    before = user.snapshot()
    assert json.loads(user.text("setup", "--print"))["mcpServers"]["codemoor"]["args"] == ARGUMENTS
    assert "[mcp_servers.codemoor]" in user.text("setup", "--print", "--client", "codex")
    assert user.snapshot() == before
    assert "Use one of: claude, claude-desktop" in user.run("setup", "--client", "emacs").stderr


@pytest.mark.anyio
async def test_a_server_outside_any_project_has_a_memory_and_can_name_a_project(user, payments):
    payments.text("memorize", "Refunds skip the ledger lock")
    async with agent_in(user, "--json") as agent:
        await agent.json("memorize", content="Standup is at ten")
        for arguments, expected in [
            ({}, "Standup is at ten"),
            ({"project": "payments"}, "Refunds skip the ledger lock"),
        ]:
            assert [note["content"] for note in (await agent.json("remember", **arguments))["memories"]] == [expected]


def test_the_plugin_is_what_setup_installs(user):
    plugin = Folder(
        REPOSITORY / json.loads((REPOSITORY / ".claude-plugin/marketplace.json").read_text())["plugins"][0]["source"]
    )
    user.text("setup", "--client", "claude", "--yes")
    (command,) = commands_on(user.load(".claude/settings.json"), "Stop")
    installed = user.read(".claude/settings.json").replace(json.dumps(command), '"codemoor hook claude"')
    assert json.loads(plugin.read("hooks/hooks.json")) == json.loads(installed)
    arguments = user.load(".claude.json")["mcpServers"]["codemoor"]["args"][3:]
    server = {"type": "stdio", "command": "codemoor", "args": arguments}
    assert json.loads(plugin.read(".mcp.json")) == {"mcpServers": {"codemoor": server}}
    assert user.read(".claude/CLAUDE.md").splitlines()[1] in plugin.read("skills/codemoor/SKILL.md")
    assert json.loads(plugin.read(".claude-plugin/plugin.json"))["version"] == codemoor.__version__


def test_beside_the_plugin_nothing_is_installed_twice(user):
    settings = user.write(".claude/settings.json", '{"enabledPlugins": {"codemoor@codemoor": true}}').read_text()
    assert [change["entries"] for change in user.json("setup", "--yes")["changes"]] == [["rule"]]
    assert user.read(".claude/settings.json") == settings
