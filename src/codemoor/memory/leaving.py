"""The check of a note that is about to leave the machine. In doubt the note is held back, and its owner is told."""

import re
from collections.abc import Iterator
from pathlib import Path

from codemoor.errors import InputError
from codemoor.masking import MASK, find_secrets
from codemoor.memory.records import Note

CLEARED = "no-secret"
"""The tag by which an owner answers a doubt. It does not clear what is recognised as a secret."""

_HASHES = ("sketch", "lookalikes", "derived", "lineage")
_HASH_LINE = re.compile(r"^( ++(?:sketch|lookalikes): )[\"']?[\w-]++[\"']?", re.MULTILINE)


def held_back(note: Note, text: str, file: str | Path) -> str | None:
    """Why the file must stay here. Its text is checked as well as its fields, for comments and unknown keys."""
    header_end = max(text.find("\n---", 1), 0)
    text = _HASH_LINE.sub(r"\1", text[:header_end]) + text[header_end:]
    if not (places := _places(note, text, file, strict=CLEARED not in note.tags)):
        return None
    recognised = _places(note, text, file, strict=False)
    return f"{note.id} was held back: {_advice(recognised or places, is_doubt=not recognised)}"


def _places(note: Note, text: str, file: str | Path, strict: bool) -> str:
    fields = _named([field for field, _ in _findings(note, strict)])
    lines = dict.fromkeys(str(text.count("\n", 0, start) + 1) for start, _ in find_secrets(text, strict)[:5])
    if lines:
        return ", ".join(filter(None, (fields, f"line {', '.join(lines)} of {file}")))
    return fields and f"{fields}, in {file}"


def check_copy(own: Note, copy: Note, file: str | Path) -> str | None:
    """Why a masked copy must stay here. A tag or a title may repeat, without its context, what the mask took."""
    taken = {secret.lower() for _, secret in _findings(own, strict=False) if len(secret) >= 8}
    texts = [(field, text.lower()) for field, text in _texts(copy) if field in ("title", "tags", "entities")]
    repeating = [field for field, text in texts if any(secret in text for secret in taken)]
    doubted = [field for field, _ in _findings(copy, strict=CLEARED not in copy.tags)]
    if fields := list(dict.fromkeys(repeating or doubted)):
        return f"{own.id} was held back: {_advice(_named(fields) + f', in {file}', not repeating)}"
    return None


def check_edit(before: Note, after: Note) -> None:
    """For a note that is in the repository already."""
    for strict in (False, CLEARED not in after.tags):
        known = {secret for _, secret in _findings(before, strict)}
        if fields := [field for field, secret in _findings(after, strict) if secret not in known]:
            raise InputError(f"{after.id} is shared, and was not changed: {_advice(_named(fields), strict)}")


def _named(fields: list[str]) -> str:
    return ", ".join(f"its {field}" for field in dict.fromkeys(fields))


def _advice(place: str, is_doubt: bool) -> str:
    if is_doubt:
        return f"it may hold a secret ({place}). Take that out, or if it is none, add the tag {CLEARED}."
    return f"it holds a secret ({place}). Take that out, or write {MASK} in its place."


def _findings(note: Note, strict: bool) -> Iterator[tuple[str, str]]:
    for field, text in _texts(note):
        yield from ((field, text[start:end]) for start, end in find_secrets(text, strict))


def _texts(note: Note) -> Iterator[tuple[str, str]]:
    for field, value in note._asdict().items():
        if field not in _HASHES:
            yield from ((field, text) for text in _strings(value))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        names = getattr(value, "_fields", [""] * len(value))
        for name, item in zip(names, value, strict=True):
            if name not in _HASHES:
                yield from _strings(item)
