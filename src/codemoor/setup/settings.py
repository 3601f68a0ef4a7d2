"""Shows and changes Codemoor's own config.toml."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemoor.core.config import HOOK_NAMES, SETTINGS, Config, load_config, locations, read_settings
from codemoor.core.errors import InputError, Notices
from codemoor.core.text import counted
from codemoor.setup.documents import TextFile, TomlDocument, Unusable

_FLAGS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


@dataclass(frozen=True)
class Settings:
    file: str
    memories_dir: str
    state_dir: str
    cache_dir: str
    settings: dict[str, Any]
    """None for one that is at its default."""
    warnings: list[str]


def current_settings(earlier_folder: Path | None = None) -> Settings:
    notices = Notices()
    config = load_config(notices)
    if warning := left_behind(earlier_folder or config.default_memories_dir, config.memories_dir):
        notices.warn(warning)
    written = dict.fromkeys(SETTINGS) | read_settings(config.file, SETTINGS, notices)
    file, memories, state, cache = map(str, (config.file, config.memories_dir, config.state_dir, config.cache_dir))
    return Settings(file, memories, state, cache, written, notices.take())


def change_setting(spelled: str, typed: str) -> Settings:
    """It works even when the file is refused for this setting's present value, so that it can mend that."""
    key, path, earlier_folder = setting_name(spelled), locations()[2], None
    with suppress(InputError):
        earlier_folder = load_config(Notices()).memories_dir
    try:
        file = TextFile(path)
        document = TomlDocument(file.text)
        written = next((name for name in document.data if _normalised(name) == key), key)
        document.put((written,), _value(typed, SETTINGS[key]))
        file.require_writable()
    except Unusable as problem:
        raise InputError(f"Cannot change {path}: {problem}. Fix that, then try again.") from problem
    config = _validated(document.text, path)
    if key == "hooks_off" and (advice := unknown_hooks(config.hooks_off)):
        raise InputError(f"{advice} Nothing was changed.")
    file.write(document.text)
    return current_settings(earlier_folder)


def setting_name(spelled: str) -> str:
    key = _normalised(spelled)
    if key not in SETTINGS:
        raise InputError(f"There is no setting {spelled!r}. Known: {', '.join(SETTINGS)}.")
    return key


def state_dir() -> Path:
    return load_config(Notices()).state_dir


def left_behind(old: Path, new: Path) -> str | None:
    """What to say when the notes are read from a new folder, and none of the old folder's are there."""
    before = _note_names(old) if old != new else set()
    if not before or not before.isdisjoint(_note_names(new)):
        return None
    return (
        f"{old} still holds {counted(len(before), 'note')}, and notes are now read from {new}. Move its folders there."
    )


def unknown_hooks(names: tuple[str, ...]) -> str | None:
    """What to say of the names in hooks_off that turn nothing off."""
    unknown = ", ".join(repr(name) for name in names if name not in HOOK_NAMES)
    return f"hooks_off names no hook with {unknown}. Use any of: {', '.join(HOOK_NAMES)}." if unknown else None


def _note_names(folder: Path) -> set[str]:
    try:
        return {file.name for file in folder.glob("*/*.md")}
    except OSError:
        return set()


def _normalised(spelled: str) -> str:
    return spelled.lower().replace("-", "_")


def _value(typed: str, kind: type) -> object:
    """Text that is not of the kind stays text, for the validation to refuse."""
    if kind is bool:
        return _FLAGS.get(typed.lower(), typed)
    if kind is list and not typed.startswith("["):
        return [item.strip() for item in typed.split(",") if item.strip()]
    if kind is not str:
        with suppress(Unusable):
            return TomlDocument(f"value = {typed}").data["value"]
    return typed


def _validated(text: str, path: Path) -> Config:
    """Loads the text from a scratch file, so that no running process meets a file that is refused."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(text.encode(errors="surrogateescape"))
        try:
            return load_config(Notices(), draft)
        except InputError as error:
            raise InputError(f"{str(error).replace(str(draft), str(path))} Nothing was changed.") from error
