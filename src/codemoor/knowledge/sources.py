"""Finds the text behind a source's name, and everything that is indexed."""

import hashlib
import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices
from codemoor.core.freshness import Signature, signature
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask
from codemoor.core.text import counted, shorten
from codemoor.knowledge.access import FileAccess, read_file, real_path
from codemoor.knowledge.boxes import OWN_BOX, Boxes, BoxFolder
from codemoor.knowledge.documents.read import read_document
from codemoor.knowledge.passages import CutText, cut
from codemoor.repo.checkout import Checkout
from codemoor.retrieval.words import text_key

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|file:", re.IGNORECASE)
_NAMED_FAULTS = 3


class Sources:
    """`confined` is true for an agent's call, which may read only what the user has opened to agents."""

    def __init__(self, checkout: Checkout, config: Config, cache: Cache, notices: Notices) -> None:
        self._config = config
        self._notices = notices
        self._access = FileAccess(checkout, config)
        self.boxes = Boxes(checkout, config, self._access, notices)
        self.documents = DocumentCache(cache, checkout.root)

    def one(self, written: str, confined: bool, continues: bool) -> tuple[str, CutText]:
        """A source's name and text. A call that `continues` an earlier one gets the same copy of a URL."""
        if _is_url(written):
            url = _without_fragment(written)
            source = mask(url)
            kept = self.documents.last_read(source) if continues else None
            text = kept or self.documents.url(url, self._config.knowledge_hosts)
            self.documents.remember(source)
        elif written.lower().startswith("box://"):
            source, file = self._in_a_box(written, confined)
            text = self.documents.file(file, source)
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
        for place in self.documents.used():
            file = Path(place)
            if _is_url(place):
                if text := self.documents.last_read(place):
                    texts[place] = text
            elif not os.path.isfile(file) or real_path(file) != file:
                self.documents.forget(place)
            elif not self._access.is_secret(file) and (not confined or self._access.is_open_to_agents(file)):
                files.setdefault(file, self._access.source_name(file))
        read, faults = self._read(self._permitted({source: file for file, source in files.items()}, confined))
        for fault in faults[:_NAMED_FAULTS]:
            self._notices.warn(fault)
        if more := faults[_NAMED_FAULTS:]:
            self._notices.warn(f"Skipped {counted(len(more), 'more unreadable file')}. Run sync for those in boxes.")
        return dict(sorted((texts | read).items()))

    def of_box(self, box: BoxFolder, confined: bool) -> dict[str, CutText]:
        """The box's documents. It warns of every file that is unreadable, or was read only in part."""
        texts, faults = self._read(self._permitted(self.boxes.documents(box), confined))
        for fault in faults:
            self._notices.warn(fault)
        for source, text in texts.items():
            self._pass_on_warnings(source, text)
        self.boxes.warn_of_other_formats(box)
        return texts

    def _file(self, written: str, confined: bool) -> tuple[str, CutText]:
        named, file = self._access.locate(written, confined)
        if confined:
            self._refuse_excluded(written, [named, file])
        holders = [box for box in self.boxes.all() if file.is_relative_to(box.folder)]
        for box in holders:
            source = f"box://{box.id}/{file.relative_to(box.folder).as_posix()}"
            if source in self.boxes.documents(box):
                return source, self.documents.file(file, source)
        if confined and not self._access.is_open_to_agents(file):
            raise InputError(
                f"{written} is outside the project. To allow it, the user can add its folder to knowledge_folders in "
                f"{self._config.file}."
            )
        source = self._access.source_name(file)
        text = self.documents.file(file, source)
        if not holders:
            self.documents.remember(str(file))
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
        excluded = self._excluded(list(files.values())) if confined else set()
        if not excluded:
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
                texts[source] = self.documents.file(file, source)
            except InputError as error:
                faults.append(str(error) if source in str(error) else f"{source}: {error}")
        return texts, faults

    def _pass_on_warnings(self, source: str, text: CutText) -> None:
        for warning in text.warnings:
            self._notices.warn(warning if source in warning else f"{source}: {warning}")


class _CachedDocument(NamedTuple):
    digest: bytes
    text: CutText
    signature: Signature = None
    validators: dict[str, str] | None = None


class DocumentCache:
    """The documents that were read, kept in the cache by place: a file's real path, or a URL with secrets masked."""

    def __init__(self, cache: Cache, project: Path) -> None:
        self._cache = cache
        self._known: dict[str, _CachedDocument] = {}
        self._faults: dict[Path, tuple[Signature, str]] = {}
        self._used: dict[int, str | None] = {}
        self._space = f"documents:{cache_version()}"
        self._used_space = f"used:{text_key(str(project))}"

    def file(self, file: Path, source: str) -> CutText:
        place = str(file)
        now, known = signature(place), self._cached(place)
        if now and known and known.signature == now:
            return known.text
        if now and file in self._faults and self._faults[file][0] == now:
            raise InputError(self._faults[file][1])
        try:
            document = _read(read_file(file, source), source, "", known)
        except InputError as error:
            self._faults[file] = now, str(error)
            self._drop(place)
            raise
        return self._keep(place, document._replace(signature=now))

    def url(self, url: str, allowed_hosts: Sequence[str]) -> CutText:
        from codemoor.knowledge.fetch import fetch

        known = self._cached(mask(url))
        validators = known.validators if known else None
        fetched = fetch(url, allowed_hosts, validators or {})
        if fetched:
            document = _read(fetched.data, mask(fetched.url), fetched.content_type, known)
            return self._keep(mask(url), document._replace(validators=fetched.validators))
        assert known, "Only a conditional request is answered with no content."
        return known.text

    def last_read(self, place: str) -> CutText | None:
        document = self._cached(place)
        return document.text if document else None

    def used(self) -> list[str]:
        """The places that any process has named as a source in this project."""
        self._used |= self._cache.news(self._used_space)
        return sorted(filter(None, self._used.values()))

    def remember(self, place: str) -> None:
        if place not in self.used():
            self._mark(place, place)

    def forget(self, place: str) -> None:
        self._mark(place, None)
        self._drop(place)

    def retry_faults(self) -> None:
        self._faults.clear()

    def cache_keys(self) -> set[int]:
        return {*map(text_key, self._known), *self._used}

    def _cached(self, place: str) -> _CachedDocument | None:
        # A file's signature shows whether it changed. For a URL, only the cache has what another process fetched.
        if _is_url(place):
            self._known.update(self._cache.news(self._space_of(place)).values())
        elif place not in self._known:
            kept = self._cache.get(self._space, text_key(place))
            if kept:
                self._known[place] = kept[1]
        return self._known.get(place)

    def _keep(self, place: str, document: _CachedDocument) -> CutText:
        if self._known.get(place) != document:
            self._known[place] = document
            self._cache.put(self._space_of(place), {text_key(place): (place, document)})
        return document.text

    def _drop(self, place: str) -> None:
        if self._cached(place):
            del self._known[place]
            self._cache.delete(self._space_of(place), [text_key(place)])

    def _space_of(self, place: str) -> str:
        return f"{self._space}:urls" if _is_url(place) else self._space

    def _mark(self, place: str, value: str | None) -> None:
        """A forgotten place is overwritten and not deleted, so that other processes hear of it."""
        entry = {text_key(f"used {place}"): value}
        self._used |= entry
        self._cache.put(self._used_space, entry)


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _read(data: bytes, name: str, content_type: str, known: _CachedDocument | None) -> _CachedDocument:
    digest = hashlib.sha256(data).digest()
    text = known.text if known and known.digest == digest else cut(read_document(data, name, content_type))
    return _CachedDocument(digest, text)


def _without_fragment(url: str) -> str:
    scheme, _, rest = url.partition("#")[0].partition(":")
    return f"{scheme.lower()}:{rest}"
