"""The memories that one project sees: those of its workspace, and the user's global ones."""

import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from codemoor.config import Config
from codemoor.errors import InputError, StorageError
from codemoor.memory.backup.safety import SafetyExport, take_safety_export
from codemoor.memory.captures import captures_folder, purge
from codemoor.memory.copies import copy_warnings, fold_copies
from codemoor.memory.folder import Entry, NoteFolder
from codemoor.memory.headers import Unreadable
from codemoor.memory.nesting import from_inside, from_outside, nested_repositories, top_folder
from codemoor.memory.note_files import read_note, skipped_warning
from codemoor.memory.note_format import format_note, rewrite_note
from codemoor.memory.recognition import Workspace
from codemoor.memory.records import CONSOLIDATES, Link, Note
from codemoor.memory.workspaces import GLOBAL_FOLDER, Workspaces
from codemoor.notices import Notices
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import Identity
from codemoor.storage.cache import Cache
from codemoor.storage.files import delete_durably, write_durably
from codemoor.storage.locks import locked
from codemoor.text import shorten

_NAMED_PROBLEMS = 10


class NoteStore:
    """Call `refresh` once for each reply. Writes show at once."""

    def __init__(
        self,
        identity: Identity,
        config: Config,
        notices: Notices,
        everywhere: bool = False,
        with_messages: bool = False,
    ) -> None:
        """With `everywhere`, it holds all projects' notes; `with_messages`, what was captured in them too."""
        self._with_messages = with_messages
        self._everywhere = everywhere
        self.identity = identity
        self.config = config
        self.notices = notices
        self.cache = Cache(config.cache_dir / "memories.sqlite", notices)
        self.workspaces = Workspaces(identity, config, notices)
        self.entries: dict[str, Entry] = {}
        self.anchored: dict[str, Entry] = {}
        self.generation = 0
        """Goes up whenever a note comes, goes or changes."""
        self.removals = 0
        """Goes up whenever one goes or changes. Until then, `entries` only grows at its end."""
        self._global = config.memories_dir / GLOBAL_FOLDER
        self._folders: dict[Path, NoteFolder] = {}
        self._nested: dict[str, Workspaces] = {}
        self._own: set[Path] = set()
        self._workspace_of: dict[Path, Workspace] = {}
        self._copies: dict[str, dict[str, Entry]] = {}
        self._duplicated: set[str] = set()
        self._incoming: dict[str, set[Link]] = {}

    def refresh(self) -> None:
        checkout = self.identity.checkout
        self._nested = {
            name: self._nested.get(name)
            or Workspaces(Identity(find_checkout(checkout.root / name)), self.config, self.notices)
            for name in nested_repositories(checkout)
        }
        sources = {**self._nested, "": self.workspaces}
        own = [(workspace, name) for name, workspaces in sources.items() for workspace in workspaces.own()]
        wanted = {self._global: ""} | {workspace.folder: name for workspace, name in own}
        self._own = set(wanted)
        known = self.workspaces.all() if self._everywhere else [workspace for workspace, _ in own]
        self._workspace_of = {workspace.folder: workspace for workspace in known}
        if self._with_messages:
            purge(self.config, self.cache, self.config.capture_days)
            self._workspace_of |= {captures_folder(self.config, workspace): workspace for workspace in known}
            self._own |= {captures_folder(self.config, workspace) for workspace in known if workspace.folder in wanted}
        wanted = dict.fromkeys(self._workspace_of, "") | wanted
        for path in set(self._folders).difference(wanted):
            folder = self._folders.pop(path)
            folder.close()
            self._apply(list(folder.entries.values()), [])
        for path in wanted:
            if path not in self._folders:
                self._folders[path] = NoteFolder(path, wanted[path], self.cache, self.notices)
            self._apply(*self._folders[path].refresh())
        self._report_problems()

    def note(self, written_id: str) -> Note:
        if entry := self.entries.get(written_id.strip().lower()):
            return entry.note
        raise InputError(
            f"No memory here has the id {shorten(written_id, 40)!r}. Take the id from a reply of remember."
        )

    def is_global(self, note: Note) -> bool:
        return note.id in self.entries and os.path.dirname(self.entries[note.id].file) == str(self._global)

    def is_foreign(self, note: Note) -> bool:
        """True for a note of another project."""
        return self._everywhere and Path(self.entries[note.id].file).parent not in self._own

    def workspace_of(self, note: Note) -> Workspace | None:
        """None for a global note. One that is only proposed is this project's."""
        if note.id not in self.entries:
            return self.workspaces.own()[0]
        return self._workspace_of.get(Path(self.entries[note.id].file).parent)

    def searched_workspaces(self) -> list[Workspace]:
        return list(dict.fromkeys(self._workspace_of.values()))

    def is_history(self, note: Note) -> bool:
        """A superseded or consolidated note can still be recalled, but raises no alarm."""
        return note.id in self._incoming and bool(self.parents(note) or self.successors(note))

    def parents(self, note: Note) -> list[str]:
        """The ids of the notes that consolidated this one."""
        return sorted(
            link.target_id for link in self._incoming.get(note.id, ()) if link.relationship_type == CONSOLIDATES
        )

    def incoming(self, note: Note) -> list[Link]:
        """The links to this note, each with the id of the note that holds it."""
        return sorted(self._incoming.get(note.id, ()))

    def successors(self, note: Note) -> list[Note]:
        """The notes that supersede this one. A cycle, which only a hand edit can make, supersedes nothing."""
        direct = self._superseding(note.id) if note.id in self._incoming else ()
        return [self.entries[one].note for one in direct if note.id not in self._all_superseding(one)]

    def add(self, note: Note, is_global: bool) -> None:
        self.add_all([note], is_global)

    def add_all(self, notes: Iterable[Note], is_global: bool) -> None:
        for note in notes:
            nested = top if (top := top_folder(note)) and top in self._nested else ""
            folder = self._global if is_global else self._nested.get(nested, self.workspaces).for_saving().folder
            write_durably(folder / f"{note.id}.md", format_note(from_inside(note, nested)))
        self.refresh()

    def update(self, note_id: str, change: Callable[[Note], Note]) -> Note:
        """Applies the change to the file as it is now, so that nothing written meanwhile is lost."""
        if note_id in self._duplicated:
            fold_copies([self._copies[note_id].values()], (), self.config, self.notices)
            self.refresh()
        file = Path(self.entries[note_id].file)
        with locked(self.config.notes_lock):
            try:
                before, text = read_note(file)
            except Unreadable as problem:
                raise StorageError(skipped_warning(file, problem)) from problem
            nested = self._folders[file.parent].nested
            if (after := from_inside(change(from_outside(before, nested)), nested)) != before:
                after = after._replace(revision=before.revision + 1, updated_at=datetime.now(UTC))
                write_durably(file, rewrite_note(text, before, after))
        self.refresh()
        return from_outside(after, nested)

    def fold_copies(self) -> None:
        notes = [self._copies[note_id].values() for note_id in sorted(self._duplicated)]
        fold_copies(notes, self._folders, self.config, self.notices)
        self.refresh()

    def delete(self, note_ids: Iterable[str], in_bulk: bool = False) -> SafetyExport | None:
        entries = [entry for note_id in note_ids for entry in self._copies[note_id].values()]
        with locked(self.config.notes_lock):
            files = [Path(entry.file) for entry in entries]
            safety = take_safety_export("forget", self.config, self.notices, files) if in_bulk and files else None
            for file in files:
                delete_durably(file)
        self.refresh()
        self.cache.erase([key for entry in entries for key in (entry.file, entry.vector_key, entry.note.id)])
        return safety

    def close(self) -> None:
        for folder in self._folders.values():
            folder.close()
        self.cache.close()

    def _superseding(self, note_id: str) -> list[str]:
        return sorted(
            link.target_id for link in self._incoming.get(note_id, ()) if link.relationship_type == "supersedes"
        )

    def _all_superseding(self, note_id: str) -> set[str]:
        found, waiting = {note_id}, [note_id]
        while waiting:
            newer = set(self._superseding(waiting.pop())) - found
            found |= newer
            waiting += newer
        return found

    def _apply(self, went: list[Entry], came: list[Entry]) -> None:
        for entry in went:
            del self._copies[entry.note.id][entry.file]
        for entry in came:
            self._copies.setdefault(entry.note.id, {})[entry.file] = entry
        for note_id in dict.fromkeys(entry.note.id for entry in (*went, *came)):
            self._choose_copy(note_id)
        self.generation += bool(went or came)

    def _choose_copy(self, note_id: str) -> None:
        if before := self.entries.pop(note_id, None):
            self.removals += 1
            for link in before.note.links:
                self._incoming[link.target_id].discard(Link(note_id, link.relationship_type))
        self.anchored.pop(note_id, None)
        copies = self._copies[note_id]
        (self._duplicated.add if len(copies) > 1 else self._duplicated.discard)(note_id)
        if not copies:
            del self._copies[note_id]
            return
        newest = max(copies.values(), key=lambda entry: (entry.note.revision, entry.note.updated_at, -len(entry.file)))
        self.entries[note_id] = newest
        if newest.note.anchors:
            self.anchored[note_id] = newest
        for link in newest.note.links:
            self._incoming.setdefault(link.target_id, set()).add(Link(note_id, link.relationship_type))

    def _report_problems(self) -> None:
        warnings = [
            skipped_warning(*problem) for folder in self._folders.values() for problem in folder.problems.items()
        ]
        for note_id in sorted(self._duplicated):
            warnings += copy_warnings(self.entries[note_id], self._copies[note_id].values())
        for warning in warnings[:_NAMED_PROBLEMS]:
            self.notices.warn(warning)
        if len(warnings) > _NAMED_PROBLEMS:
            self.notices.warn(
                f"{len(warnings) - _NAMED_PROBLEMS} more files in {self.config.memories_dir} need a look."
            )
