"""Picks the few passages of a thread that are worth remembering."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codemoor import limits
from codemoor.github.cues import Cue, cue_of, is_nitpick, is_statement, refined_type, without_greeting
from codemoor.github.prose import Paragraph, paragraphs
from codemoor.github.threads import Comment

_LOOKS_BACK = re.compile(
    r"(?:this(?! (?:pr|pull|change|patch|commit)\b)|that|these|those|it|they|so|otherwise|instead|because|hence|but"
    r"|therefore|which|then|doing so|without (?:it|this|that)|as a result|however"
    r"|if (?:we|you) d(?:o|id) (?:so|that|this)"
    r"|the (?:fix|reason|solution|workaround))\b",
    re.IGNORECASE,
)
_TEMPLATE_SECTION = re.compile(r"check ?list|types? of changes?|environment|steps to reproduce|contributor")
_NEGATIONS = re.compile(r"\b(?:not|never|no|against)\b|n['\u2019]t\b", re.IGNORECASE)
_NAMES = re.compile(r"`[^`]+`|\b\w+_\w+|(?<=[a-z,] )[A-Z]\w*|\b[a-z]+[A-Z]\w*")
_PASSAGE_SENTENCES = 4
_PASSAGE_CHARACTERS = 600
_SELF_SUFFICIENT_WORDS = 7
_EXPLANATIONS_FILL_UP_TO = 5
_SHARED_WORDS = 0.8


class Passage(NamedTuple):
    text: str
    memory_type: str
    is_plain: bool
    comment: Comment


def distil(comments: list[Comment]) -> tuple[list[Passage], int]:
    """The passages in the thread's order, and the number of plain statements for which there was no room."""
    found = [passage for comment in comments for passage in _of_comment(comment)]
    kept: list[Passage] = []
    left_out = 0
    for passage in sorted(found, key=lambda one: (not one.is_plain, not one.comment.by_maintainer)):
        if any(_repeats(passage.text, other.text) for other in kept):
            continue
        if len(kept) < (limits.THREAD_PROPOSALS if passage.is_plain else _EXPLANATIONS_FILL_UP_TO):
            kept.append(passage)
        else:
            left_out += passage.is_plain
    return sorted(kept, key=found.index), left_out


def _of_comment(comment: Comment) -> Iterator[Passage]:
    for paragraph in paragraphs(comment.body):
        if not is_nitpick(without_greeting(paragraph.sentences[0])):
            yield from _of_paragraph(paragraph, comment)


def _of_paragraph(paragraph: Paragraph, comment: Comment) -> Iterator[Passage]:
    # An empty sentence stands for one that is left out, so that no passage reaches across it.
    sentences = [bare if is_statement(bare := without_greeting(one)) else "" for one in paragraph.sentences]
    heading = paragraph.heading if paragraph.opens_section else ""
    cues = [cue_of(sentence, "" if at else heading) for at, sentence in enumerate(sentences)]
    free = 0
    for at, cue in enumerate(cues):
        if not cue or at < free:
            continue
        start, free = _extent(sentences, cues, at, free)
        cue = next((other for other in cues[at:free] if other and other.is_plain), cue)
        text = " ".join(sentences[start:free])
        is_adrift = _lacks_subject(text) and not comment.path
        if cue.is_plain or not (is_adrift or _TEMPLATE_SECTION.search(paragraph.heading)):
            yield Passage(text, refined_type(cue, text), cue.is_plain, comment)


def _extent(sentences: list[str], cues: list[Cue | None], at: int, earliest: int) -> tuple[int, int]:
    """The sentence at `at`, with those that it leans on and those that lean on it."""
    start, end = at, at + 1

    def has_room_for(index: int) -> bool:
        length = sum(map(len, sentences[start:end])) + len(sentences[index])
        return bool(sentences[index]) and end - start < _PASSAGE_SENTENCES and length <= _PASSAGE_CHARACTERS

    while start > max(earliest, at - 2) and _LOOKS_BACK.match(sentences[start]) and has_room_for(start - 1):
        start -= 1
    while end < len(sentences) and has_room_for(end):
        text = " ".join(sentences[start:end])
        says_little = len(text.split()) < _SELF_SUFFICIENT_WORDS or _lacks_subject(text)
        if not (_LOOKS_BACK.match(sentences[end]) or (says_little and not cues[end])):
            break
        end += 1
    return start, end


def _lacks_subject(text: str) -> bool:
    return bool(_LOOKS_BACK.match(re.sub("^I (?:think|believe) ", "", text))) and not _NAMES.search(text)


def _repeats(text: str, kept: str) -> bool:
    """A passage that names something else, or denies what the other says, is no repeat."""
    words, known = (set(re.findall(r"\w+", one.lower())) for one in (text, kept))
    names = set(re.findall(r"\w+", " ".join(_NAMES.findall(text)).lower())) - {"i"}
    agrees = bool(_NEGATIONS.search(text)) == bool(_NEGATIONS.search(kept))
    return agrees and names <= known and len(words & known) > _SHARED_WORDS * min(len(words), len(known))
