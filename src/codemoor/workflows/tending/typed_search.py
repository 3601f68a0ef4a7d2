"""Finds notes for a query that is still being typed. It counts as no use of a note."""

import re
from collections import Counter

from codemoor.memory.bindings import Bindings
from codemoor.memory.records import Note
from codemoor.memory.scoring import score
from codemoor.memory.through_code import CodeMatcher
from codemoor.retrieval.fusion import best
from codemoor.retrieval.words import STOP_WORDS
from codemoor.workflows.parts import Parts
from codemoor.workflows.shelves import Shelf

_COMPLETING_NOTES = 200
# Scripts without spaces have no starts of words to look for.
_SPACED = "0-9a-z\u00df-\u052f"
_SENTENCE_MARKS = "?!,.;:\"'`()"


def search_notes(parts: Parts, shelf: Shelf, query: str, notes: list[Note]) -> tuple[list[Note], list[Note]]:
    """Of the given notes, those in which each typed word starts a word, and then those that are close in meaning."""
    words = [word.strip(_SENTENCE_MARKS) or word for word in query.casefold().split()]
    shelf.bindings.refresh(shelf.viewer())
    texts = {note.id: _searched_text(note, shelf.bindings) for note in notes}
    for word in {*(word for word in words[:-1] if word not in STOP_WORDS), words[-1]}:
        if word not in STOP_WORDS or STOP_WORDS.issuperset(words):
            starts = _word_start(word)
            texts = {note_id: text for note_id, text in texts.items() if word in text and starts.search(text)}
    ranks = _ranks(parts, shelf, _completed(query, words[-1], list(texts.values()))) if notes else {}
    literal = sorted((note for note in notes if note.id in texts), key=lambda note: ranks.get(note.id, len(ranks)))
    related = [note for note in notes if note.id in ranks and note.id not in texts]
    return literal, sorted(related, key=lambda note: ranks[note.id])


def _searched_text(note: Note, bindings: Bindings) -> str:
    said = note.id, note.title, note.content, note.rationale, note.cause, note.fix
    labels = *note.tags, *note.entities, *note.related_files, *(anchor.ref for anchor in note.anchors)
    # The note keeps the name under which it was bound, while its code may have been renamed or moved.
    places = [binding.symbol or binding.path for binding in bindings.of_note(note.id)]
    dotted = (place.replace("::", ".") for place in places)
    return "\n".join((*said, *labels, *places, *dotted)).casefold()


def _word_start(word: str) -> re.Pattern[str]:
    """The word comes before the look behind it, which lets the search skip ahead."""
    written = re.escape(word)
    return re.compile(f"{written}(?<![{_SPACED}]{written})[{_SPACED}]*" if re.match(f"[{_SPACED}]", word) else written)


def _completed(query: str, last: str, texts: list[str]) -> str:
    """Half a word has no meaning, so it is finished as most of the matching notes finish it."""
    starts = _word_start(last)
    endings = Counter[str](found for text in texts[:_COMPLETING_NOTES] for found in starts.findall(text))
    if not endings or last in endings or not query.casefold().endswith(last):
        return query
    return query + endings.most_common(1)[0][0].removeprefix(last)


def _ranks(parts: Parts, shelf: Shelf, query: str) -> dict[str, int]:
    # Searching through the bound code would index it anew after each edit, which is too slow between two keys.
    without_code = CodeMatcher(parts.index, Bindings())
    scores, answers = parts.embedder.attempt(lambda encoder: score(query, shelf.matcher, without_code, encoder))
    entries, positions = shelf.matcher.entries, best(scores * answers, len(scores)).tolist()
    return {entries[position].note.id: rank for rank, position in enumerate(positions)}
