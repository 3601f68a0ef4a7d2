"""What a server tells the agent when it has no project of its own."""

from collections.abc import Sequence
from pathlib import Path

from codemoor.errors import CodemoorError, InputError
from codemoor.replies.page import printable
from codemoor.workflows.projects import HOW_TO_ADD, describe_choices, known_projects

_NAME_BYTES = 300


def no_project_instructions() -> str:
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


def no_project_error(tool: str, roots: Sequence[Path]) -> InputError:
    return InputError(
        f"{tool} needs a project, and this server started outside any. Call it again with `project`, a name or "
        f"folder. {describe_choices(known_projects(), roots)}"
    )
