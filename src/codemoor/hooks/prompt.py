"""The notes that clearly bear on a prompt."""

from collections.abc import Iterator

from codemoor.core import limits
from codemoor.hooks.block import show
from codemoor.hooks.engine import Engine
from codemoor.hooks.session import Session
from codemoor.retrieval.words import STOP_WORDS, words

_HOOKS = ("start", "prompt", "read", "edit", "command")
# What any request may say, whatever it is about.
_REQUEST_WORDS = STOP_WORDS | set(
    "add again all also any change check code continue don explain file files fix get go help just let like look "  # noqa: SIM905
    "make more need new no not now ok okay please run see show some sure tell thanks try update use want work write "
    "yes".split()
)


def on_prompt(prompt: str, engine: Engine, session: Session) -> str:
    if len(prompt) > 2 * limits.QUERY_CHARACTERS:
        prompt = f"{prompt[: limits.QUERY_CHARACTERS]}\n{prompt[-limits.QUERY_CHARACTERS :]}"
    notes = engine.notes()
    if _REQUEST_WORDS.issuperset(words(prompt)) or not notes.may_have_notes or not engine.context.store.entries:
        return ""
    notes.renew_if_edited(engine.context.store)
    # The ranker imports numpy, which a hook without a server pays for only now.
    from codemoor.notes.recall.candidates import Candidates
    from codemoor.notes.recall.question import named_code

    bearing = Candidates(engine.context).worth_showing(prompt, named_code(prompt, _places(engine)))
    best = [note.id for note in bearing if notes.assessment(note.id).status != "stale"]
    unseen = [note_id for note_id in best if not any(session.has_shown(hook, note_id) for hook in _HOOKS)]
    return show("Codemoor has notes that bear on this request:", list(map(notes.shown, unseen)), "prompt", session)


def _places(engine: Engine) -> Iterator[tuple[str, str, str]]:
    """Each note's files and symbols, with the symbols around its evidence. These need no index of the code."""
    entries = engine.context.store.entries
    for note_id, places in engine.notes().places.items():
        yield from ((note_id, path, name) for path, _, name in places)
        for anchor in entries[note_id].note.evidence if note_id in entries else ():
            stamp = anchor.stamps[-1]
            yield note_id, stamp.path, stamp.within.rpartition("::")[2]
