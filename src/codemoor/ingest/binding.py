"""Binds a sentence to the code in one version of the project."""

import posixpath
import re

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.implied import named_code, named_scripts
from codemoor.anchors.kinds.base import Resolution, StampTarget
from codemoor.anchors.kinds.lines import LinesKind, stamp_in
from codemoor.anchors.kinds.paths import FileKind, FolderKind
from codemoor.anchors.mentions import mentioned_commands, mentioned_names, mentioned_paths
from codemoor.anchors.names import symbols_called
from codemoor.anchors.records import Anchor, Stamp
from codemoor.anchors.stamp import Stamper
from codemoor.evidence.records import INFERRED
from codemoor.ingest.names import Paths, as_path, last_name
from codemoor.ingest.values import ValueLine, Values
from codemoor.syntax.records import FUNCTION_KINDS

_MEANINGS = 3
_COMES_FROM = r"""(?: (?:hook|macro|component|helper|function|class))? from (?P<origin>[A-Z][\w.]*|[`"']@?[\w./-]+)"""


class Binder:
    def __init__(self, versions: Versions) -> None:
        self._index = versions.index
        self._stamper = Stamper(versions)
        self.paths = Paths(versions.index)
        self.values = Values(versions)

    def anchors(self, text: str, folder: str) -> list[Anchor]:
        meant = (self.paths.meant_by(one.path, folder) for one in mentioned_paths(text))
        files = [paths[0] for paths in meant if len(paths) == 1 and paths[0] not in ("", ".")]
        near = [*files, folder] if folder else files
        targets = [*named_code(self._index, text, files), *named_scripts(self._index, text, near)]
        stamps = filter(None, map(self._stamp, targets))
        named = [Anchor(stamp.id, (stamp,)) for stamp in stamps if not self.is_stranger(stamp, text, files)]
        return list({anchor.ref: anchor for anchor in (*named, *map(self.path, files))}.values())

    def meanings(self, written: str, folder: str) -> list[Anchor]:
        """The first few things that a name or a path can mean."""
        symbols = [one for name in mentioned_names(f"`{written}`") for one in symbols_called(self._index, name)]
        stamps = filter(None, map(self._stamper.stamp_symbol, symbols[:_MEANINGS]))
        path, member = as_path(written) or ("", "")
        paths = sorted(self.paths.meant_by(path, folder)) if path and not member else []
        return [*(Anchor(stamp.id, (stamp,)) for stamp in stamps), *map(self.path, paths[:_MEANINGS])]

    def path(self, path: str) -> Anchor:
        stamp = self._stamp(StampTarget(FileKind() if path in self._index.listing.files else FolderKind(), path))
        return Anchor(path, (stamp,) if stamp else ())

    def lines(self, found: ValueLine) -> Anchor:
        """Where the line gives another value, the stamp is of the line as the sentence would have it."""
        stamp = self._stamp(StampTarget(LinesKind(), found.path, str(found.line)))
        assert stamp
        if not found.agrees:
            lines = self._index.lines(found.path)
            value = "_?".join(map(re.escape, found.value))
            lines[found.line - 1] = re.sub(rf"(?<!\d){value}", found.stated, lines[found.line - 1], count=1)
            stamp = stamp_in(stamp._replace(blob=""), "\n".join(lines), (found.line, found.line))
        return Anchor(f"{found.path}:{found.line}", (stamp._replace(kind=INFERRED),))

    def absent(self, written: str, source: str) -> Anchor:
        """For a name that no commit has. Without a file, a symbol is stamped in the file that speaks of it."""
        path = (as_path(written) or ("",))[0]
        name = last_name(written) or ""
        if name and path not in self._index.listing.files:
            path = source if source in self._index.listing.files else name
        stamp = self.path(posixpath.normpath(path)).stamps[0]
        stamp = stamp._replace(kind="function" if name else "file", name=name, blob="", sketch="")
        return Anchor(mentioned_names(f"`{written}`")[0] if name else stamp.path, (stamp,))

    def is_stranger(self, stamp: Stamp, text: str, files: list[str]) -> bool:
        """A plain word such as `t` or `api` is as often an import or a package as the one symbol with that name."""
        if not stamp.is_symbol or stamp.path in files:
            return False
        name = stamp.bare_name.rpartition(".")[2]
        if origin := re.search(rf"\b{re.escape(name)}(?:\(\))?`{_COMES_FROM}", text):
            last = re.split(r"[./]", origin["origin"].strip("`'\"./"))[-1]
            return last.lower() not in stamp.id.lower() and not self._index.named(last)
        is_plain = name.isalpha() and (name.islower() or len(name) < 3)
        is_command = name in (command.name for command in mentioned_commands(text))
        if not is_plain or is_command or re.search(rf"(?:\w\.|::|#){name}\b", text):
            return False
        if len(name) > 2 and re.search(rf"\b{name}(?:\(|`?(?: is| ?=|:| defaults to) ?`?(?:\d|true|false))", text):
            return False
        return len(name) < 4 or stamp.kind not in (*FUNCTION_KINDS, "class") or name in self.paths.by_name

    def _stamp(self, target: StampTarget) -> Stamp | None:
        return self._stamper.stamp(Resolution(target.path, [], target=target))
