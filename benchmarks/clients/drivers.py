"""For each client: a user's own configuration, the command that runs it, and the words of its model's API."""

import json
import os
import pty
import re
import select
import subprocess
import termios
import time
from abc import ABC, abstractmethod
from pathlib import Path

from harness.packages import WORK
from harness.sandbox import write

from clients.script import PROMPT, SECOND_PROMPT, Step

INSTALLED = WORK / "clients"
OWN_RULE = "The user's own rule: write British English."
OWN_HOOK = "The user has a hook that says this."
_MODULES = INSTALLED / "node_modules"
_TRUSTING_SECONDS = 90


class Driver(ABC):
    name: str
    package: str
    version: str
    setup_options: tuple[str, ...] = ()

    def __init__(self, home: Path, project: Path) -> None:
        self.home, self.project = home, project

    @abstractmethod
    def configure(self, address: str) -> None:
        """Points the client at the model, and gives the user a rule."""

    @abstractmethod
    def add_own_hook(self) -> None:
        """As a user would, after Codemoor's hooks are there."""

    def trust_hooks(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def commands(self) -> list[list[str | Path]]:
        """One that starts the session, and one that resumes it."""

    @abstractmethod
    def calling(self, step: Step, call_id: str, tokens: int) -> list[dict]: ...

    @abstractmethod
    def saying(self, text: str, tokens: int) -> list[dict]: ...

    def is_aside(self, request: dict) -> bool:
        """Whether the client asks for a title or a summary."""
        return not request.get("tools")


def _append_hook(file: Path, event: str) -> None:
    settings = json.loads(file.read_text())
    reply = json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": OWN_HOOK}})
    settings["hooks"][event].append({"hooks": [{"type": "command", "command": f"echo '{reply}'"}]})
    file.write_text(json.dumps(settings, indent=2))


class Gemini(Driver):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    # Without a terminal, it offers the model no tool that it would have to ask about.
    setup_options = ("--approve",)

    def configure(self, address: str) -> None:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        shell = b'[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\n'
        write(self.home / ".gemini/settings.json", json.dumps(settings).encode())
        write(self.home / ".gemini/policies/shell.toml", shell)
        write(self.home / ".gemini/GEMINI.md", OWN_RULE.encode())
        os.environ.update(GEMINI_API_KEY="mock", GOOGLE_GEMINI_BASE_URL=address, GEMINI_CLI_TRUST_WORKSPACE="true")

    def add_own_hook(self) -> None:
        _append_hook(self.home / ".gemini/settings.json", "BeforeAgent")

    def commands(self) -> list[list[str | Path]]:
        gemini = [_MODULES / ".bin/gemini", "-m", "gemini-2.5-pro", "--approval-mode", "auto_edit"]
        return [[*gemini, "-p", PROMPT], [*gemini, "--resume", "latest", "-p", SECOND_PROMPT]]

    def calling(self, step: Step, call_id: str, tokens: int) -> list[dict]:
        match step.kind, step.arguments:
            case "read", {"path": path}:
                name, arguments = "read_file", {"file_path": path}
            case "edit", {"path": path, "old": old, "new": new}:
                name = "replace"
                arguments = {"file_path": path, "instruction": "Tidy up.", "old_string": old, "new_string": new}
            case "shell", arguments:
                name = "run_shell_command"
            case tool, arguments:
                name = f"mcp_codemoor_{tool}"
        # It adds this argument to every tool's schema, and tells the model to set it.
        return self._events({"functionCall": {"name": name, "args": arguments | {"wait_for_previous": True}}}, tokens)

    def saying(self, text: str, tokens: int) -> list[dict]:
        return self._events({"text": text}, tokens)

    def _events(self, part: dict, tokens: int) -> list[dict]:
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens}}]


class Codex(Driver):
    name, package, version = "codex", "@openai/codex", "0.177.3"
    _FEATURES_OFF = (
        *("apps", "plugins", "remote_plugin", "api_key_model_discovery", "model_catalog_lookup"),
        *("daemon_auto_start", "daemon_updates", "in_app_updates", "enable_request_compression"),
    )

    def configure(self, address: str) -> None:
        lines = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "[analytics]\nenabled = false",
            "[feedback]\nenabled = false",
            '[otel]\nmetrics_exporter = "none"',
            f'[model_providers.mock]\nname = "Mock"\nbase_url = "{address}/v1"\nwire_api = "responses"',
            f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"',
            "[features]",
            *(f"{feature} = false" for feature in self._FEATURES_OFF),
        ]
        write(self.home / ".codex/config.toml", "\n".join([*lines, ""]).encode())
        write(self.home / ".codex/AGENTS.md", OWN_RULE.encode())

    def add_own_hook(self) -> None:
        _append_hook(self.home / ".codex/hooks.json", "UserPromptSubmit")

    def trust_hooks(self) -> None:
        """Answers the question that its terminal interface asks at the start."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen([_MODULES / ".bin/codex"], cwd=self.project, start_new_session=True, **terminal)
        screen, until = b"", time.monotonic() + _TRUSTING_SECONDS
        try:
            while "trusted_hash" not in (self.home / ".codex/config.toml").read_text():
                if time.monotonic() > until:
                    raise TimeoutError(f"Codex did not trust the hooks. Its screen:\n{screen.decode(errors='replace')}")
                if select.select([ours], [], [], 1)[0]:
                    screen += re.sub(rb"\x1b\[[0-9;?<> ]*[a-zA-Z]", b" ", os.read(ours, 65536))
                if choice := re.search(rb"(\d)\.\s+Trust\s+all", screen):
                    time.sleep(1)  # It drops the keys that come while it first draws.
                    os.write(ours, choice[1] + b"\r")
        finally:
            process.terminate()
            process.wait()

    def commands(self) -> list[list[str | Path]]:
        codex = [_MODULES / ".bin/codex", "exec", "-s", "workspace-write"]
        return [[*codex, PROMPT], [*codex, "resume", "--last", SECOND_PROMPT]]

    def is_aside(self, request: dict) -> bool:
        return "CONTEXT CHECKPOINT COMPACTION" in json.dumps(request["input"][-1])

    def calling(self, step: Step, call_id: str, tokens: int) -> list[dict]:
        match step.kind, step.arguments:
            case "read", {"path": path}:
                name, argument = "exec_command", {"cmd": f"cat {path}", "login": False}
            case "edit", {"path": path, "old": old, "new": new}:
                name = "apply_patch"
                argument = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
            case "shell", {"command": command}:
                name, argument = "exec_command", {"cmd": command, "login": False}
            case tool, argument:
                name = f"mcp__codemoor__{tool}"
        program = f'// @exec: {{"yield_time_ms": 120000}}\ntext(await tools.{name}({json.dumps(argument)}))'
        return self._events({"type": "custom_tool_call", "name": "exec", "call_id": call_id, "input": program}, tokens)

    def saying(self, text: str, tokens: int) -> list[dict]:
        content = [{"type": "output_text", "text": text}]
        return self._events({"type": "message", "role": "assistant", "content": content}, tokens)

    def _events(self, item: dict, tokens: int) -> list[dict]:
        usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response", "usage": usage}},
        ]


class OpenCode(Driver):
    name, package, version = "opencode", "opencode-ai", "1.19.5"

    def configure(self, address: str) -> None:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{address}/v1", "apiKey": "mock"},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        settings = {"autoupdate": False, "share": "disabled", "model": "mock/scripted"}
        settings |= {"enabled_providers": ["mock"], "provider": {"mock": provider}}
        write(self.home / ".config/opencode/opencode.json", json.dumps(settings).encode())
        # It reads this file only while it has no AGENTS.md of its own.
        write(self.home / ".claude/CLAUDE.md", OWN_RULE.encode())
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            os.environ[f"OPENCODE_DISABLE_{feature}"] = "1"
        # Once it has any plugin, it first asks npm for a package of its own, and would retry for 70 seconds.
        os.environ["NPM_CONFIG_OFFLINE"] = "true"

    def add_own_hook(self) -> None:
        hook = f'"experimental.chat.system.transform": async (_, output) => {{ output.system.push("{OWN_HOOK}") }}'
        plugin = f"export const Own = async () => ({{ {hook} }})\n"
        write(self.home / ".config/opencode/plugins/own.js", plugin.encode())

    def commands(self) -> list[list[str | Path]]:
        opencode = [_MODULES / "opencode-linux-x64/bin/opencode", "run"]
        return [[*opencode, PROMPT], [*opencode, "--continue", SECOND_PROMPT]]

    def calling(self, step: Step, call_id: str, tokens: int) -> list[dict]:
        match step.kind, step.arguments:
            case "read", {"path": path}:
                name, arguments = "read", {"filePath": str(self.project / path)}
            case "edit", {"path": path, "old": old, "new": new}:
                name, arguments = "edit", {"filePath": str(self.project / path), "oldString": old, "newString": new}
            case "shell", {"command": command}:
                name, arguments = "bash", {"command": command, "description": "Runs a command"}
            case tool, arguments:
                name = f"codemoor_{tool}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        return self._events({"tool_calls": [call]}, "tool_calls", tokens)

    def saying(self, text: str, tokens: int) -> list[dict]:
        return self._events({"content": text}, "stop", tokens)

    def _events(self, delta: dict, reason: str, tokens: int) -> list[dict]:
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        return [{"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 1}}]


DRIVERS = {driver.name: driver for driver in (Gemini, Codex, OpenCode)}
