"""Where Codemoor keeps things, and the user's settings."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemoor.errors import InputError
from codemoor.notices import Notices
from codemoor.text import decode

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_SETTINGS: dict[str, type] = {"memories_dir": str, "author": str, "embedding_model": str, "exclude": list}
_TYPE_NAMES: dict[type, str] = {str: "text in quotes", list: "a list of texts in quotes"}


@dataclass(frozen=True)
class Config:
    file: Path
    memories_dir: Path
    state_dir: Path
    cache_dir: Path
    author: str | None
    embedding_model: str
    exclude: tuple[str, ...]


def load_config(notices: Notices) -> Config:
    data, cache, file = _locations()
    settings = read_settings(file, _SETTINGS, notices)
    return Config(
        file=file,
        memories_dir=file.parent / Path(settings.get("memories_dir") or data / "memories").expanduser(),
        state_dir=data / "state",
        cache_dir=cache,
        author=settings.get("author"),
        embedding_model=settings.get("embedding_model", DEFAULT_MODEL),
        exclude=tuple(settings.get("exclude", ())),
    )


def read_settings(file: Path, accepted: dict[str, type], notices: Notices) -> dict[str, Any]:
    """The accepted settings in a TOML file, which need not exist."""
    try:
        source = decode(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error
    if source is None:
        raise InputError(f"{file} is not text. Save it as UTF-8.")
    import tomllib

    try:
        written = tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Fix that line; a Windows path needs '…'.") from error
    settings = {}
    for spelled, value in written.items():
        key = spelled.lower().replace("-", "_")
        if key not in accepted:
            notices.warn(f"{file}: ignored the unknown setting {spelled!r}. Known: {', '.join(accepted)}.")
            continue
        value = [value] if accepted[key] is list and isinstance(value, str) else value
        items = value if isinstance(value, list) else []
        if not isinstance(value, accepted[key]) or not all(isinstance(item, str) for item in items):
            raise InputError(f"{file}: {spelled} must be {_TYPE_NAMES[accepted[key]]}.")
        settings[key] = value
    return settings


def _locations() -> tuple[Path, Path, Path]:
    if home := os.environ.get("CODEMOOR_HOME"):
        root = Path(home).expanduser().absolute()
        return root, root / "cache", root / "config.toml"
    import platformdirs

    folders = platformdirs.PlatformDirs("codemoor", appauthor=False)
    return folders.user_data_path, folders.user_cache_path, folders.user_config_path / "config.toml"
