"""Anchors on a setting, a Makefile's target, a field or an enum's variant. One is changed when its value is."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from codemoor.anchors.fingerprints import sketch_of_text
from codemoor.anchors.kinds.base import Kind, Resolution, StampTarget, Step
from codemoor.anchors.kinds.lines import parse_lines, text_then
from codemoor.anchors.kinds.paths import FileKind
from codemoor.anchors.records import ALGORITHM, UNREAD, AnchorState, Stamp, local_name
from codemoor.core import limits
from codemoor.repo.checkout import is_on_disk
from codemoor.syntax.keys import CODE, format_of, keys_of
from codemoor.syntax.keys.records import SETTING, TARGET, FileKeys, Key

if TYPE_CHECKING:
    from codemoor.anchors.follow.versions import TreeChange, Versions
    from codemoor.anchors.kinds.base import CodeView, Reference
    from codemoor.anchors.records import Trail, Verdict
    from codemoor.code.index import CodeIndex

_CANDIDATES = 3
_ANY_OWNER = {"tool", "options", "services", "jobs", "steps", "with", "spec"}
_POSITION = re.compile(r"(?<![^.])\d+(?![^.])")


class KeyKind(Kind):
    """A stamp's sketch is of the whole file, by which that is known after a rename."""

    def owns(self, stamp: Stamp) -> bool:
        return stamp.is_key

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        from codemoor.anchors.key_names import keys_called, keys_in

        path, part = reference.path or "", reference.part
        if reference.line is not None:
            return None
        if part is not None and path in index.listing.files:
            ref, found = f"{path}::{part}", keys_in(index, path, part)
        else:
            # The colon may be the key's own, as in `scripts.test:e2e`.
            ref = reference.name or (f"{path}:{part}" if part else "")
            is_path = index.listing.has(path) or is_on_disk(index.checkout, path)
            found = keys_called(index, ref, reference.preferred) if ref and not is_path else []
        if not found:
            return None
        target = StampTarget(self, found[0].path, found[0].key.local_id) if len(found) == 1 else None
        return Resolution(ref, [], target=target, keys=tuple(one.id for one in found))

    def stamp(self, path: str, name: str, versions: Versions) -> Stamp | None:
        from codemoor.anchors.excerpts import keep_excerpt

        text = versions.index.listing.read(path).text
        key = keys_of(path, text).find(name)
        if key is None:
            return None
        stamp = _restamped(Stamp(ALGORITHM, key.kind, path), key, text)
        keep_excerpt(stamp, versions)
        return stamp

    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
        if stamp.algorithm != ALGORITHM:
            return AnchorState(ref, "unknown", reason="stamped by a newer Codemoor; upgrade to check it")
        if not view.exists(stamp.path):
            return None
        if view.blob(stamp.path) == stamp.blob:
            return AnchorState(ref, "active", stamp.path, stamp.id, *parse_lines(stamp.lines))
        if reason := view.why_unread(stamp.path):
            return AnchorState(ref, "unknown", reason=reason)
        file = keys_of(stamp.path, "\n".join(view.lines(stamp.path)))
        key = _in_place(stamp, file)
        state = key and AnchorState(
            ref, "active", stamp.path, f"{stamp.path}::{key.local_id}", key.start_line, key.end_line
        )
        if key and key.hash == stamp.hash:
            return state
        if file.errors > stamp.errors:
            return AnchorState(ref, "unknown", reason=f"{stamp.path} has a syntax error or a merge conflict")
        reason = "its value changed" if stamp.kind == SETTING else "its definition changed"
        return replace(state, status="changed", reason=reason) if state else None

    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        if trail.arrived and (state := self.judge(ref, trail.arrived._replace(hash=stamp.hash, blob=""), view)):
            return replace(state, status="moved" if state.status == "active" else state.status, moved_from=stamp.id)
        reason = "it is gone" if view.exists((trail.last_seen or stamp).path) else "its file is gone"
        return AnchorState(ref, "stale", reason=reason, candidates=list(trail.candidates))

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        """To its file's new name, or else to the one new key that plainly continues it."""
        if stamp.path not in change.after and (renamed := FileKind().follow(stamp, change)).arrived:
            path, blob = renamed.arrived.path, renamed.arrived.blob
            if (step := self.find(stamp._replace(path=path), blob, change.versions)).arrived:
                return step
        old = _keys_at(stamp.path, stamp.blob, change.versions).find(stamp.name)
        found = _successors(stamp, old, change) if old and change.before is not None else []
        if len(found) != 1:
            return Step(candidates=tuple(f"{path}::{key.local_id}" for path, key in found[:_CANDIDATES]))
        path, key = found[0]
        return self.find(stamp._replace(path=path, name=key.local_id), change.after[path], change.versions)

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        text = _text_at(stamp.path, blob, versions)
        key = _in_place(stamp, keys_of(stamp.path, text))
        return Step(_restamped(stamp._replace(blob=blob), key, text), certain=True) if key else Step()

    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        last = verdict.last_seen or stamp
        path, name = verdict.state.path or last.path, local_name(verdict.state) or last.name
        sides = (change.before or {}, change.after)
        before, after = (_keys_at(path, side.get(path, UNREAD), change.versions).find(name) for side in sides)
        return (before and before.hash) != (after and after.hash)


def _in_place(stamp: Stamp, file: FileKeys) -> Key | None:
    """An item that has no name keeps its value when its position in the list changes."""
    key = file.find(stamp.name)
    if not _POSITION.search(stamp.name) or (key and key.hash == stamp.hash):
        return key
    alike = [one for one in file.keys if _POSITION.sub("", one.local_id) == _POSITION.sub("", stamp.name)]
    kept = next((one for one in alike if one.hash == stamp.hash), None)
    return kept or (alike[0] if len(alike) == 1 else key)


def _restamped(stamp: Stamp, key: Key, text: str) -> Stamp:
    return stamp._replace(
        name=key.local_id,
        hash=key.hash,
        sketch=sketch_of_text(text),
        errors=keys_of(stamp.path, text).errors,
        lines=f"{key.start_line}-{key.end_line}",
    )


def _text_at(path: str, blob: str, versions: Versions) -> str:
    return "" if blob == UNREAD else text_then(Stamp(ALGORITHM, "file", path, blob=blob), versions) or ""


def _keys_at(path: str, blob: str, versions: Versions) -> FileKeys:
    return keys_of(path, _text_at(path, blob, versions))


def _successors(stamp: Stamp, old: Key, change: TreeChange) -> list[tuple[str, Key]]:
    from codemoor.code.paths import is_built_copy

    versions, before = change.versions, change.before or {}
    is_code = format_of(stamp.path) == CODE
    paths = [path for path in change.after if format_of(path) and (format_of(path) == CODE) == is_code]
    paths = [path for path in paths if not is_built_copy(path, stamp.path)]
    texts = versions.texts({path: change.after[path] for path in paths[: limits.COMPARED_FILES]})
    left = _keys_at(stamp.path, change.after.get(stamp.path, UNREAD), versions)
    is_owner_gone = not any(key.names[: len(old.names) - 1] == old.names[:-1] for key in left.keys)
    found = []
    for path in (path for path, text in texts.items() if _folded(old.names[-1]) in _folded(text)):
        for key in keys_of(path, texts[path]).keys:
            if key.kind == old.kind and _continues(key, old, is_owner_gone and path == stamp.path):
                earlier = _keys_at(path, before.get(path, UNREAD), versions).keys
                is_new = all(one.names != key.names for one in earlier)
                found += [(path, key)] if is_new else []
    return [one for one in found if one[1].names == old.names] or found


def _continues(key: Key, old: Key, may_have_new_owner: bool) -> bool:
    """A member is known by its owner's name. A setting takes its value along, to a place that is named alike."""
    if key.names == old.names and old.kind not in (SETTING, TARGET):
        return True
    if key.hash != old.hash or _folded(key.names[-1]) != _folded(old.names[-1]):
        return False
    if may_have_new_owner or old.kind != SETTING:
        return may_have_new_owner or key.names == old.names
    owners, old_owners = (set(re.findall(r"[a-z]+", " ".join(one.names[:-1]).lower())) for one in (key, old))
    is_rare_name = bool(re.search(r"[a-z][-_A-Z]|[A-Z]_", old.names[-1]))
    return is_rare_name or not owners or not old_owners or bool((owners & old_owners) - _ANY_OWNER)


def _folded(text: str) -> str:
    """The same for `pool_size`, `pool-size` and `poolSize`."""
    return text.lower().replace("-", "").replace("_", "")
