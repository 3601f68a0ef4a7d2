"""Finds the code in other files that a note depends on: what its lines use, and what calls its symbols."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import UNREAD, Stamp
from codemoor.anchors.streams import stream_of
from codemoor.code.index import Located
from codemoor.code.paths import path_info
from codemoor.evidence.change import Tokens, extent, is_helper
from codemoor.evidence.records import Dependencies
from codemoor.retrieval.words import terms
from codemoor.syntax.languages import family_of
from codemoor.syntax.records import VALUE_KINDS

_CALLING_FILES = 30


def definition(name: str, path: str, versions: Versions, dependencies: Dependencies) -> Located | None:
    """The one constant or function of that name, where it is in a file that lies beside this one or is named in it."""
    found = list(islice((one for one in versions.index.named(name) if _may_serve(one.path, path)), 2))
    # While two definitions stay, a further one changes nothing.
    dependencies.add_files(one.path for one in found)
    if len(found) < 2:
        dependencies.names.add(name)
    if len(found) != 1 or found[0].path == path or not is_helper(found[0].symbol):
        return None
    other, symbol = found[0]
    folder, file = posixpath.split(other)
    is_free = not symbol.owners or symbol.kind in VALUE_KINDS
    if is_free and folder == posixpath.dirname(path):
        return found[0]
    text = versions.index.listing.read(path).text if path in versions.working_tree else ""
    if not is_free:
        return found[0] if re.search(rf"\b{re.escape(symbol.owners[-1])}(?:\.|::){re.escape(name)}\b", text) else None
    return found[0] if file.partition(".")[0] in text or (folder and posixpath.basename(folder) in text) else None


def worth_looking_up(names: tuple[str, ...], stamp: Stamp, versions: Versions) -> tuple[str, ...]:
    """A definition bears on a note only in a file that was edited. That spares most lookups while they are dear.

    Names such as MAX_SIZE stay: they are quickly found, and hooks watch their definitions.
    """
    index = versions.index
    if not (names and index.lacks_files() and index.can_scan(edited := versions.edited_since(stamp))):
        return names
    return tuple(name for name in names if (name.isupper() and "_" in name) or index.scan.writing(name, edited))


def tokens_of(name: str, path: str, versions: Versions, dependencies: Dependencies) -> Tokens:
    """Of the definition in another file."""
    if (found := definition(name, path, versions, dependencies)) is None:
        return []
    stream = stream_of(found.path, versions.index.listing.read(found.path).text)
    return [stream.tokens[position] for position in stream.span(extent(found.symbol))]


def files_naming(stamp: Stamp, versions: Versions) -> Iterator[str]:
    """Those that may call the symbol. None where its name is shared, or too common to tell."""
    corpus, name_terms = versions.index.corpus_with(stamp.bare_name), list(terms(stamp.bare_name))
    if name_terms and len(versions.index.named(stamp.bare_name)) == 1:
        files = set(corpus.file_of[corpus.bodies.find(name_terms[-1])[0]].tolist())
        paths = [corpus.paths[file] for file in sorted(files) if _may_serve(corpus.paths[file], stamp.path)]
        yield from paths if len(paths) <= _CALLING_FILES else ()


def version_then(path: str, stamp: Stamp, versions: Versions) -> Stamp | None:
    """Another file when the stamp was made, with no blob if it was not there yet. None when that is not known."""
    cache, key = versions.index.cache, f"{stamp.commit} {stamp.tree} {path}"
    blob: str | None = cache.get("blobs then", key)
    if blob is None:
        tree = None if versions.has_lost_tree(stamp) else versions.tree_at(stamp)
        if tree is None or tree.get(path) == UNREAD:
            return None
        blob = tree.get(path, "")
        cache.put("blobs then", {key: blob})
    return stamp._replace(path=path, blob=blob, name="", lines="", within="")


def _may_serve(path: str, user: str) -> bool:
    return family_of(path) == family_of(user) and (path_info(user).is_sideline or not path_info(path).is_sideline)
