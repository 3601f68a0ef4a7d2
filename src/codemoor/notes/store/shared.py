"""What a note may hold when it is shared in the repository or sent to a team, and the checks for secrets."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from codemoor.anchors.records import Anchor
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import MASK, find_secrets, mask
from codemoor.core.text import shorten
from codemoor.notes.derived import following_text
from codemoor.notes.model import Note
from codemoor.notes.store.fields import FIELDS, TEXTS, StoredField
from codemoor.notes.store.format import read_note
from codemoor.notes.store.headers import Unreadable
from codemoor.repo.checkout import leads_outside

_ABSOLUTE = re.compile(r"[/\\]|~[/\\]|[A-Za-z]:[/\\]")

_NO_SECRET_TAG = "no-secret"
"""With this tag, text that merely looks like a secret is let through. A recognised secret never is."""

# These hold hashes, which look like secrets and so are not checked.
_HASHES = ("sketch", "lookalikes", *(field.name for field in FIELDS if field.is_hash))
_HASH_LINE = re.compile(r"^( ++(?:sketch|lookalikes): )[\"']?[\w.=-]++[\"']?", re.MULTILINE)


def read_shared(file: Path) -> tuple[Note, str]:
    """The note, and the text that it was read from. Raises Unreadable."""
    if os.path.islink(file):
        raise Unreadable("it is a link, and links are not followed")
    note, text = read_note(file, guess=True)
    if file.stem.lower() != note.id:
        raise Unreadable(f"a shared note with that id must be named {note.id}.md")
    check_size(note)
    for path in dict.fromkeys(_paths(note)):
        if not _is_inside(path, file.parents[2]):
            raise Unreadable(f"it names {shorten(mask(path), 100)!r}, which is outside the project")
    return public(note, file.parents[2]), text


def check_size(note: Note) -> None:
    """Raises Unreadable for a note that is too large to be shared."""
    for field in FIELDS:
        value = getattr(note, field.name)
        if field.limit and len(value) > field.limit:
            if isinstance(value, str):
                raise Unreadable(f"its {field.name} is longer than {field.limit:,} characters")
            raise Unreadable(f"it has more than {field.limit} {field.name}")


def public(note: Note, root: Path) -> Note:
    """The note as it is shared: masked, and without what is private or lies outside the repository at `root`."""
    if not _is_public_origin(note.origin, root):
        note = note._replace(origin="")
    values = {field.name: _public_value(field, getattr(note, field.name), root) for field in FIELDS}
    return following_text(Note(**values))


def says_the_same(note: Note, other: Note) -> bool:
    return all(getattr(note, name) == getattr(other, name) for name in TEXTS)


def can_follow(own: Note, before: Note, after: Note) -> bool:
    """Whether the author's copy can take a change of the shared note without losing an edit of its own."""
    own, before, after = map(_without_stamps, (own, before, after))
    return says_the_same(own, before) and all(
        mine in (old, new)
        for name, mine, old, new in zip(Note._fields, own, before, after, strict=True)
        if old != new and name not in ("revision", "updated_at")
    )


def _without_stamps(note: Note) -> Note:
    anchors, evidence = (tuple(Anchor(one.ref) for one in held) for held in (note.anchors, note.evidence))
    return note._replace(anchors=anchors, evidence=evidence)


def why_not_sent(note: Note, text: str, file: str | Path) -> str | None:
    """Why the file must not be sent to a team. Its comments and unknown keys are checked too."""
    header_end = max(text.find("\n---", 1), 0)
    text = _HASH_LINE.sub(r"\1", text[:header_end]) + text[header_end:]
    places = _places_of_secrets(note, text, file, strict=_NO_SECRET_TAG not in note.tags)
    if not places:
        return None
    recognised = _places_of_secrets(note, text, file, strict=False)
    return f"{note.id} was held back: {_advice(recognised or places, is_doubt=not recognised)}"


def why_not_shared(own: Note, copy: Note, file: str | Path) -> str | None:
    """Why a masked copy must not be shared. A tag or a title may repeat a secret that was masked."""
    taken = {secret.lower() for _, secret in _secrets_in(own, strict=False) if len(secret) >= 8}
    texts = [(field, text.lower()) for field, text in _texts(copy) if field in ("title", "tags", "entities")]
    repeating = [field for field, text in texts if any(secret in text for secret in taken)]
    doubted = [field for field, _ in _secrets_in(copy, strict=_NO_SECRET_TAG not in copy.tags)]
    if fields := list(dict.fromkeys(repeating or doubted)):
        return f"{own.id} was held back: {_advice(_named(fields) + f', in {file}', not repeating)}"
    return None


def check_edit(before: Note, after: Note) -> None:
    """Refuses an edit that would put a secret into a shared note."""
    for strict in (False, _NO_SECRET_TAG not in after.tags):
        known = {secret for _, secret in _secrets_in(before, strict)}
        if fields := [field for field, secret in _secrets_in(after, strict) if secret not in known]:
            raise InputError(f"{after.id} is shared, and was not changed: {_advice(_named(fields), strict)}")


def _public_value(field: StoredField, value: Any, root: Path) -> Any:
    if field.share is None:
        return Note._field_defaults[field.name]
    if not isinstance(value, tuple):
        return field.share(value)
    if field.paths:
        value = [item for item in value if all(_is_inside(path, root) for path in field.paths.named(item))]
    return tuple(map(field.share, value))


def _is_public_origin(origin: str, root: Path) -> bool:
    if origin.startswith("file:"):
        return _is_inside(origin.removeprefix("file:"), root)
    return origin == "memorize" or origin.startswith(("http://", "https://"))


def _paths(note: Note) -> Iterator[str]:
    for field in FIELDS:
        if field.paths:
            for item in getattr(note, field.name):
                yield from field.paths.named(item)


def _is_inside(reference: str, root: Path) -> bool:
    path = reference.partition("::")[0]
    return (
        len(reference) <= limits.FIELD_CHARACTERS
        and reference.isprintable()
        and not _ABSOLUTE.match(path)
        and ".." not in re.split(r"[\\/]", reference)
        and not leads_outside(root, os.path.dirname(path))
    )


def _places_of_secrets(note: Note, text: str, file: str | Path, strict: bool) -> str:
    fields = _named([field for field, _ in _secrets_in(note, strict)])
    lines = dict.fromkeys(str(text.count("\n", 0, start) + 1) for start, _ in find_secrets(text, strict)[:5])
    if lines:
        return ", ".join(filter(None, (fields, f"line {', '.join(lines)} of {file}")))
    return fields and f"{fields}, in {file}"


def _named(fields: list[str]) -> str:
    return ", ".join(f"its {field}" for field in dict.fromkeys(fields))


def _advice(place: str, is_doubt: bool) -> str:
    if is_doubt:
        return f"it may hold a secret ({place}). Take that out, or if it is none, add the tag {_NO_SECRET_TAG}."
    return f"it holds a secret ({place}). Take that out, or write {MASK} in its place."


def _secrets_in(note: Note, strict: bool) -> Iterator[tuple[str, str]]:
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
