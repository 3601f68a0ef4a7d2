"""Captured messages: files in the format of notes, kept in `state/` apart from them, and only for a while."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.core.storage import delete_durably
from codemoor.notes.model import Note
from codemoor.notes.store.format import read_note
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.recognition import Workspace
from codemoor.retrieval.words import text_key

ORIGIN = "capture:"
"""Followed by who spoke: `user` or `agent`."""


@dataclass(frozen=True)
class Purged:
    deleted: int
    kept: int
    warnings: list[str]


def captures_folder(config: Config, workspace: Workspace) -> Path:
    return config.state_dir / "captures" / "".join(filter(str.isalnum, workspace.id))


def file_name(message: Note) -> str:
    """It starts with the time, so that expiry needs no file to be read."""
    return f"{_stamp(message.created_at)}-{message.id}.md"


def is_message(note: Note) -> bool:
    return note.origin.startswith(ORIGIN)


def purge_on_request(older_than: int, config: Config, cache: Cache, notices: Notices) -> Purged:
    deleted, kept = purge(config, cache, older_than)
    return Purged(deleted, kept, notices.take())


def purge(config: Config, cache: Cache, days: float) -> tuple[int, int]:
    """Deletes the messages of all projects that are older than that. Gives how many went and how many stay."""
    oldest = _stamp(datetime.now(UTC) - timedelta(days=min(max(days, 0), 36_500)))
    files = list(config.state_dir.glob("captures/*/*.md"))
    expired = [file for file in files if not days or file.name < oldest]
    keys: list[str | int] = []
    for file in expired:
        keys.append(str(file))
        with suppress(Unreadable):
            keys.append(text_key(read_note(file)[0].text))
        delete_durably(file)
    if keys:
        cache.erase(keys)
    return len(expired), len(files) - len(expired)


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y%m%dT%H%M%S}"
