"""A checkout's notes as hooks get at them: from the cache, for as long as no folder of notes has changed."""

from __future__ import annotations

import os
import time
from array import array
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core.cache import POOLED, Cache
from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.core.freshness import Signature, signature, unchanged
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.hooks.block import ShownNote, as_data
from codemoor.hooks.rules import Conditions, Rule
from codemoor.notes.followed import AnchorPlace, FollowedAnchors, places_of
from codemoor.repo.checkout import SHARED_FOLDER, Checkout, has_shared_folder
from codemoor.repo.identity import folder_id_of

if TYPE_CHECKING:
    from codemoor.anchors.records import AnchorState, Stamp, Trail
    from codemoor.evidence.records import Assessment, Claim
    from codemoor.hooks.disk import DiskView
    from codemoor.hooks.edits import ChangedLines
    from codemoor.notes.model import Note
    from codemoor.notes.store.folder import Entry
    from codemoor.notes.store.store import NoteStore

_TITLE_CHARACTERS, _TEXT_CHARACTERS = 100, 400
_CONFIRMED = "user_confirmed"


class _CachedNote(NamedTuple):
    signature: Signature
    """Of its file."""
    shown: ShownNote
    claim: Claim


class _Catalogue(NamedTuple):
    """The current notes that are bound to code. It holds no note's text, which `forget` could not erase from here."""

    sources: dict[str, Signature]
    """The folders and settings that it was made from."""
    files: dict[str, str]
    """By note, like the places."""
    places: dict[str, list[AnchorPlace]]
    last_save: float = 0
    folder_id: str = ""
    """Of the checkout, since another project may take its place."""
    version: int = 0
    rules: tuple[str, ...] = ()


class CachedNotes:
    def __init__(self, checkout: Checkout, config: Config, open_store: Callable[[], NoteStore]) -> None:
        self.checkout = checkout
        self.opened: list[str] = []
        """The files that the agent reads or edits. Code that has left its own file is looked for there."""
        self._config = config
        self._open_store = open_store
        self._cache = Cache(config.notes_cache, Notices())
        self._notes_space, self._catalogue_space = f"hook notes:{cache_version()}", f"catalogue:{cache_version()}"
        self._rules_space = f"hook rules:{cache_version()}:{checkout.root.as_uri()}"
        self._watches_space = f"{POOLED}watches:{cache_version()}"
        self._followed = FollowedAnchors(self._cache, checkout.root)
        self._notes: dict[str, _CachedNote] = {}
        self._trails: dict[Stamp, Trail] = {}
        self._assessments: dict[tuple[str, DiskView], Assessment] = {}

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
    def rules(self) -> list[Rule]:
        ids = self._catalogue.rules
        known: dict[str, Rule] = self._cache.get_many(self._rules_space, ids) if ids else {}
        if len(known) < len(ids) or not all(unchanged(rule.file, rule.signature) for rule in known.values()):
            known = self._current_rules
        return list(known.values())

    @cached_property
    def _current_rules(self) -> dict[str, Rule]:
        entries = {one.note.id: one for one in self.current if one.note.triggers or one.note.source == _CONFIRMED}
        known = self._cache.get_many(self._rules_space, entries)
        rules = {note_id: _as_rule(entry, known.get(note_id), self.store) for note_id, entry in entries.items()}
        self._cache.put(self._rules_space, {one: rule for one, rule in rules.items() if rule != known.get(one)})
        return rules

    @cached_property
    def view(self) -> DiskView:
        from codemoor.hooks.disk import DiskView

        return DiskView(self.checkout, self._cache, self._trails, self.opened)

    def renew(self) -> None:
        """Also notices a file that was edited in place, which leaves its folder as it was."""
        self._catalogue = self._rebuilt

    def renew_if_edited(self, store: NoteStore) -> None:
        """For a hook that has the refreshed store anyway."""
        if self._catalogue.version != _version_of(store):
            self.renew()

    def close(self) -> None:
        self._cache.close()

    def assessment(self, note_id: str, view: DiskView | None = None) -> Assessment:
        """By the rules that tools use, and with what the last follow found. `view` may show another version."""
        from codemoor.evidence.assess import assess

        view = view or self.view
        if (note_id, view) not in self._assessments:
            self._assessments[note_id, view] = assess(self._claim(note_id), view, view.judge)
        return self._assessments[note_id, view]

    def near(self, note_ids: list[str], path: str, view: DiskView, change: ChangedLines | None = None) -> list[str]:
        """Those that the change may bear on; without one, all. They are assessed only where the cache cannot tell."""
        from codemoor.hooks.watches import FileWatches, watch_of
        from codemoor.syntax.languages import language_of

        if not (language_of(path) and (text := view.text(path))):
            return note_ids
        key, near = (self.checkout.root / path).as_uri(), []
        known: FileWatches = self._cache.get(self._watches_space, key) or FileWatches(array("I"), {})
        lines, carried = known.for_text(text, path)
        watches = {note_id: watch for note_id, watch in carried.items() if note_id in self.places}
        for note_id in note_ids:
            watch, basis = watches.get(note_id), self._basis(note_id, path, view)
            if watch and watch.basis != basis:
                watch = None
            if watch and change and not watch.is_near(change):
                continue
            if watch and watch.assessment:
                self._assessments[note_id, view] = watch.assessment
            else:
                watch = watch_of(self._claim(note_id), self.assessment(note_id, view), basis, path, view)
            watches[note_id] = watch
            if change is None or watch.is_near(change):
                near.append(note_id)
        if (lines, watches) != known:
            self._cache.put(self._watches_space, {key: FileWatches(lines, watches)})
        return near

    def doubts(self, note_id: str, view: DiskView | None = None) -> list[str]:
        """A digest of each change that makes the note changed or stale, or that waits to be followed."""
        from codemoor.anchors.records import is_alarm

        view, assessment = view or self.view, self.assessment(note_id, view)
        if not is_alarm(assessment.status):
            return [f"{state.ref} " for state in pending_states(assessment)]
        placed = [(one.path, one.after) for one in assessment.findings if one.path and one.after]
        doubts = [f"{path} {view.digest(path, lines)}" for path, lines in placed]
        doubts += [f"{one.stamp.id} {one.stamp.lines}" for one in assessment.findings if not one.after]
        for state, _, _ in assessment.anchors:
            if state.status == "stale" or (state.status == "changed" and not placed):
                doubts.append(f"{state.ref} {view.hash_of(state)}")
        return doubts

    def shown(self, note_id: str, label: str = "", view: DiskView | None = None) -> ShownNote:
        note = self._note(note_id)
        shown = note.shown if note else _as_shown(self.store.entries[note_id])
        return shown._replace(label=label, warning=_warning(self.assessment(note_id, view)))

    def _basis(self, note_id: str, path: str, view: DiskView) -> object:
        note, others = self._note(note_id), {other for other, _, _ in self.places[note_id]} - {path}
        files = {other: view.exists(other) and view.blob(other) for other in (*others, *self.opened) if other != path}
        return (note and note.signature) or time.time(), self._followed.of_note(note_id), files

    def _claim(self, note_id: str) -> Claim:
        from codemoor.evidence.records import Claim

        note = self._note(note_id)
        if note is None:
            return Claim("", ())
        late_anchors, trails, constants = self._followed.of_note(note_id)
        self._trails.update(trails)
        anchors = (one if one.stamps else late_anchors.get(one.ref, one) for one in note.claim.anchors)
        return note.claim._replace(anchors=tuple(anchors), constants=constants)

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
        bound = (one for one in self.current if one.note.anchors or one.note.evidence)
        anchored = {one.note.id: one for one in bound if not store.is_global(one.note)}
        known, changed = self._cache.get_many(self._notes_space, anchored), {}
        for note_id, entry in anchored.items():
            if not (entry.signature and note_id in known and known[note_id].signature == entry.signature):
                changed[note_id] = _CachedNote(entry.signature, _as_shown(entry), _masked_claim(entry))
        self._cache.put(self._notes_space, changed)
        self._notes.update(known | changed)
        catalogue = _Catalogue(
            sources=sources,
            files={note_id: entry.file for note_id, entry in anchored.items()},
            places={note_id: _places(entry) for note_id, entry in anchored.items()},
            last_save=max((entry.created for entry in store.entries.values() if not entry.is_shared), default=0),
            version=_version_of(store),
            folder_id=store.identity.folder_id,
            rules=tuple(self._current_rules),
        )
        if not store.identity.failure:
            self._cache.put(self._catalogue_space, {self.checkout.root.as_uri(): catalogue})
        return catalogue

    @cached_property
    def _loaded(self) -> tuple[NoteStore, dict[str, Signature]]:
        """The store, and the signatures of all that decides which notes it has."""
        from codemoor.notes.store.folder import folders_in
        from codemoor.notes.store.own_triggers import RECEIPTS_FOLDER
        from codemoor.notes.store.sources import nested_repositories
        from codemoor.notes.store.workspaces import GLOBAL_FOLDER, WORKSPACE_FILE

        memories = self._config.memories_dir
        folders = [*(memories.iterdir() if memories.is_dir() else ())]
        settings = [self._config.file, (self.checkout.common_dir or self.checkout.root / ".git") / "config"]
        receipts = self._config.state_dir / RECEIPTS_FOLDER
        watched = [memories, receipts, *settings, *(folder / WORKSPACE_FILE for folder in folders)]
        watched += [self.checkout.root / name / SHARED_FOLDER for name in ("", *nested_repositories(self.checkout))]
        inner = {folder: list(map(Path, folders_in(folder))) for folder in folders}
        # Taken before reading, so that a save in between is noticed next time.
        before: dict[Path, Signature] = {path: signature(str(path)) for path in chain(watched, *inner.values())}
        store = self._open_store()
        store.refresh()
        for folder in (memories / GLOBAL_FOLDER, *(one.folder for one in store.searched_workspaces())):
            watched += inner.get(folder, ())
        return store, {str(path): before[path] for path in watched}


def pending_states(assessment: Assessment) -> list[AnchorState]:
    """Of the code whose file is not there, and which nothing has followed yet."""
    return [verdict.state for verdict in (*assessment.anchors, *assessment.evidence) if verdict.is_pending]


def _version_of(store: NoteStore) -> int:
    return hash(frozenset(entry.signature for entry in store.entries.values()))


def _places(entry: Entry) -> list[AnchorPlace]:
    anchors = *entry.note.anchors, *entry.note.evidence
    return [place for anchor in anchors for place in places_of(anchor.ref, anchor.stamps)]


def _masked_claim(entry: Entry) -> Claim:
    from codemoor.notes.claims import claim_of

    claim = claim_of(entry.note)
    return claim._replace(text=mask(claim.text))


def _warning(assessment: Assessment) -> str:
    from codemoor.anchors.records import STATUSES

    if label := STATUSES[assessment.status].label:
        return label
    if pending_states(assessment):
        return "file not found, not judged yet"
    if assessment.findings:
        return "code changed, rule in force"
    return "unchecked" if assessment.checked_by == "nothing" or assessment.status == "unknown" else ""


def _as_rule(entry: Entry, known: Rule | None, store: NoteStore) -> Rule:
    """`known` is what the cache has. Whose the rule is depends on more than its file, so that is decided anew."""
    note = entry.note
    if not (known and entry.signature and (known.file, known.signature) == (entry.file, entry.signature)):
        from codemoor.hooks.named import named_in
        from codemoor.notes.claims import is_rule

        named = Conditions()
        if note.source == _CONFIRMED:
            named = named_in(mask(f"{_own_title(note)}.\n{note.content}"), is_rule(note))
        known = Rule(entry.file, entry.signature, _as_shown(entry), named, Conditions.of(note.triggers))
    own = store.as_written_here(note) if note.source == _CONFIRMED else None
    given = store.own_triggers.of(own, store.is_global(note)) if own else []
    return known._replace(is_users=bool(own), stopping=Conditions.of([one for one in note.triggers if one in given]))


def _own_title(note: Note) -> str:
    """What the title adds to the text."""
    from codemoor.notes.model import title_heading
    from codemoor.notes.titles import repeats

    title = title_heading(note.title, note.content) or note.title
    return "" if repeats(title, note.content) else title


def _as_shown(entry: Entry) -> ShownNote:
    """The text is masked before it is cut and cached."""
    from codemoor.notes.store.merge import conflicting_versions

    note = entry.note
    title = shorten(mask(_own_title(note)), _TITLE_CHARACTERS)
    reasons = {"Why": note.rationale, "Cause": note.cause, "Fix": note.fix}
    parts = [
        f"{title}: {note.content}" if title else note.content,
        *(f"{label}: {reason}" for label, reason in reasons.items() if reason),
    ]
    if conflicting_versions(note):
        parts.insert(0, "[CONFLICTING EDITS: ask `remember`]")
    text = as_data(mask(" ".join(parts)), _TEXT_CHARACTERS)
    return ShownNote(note.id, text, note.importance, note.source == _CONFIRMED, entry.is_shared)
