"""A memory as a reply shows it: judged against this checkout, now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from codemoor.anchors.explaining import explained
from codemoor.anchors.judge import Judge, Verdict, overall_status
from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.records import REPOSITORY, Anchor, AnchorState, Stamp, Status
from codemoor.anchors.resolve import resolve_quietly
from codemoor.anchors.stamping import Stamper
from codemoor.codemap.index import CodeIndex
from codemoor.errors import InputError
from codemoor.memory.conflicts import shown_links
from codemoor.memory.derived import binds_from_text, has_new_text, marked
from codemoor.memory.edit_conflicts import conflict_warning
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore

_CONSOLIDATED = 0.2


@dataclass(frozen=True)
class MemoryLink:
    target_id: str
    relationship_type: str


@dataclass(frozen=True)
class EntityRelation:
    from_entity: str
    relation_type: str
    to_entity: str


@dataclass(frozen=True)
class Memory:
    id: str
    title: str
    content: str
    memory_type: str
    source: str
    importance: float
    tags: list[str]
    author: str
    created_at: datetime
    state: Literal["current", "superseded", "consolidated"]
    status: Status
    anchors: list[AnchorState]
    scope: Literal["workspace", "global", "other"]
    """`other` is another project, which only a search of the global scope reaches."""
    session: str
    origin: str
    """`memorize`; for a captured message, `capture:user` or `capture:agent`; for a proposal, its source."""
    related_files: list[str]
    links: list[MemoryLink]
    superseded_by: list[str]
    consolidated_into: list[str]
    workspace: str | None
    """The name of the project that it belongs to; None for a global note."""
    rationale: str | None
    cause: str | None
    fix: str | None
    entities: list[str]
    relations: list[EntityRelation]
    shared: bool = False
    """It comes from a file in the repository, so its text, author and source are that file's claims."""


class Viewer:
    """Serves one reply. It looks at the code only when a note has anchors, and then once."""

    def __init__(self, store: NoteStore, index: CodeIndex, judge: Judge) -> None:
        self.store = store
        self.index = index
        self.judge = judge
        self.stamper = Stamper(judge.versions)
        self._looked = False
        self._obstacle: str | None = None
        self._late: dict[Note, Note] = {}

    def obstacle(self) -> str | None:
        """Brings the index up to date; says why, when that cannot be done."""
        if not self._looked:
            self._looked = True
            try:
                self.index.refresh()
                self.judge.versions.history.refresh()
            except InputError as error:
                self._obstacle = str(error)
        return self._obstacle

    def verdicts(self, note: Note) -> list[Verdict]:
        if note.anchors and self.store.is_foreign(note):
            return [
                Verdict(AnchorState(one.ref, "unknown", reason="its checkout is elsewhere")) for one in note.anchors
            ]
        return [self._verdict(anchor) for anchor in self.bound_anchors(note)]

    def status(self, note: Note) -> Status:
        return overall_status(self.bound_anchors(note), [verdict.state for verdict in self.verdicts(note)])

    def importance(self, note: Note) -> float:
        return round(note.importance * _CONSOLIDATED, 4) if self.store.parents(note) else note.importance

    def with_implied_anchors(self, note: Note) -> Note:
        """The note, also bound to what its text and files name. The anchors that it has keep their stamps."""
        if self.store.is_global(note) or not binds_from_text(note):
            return marked(note)
        if self.obstacle():
            return note
        implied = self.stamper.implied(note.anchors, note.related_files, mentioned_names(note.text))
        if implied and note.id in self.store.entries:
            # The code behind an older anchor may have moved to just that name.
            held = {self.judge.judge(anchor).state.symbol for anchor in note.anchors}
            implied = [anchor for anchor in implied if anchor.ref not in held]
        return marked(note._replace(anchors=(*note.anchors, *implied)), implied)

    def bound_anchors(self, note: Note) -> tuple[Anchor, ...]:
        return self.bound(note).anchors

    def bound(self, note: Note) -> Note:
        """With a stamp on each anchor that has come to match one symbol, and with those of a text edited by hand.

        A recall writes no memory file, so the cache keeps such a stamp until `verify` stores it.
        """
        if note.anchors and self.store.is_global(note):
            return note._replace(anchors=())
        is_complete = all(anchor.stamps or anchor.ref == REPOSITORY for anchor in note.anchors)
        if (is_complete and not has_new_text(note)) or self.store.is_foreign(note) or self.obstacle():
            return note
        if note not in self._late:
            self._late[note] = self._bind_late(note)
        return self._late[note]

    def _bind_late(self, note: Note) -> Note:
        # A shared file may have the id of a note in another project.
        space = f"late stamps:{self.index.checkout.root.as_uri()}" if self.store.is_shared(note.id) else "late stamps"
        known = self.store.cache.get(space, note.id) or {}
        stamped = {anchor.ref for anchor in note.anchors if anchor.stamps} | {REPOSITORY}
        if has_new_text(note):
            note = self.with_implied_anchors(note)
        stamps = {}
        for anchor in note.anchors:
            if anchor.ref not in stamped and (stamp := known.get(anchor.ref) or self._first_stamp(anchor, note)):
                stamps[anchor.ref] = stamp
        if stamps != known:
            self.store.cache.put(space, {note.id: stamps})
        anchors = (Anchor(one.ref, (stamps[one.ref],)) if one.ref in stamps else one for one in note.anchors)
        return note._replace(anchors=tuple(anchors))

    def _first_stamp(self, anchor: Anchor, note: Note) -> Stamp | None:
        if anchor.stamps:
            return anchor.stamps[0]
        return self.stamper.stamp(resolve_quietly(self.index, anchor.ref, note.related_files))

    def view(self, note: Note, explain: bool = True) -> Memory:
        """Explaining asks git for diffs and commits. History raises no alarm, so it is never explained."""
        if warning := conflict_warning(note):
            self.store.notices.warn(warning)
        successors = self.store.successors(note)
        parents, workspace = self.store.parents(note), self.store.workspace_of(note)
        explain = explain and not (successors or parents)
        states = [explained(verdict, self.judge) if explain else verdict.state for verdict in self.verdicts(note)]
        return Memory(
            id=note.id,
            title=note.title,
            content=note.content,
            memory_type=note.memory_type,
            source=note.source,
            importance=self.importance(note),
            tags=list(note.tags),
            author=note.author,
            created_at=note.created_at,
            state="superseded" if successors else "consolidated" if parents else "current",
            status=overall_status(self.bound_anchors(note), states),
            anchors=states,
            scope="global" if workspace is None else "other" if self.store.is_foreign(note) else "workspace",
            session=note.session,
            origin=note.origin,
            related_files=list(note.related_files),
            links=[MemoryLink(*link) for link in shown_links(note, self.store)],
            superseded_by=[successor.id for successor in successors],
            consolidated_into=parents,
            workspace=workspace.name if workspace else None,
            rationale=note.rationale or None,
            cause=note.cause or None,
            fix=note.fix or None,
            entities=list(note.entities),
            relations=[EntityRelation(*relation) for relation in note.relations],
            shared=self.store.is_shared(note.id),
        )

    def _verdict(self, anchor: Anchor) -> Verdict:
        if anchor.ref != REPOSITORY and (obstacle := self.obstacle()):
            return Verdict(AnchorState(anchor.ref, "unknown", reason=obstacle))
        return self.judge.judge(anchor)
