"""Which files a path stands for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from codemoor import limits
from codemoor.errors import InputError
from codemoor.memory.views import Viewer
from codemoor.repo.checkout import is_too_wide
from codemoor.repo.sources import skipped_by_name
from codemoor.syntax.file_kinds import MARKDOWN, language_name, modes_of

_RULES = re.compile(
    r"(?:^|/)(?:(?:CLAUDE|AGENTS?|GEMINI)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules"
    r"|\.github/copilot-instructions\.md|\.github/instructions/.+\.md"
    r"|(?:\.(?:cursor|windsurf|claude)/rules|\.clinerules)/.+\.mdc?)$",
    re.IGNORECASE,
)
RECORD_PATH = re.compile(
    r"(?:^|/)(?:(?:adrs?|(?:architecture[-_])?decisions?(?:[-_](?:records|log))?)/(?:[^/]+/)?[^/]+|adr[-_]?\d[^/]*)"
    r"\.(?:md|markdown|rst)$",
    re.IGNORECASE,
)
_TOOL_FOLDERS = (".claude/rules", ".clinerules", ".cursor/rules", ".github", ".windsurf/rules")
_NOT_NOTES = ("node_modules", "site-packages", ".git", ".obsidian", ".trash", ".venv")
_SAMPLES = re.compile(r"(?:^|/)(?:fixtures?|testdata|vendor|third_party)/")


def files_of(given: str, viewer: Viewer) -> list[Path]:
    """Real paths. A relative one starts at the project's folder, or else at the current one."""
    checkout, written = viewer.index.checkout, os.path.expanduser(given)
    places = [os.path.join(folder, written) for folder in (checkout.start, checkout.root, "")]
    if not (found := next(filter(os.path.exists, places), None)):
        raise InputError(f"{given} does not exist. Give a file or folder of notes, a thread's URL or '#N'.")
    path = Path(os.path.realpath(found))
    if not path.is_dir():
        if not _holds_notes(Path(found)) or skipped_by_name(path.name):
            raise InputError(f"{given} is not a file of notes. Give Markdown, plain text or an agent's rule file.")
        return [path]
    if is_too_wide(path):
        raise InputError(f"{path} is a home or root folder. Give the folder that holds the notes.")
    files = _in_folder(path, viewer)
    if not files:
        viewer.store.notices.warn(
            f"{path} has no rule files or decision records. Name a Markdown file, or a folder of them, to read it."
        )
    return files


def _holds_notes(file: Path) -> bool:
    return _is_markdown(file.name) or file.suffix.lower() in (".txt", ".rst") or bool(_RULES.search(file.name))


def _is_markdown(path: str) -> bool:
    return language_name(path) == MARKDOWN


def _in_folder(folder: Path, viewer: Viewer) -> list[Path]:
    """Among code, the known kinds. In a folder of notes, all Markdown."""
    root = viewer.index.checkout.root
    paths = []
    if folder.is_relative_to(root) and not viewer.obstacle():
        prefix = "" if folder == root else f"{folder.relative_to(root).as_posix()}/"
        paths = [path.removeprefix(prefix) for path in viewer.index.listing.files if path.startswith(prefix)]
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
    return bool(RECORD_PATH.search(path) or (_RULES.search(path) and (not is_page or "rules/" in path)))


def _walk(folder: Path, top: str, deep: bool = True) -> Iterator[str]:
    count = 0
    for place, folders, names in os.walk(folder / top):
        folders[:] = [name for name in folders if deep and name not in _NOT_NOTES]
        if (count := count + len(names)) > limits.PROJECT_FILES:
            raise InputError(f"{folder} holds over {limits.PROJECT_FILES:,} files. Give the folder that has the notes.")
        yield from (Path(place, name).relative_to(folder).as_posix() for name in names)
