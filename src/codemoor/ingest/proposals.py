"""Makes proposals from threads and files, and carries out what a person decides on them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.names import symbols_called
from codemoor.core import inputs, limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.ingest.files import read_files
from codemoor.ingest.names import Paths, as_path, written_as_code
from codemoor.ingest.outdated import (
    as_written,
    dead_references,
    missing_code,
    refuted_sentences,
    refuting,
    without_past,
)
from codemoor.ingest.prose import page_of, source_folder, source_path
from codemoor.ingest.records import Finding, Ingested, Passage, Proposals
from codemoor.ingest.requests import IngestRequest, ProposalsRequest
from codemoor.ingest.store import ProposalStore, opened_proposals
from codemoor.notes.context import Context
from codemoor.notes.derived import ANCHORS_GIVEN, with_tags
from codemoor.notes.edit import editor
from codemoor.notes.model import Link, Note, Trigger, headed_title, title_heading, whole_id
from codemoor.notes.requests import EditRequest, MemorizeRequest
from codemoor.notes.save import prepare
from codemoor.notes.status import Memory, as_memory, seem_to_conflict, status_of
from codemoor.notes.wording import content_words, repeat_key
from codemoor.retrieval.words import STOP_WORDS

_PLACE = re.compile(r"(file:.*):(\d{1,9})|([^#]*).*", re.DOTALL)
_COMPARED_NOTES = 20


def ingest(context: Context, request: IngestRequest) -> Ingested:
    from codemoor.ingest.github_threads import names_a_thread, thread_findings  # With the HTTP client.

    context = context.refreshed()
    store = context.store
    findings, pages, left_out = read_files([one for one in request.sources if not names_a_thread(one)], context)
    for source in filter(names_a_thread, request.sources):
        findings += thread_findings(source, store.identity, context.config, context.notices)
    offered = _keyed(findings)
    with opened_proposals(store) as proposals:
        new = [_unknown_part(*offer, proposals) for offer in offered]
        waiting = list(proposals.waiting.values())
    # Binding may have to index the project, which takes too long to do under the lock.
    notes = []
    for done, (finding, keys) in enumerate(new, start=1):
        if keys:
            notes.append((keys, _bound_note(finding, context)))
        context.notices.progress("Binding", done, len(new))
    refuted = refuted_sentences([*pages, *(page_of(note) for _, note in notes if not source_path(note))], context)
    bound = as_written([note for _, note in notes], refuted, context)
    # One that waits may have been proposed from a shallow clone, or by an earlier release.
    waiting = [note for note in waiting if refuting(note, refuted) and status_of(context, note) == "active"]
    renewed = dict(zip(waiting, as_written(waiting, refuted, context), strict=True))
    added = []
    with opened_proposals(store) as proposals:
        for note in filter(renewed.__contains__, list(proposals.waiting.values())):
            proposals.update(note.id, lambda stored: renewed.get(stored, stored))
        for (keys, _), note in zip(notes, bound, strict=True):
            if unknown := [key for key in keys if not proposals.knows(key)]:
                added.append(proposals.add(unknown, note))
    refuted = [one for one in refuted if one.sentence.path]
    return Ingested(
        proposals=_as_memories(added, context),
        known=len(offered) - len(added),
        dead_references=dead_references(refuted),
        outdated=[one.reported() for one in refuted],
        left_out=left_out,
        warnings=context.notices.take(),
    )


def decide(context: Context, request: ProposalsRequest) -> Proposals:
    action = request.action
    context = context.refreshed()
    if action in ("edit", "accept"):
        context.index_problem()  # Indexes before the lock is taken.
    accepted, rejected = [], []
    with opened_proposals(context.store) as proposals:
        chosen = named(proposals, request.ids) if request.ids else in_order(proposals)
        if action == "edit":
            chosen = [edit(chosen[0], request.as_edit(), proposals, context)]
        elif action == "accept":
            accepted = accept(chosen, proposals, context)
        elif action == "reject":
            rejected = [note.id for note in chosen]
            for note_id in rejected:
                proposals.mark(note_id, "rejected")
        shown = chosen if action in ("list", "edit") else in_order(proposals)
    missing = missing_code(shown, context) if action in ("list", "edit") else {}
    return Proposals(
        _as_memories(shown, context), _as_memories(accepted, context), rejected, context.notices.take(), missing
    )


def _as_memories(notes: list[Note], context: Context) -> list[Memory]:
    return [as_memory(context, note, explain=done < limits.EXPLAINED_NOTES) for done, note in enumerate(notes)]


def in_order(proposals: ProposalStore) -> list[Note]:
    """The waiting proposals by source, each source's in the order in which they were written."""

    def place(note: Note) -> tuple[object, ...]:
        match = _PLACE.fullmatch(note.origin)
        assert match
        return match[1] or match[3], int(match[2] or 0), note.created_at, note.updated_at

    return sorted(proposals.waiting.values(), key=place)


def named(proposals: ProposalStore, ids: Sequence[str]) -> list[Note]:
    ids = list(dict.fromkeys(whole_id(one, proposals.waiting) for one in ids))
    if unknown := [one for one in ids if one not in proposals.waiting]:
        raise InputError(
            f"No waiting proposal has the id {shorten(', '.join(unknown), 100)!r}, so nothing was changed. "
            "It may be accepted or rejected already: `codemoor proposals` lists those that wait."
        )
    return [proposals.waiting[one] for one in ids]


def edit(note: Note, change: EditRequest, proposals: ProposalStore, context: Context) -> Note:
    changed = editor(note, change, context)
    if change.content is None or ANCHORS_GIVEN in note.derived or context.index_problem():
        return proposals.update(note.id, changed)
    paths = _paths_in(change.content)

    def reworded(stored: Note) -> Note:
        after = changed(_with_files(without_past(stored, context), paths, Paths(context.index)))
        page = page_of(after)._replace(saved_at=datetime.now(UTC))
        return as_written([after], refuted_sentences([page], context), context)[0]

    return proposals.update(note.id, reworded)


def accept(chosen: list[Note], proposals: ProposalStore, context: Context) -> list[Note]:
    """Saves the proposals, and only then marks them. Returns the new notes, or the stored ones that they repeat."""
    store = context.store
    by_words: dict[str, list[Note]] = {}
    for entry in store.entries.values():
        if not (entry.is_shared or store.is_history(entry.note)):
            by_words.setdefault(repeat_key(entry.note.content), []).append(entry.note)
    kept: dict[str, Note] = {}
    for note in chosen:
        alike = by_words.setdefault(repeat_key(note.content), [])
        same = next((other for other in alike if _has_same_subject(note, other)), None)
        if same:
            store.notices.warn(f"{note.id} says the same as {same.id}, so it was not saved again.")
        else:
            same = with_tags(note)
            alike.append(same)
        kept[same.id] = same
    new = _with_conflicts([note for note in kept.values() if not store.own_copy(note.id)], context)
    store.add_all(new, is_global=False)
    kept |= {note.id: note for note in new}
    for note in chosen:
        proposals.mark(note.id, "accepted")
    return list(kept.values())


def _paths_in(text: str) -> list[str]:
    return [posixpath.normpath(path[0]) for path in map(as_path, written_as_code(text)) if path]


def _with_files(note: Note, named: list[str], paths: Paths) -> Note:
    """A proposal's files are those that its text names, so they follow the text too."""
    meant = (paths.meant_by(path, source_folder(note)) for path in named)
    files = [found[0] for found in meant if len(found) == 1]
    # By its ending, since the file may be gone.
    endings = tuple(f"/{path.rpartition('../')[2]}" for path in _paths_in(note.content) if path not in named)
    dropped = {file for file in note.related_files if f"/{file}".endswith(endings) and file not in files}
    return note._replace(
        related_files=tuple(file for file in dict.fromkeys((*note.related_files, *files)) if file not in dropped),
        anchors=tuple(anchor for anchor in note.anchors if anchor.ref not in dropped),
    )


def _with_conflicts(new: list[Note], context: Context) -> list[Note]:
    """Each is linked to the current notes, and the new ones before it, that it may contradict."""
    store = context.store
    notes = [*(entry.note for entry in store.entries.values() if not store.is_history(entry.note)), *new]
    first_new = len(notes) - len(new)
    holders: dict[str, list[int]] = {}
    for position, note in enumerate(notes):
        words = set(content_words(note.content)) - STOP_WORDS
        if position >= first_new:
            nearest = Counter(at for word in sorted(words) for at in holders.get(word, ())).most_common(_COMPARED_NOTES)
            rivals = [notes[at].id for at, _ in nearest if seem_to_conflict(note, notes[at], context)]
            notes[position] = note._replace(links=(*note.links, *(Link(rival, "conflicts") for rival in rivals)))
            if rivals:
                store.notices.warn(f"{note.id} may conflict with {', '.join(rivals)}. Read both.")
        for word in words:
            holders.setdefault(word, []).append(position)
    return notes[first_new:]


def _has_same_subject(note: Note, other: Note) -> bool:
    """Under "Go" and under "Makefiles", "Indent with tabs" is two rules. So it is for two globs."""
    headings = {title_heading(one.title, one.content) for one in (note, other)}
    return len(headings - {None, ""}) < 2 and set(note.triggers) <= set(other.triggers)


def _keyed(findings: Iterable[Finding]) -> list[tuple[Finding, dict[str, Passage]]]:
    """Each with its passages, keyed by their words alone. The same words get a second key under another
    heading, or for other files.
    """
    offered = []
    headings: dict[tuple[str, str], list[str]] = {}
    globs: dict[str, tuple[str, ...]] = {}
    seen: set[str] = set()
    for finding in findings:
        keyed = {}
        for passage in finding.passages or [Passage(finding.content, finding.title or "", 0)]:
            if words := " ".join(mask(passage.text).split()):
                under = headings.setdefault((finding.source_key, words), [])
                under += [] if passage.heading in under else [passage.heading]
                key = f"{under.index(passage.heading) + 1}\n{words}"
                if finding.globs and set(globs.setdefault(words, finding.globs)) != set(finding.globs):
                    key += f"\n{','.join(finding.globs)}"
                keyed[key] = passage
        if not seen.issuperset(keyed):
            offered.append((finding, keyed))
            seen.update(keyed)
    return offered


def _unknown_part(finding: Finding, keyed: dict[str, Passage], proposals: ProposalStore) -> tuple[Finding, list[str]]:
    """The finding without the passages that were proposed before, and the keys of the rest."""
    keys = [key for key in keyed if not proposals.knows(key)]
    if len(keys) in (0, len(keyed)):
        return finding, keys
    passages = [keyed[key] for key in keys]
    content = passages[0].text
    for before, passage in pairwise(passages):
        lead, is_led, item = passage.text.partition("\n- ")
        content += f"\n- {item}" if is_led and before.text.startswith(lead + is_led) else f"\n\n{passage.text}"
    title = headed_title(passages[0].heading, mask(content))
    origin = f"{finding.origin.rpartition(':')[0]}:{passages[0].line}"
    return finding._replace(content=content, title=title, origin=origin), keys


def _bound_note(finding: Finding, context: Context) -> Note:
    draft = MemorizeRequest(
        content=finding.content,
        title=finding.title and shorten(mask(finding.title), limits.FIELD_CHARACTERS),
        memory_type=finding.memory_type,
        related_files=[str(context.index.checkout.root / path) for path in _likeliest_files(finding, context)],
        triggers=[Trigger(path=glob) for glob in finding.globs[: limits.LIST_ITEMS]],
    )
    note = prepare(draft, context)
    return note._replace(
        anchors=note.anchors[: limits.AUTOMATIC_ANCHORS],
        origin=mask(inputs.text("origin", finding.origin, limits.NOTE_CHARACTERS)),
        author=mask(inputs.text("author", finding.author)) or note.author,
        created_at=finding.written_at or note.created_at,
    )


def _likeliest_files(finding: Finding, context: Context) -> list[str]:
    """The finding's files that exist here. Those that hold a symbol which the text names come first."""
    if not finding.files or context.index_problem():
        return []
    files = dict.fromkeys(path for path in finding.files if path and context.index.listing.has(path))
    names = mentioned_names(finding.content)[: limits.LIST_ITEMS]
    holding = {one.path for name in names for one in symbols_called(context.index, name, files)}
    return sorted(files, key=lambda path: path not in holding)[: limits.AUTOMATIC_ANCHORS]
