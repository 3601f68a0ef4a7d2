"""The checkout that holds a file, found without git where that is possible."""

import os
from pathlib import Path

from codemoor.repo.checkout import Checkout, find_checkout, git_dir_of, is_too_wide


def working_checkout(folder: str) -> Checkout:
    """Without git, only the client can tell the project from a folder in it that the agent has changed to."""
    checkout, project = find_checkout(folder), os.environ.get("CLAUDE_PROJECT_DIR")
    if checkout.git_dir is None and project and checkout.root.is_relative_to(os.path.realpath(project)):
        return find_checkout(project)
    return checkout


def checkouts_holding(file: Path, folder: str) -> list[Checkout]:
    """The nearest, and the agent's own when that is another project around the file."""
    top = next((parent for parent in file.parents if git_dir_of(parent)), None)
    nearest = [find_checkout(top)] if top and not is_too_wide(top) else []
    if nearest and nearest[0].root == Path(folder):
        return nearest
    own = working_checkout(folder)
    is_another = file.is_relative_to(own.root) and all(own.home != one.home for one in nearest)
    return [*nearest, own] if is_another else nearest
