"""What a note may hold when it leaves the machine, or comes from the repository."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from codemoor.anchors.records import Anchor, Stamp
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import MASK, find_secrets, mask
from codemoor.core.text import shorten
from codemoor.notes.derived import following_text
from codemoor.notes.model import REASONS, Link, Note, Relation
from codemoor.notes.store.format import read_note
from codemoor.notes.store.headers import Unreadable
from codemoor.repo.checkout import leads_outside

_TEXTS = ("content", *REASONS)
_LISTS = ("anchors", "related_files", "tags", "entities", "relations")
_ABSOLUTE = re.compile(r"[/\\]|~[/\\]|[A-Za-z]:[/\\]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_BRANCH = re.compile(r"[^-\s*?\[\\:~^][^\s*?\[\\:~^]{0,250}")

CLEARED = "no-secret"
"""The tag by which an owner answers a doubt. It does not clear what is recognised as a secret."""

_HASHES = ("sketch", "lookalikes", "derived", "lineage")
_HASH_LINE = re.compile(r"^( ++(?:sketch|lookalikes): )[\"']?[\w-]++[\"']?", re.MULTILINE)


def read_shared(file: Path) -> tuple[Note, str]:
    """The note, and the text that it was read from. Raises Unreadable."""
    if os.path.islink(file):
        raise Unreadable("it is a link, and links are not followed")
    note, text = read_note(file, guess=True)
    if file.stem.lower() != note.id:
        raise Unreadable(f"a shared note with that id must be named {note.id}.md")
    check_size(note)
    paths = [*note.related_files, *(path for anchor in note.anchors for path in _paths(anchor))]
    for path in dict.fromkeys(paths):
        if not _is_inside(path, file.parents[2]):
            raise Unreadable(f"it names {shorten(mask(path), 100)!r}, which is outside the project")
    return public(note, file.parents[2]), text


def check_size(note: Note) -> None:
    for name in _TEXTS:
        if len(getattr(note, name)) > limits.NOTE_CHARACTERS:
            raise Unreadable(f"its {name} is longer than {limits.NOTE_CHARACTERS:,} characters")
    for name in _LISTS:
        if len(getattr(note, name)) > limits.LIST_ITEMS:
            raise Unreadable(f"it has more than {limits.LIST_ITEMS} {name}")


def public(note: Note, root: Path) -> Note:
    """Masked, and without what is private or lies outside the repository at `root`."""
    texts: dict[str, Any] = {name: _text(getattr(note, name)) for name in _TEXTS}
    masked = note._replace(
        **texts,
        title=_line(note.title),
        memory_type=_line(note.memory_type),
        author=_line(note.author),
        origin=_origin(note.origin, root),
        session="",
        shared_in="",
        lineage="",
        conflict="",
        history=(),
        tags=tuple(map(_line, note.tags)),
        entities=tuple(map(_line, note.entities)),
        relations=tuple(Relation(*map(_line, relation)) for relation in note.relations),
        links=tuple(Link(*map(_line, link)) for link in note.links),
        related_files=tuple(mask(path) for path in note.related_files if _is_inside(path, root)),
        anchors=tuple(
            Anchor(mask(anchor.ref), tuple(map(_stamp, anchor.stamps)))
            for anchor in note.anchors
            if all(_is_inside(path, root) for path in _paths(anchor))
        ),
    )
    return following_text(masked)


def says_the_same(note: Note, other: Note) -> bool:
    return all(getattr(note, name) == getattr(other, name) for name in ("title", *_TEXTS))


def can_follow(own: Note, before: Note, after: Note) -> bool:
    """Whether the author's copy can take a change of the shared note without losing an edit of its own."""
    own, before, after = (
        one._replace(anchors=tuple(Anchor(anchor.ref) for anchor in one.anchors)) for one in (own, before, after)
    )
    return says_the_same(own, before) and all(
        mine in (old, new)
        for name, mine, old, new in zip(Note._fields, own, before, after, strict=True)
        if old != new and name not in ("revision", "updated_at")
    )


def _text(text: str) -> str:
    return mask(_CONTROLS.sub("", "\n".join(text.splitlines())))


def _line(text: str) -> str:
    return shorten(_text(text[: limits.NOTE_CHARACTERS]), limits.FIELD_CHARACTERS)


def _origin(origin: str, root: Path) -> str:
    is_in_project = origin.startswith("file:") and _is_inside(origin.removeprefix("file:"), root)
    return _line(origin) if is_in_project or origin == "memorize" or origin.startswith(("http://", "https://")) else ""


def _stamp(stamp: Stamp) -> Stamp:
    return stamp._replace(
        kind=_line(stamp.kind),
        name=_CONTROLS.sub("", stamp.name),
        signature=_line(stamp.signature),
        tree="",
        commit=stamp.commit if _OBJECT_NAME.fullmatch(stamp.commit) else "",
        blob=stamp.blob if _OBJECT_NAME.fullmatch(stamp.blob) else "",
        branch=stamp.branch if _BRANCH.fullmatch(stamp.branch) and stamp.branch.isprintable() else "",
    )


def _paths(anchor: Anchor) -> list[str]:
    return [anchor.ref, *(stamp.path for stamp in anchor.stamps)]


def _is_inside(reference: str, root: Path) -> bool:
    path = reference.partition("::")[0]
    return (
        len(reference) <= limits.FIELD_CHARACTERS
        and reference.isprintable()
        and not _ABSOLUTE.match(path)
        and ".." not in re.split(r"[\\/]", reference)
        and not leads_outside(root, os.path.dirname(path))
    )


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
