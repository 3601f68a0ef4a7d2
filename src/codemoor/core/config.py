"""Where Codemoor keeps things, and the user's settings."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.core.errors import InputError, Notices
from codemoor.core.text import decode_unicode

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
CODE_MODEL = "ibm-granite/granite-embedding-small-english-r2"
RECALL_MODES = ("fast", "local", "accurate")
HOOK_NAMES = ("start", "prompt", "read", "edit", "stop")
POOLINGS = ("mean", "cls")

SETTINGS: dict[str, type] = {
    "memories_dir": str,
    "author": str,
    "exclude": list,
    "hooks_off": list,
    "hook_budget": int,
    "capture": bool,
    "capture_days": int,
    "embedding_model": str,
    "embedding_pooling": str,
    "embedding_query_prefix": str,
    "embedding_passage_prefix": str,
    "embedding_url": str,
    "embedding_key_env": str,
    "code_model": bool,
    "recall_mode": str,
    "voyage_workspaces": list,
    "voyage_model": str,
    "voyage_url": str,
    "knowledge_hosts": list,
    "knowledge_folders": list,
    "github_url": str,
}
_ADDRESS = r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#]*)?"
_TYPE_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    str: "text in quotes",
    list: "a list of texts in quotes",
}


class EmbeddingSettings(NamedTuple):
    model: str
    pooling: str
    """Empty for what the model itself declares."""
    query_prefix: str
    passage_prefix: str
    url: str
    """Empty for a local model."""
    key_variable: str


class VoyageSettings(NamedTuple):
    workspaces: tuple[str, ...]
    model: str
    url: str


class Config(NamedTuple):
    file: Path
    memories_dir: Path
    default_memories_dir: Path
    state_dir: Path
    cache_dir: Path
    author: str | None
    embedding: EmbeddingSettings
    code_embedding: EmbeddingSettings
    """Of the second model, which reads the whole text of code."""
    recall_mode: str
    voyage: VoyageSettings
    hooks_off: tuple[str, ...]
    hook_budget: int
    capture: bool
    capture_days: int
    knowledge_hosts: tuple[str, ...]
    """Hosts that may be fetched although they are private."""
    knowledge_folders: tuple[Path, ...]
    """Folders outside the project that an agent may read."""
    github_url: str

    @property
    def exclude(self) -> tuple[str, ...]:
        """Read anew each time, so that a running server hides a folder as soon as the user excludes it."""
        return tuple(read_settings(self.file, {"exclude": list}, Notices()).get("exclude", ()))

    @property
    def graphs_dir(self) -> Path:
        """Has the models that were converted to ONNX here."""
        return self.cache_dir / "models"

    @property
    def notes_cache(self) -> Path:
        return self.cache_dir / "memories.sqlite"

    @property
    def notes_lock(self) -> Path:
        return self.state_dir / "locks" / "notes"

    @property
    def workspaces_lock(self) -> Path:
        return self.state_dir / "locks" / "workspaces"


def load_config(notices: Notices, draft: Path | None = None) -> Config:
    """`draft` is read in place of the user's file, to check it."""
    data, cache, file = locations()
    file = draft or file
    settings = read_settings(file, SETTINGS, notices)
    moved, default_memories_dir = settings.get("memories_dir"), data / "memories"
    return Config(
        file=file,
        memories_dir=_memories_dir(file, moved) if moved else default_memories_dir,
        default_memories_dir=default_memories_dir,
        state_dir=data / "state",
        cache_dir=cache,
        author=settings.get("author"),
        embedding=_embedding(file, settings),
        code_embedding=_code_embedding(settings),
        recall_mode=_choice(file, settings, "recall_mode", RECALL_MODES) or "fast",
        voyage=VoyageSettings(
            tuple(settings.get("voyage_workspaces", ())),
            settings.get("voyage_model") or "rerank-2.5",
            _address(file, settings, "voyage_url"),
        ),
        hooks_off=tuple(settings.get("hooks_off", ())),
        hook_budget=settings.get("hook_budget", 12_000),
        capture=settings.get("capture", False),
        capture_days=settings.get("capture_days", 30),
        knowledge_hosts=tuple(settings.get("knowledge_hosts", ())),
        knowledge_folders=tuple(
            file.parent / os.path.expanduser(folder) for folder in settings.get("knowledge_folders", ()) if folder
        ),
        github_url=_address(file, settings, "github_url"),
    )


def locations() -> tuple[Path, Path, Path]:
    """The data folder, the cache folder and the settings file."""
    if home := os.environ.get("CODEMOOR_HOME"):
        root = Path(home).expanduser().absolute()
        return root, root / "cache", root / "config.toml"
    import platformdirs

    folders = platformdirs.PlatformDirs("codemoor", appauthor=False)
    return folders.user_data_path, folders.user_cache_path, folders.user_config_path / "config.toml"


def read_settings(file: Path, accepted: dict[str, type], notices: Notices) -> dict[str, Any]:
    """The accepted settings in a TOML file, which need not exist."""
    try:
        source = decode_unicode(file.read_bytes(), "replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error
    if "\0" in source:
        raise InputError(f"{file} is not text. Save it as UTF-8.")
    from codemoor.core.toml_text import parse_toml

    try:
        written = parse_toml(source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Fix that line; a Windows path needs '…'.") from error
    settings = {}
    for spelled, value in written.items():
        key = spelled.lower().replace("-", "_")
        if key not in accepted:
            notices.warn(f"{file}: ignored the unknown setting {spelled!r}. Known: {', '.join(accepted)}.")
            continue
        settings[key] = _checked(value, accepted[key], f"{file}: {spelled}")
    return settings


def _checked(value: Any, kind: type, name: str) -> Any:
    """One text is taken for a list of one."""
    if kind is list and isinstance(value, str):
        value = [value]
    items = value if isinstance(value, list) else []
    is_of_its_type = type(value) is kind and all(isinstance(item, str) for item in items)
    if not is_of_its_type or (isinstance(value, int) and value < 0):
        raise InputError(f"{name} must be {_TYPE_NAMES[kind]}.")
    text = value if isinstance(value, str) else "".join(items)
    if "\0" in text:
        raise InputError(f"{name} holds a control character. Remove the \\u0000.")
    if "\ufffd" in text:
        raise InputError(f"{name} holds bytes that are not UTF-8. Save the file as UTF-8.")
    return value


def _embedding(file: Path, settings: dict[str, Any]) -> EmbeddingSettings:
    url, key_variable = _address(file, settings, "embedding_url"), settings.get("embedding_key_env", "")
    if url and "embedding_model" not in settings:
        raise InputError(f"{file}: embedding_url needs embedding_model. Set it to the model's name at that endpoint.")
    if key_variable and not (key_variable.isascii() and key_variable.isidentifier()):
        raise InputError(f"{file}: embedding_key_env must be the name of an environment variable, not the key itself.")
    return EmbeddingSettings(
        model=settings.get("embedding_model", DEFAULT_MODEL),
        pooling=_choice(file, settings, "embedding_pooling", POOLINGS),
        query_prefix=settings.get("embedding_query_prefix", ""),
        passage_prefix=settings.get("embedding_passage_prefix", ""),
        url=url,
        key_variable=key_variable,
    )


def _code_embedding(settings: dict[str, Any]) -> EmbeddingSettings:
    """Whoever chose a model, an endpoint or none gets no download that they did not ask for."""
    is_wanted = settings.get("code_model", settings.get("embedding_model", DEFAULT_MODEL) == DEFAULT_MODEL)
    return EmbeddingSettings(CODE_MODEL if is_wanted else "none", "cls", "", "", "", "")


def _memories_dir(file: Path, written: str) -> Path:
    if re.search(r"[\x00-\x1f]", written):
        raise InputError(f"{file}: memories_dir holds a control character. A Windows path needs '…'.")
    try:
        return file.parent / Path(written).expanduser()
    except RuntimeError as error:
        raise InputError(f"{file}: memories_dir starts with no known home folder. Write ~/ for your own.") from error


def _choice(file: Path, settings: dict[str, Any], key: str, accepted: tuple[str, ...]) -> str:
    value: str = settings.get(key, "").strip().lower()
    if value and value not in accepted:
        raise InputError(f"{file}: {key} cannot be {value!r}. Use one of: {', '.join(accepted)}.")
    return value


def _address(file: Path, settings: dict[str, Any], key: str) -> str:
    url: str = settings.get(key, "").strip().rstrip("/")
    if url and not re.fullmatch(_ADDRESS, url):
        raise InputError(f"{file}: {key} must be like http://localhost:11434/v1, with no password and no query.")
    return url
