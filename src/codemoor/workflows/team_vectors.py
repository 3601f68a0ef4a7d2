"""After a sync, embeds the team's notes that have no vector of this member's model. It needs no guard."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

import numpy as np

from codemoor import limits
from codemoor.memory.matching import note_stores
from codemoor.notices import Notices
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import ModelError
from codemoor.retrieval.vectors import MISSING
from codemoor.retrieval.words import text_key
from codemoor.storage.cache import Cache
from codemoor.team.connection import connect
from codemoor.team.records import TeamWorkspace
from codemoor.team.vectors import upload_vectors
from codemoor.workflows.parts import Parts

_QUIET_BATCH = 8


def send_vectors(
    parts: Parts,
    database: str,
    workspace: TeamWorkspace,
    turn: Callable[[], AbstractContextManager[object]] | None = None,
) -> None:
    """With `turn`, it embeds a few texts at a time on one core, each time inside that context."""
    if not workspace.can_write or not (encoder := parts.embedder.wait()):
        return
    with closing(Cache(parts.config.cache_dir / "memories.sqlite", Notices())) as cache:
        store = note_stores(cache).of(encoder)

        def vectors_of(texts: list[str]) -> Vectors:
            keys = [text_key(text) for text in texts]
            store.fetch(keys)
            new = [(key, text) for key, text, row in zip(keys, texts, store.rows(keys), strict=True) if row == MISSING]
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
                    parts.notices.warn(
                        "Some vectors are left for a running server or the next sync. "
                        "Until then, colleagues find those memories by their words."
                    )
        except ModelError as error:
            parts.embedder.fail(error)
