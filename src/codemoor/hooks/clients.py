"""What each client calls its events and its tools, read into one shape."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from codemoor.hooks.edits import Action, Edit, Read, Replacement, Save

Moment = Literal["start", "prompt", "before_tool", "after_tool", "compaction", "reply", "stop"]

_READS = {"read", "read_file", "grep", "grep_search", "search_file_content"}
_EDITS = {"edit", "multiedit", "notebookedit", "write", "strreplace", "delete", "replace", "write_file"}
_SHELLS = {"apply_patch", "bash", "shell", "run_shell_command", "exec_command", "shell_command"}
_PATH_FIELDS = ("file_path", "absolute_path", "notebook_path", "path", "target_file")
_SAVING = re.compile(r"(codemoor.*|^mcp:)(memorize|save_note)$")


class HookClient(NamedTuple):
    moments: Mapping[str, Moment]
    """By the event's name in lower case."""
    reply_field: str
    """Holds the agent's last reply."""
    stop_decision: str = ""
    """The word that makes the agent go on. Without one, the client takes a follow-up message and flat replies."""

    def reply(self, event_name: str, moment: Moment, text: str) -> dict[str, object]:
        if not self.stop_decision:
            return {"followup_message" if moment == "stop" else "additional_context": text}
        if moment == "stop":
            return {"decision": self.stop_decision, "reason": text}
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


_CLAUDE = HookClient(
    {
        "sessionstart": "start",
        "userpromptsubmit": "prompt",
        "pretooluse": "before_tool",
        "posttooluse": "after_tool",
        "stop": "stop",
    },
    "last_assistant_message",
    "block",
)
_GEMINI = HookClient(
    {
        "sessionstart": "start",
        "beforeagent": "prompt",
        "aftertool": "after_tool",
        "precompress": "compaction",
        "afteragent": "stop",
    },
    "prompt_response",
    "deny",
)
CURSOR = HookClient(
    {
        "sessionstart": "start",
        "beforesubmitprompt": "prompt",
        "userpromptsubmit": "prompt",
        "posttooluse": "after_tool",
        "precompact": "compaction",
        "afteragentresponse": "reply",
        "stop": "stop",
    },
    "text",
)
CLIENTS = {"claude": _CLAUDE, "codex": _CLAUDE, "gemini": _GEMINI, "cursor": CURSOR}


def native_path(path: str) -> str:
    """On Windows, Cursor writes a drive as a URI does: `/c:/work`."""
    return path[1:] if path[:1] == "/" and path[1:2].isalpha() and path[2:4] == ":/" else path


class HookEvent(NamedTuple):
    client: HookClient
    name: str
    moment: Moment
    conversation: str
    folder: str
    """Where the agent works. Relative paths start here."""
    fields: dict[str, Any]

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    @property
    def may_come_twice(self) -> bool:
        """Cursor runs Claude Code's hooks as well as its own."""
        return self.client is CURSOR

    @property
    def may_continue(self) -> bool:
        """False at a stop that a hook has already put off, or that the user or an error caused."""
        is_repeat = self.fields.get("stop_hook_active") or self.fields.get("loop_count")
        return not is_repeat and self.fields.get("status", "completed") == "completed"


def read_event(client_name: str, fields: dict[str, Any]) -> HookEvent:
    client = CLIENTS[client_name]
    if "cursor_version" in fields:
        client = CURSOR
    name = fields["hook_event_name"]
    conversation = fields.get("conversation_id") or fields["session_id"]
    folder = native_path(fields.get("cwd") or fields["workspace_roots"][0])
    if not os.path.isdir(folder):
        raise NotADirectoryError(folder)
    return HookEvent(client, name, client.moments[name.lower()], str(conversation), os.path.realpath(folder), fields)


def actions_of(tool: str, arguments: Any, folder: str) -> list[Action]:
    tool = tool.lower()
    if _SAVING.search(tool):
        return [Save()]
    if tool not in {*_READS, *_EDITS, *_SHELLS}:
        return []
    if isinstance(arguments, str):
        arguments = json.loads(arguments) if arguments.startswith("{") else {"command": arguments}
    if tool in _SHELLS:
        from codemoor.hooks.shell import shell_actions

        start = arguments.get("workdir") or arguments.get("dir_path") or arguments.get("working_directory") or ""
        return shell_actions(arguments.get("command") or arguments["cmd"], os.path.join(folder, native_path(start)))
    if not (path := next((arguments[field] for field in _PATH_FIELDS if arguments.get(field)), None)):
        return []
    file = os.path.join(folder, native_path(path))
    if tool in _READS:
        first = int(arguments.get("offset") or arguments.get("start_line") or 1)
        last = first + int(arguments["limit"]) - 1 if arguments.get("limit") else arguments.get("end_line")
        return [Read(file, first, last and int(last))]
    return [_edit(file, arguments)]


def _edit(file: str, arguments: dict[str, Any]) -> Edit:
    replacements = tuple(
        Replacement(
            one["old_string"],
            one["new_string"],
            bool(one.get("replace_all") or one.get("allow_multiple") or one.get("expected_replacements", 1) > 1),
        )
        for one in arguments.get("edits") or [arguments]
        if "old_string" in one
    )
    return Edit(file, replacements, arguments.get("content", arguments.get("contents")))
