"""Which project a server is for, when no --path says so."""

import os
from pathlib import Path

from codemoor.repo.checkout import is_too_wide


def start_folder() -> str | None:
    """None when the client started the server outside any project."""
    folder = project_folder(".") or project_folder(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    return str(folder) if folder else None


def project_folder(path: str) -> Path | None:
    """None for what cannot be a project: no folder, a home, or a drive's root."""
    try:
        folder = Path(os.path.realpath(path, strict=True))
    except (OSError, ValueError):
        return None
    return folder if path and os.path.isdir(folder) and not is_too_wide(folder) else None
