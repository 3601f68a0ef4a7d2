"""One folder of notes, kept in step with the disk. Parsed files are cached, to spare the next process that work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.errors import Notices, StorageError
from codemoor.core.freshness import MISSING, Signature, Watcher, signature
from codemoor.core.installation import cache_version
from codemoor.notes.model import Note
from codemoor.notes.store.fields import keywords_of
from codemoor.notes.store.format import read_note
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.shared import read_shared
from codemoor.notes.store.sources import FolderScope, from_outside
from codemoor.retrieval.words import Bags, pack, terms, text_key

_FILES_WORTH_PROGRESS = 500
# A hook that runs out of time leaves what it has read to the next one.
_CACHED_AT_ONCE = 100


class Entry(NamedTuple):
    """A note's file as it was read, with what a search needs of it."""

    note: Note
    file: str
    signature: Signature
    bags: Bags
    vector_key: int
    created: float
    timeline_key: int
    """The same for the notes of one workspace, session and author."""
    is_shared: bool
    folder: str = ""
    """The folder of notes that holds the file, perhaps in a subfolder."""


class NoteFolder:
    def __init__(self, path: Path, scope: FolderScope, cache: Cache, notices: Notices) -> None:
        self.path = path
        self.scope = scope
        self.is_shared = scope.kind == "shared"
        self.is_overfull = False
        self.entries: dict[str, Entry] = {}
        self.problems: dict[str, str] = {}
        """What is wrong with each file that cannot be read."""
        self._prefix = os.path.join(path, "")
        self._cache = cache
        self._notices = notices
        self._space = f"notes:{cache_version()}:{text_key(self._prefix + scope.nested)}"
        self._watcher = Watcher(str(path))
        self._started = False

    def refresh(self) -> tuple[list[Entry], list[Entry]]:
        """The entries that went and those that came since the last call. An edited file is in both."""
        cached: dict[str, Entry] = {} if self._started else self._cache.news(self._space)
        files = self._maybe_changed(cached)
        self._started = True
        went, came, unseen, gone = [], [], {}, []
        for done, file in enumerate(sorted(files)):
            now = MISSING if self.is_overfull else signature(file)
            known = self.entries.get(file) or cached.get(file)
            entry = known if known and now and known.signature == now else self._read(file, now)
            if entry is not known:
                if entry:
                    unseen[file] = entry
                else:
                    gone.append(file)
                if len(unseen) == _CACHED_AT_ONCE:
                    self._cache.put(self._space, unseen)
                    unseen = {}
                if len(files) > _FILES_WORTH_PROGRESS:
                    self._notices.progress("Reading notes", done + 1, len(files))
            if entry and not self.scope.shows(entry.note):
                entry = None
            held = self.entries.get(file)
            if held and entry and held.note == entry.note:
                self.entries[file] = entry  # Only its signature is new.
                continue
            if held:
                went.append(self.entries.pop(file))
            if entry:
                self.entries[file] = entry
                came.append(entry)
        self._cache.put(self._space, unseen)
        self._cache.delete(self._space, gone)
        return went, came

    def read(self, file: Path) -> tuple[Note, str]:
        """Raises Unreadable."""
        if not self.is_shared:
            return read_note(file, guess=True)
        if file.parent != self.path:
            raise Unreadable(f"a shared note must lie directly in {self.path}")
        return read_shared(file)

    def close(self) -> None:
        self._watcher.close()

    def _maybe_changed(self, cached: Iterable[str]) -> set[str]:
        events = self._watcher.events()
        # Any change to a shared folder may take it over the limit, or back under it.
        if events is not None and not any(event.is_folder or self.is_shared for event in events):
            changed = (os.path.join(self.path, event.folder, event.name) for event in events if _is_note(event.name))
            return {*changed, *self.problems}
        listed = []
        for folder in folders_in(self.path):
            self._watcher.watch(folder[len(self._prefix) :])
            listed += _files_directly_in(folder)
        self.is_overfull = self.is_shared and len(listed) > limits.SHARED_FILES
        return {*(() if self.is_overfull else listed), *self.entries, *cached, *self.problems}

    def _read(self, file: str, now: Signature) -> Entry | None:
        self.problems.pop(file, None)
        if now == MISSING:
            return None
        try:
            return self.entry(self.read(Path(file))[0], file, now)
        except Unreadable as problem:
            if os.path.lexists(file):
                self.problems[file] = str(problem)
            return None

    def entry(self, stored: Note, file: str, now: Signature) -> Entry:
        note = from_outside(stored, self.scope.nested)
        said = list(terms(note.text))
        bags = pack([[*said, *set(terms(" ".join(keywords_of(note)))).difference(said)]])
        timeline_key = text_key(f"{self._prefix}\0{note.session}\0{note.author}")
        created = note.created_at.timestamp()
        return Entry(note, file, now, bags, text_key(note.text), created, timeline_key, self.is_shared, str(self.path))


def note_files_in(folder: Path) -> list[str]:
    return [file for inner in folders_in(folder) for file in _files_directly_in(inner)]


def folders_in(folder: Path | str, depth: int = limits.EXPORT_DEPTH - 2) -> Iterator[str]:
    """The folder and its subfolders, as far as an export reaches: none that is hidden or a link."""
    yield str(folder)
    inner = []
    with suppress(OSError), os.scandir(folder) as entries:
        inner = [one.path for one in entries if one.is_dir(follow_symlinks=False) and not one.name.startswith(".")]
    for path in sorted(inner) if depth else ():
        yield from folders_in(path, depth - 1)


def _files_directly_in(folder: str) -> list[str]:
    prefix = os.path.join(folder, "")
    try:
        return [prefix + name for name in os.listdir(folder) if _is_note(name)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StorageError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from error


def _is_note(name: str) -> bool:
    return (
        name.lower().endswith(".md") and not name.startswith(".") and name.lower() != "readme.md" and name.isprintable()
    )
