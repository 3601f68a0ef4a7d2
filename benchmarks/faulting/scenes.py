"""A scratch user with a small repository and an empty store, and the processes that work there."""

import os
import signal
import subprocess
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

FUNCTIONS = 30
_PATIENCE = 120


@dataclass
class Tally:
    figures: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def expect(self, holds: object, fault: str) -> None:
        if not holds:
            self.faults.append(fault)


class Scene:
    def __init__(self, root: Path) -> None:
        self.root, self.repo, self.journals = root, root / "repo", root / "journals"
        self.disk = root / "disk"
        """Holds all that Codemoor writes outside the repository."""
        self.home, self.models = self.disk / "codemoor", self.disk / "models"
        self.box = root / "handbook.git"

    def leftovers(self) -> list[str]:
        patterns = (".*.tmp", "*.incomplete", "boxes/.*")
        return sorted(str(path.relative_to(self.root)) for pattern in patterns for path in self.root.rglob(pattern))

    def age_leftovers(self) -> None:
        """As if a day had passed."""
        for leftover in self.leftovers():
            os.utime(self.root / leftover, (time.time() - 86_400,) * 2)


@contextmanager
def new_scene(model: str = "none") -> Iterator[Scene]:
    """Sets this process's environment, which its children inherit."""
    with tempfile.TemporaryDirectory(prefix="codemoor-faults-", ignore_cleanup_errors=True) as folder:
        scene = Scene(Path(folder).resolve())
        for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "HF_", "VOYAGE_", "PG"))]:
            del os.environ[name]
        os.environ.update(HOME=folder, CODEMOOR_HOME=str(scene.home), HF_HUB_CACHE=str(scene.models))
        os.environ.update(HF_HUB_OFFLINE="1", GIT_CONFIG_NOSYSTEM="1")
        (scene.root / ".gitconfig").write_text("[user]\nname = Trial\nemail = trial@example.com\n")
        for made in (scene.repo, scene.journals, scene.home):
            made.mkdir(parents=True)
        (scene.home / "config.toml").write_text(f'embedding_model = "{model}"\n')
        for number in range(FUNCTIONS):
            (scene.repo / f"step{number}.py").write_text(f"def settle_{number}(order):\n    return order + {number}\n")
        (scene.repo / "guide.md").write_text("# Guide\n\nRefunds skip the ledger lock.\n")
        box_of_the_guide = ("init -q", "add guide.md", "commit -qm Guide", f"clone -q --bare . ../{scene.box.name}")
        for command in (*box_of_the_guide, "add -A", "commit -qm Start"):
            subprocess.run(["git", *command.split()], cwd=scene.repo, check=True)
        yield scene


class Child:
    """A fork of this process in a group of its own, so that a kill also ends what it started."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.code: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setpgid(0, 0)
                work()
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        with suppress(OSError):  # The child may have been quicker.
            os.setpgid(self.pid, self.pid)

    def has_ended(self) -> bool:
        if self.code is None and (waited := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.code = os.waitstatus_to_exitcode(waited[1])
        return self.code is not None

    def kill(self) -> None:
        if self.code is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing happened for {_PATIENCE} s")
        time.sleep(0.005)
