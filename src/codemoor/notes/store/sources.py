"""Decides which folders a store reads, and which one a new note goes to."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices
from codemoor.notes.model import Note
from codemoor.notes.store.captures import captures_folder
from codemoor.notes.store.fields import with_paths_moved
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.workspaces import GLOBAL_FOLDER, Workspaces
from codemoor.repo.checkout import (
    SHARED_FOLDER,
    Checkout,
    find_checkout,
    git_dir_of,
    has_shared_folder,
    is_too_wide,
    leads_elsewhere,
)
from codemoor.repo.identity import Identity


class FolderScope(NamedTuple):
    """Whose notes a folder holds."""

    kind: Literal["global", "workspace", "messages", "shared"]
    workspace: Workspace | None = None
    nested: str = ""
    """The folder of the repository that the notes belong to, when that is not the project itself."""
    is_foreign: bool = False
    until: datetime | None = None
    """When the project left the workspace. Later notes are not its own."""

    def shows(self, note: Note) -> bool:
        return self.until is None or note.created_at <= self.until

    def check_is_own(self, note: Note) -> None:
        """Refuses to change a note of a workspace that this project has left, since another project still uses it."""
        if self.until and self.workspace:
            raise InputError(
                f"{note.id} also belongs to the project {self.workspace.name}, which this one has left. Save a note "
                f"that supersedes it here, or change it in that project ({self.workspace.folder})."
            )

    def reads_like(self, other: "FolderScope") -> bool:
        """A change of the workspace alone, such as a new alias, is no reason to read its notes again."""
        return self._replace(workspace=None) == other._replace(workspace=None)


class FolderFinder:
    """With `everywhere`, all projects' notes are read; `with_messages`, what was captured in them too."""

    def __init__(
        self, identity: Identity, config: Config, notices: Notices, everywhere: bool, with_messages: bool
    ) -> None:
        self.workspaces = Workspaces(identity, config, notices)
        self.everywhere = everywhere
        self.with_messages = with_messages
        self.global_folder = config.memories_dir / GLOBAL_FOLDER
        self._identity = identity
        self._config = config
        self._notices = notices
        self._nested: dict[str, Workspaces] = {}

    def current(self) -> dict[Path, FolderScope]:
        self._identity.refresh()
        self._nested = {name: self._workspaces_in(name) for name in nested_repositories(self._identity.checkout)}
        projects = {**self._nested, "": self.workspaces}
        own = {name: workspaces.readable() for name, workspaces in projects.items()}
        others = self.workspaces.all() if self.everywhere else []
        private = {one.folder: FolderScope("workspace", one, is_foreign=True) for one in others}
        for nested, found in own.items():
            for one in found:
                until = None if self.everywhere else projects[nested].until(one)
                private[one.folder] = FolderScope("workspace", one, nested, until=until)
        messages = self._messages(private.values()) if self.with_messages else {}
        return private | messages | {self.global_folder: FolderScope("global")} | self._shared(own)

    def place_for(self, note: Note, is_global: bool) -> tuple[Path, Note]:
        """The folder that a new note goes to, and the note as that folder's repository sees it."""
        if is_global:
            return self.global_folder, note
        top = _top_folder(note)
        if top in self._nested:
            return self._nested[top].for_saving().folder, from_inside(note, top)
        return self.workspaces.for_saving().folder, note

    def _workspaces_in(self, nested: str) -> Workspaces:
        if nested in self._nested:
            self._nested[nested].identity.refresh()
            return self._nested[nested]
        return Workspaces(Identity(find_checkout(self._identity.checkout.root / nested)), self._config, self._notices)

    def _messages(self, private: Iterable[FolderScope]) -> dict[Path, FolderScope]:
        """Where two workspaces have one id, and so one folder of messages, it counts as this project's."""
        return {
            captures_folder(self._config, scope.workspace): scope._replace(kind="messages", nested="")
            for scope in sorted(private, key=lambda scope: not scope.is_foreign)
            if scope.workspace
        }

    def _shared(self, own: dict[str, list[Workspace]]) -> dict[Path, FolderScope]:
        """`own` has the workspaces of each nested repository, and under the empty name those of the project."""
        scopes = {}
        for nested, workspaces in own.items():
            root = self._identity.checkout.root / nested
            if not has_shared_folder(root):
                continue
            folder = root / SHARED_FOLDER
            if leads_elsewhere(folder):
                self._notices.warn(f"Skipped {folder}: it is behind a link. Shared notes need a real folder.")
            elif can_hold_shared(root, self._config):
                # A colleague's clone has no workspace until they save a note.
                workspace = (
                    workspaces[0] if workspaces else Workspace(folder, "", nested or self._identity.checkout.home.name)
                )
                scopes[folder] = FolderScope("shared", workspace, nested)
        return scopes


def nested_repositories(checkout: Checkout) -> list[str]:
    """The names of the folders, directly inside a folder without git, that are checkouts."""
    if checkout.git_dir or is_too_wide(checkout.root):
        return []
    try:
        with os.scandir(checkout.root) as entries:
            folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(
        one.name for one in folders if os.path.exists(f"{one.path}/.git") and git_dir_of(checkout.root / one.name)
    )


def from_outside(note: Note, folder: str) -> Note:
    """A note of the repository in `folder`, with its paths as the enclosing project sees them."""
    if not folder:
        return note
    return with_paths_moved(note, lambda path: path[3:] if path.startswith("../") else f"{folder}/{path}")


def from_inside(note: Note, folder: str) -> Note:
    """The reverse of `from_outside`."""
    if not folder:
        return note
    prefix = f"{folder}/"
    return with_paths_moved(note, lambda path: path.removeprefix(prefix) if path.startswith(prefix) else f"../{path}")


def can_hold_shared(root: Path, config: Config) -> bool:
    return not is_too_wide(root) and os.path.realpath(root / SHARED_FOLDER) != os.path.realpath(config.memories_dir)


def _top_folder(note: Note) -> str:
    """The one folder that holds all the note's code, if there is one."""
    paths = [*note.related_files, *(stamp.path for anchor in note.anchors for stamp in anchor.stamps)]
    tops = {path.partition("/")[0] if "/" in path else "" for path in paths}
    return tops.pop() if len(tops) == 1 else ""
