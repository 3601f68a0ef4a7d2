"""Finds the other project that a call names. An agent may reach only what the user has already opened."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from codemoor.core.config import load_config
from codemoor.core.errors import InputError, Notices
from codemoor.notes.store.workspaces import Workspaces
from codemoor.repo.checkout import Checkout, find_checkout, is_too_wide
from codemoor.repo.identity import Identity, identity_at, normalise_remote

if TYPE_CHECKING:
    from codemoor.notes.context import Context
    from codemoor.notes.store.recognition import Workspace

HOW_TO_ADD = (
    'The user makes a project known by saving a first note in its folder (codemoor memorize "What it is for"), '
    "or gives the server one with --path DIR."
)
_LISTED = 25


def locate_project(context: Context, written: str, roots: Sequence[Path]) -> Path:
    """Another worktree of this repository, one of the roots, or a project with memories: by folder, name or remote."""
    workspaces = context.store.workspaces
    known = _checkouts(workspaces)
    remote = normalise_remote(written) or written.lower()
    fitting = [(one, path) for one, path in reversed(known) if written in (one.name, one.id) or remote in one.remotes]
    by_id = {one.id: path for one, path in fitting if _still_holds(workspaces, one, path)}
    # What the client has open is more likely meant than another project of the same name.
    named = [root for root in roots if root.name == written] or list(dict.fromkeys(by_id.values()))
    if len(named) == 1:
        return find_checkout(named[0]).root
    folder = context.checkout.root / os.path.expanduser(written)
    if not named and os.path.isdir(folder):
        other = find_checkout(folder)
        homes = (
            context.checkout.home,
            *(path for one, path in known if path == other.home and _still_holds(workspaces, one, path)),
        )
        if other.home in homes or any(other.start.is_relative_to(root) for root in roots):
            return other.root
    problem = "is no worktree of this repository and no known project"
    if named:
        problem = "fits several projects; give the folder"
    raise InputError(f"project {written!r} {problem}. {describe_choices(_projects(known), roots)}")


def known_projects() -> list[tuple[str, Path]]:
    """The name and folder of each project with memories, without opening any."""
    notices, nowhere = Notices(), Checkout(Path(), Path())
    return _projects(_checkouts(Workspaces(Identity(nowhere), load_config(notices), notices)))


def describe_choices(projects: Sequence[tuple[str, Path]], roots: Sequence[Path]) -> str:
    opened = f"Open in the client: {_listing([(root.name, root) for root in roots])}. " if roots else ""
    return f"{opened}Known projects: {_listing(projects) or 'none yet'}. {HOW_TO_ADD}"


def _checkouts(workspaces: Workspaces) -> list[tuple[Workspace, Path]]:
    places = [(one, path) for one in workspaces.all() for path in reversed((*one.paths, *one.pins))]
    return [(one, Path(path)) for one, path in places if os.path.isdir(path)]


def _still_holds(workspaces: Workspaces, workspace: Workspace, path: Path) -> bool:
    """False when the folder has become another project since the workspace recorded it."""
    identity = identity_at(path)
    return identity is not None and workspaces.holds(workspace, identity)


def _projects(known: list[tuple[Workspace, Path]]) -> list[tuple[str, Path]]:
    return sorted({(one.name, path) for one, path in known if not is_too_wide(path)})


def _listing(projects: Sequence[tuple[str, Path]]) -> str:
    more = f" and {len(projects) - _LISTED} more" if len(projects) > _LISTED else ""
    return ", ".join(f"{name} ({path})" for name, path in projects[:_LISTED]) + more
