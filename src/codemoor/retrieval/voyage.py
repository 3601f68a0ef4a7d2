"""Scores texts for a query with Voyage's reranker."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from codemoor import limits
from codemoor.config import VoyageSettings
from codemoor.deadlines import Pending
from codemoor.masking import mask
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.services import Service, is_number, key_from

_VOYAGE_URL = "https://api.voyageai.com/v1"
_ATLAS_URL = "https://ai.mongodb.com/v1"


def voyage_scores(settings: VoyageSettings, queries: Sequence[str], texts: Sequence[str]) -> Scores:
    """A row for each query, from 0 to 1."""
    key = key_from("VOYAGE_API_KEY")
    service = Service(f"{settings.url or (_ATLAS_URL if key.startswith('al-') else _VOYAGE_URL)}/rerank", key)
    documents = [mask(text, strict=True)[: limits.VOYAGE_CHARACTERS] for text in texts]

    def scores(query: str) -> list[float]:
        request = {
            "query": mask(query, strict=True),
            "documents": documents,
            "model": settings.model,
            "truncation": True,
        }
        row = service.ask(request, "relevance_score", len(documents), limits.VOYAGE_SECONDS)
        if not all(map(is_number, row)):
            raise service.malformed()
        return row

    answers = [Pending(partial(scores, query)) for query in queries]
    return np.array([answer.outcome() for answer in answers], np.float32)
