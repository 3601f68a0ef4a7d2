"""Notes achieve a goal, and the note that closes it sums them up."""

from codemoor.errors import InputError
from codemoor.memory.records import CONSOLIDATES, Link, Note
from codemoor.memory.store import NoteStore

_CLOSING_GAIN = 1.1


def with_goals(note: Note, has_own_importance: bool, store: NoteStore) -> Note:
    """Checks the note's links to goals. One that closes a goal gets a link to each source that is still open."""
    sources: dict[str, Note] = {}
    for link in (link for link in note.links if link.relationship_type in ("achieves", "closes")):
        goal = store.note(link.target_id)
        if goal.memory_type != "goal":
            raise InputError(
                f"{goal.id} is of the type {goal.memory_type}, and `{link.relationship_type}` needs a goal. "
                "Nothing was saved: memorize the goal with memory_type=goal first, or link with related_to."
            )
        if link.relationship_type == "closes":
            sources |= _open_sources(goal, store)
    if not sources:
        return note
    importance = min(round(_CLOSING_GAIN * max(source.importance for source in sources.values()), 4), 1.0)
    return note._replace(
        links=(*note.links, *(Link(source, CONSOLIDATES) for source in sources)),
        importance=max(importance, note.importance) if has_own_importance else importance,
    )


def _open_sources(goal: Note, store: NoteStore) -> dict[str, Note]:
    sources = [store.note(link.target_id) for link in store.incoming(goal) if link.relationship_type == "achieves"]
    if open_sources := {source.id: source for source in sources if not store.parents(source)}:
        return open_sources
    problem = "all its sources are consolidated already" if sources else "no note achieves it yet"
    raise InputError(
        f"The goal {goal.id} cannot be closed: {problem}. Nothing was saved: first memorize the steps, "
        "each linked to the goal with `achieves`."
    )
