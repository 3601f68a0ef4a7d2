"""Where a checkout keeps the notes that are shared through git."""

import os
from pathlib import Path

SHARED_FOLDER = ".codemoor/memories"


def has_shared_folder(root: Path) -> bool:
    return os.path.isdir(root / SHARED_FOLDER)


def is_linked(folder: Path) -> bool:
    """Whether the shared folder, or the one that holds it, leads somewhere else."""
    root = folder.parent.parent
    return Path(os.path.realpath(folder)) != Path(os.path.realpath(root), SHARED_FOLDER)


def leads_outside(root: Path, path: str) -> bool:
    return not Path(os.path.realpath(root / path)).is_relative_to(os.path.realpath(root))
