"""The rules by which a checkout is recognised as a workspace's project. docs/projects.md states them."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from codemoor.repo.checkout import is_too_wide
from codemoor.repo.identity import (
    Identity,
    identity_at,
    inode_of,
    is_local,
    is_plain,
    is_undated,
    part_kept_by_copies,
    undated_folder_id,
)

ALIASES = ("remotes", "root_commits", "clones", "readers", "paths", "inherits", "parted", "pins", "pinned")
_KEPT_ALIASES = 20


class Workspace(NamedTuple):
    folder: Path
    id: str
    name: str
    remotes: tuple[str, ...] = ()
    root_commits: tuple[str, ...] = ()
    clones: tuple[str, ...] = ()
    """The folder ids (see repo/identity.py) of the checkouts that have saved here, or were the only one."""
    readers: tuple[str, ...] = ()
    """The folder ids of the checkouts that have only read."""
    paths: tuple[str, ...] = ()
    inherits: tuple[str, ...] = ()
    """The ids of the workspaces that this project saved to before it got a remote of its own."""
    parted: tuple[str, ...] = ()
    """`TIME ID`: when it left each of them."""
    pins: tuple[str, ...] = ()
    """The folders that the user has tied to this workspace."""
    pinned: tuple[str, ...] = ()
    """`BIRTH PATH` and `REMOTE PATH`: what was in each of those folders."""


class WorkspaceMatch(NamedTuple):
    own: list[Workspace]
    """Those that the checkout saves to."""
    read: dict[Workspace, datetime | None]
    """Those that it only reads, each with the time after which their notes are another project's."""
    kept_apart: list[Workspace]
    """Those that it is kept apart from, though they may be its own."""


def match(known: list[Workspace], identity: Identity, has_team: Callable[[Workspace], bool]) -> WorkspaceMatch:
    own, read, kept_apart = _match(known, identity, has_team)
    return WorkspaceMatch(own, {one: until for one, until in read.items() if one not in own}, kept_apart)


def with_pin(workspace: Workspace, identity: Identity) -> Workspace:
    marks = [f"{mark} {identity.path}" for mark in (identity.folder_id, identity.remote) if mark and " " not in mark]
    if identity.path in workspace.pins and set(marks).issubset(workspace.pinned):
        return workspace
    rest = without_pin(workspace, identity)
    return rest._replace(pins=(*rest.pins, identity.path), pinned=(*rest.pinned, *marks))


def without_pin(workspace: Workspace, identity: Identity) -> Workspace:
    dropped = {identity.path, *_pins_of(workspace, identity)}
    return workspace._replace(
        pins=tuple(path for path in workspace.pins if path not in dropped),
        pinned=tuple(one for one in workspace.pinned if one.partition(" ")[2] not in dropped),
    )


def with_inherited(workspace: Workspace, read: dict[Workspace, datetime | None]) -> Workspace:
    """Records when the project left each workspace that it inherits. If no time is known, that is now."""
    dated = {one.partition(" ")[2] for one in workspace.parted}
    times = {one.id: until or datetime.now(UTC) for one, until in read.items() if one.id not in dated}
    parted = [f"{times[one].isoformat()} {one}" for one in workspace.inherits if one in times]
    return workspace._replace(parted=(*workspace.parted, *parted))


def with_aliases(workspace: Workspace, identity: Identity, is_saving: bool) -> Workspace:
    """Records the checkout's remote, root commits, folder id and path."""
    if _pins_of(workspace, identity):
        return with_pin(workspace, identity)  # An alias would outlive the pin, and bring along every other clone.
    folder_id, remotes = identity.folder_id, workspace.remotes
    # Finding the root commit walks the whole history, so a clone that is known is not asked again.
    knows_roots = workspace.root_commits and folder_id in (*workspace.clones, *workspace.readers)
    if identity.remote and identity.remote not in remotes and not is_local(identity.remote):
        in_use = {other.remote for other in _other_checkouts(workspace, identity)}
        remotes = tuple(remote for remote in remotes if remote in in_use)
    clones, readers = workspace.clones, _extended(workspace.readers, folder_id)
    if is_saving or _has_saved(workspace, identity) or not _other_checkouts(workspace, identity):
        outdated = [one for one in clones if is_plain(one) and is_undated(one) and inode_of(one) == inode_of(folder_id)]
        clones = _extended(tuple(one for one in clones if one not in outdated), folder_id)
        readers = tuple(one for one in workspace.readers if one != folder_id)
    return workspace._replace(
        remotes=_extended(remotes, identity.remote),
        root_commits=_extended(workspace.root_commits, *(() if knows_roots else sorted(identity.root_commits)[:3])),
        clones=clones,
        readers=readers,
        paths=_extended(workspace.paths, identity.path),
    )


def copies_to_part(workspace: Workspace, identity: Identity, known: list[Workspace]) -> list[Identity]:
    """The other checkouts that took the workspace over while this one was out of sight, and have not left it yet."""
    others = [] if workspace.remotes else _other_checkouts(workspace, identity)
    return [one for one in others if _is_given_back(workspace, one, known) and not _has_parted(workspace, one, known)]


def _match(known: list[Workspace], identity: Identity, has_team: Callable[[Workspace], bool]) -> WorkspaceMatch:
    if pinned := [one for one in known if _pins_of(one, identity)]:
        return WorkspaceMatch(pinned, _inherited(pinned, known), [])
    by_remote = [one for one in known if _has_remote(one, identity)]
    used = [one for one in known if one not in by_remote and _has_used(one, identity)]
    if not (by_remote or used):
        used = _moved_here(known, identity)
    given_back = [one for one in used if _is_given_back(one, identity, known)]
    own = by_remote + [one for one in used if not one.remotes and one not in given_back]
    # The checkout had the remote of these, and has it no longer; or git does not say.
    former = [one for one in used if one.remotes]
    if identity.failure:
        last = [one for one in former if _has_saved(one, identity) and not _offshoots(one, used)]
        return WorkspaceMatch(own, _inherited(own + last, known) | dict.fromkeys(last), former)
    is_settled = bool(own)
    own += [one for one in former if _is_new_name(one, identity, _offshoots(one, known), is_settled, has_team(one))]
    left = [one for one in former if one not in own] + given_back
    saved_to = [one for one in left if _has_saved(one, identity)]
    read = {one: None if one in given_back else identity.configured_at for one in saved_to}
    read |= _inherited(own + saved_to, known)
    if own or left:
        return WorkspaceMatch(own, read, left)
    return WorkspaceMatch(own, read, [one for one in known if _resembles(one, identity)])


def _pins_of(workspace: Workspace, identity: Identity) -> list[str]:
    """The pins that apply to the checkout. A pin follows a move, and does not pass to a new project in its place."""

    def holds(path: str) -> bool:
        marks, is_here = _pinned_at(workspace, path), path == identity.path
        if is_here and (not marks or identity.remote in marks):
            return True
        return any(identity.has_folder_id(mark, is_here) for mark in marks)

    return [path for path in workspace.pins if holds(path)]


def _extended(known: tuple[str, ...], *values: str | None) -> tuple[str, ...]:
    return (*known, *(value for value in values if value and value not in known))[-_KEPT_ALIASES:]


def _pinned_at(workspace: Workspace, path: str) -> list[str]:
    return [mark for mark, _, place in (one.partition(" ") for one in workspace.pinned) if place == path]


def _inherited(offshoots: list[Workspace], known: list[Workspace]) -> dict[Workspace, datetime | None]:
    times: dict[str, datetime | None] = {one: None for offshoot in offshoots for one in offshoot.inherits}
    for time, _, workspace_id in (one.partition(" ") for offshoot in offshoots for one in offshoot.parted):
        with suppress(ValueError, OverflowError):
            if workspace_id in times:
                times[workspace_id] = datetime.fromisoformat(time).astimezone(UTC)
    return {one: times[one.id] for one in known if one.id in times}


def _has_remote(workspace: Workspace, identity: Identity) -> bool:
    """A remote that is a folder may have been replaced, like any other folder."""
    if identity.remote not in workspace.remotes:
        return False
    return (
        not identity.is_cloned_from_a_folder or _has_used(workspace, identity) or not _is_unrelated(workspace, identity)
    )


def _has_used(workspace: Workspace, identity: Identity) -> bool:
    """True for a checkout that has used the workspace, or one without a remote that was put back in its place."""
    if identity.folder_id in workspace.readers or _has_saved(workspace, identity):
        return True
    if identity.path not in workspace.paths:
        return False
    if is_too_wide(identity.checkout.root):
        return True  # The home folder holds the notes of no project, on any machine.
    if not workspace.clones:
        return not (workspace.remotes or workspace.root_commits) or _is_related(workspace, identity)
    return not (workspace.remotes or identity.remote or identity.failure) and _is_related(workspace, identity)


def _has_saved(workspace: Workspace, identity: Identity) -> bool:
    if identity.folder_id in workspace.readers:
        return False
    # After `git init` the repository counts, and no longer the folder, which may be emptied for another one.
    folder_ids = [one for one in workspace.clones if not is_plain(one)] or list(workspace.clones)
    if not all(map(is_undated, folder_ids)):
        folder_ids = [
            one
            for one in folder_ids
            if not (is_plain(one) and is_undated(one)) or inode_of(one) == inode_of(identity.folder_id)
        ]
    return any(identity.has_folder_id(one, identity.path in workspace.paths) for one in folder_ids)


def _moved_here(known: list[Workspace], identity: Identity) -> list[Workspace]:
    """A move to another disk, or a restored backup, is a copy whose original is gone."""
    gone = [one for one in known if _may_be_original(one, identity) and not _other_checkouts(one, identity)]
    gone = [one for one in gone if _is_copy(one, identity)] or gone
    if any(_is_copy(one, identity) and _other_checkouts(one, identity) for one in known):
        gone = [one for one in gone if all(map(is_undated, one.clones))]  # Release 0.1 took it for a move.
    return gone if len(gone) == 1 else []


def _is_given_back(workspace: Workspace, identity: Identity, known: list[Workspace]) -> bool:
    """A copy that was taken for a move is another project once its original turns up."""
    if workspace.remotes or is_plain(identity.folder_id):
        return False
    if _has_parted(workspace, identity, known):
        return True
    in_place = identity.path in workspace.paths
    repositories = (one for one in workspace.clones if not is_plain(one))
    earlier = set(takewhile(lambda one: not identity.has_folder_id(one, in_place), repositories))
    return not identity.failure and any(other.folder_id in earlier for other in _other_checkouts(workspace, identity))


def _has_parted(workspace: Workspace, identity: Identity, known: list[Workspace]) -> bool:
    founders = (one.clones[0] for one in known if workspace.id in one.inherits and one.clones)
    return any(identity.has_folder_id(founder, in_place=True) for founder in founders)


def _may_be_original(workspace: Workspace, identity: Identity) -> bool:
    """Forks and starter kits share their history, so it counts only where there is no remote to tell them apart."""
    if not workspace.paths or identity.failure:
        return False
    if _is_copy(workspace, identity):
        # Release 0.1 recorded nothing that tells a moved clone from a copy.
        return not workspace.remotes or all(map(is_undated, workspace.clones))
    if identity.checkout.git_dir is None:
        return not workspace.root_commits and undated_folder_id(identity.checkout.root) in workspace.clones
    return not (workspace.remotes or identity.remote) and _is_related(workspace, identity)


def _is_new_name(
    workspace: Workspace, identity: Identity, offshoots: list[Workspace], has_another: bool, has_team: bool
) -> bool:
    """Whether the new remote is the project's new name. If not, this checkout has become another project."""
    if _is_unrelated(workspace, identity):
        return False
    others = _other_checkouts(workspace, identity)
    following = [other for other in others if identity.remote and other.remote == identity.remote]
    is_first = identity.has_folder_id(next((one for one in workspace.clones if not is_plain(one)), ""), in_place=True)

    def disagrees(other: Identity) -> bool:
        if other.failure or other.remote in workspace.remotes:
            return True
        # A checkout that has left does not count, unless this is a later clone that alone has the new remote.
        has_left = any(_has_saved(offshoot, other) for offshoot in offshoots)
        return _has_saved(workspace, other) and not (has_left and (is_first or following))

    has_another = has_another or any(_has_saved(offshoot, identity) for offshoot in offshoots)
    if opposed := [other for other in others if other not in following and disagrees(other)]:
        return has_team and is_first and not has_another and _is_renamed(workspace, identity, opposed)
    if has_another and not following:
        return False
    return any(_has_saved(workspace, one) for one in (identity, *following))


def _is_renamed(workspace: Workspace, identity: Identity, opposed: list[Identity]) -> bool:
    """A host redirects the old name, so a member's other clones may keep it for good."""
    original = part_kept_by_copies(identity.folder_id)
    if any(part_kept_by_copies(other.folder_id) == original for other in opposed):
        return False
    *owner, name = (identity.remote or "").split("/")
    return any(
        old[:-1] == owner or (old[:1], old[-1]) == (owner[:1], name)
        for old in (remote.split("/") for remote in workspace.remotes)
    )


def _offshoots(workspace: Workspace, known: list[Workspace]) -> list[Workspace]:
    """The workspaces of the projects that have split off from it."""
    return [one for one in known if workspace.id in one.inherits and one.remotes != workspace.remotes]


def _resembles(workspace: Workspace, identity: Identity) -> bool:
    """Whether the user may have expected this workspace, and should be warned that it is not used."""
    if identity.path in workspace.pins or _is_copy(workspace, identity):
        return True
    is_at_odds = identity.remote and workspace.remotes
    return identity.path in workspace.paths and not is_at_odds and not _is_unrelated(workspace, identity)


def _other_checkouts(workspace: Workspace, identity: Identity) -> list[Identity]:
    """The workspace's other checkouts that are still where they were last seen."""
    found = (identity_at(Path(path)) for path in workspace.paths if path != identity.path)
    return [other for other in found if other and other.folder_id != identity.folder_id and _has_used(workspace, other)]


def _is_copy(workspace: Workspace, identity: Identity) -> bool:
    if is_plain(identity.folder_id):
        return False
    return part_kept_by_copies(identity.folder_id) in map(part_kept_by_copies, workspace.clones)


def _is_related(workspace: Workspace, identity: Identity) -> bool:
    return any(map(identity.has_commit, workspace.root_commits))


def _is_unrelated(workspace: Workspace, identity: Identity) -> bool:
    """Without commits on either side, or in a shallow clone, nothing is known."""
    roots = workspace.root_commits
    return bool(roots and identity.root_commits) and identity.root_commits.isdisjoint(roots)
