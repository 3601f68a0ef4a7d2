"""What each client calls its events and its tools, read into one shape."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from codemoor.hooks.edits import Action, Edit, Read, Replacement, Save

Moment = Literal["start", "prompt", "before_tool", "after_tool", "compaction", "reply", "stop", "other"]

_READS = {"read", "read_file", "grep", "grep_search", "search_file_content"}
_EDITS = {"edit", "multiedit", "notebookedit", "write", "strreplace", "delete", "replace", "write_file"}
_SHELLS = {"apply_patch", "bash", "powershell", "shell", "run_shell_command", "exec_command", "shell_command"}
_PATH_FIELDS = ("file_path", "absolute_path", "notebook_path", "path", "target_file")
_OPENCODE_FIELDS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "patchText": "command",
}
_SAVING = re.compile(r"(codemoor.*|^mcp:)(memorize|save_note)$")
# Gemini CLI would show `&lt;` and `&gt;`. It leaves their full-width forms alone.
_ANGLE_BRACKETS = str.maketrans("<>", "\uff1c\uff1e")
# Without a terminal, it puts the opening in front of the first prompt, as if the user had typed it.
_GEMINI_CONTEXT = re.compile(r"\A<hook_context>.*?</hook_context>\s*", re.DOTALL)
# It writes this answer to a summary into its transcript. Where a file merely quotes it, the quotes are escaped.
_GEMINI_COMPACTED = b'"text":"Got it. Thanks for the additional context!"'


def _claude_reply(event_name: str, text: str, stops_call: bool) -> dict[str, object]:
    if stops_call:
        output = {"permissionDecision": "deny", "permissionDecisionReason": text}
    else:
        output = {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event_name, **output}}


def _gemini_reply(event_name: str, text: str, stops_call: bool) -> dict[str, object]:
    if stops_call:
        return {"decision": "deny", "reason": text}
    return _claude_reply(event_name, text.translate(_ANGLE_BRACKETS), stops_call)


def _cursor_reply(event_name: str, text: str, stops_call: bool) -> dict[str, object]:
    if stops_call:
        return {"permission": "deny", "user_message": text, "agent_message": text}
    return {"followup_message" if event_name.lower() == "stop" else "additional_context": text}


class HookClient(NamedTuple):
    moments: Mapping[str, Moment]
    """By the event's name in lower case."""
    worded: Callable[[str, str, bool], dict[str, object]]
    reply_field: str
    """Holds the agent's last reply."""
    takes_context_before_tool: bool
    reminds_at: Moment
    """After a tool, where a word at stop would replace the agent's answer, or show as a failure."""

    def reply(self, event_name: str, text: str, stops_call: bool = False) -> dict[str, object]:
        return self.worded(event_name, text, stops_call)


_CLAUDE = HookClient(
    {
        "sessionstart": "start",
        "userpromptsubmit": "prompt",
        "pretooluse": "before_tool",
        "posttooluse": "after_tool",
        "stop": "stop",
    },
    _claude_reply,
    "last_assistant_message",
    takes_context_before_tool=True,
    reminds_at="stop",
)
_CODEX = _CLAUDE._replace(reminds_at="after_tool")
_GEMINI = HookClient(
    {
        "sessionstart": "start",
        "beforeagent": "prompt",
        "beforetool": "before_tool",
        "aftertool": "after_tool",
        "precompress": "compaction",
        "afteragent": "stop",
    },
    _gemini_reply,
    "prompt_response",
    takes_context_before_tool=False,
    reminds_at="after_tool",
)
CURSOR = HookClient(
    {
        "sessionstart": "start",
        "beforesubmitprompt": "prompt",
        "userpromptsubmit": "prompt",
        "pretooluse": "before_tool",
        "posttooluse": "after_tool",
        "precompact": "compaction",
        "afteragentresponse": "reply",
        "stop": "stop",
    },
    _cursor_reply,
    "text",
    takes_context_before_tool=False,
    reminds_at="stop",
)
# Our plugin for OpenCode sends the events of Codex, with OpenCode's own tools in them.
CLIENTS = {"claude": _CLAUDE, "codex": _CODEX, "gemini": _GEMINI, "cursor": CURSOR, "opencode": _CODEX}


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

    @property
    def takes_context(self) -> bool:
        """Without it, an answer before a tool can only stop the call."""
        return self.moment != "before_tool" or self.client.takes_context_before_tool

    @property
    def takes_reminder(self) -> bool:
        return self.moment == self.client.reminds_at and (self.moment != "stop" or self.may_continue)

    def last_compaction(self) -> str:
        """A name for the latest compaction that no event announced, or nothing."""
        if self.client is not _GEMINI or self.moment not in ("prompt", "after_tool"):
            return ""
        try:
            with open(self.text("transcript_path"), "rb") as transcript:
                position = transcript.read().rfind(_GEMINI_COMPACTED)
        except OSError:
            return ""
        return f"compaction at {position}" if position >= 0 else ""


def read_event(client_name: str, fields: dict[str, Any]) -> HookEvent:
    client = CLIENTS[client_name]
    if "cursor_version" in fields:
        client = CURSOR
    name = fields["hook_event_name"]
    conversation = fields.get("conversation_id") or fields["session_id"]
    folder = native_path(fields.get("cwd") or fields["workspace_roots"][0])
    if not os.path.isdir(folder):
        raise NotADirectoryError(folder)
    moment = client.moments[name.lower()]
    if client is _GEMINI and fields.get("trigger") == "auto":
        moment = "other"  # It comes before every call of the model, whether or not a compaction follows.
    if client is _GEMINI and isinstance(prompt := fields.get("prompt"), str):
        fields = fields | {"prompt": _GEMINI_CONTEXT.sub("", prompt)}
    return HookEvent(client, name, moment, str(conversation), os.path.realpath(folder), fields)


def actions_of(tool: str, arguments: Any, folder: str) -> list[Action]:
    tool = tool.lower()
    if _SAVING.search(tool):
        return [Save()]
    if tool not in {*_READS, *_EDITS, *_SHELLS}:
        return []
    if isinstance(arguments, str):
        arguments = json.loads(arguments) if arguments.startswith("{") else {"command": arguments}
    arguments = {_OPENCODE_FIELDS.get(name, name): value for name, value in arguments.items()}
    if tool in _SHELLS:
        from codemoor.hooks.shell import shell_actions

        start = arguments.get("workdir") or arguments.get("dir_path") or arguments.get("working_directory") or ""
        command = arguments.get("command") or arguments["cmd"]
        # On Windows, the other clients run PowerShell whatever they call the tool.
        powershell = tool == "powershell" or (os.name == "nt" and tool not in ("bash", "apply_patch"))
        return shell_actions(command, os.path.join(folder, native_path(start)), powershell)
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
