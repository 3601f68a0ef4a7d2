"""The notes that clearly bear on a prompt. There are only keywords to go by, so the bar is high."""

import math
import re
from array import array
from collections import Counter
from itertools import islice

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.hooks.notebook import Notebook, Shown, brief_of, show
from codemoor.hooks.session import Session, working_checkout
from codemoor.hooks.sightings import WorkingTree
from codemoor.notes.store.folder import Entry
from codemoor.retrieval.words import STOP_WORDS, identifiers, word_terms, words

_NOTES = 3
_SHARED_WORDS, _SHARE_OF_PROMPT = 2, 0.5
_SHARED_TITLE_WORDS, _SHARE_OF_TITLE = 3, 0.6
_HOOKS = ("start", "prompt", "read", "edit")
_LOOKS_LIKE_CODE = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]")
# What any request may say, whatever it is about.
_REQUEST_WORDS = STOP_WORDS | set(
    "add again all also any change check code continue don explain file files fix get go help just let like look "  # noqa: SIM905
    "make more need new no not now ok okay please run see show some sure tell thanks try update use want work write "
    "yes".split()
)


def on_prompt(prompt: str, folder: str, config: Config, session: Session) -> str:
    prompt = prompt[: limits.QUERY_CHARACTERS]
    if not (asked := _telling_terms(prompt)):
        return ""
    notebook = Notebook(working_checkout(folder), config)
    if not notebook.may_have_notes:
        return ""
    notebook.renew()
    named = {site.note_id for site in notebook.sites_named(_code_names(prompt))}
    shared = [asked.intersection(array("I", entry.bags.terms)) for entry in notebook.current]
    notes_with = Counter(term for terms in shared for term in terms)
    # A word that no note has counts as the rarest that one has; else a small store could never clear the bar.
    weights = {term: math.log(1 + len(shared) / max(notes_with[term], 1)) for term in asked} if shared else {}
    whole, bearing = sum(weights.values()), []
    for entry, terms in zip(notebook.current, shared, strict=True):
        share = sum(weights[term] for term in terms) / whole
        is_close = len(terms) >= _SHARED_WORDS and (share >= _SHARE_OF_PROMPT or _says_title(terms, entry))
        if is_close or entry.note.id in named:
            bearing.append((share + (entry.note.id in named), entry.note.importance, entry.note))
    tree = WorkingTree(notebook)
    present = (note for *_, note in sorted(bearing, reverse=True) if tree.state_of(note.id) != "gone")
    notes = [
        Shown(brief_of(notebook.store.entries[note.id]), "", tree.state_of(note.id))
        for note in islice(present, _NOTES)
        if not any(session.has_shown(hook, note.id) for hook in _HOOKS)
    ]
    return show("Codemoor has notes that bear on this request:", notes, "prompt", session)


def _telling_terms(text: str) -> set[int]:
    return set(word_terms(" ".join(word for word in words(text) if word not in _REQUEST_WORDS)))


def _code_names(prompt: str) -> set[str]:
    return {*filter(_LOOKS_LIKE_CODE.search, identifiers(prompt)), *re.findall(r"(\w+)(?:`|\(\))", prompt)}


def _says_title(shared: set[int], entry: Entry) -> bool:
    """A long prompt is about much else too."""
    if len(shared) < _SHARED_TITLE_WORDS:
        return False
    title = _telling_terms(entry.note.title)
    return len(title & shared) >= max(_SHARED_TITLE_WORDS, _SHARE_OF_TITLE * len(title))
