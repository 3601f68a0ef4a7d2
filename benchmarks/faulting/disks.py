"""A disk that is full, and folders that cannot be written."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from faulting.audit import audit
from faulting.front_ends import Commands, FrontEnd, Library, Refused, Server
from faulting.scenes import Scene, Tally, new_scene
from faulting.writers import Writer, refusals

_PAGE = 4096


def fill_the_disk(tally: Tally, quick: bool) -> None:
    """With several amounts of room, so that the disk fills at different steps of a write."""
    for is_new, pages in ((False, 0),) if quick else ((True, 0), (True, 9), (False, 0), (False, 2), (False, 12)):
        with new_scene() as scene, small_disk(scene.disk), ExitStack() as stack:
            writers = _writers(scene, stack, quick, is_new)
            with full(scene.disk, pages):
                _work(scene, writers, tally, "No space left on device")
            _recover(scene, writers, tally)


def make_read_only(tally: Tally, quick: bool) -> None:
    for folder in ("",) if quick else ("", "disk/codemoor/memories", "disk/codemoor/state", "disk/codemoor/cache"):
        for is_new in (False,) if quick else (True, False):
            with new_scene() as scene, ExitStack() as stack:
                writers = _writers(scene, stack, quick, is_new)
                with _read_only([scene.root / folder] if folder else [scene.home, scene.repo]):
                    _work(scene, writers, tally, "Permission denied")
                _recover(scene, writers, tally)


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    """Puts the folder's content on a tmpfs of 16 MB."""
    shutil.copytree(folder, content := folder.with_name("content"))
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]):
        raise SystemExit("This trial cannot run here: it has to mount a tmpfs.")
    try:
        shutil.copytree(content, folder, dirs_exist_ok=True)
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk: Path, free_pages: int) -> Iterator[None]:
    filler = disk / "filler"
    filler.write_bytes(bytes(max(0, shutil.disk_usage(disk).free - free_pages * _PAGE)))
    yield
    filler.unlink()


@contextmanager
def _read_only(folders: list[Path]) -> Iterator[None]:
    for folder in folders:
        folder.mkdir(exist_ok=True)
    subprocess.run(["chmod", "-R", "a-w", *folders], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", *folders], check=True)


def _writers(scene: Scene, stack: ExitStack, quick: bool, is_new: bool) -> list[Writer]:
    kinds = (Library,) if quick else (Library, Server, Commands)
    writers = [Writer(scene, one.__name__.lower(), stack.enter_context(closing(one(scene.repo)))) for one in kinds]
    if not is_new:
        writers[0].do_everything()
        for writer in writers[1:]:
            writer.do("save")
    return writers


def _work(scene: Scene, writers: list[Writer], tally: Tally, cause: str) -> None:
    """A write succeeds or names the cause, and a read succeeds."""
    for writer in writers:
        writer.do_everything()
        _read(writer.front, tally)
    tally.figures["refused writes"] += len(errors := refusals(scene))
    tally.faults += [f"no cause: {error}" for error in errors if cause not in error or "Traceback" in error]


def _read(front: FrontEnd, tally: Tally) -> None:
    try:
        front.call("remember")
        tally.expect(front.call("search", "settle_7")["hits"], "a search finds nothing")
        tally.expect(front.call("knowledge", "search", query="refunds", source="guide.md")["hits"], "no passage")
    except Refused as error:
        tally.faults.append(f"a read was refused: {error}")


def _recover(scene: Scene, writers: list[Writer], tally: Tally) -> None:
    before = refusals(scene)
    for writer in writers:
        writer.do("save")
    tally.expect(refusals(scene) == before, f"a live process still refuses: {set(refusals(scene)) - set(before)}")
    audit(scene, tally)
    tally.figures["stores"] += 1
