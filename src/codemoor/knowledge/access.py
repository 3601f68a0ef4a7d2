"""Decides which files may be read, and reads them."""

import os
import stat
from pathlib import Path

from codemoor import limits
from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.repo.checkout import Checkout, is_too_wide
from codemoor.repo.sources import skipped_by_name

_SECRET_FOLDERS = {".git", ".ssh", ".gnupg", ".aws"}
_SECRET_PLACES = ("~/.ssh", "~/.azure", "~/.docker", "~/.kube", "~/.config/gh", "~/.config/gcloud", "/proc")


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def has_secret_name(name: str) -> bool:
    return skipped_by_name(name) == "may hold secrets"


class Access:
    """Its methods take paths whose links are resolved."""

    def __init__(self, checkout: Checkout, config: Config) -> None:
        self._checkout = checkout
        self._config = config
        places = (*_SECRET_PLACES, config.state_dir, checkout.common_dir)
        self._secret_places = [Path(str(real_path(place)).lower()) for place in places if place]

    def locate(self, written: str, confined: bool) -> Path:
        """A relative path starts where the project was opened, or at its top, or for a person in the current folder."""
        starts = (self._checkout.start, self._checkout.root, *(() if confined else (Path(),)))
        spellings = dict.fromkeys(map(os.path.expanduser, (written, written.replace("\\", "/"))))
        candidates = [start / spelling for spelling in spellings for start in starts]
        named = next(filter(os.path.lexists, candidates), candidates[0])
        if has_secret_name(named.name) or self.is_secret(file := real_path(named)):
            raise InputError(f"{written} may hold secrets, so it is never read. Give another source.")
        return file

    def is_secret(self, file: Path) -> bool:
        lowered = Path(str(file).lower())
        return (
            has_secret_name(file.name)
            or not _SECRET_FOLDERS.isdisjoint(lowered.parts)
            or any(map(lowered.is_relative_to, self._secret_places))
        )

    def is_open_to_agents(self, file: Path) -> bool:
        # A server without a project stands in the home folder, which is not thereby opened.
        project = () if is_too_wide(self._checkout.root) else (self._checkout.root,)
        return any(map(file.is_relative_to, (*project, *map(real_path, self._config.knowledge_folders))))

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
