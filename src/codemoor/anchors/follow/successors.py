"""Picks, among the symbols that a change brought, the one that continues a stamp's. A wrong follow is worse than none.

A candidate must be new, resemble the stamp enough, have no better claimant among what else vanished, and be well ahead
of the runner-up.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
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
from codemoor.code.paths import is_built_copy
from codemoor.retrieval.words import words
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE, VALUE_KINDS, Symbol

_ENOUGH, _MARGIN, _WORTH_NAMING = 0.55, 0.1, 0.25
_LEAST_CODE, _MUCH_CODE, _CLEAR_CODE = 0.1, 0.5, 0.8
_TRIVIAL_FEATURES, _TELLING_FEATURES = 9, 12
_FEW_LINES = 10
_CANDIDATES = 3
_ENOUGH_SIBLINGS, _MANY_SIBLINGS = 2, 8
_HALF_THE_WORDS, _MOST_WORDS, _CLEAR_LEAD = 0.5, 0.6, 0.2

_TELLING_NAME, _PLAIN_NAME, _SHARED_WORDS = 0.35, 0.15, 0.2
_SAME_HOME, _SAME_PARAMETERS, _SAME_NEIGHBOURS, _TRAVELLED, _NEAR_PATH = 0.15, 0.08, 0.12, 0.35, 0.1
_SAME_OWNER, _WITH_SIBLINGS, _MAY_BE_OLD = 0.2, 0.2, 0.2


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
    new = list(_new_symbols(stamp, change))
    if not new:
        return Succession()
    known = change.versions.of_blob(stamp.path, stamp.blob)
    origin = _Origin(stamp, known.prints if known else change.then(stamp.path) or ())
    scored = []
    for path, fingerprint, is_new in new:
        candidate = _scored(origin, path, fingerprint, change)
        if candidate.score < _WORTH_NAMING:
            continue
        if is_new is None:
            candidate = _doubted(candidate, stamp)
        elif _has_taken_over(stamp, path, fingerprint, change):
            candidate = candidate._replace(score=candidate.score + _TRAVELLED)
        scored.append(candidate)
    scored = [one for one in scored if not any(_merely_wraps(one, other) for other in scored)]
    scored.sort(key=lambda one: -one.score)
    candidates = tuple(islice((one for one in scored if not _is_claimed(one, origin, change)), _CANDIDATES))
    if not candidates:
        return Succession()
    best, runner_up = candidates[0], candidates[1].score if len(candidates) > 1 else 0
    is_enough = best.score >= _ENOUGH and (best.certain or best.code >= _LEAST_CODE)
    return Succession(best if is_enough and best.score - runner_up >= _MARGIN else None, candidates)


def _new_symbols(stamp: Stamp, change: TreeChange) -> Iterator[tuple[str, Fingerprint, bool | None]]:
    """Those that are worth scoring, each with its path, and with None where history cannot tell that it is new."""
    for path, fingerprint in change.near(stamp):
        if is_built_copy(path, stamp.path) or not _may_continue(stamp, fingerprint.symbol):
            continue
        if _has_taken_over(stamp, path, fingerprint, change):
            yield path, fingerprint, True
        elif not is_lookalike(stamp, path, fingerprint):
            has_its_place = (path, fingerprint.symbol.qualified) == (stamp.path, stamp.qualified)
            is_new = has_its_place or change.is_new(path, fingerprint)
            if is_new is not False:
                yield path, fingerprint, is_new


def _has_taken_over(stamp: Stamp, path: str, candidate: Fingerprint, change: TreeChange) -> bool:
    """True when the stamp's code has replaced a namesake's, as when a new version of a file is moved over the old."""
    if candidate.symbol.name != stamp.bare_name or len(features(stamp.sketch)) < _TELLING_FEATURES:
        return False
    code = similarity(stamp.sketch, candidate.sketch)
    earlier = change.then(path) if code >= _MUCH_CODE and path != stamp.path else None
    replaced = [one for one in earlier or () if one.symbol.qualified == candidate.symbol.qualified and one.hash]
    return bool(replaced) and all(similarity(one.sketch, candidate.sketch) <= code - _CLEAR_LEAD for one in replaced)


def _merely_wraps(outer: Successor, inner: Successor) -> bool:
    """A new module or function around the code has its tokens too, and may well stand in its old place."""
    symbol = outer.fingerprint.symbol
    is_inside = inner.path == outer.path and inner.fingerprint.symbol.owners == (*symbol.owners, symbol.name)
    return is_inside and inner.code > outer.code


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
    same_name = symbol.name.lstrip("_#") == stamp.bare_name.lstrip("_#")
    shared_words = _shared_words(stamp.bare_name, symbol.name)
    is_telling = same_name and len(_words(symbol.name)) > 1 and not has_common_name(stamp) and "__" not in symbol.name
    name = _SHARED_WORDS * shared_words
    if same_name:
        name = _TELLING_NAME if is_telling else _PLAIN_NAME
    at_home, siblings = _moved_along(origin, path, symbol, change)
    neighbours = _shared_neighbours(origin, symbol, change.now(path)) if at_home else 0
    score = (
        code * weight
        + name
        + _SAME_HOME * at_home
        + _SAME_OWNER * (same_name and bool(stamp.owners) and symbol.owners == stamp.owners and path != stamp.path)
        + (_TRAVELLED + _WITH_SIBLINGS * siblings) * (at_home and same_name)
        + _SAME_PARAMETERS * (_parameters(symbol.signature) == _parameters(stamp.signature) != "")
        + _SAME_NEIGHBOURS * neighbours
        + _NEAR_PATH * shared_path(path, stamp.path)
    )
    # Of code such as `pass` or `= 3`, only a kept name or place says that it is the same thing.
    has_kept_place = size > 0 and (neighbours > 0 or (at_home and not origin.file))
    if size < _TRIVIAL_FEATURES and not (shared_words or has_kept_place):
        return Successor(min(code, _ENOUGH - _MARGIN), path, candidate, code, False)
    if _is_next_constant(stamp, symbol, code) or (not at_home and _is_stray_method(stamp, symbol, code, change)):
        return Successor(min(score, _ENOUGH - _MARGIN), path, candidate, code, False)
    certain = code * weight >= _CLEAR_CODE or (same_name and (at_home or code >= _MUCH_CODE)) or (is_same and at_home)
    return Successor(score, path, candidate, code, certain)


def _is_next_constant(stamp: Stamp, symbol: Symbol, code: float) -> bool:
    """Constants come in rows that look alike, so a short one has to keep its name or its value."""
    is_short = stamp.kind in VALUE_KINDS and symbol.end_line - symbol.start_line < _FEW_LINES
    return is_short and code < _CLEAR_CODE and _shared_words(stamp.bare_name, symbol.name) < _MOST_WORDS


def _is_stray_method(stamp: Stamp, symbol: Symbol, code: float, change: TreeChange) -> bool:
    """When a whole class is gone, a vaguely similar method elsewhere most likely implements the same interface."""
    is_in_other_class = stamp.kind == symbol.kind == "method" and symbol.owners != stamp.owners
    return is_in_other_class and code < _MUCH_CODE and not _members(change.now(stamp.path), stamp.owners)


def _moved_along(origin: _Origin, path: str, symbol: Symbol, change: TreeChange) -> tuple[bool, float]:
    """Whether the symbol stands in what became of the origin's class or file, or of a part split from it.

    Also the share of the origin's siblings that are there with it.
    """
    stamp = origin.stamp
    if (path, symbol.owners) == (stamp.path, stamp.owners):
        return True, 1
    siblings, there = _members(origin.file, stamp.owners), _members(change.now(path), symbol.owners)
    staying, was_there = _members(change.now(stamp.path), stamp.owners), _members(change.then(path), symbol.owners)
    arrived = (siblings.keys() - staying.keys() - {stamp.bare_name}) & (there.keys() - was_there.keys())
    share = len(arrived) / (len(siblings) or 1)
    # A class or a file that kept its name is recognised by fewer of its symbols.
    old_name, new_name = _scope_name(stamp.path, stamp.owners), _scope_name(path, symbol.owners)
    if symbol.owners == stamp.owners and old_name == new_name and not staying and (arrived or not was_there):
        return True, share
    # Unrelated classes share names such as `new` and `toString`, so between those the code has to be alike too.
    if stamp.owners and _shared_words(old_name, new_name) < _HALF_THE_WORDS and len(arrived) < _MANY_SIBLINGS:
        arrived = {name for name in arrived if _is_alike(siblings[name], there[name])}
    return len(arrived) >= _ENOUGH_SIBLINGS, share


def _members(file: tuple[Fingerprint, ...] | None, owners: tuple[str, ...]) -> dict[str, Fingerprint]:
    return {one.symbol.name: one for one in file or () if one.symbol.owners == owners}


def _scope_name(path: str, owners: tuple[str, ...]) -> str:
    return owners[-1] if owners else path.rpartition("/")[2]


def _is_alike(old: Fingerprint, new: Fingerprint) -> bool:
    """Of a file that only the index knew, just the names are left."""
    return old.hash in ("", new.hash) or similarity(old.sketch, new.sketch) >= TWIN


def _shared_neighbours(origin: _Origin, symbol: Symbol, file: tuple[Fingerprint, ...]) -> float:
    """A half for each side on which the same symbol stands as before."""
    owners = origin.stamp.owners
    before = [one.symbol for one in origin.file if one.symbol.owners == owners]
    after = [one.symbol for one in file if one.symbol.owners == symbol.owners]
    old = next((index for index, one in enumerate(before) if one.local_id == origin.stamp.name), None)
    if old is None or symbol not in after:
        return 0
    old_names, new_names = (["", *(one.name for one in side), ""] for side in (before, after))
    new = after.index(symbol)
    return sum(old_names[old + side] == new_names[new + side] for side in (0, 2)) / 2


def _is_claimed(candidate: Successor, origin: _Origin, change: TreeChange) -> bool:
    """True when another symbol that vanished fits the candidate better."""
    new, least_alike = candidate.fingerprint, max(candidate.code - 0.2, _LEAST_CODE)
    for path in dict.fromkeys((origin.stamp.path, *change.sources_of(candidate.path, new.symbol.name))):
        file = origin.file if path == origin.stamp.path else change.then(path) or ()
        for old in file:
            is_related = old.symbol.name == new.symbol.name or similarity(old.sketch, new.sketch) >= least_alike
            if not is_related or survives(old, file, change.now(path)):
                continue
            lookalikes = origin.stamp.lookalikes if old.symbol.name == origin.stamp.bare_name else ""
            rival = as_stamp(path, old)._replace(lookalikes=lookalikes)
            if rival.id == origin.stamp.id or not _may_continue(rival, new.symbol):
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


def _shared_words(first: str, second: str) -> float:
    return len(_words(first) & _words(second)) / (len(_words(first) | _words(second)) or 1)


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(words(name))


def _parameters(signature: str) -> str:
    """Empty when there are none that would tell one function from another."""
    inside = signature.partition("(")[2].rpartition(")")[0]
    return "" if inside.strip("&mut ") in ("self", "cls") else inside
