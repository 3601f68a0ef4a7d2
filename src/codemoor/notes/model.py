"""A note as its file holds it, its id and its title. store/fields.py says how each field is stored."""

import os
import re
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from codemoor.anchors.records import Anchor
from codemoor.core.errors import InputError
from codemoor.core.text import shorten

MEMORY_TYPES = (
    *("code", "architecture", "bug_fix", "feature", "documentation", "user_preference", "decision", "learning"),
    *("configuration", "testing", "performance", "security", "validation", "research", "workflow", "requirement"),
    *("design", "integration", "communication", "process", "insight", "concept", "qa", "goal"),
)
TYPE_ALIASES = {
    "decision_made": "decision",
    "problem_solved": "bug_fix",
    "code_change": "code",
    "requirement_added": "requirement",
    "concept_defined": "concept",
}
REASONS = ("rationale", "cause", "fix")
DEFAULT_TYPE = "insight"
LINK_TYPES = (
    "related_to",
    "depends_on",
    "supersedes",
    "similar",
    "conflicts",
    "implements",
    "extends",
    "achieves",
    "closes",
)
CONSOLIDATES = "consolidates"
"""The link from the note that closes a goal to each of the goal's sources. Codemoor alone makes it."""
CONFIRMED, INFERRED = SOURCES = ("user_confirmed", "agent_inferred")
DEFAULT_IMPORTANCE = {CONFIRMED: 0.9, INFERRED: 0.5}

_LINE_MARKS = "#>*- \t"
_BOLD_START = re.compile(r"^[#>*\- \t]{0,20}?\*\*(\w[^*]*)\*\*")
_ID_LETTERS = "abcdefghjkmnpqrstvwxyz"
_ID_CHARACTERS = _ID_LETTERS + "0123456789"
_ID_LENGTH = 12
_SHORTEST_ID_START = 6
_GENERATED_ID = re.compile(f"[{_ID_LETTERS}][{_ID_CHARACTERS}]{{{_ID_LENGTH - 1}}}")


class Link(NamedTuple):
    target_id: str
    relationship_type: str


class Relation(NamedTuple):
    from_entity: str
    relation_type: str
    to_entity: str


class Trigger(NamedTuple):
    """When a note must be shown. One of the two is set."""

    command: str = ""
    """Its leading words."""
    path: str = ""
    """A glob."""

    def as_given(self) -> dict[str, str]:
        return {"command": self.command} if self.command else {"path": self.path}


class Version(NamedTuple):
    """What a note said before an edit."""

    revision: int
    updated_at: datetime
    title: str
    content: str


class Note(NamedTuple):
    id: str
    title: str
    content: str
    memory_type: str
    source: str
    importance: float
    created_at: datetime
    updated_at: datetime
    revision: int = 1
    author: str = ""
    session: str = ""
    origin: str = ""
    tags: tuple[str, ...] = ()
    related_files: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    history: tuple[Version, ...] = ()
    rationale: str = ""
    cause: str = ""
    fix: str = ""
    entities: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
    shared_in: str = ""
    """Set once its owner has shared it. Only then is a repository's file with the same id shown in its place."""
    derived: tuple[str, ...] = ()
    """Marks the values that were taken from the text, and so must follow it. See `derived.py`."""
    lineage: str = ""
    """Which values the note has had, as hashes, so that a merge can tell which side changed what."""
    conflict: str = ""
    """Set by a merge that met two texts, until somebody edits or confirms the one that is shown."""
    evidence: tuple[Anchor, ...] = ()
    """The lines that make the note true."""
    triggers: tuple[Trigger, ...] = ()

    @property
    def text(self) -> str:
        """What the note says, for embedding."""
        title = "" if opens_with(self.content, self.title) else self.title
        return "\n".join(filter(None, (title, self.content, self.rationale, self.cause, self.fix)))


def new_id() -> str:
    """59 random bits. It starts with a letter so that nothing reads it as a number."""
    return id_from(os.urandom(_ID_LENGTH))


def id_from(data: bytes) -> str:
    """Proposals are recognised by ids made from a hash, so this must give the same id in every release."""
    first, *rest = data[:_ID_LENGTH]
    return _ID_LETTERS[first % len(_ID_LETTERS)] + "".join(_ID_CHARACTERS[byte % len(_ID_CHARACTERS)] for byte in rest)


def may_be_generated(note_id: str) -> bool:
    """True of every id that Codemoor makes, and of a few words, such as `statemanager`."""
    return bool(_GENERATED_ID.fullmatch(note_id))


def whole_id(written: str, ids: Collection[str]) -> str:
    """The id that was written, or the one that starts so. An id chosen by hand is a word, and must be given whole."""
    start = written.strip().lower()
    if start in ids or not re.fullmatch(f"[{_ID_CHARACTERS}]{{{_SHORTEST_ID_START},{_ID_LENGTH}}}", start):
        return start
    found = sorted(one for one in ids if one.startswith(start) and may_be_generated(one))
    if len(found) > 1:
        raise InputError(f"Several ids start with {start}: {', '.join(found[:5])}. Give more of the id.")
    return found[0] if found else start


def opens_with(content: str, title: str) -> bool:
    """True when the title says nothing that the content does not start with."""
    return content.lstrip(_LINE_MARKS).replace("**", "").startswith(title.rstrip("…").replace("**", ""))


def derived_title(content: str) -> str:
    line = next((line for line in content.split("\n") if any(map(str.isalnum, line))), content)
    line = _BOLD_START.sub(r"\1", line)
    sentence = line.lstrip(_LINE_MARKS).partition(". ")[0]
    return shorten(sentence if len(sentence) > 15 else line.lstrip(_LINE_MARKS) or line, 80)


def headed_title(heading: str, content: str) -> str:
    """The title of a text that stood under a heading in a document."""
    return f"{heading}: {_gist(content)}" if heading else derived_title(content)


def title_heading(title: str, content: str) -> str | None:
    """The heading that `headed_title` was given; None for a title that somebody wrote."""
    heading = "" if title == derived_title(content) else title.removesuffix(f": {_gist(content)}")
    return heading if headed_title(heading, content) == title else None


def _gist(content: str) -> str:
    """The first sentence. For an item of a list, the list's lead-in and the item, since all items share the lead-in."""
    text = "\n".join(line for line in content.replace("**", "").split("\n") if not line.startswith(("```", "~~~")))
    lead, is_led, item = text.partition(":\n- ")
    return f"{shorten(lead, 50)}: {derived_title(item)}" if is_led and "\n" not in lead else derived_title(text)
