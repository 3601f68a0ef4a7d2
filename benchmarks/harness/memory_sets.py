"""Notes with labelled questions: the conversations of LoCoMo, and the engineering set."""

import json
from pathlib import Path
from typing import NamedTuple

_ENGINEERING = Path(__file__).parents[1] / "data" / "engineering_notes.json"


class Note(NamedTuple):
    id: str
    content: str
    session: str
    memory_type: str | None = None
    corrects: str | None = None


class Question(NamedTuple):
    question: str
    evidence: list[str]
    kind: str = ""
    any: bool = False
    """The evidence is several wordings of one fact, and one of them is enough."""
    plausible: bool = False
    """No note answers it, yet it is about such a product."""


class MemorySet(NamedTuple):
    name: str
    notes: list[Note]
    questions: list[Question]


def conversations(folder: Path) -> list[MemorySet]:
    return [_conversation(file) for file in sorted(folder.glob("*.json"))]


def engineering() -> MemorySet:
    data = json.loads(_ENGINEERING.read_bytes())
    return MemorySet(
        "engineering", [Note(**note) for note in data["notes"]], [Question(**one) for one in data["questions"]]
    )


def _conversation(file: Path) -> MemorySet:
    data = json.loads(file.read_bytes())
    return MemorySet(
        file.stem,
        [Note(turn["id"], turn["text"], turn["session"]) for turn in data["turns"]],
        [Question(one["question"], one["evidence"]) for one in data["questions"]],
    )
