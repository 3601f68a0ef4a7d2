"""Judges each sentence as a note that was saved in the commit that wrote it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from codemoor.anchors.explain import attribution, explained
from codemoor.anchors.key_names import keys_called
from codemoor.anchors.kinds.lines import parse_lines
from codemoor.anchors.mentions import mentioned_names, mentioned_paths, mentions_code
from codemoor.anchors.names import symbols_called
from codemoor.anchors.records import Anchor, AnchorState, Stamp, Verdict, local_name
from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.evidence.assess import assess
from codemoor.evidence.infer import infer
from codemoor.evidence.records import Claim, Finding, Lines
from codemoor.evidence.report import reported_states
from codemoor.ingest.binding import Binder
from codemoor.ingest.blame import Blame, words_of
from codemoor.ingest.names import LostName, Paths, lost_names, written_as_code
from codemoor.ingest.past import versions_at
from codemoor.ingest.prose import Page, Sentence, page_of, sentences_of, source_folder, source_path
from codemoor.ingest.records import DeadReference, OutdatedSentence
from codemoor.ingest.values import other_number, stated_tools, stated_values, states_number, values_in
from codemoor.notes.citations import inferred
from codemoor.notes.context import Context
from codemoor.notes.derived import ANCHORS_GIVEN, marked, with_inferred_evidence
from codemoor.notes.model import Note
from codemoor.notes.status import judge_note
from codemoor.repo.checkout import is_on_disk
from codemoor.repo.git import git
from codemoor.repo.history import Revision

# Its names show a pattern, whether or not some code has them.
_ABOUT_NAMING = re.compile(r"\bnaming\b", re.IGNORECASE)


class Refuted(NamedTuple):
    sentence: Sentence
    words: str
    commit: str | None
    anchors: list[Anchor]
    evidence: list[Anchor]
    """Like the anchors, just what the code has since left behind."""
    states: list[AnchorState]
    gone: list[str]
    """Its names that mean nothing today, as it writes them."""

    def reported(self) -> OutdatedSentence:
        sentence, commit = self.sentence, self.commit and self.commit[:12]
        return OutdatedSentence(sentence.path, sentence.line, shorten(mask(sentence.text), 300), commit, self.states)


def refuted_sentences(pages: Sequence[Page], context: Context) -> list[Refuted]:
    by_commit = _by_commit(pages, context) if pages and not context.index_problem() else {}
    if not by_commit:
        return []
    checker = _Checker([sentence for sentences in by_commit.values() for sentence in sentences], context)
    found: list[Refuted] = []
    for done, (commit, sentences) in enumerate(by_commit.items(), start=1):
        then = checker.binder_at(commit, [sentence.text for sentence in sentences])
        found += filter(None, (checker.refuted(sentence, commit, then) for sentence in sentences))
        context.notices.progress("Checking against history", done, len(by_commit))
    return sorted(found, key=lambda one: (one.sentence.path, one.sentence.line))


def dead_references(refuted: Iterable[Refuted]) -> list[DeadReference]:
    found = []
    for sentence, name in ((one.sentence, name) for one in refuted for name in one.gone):
        above = sentence.source.count("\n", 0, max(sentence.source.find(name), 0))
        text = shorten(mask(sentence.source.split("\n")[above]), 300)
        found.append(DeadReference(sentence.path, sentence.line + above, name, text))
    return found


def missing_code(proposals: Sequence[Note], context: Context) -> dict[str, list[str]]:
    """For each proposal that has any, by id: the names in it whose code no longer exists."""
    if not proposals or context.index_problem():
        return {}
    paths, missing = Paths(context.index), {}
    for note in proposals:
        names = (_gone_name(one, note.text, source_folder(note), paths, context) for one in judge_note(context, note))
        if gone := list(dict.fromkeys(filter(None, names))):
            missing[note.id] = gone
    return missing


def as_written(notes: Sequence[Note], refuted: Sequence[Refuted], context: Context) -> list[Note]:
    """The proposals, with each false sentence bound to the code as it was when that was written."""
    if not notes or context.index_problem():
        return list(notes)
    now, bound = Binder(context.judge.versions), []
    for note in notes:
        is_free = note.memory_type != "user_preference" and ANCHORS_GIVEN not in note.derived
        bound.append(_rebound(note, refuting(note, refuted), now, context) if is_free else note)
    return bound


def refuting(note: Note, refuted: Sequence[Refuted]) -> list[Refuted]:
    """Those that are sentences of the proposal."""
    path, words = source_path(note), words_of(note.text)
    return [one for one in refuted if one.sentence.path == path and one.words in words]


def without_past(note: Note, context: Context) -> Note:
    """Without the anchors whose code has changed, so that a new text is bound to the code of today."""
    outdated = {one.state.ref for one in judge_note(context, note) if one.stamp and one.state.status != "active"}
    return note._replace(anchors=tuple(anchor for anchor in note.anchors if anchor.ref not in outdated))


def _rebound(note: Note, refuted: list[Refuted], now: Binder, context: Context) -> Note:
    sentences = [one for one in sentences_of(page_of(note)) if states_number(one.text)]
    lines = [line for one in sentences for found in now.values.versions(one) for line in found if line.agrees]
    then = {anchor.ref: anchor for one in refuted for anchor in one.anchors}
    files = list(note.related_files)
    strangers = [one for one in note.anchors if one.stamps and now.is_stranger(one.stamps[0], note.text, files)]
    if not (lines or then or strangers):
        return note
    held = {anchor.ref: anchor for anchor in (*note.anchors, *(now.path(line.path) for line in lines))}
    kept = [anchor for ref, anchor in held.items() if ref not in then and anchor not in strangers]
    kept = kept[: max(limits.AUTOMATIC_ANCHORS - len(then), 0)]
    evidence = [*inferred(note.text, kept, context), *map(now.lines, lines)]
    evidence += [anchor for one in refuted for anchor in one.evidence]
    note = marked(note._replace(anchors=(*then.values(), *kept)), then.values())
    return with_inferred_evidence(note, list({anchor.ref: anchor for anchor in evidence}.values()))


def _by_commit(pages: Sequence[Page], context: Context) -> dict[str | None, list[Sentence]]:
    """The sentences that can be checked. One that is not committed is at least as old as its file's last save."""
    history, root = context.judge.versions.history, context.index.checkout.root
    blame = Blame(history)

    @cache
    def commit_at(seconds: int) -> str | None:
        options = ("-1", "--first-parent", f"--min-age={seconds}")
        return (history.head.commit and git(root, "rev-list", *options, "HEAD", "--")) or None

    by_commit: dict[str | None, list[Sentence]] = {}
    for page in pages:
        is_inside = bool(page.path) and not os.path.isabs(page.path)
        for sentence in sentences_of(page):
            is_checkable = mentions_code(sentence.text) or states_number(sentence.text) or stated_tools(sentence)
            if is_checkable and not _ABOUT_NAMING.search(sentence.prose()):
                commit = blame.commit_of(page.path, sentence.text) if is_inside else None
                by_commit.setdefault(commit or commit_at(int(page.saved_at.timestamp())), []).append(sentence)
    if any(map(history.is_cut_off, filter(None, by_commit))):
        context.notices.warn(
            "This clone is shallow, so the code that older sentences were written for is not known. "
            "To check them fully, run `git fetch --unshallow` and ingest again."
        )
    return by_commit


class _Checker:
    def __init__(self, sentences: list[Sentence], context: Context) -> None:
        self._context = context
        self._now = Binder(context.judge.versions)
        self._lost = lost_names(sentences, context.index, self._now.paths)

    def binder_at(self, commit: str | None, texts: Iterable[str]) -> Binder:
        names = {name for text in texts for name in mentioned_names(text)}
        return Binder(versions_at(commit, self._context.index, names)) if commit else self._now

    def refuted(self, sentence: Sentence, commit: str | None, then: Binder) -> Refuted | None:
        judge, text = self._context.judge, mask(sentence.text)
        anchors = then.anchors(text, sentence.folder)
        gone = {one.ref: name for one in anchors if (name := self._gone_name(judge.judge(one), sentence))}
        removals = {}
        for lost in self._lost.get(sentence, ()):
            if lost.written not in gone.values():
                anchor = self._last_seen(lost, sentence)
                anchors = [*(one for one in anchors if one.ref != anchor.ref), anchor]
                gone[anchor.ref], removals[anchor.ref] = lost.written, lost.removal
        left = [one for one in anchors if one.ref in gone or _is_misplaced(judge.judge(one), text)]
        states = [self._explained(judge.judge(anchor), text, removals.get(anchor.ref)) for anchor in left]
        anchors = [anchor for anchor in anchors if anchor not in left]
        evidence, changes = self._changes(sentence, anchors, then)
        if not (left or evidence):
            return None
        paths = {anchor.stamps[0].path for anchor in evidence}
        holders = [anchor for anchor in anchors if anchor.stamps[0].path in paths]
        holders += map(then.path, sorted(paths - {anchor.stamps[0].path for anchor in holders}))
        return Refuted(
            sentence, words_of(text), commit, [*left, *holders], evidence, [*changes, *states], list(gone.values())
        )

    def _gone_name(self, verdict: Verdict, sentence: Sentence) -> str | None:
        return _gone_name(verdict, sentence.source, sentence.folder, self._now.paths, self._context)

    def _explained(self, verdict: Verdict, text: str, removal: Revision | None) -> AnchorState:
        """Following names no commit for a folder, or for a name that was no symbol."""
        judge, stamp = self._context.judge, verdict.stamp
        state = explained(verdict, judge, text)
        if state.commit or not stamp:
            return state
        if removal:
            return replace(state, uncommitted=False, **attribution(removal, stamp, None, judge.versions))
        if stamp.is_symbol:
            return replace(state, uncommitted=state.uncommitted and bool(stamp.blob))
        return state if state.uncommitted else self._with_commit(state, stamp, "--diff-filter=D")

    def _as_contradiction(self, state: AnchorState, stamp: Stamp) -> AnchorState:
        """No known commit had the stated value, so the one to name is that which wrote today's line."""
        state = replace(state, reason="it gives another value", commit=None, uncommitted=False)
        line = self._context.index.lines(stamp.path)[parse_lines(stamp.lines)[0] - 1].strip()
        return self._with_commit(state, stamp, f"-S{line}") if line else state

    def _with_commit(self, state: AnchorState, stamp: Stamp, condition: str) -> AnchorState:
        versions, options = self._context.judge.versions, ("-1", "--no-renames", "--no-textconv", "--format=%H %s")
        last = stamp.commit and git(
            versions.index.checkout.root, "log", *options, condition, "--", f":(literal){stamp.path}"
        )
        commit, _, subject = (last or "").partition(" ")
        revision = Revision(commit, subject, "", "") if commit and not versions.history.is_cut_off(commit) else None
        return replace(state, **attribution(revision, stamp, state.path, versions))

    def _last_seen(self, lost: LostName, sentence: Sentence) -> Anchor:
        then = self.binder_at(lost.last_commit, [f"`{lost.written}`"])
        anchors = then.meanings(lost.written, sentence.folder)
        gone = (anchor for anchor in anchors if self._gone_name(self._context.judge.judge(anchor), sentence))
        return next(gone, None) or self._now.absent(lost.written, sentence.path)

    def _changes(
        self, sentence: Sentence, anchors: list[Anchor], then: Binder
    ) -> tuple[list[Anchor], list[AnchorState]]:
        """The lines that no longer say what the sentence does, and what became of them."""
        judge, text = self._context.judge, mask(sentence.text)
        changed: list[Anchor] = []
        states: list[AnchorState] = []
        anchors = [anchor for anchor in anchors if judge.judge(anchor).state.path]
        for evidence, is_known in self._evidence(sentence, anchors, then):
            paths = {anchor.stamps[0].path for anchor in evidence}
            around = tuple(anchor for anchor in anchors if anchor.stamps[0].path in paths)
            assessment = assess(Claim(text, around, tuple(evidence)), judge.view, judge.judge)
            shown = {state.path for state in states}
            findings = [one for one in assessment.findings if one.path not in shown and one.before]
            if findings := [one for one in findings if is_known or self._has_lost_value(one, text)]:
                reported = reported_states(text, assessment._replace(findings=findings), judge)[1]
                for state, finding in zip(reported, findings, strict=False):
                    states.append(state if finding.stamp.blob else self._as_contradiction(state, finding.stamp))
                changed += [one for one in evidence if one.stamps[0].path in {found.stamp.path for found in findings}]
        return changed, states

    def _has_lost_value(self, finding: Finding, text: str) -> bool:
        """A page has hundreds of sentences, so changes that only may bear on one would bury those that do."""
        view, values = self._context.judge.view, stated_values(text)
        before = _cut((view.text_then(finding.stamp) or "").split("\n"), finding.before)
        after = _cut(view.lines(finding.path), finding.after) if finding.path else []
        return bool(values_in(before, values) - values_in(after, values))

    def _evidence(self, sentence: Sentence, anchors: list[Anchor], then: Binder) -> Iterator[tuple[list[Anchor], bool]]:
        """Lines that the sentence rests on, and whether it is known already that they give another value today."""
        now, judge, text = self._now, self._context.judge, mask(sentence.text)
        if sentence.is_fenced:
            return
        lines: list[Anchor] = []
        for before, today in zip(then.values.versions(sentence), now.values.versions(sentence), strict=True):
            if not any(line.agrees for line in today):
                lines += [then.lines(line) for line in before if line.agrees] or map(now.lines, today)
        for tool in stated_tools(sentence):
            if not now.values.scripts(tool):
                lines += map(then.lines, then.values.scripts(tool))
        if lines:
            yield lines, True
        # Under a heading that names a file, a sentence need not name it again.
        scope = anchors or (then.anchors(mask(sentence.lead), sentence.folder) if states_number(text) else [])
        if lines := self._inferred(text, scope):
            yield lines, False
        if then is not now and (lines := [then.lines(line) for line in then.values.settings(sentence)]):
            yield lines, False
        for state, stamp, _ in map(judge.judge, anchors):
            if stamp and state.symbol and state.path and state.start_line and state.start_line == state.end_line:
                code = judge.view.lines(state.path)[state.start_line - 1]
                if line := other_number(sentence, stamp._replace(path=state.path), state.start_line, code):
                    yield [now.lines(line)], True

    def _inferred(self, text: str, anchors: list[Anchor]) -> list[Anchor]:
        """In the files that have changed, the lines that had one of the sentence's values."""
        view, stamps = self._context.judge.view, [anchor.stamps[0] for anchor in anchors]
        values = {value for value in stated_values(text) if not any(stamp.id.endswith(value) for stamp in stamps)}
        changed = [stamp for stamp in stamps if values and stamp.blob and stamp.blob != view.blob(stamp.path)]
        texts = {stamp.path: (view.text_then(stamp) or "").split("\n") for stamp in changed}
        chosen = infer(text, [stamp for stamp in changed if values_in(texts[stamp.path], values)], view)
        places = ((anchor, anchor.stamps[0].path, parse_lines(anchor.stamps[0].lines)) for anchor in chosen)
        return [anchor for anchor, path, lines in places if values_in(_cut(texts.get(path, []), lines), values)]


def _cut(lines: list[str], wanted: Lines | None) -> list[str]:
    return lines[wanted[0] - 1 : wanted[1]] if wanted else []


def _gone_name(verdict: Verdict, text: str, folder: str, paths: Paths, context: Context) -> str | None:
    """How the text names code that is gone or renamed. None too when that name means other code today."""
    state, stamp, index = verdict.state, verdict.stamp, context.index
    if not stamp or not (state.status == "stale" or state.moved_from):
        return None
    if not stamp.is_symbol:
        written = _written_path(stamp, text)
        is_there = written is None or paths.meant_by(written, folder) or is_on_disk(index.checkout, stamp.path)
        return None if is_there else written
    name = stamp.bare_name.rpartition(".")[2]
    if local_name(state).endswith(name):
        return None
    written = next((one for one in written_as_code(text) if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", one)), name)
    plain = next(iter(mentioned_names(f"`{written}`")), name)
    return None if symbols_called(index, plain) or keys_called(index, plain, ()) else written


def _is_misplaced(verdict: Verdict, text: str) -> bool:
    """Whether a symbol has left the file in which the text says that it is."""
    state, stamp = verdict.state, verdict.stamp
    if not (stamp and stamp.is_symbol and state.path) or state.path == stamp.path:
        return False
    return bool(_written_path(stamp, text)) and not _written_path(stamp._replace(path=state.path), text)


def _written_path(stamp: Stamp, text: str) -> str | None:
    written = (one.path for one in mentioned_paths(text))
    return next((one for one in written if f"/{stamp.path}".endswith(f"/{one.rpartition('./')[2].strip('/')}")), None)
