"""The one reminder of a session. It quotes no note, so that a note's to-do list never becomes the agent's next task."""

import os

from codemoor.config import Config
from codemoor.repo.checkout import find_checkout
from codemoor.text import counted
from codemoor.workflows.hooks.checkouts import working_checkout
from codemoor.workflows.hooks.notebook import Notebook
from codemoor.workflows.hooks.session import Session
from codemoor.workflows.hooks.showing import as_data
from codemoor.workflows.hooks.sightings import NEEDING_A_LOOK, WorkingTree

_EDITS_OF_REAL_WORK = 3
_NAMED_NOTES = 50
_IDS_CHARACTERS = 800
_SAVE = (
    "Codemoor: this session edited code and saved no note. If it settled a decision or found a pitfall that the code "
    "does not show, `memorize` it. Otherwise just finish. This is the only reminder."
)


def reminder(folder: str, config: Config, session: Session) -> str:
    if session.has("reminded"):
        return ""
    if changed := _changed_notes(config, session):
        text = _confirming(changed, str(working_checkout(folder).root))
    elif _edits_of_code(session) >= _EDITS_OF_REAL_WORK and not _has_saved(folder, config, session):
        text = _SAVE
    else:
        return ""
    return session.spend(text) if len(text) <= session.room("stop") and session.claim("reminded") else ""


def _changed_notes(config: Config, session: Session) -> dict[str, str]:
    """Each with the checkout in which its code is now neither as the note knew it nor as the session found it."""
    found_as: dict[tuple[str, str, str], str | None] = {}
    for root, note_id, ref, hash_before in session.logged("touched"):
        found_as.setdefault((root, note_id, ref), hash_before)
    roots = {root for root, _, _ in found_as if os.path.isdir(root)}
    trees = {root: WorkingTree(Notebook(find_checkout(root), config)) for root in roots}
    return {
        note_id: root
        for (root, note_id, ref), hash_before in found_as.items()
        if root in trees
        for anchor in trees[root].anchors_of(note_id)
        if anchor.site.ref == ref and anchor.state in NEEDING_A_LOOK and anchor.hash != hash_before
    }


def _edits_of_code(session: Session) -> int:
    """What a shell writes or removes is as often a log or a build's output."""
    from codemoor.syntax.languages import language_of

    return len(session.logged("edits")) + sum(bool(language_of(path)) for path in session.logged("written"))


def _confirming(changed: dict[str, str], own_root: str) -> str:
    ids = ", ".join(list(changed)[:_NAMED_NOTES]) + (", and more" if len(changed) > _NAMED_NOTES else "")
    elsewhere = "".join(f" Pass project={root}." for root in set(changed.values()) - {own_root})
    return (
        f"Codemoor: your edits changed the code of {counted(len(changed), 'note')}: {as_data(ids, _IDS_CHARACTERS)}. "
        "Confirm those that still hold in one `verify` call (memory_ids, confirm=true), and replace the others with "
        f"`memorize` (supersedes).{elsewhere} Then finish. This is the only reminder."
    )


def _has_saved(folder: str, config: Config, session: Session) -> bool:
    return session.has("saved") or Notebook(working_checkout(folder), config).last_save > session.began
