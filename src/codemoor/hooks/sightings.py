"""Judges noted code by its own file alone, with the same fingerprints as `anchors/` but none of its following."""

from __future__ import annotations

import os
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.text import decode_as, decode_unicode, detect_text, unless_binary
from codemoor.hooks.notebook import Notebook, Site
from codemoor.repo.checkout import leads_outside
from codemoor.syntax.records import without_suffix

if TYPE_CHECKING:
    from codemoor.syntax.records import Symbol
    from codemoor.syntax.symbols import ParsedFile

State = Literal["active", "unknown", "changed", "gone"]
NEEDING_A_LOOK = ("changed", "gone")

_BEST_FIRST: tuple[State, ...] = ("active", "unknown", "changed", "gone")


class Sighting(NamedTuple):
    site: Site
    state: State
    symbol: Symbol | None = None
    hash: str = ""

    @property
    def place(self) -> str:
        return f"{self.site.path}::{self.site.name}" if self.site.name else self.site.path


class Source:
    """One version of one file. Its text is empty when it is not there, and None when it cannot be judged."""

    def __init__(self, path: str, text: str | None, stored: bytes = b"", cache: Cache | None = None) -> None:
        self._path = path
        self._text = text
        self._stored = stored
        self._cache = cache

    @cached_property
    def text(self) -> str | None:
        """Finding an encoding costs an import, so it is done once for each version of a file."""
        if not (self._stored and self._cache):
            return self._text
        if encoding := self._cache.get("encodings", self.blob):
            return unless_binary(decode_as(self._stored, encoding))
        text, encoding = detect_text(self._stored)
        self._cache.put("encodings", {self.blob: encoding})
        return unless_binary(text)

    @cached_property
    def rough_text(self) -> str | None:
        """Good enough to look for a name in, and needs no import."""
        return decode_unicode(self._stored, "replace") if self._stored else self._text

    def sight(self, site: Site) -> Sighting:
        if not site.name:
            return Sighting(site, "active")
        if self.text == "":
            return Sighting(site, "gone")
        if (parsed := self._parsed) is None:
            return Sighting(site, "unknown")
        from codemoor.anchors.fingerprints import hash_of_tokens, is_damaged
        from codemoor.syntax.tokens import tokens_of

        qualified = without_suffix(site.name)
        namesakes = [
            Sighting(site, "changed", symbol, hash_of_tokens(tokens_of(parsed, position)))
            for position, symbol in enumerate(parsed.symbols)
            if symbol.name in qualified and symbol.qualified == qualified
        ]
        named = [one for one in namesakes if one.symbol and one.symbol.local_id == site.name]
        if same := next((one for one in (*named, *namesakes) if one.hash in site.hashes or not site.hashes), None):
            return same._replace(state="active")
        found = named[0] if named else namesakes[0] if len(namesakes) == 1 else Sighting(site, "gone")
        is_hidden = is_damaged(found.symbol, parsed.damage) if found.symbol else bool(parsed.damage)
        return found._replace(state="unknown") if is_hidden else found

    @cached_property
    def blob(self) -> str:
        import hashlib

        return hashlib.sha1(b"blob %d\0%b" % (len(self._stored), self._stored), usedforsecurity=False).hexdigest()

    @cached_property
    def _parsed(self) -> ParsedFile | None:
        from codemoor.anchors.fingerprints import parsed_code

        return parsed_code(self._path, self.text) if self.text else None


class WorkingTree:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._root = notebook.checkout.root
        self._sources: dict[str, Source] = {}
        self._left_out: dict[str, bool] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = _read(self._root, path, self._notebook.cache)
        return self._sources[path]

    def anchors_of(self, note_id: str) -> list[Sighting]:
        """For each anchor, the best of the places where it has been."""
        found: dict[str, list[Sighting]] = {}
        for site in self._notebook.sites_by_note.get(note_id, ()):
            found.setdefault(site.ref, []).append(self._sight(site))
        best = [min(places, key=lambda one: _BEST_FIRST.index(one.state)) for places in found.values()]
        return [one for one in best if not (one.state == "gone" and one.site.may_be_gone)]

    def state_of(self, note_id: str) -> State:
        states = {one.state for one in self.anchors_of(note_id)}
        return "gone" if states == {"gone"} else "changed" if states.intersection(NEEDING_A_LOOK) else "active"

    def _sight(self, site: Site) -> Sighting:
        if site.name:
            source = self.source(site.path)
            found = Sighting(site, "active") if source.blob == site.blob else source.sight(site)
        else:
            found = Sighting(site, "active" if os.path.lexists(self._root / site.path) else "gone")
        return Sighting(site, "unknown") if found.state == "gone" and self._is_left_out(site) else found

    def _is_left_out(self, site: Site) -> bool:
        """By a sparse checkout, or with its submodule. Those leave out whole folders, so git is seldom asked."""
        steps = accumulate(site.path.split("/"), "{}/{}".format)
        top = next((step for step in steps if not os.path.lexists(self._root / step)), None)
        if top is None or (site.name and top == site.path and any((self._root / top).parent.glob("*"))):
            return False
        from codemoor.repo.checkout import not_checked_out

        if top not in self._left_out:
            self._left_out[top] = bool(not_checked_out(self._notebook.checkout, top))
        return self._left_out[top]


def _read(root: Path, path: str, cache: Cache) -> Source:
    file = root / path
    try:
        if leads_outside(root, path) or file.stat().st_size > limits.FILE_BYTES or not file.is_file():
            return Source(path, None)
        stored = file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Source(path, "")
    except OSError:
        return Source(path, None)
    return Source(path, "", stored, cache)
