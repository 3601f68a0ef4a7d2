"""Finds programs on PATH alone. The current folder is often a repository, whose files must never be run."""

import os


def find_program(name: str) -> str | None:
    """The full path for a bare name, or for a full path. `shutil.which` looks in the current folder on Windows."""
    if os.path.dirname(name) and not os.path.isabs(name):
        return None
    suffixes = [""]
    if os.name == "nt" and not os.path.splitext(name)[1]:
        suffixes = os.environ.get("PATHEXT", ".EXE").split(os.pathsep)
    places = [name] if os.path.isabs(name) else [os.path.join(folder, name) for folder in _folders()]
    files = (place + suffix for place in places for suffix in suffixes)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def search_variables() -> dict[str, str]:
    """Holds a child to the same rule, since git starts ssh and a launcher starts the browser."""
    return {"PATH": os.pathsep.join(_folders()) or os.devnull, "NoDefaultCurrentDirectoryInExePath": "1"}


def _folders() -> list[str]:
    """An empty or relative entry would be looked up from the current folder."""
    return [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
