"""Two sides changed one note's text. The note shows one text and names the other, until somebody settles it."""

from codemoor.memory.lineage import TEXTS, key, own_value
from codemoor.memory.records import Note, Version
from codemoor.text import shorten

_QUOTED_CHARACTERS = 300


def rivals(note: Note) -> list[Version]:
    """The versions in its history that contend with its text. Any edit of that text settles them."""
    if not note.conflict:
        return []
    shown, *others = note.conflict.split()
    return [one for one in note.history if key(note, "history", one) in others] if shown == _text_key(note) else []


def with_rivals(note: Note, versions: list[Version]) -> Note:
    others = dict.fromkeys(key(note, "history", one) for one in versions)
    return note._replace(conflict=" ".join((_text_key(note), *others)) if others else "")


def conflict_warning(note: Note) -> str:
    others = [one.content if one.content != note.content else one.title for one in rivals(note)]
    if not others:
        return ""
    quoted = " and ".join(f'"{shorten(text, _QUOTED_CHARACTERS)}"' for text in others)
    return (
        f'{note.id} has conflicting edits. It says "{shorten(note.content, _QUOTED_CHARACTERS)}"; '
        f"the other side, kept in its history, wrote {quoted}. Edit it, or confirm it if it is right."
    )


def _text_key(note: Note) -> str:
    return key(note, "texts", tuple(own_value(note, field) for field in TEXTS))
