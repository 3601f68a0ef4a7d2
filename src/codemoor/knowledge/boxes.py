"""The project's own box and those that it subscribes to: where they are, and which documents they hold."""

import os
import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from codemoor import limits
from codemoor.config import Config
from codemoor.errors import CodemoorError, InputError
from codemoor.knowledge.access import Access, has_secret_name, real_path
from codemoor.knowledge.subscriptions import BOX_ID, Subscription, Subscriptions
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout, is_too_wide
from codemoor.repo.identity import Identity, normalise_remote
from codemoor.retrieval.words import text_key
from codemoor.storage.locks import locked
from codemoor.text import shorten

OWN_BOX, _OWN_FOLDER = "project", ".box"


class BoxFolder(NamedTuple):
    id: str
    origin: str
    folder: Path


class Boxes:
    def __init__(self, checkout: Checkout, config: Config, access: Access, notices: Notices) -> None:
        self._checkout = checkout
        self._access = access
        self._notices = notices
        self._subscriptions = Subscriptions(Identity(checkout), config, notices)
        self._clones = real_path(config.cache_dir) / "boxes"

    def all(self) -> list[BoxFolder]:
        subscribed = [self._located(one) for one in self._subscriptions.all().values()]
        own = real_path(self._checkout.root / _OWN_FOLDER)
        if not os.path.isdir(own):
            return subscribed
        if not own.is_relative_to(self._checkout.root) or self._access.is_secret(own / "README.md"):
            self._notices.warn(f"Skipped {_OWN_FOLDER}: it links elsewhere. Subscribe to that with `codemoor box add`.")
            return subscribed
        return [BoxFolder(OWN_BOX, _OWN_FOLDER, own), *subscribed]

    def documents(self, box: BoxFolder) -> dict[str, Path]:
        """By source."""
        if not os.path.isdir(box.folder):
            advice = "Run sync to fetch it" if box.folder.parent == self._clones else "Restore it, or remove the box"
            self._notices.warn(f"The box {box.id} ({box.origin}) is not on disk. {advice}.")
            return {}
        paths = (path for path in self._walk(box) if box.id != OWN_BOX or path.lower() != "readme.md")
        listed = list(islice(paths, limits.BOX_FILES + 1))
        if len(listed) > limits.BOX_FILES:
            self._notices.warn(f"Only {limits.BOX_FILES:,} documents of the box {box.id} are read. Split it.")
        return {f"box://{box.id}/{path}": box.folder / path for path in sorted(listed[: limits.BOX_FILES])}

    def add(self, target: str, name: str | None) -> BoxFolder:
        """Adding an origin again changes nothing."""
        from codemoor.knowledge.clones import check_origin, clone

        kind, origin = self._origin(target)
        check_origin(origin)
        if name and (not BOX_ID.fullmatch(name) or name == OWN_BOX):
            raise InputError(
                f"A box cannot be named {shorten(name, 60)!r}. Use another, of letters, digits and dashes."
            )
        subscription = self._subscription(kind, origin, name)
        if kind == "git":
            clone(subscription.origin, self._located(subscription).folder)
        with locked(self._subscriptions.lock):
            subscription = self._subscription(kind, origin, name)
            if subscription.id in self._subscriptions.all():
                self._notices.warn(f"{origin} is already the box {subscription.id}.")
            else:
                self._subscriptions.add(subscription)
        return self._located(subscription)

    def update(self, box_id: str | None) -> list[BoxFolder]:
        """One that fails keeps its content, and does not hold up the others."""
        if box_id == OWN_BOX:
            return [box for box in self.all() if box.id == OWN_BOX]
        chosen = [self._named(box_id)] if box_id else list(self._subscriptions.all().values())
        if failures := self._fetch(chosen):
            raise InputError(f"{' '.join(failures)} What was fetched before is kept.")
        return list(map(self._located, chosen))

    def fetch_missing(self) -> None:
        missing = [one for one in self._subscriptions.all().values() if not self._located(one).folder.is_dir()]
        for failure in self._fetch(missing):
            self._notices.warn(failure)

    def remove(self, box_id: str) -> BoxFolder:
        from codemoor.knowledge.clones import delete_folder

        subscription = self._named(box_id)
        self._subscriptions.remove(subscription.id)
        if subscription.kind == "git":
            delete_folder(self._located(subscription).folder)
        return self._located(subscription)

    def _fetch(self, subscriptions: list[Subscription]) -> list[str]:
        from codemoor.knowledge.clones import clone

        failures = []
        for subscription in subscriptions:
            try:
                if subscription.kind == "git":
                    clone(subscription.origin, self._located(subscription).folder)
            except CodemoorError as error:
                failures.append(f"Box {subscription.id}: {error}")
        return failures

    def _origin(self, target: str) -> tuple[str, str]:
        folders = (real_path(start / os.path.expanduser(target)) for start in (Path(), self._checkout.start))
        if not (folder := next(filter(os.path.isdir, folders), None)):
            return "git", target
        if folder == real_path(self._checkout.root / _OWN_FOLDER) and folder.is_relative_to(self._checkout.root):
            raise InputError(f"{target} is already the box {OWN_BOX}. It needs no subscription.")
        if is_too_wide(folder) or self._access.is_secret(folder / "README.md") or not str(folder).isprintable():
            raise InputError(f"{folder} cannot be a box. Give a folder that holds only documents to share.")
        is_bare_repository = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        return "git" if is_bare_repository else "folder", str(folder)

    def _subscription(self, kind: str, origin: str, name: str | None) -> Subscription:
        known = self._subscriptions.all()
        for one in known.values():
            if _canonical(one.origin) == _canonical(origin):
                return one
        if name in known:
            raise InputError(f"There is already a box named {name}. Choose another name, or remove that box.")
        last = re.split(r"[/\\:]", origin.rstrip("/").removesuffix(".git").removesuffix(_OWN_FOLDER).rstrip("/\\"))[-1]
        stem = name or re.sub(r"[^\w.]+", "-", last.lower()).strip("-.")[:60] or "box"
        ids = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return Subscription(next(one for one in ids if one not in known and one != OWN_BOX), kind, origin)

    def _named(self, box_id: str) -> Subscription:
        known = self._subscriptions.all()
        if box_id not in known:
            raise InputError(f"No subscribed box has that id. The ids are: {', '.join(known) or 'none yet'}.")
        return known[box_id]

    def _located(self, subscription: Subscription) -> BoxFolder:
        key = text_key(f"{self._checkout.home}\0{subscription.origin}") % 2**64
        folder = self._clones / f"{key:016x}" if subscription.kind == "git" else real_path(subscription.origin)
        return BoxFolder(subscription.id, subscription.origin, folder)

    def _walk(self, box: BoxFolder) -> Iterator[str]:
        """Follows no link: its target is either outside the box, or listed under its own name."""
        from codemoor.knowledge.documents.reading import is_document

        waiting = [""]
        while waiting:
            inside = waiting.pop()
            try:
                entries = sorted(os.scandir(box.folder / inside), key=lambda entry: entry.name)
            except OSError as error:
                self._notices.warn(f"Skipped box://{box.id}/{inside}: {error.strerror}. Check its permissions.")
                continue
            for entry in entries:
                name = entry.name
                if (name.startswith((".", "~$")) and name != _OWN_FOLDER) or name == "node_modules":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{inside}{name}/")
                elif entry.is_file(follow_symlinks=False) and is_document(name) and not has_secret_name(name):
                    yield inside + name


def _canonical(origin: str) -> str:
    return normalise_remote(origin) or origin.rstrip("/")
