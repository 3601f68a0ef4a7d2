"""What an agent does with a tool, and which lines an edit changes."""

from typing import NamedTuple

from codemoor.core.text import shared_start


class Read(NamedTuple):
    file: str
    first_line: int = 1
    """A negative one counts from the end."""
    last_line: int | None = None


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False
    below: str | None = None
    """Set for the hunks of a patch, which apply in order: a line above the hunk, or empty."""


class Edit(NamedTuple):
    """With neither replacements nor content, all that is known is that the file is written."""

    file: str
    replacements: tuple[Replacement, ...] = ()
    content: str | None = None


class Save(NamedTuple):
    """The agent saves a note."""


class Run(NamedTuple):
    """One simple command: its words, and then those of each command that it wraps, as `sudo` does."""

    stages: tuple[tuple[str, ...], ...]
    folder: str


Action = Read | Edit | Run | Save


class Answer(NamedTuple):
    text: str
    stops_call: bool = False
    """Only before a tool runs. The text is then the reason."""


class ChangedLines:
    def __init__(self, before: str, after: str) -> None:
        self.before, self.after = before, after
        self._lines = before.split("\n")
        self.hunks = _hunks(self._lines, after.split("\n"))

    def touches(self, first_line: int, last_line: int) -> bool:
        """Lines that are added right below count too, if they are indented further than the first."""
        return any(
            (hunk.start < last_line and hunk.end >= first_line)
            or (hunk.start == last_line and _indent(hunk.added) > _indent(self._lines[first_line - 1 : first_line]))
            for hunk in self.hunks
        )


class _Hunk(NamedTuple):
    start: int
    end: int
    """The two are a slice of the old lines."""
    added: list[str]


def changed_lines(edit: Edit, on_disk: str, is_done: bool) -> ChangedLines | None:
    """None when the edit does not say enough, or does not fit the file."""
    if not is_done and edit.content is not None:
        return ChangedLines(on_disk, edit.content.replace("\r\n", "\n"))
    if not edit.replacements:
        return None
    if not is_done:
        after = _replaced(on_disk, edit.replacements)
        return None if after is None else ChangedLines(on_disk, after)
    in_order = edit.replacements if edit.replacements[0].below is not None else edit.replacements[::-1]
    undoing = tuple(one._replace(old=one.new, new=one.old) for one in in_order)
    before = _replaced(on_disk, undoing) if not any(one.everywhere for one in undoing) else None
    return None if before is None else ChangedLines(before, on_disk)


def _replaced(text: str, replacements: tuple[Replacement, ...]) -> str | None:
    position = 0
    for one in replacements:
        old, new = one.old.replace("\r\n", "\n"), one.new.replace("\r\n", "\n")
        if one.below is None:
            if not old or old not in text or (text.count(old) > 1 and not one.everywhere):
                return None
            text = text.replace(old, new)
            continue
        position = max(text.find(one.below, position), position)
        if old or new:
            start = f"\n{text}\n".find(f"\n{old}", text.rfind("\n", 0, position) + 1) if old else len(text)
            if start < 0:
                return None
            text, position = text[:start] + new + text[start + len(old) :], start + len(new)
    return text


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if set(old).isdisjoint(new):
        return [_Hunk(head, head + len(old), new)] if old or new else []
    from difflib import SequenceMatcher

    return [
        _Hunk(head + start, head + end, new[new_start:new_end])
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def _indent(lines: list[str]) -> int:
    return next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)
