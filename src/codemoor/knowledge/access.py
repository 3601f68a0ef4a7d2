"""Decides which files may be read, and reads them."""

import os
import stat
from collections.abc import Collection, Sequence
from pathlib import Path

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import InputError
from codemoor.repo.checkout import Checkout, is_too_wide
from codemoor.repo.files import skipped_by_name
from codemoor.repo.ignores import excluded_among

_SECRET_FOLDERS = {".git", ".ssh", ".gnupg", ".aws"}
_SECRET_PLACES = ("~/.ssh", "~/.azure", "~/.docker", "~/.kube", "~/.config/gh", "~/.config/gcloud", "/proc")


class FileAccess:
    """Its methods take paths whose links are resolved."""

    def __init__(self, checkout: Checkout, config: Config) -> None:
        self._checkout = checkout
        self._config = config
        places = (*_SECRET_PLACES, config.state_dir, checkout.common_dir)
        self._secret_places = [Path(str(real_path(place)).lower()) for place in places if place]

    def locate(self, written: str, confined: bool) -> tuple[Path, Path]:
        """The file as it was named, and where it really is.

        A relative path starts where the project was opened, or at its top, or for a person in the current folder.
        """
        starts = (self._checkout.start, self._checkout.root, *(() if confined else (Path(),)))
        spellings = dict.fromkeys(map(os.path.expanduser, (written, written.replace("\\", "/"))))
        candidates = [start / spelling for spelling in spellings for start in starts]
        named = next(filter(os.path.lexists, candidates), candidates[0])
        file = real_path(named)
        if has_secret_name(named.name) or self.is_secret(file):
            raise InputError(f"{written} may hold secrets, so it is never read. Give another source.")
        return real_path(named.parent) / named.name, file

    def is_secret(self, file: Path) -> bool:
        lowered = Path(str(file).lower())
        return (
            has_secret_name(file.name)
            or not _SECRET_FOLDERS.isdisjoint(lowered.parts)
            or any(map(lowered.is_relative_to, self._secret_places))
        )

    def is_open_to_agents(self, file: Path) -> bool:
        # A server that was given no project runs in the home folder. That does not open the folder to agents.
        project = () if is_too_wide(self._checkout.root) else (self._checkout.root,)
        return any(map(file.is_relative_to, (*project, *map(real_path, self._config.knowledge_folders))))

    def excluded(self, files: Collection[Path], subscribed: Sequence[Path]) -> set[Path]:
        """The files that ignore rules keep from agents.

        If the user subscribed to an excluded folder, or listed it in knowledge_folders, only the rules inside it apply.
        """
        root, exclude = self._checkout.root, self._config.exclude
        opened = [*subscribed, *map(real_path, self._config.knowledge_folders)]
        opened = [folder for folder in opened if folder != root and any(one.is_relative_to(folder) for one in files)]
        found = excluded_among(root, exclude, [*files, *opened]) if files else set()
        allowed = [folder for folder in opened if folder in found]
        found = {file for file in files if file in found and not any(map(file.is_relative_to, allowed))}
        outside = [file for file in files if not file.is_relative_to(root)]
        for folder in opened:
            if folder in allowed:
                found |= excluded_among(folder, (), files)
            elif not folder.is_relative_to(root):
                found |= excluded_among(folder, (), outside)
        return found

    def source_name(self, file: Path) -> str:
        root = self._checkout.root
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def read_file(file: Path, source: str) -> bytes:
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{source} is a directory. Give one file, or subscribe to it with `codemoor box add`.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{source} is not a regular file. Save its content to a file, and give that.")
        if status.st_size > limits.DOCUMENT_BYTES:
            raise InputError(f"{source} is over {limits.DOCUMENT_BYTES // 1_000_000} MB. Give a smaller document.")
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{source} does not exist. Give a file's path, a URL, or a source from a hit.") from error
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path and its permissions.") from error


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def has_secret_name(name: str) -> bool:
    return skipped_by_name(name) == "may hold secrets"
