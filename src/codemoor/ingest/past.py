"""Shows a past commit as an index, so that a sentence is bound there by the same code as anywhere else."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any, cast

from codemoor.anchors.follow.versions import Versions
from codemoor.code.file_cache import Derived
from codemoor.code.index import CodeIndex, Located
from codemoor.core.deadline import Deadline
from codemoor.ingest.names import DEFINITION
from codemoor.repo.checkout import Checkout, Head, is_on_disk
from codemoor.repo.files import FileContent, FileList, ListedFile, skipped_by_name
from codemoor.repo.git import git
from codemoor.repo.history import History
from codemoor.syntax.languages import is_program

if TYPE_CHECKING:
    from codemoor.code.corpus import Corpus

_PARSED_FILES, _SINGLE_READS = 5, 60
_MEMBER = re.compile(r"^\s+([A-Z][A-Z\d_]+) ?(?::[^=]+)?= ")
_skipped_by_name = lru_cache(maxsize=50_000)(skipped_by_name)


def versions_at(commit: str, now: CodeIndex, names: Collection[str]) -> Versions:
    """`names` are those that will be asked for, so that git looks for all of them at once."""
    history = _PastHistory(now.checkout, commit)
    versions = Versions(_PastIndex(now, history, names))
    versions.history = history
    return versions


def grep(checkout: Checkout, commit: str, paths: Iterable[str], *search: str) -> list[tuple[str, int, str]]:
    """The lines of that commit that match, each with its path and its number, in files of the same kinds as these."""
    kinds = sorted({f"*{posixpath.splitext(path)[1] or posixpath.basename(path)}" for path in paths})
    options = ("-I", "-z", "-n", "--no-color", "--no-column", "--no-textconv")
    found = (git(checkout.root, "grep", *options, *search, commit, "--", *kinds) or "") if kinds else ""
    lines = (line.removeprefix(f"{commit}:").split("\0", 2) for line in found.split("\n"))
    return [(line[0], int(line[1]), line[2]) for line in lines if len(line) == 3]


class _PastHistory(History):
    def __init__(self, checkout: Checkout, commit: str) -> None:
        super().__init__(checkout)
        self.commit = commit
        self._head = Head(commit, None)


class _PastFiles:
    """Stands in for a `FileList`. What may not be read today is not read in the past either."""

    def __init__(self, now: FileList, history: _PastHistory) -> None:
        self._now = now
        self._history = history
        self._texts: dict[str, str] = {}
        self._reads = count()
        tree = history.tree(history.commit) or {}
        self.files = {path: ListedFile(None, blob, self._skipped(path)) for path, blob in tree.items()}
        self._folders: set[str] = set()
        for path in tree:
            while path and (path := posixpath.dirname(path)) not in self._folders:
                self._folders.add(path)

    def has(self, path: str) -> bool:
        return path in self.files or path in self._folders

    def is_as_now(self, path: str) -> bool:
        return path in self.files and path in self._now.files and self.files[path].blob == self._now.files[path].blob

    def read(self, path: str) -> FileContent:
        file = self.files.get(path)
        if file is None or file.skipped:
            return FileContent(skipped="unread")
        if self.is_as_now(path):
            return self._now.read(path)
        if next(self._reads) == _SINGLE_READS:
            # Whoever reads this many goes through them all, and one git process is then far quicker.
            self.texts([one.blob for name, one in self.files.items() if not (one.skipped or self.is_as_now(name))])
        return FileContent(self.texts([file.blob]).get(file.blob, ""), file.blob)

    def texts(self, blobs: list[str]) -> dict[str, str]:
        self._texts |= self._history.texts(blob for blob in blobs if blob not in self._texts)
        return self._texts

    def _skipped(self, path: str) -> str | None:
        if file := self._now.files.get(path):
            return file.skipped
        return "ignored" if is_on_disk(self._now.checkout, path) else _skipped_by_name(path)


class _PastDerived:
    """Stands in for a `Derived`, and shares its cache."""

    def __init__(self, now: Derived[Any], files: _PastFiles) -> None:
        self._now = now
        self._files = files
        self._known: dict[str, Any] = {}
        self.of_blobs = now.of_blobs

    def get(self, path: str) -> Any:
        return self.get_many([path]).get(path)

    def get_many(self, paths: Iterable[str]) -> dict[str, Any]:
        blobs = {path: file.blob for path in paths if (file := self._files.files.get(path)) and not file.skipped}
        if missing := {path: blob for path, blob in blobs.items() if path not in self._known}:
            self._known |= self.of_blobs(missing, self._files.texts)
        return {path: self._known[path] for path in blobs if path in self._known}


class _PastIndex(CodeIndex):
    """It parses only the files that are asked for, and those that may define a name which is."""

    def __init__(self, now: CodeIndex, history: _PastHistory, names: Collection[str]) -> None:
        self._now = now
        self._commit = history.commit
        self._files = _PastFiles(now.listing, history)
        parts = [re.split(r"\.|::|#", name)[-2:] for name in names]
        self._owners = {pair[1]: pair[0] for pair in parts if len(pair) == 2}
        words = {name for pair in parts for name in pair if re.fullmatch(r"\w{3,100}", name)}
        self._unknown = sorted(name for name in words if not now.named(name))
        self.checkout, self.notices, self.cache, self.generation = now.checkout, now.notices, now.cache, 0
        self.deadline = Deadline()
        self.listing = cast(FileList, self._files)
        self.outlines = cast(Derived[Any], _PastDerived(now.outlines, self._files))

    def corpus_with(self, name: str) -> "Corpus":
        """Today's, which still tells where to look for a word."""
        return self._now.corpus_with(name)

    def derived(self, stage: str, function: Callable[[str, str], Any]) -> Derived[Any]:
        return cast(Derived[Any], _PastDerived(self._now.derived(stage, function), self._files))

    def named(self, name: str) -> list[Located]:
        """From the files that define it or its owner today, and those that seem to have defined it."""
        today = self._now.named(name)
        if len({one.path for one in today}) > _PARSED_FILES:
            return today  # Too common to mean one thing, then as now.
        owners = self._now.named(self._owners[name])[:_PARSED_FILES] if name in self._owners else []
        paths = {one.path for one in (*today, *owners)}
        if name in self._unknown:
            paths.update(self._holders.get(name, [])[:_PARSED_FILES])
        return self._defined(name, sorted(paths))

    def _defined(self, name: str, paths: list[str]) -> list[Located]:
        outlines = self.outlines.get_many(paths)
        return [Located(path, one) for path, outline in outlines.items() for one in outline.symbols if one.name == name]

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """For the names that nothing has today, the files that seem to have defined them."""
        holders: dict[str, list[str]] = {}
        programs = (path for path in self._files.files if is_program(path) and not self._files.is_as_now(path))
        for path, _, text in grep(self.checkout, self._commit, programs, "-F", "-w", "-e", "\n".join(self._unknown)):
            code = text[:300].rstrip()
            for name in (*map("".join, DEFINITION.findall(code)), *_MEMBER.findall(code)):
                if not self._files.is_as_now(path) and path not in holders.setdefault(name, []):
                    holders[name].append(path)
        return holders
