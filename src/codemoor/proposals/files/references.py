"""The paths and symbols that notes name, and where those paths are."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from codemoor.codemap.index import CodeIndex

_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
_WRITTEN = re.compile(
    r"`(?P<quoted>[^`\n]{1,300})`|\]\((?P<linked>[^()\s]{1,300})\)"
    r"|(?<![^\s(*\"'])@?(?P<bare>[\w.-]++(?:/[\w.-]++)++|[A-Za-z_][\w.]*+\(\))(?![/<{\[*]\S*\w)"
)
_PATH = re.compile(r"(?P<path>[\w.@()\[\]/-]+?)(?::\d+(?:[-:]\d+)?|#[\w-]+|::?(?P<member>[A-Za-z_][\w:.]*)(?:\(\))?)?")


def written_as_code(text: str) -> Iterator[str]:
    for match in _WRITTEN.finditer(_ADDRESS.sub(" ", text)):
        if written := (match["quoted"] or match["linked"] or match["bare"].rstrip(".")).strip():
            yield written


def as_path(written: str) -> tuple[str, str] | None:
    """The path without a line number, and the symbol after it, if any."""
    match = _PATH.fullmatch(written.replace("\\", "/"))
    if not match or match["path"].endswith(")") or not re.search(r"\w/|.\.[A-Za-z]\w{0,7}$", match["path"]):
        return None
    return match["path"], match["member"] or ""


class Paths:
    """The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._listing = index.listing

    def meant_by(self, path: str, folder: str) -> list[str]:
        """Notes give a path from their own folder, from the root, or by its last names alone."""
        for base in (folder, ""):
            if self._listing.has(joined := posixpath.normpath(posixpath.join(base, path))):
                return [joined]
        ending = posixpath.normpath(path)
        return [one for one in self.by_name.get(posixpath.basename(ending), ()) if one.endswith(f"/{ending}")]

    @cached_property
    def by_name(self) -> dict[str, set[str]]:
        """Files and folders, by their last name."""
        found: dict[str, set[str]] = {}
        for path in self._listing.files:
            while path and path not in (namesakes := found.setdefault(posixpath.basename(path), set())):
                namesakes.add(path)
                path = posixpath.dirname(path)
        return found
