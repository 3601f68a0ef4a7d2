from typing import NamedTuple

from codemoor.codemap.index import CodeIndex
from codemoor.config import Config
from codemoor.knowledge.results import Knowledge
from codemoor.retrieval.embedder import Embedder


class KnowledgeRequest(NamedTuple):
    command: str
    query: str | None
    source: str | None
    key: str | None
    content: str | None
    pattern: str | None
    max_results: int | None
    offset: int
    session: str | None
    confined: bool


class Library:
    def __init__(self, index: CodeIndex, config: Config, embedder: Embedder) -> None: ...

    def answer(self, request: KnowledgeRequest) -> Knowledge:
        raise NotImplementedError

    def box(self, action: str, target: str | None, name: str | None) -> Knowledge:
        raise NotImplementedError

    def close(self) -> None: ...
