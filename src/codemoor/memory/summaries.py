"""A short answer made of the notes' own sentences. No model writes any of it."""

import re
from dataclasses import dataclass

from codemoor.memory.recall import Recall
from codemoor.memory.views import Memory
from codemoor.retrieval.words import query_terms, terms
from codemoor.text import shorten

NOTES = 10
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=。)|\n+")
_SENTENCE_CHARACTERS = 300


@dataclass(frozen=True)
class Summary(Recall):
    summary: str
    """A line for each current note: the sentence that bears most on the query, and the note's id."""


def summarise(query: str, recall: Recall) -> Summary:
    wanted = set(query_terms(query))
    lines = [_line(memory, wanted) for memory in recall.memories if memory.state != "superseded"]
    return Summary(**vars(recall), summary="\n".join(lines))


def _line(memory: Memory, wanted: set[int]) -> str:
    sentences = [sentence for sentence in _SENTENCE_END.split(memory.content) if sentence.strip()] or [memory.title]
    best = max(sentences, key=lambda sentence: len(wanted.intersection(terms(sentence))))
    doubt = f" ({memory.status})" if memory.state == "current" and memory.status in ("changed", "stale") else ""
    return f"{shorten(best, _SENTENCE_CHARACTERS)} [{memory.id}]{doubt}"
