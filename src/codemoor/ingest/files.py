"""Turns files of notes into findings, and lists the lines that name code which is gone."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.ingest.dead_references import ParsedNote, Paths, as_path, dead_references, written_as_code
from codemoor.ingest.markdown import (
    MarkdownBlock,
    MarkdownPage,
    NotePassage,
    memory_type_of,
    parse_page,
    passages_of,
    record_of,
)
from codemoor.ingest.records import DeadReference, Finding
from codemoor.notes.context import Context
from codemoor.notes.model import headed_title
from codemoor.notes.store.format import read_text
from codemoor.notes.store.headers import Unreadable
from codemoor.repo.checkout import is_too_wide
from codemoor.repo.files import skipped_by_name
from codemoor.syntax.languages import MARKDOWN, language_name, modes_of

_RULES = re.compile(
    r"(?:^|/)(?:(?:CLAUDE|AGENTS?|GEMINI)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules"
    r"|\.github/copilot-instructions\.md|\.github/instructions/.+\.md"
    r"|(?:\.(?:cursor|windsurf|claude)/rules|\.clinerules)/.+\.mdc?)$",
    re.IGNORECASE,
)
_RECORD_PATH = re.compile(
    r"(?:^|/)(?:(?:adrs?|(?:architecture[-_])?decisions?(?:[-_](?:records|log))?)/(?:[^/]+/)?[^/]+|adr[-_]?\d[^/]*)"
    r"\.(?:md|markdown|rst)$",
    re.IGNORECASE,
)
_TOOL_FOLDERS = (".claude/rules", ".clinerules", ".cursor/rules", ".github", ".windsurf/rules")
_NOT_NOTES = ("node_modules", "site-packages", ".git", ".obsidian", ".trash", ".venv")
_SAMPLES = re.compile(r"(?:^|/)(?:fixtures?|testdata|vendor|third_party)/")

_NO_RECORD = re.compile(r"readme|index|(?:.*[-_.])?template", re.IGNORECASE)
_FILE_TITLE = re.compile(r"\S+\.mdc?\b.*|.*\b(?:claude|agents?|copilot|cursor|repository|memory)\b.*", re.IGNORECASE)
_SCOPED_BY_FOLDER = re.compile(r"(?:^|/)(?:\.\w+/.*|(?:CLAUDE|AGENTS?|GEMINI)[^/]*|\.\w+rules)$")


def read_files(sources: list[str], context: Context) -> tuple[list[Finding], list[DeadReference]]:
    files = list(dict.fromkeys(file for source in sources for file in _files_of(source, context)))
    if len(files) > limits.INGESTED_FILES:
        raise InputError(f"That is {len(files):,} files; the limit is {limits.INGESTED_FILES:,}. Give fewer at once.")
    if not files:
        return [], []
    has_map, paths, notices = not context.index_problem(), Paths(context.index), context.store.notices
    findings: list[Finding] = []
    notes = []
    for done, file in enumerate(files, start=1):
        try:
            source = _NotesFile(file, context.index.checkout.root, paths)
        except Unreadable as problem:
            if len(files) == 1:
                raise InputError(f"Cannot read {file}: {problem}. Give a readable file of notes.") from problem
            notices.warn(f"Skipped {file}: {problem}.")
            continue
        found, blocks = source.read()
        for finding in found:
            if len(finding.content) > limits.NOTE_CHARACTERS:
                notices.warn(f"Left out {finding.origin}: it has over {limits.NOTE_CHARACTERS:,} characters. Split it.")
            else:
                findings.append(finding)
        notes.append(ParsedNote(source.name, source.folder, blocks))
        notices.progress("Reading notes", done, len(files))
    if not findings:
        notices.warn(
            "Nothing in those files reads as a note or a decision that still stands. "
            "For an index of links, give the folder that it lists."
        )
    return findings, dead_references(notes, context.index, paths) if has_map else []


class _NotesFile:
    def __init__(self, file: Path, root: Path, paths: Paths) -> None:
        self._file = file
        self._paths = paths
        self._is_plain = file.suffix.lower() in ("", ".txt")
        self._page: MarkdownPage = parse_page(read_text(file, guess=True), indents_code=not self._is_plain)
        is_inside = file.is_relative_to(root)
        self.name = (file.relative_to(root) if is_inside else file).as_posix()
        self.folder = self.name.rpartition("/")[0] if is_inside else ""
        scoped = _SCOPED_BY_FOLDER.search(self.name) if is_inside else None
        self._governed = self.name[: scoped.start()] if scoped and not re.match(r"docs?/", self.name) else ""

    def read(self) -> tuple[list[Finding], list[MarkdownBlock]]:
        """The findings, and the blocks to check for dead references."""
        page = self._page
        is_filed_as_record = bool(_RECORD_PATH.search(self.name))
        if is_filed_as_record and _NO_RECORD.fullmatch(self._file.stem):
            return [], []
        if record := record_of(page, is_filed_as_record):
            if not record.stands:
                return [], []
            return [self._finding(record.decision[0].line, record.text, "decision", record.title)], record.decision
        return [self._from_passage(passage) for passage in passages_of(page, self._is_plain)], page.blocks

    def _from_passage(self, passage: NotePassage) -> Finding:
        fields = self._page.fields
        headings = [name for at, name in enumerate(passage.headings) if at or not _FILE_TITLE.fullmatch(name)]
        subject = fields.get("title") or fields.get("name") or fields.get("description", "")
        subject = subject or (self._file.name if ":\n- " in passage.text else "")
        heading = shorten(mask(" > ".join(headings[-2:]) or subject), 80)
        title = headed_title(heading, mask(passage.text))
        return self._finding(passage.line, passage.text, memory_type_of(passage, fields.get("type", "")), title)

    def _finding(self, line: int, text: str, memory_type: str, title: str) -> Finding:
        named = (as_path(written) for written in written_as_code(f"{title}\n{text}"))
        meant = (self._paths.meant_by(path[0], self.folder) for path in named if path)
        files = tuple(found[0] for found in meant if len(found) == 1) or tuple(self._scope())
        return Finding(text, memory_type, f"file:{self.name}:{line}", str(self._file), title, files=files)

    def _scope(self) -> Iterator[str]:
        """The folders that a rule file is for: those of its globs, or else the one that it lies in."""
        fields = self._page.fields
        globs = fields.get("globs") or fields.get("applyto") or fields.get("paths") or ""
        for glob in re.findall(r"(?:[^,{}\s\"'\[\]]|\{[^{}]*\})+", globs) or [""]:
            names = takewhile(lambda name: not re.search(r"[*?{]", name), glob.removeprefix("./").split("/"))
            yield "/".join(filter(None, (self._governed, *names)))


def _files_of(given: str, context: Context) -> list[Path]:
    """Real paths. A relative one starts at the project's folder, or else at the current one."""
    checkout, written = context.index.checkout, os.path.expanduser(given)
    places = [os.path.join(folder, written) for folder in (checkout.start, checkout.root, "")]
    found = next(filter(os.path.exists, places), None)
    if not found:
        raise InputError(f"{given} does not exist. Give a file or folder of notes, a thread's URL or '#N'.")
    path = Path(os.path.realpath(found))
    if not path.is_dir():
        if not _holds_notes(Path(found)) or skipped_by_name(path.name):
            raise InputError(f"{given} is not a file of notes. Give Markdown, plain text or an agent's rule file.")
        return [path]
    if is_too_wide(path):
        raise InputError(f"{path} is a home or root folder. Give the folder that holds the notes.")
    files = _in_folder(path, context)
    if not files:
        context.store.notices.warn(
            f"{path} has no rule files or decision records. Name a Markdown file, or a folder of them, to read it."
        )
    return files


def _holds_notes(file: Path) -> bool:
    return _is_markdown(file.name) or file.suffix.lower() in (".txt", ".rst") or bool(_RULES.search(file.name))


def _is_markdown(path: str) -> bool:
    return language_name(path) == MARKDOWN


def _in_folder(folder: Path, context: Context) -> list[Path]:
    """In a folder of code, the rule files and decision records. In a folder of notes, all Markdown."""
    root = context.index.checkout.root
    paths = []
    if folder.is_relative_to(root) and not context.index_problem():
        prefix = "" if folder == root else f"{folder.relative_to(root).as_posix()}/"
        paths = [path.removeprefix(prefix) for path in context.index.listing.files if path.startswith(prefix)]
    paths = paths or list(_walk(folder, ""))
    if folder == root or sum(modes_of(path)[0] == "code" for path in paths) > sum(map(_is_markdown, paths)):
        # Personal rules are often ignored by git, so the listing lacks them.
        paths += [*_walk(folder, "", deep=False), *(path for top in _TOOL_FOLDERS for path in _walk(folder, top))]
        paths = [path for path in paths if _is_known_kind(path) and not _SAMPLES.search(path)]
    else:
        paths = [path for path in paths if _is_markdown(path) or _is_known_kind(f"{folder.name}/{path}")]
    files = dict.fromkeys(Path(os.path.realpath(folder / path)) for path in sorted(set(paths)))
    # A link in a cloned repository must not bring in a file from elsewhere on the machine.
    return [
        file
        for file in files
        if (file.is_relative_to(folder) or file.is_relative_to(root)) and _holds_notes(file) and file.is_file()
    ]


def _is_known_kind(path: str) -> bool:
    """In lower case, `docs/agents.md` is a page about agents."""
    is_page = "/" in path and path.rpartition("/")[2] in ("agent.md", "agents.md", "claude.md", "gemini.md")
    return bool(_RECORD_PATH.search(path) or (_RULES.search(path) and (not is_page or "rules/" in path)))


def _walk(folder: Path, top: str, deep: bool = True) -> Iterator[str]:
    count = 0
    for place, folders, names in os.walk(folder / top):
        folders[:] = [name for name in folders if deep and name not in _NOT_NOTES]
        count += len(names)
        if count > limits.PROJECT_FILES:
            raise InputError(f"{folder} holds over {limits.PROJECT_FILES:,} files. Give the folder that has the notes.")
        yield from (Path(place, name).relative_to(folder).as_posix() for name in names)
