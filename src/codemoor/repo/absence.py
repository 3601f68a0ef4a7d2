"""Tells a file that is gone from one that is merely not listed."""

import os
import re

from codemoor.repo.checkout import Checkout
from codemoor.repo.git import git_fields

_SUBMODULE = "160000"


def is_on_disk(checkout: Checkout, path: str) -> bool:
    """What cannot be looked at may be there. A path from a hand-edited note is never tried outside the project."""
    if not _is_inside(path):
        return False
    try:
        os.lstat(checkout.root / path)
    except PermissionError:
        return True
    except (OSError, ValueError):
        return False
    return True


def not_checked_out(checkout: Checkout, path: str) -> str | None:
    """Why git has the file and the disk does not."""
    if checkout.git_dir is None or not _is_inside(path):
        return None
    if (checkout.git_dir / "info" / "sparse-checkout").exists():
        entries = git_fields(checkout.root, "ls-files", "-z", "-t", "--", f":(literal){path}")
        if entries and all(entry.startswith("S ") for entry in entries):
            return "it is outside the sparse checkout"
    if (checkout.root / ".gitmodules").exists():
        folder = next(parent for parent in (checkout.root / path).parents if os.path.isdir(parent))
        name = folder.relative_to(checkout.root).as_posix()
        if not os.path.lexists(folder / ".git"):
            entries = git_fields(checkout.root, "ls-files", "-z", "--stage", "--", f":(literal){name}")
            if len(entries) == 1 and entries[0].startswith(_SUBMODULE) and entries[0].endswith(f"\t{name}"):
                return f"the submodule {name} is not checked out"
    return None


def _is_inside(path: str) -> bool:
    return bool(path) and not os.path.isabs(path) and "\0" not in path and ".." not in re.split(r"[\\/]", path)
