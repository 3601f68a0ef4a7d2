"""Any number of different notes, recombined from the sentences of the engineering set, the same on every run."""

import itertools
import random
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness.memory_sets import Note, engineering

_SESSION_LENGTH = 20
_FIRST_SAVED = datetime(2025, 1, 1, tzinfo=UTC)
_BETWEEN_NOTES = timedelta(minutes=5)


def generated_notes() -> Iterator[Note]:
    originals = engineering().notes
    sentences = [sentence for note in originals for sentence in re.split(r"(?<=\.) ", note.content)]
    words = sorted({word for sentence in sentences for word in re.findall(r"\b[a-z]{4,}\b", sentence)})
    chance = random.Random(0)
    for number in itertools.count():
        identifier = "_".join(chance.sample(words, 2))
        content = f"{' '.join(chance.sample(sentences, 2))} Seen in {identifier}, build {number}."
        yield Note(
            f"note{number:08}", content, f"task-{number // _SESSION_LENGTH}", chance.choice(originals).memory_type
        )


def write_note_files(notes: Iterable[Note], workspace: Path) -> None:
    """As docs/memory-format.md gives them."""
    for number, note in enumerate(notes):
        saved = f"{_FIRST_SAVED + number * _BETWEEN_NOTES:%Y-%m-%dT%H:%M:%SZ}"
        (workspace / f"{note.id}.md").write_text(
            f"---\nformat: 1\nid: {note.id}\nmemory_type: {note.memory_type}\nsource: agent_inferred\n"
            f"importance: 0.5\nsession: {note.session}\ncreated_at: {saved}\nupdated_at: {saved}\nrevision: 1\n"
            f"---\n{note.content}\n",
            encoding="utf-8",
        )
