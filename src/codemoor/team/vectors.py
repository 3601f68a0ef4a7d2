"""Gives the team's database the vectors that it lacks."""

import math
import time
from collections.abc import Callable

from codemoor.retrieval.keywords import Vectors
from codemoor.team.connection import Connection
from codemoor.team.migrating import checked_transaction

_BATCH = 250
_LACKING = """
SELECT change, searchable FROM codemoor.memories m
WHERE workspace_id = %(workspace)s AND change > %(after)s AND searchable IS NOT NULL
AND %(workspace)s = ANY ((SELECT codemoor.writable_workspaces())::integer[])
AND (SELECT true FROM codemoor.vectors v WHERE (v.workspace_id, v.id, v.model) = (m.workspace_id, m.id, %(model)s))
    IS NULL
ORDER BY change LIMIT %(most)s
"""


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
            rows = connection.execute(_LACKING, asked).fetchall()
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
