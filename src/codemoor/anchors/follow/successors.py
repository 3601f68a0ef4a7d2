"""Picks, among the symbols that a change brought, the one that continues a stamp's. A wrong follow is worse than none.

A candidate must be new, resemble the stamp enough, have no better claimant among what else vanished, and be well ahead
of the runner-up.
"""

from typing import NamedTuple

from codemoor.anchors.fingerprints import (
    TWIN,
    Fingerprint,
    as_stamp,
    features,
    has_common_name,
    is_lookalike,
    shared_path,
    similarity,
)
from codemoor.anchors.follow.versions import TreeChange, survives
from codemoor.anchors.records import Stamp
from codemoor.retrieval.words import words
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE, VALUE_KINDS, Symbol

_ENOUGH, _MARGIN, _WORTH_NAMING = 0.55, 0.1, 0.25
_LEAST_CODE, _CLEAR_CODE = 0.1, 0.8
_TRIVIAL_FEATURES, _TELLING_FEATURES = 9, 12
_CANDIDATES = 3
_ENOUGH_SIBLINGS = 2

_TELLING_NAME, _PLAIN_NAME, _SHARED_WORDS = 0.35, 0.15, 0.2
_SAME_HOME, _SAME_PARAMETERS, _SAME_NEIGHBOURS, _TRAVELLED, _NEAR_PATH = 0.15, 0.08, 0.12, 0.35, 0.1
_SAME_OWNER, _MAY_BE_OLD = 0.2, 0.2


class Successor(NamedTuple):
    score: float
    path: str
    fingerprint: Fingerprint
    code: float
    """How alike the code itself is."""
    certain: bool
    """The evidence would hold across any stretch of history."""


class Succession(NamedTuple):
    found: Successor | None = None
    candidates: tuple[Successor, ...] = ()


class _Origin(NamedTuple):
    """A symbol that vanished, with what is known of its file at the time."""

    stamp: Stamp
    file: tuple[Fingerprint, ...]


def successor(stamp: Stamp, change: TreeChange) -> Succession:
    known = change.versions.of_blob(stamp.path, stamp.blob)
    origin = _Origin(stamp, known.prints if known else change.then(stamp.path) or ())
    candidates = []
    for path, fingerprint in change.near(stamp):
        if not _may_continue(stamp, fingerprint.symbol) or is_lookalike(stamp, path, fingerprint):
            continue
        candidate = _scored(origin, path, fingerprint, change)
        if candidate.score < _WORTH_NAMING:
            continue
        has_its_place = (path, fingerprint.symbol.qualified) == (stamp.path, stamp.qualified)
        is_new = has_its_place or change.is_new(path, fingerprint)
        if is_new is None:
            candidate = _doubted(candidate, stamp)
        if is_new is not False and not _is_claimed(candidate, origin, change):
            candidates.append(candidate)
    candidates.sort(key=lambda one: -one.score)
    if not candidates:
        return Succession()
    best, runner_up = candidates[0], candidates[1].score if len(candidates) > 1 else 0
    is_enough = best.score >= _ENOUGH and (best.certain or best.code >= _LEAST_CODE)
    return Succession(
        best if is_enough and best.score - runner_up >= _MARGIN else None, tuple(candidates[:_CANDIDATES])
    )


def _doubted(candidate: Successor, stamp: Stamp) -> Successor:
    """Without history, a candidate is known to be new only if the stamp would have named it as a look-alike."""
    same_name = candidate.fingerprint.symbol.name == stamp.bare_name
    if (candidate.path == stamp.path and candidate.code >= TWIN) or (same_name and not has_common_name(stamp)):
        return candidate
    return candidate._replace(score=candidate.score - _MAY_BE_OLD, certain=candidate.certain and candidate.code == 1)


def _scored(origin: _Origin, path: str, candidate: Fingerprint, change: TreeChange) -> Successor:
    stamp, symbol = origin.stamp, candidate.symbol
    is_same = candidate.hash == stamp.hash
    code = 1.0 if is_same else similarity(stamp.sketch, candidate.sketch)
    # Two short functions are easily alike by chance.
    size = len(features(stamp.sketch))
    weight = 0.4 + 0.6 * min(size / _TELLING_FEATURES, 1)
    same_name = symbol.name == stamp.bare_name
    old_words, new_words = set(words(stamp.bare_name)), set(words(symbol.name))
    at_home = (path, symbol.owners) == (stamp.path, stamp.owners) or _moved_along(origin, path, symbol, change)
    if same_name:
        is_telling = len(old_words) > 1 and not has_common_name(stamp) and "__" not in symbol.name
        name = _TELLING_NAME if is_telling else _PLAIN_NAME
    else:
        name = _SHARED_WORDS * len(old_words & new_words) / (len(old_words | new_words) or 1)
    neighbours = _shared_neighbours(origin, symbol, change.now(path)) if at_home else 0
    # Of code such as `pass` or `= 3`, only a kept name or place says that it is the same thing.
    has_kept_place = size > 0 and (neighbours > 0 or (at_home and not origin.file))
    if size < _TRIVIAL_FEATURES and not (old_words & new_words or has_kept_place):
        return Successor(min(code, _ENOUGH - _MARGIN), path, candidate, code, False)
    score = (
        code * weight
        + name
        + _SAME_HOME * at_home
        + _SAME_OWNER * (same_name and bool(stamp.owners) and symbol.owners == stamp.owners and path != stamp.path)
        + _TRAVELLED * (at_home and same_name)
        + _SAME_PARAMETERS * (_parameters(symbol.signature) == _parameters(stamp.signature) != "")
        + _SAME_NEIGHBOURS * neighbours
        + _NEAR_PATH * shared_path(path, stamp.path)
    )
    certain = (
        (at_home and same_name) or code * weight >= _CLEAR_CODE or (same_name and code >= 0.5) or (is_same and at_home)
    )
    return Successor(score, path, candidate, code, certain)


def _moved_along(origin: _Origin, path: str, symbol: Symbol, change: TreeChange) -> bool:
    """True when the symbol stands in what became of the origin's class or file, or of a part split from it."""
    stamp = origin.stamp
    staying = {one.symbol.name for one in change.now(stamp.path) if one.symbol.owners == stamp.owners}
    siblings = {one.symbol.name for one in origin.file if one.symbol.owners == stamp.owners} - {stamp.bare_name}
    there = {one.symbol.name for one in change.now(path) if one.symbol.owners == symbol.owners}
    was_there = {one.symbol.name for one in change.then(path) or () if one.symbol.owners == symbol.owners}
    arrived = len((siblings - staying) & (there - was_there))
    # A class or a file that kept its name is recognised by fewer of its symbols.
    same_file_name = path.rpartition("/")[2] == stamp.path.rpartition("/")[2]
    kept_name = symbol.owners == stamp.owners and (bool(stamp.owners) or same_file_name) and not staying
    return arrived >= _ENOUGH_SIBLINGS or (kept_name and (arrived > 0 or not was_there))


def _shared_neighbours(origin: _Origin, symbol: Symbol, file: tuple[Fingerprint, ...]) -> float:
    """A half for each side on which the same symbol stands as before."""
    before = [one.symbol for one in origin.file if one.symbol.owners == origin.stamp.owners]
    after = [one.symbol for one in file if one.symbol.owners == symbol.owners]
    old = next((index for index, one in enumerate(before) if one.local_id == origin.stamp.name), None)
    if old is None or symbol not in after:
        return 0
    old_names, new_names = (["", *(one.name for one in side), ""] for side in (before, after))
    return sum(old_names[old + side] == new_names[after.index(symbol) + side] for side in (0, 2)) / 2


def _is_claimed(candidate: Successor, origin: _Origin, change: TreeChange) -> bool:
    """True when another symbol that vanished fits the candidate better."""
    new, least_alike = candidate.fingerprint, max(candidate.code - 0.2, _LEAST_CODE)
    for path in dict.fromkeys((origin.stamp.path, *change.sources_of(candidate.path, new.symbol.name))):
        file = origin.file if path == origin.stamp.path else change.then(path) or ()
        for old in file:
            lookalikes = origin.stamp.lookalikes if old.symbol.name == origin.stamp.bare_name else ""
            rival = as_stamp(path, old)._replace(lookalikes=lookalikes)
            related = old.symbol.name == new.symbol.name or similarity(old.sketch, new.sketch) >= least_alike
            if (
                not related
                or rival.id == origin.stamp.id
                or not _may_continue(rival, new.symbol)
                or survives(old, file, change.now(path))
            ):
                continue
            # Of a file that only the index knew, the names are left: those get the benefit of the doubt.
            rival = rival if old.hash else rival._replace(hash=origin.stamp.hash, sketch=origin.stamp.sketch)
            if _scored(_Origin(rival, file), candidate.path, new, change).score > candidate.score + 0.02:
                return True
    return False


def _may_continue(stamp: Stamp, symbol: Symbol) -> bool:
    """A function may become a constant that wraps it, or a type another kind of type, but then under its own name."""
    if all((stamp.kind in group) == (symbol.kind in group) for group in (FUNCTION_KINDS, VALUE_KINDS, {ROUTE})):
        return True
    return symbol.name == stamp.bare_name and "constructor" not in (stamp.kind, symbol.kind)


def _parameters(signature: str) -> str:
    """Empty when there are none that would tell one function from another."""
    inside = signature.partition("(")[2].rpartition(")")[0]
    return "" if inside.strip("&mut ") in ("self", "cls") else inside
