"""Finds the names in notes that mean nothing in the code today, and the last commit that had each.

A name counts only when there is evidence that it was the project's own, and not an example or a library's.
"""

import builtins
import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from codemoor.code.index import CodeIndex
from codemoor.core import limits
from codemoor.ingest.prose import Sentence
from codemoor.repo.checkout import is_on_disk, not_checked_out
from codemoor.repo.git import git, git_bytes, git_fields
from codemoor.repo.history import Revision
from codemoor.retrieval.words import STOP_WORDS, words
from codemoor.syntax.languages import modes_of

_WORD = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(
    r"^[ \t]*(?:from|import|use|using) ([A-Za-z]\w+)(?=[\w.]* import |\.\w|::|;| as \w+$|$)"
    r"""|(?:\w from |\} from |require\()["']@?([a-z][\w-]+)[\w/.-]*["'](?=[;)]|$)""",
    re.MULTILINE,
)
DEFINITION = re.compile(
    r"\b(?:class|def|defp|enum|fn|fun|func|function|interface|module|struct|trait|type) "
    r"(?:\([^()]{0,80}\) |self\.)?(\w+)"
    r"|^(?:export |pub )?(?:const |let |var |static )?(\w+) ?(?::[^=]{1,80})?=(?![=>]| ?require\()"
    r"|^[\w\s<>\[\],*&:]{0,120}?\b(\w+)\([^()]{0,300}\)[\w\s:<>\[\],|]{0,80}\{$"
)
_VARIABLE = re.compile(r"(?i:env(?:iron)?)(?:\W{1,2}(?:get|fetch|var))?\W{1,3}([A-Z][A-Z\d]*_[A-Z\d_]+)\b")
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "Gemfile", "go.mod")
_DEPENDENCY = re.compile(
    r"""(?:^|["'])@?([A-Za-z][\w-]+)(?:["']: "[\^~\d]|\[|\s?[<>=~]=| = ["{]\W?\d|$)""", re.MULTILINE
)

_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
_WRITTEN = re.compile(
    r"`(?P<quoted>[^`\n]{1,300})`|\]\((?P<linked>[^()\s]{1,300})\)"
    r"|(?<![^\s(*\"'])@?(?P<bare>[\w.-]++(?:/[\w.-]++)++|[A-Za-z_][\w.]*+\(\))(?![/<{\[*]\S*\w)"
)
_PATH = re.compile(r"(?P<path>[\w.@()\[\]/-]+?)(?::\d+(?:[-:]\d+)?|#[\w-]+|::?(?P<member>[A-Za-z_][\w:.]*)(?:\(\))?)?")

_SYMBOL = re.compile(
    r"(?:(?:await|new|def|class) |@)?(?P<name>[A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*)(?P<call>\(.*\))?"
)
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z\d][A-Z]")
_PLACEHOLDER = re.compile(r"(?<![a-z])(?:foo|bar|baz|my|your|some|something|example|xx+|xyz|nnn+|yyyy)(?![a-z])")
_BUILT = re.compile(r"(?:^|/)(?:node_modules|dist|build|out|target|coverage|generated|__generated__|\.?venv|\.next)/")
_IMAGINES = re.compile(
    r"\b(?:e\.g|for instance|examples?|such as|like|named?|naming|creates?|add(?: an?)?|implement|a new|would"
    r"|generates?|writes?|outputs?)\b|\[ \]",
    re.IGNORECASE,
)
_NOT_YET = re.compile(r"\b(?:will be|planned|generated|optional|if (?:present|it exists)|todo)\b", re.IGNORECASE)
FORBIDS = re.compile(r"\b(?:never|not|don't|no|avoid|instead of|rather than|over|deprecated)\b", re.IGNORECASE)
_OTHERS = re.compile(r"\b(?:librar(?:y|ies)|framework|built-?in|stdlib|sdk|upstream|third-party|mcp|tools?)\b", re.I)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]+[a-z]\w*|\b[A-Z][A-Za-z]+(?='s\b)")
_COMMON_API = re.compile(
    r"use[A-Z]\w+|to[A-Z]\w+|(?:assert|mock|spy|expect)\w+|(?:before|after)(?:Each|All)|(?:set|clear)(?:Timeout|Interval)"
    r"|(?:get|query|find)(?:All|Element|Elements)?By\w+|\w+EventListener|querySelector\w*|structuredClone|forEach"
    r"|(?:select|prefetch)_related|bulk_\w+|\w+_or_(?:404|create|else|default)|(?:set|tear)(?:Up|Down)\w*|__\w+__"
)


class LostName(NamedTuple):
    written: str
    last_commit: str | None
    """None when git never had it."""
    removal: Revision | None = None


class _Mention(NamedTuple):
    sentence: Sentence
    written: str

    @property
    def opening(self) -> str:
        return self.sentence.prose(until=self.written)


class Paths:
    """Finds the files that a path in a note may mean. The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._listing = index.listing

    def meant_by(self, path: str, folder: str) -> list[str]:
        """Notes give a path from their own folder, from the root, or by its last names alone."""
        for base in (folder, ""):
            joined = posixpath.normpath(posixpath.join(base, path))
            if self._listing.has(joined):
                return [joined]
        ending = posixpath.normpath(path)
        return [one for one in self.by_name.get(posixpath.basename(ending), ()) if one.endswith(f"/{ending}")]

    @cached_property
    def by_name(self) -> dict[str, set[str]]:
        """Files and folders, by their last name."""
        found: dict[str, set[str]] = {}
        for path in self._listing.files:
            while path:
                namesakes = found.setdefault(posixpath.basename(path), set())
                if path in namesakes:
                    break
                namesakes.add(path)
                path = posixpath.dirname(path)
        return found


def lost_names(sentences: list[Sentence], index: CodeIndex, paths: Paths) -> dict[Sentence, list[LostName]]:
    mentions = [
        _Mention(sentence, written)
        for sentence in sentences
        if not sentence.is_fenced
        for written in dict.fromkeys(written_as_code(sentence.source))
    ]
    evidence = _CodeEvidence(index, {sentence.path for sentence in sentences})
    checker = _MentionChecker(index, paths, evidence)
    missing = {mention: path for mention in mentions if (path := checker.missing_path(mention))}
    names = {one: name for one in mentions if one not in missing and (name := last_name(one.written))}
    absent = evidence.absent(set(names.values()), set(missing.values()))
    defined = evidence.last_defined(absent.intersection(names.values()))
    lost: dict[Sentence, list[LostName]] = {}
    for mention in mentions:
        name, path = names.get(mention, ""), missing.get(mention, "")
        if path in absent:
            commit = evidence.last_had(posixpath.normpath(posixpath.join(mention.sentence.folder, path)))
            lost.setdefault(mention.sentence, []).append(LostName(mention.written, commit or evidence.last_had(path)))
        elif name in absent and (name in defined or checker.is_own_symbol(mention, name)):
            lost.setdefault(mention.sentence, []).append(LostName(mention.written, *defined.get(name, (None, None))))
    return lost


def written_as_code(text: str) -> Iterator[str]:
    for match in _WRITTEN.finditer(_ADDRESS.sub(" ", text)):
        written = (match["quoted"] or match["linked"] or match["bare"].rstrip(".")).strip()
        if written:
            yield written


def as_path(written: str) -> tuple[str, str] | None:
    """The path without a line number, and the symbol after it, if any."""
    match = _PATH.fullmatch(written.replace("\\", "/"))
    if not match or match["path"].endswith(")") or not re.search(r"\w/|.\.[A-Za-z]\w{0,7}$", match["path"]):
        return None
    return match["path"], match["member"] or ""


class _CodeEvidence:
    """What the code and its history say of a name. `notes` are the files being checked, which prove nothing."""

    def __init__(self, index: CodeIndex, notes: Collection[str]) -> None:
        self._index = index
        self._root = index.checkout.root
        self._files = [
            path
            for path, file in index.listing.files.items()
            if file.skipped in (None, "generated") and path not in notes and not _is_prose(path)
        ]
        self.libraries: set[str] = set()
        """What the project imports or depends on, in lower case. `absent` fills it."""

    def absent(self, words: set[str], phrases: set[str]) -> set[str]:
        """The words and phrases that no code or configuration holds."""
        words, phrases = set(words), set(phrases)
        for path in self._files if words or phrases else ():
            text = self._index.listing.read(path).text
            words.difference_update(_WORD.findall(text), _WORD.findall(path))
            phrases = {phrase for phrase in phrases if phrase not in text}
            imported = [one or other for one, other in _IMPORT.findall(text)]
            self.libraries.update(map(str.lower, _DEPENDENCY.findall(text) if path.endswith(_MANIFESTS) else imported))
        return words | phrases

    def last_defined(self, names: Collection[str]) -> dict[str, tuple[str, Revision | None]]:
        """For each, the last of the recent commits whose code defined it or read it from the environment, and the next.

        To have called a library's function is not enough.
        """
        if not names or not self._index.checkout.git_dir:
            return {}
        commits = git(self._root, "rev-list", f"-{limits.FILE_REVISIONS}", "HEAD", "--")
        if not commits:
            return {}
        options = ("-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color")
        search = f"-G{'|'.join(sorted(names)[: limits.LIST_ITEMS])}"
        log = ("log", "--no-walk=unsorted", "--stdin", "--format=%x00%P%x00%H%x00%s")
        uncommitted = git(self._root, "diff-index", *options, search, "HEAD", "--") or ""
        patches = git_bytes(self._root, *log, *options, search, request=f"{commits}\n".encode()) or b""
        defined: dict[str, tuple[str, Revision | None]] = {}
        is_code, parent, removal = False, commits.partition("\n")[0], None
        for line in f"{uncommitted}\n{patches.decode(errors='replace')}".split("\n"):
            if line.startswith("\0"):
                _, parents, commit, subject = line.split("\0", 3)
                parent, removal = parents.partition(" ")[0], Revision(commit, subject, "", "")
            elif line.startswith("diff --git "):
                is_code = modes_of(line.rstrip('"'))[0] == "code"
            elif is_code and line.startswith("-") and any(name in line for name in names):
                code = line[1:500].rstrip()
                for name in (*map("".join, DEFINITION.findall(code)), *_VARIABLE.findall(code)):
                    defined.setdefault(name, (parent, removal))
        return defined

    def last_had(self, path: str) -> str | None:
        """The last commit with a file or folder whose path ends so."""
        return next((commit for deleted, commit in self._deleted if f"/{path}/" in deleted), None)

    def is_ignored(self, path: str) -> bool:
        return self._index.checkout.git_dir is not None and any(
            git(self._root, "check-ignore", "--quiet", "--no-index", "--", f"./{path}{end}") is not None
            for end in ("", "/")
        )

    @cached_property
    def _deleted(self) -> list[tuple[str, str]]:
        """Each file between slashes, with the commit before it went. The latest come first."""
        found, commit = [], self._index.checkout.head().commit
        if commit:
            options = ("-z", "--name-only", "--no-renames", "--diff-filter=D")
            fields = git_fields(self._root, "diff-index", *options, "HEAD", "--")
            fields += git_fields(self._root, "log", *options, "--format=/%P", f"-{limits.COMMITS}", "HEAD", "--")
            for field in map(str.strip, fields):
                if field.startswith("/"):
                    commit = field[1:].partition(" ")[0]
                else:
                    found.append((f"/{field}/", commit))
        return found


class _MentionChecker:
    def __init__(self, index: CodeIndex, paths: Paths, evidence: _CodeEvidence) -> None:
        self._index = index
        self._paths = paths
        self._evidence = evidence

    def missing_path(self, mention: _Mention) -> str | None:
        """The path, when it was the project's and is not there."""
        named = as_path(mention.written)
        if not named or named[0].startswith("/") or _BUILT.search(named[0]):
            return None
        path, folder, checkout = posixpath.normpath(named[0]), mention.sentence.folder, self._index.checkout
        places = {posixpath.normpath(posixpath.join(base, path)) for base in (folder, "")}
        places = {place for place in places if not place.startswith("..")}
        # A TypeScript import names the file that will be built.
        spellings = {path, re.sub(r"\.js(x?)$", r".ts\1", path)}
        is_listed = any(self._paths.meant_by(one, folder) for one in spellings)
        if is_listed or any(is_on_disk(checkout, one) for one in places):
            return None
        if not (any(map(self._evidence.last_had, places)) or self._lies_among_code(mention, places)):
            return None
        is_elsewhere = any(self._evidence.is_ignored(one) or not_checked_out(checkout, one) for one in places)
        return None if is_elsewhere else path

    def is_own_symbol(self, mention: _Mention, name: str) -> bool:
        """Whether a name that neither the tree nor the history has still reads as one of the project's."""
        if _is_made_up(mention):
            return False
        named = as_path(mention.written)
        if named and named[1]:
            return len(self._paths.meant_by(named[0], mention.sentence.folder)) == 1
        match = _SYMBOL.fullmatch(mention.written)
        if not match or hasattr(builtins, name) or _COMMON_API.fullmatch(name):
            return False
        *owners, _ = re.split(r"\.|::|#", match["name"])
        namesakes = self._index.named(owners[-1]) if owners else []
        classes = [one.symbol for one in namesakes if one.symbol.kind == "class"]
        if classes:
            # With a base or a decorator, the member may be a library's.
            return all(re.fullmatch(r"[\w ]*class \w+\W{0,3}", one.signature) for one in classes)
        if not match["call"] or FORBIDS.search(mention.opening) or self._speaks_of_library(mention):
            return False
        if owners:
            return self._is_own_module(owners)
        return bool(_COMPOUND.search(name)) and not name.isupper()

    def _lies_among_code(self, mention: _Mention, places: set[str]) -> bool:
        """A source file in a folder of the project, or in a lost folder directly inside one."""
        parents = {posixpath.dirname(place) for place in places}
        folders = parents | {posixpath.dirname(parent) for parent in parents}
        return (
            "/" in mention.written.removeprefix("./")
            and all(modes_of(place)[0] == "code" and not place.endswith((".html", ".css")) for place in places)
            and any(folder and self._index.listing.has(folder) for folder in folders - {mention.sentence.folder})
            and not _is_made_up(mention)
        )

    def _is_own_module(self, owners: list[str]) -> bool:
        return owners[0] not in sys.stdlib_module_names and any(
            self._paths.meant_by("/".join(owners) + suffix, "") for suffix in (".py", ".rs")
        )

    def _speaks_of_library(self, mention: _Mention) -> bool:
        prose = mention.sentence.prose()
        said = set(re.findall(r"[a-z][\w-]+", prose.lower())) & self._evidence.libraries
        own = {name.partition(".")[0].lower() for name in self._paths.by_name}
        sentence = mention.sentence._replace(lead="").prose()
        return bool(
            said - own - sys.stdlib_module_names - STOP_WORDS
            or _OTHERS.search(prose)
            or any(not self._index.named(name) and name.lower() not in own for name in _PROPER_NAME.findall(sentence))
        )


def _is_prose(path: str) -> bool:
    return "docs" in modes_of(path) or path.endswith(("rules", "CHANGELOG", "CHANGES"))


def last_name(written: str) -> str | None:
    """The last part of the symbol that is written, if it looks like one."""
    path, member = as_path(written) or ("", "")
    if path and (member or "/" in path or modes_of(path) != ("text",)):
        return re.split(r"[:.]", member)[-1] or None
    match = _SYMBOL.fullmatch(written)
    if not match:
        return None
    name = re.split(r"[.:#]", match["name"])[-1]
    return name if match["call"] or name != match["name"] or _COMPOUND.search(name) or name.istitle() else None


def _is_made_up(mention: _Mention) -> bool:
    spelled = " ".join(words(mention.written.partition("(")[0])).lower()
    is_pattern = re.search(
        r"path/to|\.\.\.|\[|\bmy[A-Z_-]|\b(?:your|some)[A-Z_/-]|(?:[nN]ame|NAME)[./]", mention.written
    )
    return bool(
        is_pattern
        or _PLACEHOLDER.search(spelled)
        or _IMAGINES.search(mention.opening)
        or _NOT_YET.search(mention.sentence.prose())
    )
