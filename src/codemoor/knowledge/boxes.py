"""The project's own box and those that it subscribes to: where they are, and which documents they hold."""

import errno
import json
import os
import posixpath
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import CodemoorError, InputError, Notices, StorageError
from codemoor.core.masking import mask
from codemoor.core.storage import delete_durably, leftovers, locked, make_private_folder, write_durably
from codemoor.core.text import counted, shorten
from codemoor.knowledge.access import FileAccess, has_secret_name, real_path
from codemoor.knowledge.documents.read import is_document
from codemoor.repo.checkout import Checkout, is_too_wide
from codemoor.repo.git import find_program, git_environment
from codemoor.repo.identity import Identity, normalise_remote
from codemoor.retrieval.words import text_key

_BOX_ID = re.compile(r"\w[\w.-]{0,79}")
_FORMAT = 1

OWN_BOX, _OWN_FOLDER = "project", ".box"
_IMAGES = {".avif", ".bmp", ".gif", ".heic", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".tif", ".tiff", ".webp"}
_NAMED_SUFFIXES = 8

_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_URL = re.compile(rf"(?:{'|'.join(_PROTOCOLS)})://(?!-).+|(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//).+")
_CREDENTIALS = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@|[^/@:]*:[^/]*@|.*\?")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS),
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
}
_FULL_DISK_BYTES = 1_000_000
_CLONE = ("clone", "--quiet", "--depth=1", "--no-local", "--no-recurse-submodules", "--template=")


class BoxFolder(NamedTuple):
    id: str
    origin: str
    folder: Path


class Subscription(NamedTuple):
    id: str
    kind: str
    """`git` or `folder`."""
    origin: str


class Boxes:
    def __init__(self, checkout: Checkout, config: Config, access: FileAccess, notices: Notices) -> None:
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
        """The box's files, by their `box://` names."""
        if not os.path.isdir(box.folder):
            advice = "Run sync to fetch it" if box.folder.parent == self._clones else "Restore it, or remove the box"
            self._notices.warn(f"The box {box.id} ({box.origin}) is not on disk. {advice}.")
            return {}
        paths = (path for path in self._walk(box) if is_document(path))
        listed = list(islice(paths, limits.BOX_FILES + 1))
        if len(listed) > limits.BOX_FILES:
            self._notices.warn(f"Only {limits.BOX_FILES:,} documents of the box {box.id} are read. Split it.")
        return {f"box://{box.id}/{path}": box.folder / path for path in sorted(listed[: limits.BOX_FILES])}

    def warn_of_other_formats(self, box: BoxFolder) -> None:
        """Counts the files that are not read because of their suffix. Nobody expects an image to be read."""
        if not os.path.isdir(box.folder):
            return
        suffixes = Counter(posixpath.splitext(path)[1].lower() for path in self._walk(box) if not is_document(path))
        others = [(suffix, number) for suffix, number in suffixes.most_common() if suffix not in _IMAGES]
        if not others:
            return
        named = [f"{number:,} {shorten(suffix, 20) or 'without a suffix'}" for suffix, number in others]
        if len(named) > _NAMED_SUFFIXES:
            named[_NAMED_SUFFIXES:] = ["and more"]
        files = counted(sum(number for _, number in others), "file")
        self._notices.warn(
            f"Skipped {files} in the box {box.id} ({', '.join(named)}): a box reads Markdown, text, HTML, PDF and "
            "docx. Convert what you need, or give a text file's path as the source."
        )

    def add(self, target: str, name: str | None) -> BoxFolder:
        """Adding an origin again changes nothing."""
        kind, origin = self._origin(target)
        _check_origin(origin)
        if name and (not _BOX_ID.fullmatch(name) or name == OWN_BOX):
            raise InputError(
                f"A box cannot be named {shorten(name, 60)!r}. Use another, of letters, digits and dashes."
            )
        subscription = self._subscription(kind, origin, name)
        if kind == "git":
            _clone(subscription.origin, self._located(subscription).folder)
        with locked(self._subscriptions.lock):
            subscription = self._subscription(kind, origin, name)
            if subscription.id in self._subscriptions.all():
                self._notices.warn(f"{origin} is already the box {subscription.id}.")
            else:
                self._subscriptions.add(subscription)
        return self._located(subscription)

    def update(self, box_id: str | None) -> list[BoxFolder]:
        """A box that fails keeps its content, and does not hold up the others."""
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
        subscription = self._named(box_id)
        self._subscriptions.remove(subscription.id)
        if subscription.kind == "git":
            _delete_folder(self._located(subscription).folder)
        return self._located(subscription)

    def _fetch(self, subscriptions: list[Subscription]) -> list[str]:
        failures = []
        for subscription in subscriptions:
            try:
                if subscription.kind == "git":
                    _clone(subscription.origin, self._located(subscription).folder)
            except CodemoorError as error:
                failures.append(f"Box {subscription.id}: {error}")
        return failures

    def _origin(self, target: str) -> tuple[str, str]:
        """The kind of subscription, and its URL or folder."""
        folders = (real_path(start / os.path.expanduser(target)) for start in (Path(), self._checkout.start))
        folder = next(filter(os.path.isdir, folders), None)
        if not folder:
            return "git", target
        if folder == real_path(self._checkout.root / _OWN_FOLDER) and folder.is_relative_to(self._checkout.root):
            raise InputError(f"{target} is already the box {OWN_BOX}. It needs no subscription.")
        if is_too_wide(folder) or self._access.is_secret(folder / "README.md") or not str(folder).isprintable():
            raise InputError(f"{folder} cannot be a box. Give a folder that holds only documents to share.")
        is_bare_repository = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        return "git" if is_bare_repository else "folder", str(folder)

    def _subscription(self, kind: str, origin: str, name: str | None) -> Subscription:
        """The subscription that has this origin, or else a new one with an id that is free."""
        known = self._subscriptions.all()
        for one in known.values():
            if _canonical(one.origin) == _canonical(origin):
                return one
        if name in known:
            raise InputError(f"There is already a box named {name}. Choose another name, or remove that box.")
        bare = origin.rstrip("/").removesuffix(".git").removesuffix(_OWN_FOLDER).rstrip("/\\")
        last = re.split(r"[/\\:]", bare)[-1]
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
        """The box's files. Links are skipped: a target is either outside the box, or listed under its own name."""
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
                if box.id == OWN_BOX and (inside + name).lower() == "readme.md":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{inside}{name}/")
                elif entry.is_file(follow_symlinks=False) and not has_secret_name(name):
                    yield inside + name


class Subscriptions:
    """A JSON file for each subscription, in the state folder. Each names the project that it belongs to."""

    def __init__(self, identity: Identity, config: Config, notices: Notices) -> None:
        self.lock = config.state_dir / "locks" / "boxes"
        self._identity = identity
        self._folder = config.state_dir / "boxes"
        self._notices = notices

    def all(self) -> dict[str, Subscription]:
        return dict(sorted({one.id: one for one in self._by_file().values()}.items()))

    def add(self, subscription: Subscription) -> None:
        identity = self._identity
        project = {"remote": identity.remote, "path": identity.path, "clone": identity.folder_id}
        record = {"format": _FORMAT, **subscription._asdict(), "project": project}
        name = f"{subscription.id[:40]}-{os.urandom(4).hex()}.json"
        write_durably(self._folder / name, json.dumps(record, indent=2) + "\n")

    def remove(self, box_id: str) -> None:
        for file, subscription in self._by_file().items():
            if subscription.id == box_id:
                delete_durably(file)

    def _by_file(self) -> dict[Path, Subscription]:
        self._identity.refresh()
        found = {}
        for file in sorted(self._folder.glob("[!.]*.json")):
            try:
                record = json.loads(file.read_bytes())
                if record["format"] != _FORMAT:
                    self._notices.warn(f"Skipped {file}: a later Codemoor wrote it. Upgrade to use that box.")
                elif self._is_ours(record["project"]):
                    found[file] = _subscription(record)
            except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                self._notices.warn(f"Skipped {file}: it is no readable subscription. Delete it and add the box again.")
        return found

    def _is_ours(self, project: dict[str, Any]) -> bool:
        identity, remote, folder_id = self._identity, project.get("remote"), project.get("clone")
        if remote and remote == identity.remote:
            return True
        is_here = project["path"] == identity.path
        if not folder_id:
            return is_here and not (remote and identity.remote)
        # Release 0.1 recorded nothing that tells a moved clone from a copy.
        return identity.has_folder_id(
            folder_id, in_place=is_here or (folder_id.isdigit() and not os.path.exists(project["path"]))
        )


def _subscription(record: dict[str, Any]) -> Subscription:
    box_id, kind, origin = (record[field] for field in Subscription._fields)
    is_located = kind == "git" or (kind == "folder" and os.path.isabs(origin))
    if not (_BOX_ID.fullmatch(box_id) and is_located and origin.isprintable()):
        raise ValueError(record)
    return Subscription(box_id, kind, origin)


def _canonical(origin: str) -> str:
    return normalise_remote(origin) or origin.rstrip("/")


def _check_origin(origin: str) -> None:
    """Refuses what is no folder or git URL. The errors leave out the origin, since it may hold a password."""
    if os.path.isabs(origin) and os.path.isdir(origin):
        return
    if _CREDENTIALS.match(origin) or mask(origin) != origin:
        raise InputError("A box's URL cannot hold credentials or a query. Use git's credential helper or an SSH key.")
    if not (_URL.fullmatch(origin) and origin.isprintable()):
        raise InputError("That is no existing folder and no git URL. Give one like https://example.com/team/docs.git.")


def _clone(origin: str, folder: Path) -> None:
    """What the folder holds is replaced only when the whole repository has arrived."""
    _check_origin(origin)
    with _draft_beside(folder) as draft:
        if failure := _run_git(origin, draft / "new"):
            if shutil.disk_usage(draft).free < _FULL_DISK_BYTES:  # Git does not always say that this is why.
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            raise InputError(
                f"{origin} could not be cloned ({failure}). Check that `git clone` works without a prompt."
            )
        _delete_folder(draft / "new" / ".git")
        with locked(folder.with_name("replacing.lock")):
            with suppress(FileNotFoundError):
                folder.rename(draft / "old")
            (draft / "new").rename(folder)


def _delete_folder(folder: Path) -> None:
    if os.name == "nt":  # Git's objects are read-only, and Windows deletes no such file.
        for file in folder.rglob("*"):
            with suppress(OSError):
                file.chmod(stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _draft_beside(folder: Path) -> Iterator[Path]:
    try:
        make_private_folder(folder.parent)
        for abandoned in leftovers(folder.parent, ".*"):
            _delete_folder(abandoned)
        draft = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
        try:
            yield draft
        finally:
            _delete_folder(draft)
    except OSError as error:
        raise StorageError(f"Could not write {folder}: {error.strerror}. Check the space and permissions.") from error


def _run_git(origin: str, target: Path) -> str | None:
    """Returns why the clone failed, or None. Git runs in a new session, so that ssh has no terminal to prompt on."""
    options = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    program = find_program("git")
    if not program:
        return "git is not installed"
    process = subprocess.Popen(
        [program, *options, *_CLONE, "--", origin, str(target)],
        cwd=target.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=git_environment() | _ENVIRONMENT,
        start_new_session=True,
    )
    with process:
        try:
            complaint = process.communicate(timeout=limits.CLONE_SECONDS)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return f"it took over {limits.CLONE_SECONDS} s"
        finally:
            if process.poll() is None:
                _end(process)
    return shorten(mask(complaint) or "git failed", 200) if process.returncode else None


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)
