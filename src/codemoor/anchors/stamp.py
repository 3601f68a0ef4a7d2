"""Binds references to the code as it is now."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from codemoor.anchors.explain import excerpt
from codemoor.anchors.fingerprints import as_stamp, lookalikes_of, sketch_of_text
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import ALGORITHM, REPOSITORY, Anchor, AnchorState, Stamp
from codemoor.anchors.resolve import Resolution, resolve, symbols_called
from codemoor.code.index import Located
from codemoor.code.paths import place_of
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.repo.checkout import is_on_disk


class Stamper:
    """The index must be fresh."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._index = versions.index

    def bind(self, refs: Sequence[str], files: Sequence[str]) -> list[Anchor]:
        """An anchor for each reference. Where a name has several meanings, those in the files come first."""
        anchors = [anchor for ref in refs if (anchor := self._explicit(ref, files))]
        return list({anchor.ref: anchor for anchor in anchors}.values())

    def implied(self, anchors: Sequence[Anchor], files: Sequence[str], names: Sequence[str]) -> list[Anchor]:
        """What to add to the anchors: the names that mean one symbol, then the files that hold none of them all."""
        refs = {anchor.ref for anchor in anchors}
        if REPOSITORY in refs:
            return []
        named = [anchor for anchor in self._mentioned(names, files) if anchor.ref not in refs]
        holding = {stamp.path for anchor in (*anchors, *named) for stamp in anchor.stamps}
        return [*named, *(self._file_anchor(path) for path in files if path not in holding | refs)]

    def ambiguous(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The names that were not bound because they mean several symbols, each with the ids of those."""
        found = {name: self._meant_by(name, ()) for name in names[: limits.LIST_ITEMS]}
        return {
            name: [one.id for one in symbols]
            for name, symbols in found.items()
            if len(symbols) > 1 and not all(_is_aside(one, name, ()) for one in symbols)
        }

    def confirmed(self, anchor: Anchor, state: AnchorState) -> Anchor:
        """The anchor with one more stamp, for the code as it is now. The earlier ones still hold on other branches."""
        stamp = None
        if state.status == "stale":
            stamp = self.stamp_path(anchor.stamps[-1].path)._replace(kind="absent", blob="", sketch="")
        elif state.status in ("changed", "moved") and state.path:
            symbols = (Located(state.path, symbol) for symbol in self._index.symbols(state.path))
            located = next((one for one in symbols if one.id == state.symbol), None)
            stamp = self.stamp_symbol(located) if located else self.stamp_path(state.path)
        elif state.status == "unknown":
            self._index.notices.warn(f"{anchor.ref} could not be confirmed: {state.reason}.")
        return Anchor(anchor.ref, (*anchor.stamps, stamp)) if stamp else anchor

    def stamp(self, resolution: Resolution) -> Stamp | None:
        """None unless the reference means exactly one thing."""
        if resolution.path is not None:
            return self.stamp_path(resolution.path)
        return self.stamp_symbol(resolution.symbols[0]) if len(resolution.symbols) == 1 else None

    def stamp_symbol(self, located: Located) -> Stamp | None:
        path, file = located.path, self._versions.current(located.path)
        found = file.find(located.symbol.local_id)
        if found is None:
            return None
        elsewhere = [one for one in self._index.named(found.symbol.name) if one.path != path]
        stamp = self._dated(as_stamp(path, found))._replace(
            signature=mask(found.symbol.signature),
            lookalikes=lookalikes_of(found, file.prints, elsewhere),
            errors=len(file.damage),
        )
        if path in self._versions.record_tree()[1]:
            # Git does not have this version, so a later diff has only the cache to go by.
            text = excerpt(self._index.listing.read(path).text, self._index.symbols(path), stamp.name)
            self._index.cache.put("excerpts", {stamp.hash + stamp.id: text})
        return stamp

    def stamp_path(self, path: str) -> Stamp:
        file = self._index.listing.files.get(path)
        sketch = sketch_of_text(self._index.listing.read(path).text) if file and not file.skipped else ""
        kind = "folder" if os.path.isdir(self._index.checkout.root / path) else "file"
        return self._dated(Stamp(ALGORITHM, kind, path, sketch=sketch))

    def _dated(self, stamp: Stamp) -> Stamp:
        file, head = self._index.listing.files.get(stamp.path), self._versions.history.head
        return stamp._replace(
            tree=self._versions.record_tree()[0],
            commit=head.commit or "",
            blob=file.blob if file else "",
            branch=head.branch or "",
            at=datetime.now(UTC),
        )

    def _explicit(self, ref: str, files: Sequence[str]) -> Anchor | None:
        try:
            resolution = resolve(self._index, ref, files)
        except InputError as error:
            self._index.notices.warn(f"Left out an anchor: {error}")
            return None
        if resolution.path == "":
            return Anchor(REPOSITORY)
        stamp = self.stamp(resolution)
        # A note's file keeps no outer space, so a name that has some stays as it was written.
        unbound = resolution.ref if resolution.ref == resolution.ref.strip() else ref
        return Anchor(stamp.id, (stamp,)) if stamp else Anchor(unbound)

    def _file_anchor(self, path: str) -> Anchor:
        return Anchor(path, (self.stamp_path(path),) if is_on_disk(self._index.checkout, path) else ())

    def _mentioned(self, names: Sequence[str], files: Sequence[str]) -> list[Anchor]:
        anchors: dict[str, Anchor] = {}
        for name in names[: limits.LIST_ITEMS]:
            symbols = self._meant_by(name, files)
            if len(symbols) != 1 or _is_aside(symbols[0], name, files):
                continue
            if stamp := self.stamp_symbol(symbols[0]):
                anchors[stamp.id] = Anchor(stamp.id, (stamp,))
            if len(anchors) == limits.AUTOMATIC_ANCHORS:
                break
        return list(anchors.values())

    def _meant_by(self, name: str, files: Sequence[str]) -> list[Located]:
        symbols = symbols_called(self._index, name, files)
        if not symbols and "::" in name:
            with suppress(InputError):
                return resolve(self._index, name).symbols
        return symbols


def _is_aside(located: Located, written: str, files: Sequence[str]) -> bool:
    """A fixture called `user_id` is not what a note on the column of that name is about. A test itself may be."""
    is_asked_for = located.path in files or "::" in written or "test" in located.symbol.qualified.lower()
    return place_of(located.path).is_test and not is_asked_for
