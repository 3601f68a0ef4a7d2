"""Finds the text behind a source's name, and everything that is indexed."""

import os
import posixpath
import re
from pathlib import Path

from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.knowledge.access import Access, real_path
from codemoor.knowledge.boxes import OWN_BOX, Boxes, BoxFolder
from codemoor.knowledge.passages import CutText
from codemoor.knowledge.readings import Readings, is_url
from codemoor.masking import mask
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout
from codemoor.storage.cache import Cache
from codemoor.text import counted, shorten

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|file:", re.IGNORECASE)
_NAMED_FAULTS = 3


class Sources:
    def __init__(self, checkout: Checkout, config: Config, cache: Cache, notices: Notices) -> None:
        self._config = config
        self._notices = notices
        self._access = Access(checkout, config)
        self.boxes = Boxes(checkout, config, self._access, notices)
        self.readings = Readings(cache, checkout.root)

    def one(self, written: str, confined: bool, continues: bool) -> tuple[str, CutText]:
        """Its name and its text. A call that `continues` an earlier one gets the same copy of a URL."""
        if is_url(written):
            source = mask(url := _without_fragment(written))
            kept = self.readings.last_read(source) if continues else None
            text = kept or self.readings.url(url, self._config.knowledge_hosts)
            self.readings.remember(source)
        elif written.lower().startswith("box://"):
            source, file = self._in_a_box(written, confined)
            text = self.readings.file(file, source)
        elif _SCHEME.match(written):
            raise InputError(
                f"{shorten(mask(written), 200)} is no source. Give an http or https URL, or a file's path."
            )
        else:
            source, text = self._file(written, confined)
        self._pass_on_warnings(source, text)
        return source, text

    def everything(self, confined: bool) -> dict[str, CutText]:
        """The boxes and the sources used before. It fetches nothing."""
        files = {file: source for box in self.boxes.all()[::-1] for source, file in self.boxes.documents(box).items()}
        texts = {}
        for place in self.readings.used():
            if is_url(place):
                if text := self.readings.last_read(place):
                    texts[place] = text
            elif not os.path.isfile(file := Path(place)) or real_path(file) != file:
                self.readings.forget(place)
            elif not self._access.is_secret(file) and (not confined or self._access.is_open_to_agents(file)):
                files.setdefault(file, self._access.source_name(file))
        read, faults = self._read(self._permitted({source: file for file, source in files.items()}, confined))
        for fault in faults[:_NAMED_FAULTS]:
            self._notices.warn(fault)
        if more := faults[_NAMED_FAULTS:]:
            self._notices.warn(f"Skipped {counted(len(more), 'more unreadable file')}. Run sync for those in boxes.")
        return dict(sorted((texts | read).items()))

    def of_box(self, box: BoxFolder, confined: bool) -> dict[str, CutText]:
        """Names every file that is unreadable, or was read in part."""
        texts, faults = self._read(self._permitted(self.boxes.documents(box), confined))
        for fault in faults:
            self._notices.warn(fault)
        for source, text in texts.items():
            self._pass_on_warnings(source, text)
        return texts

    def _file(self, written: str, confined: bool) -> tuple[str, CutText]:
        named, file = self._access.locate(written, confined)
        if confined:
            self._refuse_excluded(written, [named, file])
        holders = [box for box in self.boxes.all() if file.is_relative_to(box.folder)]
        for box in holders:
            if (source := f"box://{box.id}/{file.relative_to(box.folder).as_posix()}") in self.boxes.documents(box):
                return source, self.readings.file(file, source)
        if confined and not self._access.is_open_to_agents(file):
            raise InputError(
                f"{written} is outside the project. To allow it, the user can add its folder to knowledge_folders in "
                f"{self._config.file}."
            )
        text = self.readings.file(file, source := self._access.source_name(file))
        if not holders:
            self.readings.remember(str(file))
        return source, text

    def _in_a_box(self, written: str, confined: bool) -> tuple[str, Path]:
        box_id, _, path = written[len("box://") :].partition("/")
        boxes = {box.id: box for box in self.boxes.all()}
        if box_id not in boxes:
            raise InputError(f"There is no box {shorten(box_id, 80)!r}. The boxes are: {', '.join(boxes) or 'none'}.")
        source, documents = f"box://{box_id}/{posixpath.normpath(path)}", self.boxes.documents(boxes[box_id])
        if source not in documents:
            documents = self._permitted(documents, confined)
            example = f", like {next(iter(documents))}" if documents else ", after a sync"
            raise InputError(f"{shorten(written, 200)} is no document of that box. Give one file{example}.")
        if confined:
            self._refuse_excluded(written, [documents[source]])
        return source, documents[source]

    def _refuse_excluded(self, written: str, files: list[Path]) -> None:
        if self._excluded(files):
            raise InputError(f"{written} is excluded from agents, by git or an ignore file. {self._how_to_allow()}")

    def _permitted(self, files: dict[str, Path], confined: bool) -> dict[str, Path]:
        if not confined or not (excluded := self._excluded(list(files.values()))):
            return files
        self._notices.warn(
            f"Left out {counted(len(excluded), 'document')} that git or an ignore file excludes. {self._how_to_allow()}"
        )
        return {source: file for source, file in files.items() if file not in excluded}

    def _excluded(self, files: list[Path]) -> set[Path]:
        return self._access.excluded(files, [box.folder for box in self.boxes.all() if box.id != OWN_BOX])

    def _how_to_allow(self) -> str:
        return f"The user can change that rule, or add an excluded folder to knowledge_folders in {self._config.file}."

    def _read(self, files: dict[str, Path]) -> tuple[dict[str, CutText], list[str]]:
        texts, faults = {}, []
        for source, file in files.items():
            try:
                texts[source] = self.readings.file(file, source)
            except InputError as error:
                faults.append(str(error) if source in str(error) else f"{source}: {error}")
        return texts, faults

    def _pass_on_warnings(self, source: str, text: CutText) -> None:
        for warning in text.warnings:
            self._notices.warn(warning if source in warning else f"{source}: {warning}")


def _without_fragment(url: str) -> str:
    scheme, _, rest = url.partition("#")[0].partition(":")
    return f"{scheme.lower()}:{rest}"
