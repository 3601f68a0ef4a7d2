"""Gives the best candidates of a search a second score, in the mode asked for or the nearest one that works."""

from collections.abc import Sequence

import numpy as np

from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.retrieval.cross_encoder import CrossEncoder
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.models import ModelError, count_rerank

_LOGIT_SHARE = 0.1
_LOWEST_LOGIT = -7.0
"""Lower logits are noise, which would bury a paraphrase that the first stage found."""
_VOYAGE_SHARE = 4.0


class Reranker:
    def __init__(self, config: Config, notices: Notices, patient: bool) -> None:
        self._config = config
        self._notices = notices
        self._local = CrossEncoder(config.graphs_dir, notices, patient)

    def rescore(
        self, mode: str, queries: Sequence[str], texts: Sequence[str], first: Sequence[float], private: str | None
    ) -> list[float] | None:
        """A new score for each text, on the scale of `first`; None, with a warning, when no reranker works.

        `private` is the reason why the texts must not leave the machine, if there is one.
        """
        faults, used, gains = [], mode, None
        if mode == "accurate":
            try:
                gains = self._by_voyage(queries, texts, private)
            except ModelError as error:
                faults.append(f"Voyage was not used: {error}.")
                # Only asking for `local` permits its download.
                used = "local" if self._local.is_downloaded else "fast"
        if used == "local":
            try:
                gains = _LOGIT_SHARE * self._local.scores(queries, texts).clip(_LOWEST_LOGIT)
            except ModelError as error:
                faults.append(f"The local reranker was not used: {error}.")
                used = "fast"
        if faults:
            self._notices.warn(f"Answered in {used} mode. {' '.join(faults)}")
        if gains is None:
            return None
        count_rerank(self._config.state_dir, used)
        return _reassigned(np.array(first), gains.max(axis=0))

    def close(self) -> None:
        self._local.close()

    def _by_voyage(self, queries: Sequence[str], texts: Sequence[str], private: str | None) -> Scores:
        if private:
            raise ModelError(private)
        from codemoor.retrieval.services import voyage_scores

        return _VOYAGE_SHARE * voyage_scores(self._config.voyage, queries, texts)


def _reassigned(first: Scores, gains: Scores) -> list[float]:
    """Hands out the first scores again, in the new order. They stay comparable with those that were not reranked."""
    blended = first / max(first.max(), 1e-9) + gains
    scores = np.empty_like(first)
    scores[np.argsort(-blended, kind="stable")] = np.sort(first)[::-1]
    return [float(score) for score in scores]
