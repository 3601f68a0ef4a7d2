"""The memories that one project sees: its workspace's, those shared in its checkout, and the user's global ones."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.storage import delete_drafts, delete_durably, locked, write_durably
from codemoor.core.text import shorten
from codemoor.notes.backup.export import SafetyExport, record_deletions, take_safety_export
from codemoor.notes.derived import has_new_text
from codemoor.notes.model import CONSOLIDATES, Link, Note, whole_id
from codemoor.notes.store.captures import purge
from codemoor.notes.store.copies import copy_sets, fold_copies, merged_copies, report_problems
from codemoor.notes.store.folder import Entry, NoteFolder
from codemoor.notes.store.format import format_note, rewrite_note, skipped_warning, write_back
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import with_change_recorded, with_lineage
from codemoor.notes.store.own_triggers import OwnTriggers
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.shared import can_follow, check_edit, public
from codemoor.notes.store.sources import FolderFinder, FolderScope, from_inside, from_outside
from codemoor.repo.identity import Identity


class NoteStore:
    """Call `refresh` once for each reply, to see what others have written. Its own writes show at once."""

    def __init__(
        self,
        identity: Identity,
        config: Config,
        notices: Notices,
        everywhere: bool = False,
        with_messages: bool = False,
    ) -> None:
        self.identity = identity
        self.config = config
        self.notices = notices
        self.cache = Cache(config.notes_cache, notices)
        self._finder = FolderFinder(identity, config, notices, everywhere, with_messages)
        self.workspaces = self._finder.workspaces
        self.own_triggers = OwnTriggers(identity, config)
        self.entries: dict[str, Entry] = {}
        """For each id, the file that is shown."""
        self.anchored: dict[str, Entry] = {}
        """Those of the entries that are bound to code, or may be about to be."""
        self.generation = 0
        """Goes up whenever a note comes, goes or changes."""
        self.removals = 0
        """Goes up whenever one goes or changes. Until then, `entries` only grows at its end."""
        self._folders: dict[Path, NoteFolder] = {}
        self._copies: dict[str, dict[str, Entry]] = {}
        self._duplicated: set[str] = set()
        """The ids that several files have."""
        self._merged: dict[str, Entry] = {}
        """What the conflict copies of an id will say once they are folded."""
        self._links = LinkGraph(self.is_shared)

    def refresh(self) -> None:
        if self._finder.with_messages:
            purge(self.config, self.cache, self.config.capture_days)
        wanted = self._finder.current()
        for path, folder in list(self._folders.items()):
            if path not in wanted or not wanted[path].reads_like(folder.scope):
                self._folders.pop(path).close()
                self._apply(list(folder.entries.values()), [])
        for path, scope in wanted.items():
            if path not in self._folders:
                self._folders[path] = NoteFolder(path, scope, self.cache, self.notices)
            self._folders[path].scope = scope
            self._apply(*self._folders[path].refresh())
        duplicates = [
            (self.entries[one], self.own_copy(one), self._copies[one].values()) for one in sorted(self._duplicated)
        ]
        report_problems(self._folders.values(), duplicates, self.config, self.notices)

    def note(self, written_id: str) -> Note:
        note_id = whole_id(written_id, self.entries)
        if entry := self.entries.get(note_id):
            return entry.note
        for folder in self._folders.values():
            for file, problem in folder.problems.items():
                if Path(file).stem == note_id:
                    raise InputError(skipped_warning(file, problem))
        raise InputError(
            f"No memory here has the id {shorten(written_id, 40)!r}. Take the id from a reply of remember; "
            "a note that is just in a team's database needs its workspace joined."
        )

    def is_global(self, note: Note) -> bool:
        return note.id in self.entries and self.entries[note.id].folder == str(self._finder.global_folder)

    def is_foreign(self, note: Note) -> bool:
        """True for a note of another project."""
        return self._finder.everywhere and self.scope_of(self.entries[note.id]).is_foreign

    def is_shared(self, note_id: str) -> bool:
        """True when what is shown under that id comes from the repository."""
        return note_id in self.entries and self.entries[note_id].is_shared

    def own_copy(self, note_id: str) -> Entry | None:
        """The newest private file of that id, merged with its conflict copies."""
        return self._merged.get(note_id) or max(self._private_copies(note_id), key=_recency, default=None)

    def as_written_here(self, note: Note) -> Note | None:
        """The private version of a note. None when it has none, or when the repository's file says something else."""
        own = self.own_copy(note.id)
        return own.note if own and (own.note.text, own.note.source) == (note.text, note.source) else None

    def copies(self, note_id: str) -> list[Entry]:
        """Every file of that id, shared or private."""
        return list(self._copies.get(note_id, {}).values())

    def unreadable(self) -> list[str]:
        """The files, and the overfull folders, whose notes are left out."""
        folders = self._folders.values()
        files = [file for folder in folders for file in folder.problems]
        return files + [str(folder.path) for folder in folders if folder.is_overfull]

    def scope_of(self, entry: Entry) -> FolderScope:
        return self._folders[Path(entry.folder)].scope

    def workspace_of(self, note: Note) -> Workspace | None:
        """None for a global note. One that is only proposed is this project's."""
        if note.id not in self.entries:
            return self.workspaces.readable()[0]
        return self.scope_of(self.entries[note.id]).workspace

    def searched_workspaces(self) -> list[Workspace]:
        scopes = (folder.scope for folder in self._folders.values())
        return [one.workspace for one in scopes if one.kind == "workspace" and one.workspace]

    def is_history(self, note: Note) -> bool:
        """A superseded or consolidated note can still be recalled, but raises no alarm."""
        return bool(self._links.incoming(note.id) and (self.parents(note) or self.successors(note)))

    def parents(self, note: Note) -> list[str]:
        """The ids of the notes that consolidated this one."""
        return self._links.holders(note.id, CONSOLIDATES)

    def links(self, note: Note) -> list[Link]:
        """Those that count, to notes that exist. A shared note also has those of its author's own copy."""
        links = self._links.outgoing(note.id) if self.is_shared(note.id) else note.links
        return [link for link in links if link.target_id in self.entries]

    def incoming(self, note: Note) -> list[Link]:
        """The links to this note, each with the id of the note that holds it."""
        return self._links.incoming(note.id)

    def successors(self, note: Note) -> list[Note]:
        return [self.entries[one].note for one in self._links.successors(note.id)]

    def add(self, note: Note, is_global: bool) -> None:
        self.add_all([note], is_global)

    def add_all(self, notes: Iterable[Note], is_global: bool) -> None:
        for note in notes:
            folder, stored = self._finder.place_for(note, is_global)
            write_durably(folder / f"{note.id}.md", format_note(with_lineage(stored)))
        self.refresh()

    def update(self, note_id: str, change: Callable[[Note], Note]) -> Note:
        """Applies the change to the file as it is now, so that nothing written meanwhile is lost."""
        copies = self._private_copies(note_id)
        if len(copies) > 1:
            fold_copies([_by_file(copies)], (), self.config, self.notices)
            self.refresh()
        entry = self.entries[note_id]
        file, nested = Path(entry.file), self.scope_of(entry).nested
        with locked(self.config.notes_lock):
            before, after = self._rewrite(entry, change)
            if entry.is_shared and after != before:
                self.notices.warn(f"Changed {file}. Commit it, so that your colleagues get the change.")
                if own := self.own_copy(note_id):
                    self._update_own_copy(own, change, file.parents[2], before, after)
        self.refresh()
        return from_outside(after, nested)

    def fold_copies(self) -> None:
        notes = [_by_file(self._private_copies(note_id)) for note_id in sorted(self._duplicated)]
        folders = [path for path, folder in self._folders.items() if not folder.is_shared]
        fold_copies(notes, folders, self.config, self.notices)
        self.refresh()

    def delete(self, note_ids: list[str], in_bulk: bool) -> SafetyExport | None:
        shared = [self.entries[note_id] for note_id in note_ids if self.is_shared(note_id)]
        private = [entry for note_id in note_ids for entry in self._private_copies(note_id)]
        entries = [*shared, *private]
        safety = None
        cached = [*entries, *filter(None, map(self._merged.get, note_ids))]
        for entry in private:
            self.scope_of(entry).check_is_own(entry.note)
        with locked(self.config.notes_lock):
            if in_bulk and entries:
                safety = take_safety_export("forget", self.config, self.notices, _files(private), _files(shared))
            delete_drafts(_files(entries))
            for file in _files(entries):
                delete_durably(file)
            record_deletions(note_ids, self.config)
        self.refresh()
        self.cache.erase([key for entry in cached for key in (entry.file, entry.vector_key, entry.note.id)])
        return safety

    def close(self) -> None:
        for folder in self._folders.values():
            folder.close()
        self.cache.close()

    def _private_copies(self, note_id: str) -> list[Entry]:
        return [entry for entry in self.copies(note_id) if not entry.is_shared]

    def _rewrite(self, entry: Entry, change: Callable[[Note], Note]) -> tuple[Note, Note]:
        """The note before and after, as its own repository sees it. Call it under the lock."""
        file, folder = Path(entry.file), self._folders[Path(entry.folder)]
        try:
            before, text = folder.read(file)
        except Unreadable as problem:
            raise StorageError(skipped_warning(file, problem)) from problem
        after = from_inside(change(from_outside(before, folder.scope.nested)), folder.scope.nested)
        if folder.is_shared:
            after = public(after, file.parents[2])
            check_edit(before, after)
        if (after.text, after.tags) != (before.text, before.tags):
            folder.scope.check_is_own(before)
        if after != before:
            if not folder.is_shared:
                after = with_change_recorded(after, before, text)
                self.own_triggers.carry_over(*(from_outside(one, folder.scope.nested) for one in (before, after)))
            after = after._replace(revision=before.revision + 1, updated_at=datetime.now(UTC))
            write_back(file, rewrite_note(text, before, after))
        return before, after

    def _update_own_copy(
        self, own: Entry, change: Callable[[Note], Note], root: Path, before: Note, after: Note
    ) -> None:
        """Makes the change of a shared note in its author's copy too, unless the two have grown apart."""

        def followed(stored: Note) -> Note:
            as_shared = public(from_inside(stored, self.scope_of(own).nested), root)
            if can_follow(as_shared, before, after) or change(stored) == stored:
                return change(stored)
            self.notices.warn(f"Your own copy, {own.file}, differs from the shared note and was left as it is.")
            return stored

        self._rewrite(own, followed)

    def _apply(self, went: list[Entry], came: list[Entry]) -> None:
        for entry in went:
            del self._copies[entry.note.id][entry.file]
        for entry in came:
            self._copies.setdefault(entry.note.id, {})[entry.file] = entry
        for note_id in dict.fromkeys(entry.note.id for entry in (*went, *came)):
            self._choose_copy(note_id)
        if went or came:
            self.generation += 1

    def _choose_copy(self, note_id: str) -> None:
        """Decides anew which of the id's files is shown, after one of them came or went."""
        if self.entries.pop(note_id, None):
            self.removals += 1
        self.anchored.pop(note_id, None)
        copies = self._copies[note_id]
        self._duplicated.discard(note_id)
        self._merged.pop(note_id, None)
        if len(copies) > 1:
            self._duplicated.add(note_id)
            self._merge_copies(note_id)
        if not copies:
            del self._copies[note_id]
            self._links.put(note_id, (), ())
            return
        own = self.own_copy(note_id)
        hiding = [entry for entry in copies.values() if entry.is_shared and self._hides(entry, own)]
        shown = own if own and not hiding else max(hiding, key=_recency)
        self.entries[note_id] = shown
        if shown.note.anchors or shown.note.evidence or has_new_text(shown.note):
            self.anchored[note_id] = shown
        self._links.put(note_id, own.note.links if own else (), shown.note.links if shown.is_shared else ())

    def _merge_copies(self, note_id: str) -> None:
        newest = self.own_copy(note_id)
        for files in copy_sets(_by_file(self._private_copies(note_id))):
            if newest and Path(newest.file) in files:
                with suppress(Unreadable):  # The next refresh meets the file as it is now.
                    folder = self._folders[Path(newest.folder)]
                    self._merged[note_id] = folder.entry(merged_copies(files).note, str(files[0]), None)

    def _hides(self, shared: Entry, own: Entry | None) -> bool:
        """A shared file is shown in place of a private one only if its owner shared that in this project."""
        if own is None:
            return True
        scope = self.scope_of(own)
        is_here = scope.kind == "workspace" and not scope.is_foreign
        return is_here and bool(own.note.shared_in) and scope.nested == self.scope_of(shared).nested


class LinkGraph:
    """The links between notes, in both directions. A link from a shared file counts only toward a shared note."""

    def __init__(self, is_shared: Callable[[str], bool]) -> None:
        self._is_shared = is_shared
        self._held: dict[str, dict[Link, bool]] = {}
        self._incoming: dict[str, dict[Link, bool]] = {}
        """In both, each link has whether it comes from a private file."""

    def put(self, note_id: str, private: Iterable[Link], shared: Iterable[Link]) -> None:
        for link in self._held.pop(note_id, ()):
            del self._incoming[link.target_id][Link(note_id, link.relationship_type)]
        if held := dict.fromkeys(shared, False) | dict.fromkeys(private, True):
            self._held[note_id] = held
        for link, is_private in held.items():
            self._incoming.setdefault(link.target_id, {})[Link(note_id, link.relationship_type)] = is_private

    def outgoing(self, note_id: str) -> list[Link]:
        held = self._held.get(note_id, {})
        return [link for link, is_private in held.items() if is_private or self._is_shared(link.target_id)]

    def incoming(self, note_id: str) -> list[Link]:
        """Each has the id of the note that holds it."""
        if not (links := self._incoming.get(note_id)):
            return []
        return sorted(link for link, is_private in links.items() if is_private or self._is_shared(note_id))

    def holders(self, note_id: str, relationship: str) -> list[str]:
        return [link.target_id for link in self.incoming(note_id) if link.relationship_type == relationship]

    def successors(self, note_id: str) -> list[str]:
        """A cycle, which only a hand edit can make, supersedes nothing."""
        return [one for one in self.holders(note_id, "supersedes") if note_id not in self._all_superseding(one)]

    def _all_superseding(self, note_id: str) -> set[str]:
        found, waiting = {note_id}, [note_id]
        while waiting:
            newer = set(self.holders(waiting.pop(), "supersedes")) - found
            found |= newer
            waiting += newer
        return found


def _files(entries: list[Entry]) -> list[Path]:
    return [Path(entry.file) for entry in entries]


def _by_file(entries: list[Entry]) -> dict[str, Note]:
    return {entry.file: entry.note for entry in entries}


def _recency(entry: Entry) -> tuple[int, datetime, int]:
    return entry.note.revision, entry.note.updated_at, -len(entry.file)
