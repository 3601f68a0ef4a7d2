"""A workspace's note files, as a sync sees them. It shares nothing with the project's store, so it needs no guard."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codemoor.config import Config
from codemoor.errors import StorageError
from codemoor.memory.copies import fold_copies
from codemoor.memory.folder import is_generated_id, note_files_in
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_files import read_note, read_text, skipped_warning
from codemoor.memory.recognition import Workspace
from codemoor.memory.records import Note
from codemoor.memory.workspaces import Workspaces
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout
from codemoor.repo.identity import Identity
from codemoor.storage.freshness import Signature, signature
from codemoor.team.ledger import Ledger, digest_of
from codemoor.team.memberships import Membership, membership_of

_RESERVED_NAME = re.compile(r"readme|con|prn|aux|nul|com\d|lpt\d")


class LocalNote(NamedTuple):
    id: str
    file: Path
    digest: str
    revision: int
    parsed: Note | None = None
    """None when the file was recognised by its digest."""


class WorkingCopy:
    def __init__(self, checkout: Checkout, config: Config, notices: Notices) -> None:
        self.config = config
        self.notices = notices
        self.identity = Identity(checkout)
        self.workspaces = Workspaces(self.identity, config, notices)
        self.notes: dict[str, LocalNote] = {}
        """The version that is shown, of each id."""
        self._files: dict[str, tuple[Signature, LocalNote]] = {}

    def own(self) -> list[Workspace]:
        return self.workspaces.writable()

    def membership(self) -> Membership | None:
        self.identity.refresh()
        if self.identity.failure:
            raise StorageError(f"Nothing is synced, since this project cannot be identified. {self.identity.failure}")
        return membership_of(self.own(), self.config)

    def scan(self, ledger: Ledger | None) -> None:
        by_digest = {one.digest: (key, one.revision) for key, one in (ledger.notes if ledger else {}).items()}
        files = {}
        for file in (file for workspace in self.own() for file in note_files_in(workspace.folder)):
            now, known = signature(file), self._files.get(file)
            try:
                files[file] = known if known and now and known[0] == now else (now, _identify(Path(file), by_digest))
            except Unreadable as problem:
                self.notices.warn(skipped_warning(file, problem))
        self._files = files
        oldest_first = sorted(files, key=lambda file: (files[file][1].revision, -len(file)))
        self.notes = {files[file][1].id: files[file][1] for file in oldest_first}

    def fold_copies(self) -> bool:
        """False when there are none. One conflict copy alone would be sent without what the others changed."""
        files: dict[str, list[str]] = {}
        for file, (_, note) in self._files.items():
            files.setdefault(note.id, []).append(file)
        notes = []
        for several in (one for one in files.values() if len(one) > 1):
            with suppress(Unreadable):
                notes.append({file: read_note(Path(file))[0] for file in several})
        fold_copies(notes, (), self.config, self.notices)
        return bool(notes)

    def identical_files(self, note: LocalNote) -> list[Path]:
        copies = [one.file for _, one in self._files.values() if one.digest == note.digest]
        return list(dict.fromkeys((note.file, *copies)))

    def ids_elsewhere(self) -> set[str]:
        """Those of the global notes and of other workspaces."""
        own = {workspace.folder for workspace in self.own()}
        folders = [one for one in self.config.memories_dir.iterdir() if one not in own and one.is_dir()]
        return {note_id for folder in folders for note_id in _ids_in(folder)}


def file_name(note: Note) -> str:
    return f"note.{note.id}.md" if _RESERVED_NAME.fullmatch(note.id) else f"{note.id}.md"


def _identify(file: Path, by_digest: dict[str, tuple[str, int]]) -> LocalNote:
    if known := by_digest.get(digest := digest_of(read_text(file))):
        return LocalNote(known[0], file, digest, known[1])
    note, text = read_note(file)
    return LocalNote(note.id, file, digest_of(text), note.revision, note)


def _ids_in(folder: Path) -> Iterator[str]:
    for file in map(Path, note_files_in(folder)):
        with suppress(Unreadable):
            yield file.stem if is_generated_id(file.stem) else read_note(file)[0].id
