"""Copies notes into the repository, where they are reviewed and merged like code."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.errors import InputError, StorageError
from codemoor.core.masking import MASK
from codemoor.core.storage import locked, write_durably
from codemoor.core.text import shorten
from codemoor.notes.context import Context
from codemoor.notes.model import CONSOLIDATES, REASONS, Link, Note, whole_id
from codemoor.notes.status import Memory, as_memory, bound_note
from codemoor.notes.store.format import format_note, read_text
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import conflict_warning
from codemoor.notes.store.shared import check_size, public, read_shared, says_the_same, why_not_shared
from codemoor.notes.store.sources import can_hold_shared, from_inside
from codemoor.notes.store.store import NoteStore
from codemoor.repo.checkout import SHARED_FOLDER, leads_elsewhere
from codemoor.repo.git import git


@dataclass(frozen=True)
class Shared:
    memories: list[Memory]
    files: list[str]
    """Each memory's file, relative to the project."""
    written: list[str]
    """The ids of those that were not shared here before."""
    warnings: list[str]


class _Copy(NamedTuple):
    note: Note
    file: Path
    is_new: bool


def share(memory_ids: Sequence[str], context: Context) -> Shared:
    store = context.store
    ids = list(dict.fromkeys(whole_id(one, store.entries) for one in memory_ids))
    copies = _shareable_copies(ids, context)
    new = [copy for copy in copies if copy.is_new]
    if new and sum(entry.is_shared for entry in store.entries.values()) + len(new) > limits.SHARED_FILES:
        raise InputError(f"A repository holds at most {limits.SHARED_FILES:,} shared notes. Forget some first.")
    for copy in copies:
        if not store.is_shared(copy.note.id):
            _publish(copy, store)
    _publish_links({copy.note.id for copy in copies}, store)
    for copy in copies:
        _warn(copy, store)
    return Shared(
        [as_memory(context, store.note(copy.note.id), explain=False) for copy in copies],
        [copy.file.relative_to(store.identity.checkout.root).as_posix() for copy in copies],
        [copy.note.id for copy in new],
        store.notices.take(),
    )


def _shareable_copies(ids: list[str], context: Context) -> list[_Copy]:
    """The copies that may be shared. One that is refused gives a warning, and the others go ahead."""
    copies = [_copy(note_id, ids, context) for note_id in ids]
    refused = {}
    for copy in copies:
        entry = context.store.entries[copy.note.id]
        why = copy.is_new and (conflict_warning(entry.note) or why_not_shared(entry.note, copy.note, entry.file))
        if why:
            refused[copy.note.id] = why
    if len(refused) == len(ids):
        raise InputError(f"Nothing was shared. {' '.join(refused.values())}")
    for why in refused.values():
        context.store.notices.warn(why)
    others = [note_id for note_id in ids if note_id not in refused]
    return [_copy(note_id, others, context) for note_id in others] if refused else copies


def _copy(note_id: str, with_ids: list[str], context: Context) -> _Copy:
    """The note as it would be shared. It keeps its links to shared notes and to `with_ids`, which are shared now."""
    store = context.store
    if note_id not in store.entries:
        raise InputError(
            f"This project has no note with the id {shorten(note_id, 40)!r}, so nothing was shared. A captured "
            "message or another project's note cannot be shared here. Take the id from a reply of remember."
        )
    entry = store.entries[note_id]
    if entry.is_shared:
        return _Copy(entry.note, Path(entry.file), False)
    if store.is_global(entry.note):
        raise InputError(f"{note_id} is a global memory, so nothing was shared. Memorize it in this project first.")
    nested = store.scope_of(entry).nested
    root = store.identity.checkout.root / nested
    file = root / SHARED_FOLDER / f"{note_id}.md"
    if leads_elsewhere(file.parent):
        raise InputError(f"{file.parent} is behind a link, so nothing was shared. Make it a real folder.")
    if not can_hold_shared(root, store.config):
        raise InputError(f"{root} is a home folder or holds your private notes. Share from a project, with --path.")
    links = tuple(one for one in entry.note.links if one.target_id in with_ids or store.is_shared(one.target_id))
    note = public(from_inside(bound_note(context, entry.note)._replace(links=links), nested), root)
    exists = os.path.lexists(file)
    try:
        check_size(note)
        if exists and not says_the_same(read_shared(file)[0], note):
            raise Unreadable("another note is there; move it away first")
    except Unreadable as problem:
        raise InputError(f"Nothing was shared, because {file} cannot be written: {problem}.") from problem
    if any(
        getattr(note, name).count(MASK) > getattr(entry.note, name).count(MASK)
        for name in ("title", "content", *REASONS)
    ):
        store.notices.warn(f"The shared copy of {note_id} has {MASK} in place of what looked like a secret.")
    if len(note.anchors) < len(entry.note.anchors):
        store.notices.warn(f"The shared copy of {note_id} leaves out its anchors outside the repository.")
    return _Copy(note, file, not exists)


def _publish(copy: _Copy, store: NoteStore) -> None:
    """The owner's copy is marked before the file is written, since a file without that mark is skipped."""
    note_id, mark = copy.note.id, store.note(copy.note.id).shared_in
    if own := store.own_copy(note_id):
        try:
            read_text(Path(own.file))  # A guess at its encoding must not become the shared text.
        except Unreadable as problem:
            raise StorageError(f"Cannot share {own.file}: {problem}.") from problem
    store.update(note_id, lambda stored: stored._replace(shared_in=SHARED_FOLDER))
    if not copy.is_new:
        return
    try:
        with locked(store.config.notes_lock):
            with suppress(OSError):  # The write names the cause. Left to itself, it would make the folder private.
                copy.file.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(copy.file):  # Another process may have been quicker.
                write_durably(copy.file, format_note(copy.note))
    except StorageError:
        with suppress(StorageError):
            store.update(note_id, lambda stored: stored._replace(shared_in=mark))
        raise
    store.refresh()


def _publish_links(ids: set[str], store: NoteStore) -> None:
    """A copy has no links to private notes. This adds those that skip them, and those to a note shared only now."""
    for older in [entry.note for entry in store.entries.values() if entry.is_shared]:
        for holder, relationship in store.incoming(older):
            if relationship not in ("supersedes", CONSOLIDATES):
                continue
            link = Link(older.id, relationship)
            for newer in _nearest_shared(holder, store):
                if newer != older.id and ids & {newer, older.id} and link not in store.note(newer).links:
                    store.update(newer, partial(_with_link, link))


def _nearest_shared(note_id: str, store: NoteStore) -> list[str]:
    """The note itself if it is shared, or else the first shared note in each line of its successors."""
    line = [note_id]
    for one in line:
        if not store.is_shared(one):
            line += [successor.id for successor in store.successors(store.note(one)) if successor.id not in line]
    return list(filter(store.is_shared, line))


def _with_link(link: Link, stored: Note) -> Note:
    return stored if link in stored.links else stored._replace(links=(*stored.links, link))


def _warn(copy: _Copy, store: NoteStore) -> None:
    root, note = copy.file.parents[2], store.note(copy.note.id)
    if git(root, "check-ignore", "--", f"{SHARED_FOLDER}/{copy.file.name}"):
        store.notices.warn(f"Git ignores {copy.file}. Change the ignore rule, or add the file with `git add -f`.")
    if (own := store.own_copy(note.id)) and not says_the_same(public(own.note, root), note):
        store.notices.warn(
            f"Your own copy of {note.id}, {own.file}, says something else. To change the shared one, use `edit`."
        )
    if successors := [one.id for one in store.successors(note) if not _nearest_shared(one.id, store)]:
        store.notices.warn(f"{note.id} is superseded by {', '.join(successors)}, which colleagues do not see.")
