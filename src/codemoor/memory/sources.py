"""Decides which folders a store reads, and what kind of notes each holds."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from codemoor.config import Config
from codemoor.memory.captures import captures_folder
from codemoor.memory.recognition import Workspace
from codemoor.memory.workspaces import GLOBAL_FOLDER
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout, is_too_wide
from codemoor.repo.shared_folder import SHARED_FOLDER, has_shared_folder, is_linked


class Source(NamedTuple):
    kind: Literal["global", "workspace", "messages", "shared"]
    workspace: Workspace | None = None
    nested: str = ""
    """The folder of the repository that the notes belong to, when that is not the project itself."""
    is_foreign: bool = False


def private_sources(
    config: Config, own: dict[str, list[Workspace]], others: list[Workspace], with_messages: bool
) -> dict[Path, Source]:
    """`own` has the workspaces of each nested repository, and under the empty name those of the project."""
    sources = {one.folder: Source("workspace", one, is_foreign=True) for one in others}
    sources |= {one.folder: Source("workspace", one, nested) for nested, found in own.items() for one in found}
    if with_messages:
        sources |= {
            captures_folder(config, source.workspace): source._replace(kind="messages", nested="")
            for source in sorted(sources.values(), key=lambda source: not source.is_foreign)
            if source.workspace
        }
    return sources | {config.memories_dir / GLOBAL_FOLDER: Source("global")}


def shared_sources(
    checkout: Checkout, config: Config, own: dict[str, list[Workspace]], notices: Notices
) -> dict[Path, Source]:
    sources = {}
    for nested, workspaces in own.items():
        if not has_shared_folder(root := checkout.root / nested):
            continue
        folder = root / SHARED_FOLDER
        if is_linked(folder):
            notices.warn(f"Skipped {folder}: it is behind a link. Shared notes need a real folder.")
        elif can_hold_shared(root, config):
            # A colleague's clone has no workspace until they save a note.
            workspace = workspaces[0] if workspaces else Workspace(folder, "", nested or checkout.home.name)
            sources[folder] = Source("shared", workspace, nested)
    return sources


def can_hold_shared(root: Path, config: Config) -> bool:
    return not is_too_wide(root) and os.path.realpath(root / SHARED_FOLDER) != os.path.realpath(config.memories_dir)
