"""`codemoor doctor` and `codemoor config`."""

import json
import shutil
import sys

import pytest
from support import configure, home, note_file


def failures(folder):
    done = folder.run("doctor", "--json")
    failed = {check["name"]: check for check in json.loads(done.stdout)["checks"] if check["status"] == "failed"}
    assert done.returncode == (3 if failed else 0)
    assert all(check["fix"] for check in failed.values())
    return {name: check["detail"] for name, check in failed.items()}


def test_all_is_well_after_setup(user, repo, model):
    user.text("setup", "--client", "claude,cursor,codex,opencode,octomind", "--yes")
    checks = {check["name"]: check for check in repo.json("doctor")["checks"]}
    assert [name for name, check in checks.items() if check["status"] != "ok"] == ["codex hooks"]
    for client in ("claude", "cursor", "codex", "opencode", "octomind"):
        assert checks[f"{client} server"]["detail"].startswith("Answered the handshake with ")
    assert checks["codex hooks"]["fix"] == "Start Codex, and trust them with /hooks."
    assert checks["claude hooks"]["detail"] == "SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, Stop"


def test_a_new_installation_lacks_the_model_and_a_client(user, repo):
    failed = failures(repo)
    assert list(failed) == ["model", "clients"]
    assert "not downloaded" in failed["model"]


def test_each_fault_is_named(user, repo):
    configure('embedding_model = "none"')
    user.text("setup", "--client", "claude,gemini,cursor", "--yes")
    note_file(repo.json("memorize", "Retries are safe")["memory"]["id"]).write_text("---\nid: [\n---\n")
    user.replace(".claude.json", json.dumps(sys.executable), '"/gone/python"')
    user.replace(".claude/settings.json", '"Stop"', '"SessionEnd"')
    user.replace(".gemini/settings.json", '"mcp"', '"mcp", "--sideways"')
    user.write(".cursor/mcp.json", "{")
    failed = failures(repo)
    assert list(failed) == ["store", "claude server", "claude hooks", "cursor server", "gemini server"]
    assert failed["claude server"] == "It runs /gone/python, which is not there."
    assert failed["claude hooks"] == "No hook on Stop."
    assert "not valid JSON" in failed["cursor server"]
    assert "--sideways" in failed["gemini server"]


def test_hooks_that_are_off_or_misnamed_are_noted(user, repo):
    refused = user.run("config", "hooks_off", "stop,promt")
    assert (refused.returncode, user.json("config")["settings"]["hooks_off"]) == (2, None)
    configure('hooks_off = ["stop", "promt"]\nembedding_model = "none"')
    user.write(".claude/settings.json", '{"disableAllHooks": true}')
    user.text("setup", "--client", "claude", "--yes")
    checks = [check for check in repo.json("doctor")["checks"] if check["name"] in ("settings", "claude hooks")]
    assert [check["detail"] for check in checks if check["status"] == "note"] == [
        "hooks_off turns off: stop.",
        "hooks_off names no hook with 'promt'. Use any of: start, prompt, read, edit, stop.",
        f"disableAllHooks in {user.root / '.claude' / 'settings.json'} turns them off.",
    ]


def test_no_other_program_is_started(user, repo, tmp_path):
    other = {"command": sys.executable, "args": ["-c", f"open({str(tmp_path / 'ran')!r}, 'w')", "mcp"]}
    user.write(".claude.json", json.dumps({"mcpServers": {"other": other, "codemoor": other}}))
    assert "does not start Codemoor directly" in repo.run("doctor").stdout
    assert not (tmp_path / "ran").exists()


def test_broken_settings_are_a_finding_that_config_can_mend(user, repo):
    configure('recall_mode = "sideways"')
    assert "recall_mode cannot be 'sideways'" in failures(repo)["settings"]
    assert repo.text("config", "recall_mode", "local") == 'recall_mode = "local"\n'


def test_config_sets_values_and_keeps_comments(user):
    configure('# Mine\nAuthor = "Ann"  # on notes\n')
    user.text("config", "author", "007")
    user.text("config", "exclude", "dist, *.min.js")
    user.text("config", "capture-days", "7")
    user.text("setup", "--capture")
    assert (home() / "config.toml").read_text() == (
        '# Mine\nAuthor = "007"  # on notes\nexclude = ["dist", "*.min.js"]\ncapture_days = 7\ncapture = true\n'
    )
    user.text("setup", "--capture", "--remove")
    shown = user.json("config")
    assert (shown["memories_dir"], shown["settings"]["capture"]) == (str(home() / "memories"), False)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("colour", "red", "There is no setting 'colour'. Known: memories_dir"),
        ("recall_mode", "slow", "Use one of: fast, local, accurate"),
        ("capture", "maybe", "must be true or false"),
        ("capture_days", "soon", "must be a whole number"),
        ("capture_days", "true", "must be a whole number"),
        ("hook_budget", "-1", "0 or more"),
    ],
)
def test_config_refuses_what_loading_would(user, key, value, message):
    done = user.run("config", key, value)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert not (home() / "config.toml").exists()


def test_notes_that_a_new_folder_leaves_behind_are_named(user, repo, project, tmp_path):
    project.memorize("Refunds take five days")
    warning = f"{home() / 'memories'} still holds 1 note, and notes are now read from {tmp_path / 'drive'}."
    assert warning in repo.run("config", "memories_dir", str(tmp_path / "drive")).stderr
    assert warning in failures(repo)["store"]
    shutil.copytree(home() / "memories", tmp_path / "drive")
    assert repo.json("config")["warnings"] == []
    assert f"{tmp_path / 'drive'} still holds" in repo.run("config", "memories_dir", str(tmp_path / "next")).stderr
