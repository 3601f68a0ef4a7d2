"""Finds the files of notes that are the project's own, and turns them into findings."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.ingest.markdown import (
    MarkdownBlock,
    MarkdownPage,
    memory_type_of,
    parse_page,
    passages_of,
    record_of,
)
from codemoor.ingest.names import Paths, as_path, written_as_code
from codemoor.ingest.prose import Page
from codemoor.ingest.records import Finding, LeftOut, Passage
from codemoor.ingest.sections import Section, sections_of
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
# A guide directly in `examples/` or `skills/` is the project's own. One in a folder below is not.
_FOREIGN = {
    "an installed skill or plugin": r"skills/[^/]+|\.\w+/(?:plugins|extensions|worktrees)",
    "vendored code": r"_?vendor(?:s|ed)?|(?:third|3rd)[-_]?party|(?:externals?|extern|deps|submodules)/[^/]+",
    "a test fixture": r"(?:[^/]*[-_])?(?:fixtures?|test[-_]?data|__mocks__|snapshots)_*",
    "a sample project": r"(?:examples?|samples?|demos?|templates?|starters?|playgrounds?)/[^/]+"
    r"|(?:sample|example|demo|dummy|fake|mock|test|template|starter)[-_](?:project|app|repo|workspace|site)[^/]*",
}
_TESTS = re.compile(r"(?:^|/)(?:[^/]*[-_])?(?:tests?|specs?|e2e|evals?)_*/[^/]+")
_PROJECT_MARKS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "pom.xml", "docs/adr")

_NO_RECORD = re.compile(r"readme|index|(?:.*[-_.])?template", re.IGNORECASE)
_FILE_TITLE = re.compile(r"\S+\.mdc?\b.*|.*\b(?:claude|agents?|copilot|cursor|repository|memory)\b.*", re.IGNORECASE)
_GLOB = re.compile(r"(?:[^,{}\n]|\{[^{}]*\})+")
_SCOPED_BY_FOLDER = re.compile(r"(?:^|/)(?:\.\w+/.*|(?:CLAUDE|AGENTS?|GEMINI)[^/]*|\.\w+rules)$")


class Reading(NamedTuple):
    findings: list[Finding]
    pages: list[Page]
    left_out: list[LeftOut]


def read_files(sources: list[str], context: Context) -> Reading:
    reading = Reading([], [], [])
    files = list(dict.fromkeys(file for source in sources for file in _files_of(source, context, reading.left_out)))
    if len(files) > limits.INGESTED_FILES:
        raise InputError(f"That is {len(files):,} files; the limit is {limits.INGESTED_FILES:,}. Give fewer at once.")
    if not files:
        return reading
    context.index_problem()
    paths, notices = Paths(context.index), context.store.notices
    for done, file in enumerate(files, start=1):
        try:
            source = _NotesFile(file, context.index.checkout.root, paths)
        except Unreadable as problem:
            if len(files) == 1:
                raise InputError(f"Cannot read {file}: {problem}. Give a readable file of notes.") from problem
            notices.warn(f"Skipped {file}: {problem}.")
            continue
        found, blocks = source.read(reading.left_out)
        for finding in found:
            if len(finding.content) > limits.NOTE_CHARACTERS:
                notices.warn(f"Left out {finding.origin}: it has over {limits.NOTE_CHARACTERS:,} characters. Split it.")
            else:
                reading.findings.append(finding)
        saved_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        reading.pages.append(Page(source.name, source.folder, tuple(blocks), saved_at))
        notices.progress("Reading notes", done, len(files))
    if not reading.findings:
        notices.warn(
            "Nothing in those files reads as a note or a decision that still stands. "
            "For an index of links, give the folder that it lists."
        )
    return reading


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
        governed = self.name[: scoped.start()] if scoped and not re.match(r"docs?/", self.name) else ""
        self._governed = governed and f"{governed}/"

    def read(self, left_out: list[LeftOut]) -> tuple[list[Finding], list[MarkdownBlock]]:
        """The findings, and the blocks to check against the code."""
        page = self._page
        is_filed_as_record = bool(_RECORD_PATH.search(self.name))
        if is_filed_as_record and _NO_RECORD.fullmatch(self._file.stem):
            left_out.append(LeftOut(self.name, None, "an index or template of decision records"))
            return [], []
        if record := record_of(page, is_filed_as_record):
            if not record.stands:
                left_out.append(LeftOut(self.name, None, "a decision that no longer stands"))
                return [], []
            return [self._finding(record.decision[0].line, record.text, "decision", record.title)], record.decision
        sections, reasons = sections_of(page, self._is_plain)
        left_out += (LeftOut(self.name, line, reason) for line, reason in sorted(reasons.items()))
        passages = [
            Passage(one.text, self._heading(one.headings), one.line) for one in passages_of(page, self._is_plain)
        ]
        return [self._from_section(section, passages) for section in sections], page.blocks

    def _from_section(self, section: Section, passages: list[Passage]) -> Finding:
        heading = self._heading(section.headings) or (self._file.name if ":\n- " in section.text else "")
        memory_type = memory_type_of(section.text, section.headings, self._page.fields.get("type", ""))
        finding = self._finding(section.first, section.text, memory_type, headed_title(heading, mask(section.text)))
        return finding._replace(passages=tuple(one for one in passages if section.first <= one.line <= section.last))

    def _heading(self, headings: tuple[str, ...]) -> str:
        fields = self._page.fields
        names = [name for at, name in enumerate(headings) if at or not _FILE_TITLE.fullmatch(name)]
        subject = fields.get("title") or fields.get("name") or fields.get("description", "")
        return shorten(mask(" > ".join(names[-2:]) or subject), 80)

    def _finding(self, line: int, text: str, memory_type: str, title: str) -> Finding:
        named = (as_path(written) for written in written_as_code(f"{title}\n{text}"))
        meant = (self._paths.meant_by(path[0], self.folder) for path in named if path)
        files, globs = tuple(found[0] for found in meant if len(found) == 1), tuple(self._globs())
        if not (files or globs):
            files = (self._governed.rstrip("/"),)
        return Finding(text, memory_type, f"file:{self.name}:{line}", str(self._file), title, files=files, globs=globs)

    def _globs(self) -> Iterator[str]:
        """As they are written. Those of a rule file in a subfolder start at that folder."""
        fields = self._page.fields
        written = fields.get("globs") or fields.get("applyto") or fields.get("paths") or ""
        if written.startswith("[") and written.endswith("]"):
            written = written[1:-1]
        for item in _GLOB.findall(written):
            glob = item.strip().removeprefix("- ").strip(" \"'")
            if glob in ("", "null", "None"):
                continue
            if self._governed and not glob.startswith((self._governed, "!")):
                glob = self._governed + (glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}")
            yield glob


def _files_of(given: str, context: Context, left_out: list[LeftOut]) -> list[Path]:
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
    files = _in_folder(path, context, left_out)
    if not files:
        context.store.notices.warn(
            f"{path} has no rule files or decision records. Name a Markdown file, or a folder of them, to read it."
        )
    return files


def _holds_notes(file: Path) -> bool:
    return _is_markdown(file.name) or file.suffix.lower() in (".txt", ".rst") or bool(_RULES.search(file.name))


def _is_markdown(path: str) -> bool:
    return language_name(path) == MARKDOWN


def _in_folder(folder: Path, context: Context, left_out: list[LeftOut]) -> list[Path]:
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
        reasons = {path: _why_foreign(folder, path) for path in sorted(paths) if _is_known_kind(path)}
        left_out += (LeftOut(path, None, reason) for path, reason in reasons.items() if reason)
        paths = [path for path, reason in reasons.items() if not reason]
    else:
        paths = [path for path in paths if _is_markdown(path) or _is_known_kind(f"{folder.name}/{path}")]
    files = dict.fromkeys(Path(os.path.realpath(folder / path)) for path in sorted(set(paths)))
    # A link in a cloned repository must not bring in a file from elsewhere on the machine.
    return [
        file
        for file in files
        if (file.is_relative_to(folder) or file.is_relative_to(root)) and _holds_notes(file) and file.is_file()
    ]


def _why_foreign(top: Path, path: str) -> str | None:
    """Why the rules in that file are not for this project."""
    # From here on, folders sort rules by subject or spell a package's name.
    place = re.sub(r"(?:^|/)(?:\.\w+/(?:rules|instructions)|\.clinerules|com|org)/.*", "/", path)
    for reason, folders in _FOREIGN.items():
        if re.search(rf"(?:^|/)(?:{folders})/", place, re.IGNORECASE):
            return reason
    for folder in PurePosixPath(path).parents[:-1]:
        if os.path.exists(top / folder / "SKILL.md"):
            return "an installed skill or plugin"
        if os.path.exists(top / folder / ".git"):
            return "another repository"
        if _TESTS.search(str(folder)) and any(os.path.exists(top / folder / mark) for mark in _PROJECT_MARKS):
            return "a test fixture"
    return None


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
