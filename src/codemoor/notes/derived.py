"""Keeps what was taken from a note's text in step with that text: its title, tags, anchors and inferred lines.

`Note.derived` has a mark for each such value, and one for the text that they were taken from. A mark is a hash, so a
value that somebody changes by hand loses its mark, and is theirs from then on.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

from codemoor.anchors.mentions import is_still_named, mentioned_names, mentions_code
from codemoor.anchors.records import Anchor
from codemoor.core.masking import MASK
from codemoor.evidence.records import INFERRED
from codemoor.notes.claims import VOUCHED
from codemoor.notes.model import Note, derived_title, headed_title, title_heading
from codemoor.notes.wording import is_small_edit
from codemoor.retrieval.words import STOP_WORDS, identifiers

_FEWEST_TAGS, _MOST_TAGS = 3, 5
_MOST_NAME_TAGS = 3
_LONGEST_TAG = 40
# These are in any note, so they make useless tags.
_COMMON_WORDS = STOP_WORDS | frozenset(
    "after again against all already also always another any because before being between both cannot don each either "  # noqa: SIM905
    "every first get gets got instead just keep like make makes many may more most much must need needs never new "
    "not now off old once one only other out over own per rather same see set since some still such take takes through "
    "too two under unless until use used uses using via want way while within without yet doesn isn won".split()
)
_VERB_FORM = re.compile(r".{3,}(?:ed|ly)")

ANCHORS_GIVEN = "anchors-given"
"""Somebody chose all the anchors, so the text adds none."""
_FILE_GIVEN = "anchors-file"
"""Marks a related file that was also given as an anchor, which then stays when the related files change."""
_EVIDENCE = "evidence"
_EDITED = "edited"
"""Stands in for the text's mark until the names in a new text are bound, which takes the index."""
_CUT_TITLE = 75


def _tags_for(note: Note) -> tuple[str, ...]:
    """What the note names, then its most telling words, and for a very short note its kind."""
    text = note.text.replace(MASK, " ")
    bound = [stamp.bare_name or stamp.path.rpartition("/")[2] for anchor in note.anchors for stamp in anchor.stamps]
    named = _distinct([*note.entities, *bound, *mentioned_names(text)])[:_MOST_NAME_TAGS]
    taken = {word.lower() for name in named for word in identifiers(name)}
    counts = Counter(word for word in map(str.lower, identifiers(text)) if len(word) > 2 and not word[0].isdigit())
    words = [word for word in counts if word not in _COMMON_WORDS and word not in taken]
    words.sort(key=lambda word: (bool(_VERB_FORM.fullmatch(word)), -counts[word], -min(len(word), 6)))
    plurals = {word for word in words if word.endswith("s") and word[:-1] in counts}
    tags = _distinct([*named, *(word for word in words if word not in plurals)])[:_MOST_TAGS]
    fillers = (note.memory_type, note.session, note.source, f"{note.created_at:%Y-%m}")
    return tuple(_distinct([*tags, *fillers])[: max(len(tags), _FEWEST_TAGS)])


def _distinct(candidates: list[str]) -> list[str]:
    tags = ("-".join(candidate.lower().split()) for candidate in candidates)
    return list(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= _LONGEST_TAG and "," not in tag))


def marked(note: Note, anchors: Iterable[Anchor] = ()) -> Note:
    """Marks the note's text and derived title as up to date, and `anchors` as taken from that text."""
    kept = [mark for mark in note.derived if mark != _EDITED and not mark.startswith("text-")]
    named = [_anchor_mark(anchor) for anchor in anchors if anchor.stamps and anchor.ref not in note.related_files]
    marks = [_text_mark(note), *kept, *_title_marks(note.title, note.content), *named]
    return note._replace(derived=tuple(dict.fromkeys(marks)))


def with_tags(note: Note) -> Note:
    """A note that came without tags gets some."""
    if note.tags:
        return note
    tags = _tags_for(note)
    return note._replace(tags=tags, derived=(*note.derived, *map(_tag_mark, tags)))


def cited_evidence(note: Note) -> tuple[Anchor, ...]:
    return tuple(anchor for anchor in note.evidence if anchor.stamps[0].kind != INFERRED)


def around(evidence: Iterable[Anchor]) -> list[str]:
    """The ids of the symbols and files in which the lines were found."""
    stamps = (anchor.stamps[0] for anchor in evidence)
    return list(dict.fromkeys(f"{one.path}::{one.within}" if one.within else one.path for one in stamps))


def with_inferred_evidence(note: Note, evidence: Sequence[Anchor]) -> Note:
    """The lines count for as long as the note keeps the text and the anchors that it has now."""
    marks = [_evidence_mark(note)] if evidence else []
    return note._replace(evidence=tuple(evidence), derived=(*unmarked(note, _EVIDENCE).derived, *marks))


def unmarked(note: Note, field: str) -> Note:
    """Makes the `title`, each `tag` or each `anchor` the user's own."""
    return note._replace(derived=tuple(mark for mark in note.derived if not mark.startswith(field)))


def derived_tags(note: Note) -> set[str]:
    return {tag for tag in note.tags if _tag_mark(tag) in note.derived}


def has_new_text(note: Note) -> bool:
    """True while the text may name code that the note is not bound to yet."""
    return _EDITED in note.derived and binds_from_text(note)


def with_new_text(note: Note) -> Note:
    """The note, with the names in its text still to be bound."""
    return note._replace(derived=(_EDITED, *note.derived))


def binds_from_text(note: Note) -> bool:
    """Whether its text or files may add anchors. What the user prefers holds whatever becomes of the code."""
    is_free = note.memory_type != "user_preference" and ANCHORS_GIVEN not in note.derived
    return is_free and bool(note.related_files or mentions_code(note.text))


def following_text(note: Note) -> Note:
    """The note with its derived values made anew, if its text has changed since they were made."""
    note = _with_values_followed(note)
    cited = cited_evidence(note)
    if cited or (note.evidence and _evidence_mark(note) not in note.derived):
        return note._replace(evidence=cited)
    return note


def _with_values_followed(note: Note) -> Note:
    if not note.derived:
        note = _with_inferred_marks(note)
    if [mark for mark in note.derived if mark.startswith("text-")] == [_text_mark(note)]:
        return note
    marks = [_EDITED, *(mark for mark in note.derived if mark.startswith((ANCHORS_GIVEN, _FILE_GIVEN, _EVIDENCE)))]
    if any(anchor.stamps for anchor in note.anchors):
        # Without a hash, the mark fits no text.
        marks += [mark for mark in note.derived if mark.startswith(VOUCHED)] or [VOUCHED]
    if (heading := _derived_heading(note)) is not None:
        note = note._replace(title=headed_title(heading, note.content))
        marks += _title_marks(note.title, note.content)
    named = [one for one in note.anchors if _anchor_mark(one) in note.derived and names_symbol(note.text, one)]
    cited = around(cited_evidence(note))
    anchors = [one for one in note.anchors if one in named or one.ref in cited or _anchor_mark(one) not in note.derived]
    note = note._replace(anchors=tuple(anchors))
    tags, automatic = _followed_tags(note)
    return note._replace(tags=tags, derived=(*marks, *map(_anchor_mark, named), *map(_tag_mark, automatic)))


def with_given_anchors(note: Note, anchors: Sequence[Anchor]) -> Note:
    marks = [_file_mark(anchor) for anchor in anchors if anchor.ref in note.related_files]
    return note._replace(anchors=tuple(anchors), derived=(*note.derived, *marks))


def following_files(note: Note, former_files: Sequence[str]) -> Note:
    """The note without the anchors and tags that it had from related files which are gone, ready to be bound anew."""
    if ANCHORS_GIVEN in note.derived or note.memory_type == "user_preference":
        return note
    gone = set(former_files) - {*note.related_files, *around(cited_evidence(note))}
    dropped = [one for one in note.anchors if one.ref in gone and _file_mark(one) not in note.derived]
    old_tags = derived_tags(note).intersection(_distinct([one.ref.rpartition("/")[2] for one in dropped]))
    return note._replace(
        anchors=tuple(one for one in note.anchors if one not in dropped),
        tags=tuple(tag for tag in note.tags if tag not in old_tags),
        derived=(_EDITED, *note.derived) if binds_from_text(note) else note.derived,
    )


def _followed_tags(note: Note) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All the tags, and the automatic ones among them. Beside tags that somebody gave, no new ones are made."""
    automatic = derived_tags(note)
    if automatic and automatic == set(note.tags):
        made = _tags_for(note)
        return made, made
    kept = tuple(tag for tag in note.tags if tag not in automatic or _has_word(note.text, tag))
    return kept, tuple(tag for tag in kept if tag in automatic)


def _derived_heading(note: Note) -> str | None:
    """What stands before the derived part of the title; None for a title that somebody wrote."""
    for heading, rest in _title_splits(note.title):
        if _mark("title", rest) in note.derived:
            return heading
    return title_heading(note.title, note.content)


def _title_splits(title: str) -> list[tuple[str, str]]:
    return [("", title), *((title[: colon.start()], title[colon.end() :]) for colon in re.finditer(": ", title))]


def _with_inferred_marks(note: Note) -> Note:
    """For a file without marks. A value counts as derived when it is what this text, or an earlier one, would give."""
    earlier = [note._replace(title=version.title, content=version.content) for version in note.history]
    earlier += _texts_before_a_hand_edit(note)
    outdated_title = _outdated_title(note, earlier)
    marks = [_mark("title", outdated_title)] if outdated_title else _title_marks(note.title, note.content)
    now = note._replace(title="") if outdated_title else note
    texts = [outdated_title, now.text, *(one.text for one in earlier)]
    anchors = [anchor for anchor in note.anchors if any(_mentions(text, anchor) for text in texts)]
    is_outdated = bool(outdated_title) or not all(names_symbol(now.text, anchor) for anchor in anchors)
    if note.tags and _are_automatic(note, earlier, now, outdated_title):
        marks += map(_tag_mark, note.tags)
        is_outdated = is_outdated or bool(_lost_tags(now))
    return note._replace(derived=(_EDITED if is_outdated else _text_mark(note), *marks, *map(_anchor_mark, anchors)))


def _texts_before_a_hand_edit(note: Note) -> list[Note]:
    """The title alone, or as the first sentence, if that gives the note's tags and its present text does not."""
    if title_heading(note.title, note.content) is not None or not note.tags or note.tags == _tags_for(note):
        return []
    opening = derived_title(note.content).rstrip("…")
    guesses = (note._replace(content=text) for text in (note.title, note.content.replace(opening, note.title, 1)))
    return [guess for guess in guesses if _tags_for(guess) == note.tags]


def _outdated_title(note: Note, earlier: list[Note]) -> str:
    """The part of the title that was taken from a text which is no longer there."""
    if title_heading(note.title, note.content) is not None:
        return ""
    for version in earlier:
        if (heading := title_heading(note.title, version.content)) is not None:
            return note.title.removeprefix(f"{heading}: ") if heading else note.title
    present = derived_title(note.content)
    splits = _title_splits(note.title) if note.origin.startswith("file:") else [("", note.title)]
    for _, rest in splits:
        if is_small_edit(rest, present) or (rest.endswith("…") and _CUT_TITLE <= len(rest) <= len(present) + 5):
            return rest
    return ""


def _are_automatic(note: Note, earlier: list[Note], now: Note, outdated_title: str) -> bool:
    """Whether the tags were made from this text or an earlier one.

    An edit by hand leaves no earlier text. Then the tags that still fit the text must be those it gives, in that order.
    """
    if any(note.tags == _tags_for(one) for one in (note, *earlier)):
        return True
    lost = _lost_tags(now)
    kept = [tag for tag in note.tags if tag not in lost]
    if not lost or kept != [tag for tag in _tags_for(now) if tag in kept]:
        return False
    return all(_has_word(outdated_title, tag) for tag in lost) or (len(note.tags) == _MOST_TAGS and len(lost) <= 2)


def _lost_tags(note: Note) -> list[str]:
    return [tag for tag in note.tags if not _has_word(note.text, tag) and tag not in _tags_for(note)]


def names_symbol(text: str, anchor: Anchor) -> bool:
    """Whether the text still speaks of it: by its path, as code, or as a plain word that is no other owner's."""
    return _mentions(text, anchor) or any(is_still_named(text, stamp) for stamp in anchor.stamps)


def _mentions(text: str, anchor: Anchor) -> bool:
    stamps = [stamp for stamp in anchor.stamps if stamp.is_symbol and stamp.bare_name in text]
    for name in mentioned_names(text) if stamps else ():
        written = re.findall(r"\w+", name.partition("(")[0])
        for stamp in stamps:
            own = re.findall(r"\w+", stamp.qualified)
            shared = min(len(written), len(own))
            if shared and written[-shared:] == own[-shared:]:
                return True
    return False


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE))


def _title_marks(title: str, content: str) -> list[str]:
    heading = title_heading(title, content)
    if heading is None:
        return []
    return [_mark("title", title.removeprefix(f"{heading}: ") if heading else title)]


def _text_mark(note: Note) -> str:
    return _mark("text", f"{note.title}\n{note.text}")


def _evidence_mark(note: Note) -> str:
    """Without folders, which differ as seen from an enclosing one."""
    bound = sorted(anchor.ref.rpartition("/")[2] for anchor in note.anchors if anchor.stamps)
    return _mark(_EVIDENCE, "\n".join((note.text, *bound)))


def _tag_mark(tag: str) -> str:
    return _mark("tag", tag)


def _anchor_mark(anchor: Anchor) -> str:
    """Without the folder, which differs as seen from an enclosing folder."""
    return _mark("anchor", anchor.ref.partition("::")[2] or anchor.ref.rpartition("/")[2])


def _file_mark(anchor: Anchor) -> str:
    return _mark(_FILE_GIVEN, anchor.ref.rpartition("/")[2])


def _mark(field: str, value: str) -> str:
    return f"{field}-{zlib.crc32(value.encode(errors='replace')) >> 8:06x}"
