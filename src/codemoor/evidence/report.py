"""Turns an assessment into what a reader needs to settle it: the lines before and after, and their commit."""

import re
from dataclasses import replace
from textwrap import dedent
from typing import Any, NamedTuple

from codemoor.anchors.blame import LineChange, blame
from codemoor.anchors.diffs import NoteWords, short_diff
from codemoor.anchors.explain import attribution, explained, unmerged_branch
from codemoor.anchors.judge import Judge
from codemoor.anchors.kinds.lines import FILE_GONE, parse_lines
from codemoor.anchors.records import AnchorState, Verdict, is_alarm
from codemoor.anchors.streams import stream_of
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask_literals, masked_lines
from codemoor.evidence.records import Assessment, Finding, Lines
from codemoor.retrieval.words import text_key
from codemoor.syntax.records import VALUE_KINDS, Symbol, symbol_id

_DIFF_LINES, _CHOSEN_LINES, _NEIGHBOURS = 5, 2, 3
_EXPLAINED_FINDINGS = 4


class _Passage(NamedTuple):
    """Some lines of one version of a file."""

    file: list[str]
    first: int = 1
    last: int = 0

    def lines(self, margin: int = 0) -> list[str]:
        return self.file[max(self.first - 1 - margin, 0) : self.last + margin]

    def masked(self, is_value: bool) -> list[str]:
        """A constant's name may not tell that it holds a secret."""
        shown = "\n".join(masked_lines(self.file, self.first - 1, self.last, strict=is_value))
        return dedent(mask_literals(shown) if is_value else shown).split("\n")

    def code(self, path: str, is_value: bool) -> list[str]:
        """Masked, and without the lines that hold nothing but comments or braces."""
        stream = stream_of(path, "\n".join(self.file))
        return [line for number, line in enumerate(self.masked(is_value), self.first) if stream.span((number, number))]


def reported_states(
    text: str, assessment: Assessment, judge: Judge | None
) -> tuple[list[AnchorState], list[AnchorState]]:
    """Those of the anchors, and those of the evidence. Without a judge, git is not asked for diffs and commits.

    An anchor's status is about its code. Among the evidence, only what bears on the note is changed or stale.
    """
    found: list[AnchorState] = []
    gone = {one.stamp.path for one in assessment.evidence if one.stamp and one.state.reason == FILE_GONE}
    # What a deleted file held is said once, by its weightiest finding.
    firsts = {one.stamp.path: one for one in reversed(assessment.findings) if not one.path}
    findings = [
        one for one in assessment.findings if one.path or one.stamp.path not in gone or one is firsts[one.stamp.path]
    ]
    for number, finding in enumerate(findings):
        is_explained = number < _EXPLAINED_FINDINGS or not (finding.before or finding.after)
        state = _of_finding(finding, text, assessment, judge if is_explained else None)
        # A field and the line that declares it make two findings of one change.
        if not (state.start_line and _lines_of(state) in map(_lines_of, found)):
            found.append(state)
    anchors = [_of_anchor(verdict, text, assessment, found, judge) for verdict in assessment.anchors]
    found = [_with_move(one, anchors) for one in found]
    in_doubt = {finding.stamp for finding in assessment.findings}
    holding = [
        _of_holding(verdict, text, judge)
        for verdict in assessment.evidence
        if verdict.stamp not in in_doubt and verdict.state.status != "stale"
    ]
    return anchors, found + holding


def _lines_of(state: AnchorState) -> tuple[str | None, int | None, int | None]:
    return state.path, state.start_line, state.end_line


def _of_anchor(
    verdict: Verdict, text: str, assessment: Assessment, found: list[AnchorState], judge: Judge | None
) -> AnchorState:
    state = verdict.state
    if judge is None:
        return state
    if state.status != "changed":
        return explained(verdict, judge, text)
    inside = [one for one in found if _overlap(one, state)]
    if not inside and (found or not is_alarm(assessment.status)):
        return state
    state = explained(verdict, judge, text)
    return replace(state, commit=inside[0].commit) if inside and inside[0].commit and not state.branch else state


def _with_move(found: AnchorState, anchors: list[AnchorState]) -> AnchorState:
    """The note knows a symbol that was renamed by its old name."""
    moved = (one.moved_from for one in anchors if one.symbol and one.symbol == found.symbol and one.moved_from)
    return replace(found, moved_from=next(moved, found.moved_from))


def _overlap(one: AnchorState, other: AnchorState) -> bool:
    if one.path != other.path or not (one.start_line and one.end_line and other.start_line and other.end_line):
        return one.path in (None, other.path)
    return one.start_line <= other.end_line and other.start_line <= one.end_line


def _of_holding(verdict: Verdict, text: str, judge: Judge | None) -> AnchorState:
    """The lines are quoted, so that whoever saves the note sees whether they are the right ones."""
    state = verdict.state
    if state.status == "changed":
        state = replace(state, status="active", reason=None)
    if not (judge and state.path and state.start_line and state.end_line):
        return state
    lines = state.start_line, state.end_line
    shown = _Passage(judge.view.lines(state.path), *lines).masked(_is_value(_symbol_at(state.path, lines, judge)))
    return replace(state, diff=_quoted(shown, NoteWords(text), _CHOSEN_LINES))


def _of_finding(finding: Finding, text: str, assessment: Assessment, judge: Judge | None) -> AnchorState:
    stamp, path = finding.stamp, finding.path
    whole = next((one for one in assessment.anchors if one.stamp == stamp and is_alarm(one.state.status)), None)
    if whole and not (finding.before or finding.after):
        now = whole.state
        if not (stamp.lines and now.start_line and now.end_line):
            return explained(whole, judge, text) if judge else now
        path = now.path
        finding = finding._replace(before=parse_lines(stamp.lines), path=path, after=(now.start_line, now.end_line))
    start, end = finding.after or (None, None)
    state = AnchorState(
        ref=f"{stamp.path}:{stamp.lines}" if stamp.lines else stamp.id,
        status="changed" if path else "stale",
        path=path,
        start_line=start,
        end_line=end,
        reason=finding.reason,
        moved_from=stamp.path if finding.before and path not in (None, stamp.path) else None,
    )
    if judge is None:
        return state
    symbol = _symbol_at(path, finding.after, judge) if path and finding.after else None
    versions = judge.versions
    branch, blob = unmerged_branch(stamp, versions), versions.working_tree.get(path or stamp.path)
    key = text_key(repr((finding, text, blob, versions.history.head, branch, cache_version())))
    details = versions.index.cache.get("explanations", key)
    if details is None:
        details = _details(finding, NoteWords(text), symbol, branch, judge)
        versions.index.cache.put("explanations", {key: details})
    if path and not finding.after:
        symbol = next((one for one in versions.index.symbols(path) if one.local_id == finding.within), None)
    return replace(state, symbol=symbol_id(path, symbol) if path and symbol else None, **details)


def _details(
    finding: Finding, words: NoteWords, symbol: Symbol | None, branch: str | None, judge: Judge
) -> dict[str, Any]:
    stamp, path = finding.stamp, finding.path
    then = judge.view.text_then(stamp)
    old = _Passage(then.split("\n"), *finding.before) if then and finding.before else _Passage([])
    new = _Passage(judge.view.lines(path), *finding.after) if path and finding.after else _Passage([])
    if then and not finding.before:
        old = _grown_from(stamp.path, then, new, symbol)
    # Of lines that are gone, it is not known whether they were a constant's.
    is_value = _is_value(symbol) or stamp.kind in VALUE_KINDS or not finding.after
    if finding.before and then is None:
        diff = _quoted(new.masked(is_value), words, _DIFF_LINES)
    else:
        diff = short_diff(old.code(stamp.path, is_value), new.code(path or "", is_value), words, _DIFF_LINES)
        diff = diff or short_diff(old.masked(is_value), new.masked(is_value), words, _DIFF_LINES)
    change = LineChange(old.lines(), new.lines(), words, old.lines(_NEIGHBOURS) + new.lines(_NEIGHBOURS))
    revision = blame(change, stamp, path, judge.versions)
    if branch and not revision:
        return {"diff": diff, "branch": branch}
    return {"diff": diff, **attribution(revision, stamp, path, judge.versions)}


def _grown_from(path: str, then: str, added: _Passage, symbol: Symbol | None) -> _Passage:
    """What looks added is often an older line of its symbol with more in it. That line is gone, but not its words."""
    file, stream = then.split("\n"), stream_of(path, then)
    present, words = set(map(str.strip, added.file)), set(re.findall(r"\w+", " ".join(added.lines())))
    sizes = {}
    for number, line in enumerate(file, 1):
        own = set(re.findall(r"\w+", line))
        if line.strip() not in present and len(own) > 1 and own <= words:
            around = stream.around((number, number))
            if (around and around.name) == (symbol and symbol.name):
                sizes[number] = len(own)
    longest = max(sizes, key=sizes.__getitem__, default=None)
    return _Passage(file, longest, longest) if longest else _Passage([])


def _quoted(lines: list[str], words: NoteWords, most: int) -> str | None:
    """The lines that say most of the note, as a diff's context."""
    return re.sub(r"(?m)^\+", " ", short_diff([], lines, words, most) or "") or None


def _symbol_at(path: str, lines: Lines, judge: Judge) -> Symbol | None:
    around = [one for one in judge.versions.index.symbols(path) if one.start_line <= lines[0] <= one.end_line]
    return min(around, key=lambda one: one.end_line - one.start_line, default=None)


def _is_value(symbol: Symbol | None) -> bool:
    return symbol is not None and symbol.kind in VALUE_KINDS
