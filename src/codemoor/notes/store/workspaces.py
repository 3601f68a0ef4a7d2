"""Finds, creates and updates the workspaces of a project. recognition.py decides which ones are its own."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import reduce
from pathlib import Path
from typing import Any

from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.freshness import MISSING, Signature, signature
from codemoor.core.storage import locked, write_durably
from codemoor.notes.backup.format import TEAM_FOLDER
from codemoor.notes.model import new_id
from codemoor.notes.store import headers
from codemoor.notes.store.copy_names import FOLD_ADVICE, is_copy_name
from codemoor.notes.store.format import FORMAT, check_format, read_text, skipped_warning
from codemoor.notes.store.headers import Document, Plain, Unreadable, fields_of, text_field, texts_field
from codemoor.notes.store.recognition import (
    ALIASES,
    Workspace,
    WorkspaceMatch,
    copies_to_part,
    match,
    with_aliases,
    with_inherited,
    with_pin,
    without_pin,
)
from codemoor.repo.identity import Identity, normalise_remote

GLOBAL_FOLDER = "global"
WORKSPACE_FILE = "workspace.yaml"


class Workspaces:
    def __init__(self, identity: Identity, config: Config, notices: Notices) -> None:
        self.identity = identity
        self._config = config
        self._notices = notices
        self._read: dict[str, tuple[Signature, Workspace | str]] = {}
        self._matched = WorkspaceMatch([], {}, [])
        self._matched_for: tuple[list[Workspace], int] | None = None

    def all(self) -> list[Workspace]:
        found = []
        for name in self._folder_names():
            file = os.path.join(self._config.memories_dir, name, WORKSPACE_FILE)
            now = signature(file)
            if now == MISSING:
                continue
            if now is None or name not in self._read or self._read[name][0] != now:
                self._read[name] = now, _read(Path(file))
            workspace = self._read[name][1]
            if isinstance(workspace, str):
                self._notices.warn(skipped_warning(file, f"{workspace}, so that project's notes are not found"))
            else:
                found.append(workspace)
        return found

    def readable(self) -> list[Workspace]:
        """All that this project reads: those that it saves to, then those that it has left.

        It may save to several, since two machines may each have made one before their drive synced.
        """
        found = self._current()
        return [*found.own, *found.read]

    def writable(self) -> list[Workspace]:
        """Those that this project saves to. One that it only reads is another project's."""
        return self._current().own

    def until(self, workspace: Workspace) -> datetime | None:
        """For a workspace that `own` has just returned: the time after which its notes are another project's."""
        return self._matched.read.get(workspace)

    def holds(self, workspace: Workspace, identity: Identity) -> bool:
        """Whether another checkout saves to the workspace."""
        return workspace in match(self.all(), identity, self._has_team).own

    def for_saving(self) -> Workspace:
        if not self.writable():
            self._create()
        workspace = self.writable()[0]
        if self.identity.folder_id in workspace.readers:
            self._learn_aliases(workspace, is_saving=True)
        return workspace

    def pin(self, name: str) -> Workspace:
        """Ties this checkout to the workspace of that id or name, which is made if there is none."""
        name = " ".join(name.split())
        if not name:
            raise InputError("The workspace's name is empty. Give a name or an id.")
        with locked(self._config.workspaces_lock):
            known = self.all()
            named = [one for one in known if one.id == name]
            if not named:
                named = [one for one in known if one.name.lower() == name.lower()]
            if len(named) > 1:
                choices = "; ".join(f"{one.id} ({', '.join(one.remotes or one.paths or one.pins)})" for one in named)
                raise InputError(f"Several workspaces are named {name!r}. Give the id of one: {choices}.")
            self._drop_pins(known)
            if named:
                return _rewrite(named[0], lambda one: with_pin(one, self.identity))
            return _write(with_pin(self._blank(name), self.identity))

    def unpin(self) -> list[Workspace]:
        """The workspaces that this checkout was pinned to."""
        with locked(self._config.workspaces_lock):
            return self._drop_pins(self.all())

    def _drop_pins(self, known: list[Workspace]) -> list[Workspace]:
        return [
            _rewrite(workspace, lambda one: without_pin(one, self.identity))
            for workspace in known
            if without_pin(workspace, self.identity) != workspace
        ]

    def _current(self) -> WorkspaceMatch:
        known, failure = self.all(), self.identity.failure
        if (known, self.identity.generation) != self._matched_for:
            self._matched_for, self._matched = (known, self.identity.generation), self._match(known)
            for workspace in (*self._matched.own, *self._matched.read):
                self._warn_of_copies(workspace)
            for workspace in [] if failure else self._matched.own:
                with suppress(StorageError, Unreadable):  # A read-only store is still read.
                    learnt = self._learn_aliases(workspace, is_saving=False)
                    # They part now, or the copy would read all that is saved here until it is next opened.
                    for copy in copies_to_part(learnt, self.identity, known):
                        Workspaces(copy, self._config, self._notices).readable()
            if self._matched.read and not (self._matched.own or failure):
                with suppress(StorageError):
                    self._create()  # It records when the projects parted, which nothing else keeps.
                    return self._current()
        if failure:
            self._notices.warn(f"{failure} Until then this project is not identified, and notes may be missing.")
        elif self._matched.kept_apart and not any(map(self._is_in_use, self._matched.own)):
            self._notices.warn(self._kept_apart_warning(self._matched.kept_apart[-1]))
        return self._matched

    def _is_in_use(self, workspace: Workspace) -> bool:
        return self.identity.folder_id in workspace.clones and any(workspace.folder.glob("*.md"))

    def _kept_apart_warning(self, workspace: Workspace) -> str:
        team = " and its team" if self._has_team(workspace) else ""
        return (
            f"{self.identity.path} is kept apart from the project {workspace.name}{team}, since it is another folder "
            f"or has another remote. If they are one project, run `codemoor setup --project {workspace.id}` there."
        )

    def _has_team(self, workspace: Workspace) -> bool:
        return os.path.exists(team_folder(workspace, self._config).with_suffix(".json"))

    def _folder_names(self) -> list[str]:
        try:
            return sorted(os.listdir(self._config.memories_dir))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise StorageError(
                f"Cannot read {self._config.memories_dir}: {error.strerror}. Check that folder."
            ) from error

    def _match(self, known: list[Workspace]) -> WorkspaceMatch:
        """Finding conflict copies takes a listing of every folder, so they are read only when nothing else matches."""
        found = match(known, self.identity, self._has_team)
        if found.own:
            return found
        versions = {workspace.folder: [workspace] for workspace in known}
        for name in self._folder_names():
            for copy in map(_read, workspace_copies(self._config.memories_dir / name)):
                if isinstance(copy, Workspace):
                    versions.setdefault(copy.folder, []).append(copy)
        united = [reduce(_united, one) for one in versions.values()]
        return found if united == known else match(united, self.identity, self._has_team)

    def _warn_of_copies(self, workspace: Workspace) -> None:
        original = workspace.folder / WORKSPACE_FILE
        for file in workspace_copies(workspace.folder):
            copy = _read(file)
            if isinstance(copy, str):
                self._notices.warn(skipped_warning(file, copy))
            elif copy.id != workspace.id:
                self._notices.warn(f"{file} has another id than {original}. Keep one of the two files.")
            elif copy != _read(original):
                self._notices.warn(f"{file} is a conflict copy that differs from {original}. {FOLD_ADVICE}")

    def _create(self) -> None:
        with locked(self._config.workspaces_lock):
            found = self._match(self.all())
            if not found.own:
                _write(self._new(found))

    def _new(self, found: WorkspaceMatch) -> Workspace:
        """While git fails, one is made for this checkout alone. It joins its remote's when git answers again."""
        identity = self.identity
        if identity.failure and (found.kept_apart or not identity.folder_id):
            raise StorageError(f"Nothing was saved, since this project cannot be identified. {identity.failure}")
        name = (identity.remote or identity.path).rpartition("/")[2] or "project"
        blank = self._blank(name)._replace(inherits=tuple(dict.fromkeys(one.id for one in found.read)))
        return with_aliases(with_inherited(blank, found.read), identity, is_saving=True)

    def _blank(self, name: str) -> Workspace:
        slug, new = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project", new_id()
        return Workspace(self._config.memories_dir / f"{slug}-{new}", new, name)

    def _learn_aliases(self, workspace: Workspace, is_saving: bool) -> Workspace:
        def learnt(one: Workspace) -> Workspace:
            return with_aliases(with_inherited(one, self._matched.read), self.identity, is_saving)

        if learnt(workspace) == workspace:
            return workspace
        with locked(self._config.workspaces_lock):
            return _rewrite(workspace, learnt)


def team_folder(workspace: Workspace, config: Config) -> Path:
    """A hand-written id can be any text, so it is not used as a name."""
    return config.state_dir / TEAM_FOLDER / hashlib.sha256(workspace.id.encode(errors="replace")).hexdigest()[:16]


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
    """The workspace, or what is wrong with its file."""
    try:
        return _parse(read_text(file), file.parent)
    except Unreadable as problem:
        return str(problem)


def _parse(text: str, folder: Path) -> Workspace:
    fields = fields_of(headers.load(text), "the file")
    check_format(fields)
    written_id = text_field(fields, "id")
    if not written_id:
        raise Unreadable("it needs an id")
    remotes, *aliases = (texts_field(fields, key) for key in ALIASES)
    remotes = tuple(normalise_remote(remote) or remote.lower() for remote in remotes)
    return Workspace(folder, written_id, text_field(fields, "name", folder.name), remotes, *aliases)
