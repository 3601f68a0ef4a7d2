"""What an agent is told when its context is new, and the one reminder before it stops."""

import os
import time
from itertools import islice

from codemoor.anchors.records import is_alarm
from codemoor.core.text import counted
from codemoor.hooks.block import as_data, show
from codemoor.hooks.engine import Engine
from codemoor.hooks.notes import CachedNotes, pending_states
from codemoor.hooks.session import Session
from codemoor.notes.model import Note
from codemoor.repo.checkout import find_checkout

_GOALS, _NOTES = 3, 4
_JUDGING_SECONDS = 0.25
_NAME_CHARACTERS, _FAILURE_CHARACTERS = 60, 600

_EDITS_OF_REAL_WORK = 3
_NAMED_NOTES = 50
_IDS_CHARACTERS = 800
_SAVE = (
    "Codemoor: this session edited code and saved no note. If it settled a decision or found a pitfall that the code "
    "does not show, `memorize` it. Otherwise just finish. This is the only reminder."
)


def opening(engine: Engine, session: Session) -> str:
    session.remove_old_sessions()
    notes = engine.notes()
    notes.renew()
    ranked = sorted((entry.note for entry in notes.current), key=lambda one: (one.importance, one.created_at))[::-1]
    goals = (note for note in ranked if note.memory_type == "goal" and _is_open(note, notes))
    others = (note for note in ranked if note.memory_type != "goal" and notes.assessment(note.id).status != "stale")
    shown = [notes.shown(note.id, "open goal") for note in islice(goals, _GOALS)]
    shown += [notes.shown(note.id) for note in islice(others, _NOTES)]
    banner = _banner(notes)
    if text := show(banner, shown, "start", session, len(ranked) - len(shown)):
        return text
    return session.spend(banner) if len(banner) <= session.room("start") else ""


def _is_open(goal: Note, notes: CachedNotes) -> bool:
    return all(link.relationship_type != "closes" for link in notes.store.incoming(goal))


def _banner(notes: CachedNotes) -> str:
    if failure := notes.store.identity.failure:
        return f"Codemoor cannot tell which notes are this project's. {as_data(failure, _FAILURE_CHARACTERS)}"
    own = notes.store.workspaces.readable()
    name = as_data(own[0].name if own else notes.checkout.home.name, _NAME_CHARACTERS)
    return f"Codemoor: {name}, {counted(len(notes.current), 'memory', 'memories')}, {_needing_a_look(notes)}."


def _needing_a_look(notes: CachedNotes) -> str:
    until, bound = time.process_time() + _JUDGING_SECONDS, ""
    alarms, pending, unchecked = 0, 0, len(notes.current) - len(notes.places)
    for note_id in notes.places:
        if time.process_time() > until:
            bound = "at least "
            break
        assessment = notes.assessment(note_id)
        if is_alarm(assessment.status):
            alarms += 1
        elif pending_states(assessment):
            pending += 1
        else:
            unchecked += assessment.counted_as in ("unchecked", "unknown")
    text = f"{bound}{alarms:,} {'needs' if alarms == 1 else 'need'} a look"
    if pending:
        text += f", {pending:,} not judged yet"
    if alarms or pending or bound:
        text += " (`verify`)"
    return f"{text}, {unchecked:,} unchecked" if unchecked else text


def reminder(engine: Engine, session: Session) -> str:
    if session.has("reminded"):
        return ""
    if changed := _changed_notes(engine, session):
        text = _confirming(changed, str(engine.checkout.root))
    elif _edits_of_code(session) >= _EDITS_OF_REAL_WORK and not _has_saved(engine, session):
        text = _SAVE
    else:
        return ""
    return session.spend(text) if len(text) <= session.room("stop") and session.claim("reminded") else ""


def _changed_notes(engine: Engine, session: Session) -> dict[str, str]:
    """Each with the checkout in which it is in doubt for a reason that it did not have before the session's edits."""
    found_as: dict[tuple[str, str], list[str]] = {}
    for root, note_id, doubts in session.logged("doubts before"):
        found_as.setdefault((root, note_id), doubts)
    roots = {root for root, _ in found_as if os.path.isdir(root)}
    by_root = {root: engine.notes(find_checkout(root)) for root in roots}
    return {
        note_id: root
        for (root, note_id), doubts in found_as.items()
        if root in by_root and set(by_root[root].doubts(note_id)).difference(doubts)
    }


def _edits_of_code(session: Session) -> int:
    """What a shell writes or removes is as often a log or a build's output."""
    from codemoor.syntax.languages import is_parsed

    return len(session.logged("edits")) + sum(is_parsed(path) for path in session.logged("written"))


def _confirming(changed: dict[str, str], own_root: str) -> str:
    ids = ", ".join(list(changed)[:_NAMED_NOTES]) + (", and more" if len(changed) > _NAMED_NOTES else "")
    elsewhere = "".join(f" Pass project={root}." for root in set(changed.values()) - {own_root})
    return (
        f"Codemoor: your edits changed the code of {counted(len(changed), 'note')}: {as_data(ids, _IDS_CHARACTERS)}. "
        "Confirm those that still hold in one `verify` call (memory_ids, confirm=true), and replace the others with "
        f"`memorize` (supersedes).{elsewhere} Then finish. This is the only reminder."
    )


def _has_saved(engine: Engine, session: Session) -> bool:
    return session.has("saved") or engine.notes().last_save > session.began
