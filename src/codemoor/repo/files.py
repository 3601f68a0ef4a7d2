"""The one list of the project's files, brought up to date before every reply."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.errors import InputError, Notices
from codemoor.core.freshness import Signature, Watcher, WatchEvent, signature, unchanged
from codemoor.core.installation import cache_version
from codemoor.core.sweep import Sweeper
from codemoor.core.text import decode_as, detect_text, unless_binary
from codemoor.repo.checkout import SHARED_FOLDER, Checkout, is_too_wide
from codemoor.repo.git import blob_of
from codemoor.repo.ignores import FolderEntry, Ignores
from codemoor.repo.notebooks import is_notebook, without_outputs

_SECRET_NAME = re.compile(
    r"(?:\.env(?:[._-].*)?|.*\.env|\.(?:flaskenv|envrc|dev\.vars|secrets?|credentials)(?:\..*)?"
    r"|[._]netrc|\.npmrc|\.pypirc|\.htpasswd|\.git-credentials|\.pgpass|pgpass\.conf|\.pg_service\.conf|\.my\.cnf"
    r"|\.s3cfg|\.boto|\.dockercfg|\.terraformrc|\.vault[-_](?:token|pass\w*)(?:\.txt)?|kubeconfig|.*\.kubeconfig"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?|credentials|secrets|.*\.secrets?"
    r"|(?:.*[._-])?(?:credentials|secrets?)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|properties|cfg|conf)"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfvars|tfvars\.json|tfstate|tfstate\..*))"
    r"(?:~|\.(?:bak|backup|old|orig|save|local))?"
)
EXAMPLE_NAME = re.compile(r"(?<![a-z0-9])(?:examples?|sample|template|tmpl|tpl|dist|defaults)(?![a-z0-9])")
_BINARY_SUFFIXES = frozenset(
    ".7z .a .avi .bin .bmp .bz2 .class .db .dll .dylib .eot .exe .gif .gz .ico .jar .jpeg .jpg .mo .mov .mp3 .mp4 .o "  # noqa: SIM905
    ".onnx .otf .pdf .png .pyc .so .sqlite .tar .tgz .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xz .zip".split()
)
_CATALOGUE_SUFFIXES = frozenset({".arb", ".po", ".pot", ".strings", ".xcstrings", ".xlf", ".xliff"})
_DATA_SUFFIXES = frozenset({".json", ".properties", ".yaml", ".yml"})
_CATALOGUE_FOLDER = re.compile(
    r"(?:^|/)(?:_?locales?|i18n|l10n|langs?|translations?|messages)/(?:.*[/._])?[a-z]{2}(?:[-_][a-z]{2,4})?(?:/[^/]*)?\.\w+$"
)
_LOCK_ENDINGS = (".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", "shrinkwrap.json", "go.sum")
_MINIFIED_ENDINGS = (".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".ts.map", ".css.map")
# People write prose with a paragraph to a line, but no code whose lines are this long on average.
_MINIFIED_LINE, _MINIFIED_SIZE = 500, 5_000
_PROSE_SUFFIXES = (".md", ".mdx", ".rst", ".txt")
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"})
# A virtual environment or a build cache, whatever its folder is called.
_INSTALLED_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
# What is skipped for its name is never read again, so it needs no signature.
_BY_NAME: Signature = (-1, -1, -1, -1)
_ROOT = "."


class FileContent(NamedTuple):
    text: str = ""
    blob: str = ""
    """Git's name for the file's bytes."""
    skipped: str | None = None
    encoding: str = ""


class ListedFile(NamedTuple):
    signature: Signature
    blob: str
    skipped: str | None
    encoding: str = ""

    @property
    def size(self) -> int:
        """In bytes. It is 0 for a file that was written just now."""
        return self.signature[2] if self.signature else 0


_UNREAD = ListedFile(None, "", "not read yet")
_ALWAYS_READ = 2_000


class _Folder(NamedTuple):
    signature: Signature
    files: tuple[str, ...]
    folders: tuple[str, ...]
    left_out: frozenset[tuple[str, bool]]
    """Names, each with whether it is a folder. They are kept so that git is asked about new names alone."""

    def entries(self) -> set[tuple[str, bool]]:
        return {*((name, False) for name in self.files), *((name, True) for name in self.folders), *self.left_out}


_UNLISTED = _Folder(None, (), (), frozenset())


class FileList:
    def __init__(self, checkout: Checkout, exclude: tuple[str, ...], cache: Cache, notices: Notices) -> None:
        self.checkout = checkout
        self.files: dict[str, ListedFile] = {}
        self.unread: set[str] = set()
        """The new files that a refresh had no time for. They are listed as skipped until a later one reads them."""
        self._prefix = os.path.join(checkout.root, "")
        self._cache = cache
        self._notices = notices
        self._exclude = exclude
        self._folders: dict[str, _Folder] = {}
        self._ignores = Ignores(checkout.root, exclude)
        self._watcher = Watcher(str(checkout.root))
        self._sweeper = Sweeper(str(checkout.root))
        self._changed: set[str] = set()
        self._unsaved = False

    @property
    def _space(self) -> str:
        return f"listing:{cache_version()}:{sys.getfilesystemencoding()}:{self._exclude}"

    def set_exclude(self, exclude: tuple[str, ...]) -> None:
        """With other patterns, the next `refresh` starts over."""
        if exclude != self._exclude:
            self._forget_folder("")
            self._exclude, self._ignores = exclude, Ignores(self.checkout.root, exclude)

    def refresh(self, stop: Callable[[], bool], order: Callable[[set[str]], list[str]] = sorted) -> set[str]:
        """The paths that appeared, went or have other content since the last call.

        Of many new files, it reads as many in that order as it can until it is told to stop.
        """
        if is_too_wide(self.checkout.root):
            raise InputError(
                f"{self.checkout.root} is a home or root folder, which Codemoor does not index. "
                "Name a project: with --path, or over MCP with `project`."
            )
        if not os.path.isdir(self.checkout.root):
            raise InputError(f"{self.checkout.root} is no longer there. Open the project where it is now.")
        first = not self._folders
        if first and (saved := self._cache.get(self._space, self._prefix)):
            self._restore(*saved)
        try:
            events = self._watcher.events()
            reloaded = self._ignores.reload()
            self._unsaved |= bool(reloaded)
            self._scan({folder: True for folder, differs in reloaded if differs and folder in self._folders})
            if events is None or first:
                self._sweep()
            else:
                self._apply(events)
            is_much = len(self.unread) > _ALWAYS_READ
            for done, path in enumerate(order(self.unread) if is_much else list(self.unread)):
                if done >= _ALWAYS_READ and stop():
                    break
                self._examine(path)
        except BaseException:
            # Half a listing, as after Ctrl-C, would be saved and pass for the whole.
            self._sweeper.close()
            self._forget_folder("")
            raise
        for warning in self._ignores.notices.take():
            self._notices.warn(warning)
        if first or is_much:
            self.save()
        changed, self._changed = self._changed, set()
        return changed

    def has(self, path: str) -> bool:
        """True for a listed file or folder."""
        return path in self.files or path in self._folders

    def would_list(self, path: str) -> bool:
        """For a tracked file that is not there now."""
        names = path.split("/")
        steps = (FolderEntry("/".join(names[:at]), name, at < len(names) - 1) for at, name in enumerate(names))
        return _is_text(path) and all(_may_be_source(*step) and not self._ignores.is_excluded(step) for step in steps)

    def read(self, path: str) -> FileContent:
        return read_source(self._prefix + path, with_blob=False, known=self.files.get(path))

    def save(self) -> None:
        """Caches the listing for the next process."""
        if self._unsaved and self._folders:
            self._cache.put(self._space, {self._prefix: (self._folders, self._ignores, self.files)})
        self._unsaved = False

    def close(self) -> None:
        self.save()
        self._watcher.close()
        self._sweeper.close()

    def _restore(self, folders: dict[str, _Folder], ignores: Ignores, files: dict[str, ListedFile]) -> None:
        self._folders, self._ignores, self.files = folders, ignores, files
        self._changed.update(files)
        for folder, known in folders.items():
            self._sweeper.expect(folder or _ROOT, known.signature)
        for path, file in files.items():
            if file == _UNREAD:
                self.unread.add(path)
            elif file.signature != _BY_NAME:
                self._sweeper.expect(path, file.signature)

    def _sweep(self) -> None:
        """Compares the signature of every folder and file."""
        if not self._folders:
            self._scan({"": True})
            return
        for folder in self._folders:
            self._watcher.watch(folder)
        changed = sorted("" if path == _ROOT else path for path in self._sweeper.changed())
        self._scan({path: False for path in changed if path in self._folders})
        for path in changed:
            if path in self.files:
                self._examine(path)

    def _apply(self, events: list[WatchEvent]) -> None:
        paths = {_join(event.folder, event.name) for event in events}
        waiting = {event.folder: False for event in events if event.changes_listing and event.folder in self._folders}
        # A folder that an event names may have been replaced, so all that is below it is listed again.
        self._scan(waiting | {path: True for path in paths if path in self._folders})
        for path in sorted(paths):
            if path in self.files:
                self._examine(path)

    def _scan(self, waiting: dict[str, bool]) -> None:
        """Lists the folders and their new subfolders, and everything below those that map to True.

        It goes a level at a time, so that git runs once for each level. New files are read later, so that a project
        with too many is refused quickly.
        """
        new: list[str] = []
        while waiting:
            depth = min(map(_depth, waiting))
            level = {folder: waiting.pop(folder) for folder in list(waiting) if _depth(folder) == depth}
            for folder, now, deep in self._list(level):
                before = self._folders.get(folder, _UNLISTED)
                if len(self.files) + len(new) + len(now.files) - len(before.files) > limits.PROJECT_FILES:
                    raise InputError(
                        f"{self.checkout.root} holds over {limits.PROJECT_FILES:,} files that are not ignored. "
                        "Name a smaller folder with --path, or ignore what is not source in .gitignore."
                    )
                self._folders[folder] = now
                self._sweeper.expect(folder or _ROOT, now.signature)
                self._unsaved = True
                for name in set(before.files).difference(now.files):
                    self._forget_file(_join(folder, name))
                for name in set(before.folders).difference(now.folders):
                    for gone in self._forget_folder(_join(folder, name)):
                        waiting.pop(gone, None)
                for path in (_join(folder, name) for name in now.files):
                    known = self.files.get(path)
                    if known is None:
                        new.append(path)
                    elif deep and (self.why_skipped(path) or not unchanged(self._prefix + path, known.signature)):
                        self._examine(path)
                subfolders = (_join(folder, name) for name in now.folders)
                waiting |= {path: True for path in subfolders if deep or path not in self._folders}
        self.files |= dict.fromkeys(new, _UNREAD)
        self.unread.update(new)
        self._changed.update(new)

    def _list(self, level: dict[str, bool]) -> Iterator[tuple[str, _Folder, bool]]:
        """What each folder holds, and whether all below it must be listed again."""
        listings = []
        unjudged: list[FolderEntry] = []
        for folder, deep in level.items():
            self._watcher.watch(folder)
            listed = signature(self._prefix + folder)
            found = self._entries(folder)
            deep |= self._ignores.enter(folder, found)
            before = _UNLISTED if deep else self._folders[folder]
            entries = sorted(entry for entry in found.items() if _may_be_source(folder, *entry))
            unjudged += (FolderEntry(folder, *entry) for entry in set(entries) - before.entries())
            listings.append((folder, deep, listed, entries, before.left_out))
        verdicts = self._ignores.left_out(unjudged)
        for folder, deep, listed, entries, known in listings:
            left_out = frozenset(entry for entry in entries if entry in known or (folder, *entry) in verdicts)
            kept = [entry for entry in entries if entry not in left_out]
            files = tuple(name for name, is_folder in kept if not is_folder)
            folders = tuple(name for name, is_folder in kept if is_folder)
            yield folder, _Folder(listed, files, folders, left_out), deep

    def _entries(self, folder: str) -> dict[str, bool]:
        """Each name, and whether it is a folder."""
        try:
            with os.scandir(self._prefix + folder) as entries:
                found = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries if _is_text(entry.name)}
        except OSError:
            return {}
        return {} if folder and not _INSTALLED_MARKS.isdisjoint(found) else found

    def why_skipped(self, path: str) -> str | None:
        """As far as its name tells."""
        return skipped_by_name(path) or ("generated" if self._ignores.is_generated(path) else None)

    def _examine(self, path: str) -> None:
        known = self.files.get(path)
        if reason := self.why_skipped(path):
            file = ListedFile(_BY_NAME, "", reason)
            self._sweeper.forget(path)
        else:
            examined = signature(self._prefix + path)
            source = read_source(self._prefix + path, known=known)
            file = ListedFile(examined, source.blob, source.skipped, source.encoding)
            self._sweeper.expect(path, examined)
        if known is None or known[1:] != file[1:]:
            self._changed.add(path)
        self._unsaved |= known != file
        self.files[path] = file
        self.unread.discard(path)

    def _forget_file(self, path: str) -> None:
        self.files.pop(path, None)
        self.unread.discard(path)
        self._sweeper.forget(path)
        self._changed.add(path)

    def _forget_folder(self, top: str) -> list[str]:
        """Returns the folder and all the folders that were below it."""
        gone = [top]
        for folder in gone:
            self._ignores.leave(folder)
            if known := self._folders.pop(folder, None):
                self._sweeper.forget(folder or _ROOT)
                for name in known.files:
                    self._forget_file(_join(folder, name))
                gone += (_join(folder, name) for name in known.folders)
        return gone


def skipped_by_name(path: str) -> str | None:
    path = path.lower()
    name = path[path.rfind("/") + 1 :]
    suffix = name[name.rfind(".") :]
    if suffix in _BINARY_SUFFIXES:
        return "binary"
    if _SECRET_NAME.fullmatch(name) and not EXAMPLE_NAME.search(name):
        return "may hold secrets"
    if suffix in _CATALOGUE_SUFFIXES or (suffix in _DATA_SUFFIXES and _CATALOGUE_FOLDER.search(path)):
        return "translation catalogue"
    if name.endswith(_LOCK_ENDINGS):
        return "lock file"
    if name.endswith(_MINIFIED_ENDINGS):
        return "minified"
    return "image" if suffix == ".svg" else None


def read_bytes(path: str) -> tuple[bytes, str | None]:
    """A file's content, or else why it is skipped."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return b"", "symbolic link" if stat.S_ISLNK(status.st_mode) else "not a regular file"
        most = limits.NOTEBOOK_BYTES if is_notebook(path) else limits.FILE_BYTES
        if status.st_size > most:
            return b"", f"larger than {most // 1_000_000} MB"
        with open(path, "rb", buffering=0) as file:
            return file.read(), None
    except OSError as error:
        return b"", f"unreadable: {error.strerror}"


def read_source(path: str, with_blob: bool = True, known: ListedFile | None = None) -> FileContent:
    """The `known` encoding spares importing the detector. With a blob, it is used only if the bytes are the same."""
    data, skipped = read_bytes(path)
    if skipped:
        return FileContent(skipped=skipped)
    blob = blob_of(data) if with_blob else ""
    if known and known.encoding and (not with_blob or blob == known.blob):
        encoding = known.encoding
        text = unless_binary(decode_as(data, encoding))
    else:
        detected, encoding = detect_text(data)
        text = unless_binary(detected)
    if text is None:
        return FileContent(blob=blob, skipped="binary")
    if is_notebook(path):
        text = without_outputs(text) if len(data) > limits.FILE_BYTES else text
        if len(text) - text.count("\n") > limits.FILE_BYTES:
            return FileContent(skipped=f"larger than {limits.FILE_BYTES // 1_000_000} MB without its outputs")
        return FileContent(text, blob, None, encoding)
    longest_line = _MINIFIED_LINE * (10 if path.lower().endswith(_PROSE_SUFFIXES) else 1)
    is_dense = len(text) > _MINIFIED_SIZE and len(text) > longest_line * (text.count("\n") + 1)
    if is_dense and os.path.basename(path) != "package.json":
        return FileContent(blob=blob, skipped="minified")
    return FileContent(text, blob, None, encoding)


def _depth(folder: str) -> int:
    return folder.count("/") + bool(folder)


def _may_be_source(folder: str, name: str, is_folder: bool) -> bool:
    return name not in _NEVER_ENTERED and not (is_folder and f"/{folder}/{name}".endswith(f"/{SHARED_FOLDER}"))


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _is_text(name: str) -> bool:
    """A name that is not Unicode, or that holds a line break, cannot be told to a client."""
    return name.isprintable() or not any(character < " " or "\ud800" <= character <= "\udfff" for character in name)
