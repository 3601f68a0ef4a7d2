"""Finds the project that a folder belongs to, and says what its working tree holds."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from codemoor.core.errors import InputError
from codemoor.repo.git import git, git_fields

SHARED_FOLDER = ".codemoor/memories"

_SUBMODULE = "160000"


class Head(NamedTuple):
    commit: str | None
    branch: str | None


class Checkout(NamedTuple):
    root: Path
    start: Path
    """The folder that was asked for; relative paths may be given from here too."""
    git_dir: Path | None = None
    common_dir: Path | None = None
    """What all worktrees of the repository share."""

    @property
    def home(self) -> Path:
        """The same folder for every worktree of one repository."""
        if self.common_dir is None:
            return self.root
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def head(self) -> Head:
        if self.git_dir is None or self.common_dir is None:
            return Head(None, None)
        # Reading the files spares a child process on every save. Reftables need git.
        pointer = _first_line(self.git_dir / "HEAD")
        if pointer and not pointer.startswith("ref: "):
            return Head(pointer, None)
        reference = pointer.removeprefix("ref: ")
        if not reference or reference.endswith(".invalid"):
            reference = git(self.root, "symbolic-ref", "--quiet", "HEAD") or ""
        commit = _first_line(self.common_dir / reference)
        if not commit.isalnum():
            commit = _packed_commit(self.root, reference, self.common_dir)
        return Head(commit or None, reference.removeprefix("refs/heads/") or None)


def find_checkout(path: str | os.PathLike[str]) -> Checkout:
    """The git checkout that holds the folder; without one, the folder by itself."""
    start = Path(os.path.realpath(os.path.expanduser(path)))
    if not os.path.isdir(start):
        problem = "is a file" if os.path.exists(start) else "does not exist"
        raise InputError(f"{start} {problem}. Name the project's folder.")
    root = next((folder for folder in (start, *start.parents) if git_dir_of(folder)), None)
    if root is None or (root != start and not _belongs(start, root)):
        return Checkout(next(filter(is_stranded_worktree, (start, *start.parents)), start), start)
    return checkout_at(root, start)


def checkout_at(root: Path, start: Path) -> Checkout:
    git_dir = git_dir_of(root)
    return Checkout(root, start, git_dir, git_dir and common_dir_of(git_dir))


def git_dir_of(folder: Path) -> Path | None:
    """The git folder of a checkout whose top is exactly this folder."""
    pointer = _first_line(folder / ".git")
    git_dir = folder / (pointer.removeprefix("gitdir: ") or ".git")
    return Path(os.path.realpath(git_dir)) if os.path.isfile(git_dir / "HEAD") else None


def is_stranded_worktree(folder: Path) -> bool:
    """True for the top of a worktree whose repository is not where its `.git` file says."""
    return Path(_first_line(folder / ".git")).parent.name == "worktrees" and not git_dir_of(folder)


def worktrees_of(common_dir: Path) -> list[Path]:
    """All but the main checkout."""
    return [(file.parent / _first_line(file)).parent for file in common_dir.glob("worktrees/*/gitdir")]


def common_dir_of(git_dir: Path) -> Path:
    return Path(os.path.realpath(git_dir / _first_line(git_dir / "commondir")))


def is_too_wide(folder: Path) -> bool:
    """True for a folder that holds far more than a project: a home, what is above it, or a drive."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    return folder == folder.parent or home.is_relative_to(folder)


def has_shared_folder(root: Path) -> bool:
    return os.path.isdir(root / SHARED_FOLDER)


def leads_elsewhere(folder: Path) -> bool:
    """Whether the shared folder, or the one that holds it, leads somewhere else."""
    root = folder.parent.parent
    return Path(os.path.realpath(folder)) != Path(os.path.realpath(root), SHARED_FOLDER)


def leads_outside(root: Path, path: str) -> bool:
    return not Path(os.path.realpath(root / path)).is_relative_to(os.path.realpath(root))


def is_on_disk(checkout: Checkout, path: str) -> bool:
    """A path that we may not look at counts as there. One outside the project, as from an edited note, does not."""
    if not _is_inside(path):
        return False
    try:
        os.lstat(checkout.root / path)
    except PermissionError:
        return True
    except (OSError, ValueError):
        return False
    return True


def not_checked_out(checkout: Checkout, path: str) -> str | None:
    """Why git has the file and the disk does not; None if there is no such reason."""
    if checkout.git_dir is None or not _is_inside(path):
        return None
    if (checkout.git_dir / "info" / "sparse-checkout").exists():
        entries = git_fields(checkout.root, "ls-files", "-z", "-t", "--", f":(literal){path}")
        if entries and all(entry.startswith("S ") for entry in entries):
            return "it is outside the sparse checkout"
    if (checkout.root / ".gitmodules").exists():
        folder = next(parent for parent in (checkout.root / path).parents if os.path.isdir(parent))
        name = folder.relative_to(checkout.root).as_posix()
        if not os.path.lexists(folder / ".git"):
            entries = git_fields(checkout.root, "ls-files", "-z", "--stage", "--", f":(literal){name}")
            if len(entries) == 1 and entries[0].startswith(_SUBMODULE) and entries[0].endswith(f"\t{name}"):
                return f"the submodule {name} is not checked out"
    return None


def outside_sparse_checkout(checkout: Checkout) -> set[str]:
    if checkout.git_dir is None or not (checkout.git_dir / "info" / "sparse-checkout").exists():
        return set()
    return {entry[2:] for entry in git_fields(checkout.root, "ls-files", "-z", "-t") if entry.startswith("S ")}


def _belongs(folder: Path, root: Path) -> bool:
    """A package in an ignored `.venv`, or a folder under a repository of dotfiles, is a project of its own."""
    inside = f"./{folder.relative_to(root).as_posix()}"
    return not is_too_wide(root) and git(root, "check-ignore", "--quiet", "--", inside) is None


def _packed_commit(root: Path, reference: str, common_dir: Path) -> str:
    if os.path.isdir(common_dir / "reftable"):
        return git(root, "rev-parse", "--quiet", "--verify", "HEAD") or ""
    try:
        packed = (common_dir / "packed-refs").read_bytes()
    except OSError:
        return ""  # There is no commit yet.
    end = packed.find(f" {reference}\n".encode())
    return packed[packed.rfind(b"\n", 0, end) + 1 : end].decode(errors="replace") if end > 0 else ""


def _first_line(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip().replace("\0", "")
    except (OSError, ValueError):
        return ""


def _is_inside(path: str) -> bool:
    return bool(path) and not os.path.isabs(path) and "\0" not in path and ".." not in re.split(r"[\\/]", path)
