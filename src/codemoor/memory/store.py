"""The memories that one project sees: its workspace's, those shared in its checkout, and the user's global ones."""

import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from codemoor import limits
from codemoor.config import Config
from codemoor.errors import InputError, StorageError
from codemoor.memory.backup.safety import SafetyExport, take_safety_export
from codemoor.memory.captures import purge
from codemoor.memory.copies import copy_warnings, fold_copies
from codemoor.memory.folder import Entry, NoteFolder
from codemoor.memory.headers import Unreadable
from codemoor.memory.link_graph import LinkGraph
from codemoor.memory.nesting import from_inside, from_outside, nested_repositories, top_folder
from codemoor.memory.note_files import skipped_warning
from codemoor.memory.note_format import format_note, rewrite_note
from codemoor.memory.recognition import Workspace
from codemoor.memory.records import CONSOLIDATES, Link, Note
from codemoor.memory.shared_notes import can_follow, public
from codemoor.memory.sources import Source, private_sources, shared_sources
from codemoor.memory.workspaces import GLOBAL_FOLDER, Workspaces
from codemoor.notices import Notices
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import Identity
from codemoor.storage.cache import Cache
from codemoor.storage.files import delete_drafts, delete_durably, write_durably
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
        self._sources: dict[Path, Source] = {}
        self._copies: dict[str, dict[str, Entry]] = {}
        self._duplicated: set[str] = set()
        """The ids that several files have."""
        self._links = LinkGraph(self.is_shared)

    def refresh(self) -> None:
        checkout = self.identity.checkout
        self._nested = {
            name: self._nested.get(name)
            or Workspaces(Identity(find_checkout(checkout.root / name)), self.config, self.notices)
            for name in nested_repositories(checkout)
        }
        own = {name: workspaces.own() for name, workspaces in {**self._nested, "": self.workspaces}.items()}
        if self._with_messages:
            purge(self.config, self.cache, self.config.capture_days)
        others = self.workspaces.all() if self._everywhere else []
        wanted = private_sources(self.config, own, others, self._with_messages)
        wanted |= shared_sources(checkout, self.config, own, self.notices)
        self._sources |= wanted
        for path in set(self._folders).difference(wanted):
            folder = self._folders.pop(path)
            folder.close()
            self._apply(list(folder.entries.values()), [])
        self._sources = wanted
        for path, source in wanted.items():
            if path not in self._folders:
                self._folders[path] = NoteFolder(path, source, self.cache, self.notices)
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
        return self._everywhere and self.source_of(self.entries[note.id]).is_foreign

    def is_shared(self, note_id: str) -> bool:
        """True when what is shown under that id comes from the repository."""
        return note_id in self.entries and self.entries[note_id].is_shared

    def own_copy(self, note_id: str) -> Entry | None:
        """The newest private file of that id."""
        return max(self._private_copies(note_id), key=_age, default=None)

    def source_of(self, entry: Entry) -> Source:
        return self._sources[Path(entry.file).parent]

    def workspace_of(self, note: Note) -> Workspace | None:
        """None for a global note. One that is only proposed is this project's."""
        if note.id not in self.entries:
            return self.workspaces.own()[0]
        return self.source_of(self.entries[note.id]).workspace

    def searched_workspaces(self) -> list[Workspace]:
        return [one.workspace for one in self._sources.values() if one.kind == "workspace" and one.workspace]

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
            nested = top if (top := top_folder(note)) and top in self._nested else ""
            folder = self._global if is_global else self._nested.get(nested, self.workspaces).for_saving().folder
            write_durably(folder / f"{note.id}.md", format_note(from_inside(note, nested)))
        self.refresh()

    def update(self, note_id: str, change: Callable[[Note], Note]) -> Note:
        """Applies the change to the file as it is now, so that nothing written meanwhile is lost."""
        if len(copies := self._private_copies(note_id)) > 1:
            fold_copies([copies], (), self.config, self.notices)
            self.refresh()
        entry = self.entries[note_id]
        file = Path(entry.file)
        with locked(self.config.notes_lock):
            before, after = self._rewrite(file, change)
            if entry.is_shared and after != before:
                self.notices.warn(f"Changed {file}. Commit it, so that your colleagues get the change.")
                if own := self.own_copy(note_id):
                    self._follow(own, change, file.parents[2], before, after)
        self.refresh()
        return from_outside(after, self.source_of(entry).nested)

    def fold_copies(self) -> None:
        notes = [self._private_copies(note_id) for note_id in sorted(self._duplicated)]
        folders = [path for path, folder in self._folders.items() if not folder.is_shared]
        fold_copies(notes, folders, self.config, self.notices)
        self.refresh()

    def delete(self, note_ids: Iterable[str], in_bulk: bool = False) -> SafetyExport | None:
        shown = [self.entries[note_id] for note_id in note_ids]
        private = [entry for one in shown for entry in self._private_copies(one.note.id)]
        entries = [*(one for one in shown if one.is_shared), *private]
        with locked(self.config.notes_lock):
            files = [Path(entry.file) for entry in private]
            safety = take_safety_export("forget", self.config, self.notices, files) if in_bulk and files else None
            delete_drafts([Path(entry.file) for entry in entries])
            for entry in entries:
                delete_durably(Path(entry.file))
        for one in shown:
            if one.is_shared:
                own = " and your own copy" if self.own_copy(one.note.id) else ""
                self.notices.warn(f"Removed {one.file}{own}. Commit the removal; git's history still has the text.")
            elif one.note.shared_in:
                self.notices.warn(f"{one.note.id} was shared, and stays on the branches that have its file.")
        self.refresh()
        self.cache.erase([key for entry in entries for key in (entry.file, entry.vector_key, entry.note.id)])
        return safety

    def close(self) -> None:
        for folder in self._folders.values():
            folder.close()
        self.cache.close()

    def _private_copies(self, note_id: str) -> list[Entry]:
        return [entry for entry in self._copies.get(note_id, {}).values() if not entry.is_shared]

    def _rewrite(self, file: Path, change: Callable[[Note], Note]) -> tuple[Note, Note]:
        """The note before and after, as its own repository sees it. Call it under the lock."""
        folder = self._folders[file.parent]
        try:
            before, text = folder.read(file)
        except Unreadable as problem:
            raise StorageError(skipped_warning(file, problem)) from problem
        after = from_inside(change(from_outside(before, folder.nested)), folder.nested)
        if (after := public(after, file.parents[2]) if folder.is_shared else after) != before:
            after = after._replace(revision=before.revision + 1, updated_at=datetime.now(UTC))
            write_durably(file, rewrite_note(text, before, after))
        return before, after

    def _follow(self, own: Entry, change: Callable[[Note], Note], root: Path, before: Note, after: Note) -> None:
        """Makes the change of a shared note in its author's copy too, unless the two have grown apart."""

        def followed(stored: Note) -> Note:
            if can_follow(public(from_inside(stored, self.source_of(own).nested), root), before, after):
                return change(stored)
            self.notices.warn(f"Your own copy, {own.file}, differs from the shared note and was left as it is.")
            return stored

        self._rewrite(Path(own.file), followed)

    def _apply(self, went: list[Entry], came: list[Entry]) -> None:
        for entry in went:
            del self._copies[entry.note.id][entry.file]
        for entry in came:
            self._copies.setdefault(entry.note.id, {})[entry.file] = entry
        for note_id in dict.fromkeys(entry.note.id for entry in (*went, *came)):
            self._choose_copy(note_id)
        self.generation += bool(went or came)

    def _choose_copy(self, note_id: str) -> None:
        self.removals += self.entries.pop(note_id, None) is not None
        self.anchored.pop(note_id, None)
        copies = self._copies[note_id]
        (self._duplicated.add if len(copies) > 1 else self._duplicated.discard)(note_id)
        if not copies:
            del self._copies[note_id]
            self._links.put(note_id, (), ())
            return
        own = self.own_copy(note_id)
        standing_in = [entry for entry in copies.values() if entry.is_shared and self._stands_in(entry, own)]
        shown = max(standing_in or self._private_copies(note_id), key=_age)
        self.entries[note_id] = shown
        if shown.note.anchors:
            self.anchored[note_id] = shown
        self._links.put(note_id, own.note.links if own else (), shown.note.links if shown.is_shared else ())

    def _stands_in(self, shared: Entry, own: Entry | None) -> bool:
        """A shared file is shown in place of a private one only if its owner shared that in this project."""
        if own is None:
            return True
        source = self.source_of(own)
        is_here = source.kind == "workspace" and not source.is_foreign
        return is_here and bool(own.note.shared_in) and source.nested == self.source_of(shared).nested

    def _report_problems(self) -> None:
        warnings = [
            skipped_warning(*problem) for folder in self._folders.values() for problem in folder.problems.items()
        ]
        warnings += [
            f"Skipped {folder.path}: it holds over {limits.SHARED_FILES:,} notes. Remove some."
            for folder in self._folders.values()
            if folder.is_overfull
        ]
        for note_id in sorted(self._duplicated):
            shown = self.entries[note_id]
            if own := self.own_copy(note_id):
                warnings += copy_warnings(own, self._private_copies(note_id))
            warnings += [
                skipped_warning(entry.file, "another note has its id")
                for entry in self._copies[note_id].values()
                if entry.is_shared and entry.file != shown.file
            ]
        for warning in warnings[:_NAMED_PROBLEMS]:
            self.notices.warn(warning)
        if len(warnings) > _NAMED_PROBLEMS:
            has_shared = any(folder.is_shared for folder in self._folders.values())
            places = f"{self.config.memories_dir}{' or the repository' if has_shared else ''}"
            self.notices.warn(f"{len(warnings) - _NAMED_PROBLEMS} more files in {places} need a look.")


def _age(entry: Entry) -> tuple[int, datetime, int]:
    return entry.note.revision, entry.note.updated_at, -len(entry.file)
