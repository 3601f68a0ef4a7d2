"""Damages the cache's files under live processes."""

import os
import random
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from faulting.audit import audit
from faulting.front_ends import Library, Refused, Server
from faulting.scenes import Tally, new_scene
from faulting.writers import Writer, refusals

_Damage = Callable[[Path, random.Random], None]


def _overwrite(file: Path, places: list[int], length: int, chance: random.Random) -> None:
    with file.open("r+b") as opened:
        for place in places:
            opened.seek(place)
            opened.write(chance.randbytes(length))


def _scatter(file: Path, chance: random.Random) -> None:
    _overwrite(file, [chance.randint(0, file.stat().st_size) for _ in range(200)], 4, chance)


_DAMAGES: dict[str, _Damage] = {
    "delete": lambda file, _: file.unlink(),
    "empty": lambda file, _: os.truncate(file, 0),
    "cut": lambda file, chance: os.truncate(file, chance.randint(0, file.stat().st_size)),
    "overwrite the start of": lambda file, chance: _overwrite(file, [0], 100, chance),
    "scatter noise over": _scatter,
}
_FILES = ("*.sqlite", "*.sqlite-wal", "*.sqlite-shm", "*.sqlite*")


def damage_caches(tally: Tally, chance: random.Random, quick: bool) -> None:
    for _ in range(1 if quick else 2):
        with new_scene() as scene, ExitStack() as stack:
            servers = [stack.enter_context(closing(Server(scene.repo))) for _ in range(1 if quick else 2)]
            writers = [Writer(scene, f"server{number}", server) for number, server in enumerate(servers)]
            cases = [(name, files) for name in _DAMAGES for files in _FILES[-1 if quick else 0 :]]
            cases.append(("remove", "the folder"))
            chance.shuffle(cases)
            cases += [("empty", "*.sqlite")] * quick
            for number, (name, files) in enumerate([("", ""), *cases]):
                if name:
                    _damage(scene.home / "cache", name, files, chance)
                    tally.figures["damages"] += 1
                (scene.repo / "latest.py").write_text(f"def latest_{number}(): ...\n")
                try:
                    for writer in writers:
                        _use(writer, number, tally)
                    with closing(Library(scene.repo)) as library:
                        _use(Writer(scene, f"library{number}", library), number, tally)
                except (Refused, ChildProcessError) as error:
                    tally.faults.append(f"after '{name} {files}': {error}")
                    break
            tally.faults += [f"a write was refused: {error}" for error in refusals(scene)]
            stack.close()
            audit(scene, tally)
            kept = [file.name.partition(".")[0] + file.parent.name for file in scene.home.rglob("*.damaged-*[0-9]")]
            tally.expect(len(kept) == len(set(kept)), f"{len(kept)} damaged caches have piled up")


def _damage(cache: Path, name: str, files: str, chance: random.Random) -> None:
    if name == "remove":
        shutil.rmtree(cache, ignore_errors=True)
    for file in sorted(cache.rglob(files)):
        with suppress(FileNotFoundError):
            _DAMAGES[name](file, chance)


def _use(writer: Writer, number: int, tally: Tally) -> None:
    writer.step()
    call = writer.front.call
    for symbol, path in ((f"latest_{number}", "latest.py"), (f"settle_{number}", f"step{number}.py")):
        hits = call("search", symbol)["hits"]
        tally.expect(hits and hits[0]["path"] == path, f"{symbol} is not found")
    reply = call("knowledge", "search", query="refunds", source="guide.md")
    tally.expect(reply["hits"], "a document is not found")
    for warnings in (reply["warnings"], call("remember")["warnings"]):
        tally.faults += [f"still warns: {one}" for one in warnings if "cannot be used" in one]
