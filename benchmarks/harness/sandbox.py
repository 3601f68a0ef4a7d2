"""A scratch home with a git repository in it, and no model."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

_KEPT_VARIABLES = ("PATH", "PYTHONPATH", "SYSTEMROOT")


class Sandbox:
    def __init__(self, root: Path) -> None:
        self.root, self.user, self.home, self.repo = root, root / "user", root / "codemoor", root / "repo"

    def git(self, *arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=self.repo, check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")


def write(file: Path, data: bytes) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return file


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(Path(scratch).resolve())
        write(box.user / ".gitconfig", b"[user]\nname = Test Author\nemail = author@example.com\n")
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ} | {
            "HOME": str(box.user),
            "USERPROFILE": str(box.user),
            "CODEMOOR_HOME": str(box.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "HF_HUB_CACHE": str(box.root / "models"),
            "HF_HUB_OFFLINE": "1",
        }
        with patch.dict(os.environ, environment, clear=True):
            box.repo.mkdir()
            box.git("init", "-q", "-b", "main")
            yield box
