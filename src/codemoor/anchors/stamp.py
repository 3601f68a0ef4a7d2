"""Binds references to the code as it is now."""

import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.implied import named_code, named_paths, named_scripts, symbols_meant
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.base import Resolution, StampTarget
from codemoor.anchors.kinds.lines import LinesKind, text_then
from codemoor.anchors.kinds.paths import FileKind, FolderKind
from codemoor.anchors.kinds.symbol import SymbolKind
from codemoor.anchors.records import ABSENT, ALGORITHM, REPOSITORY, STATUSES, Anchor, AnchorState, Stamp, local_name
from codemoor.anchors.resolve import resolve
from codemoor.code.index import Located
from codemoor.core import limits
from codemoor.core.errors import InputError, NotIndexedError
from codemoor.repo.checkout import is_on_disk
from codemoor.syntax.keys.records import FIELD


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
        paths = named_paths(self._index, text, files)
        files = list(dict.fromkeys([*files, *(one.path for one in paths)]))
        with_lines = {one.path for one in paths if one.lines}
        named = self._anchors(named_code(self._index, text, files))
        # A note may name a field or a command in passing, so neither stands for its whole file.
        holding = {stamp.path for anchor in anchors for stamp in anchor.stamps}
        holding |= {
            one.path for anchor in named for one in anchor.stamps if one.kind != FIELD or one.path in with_lines
        }
        named += self._anchors(named_scripts(self._index, text, files))
        new = list({anchor.ref: anchor for anchor in named if anchor.ref not in refs}.values())
        whole = [self._file_anchor(path) for path in files if path not in holding | refs]
        return [*new[: limits.AUTOMATIC_ANCHORS], *whole]

    def ambiguous(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The names that were not bound because they mean several symbols, each with the ids of those."""
        found = {name: symbols_meant(self._index, name, (), "") for name in names[: limits.LIST_ITEMS]}
        return {name: [one.id for one in symbols] for name, symbols in found.items() if len(symbols) > 1}

    def confirmed(self, anchor: Anchor, state: AnchorState) -> Anchor:
        """The anchor with one more stamp, for the code as it is now. The earlier ones still hold on other branches."""
        stamp = None
        if state.status == "stale":
            stamp = self._dated(Stamp(ALGORITHM, ABSENT, anchor.stamps[-1].path))._replace(blob="")
        elif STATUSES[state.status].differs and state.path:
            kind = kind_of(next(one for one in reversed(anchor.stamps) if one.kind != ABSENT))
            name = f"{state.start_line}-{state.end_line}" if isinstance(kind, LinesKind) else local_name(state)
            stamp = self._stamp(StampTarget(kind, state.path, name))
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
        if stamp is None:
            return None
        stamp = self._dated(stamp)
        if stamp.name or stamp.lines:
            text_then(stamp, self._versions)  # Keeps a version that git lacks.
        return stamp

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
        except NotIndexedError:
            return Anchor(ref)  # It is bound later, like a name that matches nothing yet.
        stamp = self.stamp(resolution)
        # A note's file keeps no outer space, so a name that has some stays as it was written.
        unbound = resolution.ref if resolution.ref == resolution.ref.strip() else ref
        return _anchor_of(stamp) if stamp else Anchor(unbound)

    def _file_anchor(self, path: str) -> Anchor:
        kind = FolderKind() if os.path.isdir(self._index.checkout.root / path) else FileKind()
        stamp = self._stamp(StampTarget(kind, path)) if is_on_disk(self._index.checkout, path) else None
        return Anchor(path, (stamp,) if stamp else ())

    def _anchors(self, targets: Iterable[StampTarget]) -> list[Anchor]:
        stamps = filter(None, map(self._stamp, targets))
        return [_anchor_of(stamp) for stamp in islice(stamps, limits.AUTOMATIC_ANCHORS)]


def _anchor_of(stamp: Stamp) -> Anchor:
    return Anchor(stamp.id if stamp.name or not stamp.lines else f"{stamp.path}:{stamp.lines}", (stamp,))
