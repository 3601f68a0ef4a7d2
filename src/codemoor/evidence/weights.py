"""How much each sign weighs, and how an alarm words it. docs/truth.md explains them."""

from math import prod

from codemoor.anchors.records import Stamp
from codemoor.evidence.records import Finding, Lines

_ALARM = 0.5
"""The doubt from which a note is changed. Signs add up as independent chances do."""

_FOR_A_WORD, _MOST_WORDS, _FAR_OFF = 0.07, 5, 0.35

SIGNS = {
    "stated": (0.9, "a name or value that it states is gone"),
    "named code gone": (0.9, "it is gone"),
    "code gone": (0.7, "it is gone"),
    "value": (0.7, "a value changed"),
    "redefined": (0.7, "it is defined again further down"),
    "stated nearby": (0.6, "a name or value that it states is gone"),
    "logic": (0.6, "its lines changed"),
    "rewrite": (0.6, "its lines changed"),
    "caller": (0.6, "it has a new caller"),
    "edit with its words": (0.5, "its lines changed"),
    "denied words": (0.5, "code was added that it may rule out"),
    "denied branch": (0.5, "a branch was added that it may rule out"),
    "denied in file": (0.5, "code was added that it may rule out"),
    "condition": (0.5, "its lines run under another condition"),
    "order": (0.5, "the order changed"),
    "any change": (0.5, "its code changed"),
    "lost words": (0.3, "code that it describes is gone"),
    "value among edits": (0.3, "its lines changed"),
}


def finding(
    sign: str, stamp: Stamp, before: Lines | None = None, path: str | None = None, after: Lines | None = None
) -> Finding:
    weight, reason = SIGNS[sign]
    if before and not after and reason == "its lines changed":
        reason = "its lines are gone"
    return Finding(reason, weight, stamp, before, path, after, sign)


def deciding(findings: list[Finding]) -> list[Finding]:
    """None, unless their signs add up to an alarm. Then the most telling for each place."""
    if 1 - prod(1 - SIGNS[sign][0] for sign in {one.sign for one in findings}) < _ALARM:
        return []
    kept: list[Finding] = []
    for one in sorted(findings, key=_how_telling, reverse=True):
        is_needless = one.weight < _ALARM and any(_is_plain(other) for other in kept)
        if not (is_needless or any(_is_same_place(one, other) for other in kept)):
            kept.append(one)
    return kept


def _how_telling(one: Finding) -> tuple[bool, float]:
    """Lines show why a note may be false, and the more so with its words and with what took their place."""
    has_lines = bool(one.before or one.after or one.stamp.is_key)
    weight = _FAR_OFF if _is_far_off(one) else one.weight
    return has_lines, weight + _FOR_A_WORD * (min(one.words, _MOST_WORDS) + bool(one.after))


def _is_plain(one: Finding) -> bool:
    return one.weight >= _ALARM and bool(one.after) and not _is_far_off(one)


def _is_far_off(one: Finding) -> bool:
    """A line that is in the note's file, but not in its code."""
    return one.sign == "denied in file" and not one.words


def _is_same_place(one: Finding, other: Finding) -> bool:
    if one.after and other.after:
        return one.path == other.path and _overlap(one.after, other.after)
    if one.before and other.before:
        return one.stamp.path == other.stamp.path and _overlap(one.before, other.before)
    return one.stamp == other.stamp and not (one.before or one.after)


def _overlap(one: Lines, other: Lines) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]
