"""Forgets notes here, and for the team when their workspace has joined one."""

from codemoor.memory.filters import Filter
from codemoor.memory.forgetting import Forgotten, forget, select
from codemoor.team.memberships import membership_of, record_forgetting
from codemoor.workflows.parts import Parts


def forget_notes(
    parts: Parts, memory_id: str | None, query: str | None, passes: Filter, is_global: bool, confirm: bool
) -> Forgotten:
    viewer = parts.shelf_with(memory_id).viewer()
    notes = select(memory_id, query, passes, is_global, viewer.store, parts.shelf.matcher, parts.embedder)
    workspaces = set(
        filter(None, (viewer.store.workspace_of(note) for note in notes if viewer.store.own_copy(note.id)))
    )
    if membership := membership_of([one for one in workspaces if one.id], parts.config):
        parts.notices.warn(f"{membership.workspace} is a team workspace, so the other members' copies go too.")
    if confirm:
        record_forgetting([note.id for note in notes], parts.config)
    return forget(notes, confirm, viewer, in_bulk=bool(query))
