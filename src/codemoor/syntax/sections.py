"""Divides a file that has no symbols into named sections: a document by its headings, settings by their keys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from codemoor.core.masking import mask, masked_lines
from codemoor.core.text import shorten
from codemoor.syntax.keys import format_of, keys_of
from codemoor.syntax.keys.records import TARGET, Key
from codemoor.syntax.languages import MARKDOWN, language_name
from codemoor.syntax.markdown import Heading, Title, headings, nested

_NAME_CHARACTERS = 100
_ADORNMENT = re.compile(r"""([=\-~^"'`#*+:._])\1{2,}\s*""")
_OVERLINE = re.compile(r"([=*#])\1{2,}\s*")
_ASCIIDOC_TITLE = re.compile(r"(={1,6}) +(\S.*)")
_MAN_PAGE = re.compile(r".*[a-z]\.(?:[1-8]|man)(?:\.in)?")
_MAN_LEVELS = {".SH": 1, ".SS": 2, ".TP": 3}
_MAN_MARKUP = re.compile(r'^\.[A-Z]+ |\\f[A-Z]|[\\"]')
_DOCKERFILE = re.compile(r"(?:.*\.)?(?:docker|container)file(?:\..*)?")
_STAGE = re.compile(r"FROM\s.*?(\S+)\s*", re.IGNORECASE)

# A longer file is data, and parsing those would slow the indexing of every project.
_SETTINGS_CHARACTERS = 30_000
_OWN_SECTION_LINES, _DIVIDED_LINES, _DEEPEST = 3, 60, 4
_LEADS_IN = re.compile(r'\s*(?:[#;]|//|\.PHONY|"?(?:jobs|scripts|services|tasks)"?:[\s{]*$)')
_LISTS_OF_TASKS = frozenset({"jobs", "scripts", "services", "targets", "tasks", "tool"})


def section_names(path: str, lines: list[str]) -> list[str]:
    """For each line the name of its section, such as `Install > Linux` or `jobs.test`. Empty outside of any."""
    name, language = path.rpartition("/")[2].lower(), language_name(path)
    if language == MARKDOWN:
        return under_headings(headings(lines), lines)
    if language == "asciidoc":
        return under_headings(nested(_asciidoc_titles(lines)), lines)
    if _MAN_PAGE.fullmatch(name):
        return under_headings(nested(_man_titles(lines)), lines)
    if language == "rst" or name.endswith((".txt", "readme")):
        return under_headings(nested(_underlined_titles(lines)), lines)
    if _DOCKERFILE.fullmatch(name):
        return under_headings(nested(_stages(lines)), lines)
    return _under_keys(path, lines)


def under_headings(found: Iterable[Heading], lines: Sequence[str]) -> list[str]:
    """A heading with nothing under it goes with the next one."""
    names: list[str] = []
    current = Heading(0, "")
    for heading in found:
        if any(map(_has_words, lines[current.line : heading.line - 1])):
            has_overline = bool(_OVERLINE.fullmatch(lines[heading.line - 2]))
            names += [current.trail] * (heading.line - 1 - has_overline - len(names))
        current = heading
    return names + [current.trail] * (len(lines) - len(names))


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))


def _underlined_titles(lines: list[str]) -> Iterator[Title]:
    """As in reStructuredText, where each new kind of underline is a level deeper."""
    levels: dict[tuple[str, bool], int] = {}
    for index, (line, below) in enumerate(pairwise(lines)):
        if _ADORNMENT.fullmatch(below) and _has_words(line) and len(below.rstrip()) >= len(line.strip()):
            kind = below[0], index > 0 and lines[index - 1] == below
            yield index + 1, levels.setdefault(kind, len(levels)), masked_lines(lines, index, index + 1)[0]


def _asciidoc_titles(lines: Sequence[str]) -> Iterator[Title]:
    for number, line in enumerate(lines, 1):
        if title := _ASCIIDOC_TITLE.match(line):
            yield number, len(title[1]), title[2]


def _man_titles(lines: Sequence[str]) -> Iterator[Title]:
    """An option, which is the line after `.TP`, is a section too."""
    for number, (line, below) in enumerate(pairwise(lines), 1):
        if level := _MAN_LEVELS.get(line[:3]):
            title = below if line.startswith(".TP") else line
            yield number, level, _MAN_MARKUP.sub("", title)


def _stages(lines: Sequence[str]) -> Iterator[Title]:
    for number, line in enumerate(lines, 1):
        if stage := _STAGE.fullmatch(line):
            yield number, 1, f"stage {stage[1]}"


def _under_keys(path: str, lines: Sequence[str]) -> list[str]:
    """A key takes along the comment above it, and lines that only open what it is in."""
    names = [""] * len(lines)
    file_format = format_of(path)
    if file_format is None or sum(map(len, lines)) > _SETTINGS_CHARACTERS:
        return names
    divided: set[tuple[str, ...]] = {()}
    text = "\n".join(lines)
    if file_format == "properties":
        text = mask(text)  # Each line of a pasted private key would read as a key.
    for key in sorted(keys_of(path, text).keys, key=lambda key: len(key.names)):
        if key.names[:-1] not in divided or not (file_format == "properties" or _is_section(key)):
            continue
        start, end = key.start_line - 1, min(key.end_line, len(lines))
        if len(key.names) < _DEEPEST and (key.names[-1] in _LISTS_OF_TASKS or end - start > _DIVIDED_LINES):
            divided.add(key.names)
        while start and _LEADS_IN.match(lines[start - 1]):
            start -= 1
        names[start:end] = [shorten(mask(key.local_id), _NAME_CHARACTERS)] * (end - start)
    return names


def _is_section(key: Key) -> bool:
    if key.names[-1].isdigit():
        return False
    is_task = key.kind == TARGET or not _LISTS_OF_TASKS.isdisjoint(key.names[-2:])
    return is_task or key.end_line - key.start_line + 1 >= _OWN_SECTION_LINES
