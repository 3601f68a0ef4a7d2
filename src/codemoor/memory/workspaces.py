"""Which folder of memories belongs to a project. docs/memory-format.md gives the rules."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from codemoor.config import Config
from codemoor.errors import InputError, StorageError
from codemoor.memory import headers
from codemoor.memory.copy_names import FOLD_ADVICE, is_copy_name
from codemoor.memory.headers import Document, Plain, Unreadable, fields_of, text_field, texts_field
from codemoor.memory.note_files import read_text, skipped_warning
from codemoor.memory.note_format import FORMAT, check_format
from codemoor.memory.recognition import ALIASES, Workspace, is_own, matching, with_aliases
from codemoor.memory.records import new_id
from codemoor.notices import Notices
from codemoor.repo.identity import Identity, normalise_remote
from codemoor.storage.files import write_durably
from codemoor.storage.freshness import MISSING, Signature, signature
from codemoor.storage.locks import locked

GLOBAL_FOLDER = "global"
WORKSPACE_FILE = "workspace.yaml"


class Workspaces:
    def __init__(self, identity: Identity, config: Config, notices: Notices) -> None:
        self._identity = identity
        self._config = config
        self._notices = notices
        self._read: dict[str, tuple[Signature, Workspace | str]] = {}
        self._matched: tuple[list[Workspace] | None, list[Workspace]] = (None, [])

    def all(self) -> list[Workspace]:
        found = []
        for name in self._folder_names():
            file = os.path.join(self._config.memories_dir, name, WORKSPACE_FILE)
            if (now := signature(file)) == MISSING:
                continue
            if now is None or name not in self._read or self._read[name][0] != now:
                self._read[name] = now, _read(Path(file))
            if isinstance(workspace := self._read[name][1], str):
                self._notices.warn(skipped_warning(file, f"{workspace}, so that project's notes are not found"))
            else:
                found.append(workspace)
        return found

    def own(self) -> list[Workspace]:
        """This project's. Two machines may each have made one before their drive synced; both are read."""
        known = self.all()
        if known != self._matched[0]:
            self._matched = known, self._match(known)
            for workspace in self._matched[1]:
                self._name_copies(workspace)
            for workspace in self._writable(self._matched[1]):
                with suppress(StorageError, Unreadable):  # A read-only store is still read.
                    self._learn_aliases(workspace)
        return self._matched[1]

    def for_saving(self) -> Workspace:
        if not self._writable(self.own()):
            with locked(self._config.workspaces_lock):
                if not self._writable(read := self._match(self.all())):
                    self._create(tuple(workspace.id for workspace in read))
            self._matched = None, []
        return self._writable(self.own())[0]

    def pin(self, name: str) -> Workspace:
        """Ties this checkout to the workspace of that id or name, which is made if there is none."""
        path = self._identity.path
        if not (name := " ".join(name.split())):
            raise InputError("The workspace's name is empty. Give a name or an id.")
        with locked(self._config.workspaces_lock):
            known = self.all()
            named = [one for one in known if one.id == name] or [
                one for one in known if one.name.lower() == name.lower()
            ]
            if len(named) > 1:
                choices = "; ".join(f"{one.id} ({', '.join(one.remotes or one.paths or one.pins)})" for one in named)
                raise InputError(f"Several workspaces are named {name!r}. Give the id of one: {choices}.")
            self._drop_pins(known)
            if named:
                return _rewrite(named[0], lambda one: one._replace(pins=(*one.pins, path)))
            return _write(self._blank(name)._replace(pins=(path,)))

    def unpin(self) -> list[Workspace]:
        """The workspaces that this checkout was pinned to."""
        with locked(self._config.workspaces_lock):
            return self._drop_pins(self.all())

    def _drop_pins(self, known: list[Workspace]) -> list[Workspace]:
        path = self._identity.path
        return [
            _rewrite(workspace, lambda one: one._replace(pins=tuple(pin for pin in one.pins if pin != path)))
            for workspace in known
            if path in workspace.pins
        ]

    def _writable(self, read: list[Workspace]) -> list[Workspace]:
        inherited = {workspace_id for workspace in read for workspace_id in workspace.inherits}
        return [one for one in read if one.id not in inherited and is_own(one, self._identity)]

    def _folder_names(self) -> list[str]:
        try:
            return sorted(os.listdir(self._config.memories_dir))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise StorageError(
                f"Cannot read {self._config.memories_dir}: {error.strerror}. Check that folder."
            ) from error

    def _match(self, known: list[Workspace]) -> list[Workspace]:
        """Finding conflict copies takes a listing of every folder, so they are asked only when nothing else matches."""
        if matched := matching(known, self._identity):
            return matched
        versions = {workspace.folder: [workspace] for workspace in known}
        for name in self._folder_names():
            for copy in map(_read, workspace_copies(self._config.memories_dir / name)):
                if isinstance(copy, Workspace):
                    versions.setdefault(copy.folder, []).append(copy)
        return matching([reduce(_united, one) for one in versions.values()], self._identity)

    def _name_copies(self, workspace: Workspace) -> None:
        original = workspace.folder / WORKSPACE_FILE
        for file in workspace_copies(workspace.folder):
            if isinstance(copy := _read(file), str):
                self._notices.warn(skipped_warning(file, copy))
            elif copy.id != workspace.id:
                self._notices.warn(f"{file} has another id than {original}. Keep one of the two files.")
            elif copy != _read(original):
                self._notices.warn(f"{file} is a conflict copy that differs from {original}. {FOLD_ADVICE}")

    def _create(self, inherits: tuple[str, ...]) -> None:
        name = (self._identity.remote or self._identity.path).rpartition("/")[2] or "project"
        _write(with_aliases(self._blank(name)._replace(inherits=inherits), self._identity))

    def _blank(self, name: str) -> Workspace:
        slug, new = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project", new_id()
        return Workspace(self._config.memories_dir / f"{slug}-{new}", new, name)

    def _learn_aliases(self, workspace: Workspace) -> None:
        if with_aliases(workspace, self._identity) != workspace:
            with locked(self._config.workspaces_lock):
                _rewrite(workspace, lambda one: with_aliases(one, self._identity))


def workspace_copies(folder: Path) -> list[Path]:
    """The conflict copies of the folder's workspace file."""
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".yaml")]
    except OSError:
        return []
    return [folder / name for name in sorted(names) if is_copy_name(name, WORKSPACE_FILE)]


def workspace_id(text: str) -> str:
    """Raises Unreadable."""
    return _parse(text, Path()).id


def merge_workspaces(ours: str, theirs: str) -> str:
    """The first file's text, with the aliases of both. Raises Unreadable."""
    before, other = _parse(ours, Path()), _parse(theirs, Path())
    if before.id != other.id:
        raise Unreadable("they are two workspaces")
    after = _united(before, other)
    text = ours if after == before else headers.rewrite(ours, _document(before), _document(after))
    return headers.with_extras(text, theirs, ("format", *Workspace._fields))


def _united(ours: Workspace, theirs: Workspace) -> Workspace:
    """Ours stay last, since the last path is where the project was seen last."""
    aliases: dict[str, Any] = {
        key: (*(alias for alias in getattr(theirs, key) if alias not in getattr(ours, key)), *getattr(ours, key))
        for key in ALIASES
    }
    return ours._replace(**aliases)


def _write(workspace: Workspace) -> Workspace:
    write_durably(workspace.folder / WORKSPACE_FILE, headers.dump(_document(workspace)))
    return workspace


def _rewrite(workspace: Workspace, change: Callable[[Workspace], Workspace]) -> Workspace:
    """Changes the file as it is now. Call it under the lock."""
    file = workspace.folder / WORKSPACE_FILE
    text = read_text(file)
    before = _parse(text, workspace.folder)
    after = change(before)
    write_durably(file, headers.rewrite(text, _document(before), _document(after)))
    return after


def _document(workspace: Workspace) -> Document:
    aliases = {key: list(getattr(workspace, key)) for key in ALIASES if getattr(workspace, key)}
    return {"format": Plain(FORMAT), "id": workspace.id, "name": workspace.name, **aliases}


def _read(file: Path) -> Workspace | str:
    try:
        return _parse(read_text(file), file.parent)
    except Unreadable as problem:
        return str(problem)


def _parse(text: str, folder: Path) -> Workspace:
    fields = fields_of(headers.load(text), "the file")
    check_format(fields)
    if not (written_id := text_field(fields, "id")):
        raise Unreadable("it needs an id")
    remotes, *aliases = (texts_field(fields, key) for key in ALIASES)
    remotes = tuple(normalise_remote(remote) or remote.lower() for remote in remotes)
    return Workspace(folder, written_id, text_field(fields, "name", folder.name), remotes, *aliases)
