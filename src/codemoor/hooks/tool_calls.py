"""What a call of an agent's tool does to files and to the memory."""

import json
import os
import re
from typing import Any

from codemoor.hooks.clients import native_path
from codemoor.workflows.hooks.actions import Action, Edit, Read, Replacement, Save

_READS = {"read", "read_file", "grep", "grep_search", "search_file_content"}
_EDITS = {"edit", "multiedit", "notebookedit", "write", "strreplace", "delete", "replace", "write_file"}
_SHELLS = {"apply_patch", "bash", "shell", "run_shell_command", "exec_command", "shell_command"}
_PATH_FIELDS = ("file_path", "absolute_path", "notebook_path", "path", "target_file")
_SAVING = re.compile(r"(codemoor.*|^mcp:)(memorize|save_note)$")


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
