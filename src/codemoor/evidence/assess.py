"""The one way in which a note gets its status, for tools, hooks and the page alike."""

import re
from collections.abc import Callable, Iterator

from codemoor.anchors.earlier import redefined
from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.lines import parse_lines
from codemoor.anchors.records import Anchor, Stamp, Status, Verdict, is_alarm, overall_status, severity
from codemoor.evidence.memo import remembered
from codemoor.evidence.records import CITED, Assessment, CheckedBy, Claim, Dependencies, Finding, UsedConstant
from codemoor.evidence.weights import deciding, finding
from codemoor.syntax.keys.records import SETTING, TARGET

_CONFIRMATIONS = 3

Judge = Callable[[Anchor], Verdict]


def assess(claim: Claim, view: CodeView, judge: Judge, dependencies: Dependencies | None = None) -> Assessment:
    """`judge` judges an anchor in that view, and may remember its verdicts.

    `dependencies` gets what the result rests on, apart from those verdicts.
    """
    dependencies = dependencies or Dependencies()
    assessment, earlier = _assess(claim, view, judge, dependencies), claim
    # A note holds for each version that it was confirmed for.
    for _ in range(_CONFIRMATIONS):
        if not assessment.findings or all(len(one.stamps) < 2 for one in (*earlier.anchors, *earlier.evidence)):
            break
        earlier = earlier._replace(anchors=_unconfirmed(earlier.anchors), evidence=_unconfirmed(earlier.evidence))
        if (other := _assess(earlier, view, judge, dependencies)).status in ("active", "moved"):
            assessment = other
    return assessment._replace(status="active") if claim.is_rule and is_alarm(assessment.status) else assessment


def _unconfirmed(anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
    return tuple(Anchor(ref, stamps[:-1] or stamps) for ref, stamps in anchors)


def _assess(claim: Claim, view: CodeView, judge: Judge, dependencies: Dependencies) -> Assessment:
    anchors = [judge(anchor) for anchor in claim.anchors]
    is_pending = any(verdict.is_pending for verdict in anchors)
    lines = claim.evidence or (() if is_pending else _inferred(claim.text, anchors, view, dependencies))
    evidence = [judge(one) for one in lines]
    checked_by = _checked_by(anchors, evidence)
    if is_pending or any(verdict.is_pending for verdict in evidence):
        return Assessment("unknown", checked_by, anchors, evidence, [])
    signs, constants = _signs(claim, anchors, evidence, view, dependencies)
    found = [*signs, *_of_anchors(claim.text, anchors, evidence, view)]
    findings = deciding(found)
    status = overall_status(claim.anchors, [verdict.state for verdict in anchors])
    is_lost = status == "stale" if anchors else all(verdict.state.status == "stale" for verdict in evidence)
    if findings:
        lives_on = any(_lives_on(verdict, evidence) for verdict in anchors if verdict.state.status == "stale")
        status = "stale" if is_lost and not lives_on else "changed"
    else:
        status = max(map(_without_alarm, (*anchors, *evidence)), key=severity, default="active")
    return Assessment(status, checked_by, anchors, evidence, findings, constants)


def _inferred(text: str, anchors: list[Verdict], view: CodeView, dependencies: Dependencies) -> list[Anchor]:
    """For a note that stores no lines, as none of an earlier release does."""
    stamps = [verdict.stamp for verdict in anchors if verdict.stamp and verdict.stamp.blob]

    def work_out() -> list[Anchor] | None:
        from codemoor.evidence.infer import infer

        found = infer(text, stamps, view)
        return found if found or all(view.text_then(stamp) is not None for stamp in stamps) else None

    found = remembered(view, "inferred", (text, stamps), work_out) if stamps else []
    dependencies.is_complete &= found is not None
    return found or []


def _checked_by(anchors: list[Verdict], evidence: list[Verdict]) -> CheckedBy:
    if stamps := [verdict.stamp for verdict in evidence if verdict.stamp]:
        return "cited" if any(stamp.kind == CITED for stamp in stamps) else "inferred"
    is_watched = any(verdict.stamp and (verdict.stamp.is_symbol or verdict.stamp.lines) for verdict in anchors)
    return "anchor" if is_watched else "nothing"


def _of_anchors(text: str, anchors: list[Verdict], evidence: list[Verdict], view: CodeView) -> Iterator[Finding]:
    """What counts whatever the lines say."""
    has_lines = any(verdict.stamp for verdict in evidence)
    for verdict in anchors:
        state, stamp, _ = verdict
        if stamp is None:
            continue
        if state.status == "stale" and _is_named(stamp, text):
            yield finding("named code gone", stamp)
        elif state.status == "stale" and not _lives_on(verdict, evidence):
            yield finding("code gone", stamp)
        elif state.status == "changed":
            if not has_lines or _counts_whole(stamp, evidence):
                yield finding("any change", stamp)
            if not stamp.lines and view.exists(stamp.path) and (again := redefined("", stamp, view)):
                yield finding("redefined", stamp, None, again.path, (again.start_line or 1, again.end_line or 1))


def _counts_whole(anchor: Stamp, evidence: list[Verdict]) -> bool:
    """Lines and settings are small enough to be evidence themselves, and a field is when the note is about its type."""
    is_field = anchor.is_key and anchor.kind not in (SETTING, TARGET)
    inside = _inside(anchor, evidence)
    # The lines of a secret are masked, so only its key's hash shows a new value.
    if anchor.kind == SETTING and any(one.stamp and _covers(one.stamp, anchor) for one in inside):
        return all(one.state.status == "active" for one in inside)
    return bool(anchor.lines) and bool(inside) == is_field


def _covers(outer: Stamp, inner: Stamp) -> bool:
    (first, last), (start, end) = parse_lines(outer.lines), parse_lines(inner.lines)
    return outer.path == inner.path and first <= start and end <= last


def _signs(
    claim: Claim, anchors: list[Verdict], evidence: list[Verdict], view: CodeView, dependencies: Dependencies
) -> tuple[list[Finding], tuple[UsedConstant, ...]]:
    judged = [(one, one.stamp) for one in (*evidence, *anchors) if one.stamp and one.state.status != "unknown"]
    # A setting that has kept its value may be laid out anew, or be in another format.
    kept = [stamp for one, stamp in judged if stamp.kind == SETTING and not is_alarm(one.state.status)]
    altered = [stamp for one, stamp in judged if stamp.kind == SETTING and is_alarm(one.state.status)]
    kept = [key for key in kept if not any(_covers(key, other) for other in altered)]
    judged = [(one, stamp) for one, stamp in judged if not (stamp.lines and any(_covers(key, stamp) for key in kept))]
    stamps = [*(stamp for _, stamp in judged), *(one.then for one in claim.constants)]
    if not view.versions and all(view.exists(one.path) and view.blob(one.path) == one.blob for one in stamps):
        return [], ()
    from codemoor.evidence.examine import Examination

    examination = Examination(claim.text, anchors, view, dependencies)
    edited = (one for one in claim.constants if view.blob(one.then.path) != one.then.blob)
    found = [sign for one in edited for sign in examination.of_known_constant(one)]
    for verdict, stamp in judged:
        if verdict in evidence:
            found += examination.of_lines(verdict, stamp)
        elif stamp.is_symbol and not stamp.is_key and verdict.state.path:
            found += [*examination.of_callers(stamp), *examination.of_constants(stamp, verdict.state.path)]
            if verdict.state.status == "changed" and not _inside(stamp, evidence):
                found += examination.of_symbol(verdict, stamp)
    if not any(one.sign == "denied words" for one in found):
        is_cited = _checked_by(anchors, evidence) == "cited"
        files = {(stamp.blob, one.state.path): stamp for one, stamp in judged if stamp.blob and not stamp.is_key}
        for (_, path), stamp in files.items():
            states = (one.state for one, _ in judged if one.state.path == path)
            own = [(one.start_line, one.end_line) for one in states if one.start_line and one.end_line]
            found += examination.of_file(stamp, path, is_cited, own) if path and not view.why_unread(path) else []
    return found, tuple(dict.fromkeys(examination.constants))


def _inside(anchor: Stamp, evidence: list[Verdict]) -> list[Verdict]:
    """The evidence in a file, a symbol or a key."""

    def is_inside(lines: Stamp) -> bool:
        if anchor.lines:
            (first, last), (start, end) = parse_lines(anchor.lines), parse_lines(lines.lines)
            return first <= end and start <= last
        return not anchor.name or f"{lines.within}::".startswith(f"{anchor.name}::")

    return [one for one in evidence if one.stamp and one.stamp.path == anchor.path and is_inside(one.stamp)]


def _lives_on(anchor: Verdict, evidence: list[Verdict]) -> bool:
    """Whether the lines that mattered have left a file, or a symbol that was only bound because they were cited."""
    if anchor.stamp is None:
        return False
    own = _inside(anchor.stamp, evidence)
    is_container = not anchor.stamp.is_symbol or anchor.stamp.is_key
    is_cited = any(one.stamp and one.stamp.kind == CITED for one in own)
    return any(one.state.status in ("active", "moved") for one in own) and (is_container or is_cited)


def _is_named(stamp: Stamp, text: str) -> bool:
    name = stamp.bare_name if stamp.is_symbol else stamp.path.rpartition("/")[2]
    return not stamp.is_key and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _without_alarm(verdict: Verdict) -> Status:
    if is_alarm(verdict.state.status):
        return "moved" if verdict.state.moved_from else "active"
    return verdict.state.status
