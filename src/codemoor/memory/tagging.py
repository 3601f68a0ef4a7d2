"""Makes tags for a note that came without any."""

import re
from collections import Counter

from codemoor.anchors.mentions import mentioned_names
from codemoor.masking import MASK
from codemoor.memory.records import Note
from codemoor.retrieval.words import STOP_WORDS, identifiers

_FEWEST, MOST_TAGS = 3, 5
_NAMES = 3
_LONGEST = 40
# Common in any note, so they sort nothing.
_EMPTY = STOP_WORDS | frozenset(
    "after again against all already also always another any because before being between both cannot don each either "  # noqa: SIM905
    "every first get gets got instead just keep like make makes many may more most much must need needs never new "
    "not now off old once one only other out over own per rather same see set since some still such take takes through "
    "too two under unless until use used uses using via want way while within without yet doesn isn won".split()
)
_VERB_FORM = re.compile(r".{3,}(?:ed|ly)")


def tags_for(note: Note) -> tuple[str, ...]:
    """What the note names, then its most telling words, and for a very short note its kind."""
    text = note.text.replace(MASK, " ")
    bound = [stamp.bare_name or stamp.path.rpartition("/")[2] for anchor in note.anchors for stamp in anchor.stamps]
    named = _distinct([*note.entities, *bound, *mentioned_names(text)])[:_NAMES]
    taken = {word.lower() for name in named for word in identifiers(name)}
    counts = Counter(word for word in map(str.lower, identifiers(text)) if len(word) > 2 and not word[0].isdigit())
    words = [word for word in counts if word not in _EMPTY and word not in taken]
    words.sort(key=lambda word: (bool(_VERB_FORM.fullmatch(word)), -counts[word], -min(len(word), 6)))
    plurals = {word for word in words if word.endswith("s") and word[:-1] in counts}
    tags = _distinct([*named, *(word for word in words if word not in plurals)])[:MOST_TAGS]
    fillers = (note.memory_type, note.session, note.source, f"{note.created_at:%Y-%m}")
    return tuple(_distinct([*tags, *fillers])[: max(len(tags), _FEWEST)])


def _distinct(candidates: list[str]) -> list[str]:
    tags = ("-".join(candidate.lower().split()) for candidate in candidates)
    return list(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= _LONGEST and "," not in tag))
