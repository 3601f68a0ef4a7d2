"""Notes with labelled questions: the conversations of LoCoMo, and the engineering set."""

import json
import re
from pathlib import Path
from typing import NamedTuple

_ENGINEERING = Path(__file__).parents[1] / "data" / "engineering_notes.json"
_MEASURED = ("conv-26", "conv-30", "conv-41", "conv-42", "conv-43")
_UNANSWERABLE = 5
"""LoCoMo's category of adversarial questions."""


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


def conversations(data: Path) -> list[MemorySet]:
    """Five of LoCoMo's ten, from its locomo10.json; or those of a folder with a file of turns and questions each."""
    if data.is_dir():
        return [_from_file(file) for file in sorted(data.glob("*.json"))]
    return [_from_sample(sample) for sample in json.loads(data.read_bytes()) if sample["sample_id"] in _MEASURED]


def engineering() -> MemorySet:
    data = json.loads(_ENGINEERING.read_bytes())
    return MemorySet(
        "engineering", [Note(**note) for note in data["notes"]], [Question(**one) for one in data["questions"]]
    )


def _from_file(file: Path) -> MemorySet:
    data = json.loads(file.read_bytes())
    return MemorySet(
        file.stem,
        [Note(turn["id"], turn["text"], turn["session"]) for turn in data["turns"]],
        [Question(one["question"], one["evidence"]) for one in data["questions"]],
    )


def _from_sample(sample: dict) -> MemorySet:
    """A turn is its speaker, its text and the caption of its photo. A question needs evidence among the turns."""
    sessions = [name for name in sample["conversation"] if re.fullmatch(r"session_\d+", name)]
    notes = []
    for session in sorted(sessions, key=lambda name: int(name.removeprefix("session_"))):
        for turn in sample["conversation"][session]:
            caption = f" {turn['blip_caption']}" if turn.get("blip_caption") else ""
            notes.append(Note(turn["dia_id"], f"{turn['speaker']}: {turn['text']}{caption}", session))
    turns = {note.id for note in notes}
    questions = []
    for one in sample["qa"]:
        # One label may hold several ids.
        labels = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(one["evidence"])))
        evidence = [label for label in labels if label in turns]
        if evidence and one["category"] != _UNANSWERABLE:
            questions.append(Question(one["question"], evidence))
    return MemorySet(sample["sample_id"].removeprefix("conv-"), notes, questions)
