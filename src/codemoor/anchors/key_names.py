"""Finds the keys that a name, a command or a line means."""

import re
from collections.abc import Collection, Iterable
from itertools import filterfalse, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from codemoor.anchors.mentions import Command, mentioned_commands
from codemoor.anchors.names import is_stub
from codemoor.code.index import CodeIndex
from codemoor.code.paths import path_info
from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.retrieval.words import exact_term, terms
from codemoor.syntax.keys import CODE, format_of, keys_of
from codemoor.syntax.keys.records import SETTING, TARGET, VARIANT, Key

_PART = re.compile(r"""(?:(?!->)[^\s.:#/\[\]"'$])+""")
# Their keys are names of packages, or any word at all.
_DATA = re.compile(
    r"(?:^|/)(?:locales?|i18n|l10n|langs?|languages|translations?|messages|intl|_?data|seeds?|mocks?|__snapshots__)/"
    r"|[.-]lock\.\w+$|shrinkwrap\.json$|\.(?:snap|schema|nls)\.json$|snapshot\.json$"
    r"|(?:^|[/._])(?:en|messages|strings)(?:[-_]\w+)?\.(?:json|ya?ml|properties)$",
    re.IGNORECASE,
)
# They say what a table once was.
_MIGRATION = re.compile(r"(?:^|/)(?:migrations?|migrate|alembic)/|(?:^|/)V?\d+_[^/]*\.sql$", re.IGNORECASE)
_CANDIDATES = 8
_RARE_NAME_FILES = 30
_MANIFESTS = {
    "make": (("Makefile", "makefile", "GNUmakefile"), ()),
    "just": (("justfile", "Justfile", ".justfile"), ()),
    "task": (("Taskfile.yml", "Taskfile.yaml"), ("tasks",)),
    "composer": (("composer.json",), ("scripts",)),
    "deno": (("deno.json", "deno.jsonc"), ("tasks",)),
}
_PACKAGE = (("package.json",), ("scripts",))


class LocatedKey(NamedTuple):
    path: str
    key: Key

    @property
    def id(self) -> str:
        return f"{self.path}::{self.key.local_id}"


def keys_in(index: CodeIndex, path: str, written: str) -> list[LocatedKey]:
    """The keys of one file that an id or the last of a key's names can mean."""
    wanted = name_parts(written)
    keys = [key for key in _keys(index, path) if wanted and wanted[-1] in key.names[-1] + "".join(key.positions[-1:])]
    found = (
        [key for key in keys if key.local_id == written]
        or [key for key in keys if wanted in _spellings(key)[:1]]
        or [key for key in keys if wanted in _spellings(key) or _is_in_module(key, wanted, path)]
    )
    return [LocatedKey(path, key) for key in found if mask(key.local_id) == key.local_id]


def keys_called(index: CodeIndex, written: str, preferred: Collection[str]) -> list[LocatedKey]:
    """The first few. Those in the preferred files, if any are; those in tests and migrations, if no others are."""
    wanted = name_parts(written)
    if not wanted or " " in written:
        return [one for command in mentioned_commands(f"`{written}`") for one in scripts(index, command, preferred)]
    if found := _in_files(index, preferred, written):
        return found
    paths = [*filter(_holds_settings, index.listing.files), *_code_with(index, wanted)]
    endings = index.derived("Reading keys", name_endings).get_many(paths)
    paths = sorted(path for path in endings if _ending(wanted) in endings[path])
    return _in_files(index, filterfalse(_is_aside, paths), written) or _in_files(index, paths, written)


def mentioned_keys(
    index: CodeIndex, written: str, preferred: Collection[str], text: str, only_preferred: bool
) -> list[LocatedKey]:
    """Outside the preferred files, a plain word or a package's name means a key only beside its value.

    A declaration file repeats the names of the code, so a field there must be written with its owner.
    """
    found = _in_files(index, preferred, written) if only_preferred else keys_called(index, written, preferred)
    if len(found) != 1 or found[0].path in preferred:
        return found
    path, key = found[0]
    is_package = "dependencies" in key.local_id.lower() and len(name_parts(written)) == len(name_parts(key.names[-1]))
    is_plain = is_package or bool(re.fullmatch("[a-z]+" if key.kind == VARIANT else "[A-Za-z][a-z]*", written))
    if is_stub(path) and len(name_parts(written)) == 1:
        return []
    return [] if _is_aside(path) or (is_plain and not _states_value(text, key)) else found


def scripts(index: CodeIndex, command: Command, preferred: Collection[str]) -> list[LocatedKey]:
    """In the manifest that is nearest above the preferred files or the start, else in any."""
    file_names, owners = _MANIFESTS.get(command.runner, _PACKAGE)

    def defined_in(paths: Iterable[str]) -> list[LocatedKey]:
        found = [LocatedKey(path, key) for path in paths for key in _keys(index, path)]
        return [one for one in found if one.key.names == (*owners, command.name) and (owners or one.key.kind == TARGET)]

    start = index.checkout.start.relative_to(index.checkout.root).as_posix()
    for place in (*preferred, start):
        for folder in (PurePosixPath(place), *PurePosixPath(place).parents):
            if found := defined_in(str(folder / name) for name in file_names):
                return found
    others = filter(_holds_settings, index.listing.files)
    return defined_in(path for path in others if PurePosixPath(path).name in file_names or path.endswith(".mk"))


def key_at(index: CodeIndex, path: str, first: int, last: int) -> Key | None:
    """The one key that starts on a line, or that is just these lines. A position in a list is no lasting name."""
    keys = [key for key in _keys(index, path) if key.start_line <= first and last <= key.end_line]
    if format_of(path) != CODE:
        keys = [key for key in keys if key.start_line == first and last in (first, key.end_line)]
    # Of keys inside one another on the same lines, the outer one has all that is written there.
    keys.sort(key=lambda key: (key.end_line - key.start_line, len(key.names)))
    if not keys or sum(len(key.names) == len(keys[0].names) for key in keys) > 1:
        return None
    return None if any(map(str.isdecimal, keys[0].names)) or mask(keys[0].local_id) != keys[0].local_id else keys[0]


def name_parts(written: str) -> tuple[str, ...]:
    """The same for `a.b[0]`, `a::b::0` and `/a/b/0`."""
    return tuple(_PART.findall(written.replace("->", ".")))


def name_endings(path: str, text: str) -> frozenset[int]:
    """Which names a file may have a key for, so that it is read only then."""
    keys = keys_of(path, text).keys if len(text) <= limits.SETTINGS_CHARACTERS else ()
    names = {name_parts(".".join(names[-2:])) for key in keys for names in (key.names, key.positions)}
    return frozenset(_ending(parts[start:]) for parts in names for start in (-1, -2))


def _ending(parts: tuple[str, ...]) -> int:
    return exact_term(".".join(parts[-2:]))


def _code_with(index: CodeIndex, wanted: tuple[str, ...]) -> list[str]:
    """The programs that may declare a member: those of its owner, or all that have its name, if few do."""
    if len(wanted) > 1:
        tables = [path for path in index.listing.files if path.endswith("db/schema.rb")]
        return [*tables, *(one.path for name in wanted[-3:-1] for one in index.named(name))]
    corpus, whole_name = index.corpus_with(wanted[0]), list(terms(wanted[0]))[-1:]
    paths = {corpus.paths[file] for term in whole_name for file in corpus.file_of[corpus.bodies.find(term)[0]]}
    programs = [path for path in paths if format_of(path) == CODE and not _is_aside(path)]
    return programs if len(programs) <= _RARE_NAME_FILES else []


def _keys(index: CodeIndex, path: str) -> tuple[Key, ...]:
    file = index.listing.files.get(path)
    return keys_of(path, index.listing.read(path).text).keys if file and not file.skipped and format_of(path) else ()


def _in_files(index: CodeIndex, paths: Iterable[str], written: str) -> list[LocatedKey]:
    return list(islice((one for path in paths for one in keys_in(index, path, written)), _CANDIDATES))


def _spellings(key: Key) -> list[tuple[str, ...]]:
    """The whole name first."""
    return [name_parts(".".join(names[start:])) for names in (key.names, key.positions) for start in range(len(names))]


def _is_in_module(key: Key, wanted: tuple[str, ...], path: str) -> bool:
    module, names = wanted[: -len(key.names)], wanted[-len(key.names) :]
    return key.kind != SETTING and names == key.names and set(module) <= set(name_parts(path))


def _is_aside(path: str) -> bool:
    return path_info(path).is_sideline or bool(_MIGRATION.search(path))


def _holds_settings(path: str) -> bool:
    return format_of(path) not in (None, CODE) and not _is_aside(path) and not _DATA.search(path)


def _states_value(text: str, key: Key) -> bool:
    from codemoor.syntax.keys.settings import hashes_of_written

    words = {word.rstrip(".") for word in re.findall(r"[^\s`\"',;:=()]+", text)}
    return any(key.hash in hashes_of_written(sign + word) for word in words for sign in ("", "^", "~"))
