"""The notes that clearly bear on a prompt. The ranker runs without a model here, so the bar is high."""

import re
from array import array
from collections.abc import Callable
from itertools import islice

from codemoor.core import limits
from codemoor.hooks.block import show
from codemoor.hooks.engine import Engine
from codemoor.hooks.session import Session
from codemoor.notes.model import Link, Note
from codemoor.notes.store.folder import Entry
from codemoor.retrieval.words import STOP_WORDS, identifiers, word_terms, words

_NOTES = 3
_SHARED_WORDS, _SHARE_OF_PROMPT = 2, 0.5
_SHARED_TITLE_WORDS, _SHARE_OF_TITLE = 3, 0.6
_UNRELATED_NOTES = 5
"""Words are weighed as if there were this many more notes. In a tiny store, one that all notes have is still rare."""
_HOOKS = ("start", "prompt", "read", "edit")
_LOOKS_LIKE_CODE = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]")
# What any request may say, whatever it is about.
_REQUEST_WORDS = STOP_WORDS | set(
    "add again all also any change check code continue don explain file files fix get go help just let like look "  # noqa: SIM905
    "make more need new no not now ok okay please run see show some sure tell thanks try update use want work write "
    "yes".split()
)


def on_prompt(prompt: str, engine: Engine, session: Session) -> str:
    prompt = prompt[: limits.QUERY_CHARACTERS]
    question = _telling_words(prompt)
    if not question:
        return ""
    notes = engine.notes()
    if not notes.may_have_notes:
        return ""
    notes.renew()
    bearing = _bearing_on(question, notes.on_names(_code_names(prompt)), notes.current, notes.store.incoming)
    best = islice((note.id for note in bearing if notes.assessment(note.id).status != "stale"), _NOTES)
    unseen = [note_id for note_id in best if not any(session.has_shown(hook, note_id) for hook in _HOOKS)]
    return show("Codemoor has notes that bear on this request:", list(map(notes.shown, unseen)), "prompt", session)


def _bearing_on(
    question: str, named: set[str], entries: list[Entry], incoming: Callable[[Note], list[Link]]
) -> list[Note]:
    """The notes that clear the bar, in the ranker's order. `named` has the ids of those whose code is named."""
    asked = set(word_terms(question))
    shared = {entry.note.id: asked.intersection(array("I", entry.bags.terms)) for entry in entries}
    certain = named | {entry.note.id for entry in entries if _says_title(shared[entry.note.id], entry.note)}
    # Words that no note has weigh the most, so a note with fewer words than those cannot have half of the weight.
    fewest = max(_SHARED_WORDS, len(asked.difference(*shared.values())))
    if not certain and all(len(terms) < fewest for terms in shared.values()):
        return []
    # The ranker imports numpy, which a prompt pays for only when some note could clear the bar.
    from codemoor.notes.recall.index import NoteIndex
    from codemoor.notes.recall.score import score
    from codemoor.retrieval.keywords import Background

    index = NoteIndex(entries, incoming, Background(_UNRELATED_NOTES, {}))
    by_words = index.by_words(question)
    scores = score(question, index, by_words, None, dict.fromkeys(named, 1.0)).scores
    bearing = []
    for position, entry in enumerate(entries):
        note = entry.note
        if note.id in certain or (len(shared[note.id]) >= fewest and by_words.coverage[position] >= _SHARE_OF_PROMPT):
            bearing.append((scores[position], note.importance, note))
    return [note for _, _, note in sorted(bearing, reverse=True)]


def _says_title(shared: set[int], note: Note) -> bool:
    """A long prompt is about much else too, so it is enough that it has most of the note's title."""
    if len(shared) < _SHARED_TITLE_WORDS:
        return False
    title = set(word_terms(_telling_words(note.title)))
    return len(title & shared) >= max(_SHARED_TITLE_WORDS, _SHARE_OF_TITLE * len(title))


def _telling_words(text: str) -> str:
    return " ".join(word for word in words(text) if word not in _REQUEST_WORDS)


def _code_names(prompt: str) -> set[str]:
    return {*filter(_LOOKS_LIKE_CODE.search, identifiers(prompt)), *re.findall(r"(\w+)(?:`|\(\))", prompt)}
