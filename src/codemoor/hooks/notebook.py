"""The names that the prompt hook still imports."""

from collections.abc import Sequence
from typing import NamedTuple

from codemoor.anchors.records import Status
from codemoor.hooks.block import ShownNote
from codemoor.hooks.block import show as show
from codemoor.hooks.notes import CachedNotes, _as_shown

brief_of = _as_shown


class Site(NamedTuple):
    note_id: str


class Notebook(CachedNotes):
    def sites_named(self, names: set[str]) -> Sequence[Site]:
        return list(map(Site, self.on_names(names)))


def Shown(note: ShownNote, label: str, state: str) -> ShownNote:
    status: Status = "changed" if state == "changed" else "active"
    return note._replace(label=label, status=status)
