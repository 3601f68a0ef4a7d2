"""The rules by which a checkout is recognised as a workspace's project. docs/memory-format.md states them."""

import os
from pathlib import Path
from typing import NamedTuple

from codemoor.repo.checkout import git_dir_of
from codemoor.repo.identity import Identity

ALIASES = ("remotes", "root_commits", "clones", "paths", "inherits", "pins")
_KEPT_ALIASES = 20


class Workspace(NamedTuple):
    folder: Path
    id: str
    name: str
    remotes: tuple[str, ...] = ()
    root_commits: tuple[str, ...] = ()
    clones: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    inherits: tuple[str, ...] = ()
    """The ids of the workspaces that this project read before it got a remote of its own."""
    pins: tuple[str, ...] = ()
    """The folders that the user has tied to this workspace."""


def matching(known: list[Workspace], identity: Identity) -> list[Workspace]:
    """The workspaces whose notes this checkout reads."""
    found = [workspace for workspace in known if identity.path in workspace.pins] or _recognised(known, identity)
    inherited = {workspace_id for workspace in found for workspace_id in workspace.inherits}
    return found + [workspace for workspace in known if workspace.id in inherited and workspace not in found]


def is_own(workspace: Workspace, identity: Identity) -> bool:
    """False for one that this checkout only reads, having left it for another remote while others still share it.

    So an application that began as a clone of a starter kit neither writes to the kit's notes nor lends it its name.
    """
    if identity.path in workspace.pins:
        return True
    if not (identity.remote and workspace.remotes) or identity.remote in workspace.remotes:
        return True
    clones = [clone for clone in workspace.clones if "-" not in clone]  # The others are from before `git init`.
    return clones == [identity.birth] if identity.birth else workspace.paths == (identity.path,)


def with_aliases(workspace: Workspace, identity: Identity) -> Workspace:
    def extended(known: tuple[str, ...], *values: str | None) -> tuple[str, ...]:
        return (*known, *(value for value in values if value and value not in known))[-_KEPT_ALIASES:]

    if identity.path in workspace.pins:
        return workspace  # An alias would outlive the pin, and bring along every other clone.
    # Finding the root commit walks the whole history, so a clone that is known is not asked again.
    knows_roots = workspace.root_commits and identity.birth in workspace.clones
    is_renamed = identity.remote and identity.remote not in workspace.remotes
    return workspace._replace(
        remotes=extended(() if is_renamed else workspace.remotes, identity.remote),
        root_commits=extended(workspace.root_commits, *(() if knows_roots else sorted(identity.root_commits)[:3])),
        clones=extended(workspace.clones, identity.birth),
        paths=extended(workspace.paths, identity.path),
    )


def _recognised(known: list[Workspace], identity: Identity) -> list[Workspace]:
    by_remote = [workspace for workspace in known if identity.remote in workspace.remotes]
    here = [one for one in known if one not in by_remote and identity.path in one.paths]
    # Beside its remote's workspace, a clone keeps what it saved before it had that remote.
    here = [one for one in here if not (by_remote and one.remotes and identity.birth not in one.clones)]
    found = by_remote + [one for one in here if _still_here(one, identity)]
    if not found:
        moved = [workspace for workspace in known if _moved_here(workspace, identity)]
        moved = [workspace for workspace in moved if identity.birth in workspace.clones] or moved
        found = moved if len(moved) == 1 else []
    return found


def _still_here(workspace: Workspace, identity: Identity) -> bool:
    """False when another project has taken this one's place."""
    if identity.birth in workspace.clones or identity.root_commits.intersection(workspace.root_commits):
        return True
    if identity.remote and workspace.remotes:
        return False
    return not (workspace.root_commits or workspace.remotes) or any(map(identity.has_commit, workspace.root_commits))


def _moved_here(workspace: Workspace, identity: Identity) -> bool:
    """Forks and starter kits share their root commit, so it counts only when the old place is gone."""
    is_same_clone = identity.birth in workspace.clones
    if (identity.remote and workspace.remotes and not is_same_clone) or _is_in_its_place(workspace):
        return False
    return is_same_clone or bool(workspace.root_commits and identity.root_commits.intersection(workspace.root_commits))


def _is_in_its_place(workspace: Workspace) -> bool:
    if not workspace.paths:
        return False
    place = Path(workspace.paths[-1])
    # A bare repository is its own git folder.
    return bool(git_dir_of(place)) or os.path.exists(place / "HEAD" if workspace.root_commits else place)
