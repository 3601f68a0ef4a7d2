"""Ten writers and an index start at once on an empty store, and each is killed in the middle of its work."""

import itertools
import math
import random
import sys
import time

from faulting.audit import audit
from faulting.front_ends import Commands, Library, Server
from faulting.scenes import FUNCTIONS, Child, Scene, Tally, new_scene
from faulting.writers import Writer, events, refusals

_KILLS_A_STORE = 125
_ROUND_SECONDS = 300
# For each kind, the most writes that it begins before its kill is timed, and the most seconds from then on.
_LIVES = {"library": (5, 0.05), "server": (5, 0.03), "command": (2, 1.0), "index": (2, 0.3)}
_KINDS = ("library",) * 6 + ("server", "command") * 2 + ("index",)


def kill_writers(tally: Tally, chance: random.Random, kills: int) -> None:
    for done in range(0, kills, _KILLS_A_STORE):
        with new_scene() as scene:
            _round(scene, tally, chance, min(_KILLS_A_STORE, kills - done))
            tally.faults += [f"a write was refused: {error}" for error in refusals(scene)]
            audit(scene, tally)
        print(f"{tally.figures['kills']} kills, {len(tally.faults)} faults", file=sys.stderr)


class _Victim:
    def __init__(self, scene: Scene, kind: str, chance: random.Random) -> None:
        self.kind, name = kind, f"{kind}{chance.randrange(10**6)}"
        self.journal = scene.journals / name
        self._writes, self._delay = chance.randint(1, _LIVES[kind][0]), chance.uniform(0, _LIVES[kind][1])
        self._due = math.inf
        self.child = Child(lambda: _index(scene, name) if kind == "index" else _write(scene, name, kind))

    def is_due(self) -> bool:
        if self._due == math.inf and sum(event != "acknowledged" for event, *_ in events(self.journal)) >= self._writes:
            self._due = time.monotonic() + self._delay
        return time.monotonic() >= self._due


def _round(scene: Scene, tally: Tally, chance: random.Random, kills: int) -> None:
    victims = [_Victim(scene, kind, chance) for kind in _KINDS]
    replacements, deadline = kills - len(victims), time.monotonic() + _ROUND_SECONDS
    try:
        while victims and time.monotonic() < deadline:
            time.sleep(0.01)
            for victim in [one for one in victims if one.child.has_ended() or one.is_due()]:
                victims.remove(victim)
                tally.expect(not victim.child.has_ended(), f"{victim.journal.name} ended by itself")
                victim.child.kill()
                tally.figures.update(["kills", f"kills: {victim.kind}"])
                tally.figures["kills inside a call"] += any(
                    event in ("begun", "indexing") for event, *_ in events(victim.journal)[-1:]
                )
                if (replacements := replacements - 1) >= 0:
                    victims.append(_Victim(scene, victim.kind, chance))
    finally:
        for victim in victims:
            tally.faults.append(f"{victim.journal.name} hangs")
            victim.child.kill()


def _write(scene: Scene, name: str, kind: str) -> None:
    writer = Writer(scene, name, {"library": Library, "server": Server, "command": Commands}[kind](scene.repo))
    while True:
        writer.step()


def _index(scene: Scene, name: str) -> None:
    library = Library(scene.repo)
    for run in itertools.count():
        for number in range(FUNCTIONS):
            (scene.repo / f"churn{number}.py").write_text(f"def {name}_{run}_{number}(): ...\n")
        with (scene.journals / name).open("a") as journal:
            journal.write('["indexing", "", ""]\n')
        library.call("index")
