"""Keeps each file and URL as it was last read, and reads it again when it has changed."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from codemoor.errors import InputError
from codemoor.installation import cache_version
from codemoor.knowledge.access import read_file
from codemoor.knowledge.passages import CutText, cut
from codemoor.masking import mask
from codemoor.retrieval.words import text_key
from codemoor.storage.cache import Cache
from codemoor.storage.freshness import Signature, signature


class _Reading(NamedTuple):
    digest: bytes
    text: CutText
    signature: Signature = None
    validators: dict[str, str] | None = None


class Readings:
    """A place is a file's real path, or a URL with its secrets masked."""

    def __init__(self, cache: Cache, project: Path) -> None:
        self._cache = cache
        self._known: dict[str, _Reading] = {}
        self._faults: dict[Path, tuple[Signature, str]] = {}
        self._used: dict[int, str | None] = {}
        self._used_space = f"used:{text_key(str(project))}"

    def file(self, file: Path, source: str) -> CutText:
        place = str(file)
        now, known = signature(place), self._reading(place)
        if now and known and known.signature == now:
            return known.text
        if now and file in self._faults and self._faults[file][0] == now:
            raise InputError(self._faults[file][1])
        try:
            reading = _read(read_file(file, source), source, "", known)
        except InputError as error:
            self._faults[file] = now, str(error)
            self._drop(place)
            raise
        return self._keep(place, reading._replace(signature=now))

    def url(self, url: str, allowed_hosts: Sequence[str]) -> CutText:
        from codemoor.knowledge.fetching import fetch

        known = self._reading(mask(url))
        if fetched := fetch(url, allowed_hosts, (known and known.validators) or {}):
            reading = _read(fetched.data, mask(fetched.url), fetched.content_type, known)
            return self._keep(mask(url), reading._replace(validators=fetched.validators))
        assert known, "Only validators are answered with no content."
        return known.text

    def last_read(self, place: str) -> CutText | None:
        return reading.text if (reading := self._reading(place)) else None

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

    @cached_property
    def _space(self) -> str:
        return f"readings:{cache_version()}"

    def _reading(self, place: str) -> _Reading | None:
        # A file tells by itself that it has changed. Of a URL, only the cache knows that another process saw a change.
        if is_url(place):
            self._known.update(self._cache.news(self._space_of(place)).values())
        elif place not in self._known and (kept := self._cache.get(self._space, text_key(place))):
            self._known[place] = kept[1]
        return self._known.get(place)

    def _keep(self, place: str, reading: _Reading) -> CutText:
        if self._known.get(place) != reading:
            self._known[place] = reading
            self._cache.put(self._space_of(place), {text_key(place): (place, reading)})
        return reading.text

    def _drop(self, place: str) -> None:
        if self._reading(place):
            del self._known[place]
            self._cache.delete(self._space_of(place), [text_key(place)])

    def _space_of(self, place: str) -> str:
        return f"{self._space}:urls" if is_url(place) else self._space

    def _mark(self, place: str, value: str | None) -> None:
        """A forgotten place is overwritten and not deleted, so that other processes hear of it."""
        entry = {text_key(f"used {place}"): value}
        self._used |= entry
        self._cache.put(self._used_space, entry)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _read(data: bytes, name: str, content_type: str, known: _Reading | None) -> _Reading:
    from codemoor.knowledge.documents.reading import read_document

    digest = hashlib.sha256(data).digest()
    text = known.text if known and known.digest == digest else cut(read_document(data, name, content_type))
    return _Reading(digest, text)
