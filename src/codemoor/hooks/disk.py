"""The view of the code by which a hook judges: single files, read and parsed when they are asked about."""

from __future__ import annotations

import re
import zlib
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from codemoor.anchors.fingerprints import FilePrints, fingerprints_named, parsed_code
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import Anchor, AnchorState, Stamp, Trail, Verdict, local_name
from codemoor.anchors.verdicts import judge_anchor, with_lines
from codemoor.core.cache import Cache
from codemoor.core.text import decode_as, detect_text, unless_binary
from codemoor.hooks.session import read_bytes
from codemoor.repo.checkout import Checkout, is_on_disk, not_checked_out
from codemoor.repo.git import blob_of

if TYPE_CHECKING:
    from codemoor.syntax.records import Symbol
    from codemoor.syntax.symbols import ParsedFile

# In a server, the text after one edit is the text before the next.
_parsed = lru_cache(maxsize=4)(parsed_code)


class DiskView:
    """A `CodeView` that never indexes or follows."""

    versions = None

    def __init__(self, checkout: Checkout, cache: Cache, trails: dict[Stamp, Trail], opened: list[str]) -> None:
        """`trails` are what the last follow found. `opened` are the files that the agent reads or edits."""
        self._checkout = checkout
        self.cache = cache
        self._trails = trails
        self._opened = opened
        self._files: dict[str, _FileVersion] = {}
        self._verdicts: dict[Anchor, Verdict] = {}
        self._old_texts: dict[str, str | None] = {}
        self._left_out: dict[str, str | None] = {}

    def judge(self, anchor: Anchor) -> Verdict:
        if anchor not in self._verdicts:
            self._verdicts[anchor] = judge_anchor(anchor, self)
        return self._verdicts[anchor]

    def lines_of(self, state: AnchorState) -> tuple[int, int] | None:
        """The first and the last. None for a whole file or a folder."""
        state = with_lines(state, self)
        return (state.start_line, state.end_line) if state.start_line and state.end_line else None

    def hash_of(self, state: AnchorState) -> str:
        """Empty where there is no symbol."""
        path, name = state.path or "", local_name(state)
        symbol = self.symbol(path, name) if name else None
        found = self.fingerprints(path, symbol.name).find(name) if symbol else None
        return found.hash if found else ""

    def digest(self, path: str, lines: tuple[int, int]) -> int:
        text = "".join(self.lines(path)[lines[0] - 1 : lines[1]])
        return zlib.crc32("".join(text.split()).encode(errors="replace"))

    def with_text(self, path: str, text: str) -> DiskView:
        """The same view, but for another version of one file."""
        if text == self.text(path):
            return self
        view = DiskView(self._checkout, self.cache, self._trails, self._opened)
        view._files, view._old_texts = dict(self._files), self._old_texts
        view._files[path] = _FileVersion(path, text.encode(errors="replace"), self.cache)
        view._files[path].text = text
        return view

    def text(self, path: str) -> str | None:
        """Empty when the file is not there, and None when it cannot be read."""
        return self._file(path).text

    def blob(self, path: str) -> str:
        return self._file(path).blob

    def text_then(self, stamp: Stamp) -> str | None:
        if self.blob(stamp.path) == stamp.blob:
            return self.text(stamp.path)
        from codemoor.repo.history import History

        def as_text(data: bytes) -> str | None:
            return _FileVersion(stamp.path, data, self.cache).text

        if stamp.blob not in self._old_texts:
            kept: str | None = self.cache.get("texts", stamp.blob)
            self._old_texts[stamp.blob] = kept or History(self._checkout).texts([stamp.blob], as_text).get(stamp.blob)
        return self._old_texts[stamp.blob]

    def exists(self, path: str) -> bool:
        return is_on_disk(self._checkout, path)

    def why_not_checked_out(self, path: str) -> str | None:
        """Sparse checkouts and submodules leave out whole folders, so git is asked once for each."""
        top = next((step for step in accumulate(path.split("/"), "{}/{}".format) if not self.exists(step)), path)
        is_file = top == path and bool(PurePosixPath(path).suffix)
        if is_file and any((self._checkout.root / path).parent.glob("*")):
            return None
        if top not in self._left_out:
            self._left_out[top] = not_checked_out(self._checkout, top)
        return self._left_out[top]

    def why_unread(self, path: str) -> str | None:
        return f"{path} cannot be read" if self.text(path) is None else None

    def is_intact(self, stamp: Stamp) -> bool:
        return self._file(stamp.path).blob == stamp.blob

    def lines(self, path: str) -> list[str]:
        return (self.text(path) or "").split("\n")

    def symbol(self, path: str, local_id: str) -> Symbol | None:
        return next((one for one in self.symbols(path) if one.name in local_id and one.local_id == local_id), None)

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        parsed = self._file(path).parsed
        return parsed.symbols if parsed else ()

    def fingerprints(self, path: str, name: str) -> FilePrints:
        file = self._file(path)
        if name not in file.prints:
            file.prints[name] = fingerprints_named(file.parsed, name) if file.parsed else FilePrints()
        return file.prints[name]

    def matches(self, ref: str) -> list[str]:
        return []

    def trail(self, stamp: Stamp) -> Trail:
        """The one that the last follow found, or else to an opened file that has the same code.

        A file that is not there may just have been renamed, so its code is not called gone before it is followed.
        """
        trail = self._trails.get(stamp)
        if trail and trail.arrived:
            # The code may have been edited since.
            state = kind_of(stamp).judge("", trail.arrived, self)
            if state is None or state.path is None:
                return trail._replace(same_code=False)
            is_same = trail.same_code and state.status == "active"
            return trail._replace(arrived=trail.arrived._replace(name=local_name(state)), same_code=is_same)
        if stamp.name and stamp.bare_name not in (self.text(stamp.path) or ""):
            for path in self._opened:
                state = kind_of(stamp).judge("", stamp._replace(path=path), self)
                if state and state.status == "active":
                    return Trail(stamp._replace(path=path, name=local_name(state)), same_code=True, certain=True)
        return trail or Trail(pending=not self.exists(stamp.path))

    def _file(self, path: str) -> _FileVersion:
        if path not in self._files:
            self._files[path] = _FileVersion(path, read_bytes(self._checkout.root, path), self.cache)
        return self._files[path]


class _FileVersion:
    def __init__(self, path: str, data: bytes | None, cache: Cache) -> None:
        self._data = data
        self.prints: dict[str, FilePrints] = {}
        """By the name that was asked for."""
        self._path = path
        self._cache = cache

    @cached_property
    def blob(self) -> str:
        return blob_of(self._data or b"")

    @cached_property
    def text(self) -> str | None:
        """Finding the encoding costs a slow import. An edit of ASCII text cannot change it, so it is kept."""
        if not self._data:
            return None if self._data is None else ""
        is_plain = self._data.isascii() and b"\0" not in self._data
        key = blob_of(b"" if is_plain else b" ".join(re.findall(rb"[\0\x80-\xff]+", self._data)))
        if encoding := self._cache.get("encodings", key):
            return unless_binary(decode_as(self._data, encoding))
        text, encoding = detect_text(self._data)
        self._cache.put("encodings", {key: encoding})
        return unless_binary(text)

    @cached_property
    def parsed(self) -> ParsedFile | None:
        return _parsed(self._path, self.text) if self.text else None
