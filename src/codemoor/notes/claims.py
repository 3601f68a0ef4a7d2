"""What a note claims, and whether it states a fact or lays down a rule. Hooks import this, so it stays light."""

import re
import zlib

from codemoor.anchors.records import ABSENT, Anchor, Stamp
from codemoor.evidence.records import Claim
from codemoor.notes.model import CONFIRMED, Note

VOUCHED = "vouched"
"""Starts the mark, in `Note.derived`, of the text that the note's stamps vouch for."""
_RETIRED = f"{VOUCHED}-not"
"""Starts the mark of a stamp that was made for an earlier text, and is only history."""

_VERBS = (
    "add ask avoid bump call check commit create declare define document ensure favor favour follow format give go "
    "handle import keep leave let log make mark name pass pin place prefer put raise read rebase remember return run "
    "send set stay stick store test throw treat try update use validate wrap write"
).replace(" ", "|")
_CODE = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"", re.DOTALL)
_SENTENCE_BREAK = re.compile(r"[.!:;]\s+|\n|\s[-–—]\s")  # noqa: RUF001
_REASON = re.compile(r"\b(?:because|since|so|which|otherwise)\b")
_OPENING = r"[\W\d]*(?:(?:after|before|for|from now|if|in|on|to|when|whenever|while)\b[^,]{0,200}, )?(?:please |only )?"
# In "Import takes 5 s" and "Log files are rotated", the first word is a noun.
_AS_NOUN = r"(?:of |(?:\w+ )?(?:is|are|was|were|has|have|takes|uses|needs|runs|lives?|defaults|expires?|fails?)\b)"
# "Keep it" follows from a fact, and falls with that.
_COMMAND = re.compile(rf"{_OPENING}(?:always|never|do not|don't|(?:{_VERBS})(?= )(?! {_AS_NOUN}| (?:it|them)\b))\s")
_NORM = re.compile(
    r"\b(?:(?:must|shall|should)(?:n't)?(?! have been)|may not|ought to|(?:is|are) (?:forbidden|banned|not allowed)"
    r"|(?:we|i|you) (?:always|never|do not|don't|prefer|want)|(?:user|team) (?:prefers|wants))\b"
    r"|^\W*(?:rule|convention|policy)\W*$"
)


def claim_of(note: Note) -> Claim:
    retired = _retired_marks(note)

    def vouching(anchor: Anchor) -> Anchor:
        earlier, newest = _split(anchor)
        return Anchor(anchor.ref, (*(one for one in earlier if _retired_mark(one) not in retired), *newest))

    return Claim(note.text, tuple(map(vouching, note.anchors)), tuple(map(vouching, note.evidence)), is_rule(note))


def is_reworded(note: Note) -> bool:
    """Whether its stamps were made for an earlier text. Notes of earlier releases show that by their history alone."""
    if any(mark.startswith(VOUCHED) for mark in note.derived):
        return _vouched_mark(note) not in note.derived
    return any(version.content != note.content for version in note.history)


def vouched(note: Note) -> Note:
    """For a note that has just been confirmed. The code that an earlier text held for says nothing about this one."""
    newest = {_retired_mark(stamp) for anchor in (*note.anchors, *note.evidence) for stamp in _split(anchor)[1]}
    others = (one for one in note.derived if not one.startswith(VOUCHED))
    return note._replace(derived=(*others, _vouched_mark(note), *sorted(_retired_marks(note) - newest)))


def _vouched_mark(note: Note) -> str:
    return f"{VOUCHED}-{zlib.crc32(' '.join(note.content.split()).encode(errors='replace')) >> 8:06x}"


def _retired_marks(note: Note) -> set[str]:
    if is_reworded(note):
        return {_retired_mark(stamp) for anchor in (*note.anchors, *note.evidence) for stamp in _split(anchor)[0]}
    return {mark for mark in note.derived if mark.startswith(_RETIRED)}


def _retired_mark(stamp: Stamp) -> str:
    code = f"{stamp.hash} {stamp.blob} {stamp.commit}"
    return f"{_RETIRED}-{zlib.crc32(code.encode(errors='replace')) >> 8:06x}"


def _split(anchor: Anchor) -> tuple[tuple[Stamp, ...], tuple[Stamp, ...]]:
    """The earlier stamps, and those from the newest one that saw the code."""
    last = max((at for at, stamp in enumerate(anchor.stamps) if stamp.kind != ABSENT), default=0)
    return anchor.stamps[:last], anchor.stamps[last:]


def is_rule(note: Note) -> bool:
    """Whether the user said how things shall be. What they said of how things are can still become false."""
    if note.source != CONFIRMED:
        return False
    if note.memory_type == "user_preference":
        return True
    # "Needs Node 22" is filed as a requirement too.
    if note.memory_type in ("requirement", "process") and not any(map(str.isdigit, note.content)):
        return True
    prose = _CODE.sub("code", f"{note.title}\n{note.content}").lower().replace("\u2019", "'").replace("**", "")
    clauses = (_REASON.split(sentence, maxsplit=1)[0] for sentence in _SENTENCE_BREAK.split(prose))
    return any(_COMMAND.match(clause) or _NORM.search(clause) for clause in clauses)
