"""A checkout's notes as hooks get at them: from the cache, for as long as no folder of notes has changed."""

from __future__ import annotations

import os
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.core.freshness import Signature, signature, unchanged
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.hooks.block import ShownNote, as_data
from codemoor.notes.followed import AnchorPlace, FollowedAnchors, places_of
from codemoor.repo.checkout import SHARED_FOLDER, Checkout, has_shared_folder
from codemoor.repo.identity import folder_id_of

if TYPE_CHECKING:
    from codemoor.anchors.records import Anchor, Stamp, Status, Trail
    from codemoor.hooks.disk import DiskView
    from codemoor.notes.store.folder import Entry
    from codemoor.notes.store.store import NoteStore

_TITLE_CHARACTERS, _TEXT_CHARACTERS = 100, 400


class _CachedNote(NamedTuple):
    signature: Signature
    """Of its file."""
    shown: ShownNote
    anchors: tuple[Anchor, ...]


class _Catalogue(NamedTuple):
    """The current notes that have anchors. It holds no note's text, which `forget` could not erase from here."""

    sources: dict[str, Signature]
    """The folders and settings that it was made from."""
    files: dict[str, str]
    """By note, like the places."""
    places: dict[str, list[AnchorPlace]]
    last_save: float = 0
    folder_id: str = ""
    """Of the checkout, since another project may take its place."""


class CachedNotes:
    def __init__(self, checkout: Checkout, config: Config) -> None:
        self.checkout = checkout
        self.opened: list[str] = []
        """The files that the agent reads or edits. Code that has left its own file is looked for there."""
        self._config = config
        self._cache = Cache(config.notes_cache, Notices())
        self._notes_space, self._catalogue_space = f"hook notes:{cache_version()}", f"catalogue:{cache_version()}"
        self._followed = FollowedAnchors(self._cache, checkout.root)
        self._notes: dict[str, _CachedNote] = {}
        self._trails: dict[Stamp, Trail] = {}

    @property
    def may_have_notes(self) -> bool:
        return os.path.isdir(self._config.memories_dir) or has_shared_folder(self.checkout.root)

    @property
    def store(self) -> NoteStore:
        """Every note as it is now. This is the slow way."""
        return self._loaded[0]

    @cached_property
    def current(self) -> list[Entry]:
        return [entry for entry in self.store.entries.values() if not self.store.is_history(entry.note)]

    @property
    def last_save(self) -> float:
        return self._catalogue.last_save

    @cached_property
    def places(self) -> dict[str, list[AnchorPlace]]:
        """By note, where its stamps and the last follow say that its code is or was."""
        places = dict(self._catalogue.places)
        if places:
            for note_id, followed in self._followed.places.items():
                if note_id in places:
                    places[note_id] = [*places[note_id], *followed]
        return places

    @cached_property
    def view(self) -> DiskView:
        from codemoor.hooks.disk import DiskView

        return DiskView(self.checkout, self._cache, self._trails, self.opened)

    def renew(self) -> None:
        """Also notices a file that was edited in place, which leaves its folder as it was."""
        self._catalogue = self._rebuilt

    def on_names(self, names: set[str]) -> set[str]:
        """The ids of the notes on symbols with any of those bare names."""
        return {note_id for note_id, places in self.places.items() for _, _, name in places if name in names}

    def anchors_of(self, note_id: str) -> list[Anchor]:
        """With what the last follow found, ready to be judged by `view`."""
        note = self._note(note_id)
        if note is None:
            return []
        late_anchors, trails = self._followed.of_note(note_id)
        self._trails.update(trails)
        return [anchor if anchor.stamps else late_anchors.get(anchor.ref, anchor) for anchor in note.anchors]

    def status_of(self, note_id: str) -> Status:
        from codemoor.anchors.records import overall_status

        anchors = self.anchors_of(note_id)
        return overall_status(anchors, [self.view.judge(anchor).state for anchor in anchors])

    def shown(self, note_id: str, label: str = "", status: Status | None = None) -> ShownNote:
        """With the status of the whole note, unless that of one anchor is given."""
        note = self._note(note_id)
        shown = note.shown if note else _as_shown(self.store.entries[note_id])
        return shown._replace(label=label, status=status or self.status_of(note_id))

    def _note(self, note_id: str) -> _CachedNote | None:
        """None for a note without anchors, or one that is no longer current."""
        if note_id not in self._notes and (file := self._catalogue.files.get(note_id)):
            known: _CachedNote | None = self._cache.get(self._notes_space, note_id)
            if known and unchanged(file, known.signature):
                self._notes[note_id] = known
            else:
                self.renew()
        return self._notes.get(note_id)

    @cached_property
    def _catalogue(self) -> _Catalogue:
        if not self.may_have_notes:
            return _Catalogue({}, {}, {})
        known: _Catalogue | None = self._cache.get(self._catalogue_space, self.checkout.root.as_uri())
        if known is None or known.folder_id != folder_id_of(self.checkout):
            return self._rebuilt
        is_of_this_store = str(self._config.memories_dir) in known.sources
        is_fresh = is_of_this_store and all(unchanged(*source) for source in known.sources.items())
        return known if is_fresh else self._rebuilt

    @cached_property
    def _rebuilt(self) -> _Catalogue:
        store, sources = self._loaded
        anchored = {one.note.id: one for one in self.current if one.note.anchors and not store.is_global(one.note)}
        known, changed = self._cache.get_many(self._notes_space, anchored), {}
        for note_id, entry in anchored.items():
            if not (entry.signature and note_id in known and known[note_id].signature == entry.signature):
                changed[note_id] = _CachedNote(entry.signature, _as_shown(entry), entry.note.anchors)
        self._cache.put(self._notes_space, changed)
        self._notes.update(known | changed)
        catalogue = _Catalogue(
            sources=sources,
            files={note_id: entry.file for note_id, entry in anchored.items()},
            places={note_id: _places(entry) for note_id, entry in anchored.items()},
            last_save=max((entry.created for entry in store.entries.values() if not entry.is_shared), default=0),
            folder_id=store.identity.folder_id,
        )
        if not store.identity.failure:
            self._cache.put(self._catalogue_space, {self.checkout.root.as_uri(): catalogue})
        return catalogue

    @cached_property
    def _loaded(self) -> tuple[NoteStore, dict[str, Signature]]:
        """The store, and the signatures of all that decides which notes it has."""
        from codemoor.notes.store.folder import folders_in
        from codemoor.notes.store.sources import nested_repositories
        from codemoor.notes.store.store import NoteStore
        from codemoor.notes.store.workspaces import GLOBAL_FOLDER, WORKSPACE_FILE
        from codemoor.repo.identity import Identity

        memories = self._config.memories_dir
        folders = [*(memories.iterdir() if memories.is_dir() else ())]
        settings = [self._config.file, (self.checkout.common_dir or self.checkout.root / ".git") / "config"]
        watched = [memories, *settings, *(folder / WORKSPACE_FILE for folder in folders)]
        watched += [self.checkout.root / name / SHARED_FOLDER for name in ("", *nested_repositories(self.checkout))]
        inner = {folder: list(map(Path, folders_in(folder))) for folder in folders}
        # Taken before reading, so that a save in between is noticed next time.
        before: dict[Path, Signature] = {path: signature(str(path)) for path in chain(watched, *inner.values())}
        store = NoteStore(Identity(self.checkout), self._config, Notices())
        store.refresh()
        for folder in (memories / GLOBAL_FOLDER, *(one.folder for one in store.searched_workspaces())):
            watched += inner.get(folder, ())
        return store, {str(path): before[path] for path in watched}


def _places(entry: Entry) -> list[AnchorPlace]:
    return [place for anchor in entry.note.anchors for place in places_of(anchor.ref, anchor.stamps)]


def _as_shown(entry: Entry) -> ShownNote:
    """The text is masked before it is cut and cached."""
    from codemoor.notes.store.merge import conflicting_versions

    note = entry.note
    title = "" if note.text.startswith(note.content) else f"{shorten(mask(note.title), _TITLE_CHARACTERS)}: "
    reasons = {"Why": note.rationale, "Cause": note.cause, "Fix": note.fix}
    parts = [title + note.content, *(f"{label}: {reason}" for label, reason in reasons.items() if reason)]
    if conflicting_versions(note):
        parts.insert(0, "[CONFLICTING EDITS: ask `remember`]")
    text = as_data(mask(" ".join(parts)), _TEXT_CHARACTERS)
    return ShownNote(note.id, text, note.importance, note.source == "user_confirmed", entry.is_shared)
