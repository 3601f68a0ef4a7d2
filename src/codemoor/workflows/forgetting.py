"""Forgets notes here, and for the team when their workspace has joined one."""

from codemoor.memory.forgetting import ForgetRequest, Forgotten, forget, select
from codemoor.team.memberships import membership_of, record_forgetting
from codemoor.workflows.parts import Parts


def forget_notes(parts: Parts, request: ForgetRequest) -> Forgotten:
    viewer = parts.viewer_for(request.memory_id)
    store = viewer.store
    notes = select(request, store, parts.shelf.matcher, parts.embedder)
    workspaces = {store.workspace_of(note) for note in notes if store.own_copy(note.id)}
    if membership := membership_of([one for one in workspaces if one and one.id], parts.config):
        parts.notices.warn(
            f"{membership.workspace} is a team workspace, so the other members' copies go too, if you may write to it."
        )
    if request.confirm:
        record_forgetting([note.id for note in notes], parts.config)
    return forget(notes, request, viewer)
