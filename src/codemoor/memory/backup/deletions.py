"""The ids of the notes that were forgotten on this machine, so that an export can tell those from lost ones."""

from collections.abc import Iterable
from contextlib import suppress

from codemoor.config import Config
from codemoor.storage.files import write_durably

# Hidden, so that no export holds it and no restore changes it.
_FILE = ".forgotten"


def record_deletions(note_ids: Iterable[str], config: Config) -> None:
    """A full disk must not stop a forget. Without the record, the next export is just more careful."""
    with suppress(OSError), (config.state_dir / _FILE).open("a", encoding="utf-8") as file:
        file.writelines(f"{note_id}\n" for note_id in note_ids)


def drop_deletions(note_ids: Iterable[str], config: Config) -> None:
    """For notes that are back."""
    deleted = deleted_ids(config)
    if (left := deleted.difference(note_ids)) != deleted:
        write_durably(config.state_dir / _FILE, "".join(f"{note_id}\n" for note_id in left))


def deleted_ids(config: Config) -> set[str]:
    try:
        return set((config.state_dir / _FILE).read_text("utf-8", errors="replace").split())
    except OSError:
        return set()
