"""Finds the lines of notes that name code which no longer exists.

A name counts only when there is evidence that it was the project's own, and not an example or a library's.
"""

import builtins
import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from codemoor.code.index import CodeIndex
from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.ingest.markdown import MarkdownBlock, parse_page
from codemoor.ingest.records import DeadReference
from codemoor.notes.context import Context
from codemoor.notes.model import Note, title_heading
from codemoor.repo.checkout import is_on_disk, not_checked_out
from codemoor.repo.git import git, git_bytes, git_fields
from codemoor.retrieval.words import STOP_WORDS, words
from codemoor.syntax.languages import modes_of

_WORD = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(
    r"^[ \t]*(?:from|import|use|using) ([A-Za-z]\w+)(?=[\w.]* import |\.\w|::|;| as \w+$|$)"
    r"""|(?:\w from |\} from |require\()["']@?([a-z][\w-]+)[\w/.-]*["'](?=[;)]|$)""",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"\b(?:class|def|defp|enum|fn|fun|func|function|interface|module|struct|trait|type) "
    r"(?:\([^()]{0,80}\) |self\.)?(\w+)"
    r"|^(?:export |pub )?(?:const |let |var |static )?(\w+) ?(?::[^=]{1,80})?=(?![=>]| ?require\()"
    r"|^[\w\s<>\[\],*&:]{0,120}?\b(\w+)\([^()]{0,300}\)[\w\s:<>\[\],|]{0,80}\{$"
)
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
_CODE = re.compile(r"`[^`]*`|(?<!\S)[^\s/]*/\S+")
_CONTEXT_CHARACTERS = 2_000
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z\d][A-Z]")
_PLACEHOLDER = re.compile(r"(?<![a-z])(?:foo|bar|baz|my|your|some|something|example|xx+|xyz|nnn+|yyyy)(?![a-z])")
_BUILT = re.compile(r"(?:^|/)(?:node_modules|dist|build|out|target|coverage|generated|__generated__|\.?venv|\.next)/")
_TELLS_HISTORY = re.compile(
    r"(?:\b(?:was|were|been|we|got|since)\s+(?:\w+ )?|^[^\w\n]*|\()"
    r"(?:removed|deleted|dropped|renamed|replaced|retired|moved)\b"
    r"|\b(?:replaces|no longer|formerly|previously|(?:is|are) gone|used to (?:be|live|have)|there is no"
    r"|(?:does not|doesn't|do not|don't) exist)\b",
    re.IGNORECASE | re.MULTILINE,
)
_IMAGINES = re.compile(
    r"\b(?:e\.g|for instance|examples?|such as|like|named?|naming|creates?|add(?: an?)?|implement|a new|would"
    r"|generates?|writes?|outputs?)\b|\[ \]",
    re.IGNORECASE,
)
_NOT_YET = re.compile(r"\b(?:will be|planned|generated|optional|if (?:present|it exists)|todo)\b", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:never|not|don't|no|avoid|instead of|rather than|over|deprecated)\b", re.IGNORECASE)
_OTHERS = re.compile(r"\b(?:librar(?:y|ies)|framework|built-?in|stdlib|sdk|upstream|third-party|mcp|tools?)\b", re.I)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]+[a-z]\w*|\b[A-Z][A-Za-z]+(?='s\b)")
_COMMON_API = re.compile(
    r"use[A-Z]\w+|to[A-Z]\w+|(?:assert|mock|spy|expect)\w+|(?:before|after)(?:Each|All)|(?:set|clear)(?:Timeout|Interval)"
    r"|(?:get|query|find)(?:All|Element|Elements)?By\w+|\w+EventListener|querySelector\w*|structuredClone|forEach"
    r"|(?:select|prefetch)_related|bulk_\w+|\w+_or_(?:404|create|else|default)|(?:set|tear)(?:Up|Down)\w*|__\w+__"
)


class ParsedNote(NamedTuple):
    path: str
    folder: str
    """The project's folder from which its relative paths start."""
    blocks: list[MarkdownBlock]


class _Mention(NamedTuple):
    note: ParsedNote
    line: int
    text: str
    written: str
    prose: str
    """The sentence around it, with its heading and what leads into it, but without code."""
    opening: str
    """The part of `prose` that comes before the mention."""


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


def dead_references(notes: list[ParsedNote], index: CodeIndex, paths: Paths) -> list[DeadReference]:
    mentions = [mention for note in notes for mention in _mentions(note)]
    evidence = _CodeEvidence(index, {note.path for note in notes})
    checker = _MentionChecker(index, paths, evidence)
    missing: dict[int, str] = {}
    names: dict[int, str] = {}
    for at, mention in enumerate(mentions):
        if path := checker.missing_path(mention):
            missing[at] = path
        elif name := _last_name(mention.written):
            names[at] = name
    absent = evidence.absent(set(names.values()), set(missing.values()))
    defined = evidence.once_defined(absent.intersection(names.values()))
    dead = []
    for at, mention in enumerate(mentions):
        name = names.get(at, "")
        is_dead_name = name in absent and (name in defined or checker.is_own_symbol(mention, name))
        if is_dead_name or missing.get(at) in absent:
            text = shorten(mask(mention.text), 300)
            dead.append(DeadReference(mention.note.path, mention.line, mention.written, text))
    return list(dict.fromkeys(dead))


def missing_code(proposals: list[Note], context: Context) -> dict[str, list[str]]:
    """For each proposal that has any, by id: the names in it whose code no longer exists."""
    if not proposals or context.index_problem():
        return {}
    index = context.index
    known = _known_results(index, index.generation, context.judge.versions.history.head)
    new = {note.id: note for note in proposals if (note.id, note.text) not in known}
    if new:
        found = dead_references(list(map(_parsed, new.values())), index, Paths(index))
        for note in new.values():
            known[note.id, note.text] = list(dict.fromkeys(one.name for one in found if one.path == note.id))
    return {note.id: known[note.id, note.text] for note in proposals if known[note.id, note.text]}


def source_folder(note: Note) -> str:
    """Where the relative paths of a proposal from one of the project's files start."""
    match = re.fullmatch(r"file:(?!/|[A-Za-z]:/)(.*)/[^/]*", note.origin)
    return match[1] if match else ""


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

    def once_defined(self, names: Collection[str]) -> set[str]:
        """The names that code in the recent commits defined. To have called a library's function is not enough."""
        if not names or not self._index.checkout.git_dir:
            return set()
        commits = git(self._root, "rev-list", f"-{limits.FILE_REVISIONS}", "HEAD", "--")
        if not commits:
            return set()
        options = ("--no-walk", "--stdin", "--root", "-p", "-U0", "--format=", "--no-ext-diff", "--no-textconv")
        search = f"-G{'|'.join(sorted(names)[: limits.LIST_ITEMS])}"
        patches = git_bytes(self._root, "log", *options, "--no-color", search, request=f"{commits}\n".encode())
        defined: set[str] = set()
        is_code = False
        for line in (patches or b"").decode(errors="replace").split("\n"):
            if line.startswith("diff --git "):
                is_code = modes_of(line.rstrip('"'))[0] == "code"
            elif is_code and line.startswith(("+", "-")) and any(name in line for name in names):
                defined.update(*_DEFINITION.findall(line[1:500].rstrip()))
        return defined.intersection(names)

    def once_had(self, path: str) -> bool:
        """True when git has had a file or folder whose path ends so."""
        return f"/{path}\0" in self._past_paths or f"/{path}/" in self._past_paths

    def is_ignored(self, path: str) -> bool:
        return self._index.checkout.git_dir is not None and any(
            git(self._root, "check-ignore", "--quiet", "--no-index", "--", f"./{path}{end}") is not None
            for end in ("", "/")
        )

    @cached_property
    def _past_paths(self) -> str:
        if self._index.checkout.git_dir is None:
            return ""
        options = ("-z", "--name-only", "--no-renames", "--diff-filter=D", "--format=")
        deleted = git_fields(self._root, "log", *options, f"-{limits.COMMITS}", "HEAD", "--")
        deleted += git_fields(self._root, "diff-index", *options[:-1], "HEAD", "--")
        return "".join(f"/{path.strip()}\0" for path in deleted)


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
        path, folder, checkout = posixpath.normpath(named[0]), mention.note.folder, self._index.checkout
        places = {posixpath.normpath(posixpath.join(base, path)) for base in (folder, "")}
        places = {place for place in places if not place.startswith("..")}
        # A TypeScript import names the file that will be built.
        spellings = {path, re.sub(r"\.js(x?)$", r".ts\1", path)}
        is_listed = any(self._paths.meant_by(one, folder) for one in spellings)
        if is_listed or any(is_on_disk(checkout, one) for one in places):
            return None
        if not (any(map(self._evidence.once_had, places)) or self._lies_among_code(mention, places)):
            return None
        is_elsewhere = any(self._evidence.is_ignored(one) or not_checked_out(checkout, one) for one in places)
        return None if is_elsewhere else path

    def is_own_symbol(self, mention: _Mention, name: str) -> bool:
        """Whether a name that neither the tree nor the history has still reads as one of the project's."""
        if _is_made_up(mention):
            return False
        named = as_path(mention.written)
        if named and named[1]:
            return len(self._paths.meant_by(named[0], mention.note.folder)) == 1
        match = _SYMBOL.fullmatch(mention.written)
        if not match or hasattr(builtins, name) or _COMMON_API.fullmatch(name):
            return False
        *owners, _ = re.split(r"\.|::|#", match["name"])
        namesakes = self._index.named(owners[-1]) if owners else []
        classes = [one.symbol for one in namesakes if one.symbol.kind == "class"]
        if classes:
            # With a base or a decorator, the member may be a library's.
            return all(re.fullmatch(r"[\w ]*class \w+\W{0,3}", one.signature) for one in classes)
        if not match["call"] or _FORBIDS.search(mention.opening) or self._speaks_of_library(mention):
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
            and any(folder and self._index.listing.has(folder) for folder in folders - {mention.note.folder})
            and not _is_made_up(mention)
        )

    def _is_own_module(self, owners: list[str]) -> bool:
        return owners[0] not in sys.stdlib_module_names and any(
            self._paths.meant_by("/".join(owners) + suffix, "") for suffix in (".py", ".rs")
        )

    def _speaks_of_library(self, mention: _Mention) -> bool:
        said = set(re.findall(r"[a-z][\w-]+", mention.prose.lower())) & self._evidence.libraries
        own = {name.partition(".")[0].lower() for name in self._paths.by_name}
        sentence = mention.prose.rpartition("\n")[2]
        return bool(
            said - own - sys.stdlib_module_names - STOP_WORDS
            or _OTHERS.search(mention.prose)
            or any(not self._index.named(name) and name.lower() not in own for name in _PROPER_NAME.findall(sentence))
        )


def _is_prose(path: str) -> bool:
    return "docs" in modes_of(path) or path.endswith(("rules", "CHANGELOG", "CHANGES"))


def _mentions(note: ParsedNote) -> Iterator[_Mention]:
    lead = ""
    for block in (block for block in note.blocks if block.kind != "code"):
        is_fenced = False
        lines = block.text.split("\n")
        for at, text in enumerate(lines):
            is_fenced ^= text.lstrip().startswith(("```", "~~~"))
            runs_on = at and re.match(r"\s*(?![-*+|]|\d+\.)\S", text)
            before = re.split(r"\.\s|\.$", lines[at - 1])[-1] if runs_on else ""
            for sentence in () if is_fenced else re.split(r"(?<=[a-z`)]{2}\.)\s+(?=[A-Z`])", text):
                context = "\n".join((*block.headings[-1:], lead, before))[-_CONTEXT_CHARACTERS:]
                prose = _CODE.sub("", f"{context} {sentence}")
                if len(sentence) <= _CONTEXT_CHARACTERS and not _TELLS_HISTORY.search(prose):
                    for written in written_as_code(sentence):
                        opening = _CODE.sub("", f"{context} {sentence.partition(written)[0]}")
                        yield _Mention(note, block.line + at, text, written, prose, opening)
                before = ""
        leads_in = block.kind == "paragraph" and block.text.rstrip("*").endswith(":")
        lead = lines[-1].rpartition(". ")[2] if leads_in else ""


def _last_name(written: str) -> str | None:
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
        or _NOT_YET.search(mention.prose)
    )


def _parsed(note: Note) -> ParsedNote:
    heading = title_heading(note.title, note.content) or ""
    return ParsedNote(note.id, source_folder(note), parse_page(f"# {heading}\n\n{note.content}", True).blocks)


@lru_cache(maxsize=1)
def _known_results(*_state_of_code: object) -> dict[tuple[str, str], list[str]]:
    """The same dictionary until the code changes. Results are kept in it, since finding them reads every file."""
    return {}
