"""Ties a checkout to a workspace, or unties it, and says what came of that."""

from codemoor.config import load_config
from codemoor.memory.workspaces import Workspaces
from codemoor.notices import Notices
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import Identity


def pin(path: str, name: str) -> str:
    identity, workspaces = _opened(path)
    before, known = workspaces.writable(), {workspace.id for workspace in workspaces.all()}
    pinned = workspaces.pin(name)
    left = ", ".join(f"{one.name} ({one.id})" for one in before if one.id not in (pinned.id, *pinned.inherits))
    kind = "workspace" if pinned.id in known else "new workspace"
    return f"Pinned {identity.path} to the {kind} {pinned.name} ({pinned.id})." + (
        f" Its earlier notes stay in {left}." if left else ""
    )


def unpin(path: str) -> str:
    identity, workspaces = _opened(path)
    names = ", ".join(workspace.name for workspace in workspaces.unpin())
    return f"{identity.path} is no longer pinned to {names}." if names else f"{identity.path} is not pinned."


def _opened(path: str) -> tuple[Identity, Workspaces]:
    identity, notices = Identity(find_checkout(path)), Notices()
    return identity, Workspaces(identity, load_config(notices), notices)
