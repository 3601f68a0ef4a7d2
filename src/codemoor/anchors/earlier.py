"""What a symbol's hash cannot tell, and the text of its file at the time of the stamp can."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from codemoor.anchors.fingerprints import fingerprints_named, hash_in_one_spelling, in_place, parsed_code
from codemoor.anchors.records import AnchorState
from codemoor.core.installation import cache_version
from codemoor.core.masking import MASK
from codemoor.syntax.records import VALUE_KINDS, symbol_id, without_suffix

if TYPE_CHECKING:
    from codemoor.anchors.fingerprints import FilePrints, Fingerprint, Redefinition
    from codemoor.anchors.kinds.base import CodeView
    from codemoor.anchors.records import Stamp

_parsed = lru_cache(maxsize=4)(parsed_code)


def is_respelled(stamp: Stamp, path: str, found: Fingerprint, view: CodeView) -> bool:
    """Whether the symbol differs from the stamp only as two formatters would write it."""
    space, key = f"respelled:{cache_version()}", stamp.hash + found.hash
    known: bool | None = view.cache.get(space, key)
    if known is None:
        parsed = _parsed(path, "\n".join(view.lines(path)))
        now = hash_in_one_spelling(parsed, found.symbol.local_id) if parsed else None
        known = now is not None and (now == stamp.hash or now == _hash_then(stamp, view))
        view.cache.put(space, {key: known})
    return known


def redefined(ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
    """Changed, when a new definition takes the name of the stamp's symbol, or of the one around its lines."""
    local_id = stamp.name or stamp.within
    name = without_suffix(local_id).rpartition("::")[2]
    if not name or view.blob(stamp.path) == stamp.blob:
        return None
    own, now = _redefinitions(view.fingerprints(stamp.path, name), local_id)
    if own is None or not now:
        return None
    is_value = own.symbol.kind in VALUE_KINDS
    if (text := view.text_then(stamp)) and (parsed := _parsed(stamp.path, text)):
        then = _redefinitions(fingerprints_named(parsed, name), local_id)[1]
        is_new = len(now) > len(then) or (is_value and now[-1].hash != then[-1].hash)
    else:
        # A function that had a namesake had a suffix too.
        is_new = not is_value and local_id == own.symbol.qualified
    last = now[-1]
    symbol = f"{stamp.path}::{last.local_id}" if last.local_id else symbol_id(stamp.path, own.symbol)
    reason = f"it is defined again at line {last.start_line}, which replaces it"
    return AnchorState(ref, "changed", stamp.path, symbol, last.start_line, last.end_line, reason) if is_new else None


def _hash_then(stamp: Stamp, view: CodeView) -> str | None:
    text = view.text_then(stamp)
    parsed = _parsed(stamp.path, text) if text else None
    found = in_place(stamp, fingerprints_named(parsed, stamp.bare_name)).found if parsed else None
    if parsed is None or found is None:
        return None
    # The cache has a file masked, and what was masked is not known to be the same.
    was_misread = stamp.errors and not parsed.damage and MASK not in (text or "")
    if found.hash != stamp.hash and not was_misread:
        return None
    return hash_in_one_spelling(parsed, found.symbol.local_id)


def _redefinitions(file: FilePrints, local_id: str) -> tuple[Fingerprint | None, tuple[Redefinition, ...]]:
    qualified = without_suffix(local_id)
    own = file.find(local_id) or next((one for one in file.prints if one.symbol.qualified == qualified), None)
    return own, own.redefinitions if own else ()
