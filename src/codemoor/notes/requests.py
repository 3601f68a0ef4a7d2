"""The operations on notes, and their arguments."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, cast

from codemoor.core import inputs, limits
from codemoor.core.config import RECALL_MODES
from codemoor.core.errors import InputError
from codemoor.core.parameters import (
    OFFSET,
    Choice,
    Count,
    Flag,
    Fraction,
    Integer,
    Objects,
    Parameter,
    Request,
    Text,
    Texts,
)
from codemoor.notes.model import INFERRED, LINK_TYPES, MEMORY_TYPES, SOURCES, TYPE_ALIASES, Link, Relation, Trigger
from codemoor.repo.paths import glob_matcher

if TYPE_CHECKING:
    from codemoor.notes.status import EntityRelation, MemoryLink

CONTENT = Text(
    "The conclusion, and why it holds.",
    limits.NOTE_CHARACTERS,
    if_empty="content is empty. Write the conclusion, and the reason for it.",
)
MEMORY_TYPE = Choice("Default insight.", choices=MEMORY_TYPES, synonyms=TYPE_ALIASES)
_ANCHORS = Texts("Symbols, paths or path:LINE to bind to. A dot for none.")
_OF_TYPES = Texts("Only these types.", among=MEMORY_TYPES, synonyms=TYPE_ALIASES)
_WITH_TAGS = Texts("Only with one of these.")
_PATH_AND_LINES = re.compile(r"(.+?)(?::|#(?=L))(L?\d[-–:,L\d]*)")  # noqa: RUF001


@dataclass(frozen=True)
class Citation:
    """As it was given. One that leads nowhere must not cost the note, so that shows only when it is looked up."""

    path: str = ""
    quote: str = ""
    lines: str = ""


_CITATION_KEYS = {"file": "path", "file_path": "path", "line": "lines"}


class _Citations(Objects):
    """One may also be written as `PATH:12-15`. A value of the wrong type is taken as text, and not refused."""

    def _checked_item(self, item: Any) -> object:
        if isinstance(item, Citation):
            return item
        given = item if isinstance(item, Mapping) else {"path": item}
        fields = {_CITATION_KEYS.get(key, key): value for key, value in given.items() if value is not None}
        if "start_line" in fields:
            fields.setdefault("lines", [fields["start_line"], fields.get("end_line", fields["start_line"])])
        if isinstance(lines := fields.get("lines"), list | tuple):
            fields["lines"] = ("-" if len(lines) == 2 else ",").join(map(str, lines))
        known = {key: str(fields[key]) for key in self.keys if key in fields}
        # One with other keys alone is kept, so that the reply says why it was of no use.
        return Citation() if fields and not known else super()._checked_item(known)


def _citation(fields: dict[str, str]) -> Citation | None:
    if not any(fields.values()):
        return None
    path, lines = fields.get("path", ""), fields.get("lines", "")
    if split := _PATH_AND_LINES.fullmatch(path):
        path, lines = split[1], lines or split[2]
    return Citation(path, fields.get("quote", ""), lines.removesuffix(".0"))


_EVIDENCE = _Citations(
    "The code that makes it true, which is watched: a path, with a quote or lines (12-15).",
    keys=("path", "quote", "lines"),
    make=_citation,
    limit=limits.NOTE_CHARACTERS,
    commas=False,
    placeholder="PATH:12-15",
)
_Evidence = Sequence[str | Mapping[str, str | int] | Citation]


def _link(fields: dict[str, str]) -> Link:
    if "target_id" not in fields or fields.keys() - set(Link._fields):
        raise InputError(
            f"A link in related_to takes target_id and relationship_type, not {', '.join(fields) or 'nothing'}."
        )
    relationship = fields.get("relationship_type") or "related_to"
    return Link(fields["target_id"], inputs.choice("relationship_type", relationship, LINK_TYPES))


def _relation(fields: dict[str, str]) -> Relation:
    if fields.keys() != set(Relation._fields) or not all(fields.values()):
        raise InputError("Each of relations needs from_entity, relation_type and to_entity, and nothing else.")
    return Relation(**fields)


class _Triggers(Objects):
    """One may also be written as `command:npm install` or `path:gen/**`."""

    def _checked_item(self, item: Any) -> object:
        if isinstance(item, Trigger):
            return item
        if isinstance(item, str):
            kind, *text = re.split("[:=]", item, maxsplit=1)
            item = {kind.strip().lower(): "".join(text)} if item.strip() else {}
        return super()._checked_item(item)


def _trigger(fields: dict[str, str]) -> Trigger | None:
    given = {kind: text for kind, text in fields.items() if text}
    if len(given) > 1 or fields.keys() - set(Trigger._fields):
        raise InputError(
            'Each of triggers has either a command or a path: {"command": "npm install"} or {"path": "gen/**"}. '
            "On the command line, write 'command:npm install' or 'path:gen/**'."
        )
    glob_matcher(given.get("path", ""))  # Refuses a glob with too many braces.
    return Trigger(**given) if given else None


_TRIGGERS = _Triggers(
    "Show it at a command (leading words) or an edit (path glob). If user_confirmed, the first such call is stopped.",
    keys=Trigger._fields,
    make=_trigger,
    commas=False,
    placeholder="command:WORDS|path:GLOB",
)
_GivenTriggers = Sequence[str | Mapping[str, str] | Trigger]


class MemorizeRequest(Request):
    """Save a conclusion for later sessions, bound to the code it is about."""

    guidance = (
        "Call remember first. Usually content and evidence are enough. "
        "One conclusion to a note, with its reason: not locations, passing state, or what one search finds."
    )

    content: Annotated[str, CONTENT]
    _: KW_ONLY
    evidence: Annotated[_Evidence, _EVIDENCE] = ()
    source: Annotated[str, Choice("user_confirmed only if the user said it.", choices=SOURCES)] = INFERRED
    supersedes: Annotated[Sequence[str], Texts("Ids of notes it replaces.")] = ()
    memory_type: Annotated[str | None, MEMORY_TYPE] = None
    triggers: Annotated[_GivenTriggers, _TRIGGERS] = ()
    title: Annotated[str | None, Text("Derived if left out.")] = None
    importance: Annotated[float | None, Fraction("0 to 1.")] = None
    tags: Annotated[Sequence[str], Texts("Derived if left out.")] = ()
    related_files: Annotated[Sequence[str], Texts("Files it is about.")] = ()
    anchors: Annotated[Sequence[str], _ANCHORS] = ()
    related_to: Annotated[
        Sequence["str | MemoryLink | Mapping[str, str]"],
        Objects(f"Links to notes: {', '.join(LINK_TYPES)}.", keys=Link._fields, make=_link),
    ] = ()
    rationale: Annotated[str | None, Text("For a decision: why.", limits.NOTE_CHARACTERS)] = None
    cause: Annotated[str | None, Text("What was wrong.", limits.NOTE_CHARACTERS)] = None
    fix: Annotated[str | None, Text("What solved it.", limits.NOTE_CHARACTERS)] = None
    entities: Annotated[Sequence[str], Texts("Services, tables or concepts.")] = ()
    relations: Annotated[
        Sequence["EntityRelation | Mapping[str, str]"],
        Objects("How entities relate.", keys=Relation._fields, make=_relation),
    ] = ()
    session: Annotated[str | None, Text("Line of work; default the git branch.")] = None
    global_: Annotated[bool, Flag("It holds in every project.")] = False

    @property
    def citations(self) -> list[Citation]:
        return cast(list[Citation], self.evidence)

    @property
    def links(self) -> list[Link]:
        """Those of `related_to` and of `supersedes`."""
        return [*cast(list[Link], self.related_to), *(Link(target, "supersedes") for target in self.supersedes)]

    @property
    def entity_relations(self) -> list[Relation]:
        """`relations`, in the one form that the check leaves them in."""
        return cast(list[Relation], self.relations)


class RememberRequest(Request):
    """Recall decisions, lessons and warnings, each checked against today's code."""

    guidance = (
        "Call it before planning and saving. [CONFIRMED] came from the user. Do not rely on a CHANGED or STALE note "
        "until you have read its code. For a time, use the date bounds."
    )

    query: Annotated[
        Sequence[str],
        Texts(
            f"Up to {limits.RECALL_QUERIES} phrasings, or a note's id. None lists the newest.",
            most=limits.RECALL_QUERIES,
            limit=limits.QUERY_CHARACTERS,
            commas=False,
        ),
    ] = ()
    _: KW_ONLY
    limit: Annotated[int, Count(f"Default 5, at most {limits.RESULTS}.", highest=limits.RESULTS)] = 5
    scope: Annotated[
        str | None,
        Choice("Default workspace; global searches every project.", choices=("session", "workspace", "global")),
    ] = None
    session: Annotated[str | None, Text("Default the git branch.")] = None
    mode: Annotated[str | None, Choice("local and accurate add a slower reranker.", choices=RECALL_MODES)] = None
    recency_bias: Annotated[float, Fraction("0 to 1: prefer recent notes.")] = 0.0
    created_after: Annotated[str | None, Text("ISO date or time, inclusive.", aliases=("date_from",))] = None
    created_before: Annotated[str | None, Text("Likewise.", aliases=("date_to",))] = None
    author: Annotated[str | None, Text("Part of the name.")] = None
    sources: Annotated[
        str, Choice("Default records; messages are captured.", choices=("records", "messages", "all"))
    ] = "records"
    memory_types: Annotated[Sequence[str], _OF_TYPES] = ()
    tags: Annotated[Sequence[str], _WITH_TAGS] = ()
    related_files: Annotated[Sequence[str], Texts("Only about these paths or globs.")] = ()
    offset: Annotated[int, OFFSET] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.scope:
            self.scope = "session" if self.session else "workspace"


class SummarizeRequest(Request):
    """Search the notes: a summary in their own sentences, then the best ten."""

    guidance = "Call it before planning. Re-read the code behind a CHANGED or STALE note before relying on it."

    query: Annotated[str, Text("A question, some words, or a note's id.", limits.QUERY_CHARACTERS)]


class ShowRequest(Request):
    """Print one note in full."""

    memory_id: Annotated[str, Parameter("The id that `remember` and `recent` print.")]


class EditRequest(Request):
    """Change a note, or bind it anew. Each flag replaces that field; the earlier text is kept."""

    memory_id: Annotated[str, Parameter("The note to change.")]
    _: KW_ONLY
    content: Annotated[str | None, CONTENT.but(help="The new text.")] = None
    title: Annotated[str | None, Text("The new title.")] = None
    memory_type: Annotated[str | None, MEMORY_TYPE.but(help="The new type.")] = None
    importance: Annotated[float | None, Fraction("0 to 1.")] = None
    source: Annotated[str | None, Choice("user_confirmed is for what the user said.", choices=SOURCES)] = None
    tags: Annotated[Sequence[str] | None, Texts("The new tags.")] = None
    related_files: Annotated[Sequence[str] | None, Texts("The files that it is about.")] = None
    anchors: Annotated[Sequence[str] | None, _ANCHORS] = None
    evidence: Annotated[_Evidence | None, _EVIDENCE] = None
    triggers: Annotated[_GivenTriggers | None, _TRIGGERS] = None

    @property
    def citations(self) -> list[Citation]:
        return cast(list[Citation], self.evidence or [])

    @property
    def changes(self) -> list[str]:
        """The names of the fields to replace."""
        return [name for name, value in vars(self).items() if name != "memory_id" and value is not None]


class ForgetRequest(Request):
    """Delete a note for good. Without confirm, only show what would go."""

    guidance = "Forget what is wrong; supersede what is merely old."

    memory_id: Annotated[str | None, Parameter("The note to delete.")] = None
    _: KW_ONLY
    query: Annotated[str | None, Text("Or: the notes that match this closely.", limits.QUERY_CHARACTERS)] = None
    memory_types: Annotated[Sequence[str], _OF_TYPES] = ()
    tags: Annotated[Sequence[str], _WITH_TAGS] = ()
    global_: Annotated[bool, Flag("Match global notes instead.")] = False
    confirm: Annotated[bool, Flag("Really delete.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.memory_id) == bool(self.query):
            raise InputError("Give either memory_id or query.")


class VerifyRequest(Request):
    """Check notes against the code as it is now."""

    guidance = "Confirm the flagged notes that hold, and supersede the others."

    memory_ids: Annotated[Sequence[str], Texts("None checks the whole project.", most=limits.VERIFY_IDS)] = ()
    _: KW_ONLY
    confirm: Annotated[bool, Flag("With ids: these still hold.")] = False
    evidence: Annotated[_Evidence, _EVIDENCE.but(help="With one id and confirm: bind it anew.")] = ()
    anchors: Annotated[Sequence[str], Texts("Likewise.")] = ()
    since: Annotated[
        str | None, Text("Only notes whose code was touched since HEAD left this branch, tag or commit.", reach="cli")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.evidence or self.anchors) and not (self.confirm and len(self.memory_ids) == 1):
            raise InputError("evidence and anchors bind one note anew. Give them with just its id, and with confirm.")
        if self.confirm and not self.memory_ids:
            raise InputError(
                "confirm needs memory_ids: re-read the code behind each note, then name those that still hold."
            )


class ShareRequest(Request):
    """Copy memories into the repository, for you to commit."""

    memory_ids: Annotated[
        Sequence[str],
        Texts(
            "Those that `remember` and `recent` print. The copies go to .codemoor/memories/.",
            if_empty="Name the memories to share. Take their ids from a reply of remember.",
        ),
    ]


class PurgeRequest(Request):
    """Delete the captured messages of all projects. Notes are not touched."""

    _: KW_ONLY
    older_than: Annotated[int, Integer("Keep the newer ones.", placeholder="DAYS")] = 0


class ExportRequest(Request):
    """Write everything that you stored, of all projects, to one file."""

    file: Annotated[str | os.PathLike[str], Parameter("The file to write. It is overwritten only if it is an export.")]


class RestoreRequest(Request):
    """Check an export, then merge it into the store.

    A note that differs keeps both texts. Servers may keep running.
    """

    file: Annotated[str | os.PathLike[str], Parameter("What `export` wrote.")]
    _: KW_ONLY
    dry_run: Annotated[bool, Flag("Check the file and show what would change.")] = False
    replace: Annotated[bool, Flag("Make the store equal to the export, in all projects, deleting the rest.")] = False
