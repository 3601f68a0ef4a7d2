"""Binds references to the code as it is now."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.base import Resolution, StampTarget
from codemoor.anchors.kinds.paths import FileKind, FolderKind
from codemoor.anchors.kinds.symbol import SymbolKind
from codemoor.anchors.mentions import PathMention, mentioned_names, mentioned_paths
from codemoor.anchors.names import symbols_called
from codemoor.anchors.records import ABSENT, ALGORITHM, REPOSITORY, STATUSES, Anchor, AnchorState, Stamp, local_name
from codemoor.anchors.resolve import paths_called, resolve
from codemoor.code.index import Located
from codemoor.code.paths import path_info
from codemoor.core import limits
from codemoor.core.errors import InputError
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

    def implied(self, anchors: Sequence[Anchor], files: Sequence[str], text: str) -> list[Anchor]:
        """What to add to the anchors: what the text names that means one thing, then the paths that hold no anchor."""
        refs = {anchor.ref for anchor in anchors}
        if REPOSITORY in refs:
            return []
        paths = self._paths(text, files)
        files = list(dict.fromkeys([*files, *(one.path for one in paths)]))
        at_lines = self.bind([f"{one.path}:{one.lines}" for one in paths if one.lines], files)
        found = {one.ref: one for one in (*self._mentioned(mentioned_names(text), files), *at_lines) if one.stamps}
        named = [anchor for ref, anchor in found.items() if ref not in refs]
        holding = {stamp.path for anchor in (*anchors, *named) for stamp in anchor.stamps}
        return [*named, *(self._file_anchor(path) for path in files if path not in holding | refs)]

    def ambiguous(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The names that were not bound because they mean several symbols, each with the ids of those."""
        found = {name: self._meant_by(name, ()) for name in names[: limits.LIST_ITEMS]}
        return {
            name: [one.id for one in symbols]
            for name, symbols in found.items()
            if len(symbols) > 1 and not all(_is_test_helper(one, name, ()) for one in symbols)
        }

    def confirmed(self, anchor: Anchor, state: AnchorState) -> Anchor:
        """The anchor with one more stamp, for the code as it is now. The earlier ones still hold on other branches."""
        stamp = None
        if state.status == "stale":
            stamp = self._dated(Stamp(ALGORITHM, ABSENT, anchor.stamps[-1].path))._replace(blob="")
        elif STATUSES[state.status].differs and state.path:
            kind = kind_of(next(one for one in reversed(anchor.stamps) if one.kind != ABSENT))
            stamp = self._stamp(StampTarget(kind, state.path, local_name(state)))
        elif state.status == "unknown":
            self._index.notices.warn(f"{anchor.ref} could not be confirmed: {state.reason}.")
        return Anchor(anchor.ref, (*anchor.stamps, stamp)) if stamp else anchor

    def stamp(self, resolution: Resolution) -> Stamp | None:
        """None unless the reference means exactly one thing."""
        return self._stamp(resolution.target) if resolution.target else None

    def stamp_symbol(self, located: Located) -> Stamp | None:
        return self._stamp(StampTarget(SymbolKind(), located.path, located.symbol.local_id))

    def _stamp(self, target: StampTarget) -> Stamp | None:
        stamp = target.kind.stamp(target.path, target.name, self._versions)
        return self._dated(stamp) if stamp else None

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
        stamp = self.stamp(resolution)
        # A note's file keeps no outer space, so a name that has some stays as it was written.
        unbound = resolution.ref if resolution.ref == resolution.ref.strip() else ref
        return Anchor(stamp.id, (stamp,)) if stamp else Anchor(unbound)

    def _file_anchor(self, path: str) -> Anchor:
        kind = FolderKind() if os.path.isdir(self._index.checkout.root / path) else FileKind()
        stamp = self._stamp(StampTarget(kind, path)) if is_on_disk(self._index.checkout, path) else None
        return Anchor(path, (stamp,) if stamp else ())

    def _paths(self, text: str, files: Sequence[str]) -> list[PathMention]:
        """Those in the text that mean one file or folder, each by its whole path."""
        meant = (
            (one, paths_called(self._index, one.path, files)) for one in mentioned_paths(text)[: limits.LIST_ITEMS]
        )
        return [one._replace(path=paths[0]) for one, paths in meant if len(paths) == 1][: limits.AUTOMATIC_ANCHORS]

    def _mentioned(self, names: Sequence[str], files: Sequence[str]) -> list[Anchor]:
        anchors: dict[str, Anchor] = {}
        for name in names[: limits.LIST_ITEMS]:
            symbols = self._meant_by(name, files)
            if len(symbols) != 1 or _is_test_helper(symbols[0], name, files):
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


def _is_test_helper(located: Located, written: str, files: Sequence[str]) -> bool:
    """Whether it is a helper in a test file, such as a fixture `user_id`, that the note does not plainly ask for."""
    is_asked_for = located.path in files or "::" in written or "test" in located.symbol.qualified.lower()
    return path_info(located.path).is_test and not is_asked_for
