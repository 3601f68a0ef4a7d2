"""What an agent is told when its context is new."""

import time
from collections.abc import Iterator

from codemoor.anchors.records import is_alarm
from codemoor.core.text import counted
from codemoor.hooks.block import ShownNote, as_data, block, fitted_lines
from codemoor.hooks.engine import Engine
from codemoor.hooks.notes import CachedNotes, pending_states
from codemoor.hooks.session import Session
from codemoor.notes.claims import is_rule
from codemoor.notes.model import Note
from codemoor.notes.store.merge import conflicting_versions

_GOALS = 3
_TITLES_SHARE_OF_BUDGET = 0.2
_OPENING_CHARACTERS, _TITLE_CHARACTERS = 9_000, 100
_JUDGING_SECONDS = 0.25
_SHOWING_SECONDS = 0.5
"""After this, rules are shown without being judged, so that the opening still arrives."""
_NAME_CHARACTERS, _FAILURE_CHARACTERS = 60, 600
_TITLES_LEAD = "Titles of other notes; `remember` with an id shows one:"


def opening(engine: Engine, session: Session) -> str:
    """It spends nothing of the session's budget, so however often it comes, the other hooks keep their room."""
    session.remove_old_sessions()
    notes = engine.notes()
    notes.renew()
    ranked = sorted((entry.note for entry in notes.current), key=lambda one: (one.importance, one.created_at))[::-1]
    ranked = [note for note in ranked if note.memory_type != "goal" or _is_open(note, notes)]
    users = {rule.shown.id: rule.shown for rule in notes.rules if rule.is_users}
    goals = [note for note in ranked if note.memory_type == "goal" and note.id not in users][:_GOALS]
    others = [note for note in ranked if note.id not in users and note not in goals]
    until = time.process_time() + _SHOWING_SECONDS
    in_full = [_shown(goal, notes) for goal in goals]
    for note in (note for note in ranked if note.id in users):
        if time.process_time() > until:
            in_full.append(users[note.id]._replace(warning="not judged yet" if note.id in notes.places else ""))
        elif is_rule(note) or not _is_stale(note, notes):
            in_full.append(_shown(note, notes))
    lines = fitted_lines([one for one in in_full if session.claim_showing("start", one.id)])
    room = min(_TITLES_SHARE_OF_BUDGET * engine.config.hook_budget, _OPENING_CHARACTERS - len("".join(lines)))
    titles = dict(_titles(others, notes, room))
    # A title does not count as a showing of its note, which a prompt or a read may still bring.
    if unseen := [line for note_id, line in titles.items() if session.claim_showing("title", note_id)]:
        lines += [_TITLES_LEAD, *unseen]
    if not lines:
        return _banner(notes)
    left_out = len(others) - len(titles)
    more = f"\n{counted(left_out, 'more note')}: ask `remember`." if left_out else ""
    return block(_banner(notes), lines) + more


def _shown(note: Note, notes: CachedNotes) -> ShownNote:
    """That no code can check a rule is not worth saying."""
    shown = notes.shown(note.id, "open goal" if note.memory_type == "goal" else "")
    return shown._replace(warning="") if shown.warning == "unchecked" else shown


def _titles(others: list[Note], notes: CachedNotes, room: float) -> Iterator[tuple[str, str]]:
    for note in others:
        if _is_stale(note, notes):
            continue
        shown = _shown(note, notes)
        marks = [shown.warning, "from the repository" if shown.is_shared else ""]
        if conflicting_versions(note):
            marks.append("CONFLICTING EDITS")
        line = " ".join(
            ("-", note.id, *(f"[{mark}]" for mark in marks if mark), as_data(note.title, _TITLE_CHARACTERS))
        )
        room -= len(line) + 1
        if room < 0:
            return
        yield note.id, line


def _is_stale(note: Note, notes: CachedNotes) -> bool:
    return notes.assessment(note.id).status == "stale"


def _is_open(goal: Note, notes: CachedNotes) -> bool:
    return all(link.relationship_type != "closes" for link in notes.store.incoming(goal))


def _banner(notes: CachedNotes) -> str:
    if failure := notes.store.identity.failure:
        return f"Codemoor cannot tell which notes are this project's. {as_data(failure, _FAILURE_CHARACTERS)}"
    own = notes.store.workspaces.readable()
    name = as_data(own[0].name if own else notes.checkout.home.name, _NAME_CHARACTERS)
    return f"Codemoor: {name}, {counted(len(notes.current), 'memory', 'memories')}, {_needing_a_look(notes)}."


def _needing_a_look(notes: CachedNotes) -> str:
    until, left = time.process_time() + _JUDGING_SECONDS, len(notes.places)
    alarms, pending, unchecked = 0, 0, len(notes.current) - len(notes.places)
    for note_id in notes.places:
        if time.process_time() > until:
            break
        left -= 1
        assessment = notes.assessment(note_id)
        if is_alarm(assessment.status):
            alarms += 1
        elif pending_states(assessment):
            pending += 1
        else:
            unchecked += assessment.counted_as in ("unchecked", "unknown")
    text = f"{alarms:,} {'needs' if alarms == 1 else 'need'} a look{' so far' if left else ''}"
    if alarms:
        text += " (`verify` says why; then confirm or supersede)"
    if pending or left:
        text += f", {pending + left:,} not judged yet (`verify`)"
    return f"{text}, {unchecked:,} unchecked" if unchecked else text
