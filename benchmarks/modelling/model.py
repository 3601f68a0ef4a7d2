"""What the documentation promises, in plain records. It knows each function by a number, so it never has to follow."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple


class Function(NamedTuple):
    path: str
    name: str
    version: int

    @property
    def symbol(self) -> str:
        return f"{self.path}::{self.name}"


Code = dict[int, Function]
"""The functions that are there now."""


@dataclass
class Anchor:
    function: int
    stamps: list[Function | None]
    """The code at the save and at each confirmation; None where it was gone."""

    def status(self, code: Code) -> str:
        now = code.get(self.function)
        if now is None:
            return "absent" if self.stamps[-1] is None else "stale"
        if now in self.stamps:
            return "active"
        return "moved" if any(stamp and stamp.version == now.version for stamp in self.stamps) else "changed"


@dataclass
class Note:
    content: str
    anchors: dict[str, Anchor]
    links: set[tuple[str, str]] = field(default_factory=set)

    def status(self, code: Code) -> str:
        found = {anchor.status(code) for anchor in self.anchors.values()}
        if found and found <= {"stale", "absent"}:
            return "stale"
        return "changed" if found & {"stale", "changed"} else "moved" if "moved" in found else "active"


def state(note_id: str, notes: dict[str, Note]) -> str:
    return "superseded" if any((note_id, "supersedes") in note.links for note in notes.values()) else "current"


def word(random: Random) -> str:
    return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(4))


def source(number: int, function: Function) -> str:
    """Each function has words of its own, and its versions differ in one number."""
    random = Random(number)
    given, kept = word(random), word(random)
    steps = "".join(
        f'    {kept} = {word(random)}({kept}, {given}.{word(random)}, "{word(random)}")\n' for _ in range(4)
    )
    return f"def {function.name}({given}):\n    {kept} = {function.version}\n{steps}    return {kept}\n"
