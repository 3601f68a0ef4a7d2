"""The project's files as they are, and as they were: from the working tree, the cache, or git."""

import pickle
import zlib
from collections.abc import Mapping
from functools import lru_cache

from codemoor.anchors.fingerprints import FilePrints, Fingerprint, fingerprints_of
from codemoor.anchors.records import Stamp
from codemoor.codemap.index import CodeIndex
from codemoor.repo.history import History
from codemoor.retrieval.words import text_key

Tree = Mapping[str, str]
"""Each file's blob."""

UNREAD = "-"
"""The blob of a file that is listed but never read."""


class Versions:
    def __init__(self, index: CodeIndex) -> None:
        self.index = index
        self.history = History(index.checkout)
        self._prints = index.derived("Comparing", fingerprints_of)
        self._working: tuple[int, Tree] = (-1, {})
        self._recorded: tuple[tuple[int, str | None], str, Tree] | None = None
        self._old = lru_cache(maxsize=256)(self._read_old)

    @property
    def working_tree(self) -> Tree:
        if self._working[0] != self.index.generation:
            blobs = {path: UNREAD if file.skipped else file.blob for path, file in self.index.listing.files.items()}
            self._working = self.index.generation, blobs
        return self._working[1]

    def current(self, path: str) -> FilePrints:
        return self._prints.get(path) or FilePrints()

    def of_tree(self, tree: Tree) -> dict[str, FilePrints]:
        """For those of the files that can be had."""
        present = {path for path, blob in tree.items() if self.working_tree.get(path) == blob}
        past = {path: blob for path, blob in tree.items() if path not in present}
        return self._prints.get_many(sorted(present)) | self._prints.of_blobs(past, self.history.texts)

    def of_blob(self, path: str, blob: str) -> FilePrints | None:
        return self._prints.get(path) if self.working_tree.get(path) == blob else self._old(path, blob)

    def texts(self, tree: Tree) -> dict[str, str]:
        present = {
            path: self.index.listing.read(path).text
            for path, blob in tree.items()
            if self.working_tree.get(path) == blob != UNREAD
        }
        past = self.history.texts(blob for path, blob in tree.items() if path not in present)
        return present | {path: past[blob] for path, blob in tree.items() if blob in past}

    def record_tree(self) -> tuple[str, Tree]:
        """Keeps how the working tree differs from HEAD, for a stamp. Gives the stamp's `tree`, and those files."""
        moment = self.index.generation, self.history.head.commit
        if self._recorded is None or self._recorded[0] != moment:
            before, after = differences(self.history.tree(moment[1]) or {}, self.working_tree)
            uncommitted = dict(sorted((dict.fromkeys(before, "") | after).items()))
            name = f"{text_key(repr(uncommitted)) % 2**64:016x}" if uncommitted else ""
            if name:
                self.index.cache.put("trees", {name: zlib.compress(pickle.dumps(uncommitted), 1)})
            self._recorded = moment, name, uncommitted
        return self._recorded[1:]

    def tree_at(self, stamp: Stamp) -> Tree | None:
        """The files when the stamp was made, or None when neither git nor the cache knows them."""
        committed = self.history.tree(stamp.commit) if stamp.commit else {}
        recorded = self.index.cache.get("trees", stamp.tree) if stamp.tree else None
        if committed is None or not (recorded or stamp.commit):
            return None
        uncommitted = pickle.loads(zlib.decompress(recorded)) if recorded else {}
        return {path: blob for path, blob in (committed | uncommitted).items() if blob}

    def has_lost_tree(self, stamp: Stamp) -> bool:
        return bool(stamp.tree) and not self.index.cache.get("trees", stamp.tree)

    def _read_old(self, path: str, blob: str) -> FilePrints | None:
        if prints := self._prints.of_blobs({path: blob}, self.history.texts).get(path):
            return prints
        # Without git, the index may still know which symbols the file had.
        outline = self.index.outlines.of_blobs({path: blob}, lambda _blobs: {}).get(path)
        return FilePrints(tuple(Fingerprint(symbol, "", "", False) for symbol in outline.symbols)) if outline else None


def differences(before: Tree, after: Tree) -> tuple[dict[str, str], dict[str, str]]:
    """Each side of the files that are not the same in both."""
    differing = {path for path, _ in before.items() ^ after.items()}
    paths = sorted(
        path for path in differing if not (path in before and path in after and UNREAD in (before[path], after[path]))
    )
    old, new = ({path: side[path] for path in paths if path in side} for side in (before, after))
    return old, new
