"""Finds the commit that wrote a sentence.

`git blame` goes by lines, and so names whoever last wrapped, renumbered or moved one. This goes by words.
"""

import re

from codemoor.repo.history import History, Revision
from codemoor.syntax.languages import modes_of

_GUIDES = ("CLAUDE.md", "AGENTS.md", ".cursorrules", ".github/copilot-instructions.md")
_MOVES = 5
_COMPARED_FILES = 200


class Blame:
    def __init__(self, history: History) -> None:
        self._history = history
        self._known: dict[str, list[Revision]] = {}
        self._words: dict[str, str] = {}
        self._sources: dict[str, dict[str, str]] = {}

    def commit_of(self, path: str, sentence: str) -> str | None:
        """The commit since which the file, or one that it was taken from, has had it. None if it is not committed."""
        words, commit = words_of(sentence), None
        for holder in (path, *_GUIDES):
            revisions = self._revisions(holder)
            if revisions and words in self._words[revisions[0].after]:
                path = holder
                break
        else:
            return None
        for _ in range(_MOVES):
            added = next((one for one in revisions if words not in self._words[one.before]), None)
            if added is None:
                return revisions[-1].commit if revisions else commit
            commit, sources = added.commit, self._sources_in(added.commit, path)
            path = next((source for source, blob in sources.items() if words in self._words[blob]), "")
            if not path:
                break
            revisions = self._revisions(path)
            blobs = [one.after for one in revisions]
            revisions = revisions[blobs.index(sources[path]) :] if sources[path] in blobs else []
        return commit

    def _revisions(self, path: str) -> list[Revision]:
        if path not in self._known:
            self._known[path] = self._history.revisions(path)
            self._read([blob for one in self._known[path] for blob in (one.before, one.after)])
        return self._known[path]

    def _sources_in(self, commit: str, path: str) -> dict[str, str]:
        """As they were before the commit: the documents that it changed, and the guides that it may have copied."""
        if commit not in self._sources:
            before, after = self._history.changes(commit)
            found = {one: blob for one, blob in before.items() if "docs" in modes_of(one) or one.endswith("rules")}
            if path not in before:
                tree = self._history.tree(commit) or {}
                found |= {one: tree[one] for one in _GUIDES if one in tree and one not in after}
            self._sources[commit] = dict(list(found.items())[:_COMPARED_FILES])
            self._read(list(self._sources[commit].values()))
        return self._sources[commit]

    def _read(self, blobs: list[str]) -> None:
        unread = {blob for blob in blobs if blob not in self._words}
        texts = self._history.texts(unread)
        self._words |= {blob: words_of(texts.get(blob, "")) for blob in unread}


def words_of(text: str) -> str:
    return " ".join(("", *re.findall(r"[^\W_]+", text.lower()), ""))
