"""The JSON files in `state/team/`, as docs/team.md describes them."""

import json
from pathlib import Path
from typing import Any

from codemoor.errors import StorageError
from codemoor.storage.files import write_durably

FORMAT = 1


def read_state(file: Path) -> dict[str, Any]:
    """Empty when the file is missing or damaged."""
    try:
        state = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return {}
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error
    if not isinstance(state, dict) or not isinstance(version := state.get("format"), int):
        return {}
    if version > FORMAT:
        raise StorageError(f"{file} has format {version}, and this Codemoor reads format {FORMAT}. Upgrade Codemoor.")
    return state


def write_state(file: Path, **state: object) -> None:
    write_durably(file, json.dumps({"format": FORMAT, **state}) + "\n")
