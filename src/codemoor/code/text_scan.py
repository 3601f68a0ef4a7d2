"""Looks at files as plain text, which is a hundred times as fast as parsing them, to choose those to parse first."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse

from codemoor.code.paths import path_info
from codemoor.repo.files import FileList, read_bytes, skipped_by_name
from codemoor.retrieval.words import identifiers, stems, words
from codemoor.syntax.records import ROUTE_NAME

_MOST_WORDS = 6
_ALWAYS_READ = 3_000
_USUAL_BYTES = 5_000
_IN_PATH, _DEFINED, _SIDELINE = 0.5, 2.0, 0.6
_KEYWORD = re.compile(
    rb"\b(?:class|const|def|enum|fn|fun|func|function|interface|struct|trait|type|var)\b[ *]+(?:\(.*\) )?\Z"
)


class TextScan:
    """Serves one call. It keeps the texts in which it has looked for a name, since more names usually follow."""

    def __init__(self, listing: FileList) -> None:
        self._listing = listing
        self._prefix = os.path.join(listing.checkout.root, "")
        self._texts: dict[str, bytes] = {}
        self._weights: dict[str, list[float]] = {}
        """For each file, how well it fits each word of the call's search."""

    def writing(self, name: str, paths: Iterable[str]) -> list[str]:
        """Every file that may define or use the name. A `*` in it stands for any characters."""
        # A route's method need not be written, and its path, like a default export's name, may be that of its file.
        word = max(re.findall(r"\w+", name.partition(" ")[2] if ROUTE_NAME.match(name) else name), key=len, default="")
        part = word.encode(errors="replace")
        whole = re.compile(part if "*" in name else rb"%b\b(?<!\w%b)" % (part, part)) if part.isascii() else None
        found = []
        for path in paths:
            if path not in self._texts:
                self._texts[path] = self._read(path)
            text = self._texts[path]
            if word in path or (part in text and (whole is None or whole.search(text))):
                found.append(path)
        return found

    def likeliest_first(self, paths: Iterable[str], queries: Sequence[str], stop: Callable[[], bool]) -> list[str]:
        """By the queries' words in each file's path and, for as many as there is time to read, in its text."""
        names = _names(queries)
        wanted = _telling_words(queries)
        ordered = sorted(paths, key=lambda path: -sum(map(path.lower().__contains__, wanted)))
        found, parts = self._weights, [word.encode(errors="replace") for word in wanted]
        for path in filterfalse(found.__contains__, ordered):
            if len(found) >= _ALWAYS_READ and stop():
                break
            text, place = self._read(path).lower(), path.lower()
            saturation = 0.5 + len(text) / _USUAL_BYTES
            weights = found[path] = [count / (count + saturation) for count in map(text.count, parts)]
            for at, word in enumerate(wanted):
                if word in names and weights[at] and _defines(text, parts[at]):
                    weights[at] += _DEFINED
                if word in place:
                    weights[at] += _IN_PATH
        rarities = [math.log(1 + len(found) / (1 + sum(map(bool, one)))) for one in zip(*found.values(), strict=True)]
        scores = {path: sum(map(float.__mul__, rarities, weights)) for path, weights in found.items()}
        ordered.sort(key=lambda path: -scores.get(path, 0))
        for path in filter(scores.get, ordered[:_ALWAYS_READ]):
            scores[path] *= _SIDELINE if path_info(path).is_sideline else 1
        ordered[:_ALWAYS_READ] = sorted(ordered[:_ALWAYS_READ], key=lambda path: -scores.get(path, 0))
        return ordered

    def _read(self, path: str) -> bytes:
        """In UTF-8, or as it is if the listing has not read it yet."""
        listing = self._listing
        if path in listing.unread:
            return b"" if skipped_by_name(path) else read_bytes(self._prefix + path)[0]
        if listing.files[path].skipped:
            return b""
        if listing.files[path].encoding == "utf-8":
            return read_bytes(self._prefix + path)[0]
        return listing.read(path).text.encode(errors="replace")


def _telling_words(queries: Sequence[str]) -> list[str]:
    """Names, then the longest stems, which tend to be the rarest. Each costs a pass over all the text."""
    stemmed = sorted((stem for query in queries for stem in stems(query)), key=len, reverse=True)
    return list(dict.fromkeys((*_names(queries), *stemmed)))[:_MOST_WORDS]


def _names(queries: Sequence[str]) -> list[str]:
    """In lower case, the identifiers that stand alone or are made of several words."""
    found = (name for query in queries for name in identifiers(query) if " " not in query or len(words(name)) > 1)
    return [name.lower() for name in found]


def _defines(text: bytes, name: bytes) -> bool:
    starts = (one.start() for one in re.finditer(re.escape(name) + rb"\b", text))
    return any(_KEYWORD.search(text, max(start - 60, 0), start) for start in starts)
