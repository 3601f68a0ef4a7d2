"""Finds the other project that a call names. An agent may reach only what the user has already opened."""

import os
from pathlib import Path

from codemoor.errors import InputError
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import normalise_remote
from codemoor.workflows.parts import Parts


def locate_project(parts: Parts, written: str) -> Path:
    """Another worktree of this repository, or a project with memories, by its folder, name or remote."""
    known = [(one, path) for one in parts.store.workspaces.all() for path in reversed(one.paths) if os.path.isdir(path)]
    remote = normalise_remote(written) or written.lower()
    named = {one.id: path for one, path in reversed(known) if written in (one.name, one.id) or remote in one.remotes}
    if len(named) == 1:
        return Path(*named.values())
    folder = parts.checkout.root / os.path.expanduser(written)
    if not named and os.path.isdir(folder):
        other = find_checkout(folder)
        if other.home == parts.checkout.home or any(other.home == Path(path) for _, path in known):
            return other.root
    choices = ", ".join(sorted({f"{one.name} ({path})" for one, path in known})) or "none yet"
    problem = (
        "fits several projects; give the folder" if named else "is no worktree of this repository and no known project"
    )
    raise InputError(f"project {written!r} {problem}. Known projects: {choices}.")
