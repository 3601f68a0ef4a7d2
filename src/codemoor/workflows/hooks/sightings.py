"""Judges noted code by its own file alone, with the same fingerprints as `anchors/` but none of its following."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from codemoor import limits
from codemoor.repo.shared_folder import leads_outside
from codemoor.syntax.names import without_suffix
from codemoor.text import decode
from codemoor.workflows.hooks.notebook import Notebook, Site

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


def read_source(file: Path) -> str | None:
    """Empty for a file that is not there, and None for one that cannot be judged."""
    try:
        return decode(file.read_bytes()) if file.stat().st_size <= limits.FILE_BYTES and file.is_file() else None
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return None


class Source:
    """One version of one file."""

    def __init__(self, path: str, text: str | None) -> None:
        self._path = path
        self.text = text

    def sight(self, site: Site) -> Sighting:
        if self.text == "":
            return Sighting(site, "gone")
        if (parsed := self._parsed) is None:
            return Sighting(site, "unknown")
        from codemoor.anchors.hashing import hash_of_tokens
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
        found = next(iter(named or (namesakes if len(namesakes) == 1 else ())), Sighting(site, "gone"))
        first, last = (found.symbol.start_line, found.symbol.end_line + 1) if found.symbol else (1, len(parsed.source))
        is_hidden = any(start <= last and end >= first for start, end in parsed.damage)
        return found._replace(state="unknown") if is_hidden else found

    @cached_property
    def blob(self) -> str:
        import hashlib

        data = (self.text or "").encode(errors="replace")
        return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()

    @cached_property
    def _parsed(self) -> ParsedFile | None:
        from codemoor.syntax.languages import language_of
        from codemoor.syntax.routes import with_routes
        from codemoor.syntax.symbols import parse_file

        language = language_of(self._path)
        return with_routes(parse_file(self.text, language), self._path) if language and self.text else None


class WorkingTree:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._sources: dict[str, Source] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            root = self._notebook.checkout.root
            self._sources[path] = Source(path, None if leads_outside(root, path) else read_source(root / path))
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
        if not site.name:
            return Sighting(site, "active" if os.path.lexists(self._notebook.checkout.root / site.path) else "gone")
        source = self.source(site.path)
        return Sighting(site, "active") if source.blob == site.blob else source.sight(site)
