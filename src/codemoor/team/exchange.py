"""What a sync exchanges with the database: workspaces, notes in both directions, and their vectors."""

import json
import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from difflib import get_close_matches
from typing import Any

import numpy as np

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.errors import Notices
from codemoor.notes.context import Context
from codemoor.notes.recall.index import note_stores
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import ModelError
from codemoor.retrieval.vectors import MISSING as NO_VECTOR
from codemoor.retrieval.words import text_key
from codemoor.team.database import Connection, checked_transaction, connect
from codemoor.team.records import Stored, TeamRefused, TeamWorkspace, Upload

_NAMED_WORKSPACES = 5
_PULL = """
SELECT id, change, file, changed_by, CASE WHEN file IS NULL AND created_by = session_user THEN changed_at END FROM (
    SELECT *, sum(octet_length(file)) OVER (ORDER BY change ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
    FROM (
        SELECT id, change, file, changed_by, created_by, changed_at FROM codemoor.memories
        WHERE workspace_id = %s AND change > %s ORDER BY change LIMIT %s
    ) page
) sized WHERE coalesce(before, 0) < %s ORDER BY change
"""

_BATCH, _BACKGROUND_BATCH = 250, 8
_WITHOUT_VECTOR = """
SELECT change, searchable FROM codemoor.memories m
WHERE workspace_id = %(workspace)s AND change > %(after)s AND searchable IS NOT NULL
AND %(workspace)s = ANY ((SELECT codemoor.writable_workspaces())::integer[])
AND (SELECT true FROM codemoor.vectors v WHERE (v.workspace_id, v.id, v.model) = (m.workspace_id, m.id, %(model)s))
    IS NULL
ORDER BY change LIMIT %(most)s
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


def pull(connection: Connection, workspace_id: int, after: int, limit: int) -> list[Stored]:
    """The next changes, in order. A page is bounded in bytes too, so only an empty one means the end."""
    with checked_transaction(connection):
        rows = connection.execute(_PULL, [workspace_id, after, limit, limits.TEAM_PULL_BYTES])
        return [Stored(*row) for row in rows]


def push(connection: Connection, workspace_id: int, uploads: Sequence[Upload]) -> dict[str, int | Stored]:
    """For each id, its new change number, or what the server has if `based_on` is out of date."""
    payload = json.dumps([_fields(upload) for upload in uploads])
    with checked_transaction(connection):
        rows = connection.execute("SELECT * FROM codemoor.push(%s::integer, %s::jsonb)", [workspace_id, payload])
        return {row[0]: row[1] if accepted else Stored(*row) for accepted, *row in rows}


def send_vectors(
    context: Context,
    database: str,
    workspace: TeamWorkspace,
    step: Callable[[], AbstractContextManager[object]] | None = None,
) -> None:
    """Embeds the team's notes that have no vector yet, and uploads the vectors.

    A server gives `step`. Then a few texts at a time are embedded on one core, each batch inside that context.
    """
    if not workspace.can_write or not (encoder := context.embedder.wait()):
        return
    with closing(Cache(context.config.notes_cache, Notices())) as cache:
        store = note_stores(cache).of(encoder)

        def vectors_of(texts: list[str]) -> Vectors:
            keys = [text_key(text) for text in texts]
            store.fetch(keys)
            new = [
                (key, text) for key, text, row in zip(keys, texts, store.rows(keys), strict=True) if row == NO_VECTOR
            ]
            if step is None:
                store.embed(dict(new))
            else:
                for start in range(0, len(new), _BACKGROUND_BATCH):
                    with step():
                        store.embed(dict(new[start : start + _BACKGROUND_BATCH]), parallel=False)
            return np.stack([store.vector(key) for key in keys])

        try:
            with connect(database) as connection:
                seconds = math.inf if step else limits.TEAM_VECTOR_SECONDS
                if not upload_vectors(connection, workspace.id, encoder.identity, vectors_of, seconds):
                    context.notices.warn(
                        "Some vectors are left for a running server or the next sync. "
                        "Until then, colleagues find those memories by their words."
                    )
        except ModelError as error:
            context.embedder.fail(error)


def upload_vectors(
    connection: Connection,
    workspace_id: int,
    model_identity: str,
    vectors_of: Callable[[list[str]], Vectors],
    seconds: float = math.inf,
) -> bool:
    """False when time ran out before all were sent. No transaction is open while it embeds."""
    deadline = time.monotonic() + seconds
    asked = {"workspace": workspace_id, "model": model_identity, "after": 0, "most": _BATCH}
    while True:
        with checked_transaction(connection):
            rows = connection.execute(_WITHOUT_VECTOR, asked).fetchall()
        if not rows or (asked["after"] and time.monotonic() > deadline):
            return not rows
        changes = [change for change, _ in rows]
        array = ",".join(f'"{vector_text(vector)}"' for vector in vectors_of([text for _, text in rows]))
        with checked_transaction(connection):
            connection.execute(
                "SELECT codemoor.add_vectors(%s::integer, %s, %s::bigint[], %s)",
                [workspace_id, model_identity, changes, f"{{{array}}}"],
            )
        asked["after"] = changes[-1]


def vector_text(vector: Vectors) -> str:
    """As pgvector reads it, with the digits that half precision keeps."""
    return f"[{','.join(['%.4g'] * len(vector))}]" % tuple(vector.tolist())


def _fields(upload: Upload) -> dict[str, Any]:
    fields = {"id": upload.id, "based_on": upload.based_on, "file": upload.file}
    if upload.file is None or upload.searchable is None:
        return fields
    return fields | upload.searchable._asdict() | {"created_at": upload.searchable.created_at.isoformat()}
