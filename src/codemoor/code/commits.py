"""Search over the messages of the commits that lead to this checkout."""

from typing import NamedTuple

import numpy as np

from codemoor.code.index import CodeIndex
from codemoor.code.results import Hit
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.repo.git import git_fields
from codemoor.repo.paths import project_path
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Postings, Scores, best, normalised
from codemoor.retrieval.vectors import MISSING, VectorStores
from codemoor.retrieval.words import Bags, pack, query_terms, terms, text_key

_MESSAGE_TOKENS = 64
_NEWEST_EMBEDDED = 200
_CANDIDATES = 30
_RELATED = 0.2
_NAMED_FILES = 8


class Commit(NamedTuple):
    id: str
    byline: str
    message: str
    bags: Bags


class CommitSearch:
    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self._head: str | None = None
        self._commits: list[Commit] = []
        self._keys: list[int] = []
        self._postings = Postings([])
        self._stores = VectorStores(index.cache, "commits", _MESSAGE_TOKENS)

    def refresh(self) -> None:
        checkout = self._index.checkout
        if checkout.git_dir is None:
            raise InputError(f"{checkout.root} is not a git repository, so it has no commits. Use another mode.")
        if (head := checkout.head().commit) != self._head:
            known = {commit.id: commit for commit in self._commits}
            records = (record.split("\n", 2) for record in self._log("--format=%H%n%as %an%n%B"))
            self._commits = [
                known.get(name) or Commit(name, byline, message.strip(), pack([terms(message[:5000])]))
                for name, byline, message in (record for record in records if len(record) == 3)
            ]
            self._head, self._keys = head, [text_key(commit.id) for commit in self._commits]
            self._postings = Postings([commit.bags for commit in self._commits])

    def scores(self, query: str, paths: list[str], encoder: Encoder | None) -> Scores:
        allowed = self._touching(paths)
        scores = normalised(self._postings.search(query_terms(query)).scores * allowed)
        if encoder is None or not self._commits:
            return scores
        store = self._stores.of(encoder)
        store.catch_up()
        rows = store.rows(self._keys)
        wanted = [*np.flatnonzero(allowed)[:_NEWEST_EMBEDDED], *best(scores, _CANDIDATES)]
        store.embed({self._keys[one]: self._commits[one].message for one in wanted if rows[one] == MISSING})
        meaning = store.similarities(encoder.encode_one(query, _MESSAGE_TOKENS), store.rows(self._keys))
        return ((scores + meaning * (meaning > _RELATED) * allowed) / 2).astype(np.float32)

    def hit(self, position: int, score: float, lines: int | None) -> Hit:
        commit = self._commits[position]
        options = ("-z", "--name-only", "--no-commit-id", "--no-renames", "-r", "--root")
        files = git_fields(self._index.checkout.root, "diff-tree", *options, commit.id)
        subject, _, body = commit.message.partition("\n")
        more = f" and {len(files) - _NAMED_FILES} more" if len(files) > _NAMED_FILES else ""
        details = body.strip().splitlines()[:lines]
        if files:
            details.append(f"Files: {', '.join(files[:_NAMED_FILES])}{more}")
        snippet = "" if lines == 0 else "\n".join((subject, *details))
        heading = f"{commit.id[:12]} {commit.byline}: {subject}"
        return Hit(files[0] if files else "", 1, 1, None, "commit", heading, snippet, 1, score)

    def _touching(self, paths: list[str]) -> Scores:
        if not paths:
            return np.ones(len(self._commits), np.float32)
        inside = [project_path(self._index.checkout, path) or "." for path in paths]
        globs = [f":(glob){path if '/' in path else '**/' + path}" for path in inside if "*" in path]
        touching = set(self._log("--format=%H", *(f":(literal){path}" for path in inside), *globs))
        return np.array([commit.id in touching for commit in self._commits], np.float32)

    def _log(self, layout: str, *pathspecs: str) -> list[str]:
        options = ("-z", "--encoding=UTF-8", f"--max-count={limits.COMMITS}", layout)
        return git_fields(self._index.checkout.root, "log", *options, "HEAD", "--", *pathspecs)
