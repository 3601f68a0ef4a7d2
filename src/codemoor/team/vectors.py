"""Embeds the team's notes that have no vector yet, and uploads the vectors."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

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
from codemoor.team.database import connect
from codemoor.team.exchange import upload_vectors
from codemoor.team.records import TeamWorkspace

_QUIET_BATCH = 8


def send_vectors(
    context: Context,
    database: str,
    workspace: TeamWorkspace,
    turn: Callable[[], AbstractContextManager[object]] | None = None,
) -> None:
    """With `turn`, it embeds a few texts at a time on one core, each time inside that context."""
    if not workspace.can_write or not (encoder := context.embedder.wait()):
        return
    with closing(Cache(context.config.cache_dir / "memories.sqlite", Notices())) as cache:
        store = note_stores(cache).of(encoder)

        def vectors_of(texts: list[str]) -> Vectors:
            keys = [text_key(text) for text in texts]
            store.fetch(keys)
            new = [
                (key, text) for key, text, row in zip(keys, texts, store.rows(keys), strict=True) if row == NO_VECTOR
            ]
            if turn is None:
                store.embed(dict(new))
            else:
                for start in range(0, len(new), _QUIET_BATCH):
                    with turn():
                        store.embed(dict(new[start : start + _QUIET_BATCH]), parallel=False)
            return np.stack([store.vector(key) for key in keys])

        try:
            with connect(database) as connection:
                seconds = math.inf if turn else limits.TEAM_VECTOR_SECONDS
                if not upload_vectors(connection, workspace.id, encoder.identity, vectors_of, seconds):
                    context.notices.warn(
                        "Some vectors are left for a running server or the next sync. "
                        "Until then, colleagues find those memories by their words."
                    )
        except ModelError as error:
            context.embedder.fail(error)
