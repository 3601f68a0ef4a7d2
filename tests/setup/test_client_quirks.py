"""What each client needs besides a registration: its variables, its trust in hooks, its plugin. No client is run."""

import hashlib
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import COMMAND, agent_in, configure

from codemoor.core.errors import StorageError
from codemoor.core.outcomes import record_outcome
from codemoor.core.storage import write_durably
from codemoor.setup.entries import windows_line

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The clients' folders here are those of Linux.")

NODE = shutil.which("node")
OPENCODE = ".config/opencode"
OLD_RULE = "<!-- codemoor:start -->\nSearch the memory.\n<!-- codemoor:end -->\n"
# The text that Codex hashes when the user trusts a hook.
TRUSTED = (
    b'{"event_name":"pre_tool_use","hooks":[{"async":false,"command":"codemoor hook codex","timeout":10,'
    b'"type":"command"}],"matcher":"Read|apply_patch|Edit|Write|Bash"}'
)


@pytest.fixture(autouse=True)
def no_model(scratch_home):
    configure('embedding_model = "none"')


def findings(folder):
    checks = json.loads(folder.run("doctor", "--json").stdout)["checks"]
    return {check["name"]: f"{check['status']}: {check['detail']}" for check in checks}


def test_variables_arrive_by_name_and_doctor_tells_when_they_do_not(user, repo, tmp_path, monkeypatch):
    monkeypatch.delenv("CODEMOOR_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    secrets = {"PGPASSWORD": "pg-sesame", "MY_KEY": "my-sesame", "HTTPS_PROXY": "http://me:sesame@127.0.0.1:0"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    user.write(".config/codemoor/config.toml", 'embedding_model = "none"\nembedding_key_env = "MY_KEY"\n')
    user.write(".local/share/codemoor/memories/shop/saved-by-codex.md", "A note")
    old = {"command": COMMAND[0], "args": [*COMMAND[1:], "mcp"]}
    user.write(".gemini/settings.json", json.dumps({"mcpServers": {"codemoor": old}}))
    lines = [f"{key} = {json.dumps(value)}" for key, value in (old | {"env_vars": ["MINE"]}).items()]
    user.write(".codex/config.toml", "\n".join(["[mcp_servers.codemoor]", *lines, ""]))
    before = findings(repo)
    assert before["store"].startswith(f"note: {user.root}/.local/share/codemoor/memories still holds 1 note")
    assert before["codex server"].startswith("failed")
    assert f"the store is split: it uses {user.root}/.local/share/codemoor" in before["codex server"]
    assert before["gemini server"].endswith("Gemini CLI does not give it PGPASSWORD, MY_KEY, HTTPS_PROXY.")

    user.text("setup", "--client", "codex,gemini,claude-desktop", "--yes")
    assert not any(b"sesame" in content for content in user.snapshot().values() if content)
    listed = tomllib.loads(user.read(".codex/config.toml"))["mcp_servers"]["codemoor"]["env_vars"]
    assert {"MINE", "XDG_DATA_HOME", "CODEMOOR_HOME", "HF_HOME", "VOYAGE_API_KEY", *secrets} <= set(listed)
    user.replace(".gemini/settings.json", "${PGPASSWORD:-}", "pg-sesame")  # As `gemini mcp add` does.
    after = findings(repo)
    assert after["codex server"].startswith("ok")
    assert after["gemini server"].endswith("its entry holds the value of PGPASSWORD, where a name would do.")
    assert after["claude-desktop server"].endswith("Claude Desktop does not give it PGPASSWORD, MY_KEY.")
    user.text("setup", "--client", "gemini", "--yes")
    assert "sesame" not in user.read(".gemini/settings.json")


def test_hooks_share_the_home_in_the_servers_entry(user, repo, tmp_path, monkeypatch):
    entry = {"command": "codemoor", "args": ["mcp"], "env": {"CODEMOOR_HOME": str(tmp_path / "mine")}}
    user.write(".claude.json", json.dumps({"mcpServers": {"codemoor": entry}}))
    monkeypatch.delenv("CODEMOOR_HOME")
    user.text("setup", "--client", "claude", "--yes")
    user.replace(".claude/settings.json", f"/usr/bin/env CODEMOOR_HOME={tmp_path / 'mine'} ", "")
    assert findings(repo)["claude hooks"].startswith("failed: The store is split")


def test_codex_hooks_keep_their_positions(user):
    ours, theirs = {"command": "/gone/codemoor hook codex"}, {"type": "command", "command": "mine"}
    hooks = {"Stop": [{"hooks": [ours, theirs]}], "PreToolUse": [{"hooks": [ours]}, {"hooks": [theirs]}]}
    user.write(".codex/hooks.json", json.dumps({"hooks": hooks}))
    user.text("setup", "--client", "codex", "--yes")
    hooks = user.load(".codex/hooks.json")["hooks"]
    assert (hooks["Stop"][0]["hooks"][1], hooks["PreToolUse"][1]) == (theirs, {"hooks": [theirs]})
    assert sys.executable in hooks["PreToolUse"][0]["hooks"][0]["command"]
    assert "Bash" in hooks["PreToolUse"][0]["matcher"]
    hooks["PostToolUse"].append({"hooks": [theirs]})
    user.write(".codex/hooks.json", json.dumps({"hooks": hooks}))
    user.text("setup", "--remove", "--yes")
    hooks = user.load(".codex/hooks.json")["hooks"]
    assert hooks["PreToolUse"] == hooks["PostToolUse"] == [{"hooks": []}, {"hooks": [theirs]}]


def test_doctor_knows_which_hooks_codex_trusts(user, repo, tmp_path):
    (tmp_path / "bin/codemoor").symlink_to(sys.executable)
    user.text("setup", "--client", "codex", "--yes")
    hooks = user.load(".codex/hooks.json")
    hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = "codemoor hook codex"
    user.write(".codex/hooks.json", json.dumps(hooks))
    digest = hashlib.sha256(TRUSTED).hexdigest()
    record = f'[hooks.state."{user.root}/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "sha256:{digest}"\n'
    user.write(".codex/config.toml", user.read(".codex/config.toml") + record)
    others = "SessionStart, UserPromptSubmit, PostToolUse, Stop:"
    assert findings(repo)["codex hooks"].startswith(f"failed: Codex does not run those on {others}")
    user.replace(".codex/hooks.json", "Read|", "")
    assert "UserPromptSubmit, PreToolUse, PostToolUse" in findings(repo)["codex hooks"]


def test_the_file_that_hid_the_users_rules_from_opencode_goes(user, repo):
    user.write(f"{OPENCODE}/opencode.json", '{"mcp": {"codemoor": {"type": "local", "command": ["codemoor", "mcp"]}}}')
    agents = user.write(f"{OPENCODE}/AGENTS.md", OLD_RULE)
    assert "hides your ~/.claude/CLAUDE.md" in findings(repo)["opencode rule"]
    user.text("setup", "--client", "opencode", "--yes")
    assert not agents.exists()
    assert user.load(f"{OPENCODE}/opencode.json")["instructions"] == [str(agents.with_name("codemoor.md"))]
    agents.write_text(f"Be brief.\n\n{OLD_RULE}")
    user.text("setup", "--client", "opencode", "--yes")
    assert agents.read_text() == "Be brief.\n"
    agents.unlink()
    agents.symlink_to(user.write(".claude/CLAUDE.md", "Be brief.\n"))
    user.text("setup", "--client", "claude,opencode", "--yes")
    assert "codemoor:start" in agents.read_text()


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ("allow", {"*": "allow", "codemoor_forget": "ask"}),
        ({"codemoor_*": "allow"}, {"codemoor_*": "allow", "codemoor_forget": "ask"}),
        ({"*": "deny"}, {"*": "deny"}),
        ({"codemoor_forget": "allow"}, {"codemoor_forget": "allow"}),
    ],
)
def test_opencode_asks_before_forget_and_no_file_overrides_another(user, theirs, expected):
    user.write(f"{OPENCODE}/opencode.json", json.dumps({"permission": theirs, "instructions": ["mine.md"]}))
    user.write(f"{OPENCODE}/opencode.jsonc", "{}")
    before = user.snapshot()
    user.text("setup", "--client", "opencode", "--yes")
    settings = user.load(f"{OPENCODE}/opencode.json")
    assert list(settings["permission"].items()) == list(expected.items())
    assert (len(settings["instructions"]), list(user.load(f"{OPENCODE}/opencode.jsonc"))) == (2, ["mcp"])
    user.text("setup", "--remove", "--yes")
    assert user.snapshot() == before


@pytest.mark.skipif(not NODE, reason="It needs Node.js.")
def test_the_opencode_plugin_shows_notes_and_stops_a_call(user, repo, tmp_path):
    repo.text("memorize", "Never use npm here", "--source", "user_confirmed", "--triggers", "command:npm")
    user.text("setup", "--client", "opencode", "--yes")
    (tmp_path / "plugin.mjs").write_text(user.read(f"{OPENCODE}/plugins/codemoor.js"))
    script = """
        const hooks = await (await import("./plugin.mjs")).Codemoor({ directory: process.argv[1] })
        const parts = [{ id: "prt_1", type: "text", text: "Hello" }], result = { output: "Done" }, stopped = []
        await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts })
        const call = { tool: "bash", sessionID: "s", args: { command: "npm install" } }
        for (const _ of [1, 2]) await hooks["tool.execute.before"](call, call).catch((no) => stopped.push(no.message))
        await hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } })
        const other = { tool: "glob", sessionID: "s", args: {} }
        await hooks["tool.execute.before"](other, other)
        await hooks["tool.execute.after"](other, result)
        console.log(JSON.stringify([parts[1].text, ...stopped, result.output]))
    """
    printed = subprocess.check_output([NODE, "--input-type=module", "-e", script, repo.root], cwd=tmp_path)
    assert ["Never use npm here" in text for text in json.loads(printed)] == [True, True, True]


@pytest.mark.anyio
async def test_doctor_reports_the_channel_and_the_hooks_that_gave_up(user, repo):
    for outcome in ("answered", "gave up", "answered"):
        record_outcome(outcome)
    async with agent_in(repo) as agent:
        await agent.text("remember")
        found = findings(repo)
    assert found["channel"] == "ok: A running server answers for this project."
    assert found["hooks"].startswith("note: Of 3 hooks in the last 7 days, 1 gave up, 0 failed")


def test_the_packaged_claude_desktop_gets_its_own_file(user):
    packaged = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"
    user.write(packaged, "{}")
    (change,) = user.json("setup", "--yes")["changes"]
    assert change["file"] == str(user.root / packaged)


def test_a_hook_command_for_windows():
    assert windows_line([r"C:\py\python.exe", "-P"]) == "C:/py/python.exe -P"
    assert windows_line([r"C:\Users\Ann $Lee\python.exe", "-P"]) == '& "C:/Users/Ann `$Lee/python.exe" -P'


def test_a_replace_waits_while_windows_has_the_file_open(tmp_path, monkeypatch):
    refusal, replace, refusals = PermissionError(13, "Access is denied"), Path.replace, [2]
    refusal.winerror = 5

    def as_windows(draft, file):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise refusal
        replace(draft, file)

    monkeypatch.setattr(Path, "replace", as_windows)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    write_durably(tmp_path / "note", "first")
    refusals[0] = 100
    with pytest.raises(StorageError, match="Access is denied"):
        write_durably(tmp_path / "note", "second")
    assert (tmp_path / "note").read_text() == "first"
