"""The notes on the code that an agent reads or edits."""

import os
import re
from pathlib import Path, PurePosixPath

from codemoor.core.config import Config
from codemoor.hooks.edits import Action, Edit, Read, Save, change_of
from codemoor.hooks.notebook import Notebook, Shown, Site, show
from codemoor.hooks.session import Session, checkouts_holding, working_checkout
from codemoor.hooks.sightings import NEEDING_A_LOOK, Sighting, Source, WorkingTree

_NOTES = 5
_HEADINGS = {"read": "Codemoor has notes on the code you read:", "edit": "Codemoor has notes on the code you edit:"}

_Found = list[tuple[Sighting, "_File"]]


def on_tool(actions: list[Action], is_done: bool, folder: str, config: Config, session: Session) -> str:
    found: dict[str, _Found] = {"edit": [], "read": []}
    notebooks: dict[Path, tuple[Notebook, WorkingTree]] = {}
    for action in actions:
        if isinstance(action, Save):
            if is_done:
                session.claim("saved")
                # The next edit should not have to pay for reading the new note.
                Notebook(working_checkout(folder), config).renew()
            continue
        location = Path(os.path.realpath(action.file))
        for checkout in checkouts_holding(location, folder):
            if checkout.root not in notebooks:
                notebook = Notebook(checkout, config)
                notebooks[checkout.root] = notebook, WorkingTree(notebook)
            file = _File(*notebooks[checkout.root], location.relative_to(checkout.root).as_posix(), session)
            if isinstance(action, Edit):
                found["edit"] += [(one, file) for one in file.edited(action, is_done)]
            elif "read" not in config.hooks_off:
                found["read"] += [(one, file) for one in file.read(action)]
    texts = [_text(hook, found[hook], session) for hook in found if found[hook] and hook not in config.hooks_off]
    return "\n\n".join(filter(None, texts))


class _File:
    def __init__(self, notebook: Notebook, tree: WorkingTree, path: str, session: Session) -> None:
        self.notebook = notebook
        self.lines_read = range(0)
        self._path = path
        self._tree = tree
        self._session = session

    def read(self, read: Read) -> list[Sighting]:
        if not os.path.isfile(read.file):
            return []
        self.lines_read = range(read.first_line, (read.last_line or 10**9) + 1)
        sites = [site for site in self._sites() if not self._session.has_shown("read", site.note_id)]
        return [one for one in map(self._tree.source(self._path).sight, sites) if one.symbol or not one.site.name]

    def edited(self, edit: Edit, is_done: bool) -> list[Sighting]:
        """Also logs, for the reminder at stop, what was edited and which notes that touched."""
        if is_done and self._session.claim(f"done {edit}"):
            self._session.log("edits" if edit.replacements or edit.content is not None else "written", self._path)
        if is_done and self._session.has(f"foreseen {edit}"):
            return []
        if not (sites := [*self._sites(), *(self._removed_below() if is_done else ())]):
            return []
        source = self._tree.source(self._path)
        if source.text is not None and (change := change_of(edit, source.text, is_done)):
            touched = [
                one
                for one in map(Source(self._path, change.before).sight, sites)
                if not one.site.name or (one.symbol and change.touches(one.symbol.start_line, one.symbol.end_line))
            ]
            self._session.claim(f"foreseen {edit}")
            hashes_before = [one.hash or None for one in touched]
        elif is_done:
            # The earlier text is lost, so the notes' own fingerprints have to tell what was touched.
            touched = [one for one in map(source.sight, sites) if not one.site.name or self._needs_a_look(one)]
            hashes_before = [None] * len(touched)
        else:
            return []
        for one, hash_before in zip(touched, hashes_before, strict=True):
            self._session.log(
                "touched", [str(self.notebook.checkout.root), one.site.note_id, one.site.ref, hash_before]
            )
        return touched

    def _needs_a_look(self, sighting: Sighting) -> bool:
        """The anchor may have moved on to another file."""
        anchors = self._tree.anchors_of(sighting.site.note_id) if sighting.state in NEEDING_A_LOOK else []
        return any(one.site == sighting.site and one.state in NEEDING_A_LOOK for one in anchors)

    def _sites(self) -> list[Site]:
        if not self.notebook.paths:
            return []
        folders = [site for folder in PurePosixPath(self._path).parents for site in self.notebook.sites(str(folder))]
        own = self.notebook.sites(self._path)
        return [*own, *self._arrivals({(site.note_id, site.ref) for site in own}), *folders]

    def _removed_below(self) -> list[Site]:
        """What was in it, if this was a folder."""
        if os.path.lexists(self.notebook.checkout.root / self._path):
            return []
        paths = sorted(path for path in self.notebook.paths if path.startswith(f"{self._path}/"))
        return [site for path in paths for site in self.notebook.sites(path)]

    def _arrivals(self, known: set[tuple[str, str]]) -> list[Site]:
        """Code that has left its own file and is here unchanged, before the map has followed it."""
        source = self._tree.source(self._path)
        homeless = [
            site._replace(path=self._path)
            for site in self.notebook.sites_named(set(re.findall(r"\w+", source.rough_text or "")))
            if (site.note_id, site.ref) not in known and not self._is_named_at_home(site)
        ]
        return [site for site in homeless if source.sight(site).state == "active"]

    def _is_named_at_home(self, site: Site) -> bool:
        text = self._tree.source(site.path).rough_text
        return text is None or site.bare_name in text


def _text(hook: str, found: _Found, session: Session) -> str:
    ranked: dict[str, tuple[tuple[bool, bool, float], Shown]] = {}
    for sighting, file in found:
        note_id, symbol, lines = sighting.site.note_id, sighting.symbol, file.lines_read
        if note_id not in ranked and not session.has_shown(hook, note_id) and (brief := file.notebook.brief(note_id)):
            is_in_view = not symbol or (symbol.start_line < lines.stop and symbol.end_line >= lines.start)
            rank = hook == "read" and not is_in_view, not sighting.site.name, -brief.importance
            ranked[note_id] = rank, Shown(brief, sighting.place, sighting.state)
    notes = [note for _, note in sorted(ranked.values())]
    return show(_HEADINGS[hook], notes[:_NOTES], hook, session, len(notes[_NOTES:]))
