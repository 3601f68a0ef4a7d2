"""Turns files of notes into findings, and lists the lines that name code which is gone."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from codemoor import limits
from codemoor.errors import InputError
from codemoor.masking import mask
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_files import read_text
from codemoor.memory.records import headed_title
from codemoor.memory.views import Viewer
from codemoor.proposals.files.dead_references import NoteLines, dead_references
from codemoor.proposals.files.decision_records import record_of
from codemoor.proposals.files.kinds import memory_type_of
from codemoor.proposals.files.locating import RECORD_PATH, files_of
from codemoor.proposals.files.markdown import Block, Page, parse_page
from codemoor.proposals.files.passages import Passage, passages_of
from codemoor.proposals.files.references import Paths, as_path, written_as_code
from codemoor.proposals.records import DeadReference, Finding
from codemoor.text import shorten

_NO_RECORD = re.compile(r"readme|index|(?:.*[-_.])?template", re.IGNORECASE)
_FILE_TITLE = re.compile(r"\S+\.mdc?\b.*|.*\b(?:claude|agents?|copilot|cursor|repository|memory)\b.*", re.IGNORECASE)
_SCOPED_BY_FOLDER = re.compile(r"(?:^|/)(?:\.\w+/.*|(?:CLAUDE|AGENTS?|GEMINI)[^/]*|\.\w+rules)$")


def read_files(sources: list[str], viewer: Viewer) -> tuple[list[Finding], list[DeadReference]]:
    files = list(dict.fromkeys(file for source in sources for file in files_of(source, viewer)))
    if len(files) > limits.INGESTED_FILES:
        raise InputError(f"That is {len(files):,} files; the limit is {limits.INGESTED_FILES:,}. Give fewer at once.")
    if not files:
        return [], []
    has_map, paths, notices = not viewer.obstacle(), Paths(viewer.index), viewer.store.notices
    findings: list[Finding] = []
    notes = []
    for done, file in enumerate(files, start=1):
        try:
            source = _Source(file, viewer.index.checkout.root, paths)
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
        notes.append(NoteLines(source.name, source.folder, blocks))
        notices.progress("Reading notes", done, len(files))
    if not findings:
        notices.warn(
            "Nothing in those files reads as a note or a decision that still stands. "
            "For an index of links, give the folder that it lists."
        )
    return findings, dead_references(notes, viewer.index, paths) if has_map else []


class _Source:
    def __init__(self, file: Path, root: Path, paths: Paths) -> None:
        self._file = file
        self._paths = paths
        self._is_plain = file.suffix.lower() in ("", ".txt")
        self._page: Page = parse_page(read_text(file, guess=True), indents_code=not self._is_plain)
        is_inside = file.is_relative_to(root)
        self.name = (file.relative_to(root) if is_inside else file).as_posix()
        self.folder = self.name.rpartition("/")[0] if is_inside else ""
        scoped = _SCOPED_BY_FOLDER.search(self.name) if is_inside else None
        self._governed = self.name[: scoped.start()] if scoped and not re.match(r"docs?/", self.name) else ""

    def read(self) -> tuple[list[Finding], list[Block]]:
        """With the blocks that speak of the code as it should be now."""
        page = self._page
        is_filed_as_record = bool(RECORD_PATH.search(self.name))
        if is_filed_as_record and _NO_RECORD.fullmatch(self._file.stem):
            return [], []
        if record := record_of(page, is_filed_as_record):
            if not record.stands:
                return [], []
            return [self._finding(record.decision[0].line, record.text, "decision", record.title)], record.decision
        return [self._from_passage(passage) for passage in passages_of(page, self._is_plain)], page.blocks

    def _from_passage(self, passage: Passage) -> Finding:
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
