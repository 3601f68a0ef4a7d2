"""Writes through a front end, and keeps a journal of what was begun and what was acknowledged.

Each thing written has a key, and passes through states such as `note 1`, `note 2`, `shared 2` and `absent`. Its whole
text follows from its key and version, so a torn write shows.
"""

import hashlib
import json
import random
from collections.abc import Callable
from pathlib import Path

from faulting.front_ends import FrontEnd, Refused
from faulting.scenes import FUNCTIONS, Scene

SESSION = "trial"
JOINT_NOTE = "Every writer adds its own tag to this note."
_WEIGHTS = {
    "save": 5,
    "edit": 5,
    "forget": 2,
    "tag": 1,
    "share": 1,
    "propose": 1,
    "accept": 2,
    "scratch": 1,
    "box": 0.4,
}


def text_of(key: str, version: int) -> str:
    chance = random.Random(hashlib.sha256(f"{key} {version}".encode()).digest())
    words = " ".join("".join(chance.choices("bdfgklmnprstvz", k=6)) for _ in range(40))
    return f"Always keep {key} v{version} in settle_{chance.randrange(FUNCTIONS)} because {words}."


class Writer:
    def __init__(self, scene: Scene, name: str, front: FrontEnd) -> None:
        self.front = front
        self._scene, self._name = scene, name
        self._chance = random.Random(name)
        self._made = 0
        self._states: dict[str, str] = {}
        self._ids: dict[str, str] = {}

    def step(self) -> None:
        while not self.do(self._chance.choices(self.front.can, [_WEIGHTS[one] for one in self.front.can])[0]):
            pass

    def do_everything(self) -> None:
        for action in ("save", "save", *self.front.can, "propose"):
            if action in self.front.can:
                self.do(action)

    def do(self, action: str) -> bool:
        """False when there is nothing to do it to."""
        self._made += 1
        key, call = f"{self._name}x{self._made}", self.front.call
        if kinds := {"edit": ("note", "shared"), "forget": "note", "share": "note", "accept": "proposal"}.get(action):
            if not (keys := [one for one, state in self._states.items() if state.startswith(kinds)]):
                return False
            key = self._chance.choice(keys)
            (kind, version), note = self._states[key].split(), self._ids[key]
        match action:
            case "save":
                if reply := self._write(key, "note 1", lambda: call("memorize", text_of(key, 1))):
                    self._ids[key] = reply["memory"]["id"]
            case "edit":
                after = int(version) + 1
                self._write(key, f"{kind} {after}", lambda: call("edit", note, content=text_of(key, after)))
            case "forget":
                self._write(key, "absent", lambda: call("forget", note, confirm=True))
            case "share":
                self._write(key, f"shared {version}", lambda: call("share", note))
            case "accept":
                self._write(key, "note 1", lambda: call("proposals", "accept", note))
            case "tag":
                self._write(key, "tag", lambda: call("memorize", JOINT_NOTE, tags=key))
            case "propose":
                (source := self._scene.root / f"{key}.md").write_text(f"- {text_of(key, 1)}\n")
                if reply := self._write(key, "proposal 1", lambda: call("ingest", str(source))):
                    self._ids[key] = reply["proposals"][0]["id"]
            case "scratch":
                options = {"key": key, "content": text_of(key, 1), "session": SESSION}
                self._write(key, "scratch 1", lambda: call("knowledge", "store", **options))
            case "box":
                self._write("box", "box", lambda: call("box", "add", self._scene.box.as_uri(), name="box"))
        return True

    def _write(self, key: str, state: str, call: Callable[[], dict]) -> dict | None:
        self._record("begun", key, state)
        try:
            reply = call()
        except Refused as error:
            self._record("refused", key, str(error))
            return None
        self._record("acknowledged", key, state)
        self._states[key] = state
        return reply

    def _record(self, *event: str) -> None:
        with (self._scene.journals / self._name).open("a") as journal:
            journal.write(json.dumps(event) + "\n")


def events(journal: Path) -> list[list[str]]:
    return [json.loads(line) for line in journal.read_text().split("\n")[:-1]] if journal.exists() else []


def refusals(scene: Scene) -> list[str]:
    return [detail for one in scene.journals.iterdir() for event, _, detail in events(one) if event == "refused"]
