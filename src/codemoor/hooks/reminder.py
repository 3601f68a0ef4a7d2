"""Asks the agent to settle the notes that its edits put in doubt, or to save one after real work."""

import os

from codemoor.core.text import counted
from codemoor.hooks.engine import Engine
from codemoor.hooks.session import Session
from codemoor.repo.checkout import find_checkout

_EDITS_OF_REAL_WORK = 3
_NAMED_NOTES = 50
_SAVE = "If the work settled a decision or found a pitfall that the code does not show, `memorize` it{project}."
_CONFIRM = (
    "Confirm those that still hold in one `verify` call (memory_ids, confirm=true{project}), "
    "and replace the others with `memorize` (supersedes)."
)
_ANSWER_AGAIN = "Then give your final answer again, in full: only your last message counts."


def reminder(engine: Engine, session: Session, is_at_stop: bool) -> str:
    """At stop there is one in a session. After an edit, each note is named once."""
    if session.has("reminded at stop"):
        return ""
    lead = "" if is_at_stop else "Before you finish: "
    if changed := _changed_notes(engine, session):
        roots = dict.fromkeys(changed.values())
        text = " ".join(
            _confirming([one for one in changed if changed[one] == root], root, lead, engine) for root in roots
        )
        marks = [f"reminded of {note_id}" for note_id in changed]
    elif _owes_a_note(engine, session):
        advice = _SAVE.format(project=_project_argument(str(engine.checkout.root), engine))
        text, marks = f"This session edited code and saved no note. {lead}{advice}", ["reminded to save"]
    else:
        return ""
    text = f"Codemoor: {text} {_ANSWER_AGAIN}" if is_at_stop else f"Codemoor: {text}"
    if len(text) > session.room("stop"):
        return ""
    claims = [session.claim(mark) for mark in (["reminded at stop"] if is_at_stop else marks)]
    return session.spend(text) if any(claims) else ""


def _changed_notes(engine: Engine, session: Session) -> dict[str, str]:
    """Each with the checkout in which it is in doubt for a reason that it did not have before the session's edits."""
    found_as: dict[tuple[str, str], list[str]] = {}
    for root, note_id, doubts in session.logged("doubts before"):
        if not session.has(f"reminded of {note_id}"):
            found_as.setdefault((root, note_id), doubts)
    roots = {root for root, _ in found_as if os.path.isdir(root)}
    by_root = {root: engine.notes(find_checkout(root)) for root in roots}
    return {
        note_id: root
        for (root, note_id), doubts in found_as.items()
        if root in by_root and set(by_root[root].doubts(note_id)).difference(doubts)
    }


def _owes_a_note(engine: Engine, session: Session) -> bool:
    """What a shell writes or removes is as often a log or a build's output, so of that only source files count."""
    if session.has("reminded to save") or session.has("saved"):
        return False
    edits, written = len(session.logged("edits")), session.logged("written")
    if edits + len(written) < _EDITS_OF_REAL_WORK:
        return False
    from codemoor.syntax.languages import is_parsed

    return edits + sum(map(is_parsed, written)) >= _EDITS_OF_REAL_WORK and engine.notes().last_save <= session.began


def _confirming(ids: list[str], root: str, lead: str, engine: Engine) -> str:
    named = ", ".join(ids[:_NAMED_NOTES]) + (", and more" if len(ids) > _NAMED_NOTES else "")
    advice = _CONFIRM.format(project=_project_argument(root, engine))
    return f"Your edits changed the code of {counted(len(ids), 'note')}: {named}. {lead}{advice}"


def _project_argument(root: str, engine: Engine) -> str:
    """The server may have been started in another worktree than the one that the agent has gone to."""
    checkout = find_checkout(root)
    has_worktrees = checkout.common_dir is not None and (checkout.common_dir / "worktrees").is_dir()
    return f", with project={root}" if has_worktrees or not engine.is_clients_project(checkout) else ""
