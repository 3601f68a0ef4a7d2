"""Stores what the user asked and what the agent last replied, when the user has turned that on."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from codemoor.core import inputs, limits
from codemoor.core.config import load_config
from codemoor.core.errors import Notices
from codemoor.core.masking import mask
from codemoor.core.storage import write_durably
from codemoor.notes.model import INFERRED, Note, derived_title, new_id
from codemoor.notes.store.captures import ORIGIN, captures_folder, file_name, purge
from codemoor.notes.store.format import format_note
from codemoor.notes.store.store import NoteStore
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import Identity

_IMPORTANCE = 0.2
# A secret is masked whole before the cut, which could otherwise leave half of one.
_PAST_THE_CUT = 10_000


def capture_message(folder: Path, role: Literal["user", "agent"], text: str, conversation: str) -> None:
    notices = Notices()
    config = load_config(notices)
    length = limits.MESSAGE_CHARACTERS + _PAST_THE_CUT
    content = mask(inputs.text("message", text[:length], length))[: limits.MESSAGE_CHARACTERS]
    if not (config.capture and content):
        return
    identity, now = Identity(find_checkout(folder)), datetime.now(UTC)
    message = Note(
        id=new_id(),
        title=derived_title(content),
        content=content,
        memory_type="communication",
        source=INFERRED,
        importance=_IMPORTANCE,
        created_at=now,
        updated_at=now,
        author=config.author or identity.user_name or "",
        session=identity.checkout.head().branch or "",
        origin=ORIGIN + role,
        tags=(role, f"conversation-{''.join(filter(str.isalnum, conversation))[:8]}"),
    )
    with closing(NoteStore(identity, config, notices)) as store:
        write_durably(captures_folder(config, store.workspaces.for_saving()) / file_name(message), format_note(message))
        purge(config, store.cache, config.capture_days)
