"""A member's reads and writes."""

import json
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from codemoor import limits
from codemoor.team.connection import Connection
from codemoor.team.migrating import checked_transaction
from codemoor.team.records import Stored, TeamRefused, TeamWorkspace, Upload

_NAMED_WORKSPACES = 5
_PULL = """
SELECT id, change, file, changed_by FROM (
    SELECT *, sum(octet_length(file)) OVER (ORDER BY change ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
    FROM (
        SELECT id, change, file, changed_by FROM codemoor.memories
        WHERE workspace_id = %s AND change > %s ORDER BY change LIMIT %s
    ) page
) sized WHERE coalesce(before, 0) < %s ORDER BY change
"""


def workspaces(connection: Connection) -> list[TeamWorkspace]:
    with checked_transaction(connection):
        rows = connection.execute(
            "SELECT id, name, id = ANY ((SELECT codemoor.writable_workspaces())::integer[]), latest"
            " FROM codemoor.workspaces ORDER BY name"
        )
        return [TeamWorkspace(*row) for row in rows]


def ensure_workspace(connection: Connection, name: str) -> TeamWorkspace:
    """The workspace of this name. It is created for a member who may write to all."""
    with checked_transaction(connection):
        connection.execute("SELECT codemoor.ensure_workspace(%s)", [name])
    reached = {workspace.name: workspace for workspace in workspaces(connection)}
    if name in reached:
        return reached[name]
    step = "Ask the database's administrator to run `codemoor team add-member`."
    if reached:
        likeliest = ", ".join(get_close_matches(name, reached, _NAMED_WORKSPACES, cutoff=0))
        step += f" If the team has this project under another name, give that after `join`. Yours include: {likeliest}."
    raise TeamRefused(f"This role is not a member of {name!r}. {step}")


def push(connection: Connection, workspace_id: int, uploads: Sequence[Upload]) -> dict[str, int | Stored]:
    """For each id, its new change number, or what the server has if `based_on` is out of date."""
    payload = json.dumps([_fields(upload) for upload in uploads])
    with checked_transaction(connection):
        rows = connection.execute("SELECT * FROM codemoor.push(%s::integer, %s::jsonb)", [workspace_id, payload])
        return {row[0]: row[1] if accepted else Stored(*row) for accepted, *row in rows}


def pull(connection: Connection, workspace_id: int, after: int, limit: int) -> list[Stored]:
    """The next changes, in order. A page is bounded in bytes too, so only an empty one means the end."""
    with checked_transaction(connection):
        rows = connection.execute(_PULL, [workspace_id, after, limit, limits.TEAM_PULL_BYTES])
        return [Stored(*row) for row in rows]


def _fields(upload: Upload) -> dict[str, Any]:
    fields = {"id": upload.id, "based_on": upload.based_on, "file": upload.file}
    if upload.file is None or upload.searchable is None:
        return fields
    return fields | upload.searchable._asdict() | {"created_at": upload.searchable.created_at.isoformat()}
