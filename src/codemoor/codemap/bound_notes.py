"""How the map's replies mention a note. The map itself knows nothing of notes: a workflow fills these in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BoundNote:
    id: str
    title: str
    source: str
    status: str
    shared: bool = False
