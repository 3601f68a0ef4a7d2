"""Binds references to the code as it is now."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from codemoor import limits
from codemoor.anchors.fingerprints import Fingerprint, fingerprints_of
from codemoor.anchors.records import ALGORITHM, REPOSITORY, Anchor, AnchorState, Stamp
from codemoor.anchors.resolve import Resolution, resolve, symbols_called
from codemoor.codemap.index import CodeIndex, Located
from codemoor.errors import InputError
from codemoor.masking import mask
from codemoor.repo.checkout import Head


def fingerprints(index: CodeIndex, path: str) -> tuple[Fingerprint, ...]:
    return index.derived("Comparing", fingerprints_of, "anchors/fingerprints.py").get(path) or ()


class Stamper:
    """Serves one reply, on an index that is fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index

    def bind(self, refs: Sequence[str], files: Sequence[str], names: Sequence[str]) -> list[Anchor]:
        """The explicit references, then the names that mean one symbol, then the files that hold none of those."""
        anchors = [anchor for ref in refs if (anchor := self._explicit(ref, files))]
        if Anchor(REPOSITORY) not in anchors:
            anchors += self._mentioned(names, files)
            holding = {stamp.path for anchor in anchors for stamp in anchor.stamps}
            anchors += [self._file_anchor(path) for path in files if path not in holding]
        return list({anchor.ref: anchor for anchor in anchors}.values())

    def confirmed(self, anchor: Anchor, state: AnchorState) -> Anchor:
        """The anchor with one more stamp, for the code as it is now. The earlier ones still hold on other branches."""
        stamp = None
        if state.status == "stale":
            stamp = self.stamp_path(anchor.stamps[-1].path)._replace(kind="absent", blob="")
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
        for found in fingerprints(self._index, located.path):
            if found.symbol.local_id == located.symbol.local_id:
                return self.stamp_path(located.path)._replace(
                    kind=found.symbol.kind,
                    name=found.symbol.local_id,
                    signature=mask(found.symbol.signature),
                    hash=found.hash,
                    sketch=found.sketch,
                    damaged=found.damaged,
                )
        return None

    def stamp_path(self, path: str) -> Stamp:
        file = self._index.listing.files.get(path)
        return Stamp(
            ALGORITHM,
            "file" if file else "folder",
            path,
            commit=self._head.commit or "",
            blob=file.blob if file else "",
            branch=self._head.branch or "",
            at=datetime.now(UTC),
        )

    @cached_property
    def _head(self) -> Head:
        return self._index.checkout.head()

    def _explicit(self, ref: str, files: Sequence[str]) -> Anchor | None:
        try:
            resolution = resolve(self._index, ref, files)
        except InputError as error:
            self._index.notices.warn(f"Left out an anchor: {error}")
            return None
        if resolution.path == "":
            return Anchor(REPOSITORY)
        stamp = self.stamp(resolution)
        return Anchor(stamp.id, (stamp,)) if stamp else Anchor(resolution.ref)

    def _file_anchor(self, path: str) -> Anchor:
        return Anchor(path, (self.stamp_path(path),) if self._index.listing.has(path) else ())

    def _mentioned(self, names: Sequence[str], files: Sequence[str]) -> list[Anchor]:
        anchors: dict[str, Anchor] = {}
        for name in names[: limits.LIST_ITEMS]:
            symbols = symbols_called(self._index, name, files)
            if not symbols and "::" in name:
                with suppress(InputError):
                    symbols = resolve(self._index, name).symbols
            if len(symbols) == 1 and (stamp := self.stamp_symbol(symbols[0])):
                anchors[stamp.id] = Anchor(stamp.id, (stamp,))
            if len(anchors) == limits.AUTOMATIC_ANCHORS:
                break
        return list(anchors.values())
