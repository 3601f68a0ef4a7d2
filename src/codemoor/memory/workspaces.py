"""Which folder of memories belongs to a project. docs/memory-format.md gives the rules."""

import os
import re
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.config import Config
from codemoor.errors import StorageError
from codemoor.memory import headers
from codemoor.memory.copy_names import FOLD_ADVICE, is_copy_name
from codemoor.memory.headers import Document, Plain, Unreadable, fields_of, text_field, texts_field
from codemoor.memory.note_files import read_text, skipped_warning
from codemoor.memory.note_format import FORMAT, check_format
from codemoor.memory.records import new_id
from codemoor.notices import Notices
from codemoor.repo.identity import Identity, normalise_remote
from codemoor.storage.files import write_durably
from codemoor.storage.freshness import MISSING, Signature, signature
from codemoor.storage.locks import locked

GLOBAL_FOLDER = "global"
WORKSPACE_FILE = "workspace.yaml"
_ALIASES = ("remotes", "root_commits", "clones", "paths")
_KEPT_ALIASES = 20


class Workspace(NamedTuple):
    folder: Path
    id: str
    name: str
    remotes: tuple[str, ...] = ()
    root_commits: tuple[str, ...] = ()
    clones: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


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
                with suppress(StorageError, Unreadable):  # A read-only store is still read.
                    self._learn_aliases(workspace)
        return self._matched[1]

    def for_saving(self) -> Workspace:
        if not self.own():
            with locked(self._lock):
                if not self._match(self.all()):
                    self._create()
            self._matched = None, []
        return self.own()[0]

    @property
    def _lock(self) -> Path:
        return self._config.state_dir / "locks" / "workspaces"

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
        if matched := _matching(known, self._identity):
            return matched
        versions = {workspace.folder: [workspace] for workspace in known}
        for name in self._folder_names():
            for copy in map(_read, workspace_copies(self._config.memories_dir / name)):
                if isinstance(copy, Workspace):
                    versions.setdefault(copy.folder, []).append(copy)
        return _matching([reduce(_united, one) for one in versions.values()], self._identity)

    def _name_copies(self, workspace: Workspace) -> None:
        original = workspace.folder / WORKSPACE_FILE
        for file in workspace_copies(workspace.folder):
            if isinstance(copy := _read(file), str):
                self._notices.warn(skipped_warning(file, copy))
            elif copy.id != workspace.id:
                self._notices.warn(f"{file} has another id than {original}. Keep one of the two files.")
            elif copy != _read(original):
                self._notices.warn(f"{file} is a conflict copy that differs from {original}. {FOLD_ADVICE}")

    def _create(self) -> None:
        identity, new = self._identity, new_id()
        name = _storable((identity.remote or identity.path).rpartition("/")[2]) or "project"
        folder = (
            self._config.memories_dir / f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-') or 'project'}-{new}"
        )
        workspace = _with_aliases(Workspace(folder, new, name), identity)
        write_durably(folder / WORKSPACE_FILE, headers.dump(_document(workspace)))

    def _learn_aliases(self, workspace: Workspace) -> None:
        if _with_aliases(workspace, self._identity) == workspace:
            return
        file = workspace.folder / WORKSPACE_FILE
        with locked(self._lock):
            text = read_text(file)
            before = _parse(text, workspace.folder)
            after = _with_aliases(before, self._identity)
            write_durably(file, headers.rewrite(text, _document(before), _document(after)))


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
        for key in _ALIASES
    }
    return ours._replace(**aliases)


def _matching(known: list[Workspace], identity: Identity) -> list[Workspace]:
    by_remote = [workspace for workspace in known if identity.remote in workspace.remotes]
    # Beside those, a workspace without a remote may hold what was saved here before this clone had one.
    others = [workspace for workspace in known if not (by_remote and workspace.remotes)]
    by_path = [one for one in others if _storable(identity.path) in one.paths and _still_here(one, identity)]
    if by_remote or by_path:
        return by_remote + by_path
    moved = [workspace for workspace in known if _moved_here(workspace, identity)]
    moved = [workspace for workspace in moved if identity.birth in workspace.clones] or moved
    return moved if len(moved) == 1 else []


def _still_here(workspace: Workspace, identity: Identity) -> bool:
    """False when another project has taken this one's place."""
    if identity.birth in workspace.clones or identity.root_commits.intersection(workspace.root_commits):
        return True
    if identity.remote and workspace.remotes:
        return False
    return not (workspace.root_commits or workspace.remotes) or any(map(identity.has_commit, workspace.root_commits))


def _moved_here(workspace: Workspace, identity: Identity) -> bool:
    """Forks and starter kits share their root commit, so it counts only when the old place is gone."""
    if (identity.remote and workspace.remotes) or (workspace.paths and os.path.exists(workspace.paths[-1])):
        return False
    return bool(workspace.root_commits and identity.root_commits.intersection(workspace.root_commits))


def _with_aliases(workspace: Workspace, identity: Identity) -> Workspace:
    def extended(known: tuple[str, ...], *values: str | None) -> tuple[str, ...]:
        return (*known, *(value for value in values if value and value not in known))[-_KEPT_ALIASES:]

    # Finding the root commit walks the whole history, so a clone that is known is not asked again.
    knows_roots = workspace.root_commits and identity.birth in workspace.clones
    return workspace._replace(
        remotes=extended(workspace.remotes, identity.remote),
        root_commits=extended(workspace.root_commits, *(() if knows_roots else sorted(identity.root_commits)[:3])),
        clones=extended(workspace.clones, identity.birth),
        paths=extended(workspace.paths, _storable(identity.path)),
    )


def _storable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def _document(workspace: Workspace) -> Document:
    aliases = {key: list(getattr(workspace, key)) for key in _ALIASES}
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
    remotes, *aliases = (texts_field(fields, key) for key in _ALIASES)
    remotes = tuple(normalise_remote(remote) or remote.lower() for remote in remotes)
    return Workspace(folder, written_id, text_field(fields, "name", folder.name), remotes, *aliases)
