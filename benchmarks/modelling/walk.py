"""Takes random steps in a real store and in the model, and compares the two."""

import shutil
from collections import Counter
from copy import deepcopy
from random import Random

from harness.sandbox import Sandbox, sandbox, write

import codemoor
from modelling.model import Anchor, Code, Function, Note, source, state, word

_FUNCTIONS = 6
_RENAMED = (0, 1, 2)
_MOST_NOTES = 12
_ENDINGS = ("", ": é 日本", "\n---\nid: other", "\n\n    indented # text", " 'a' \"b\" \\n")


class Walk:
    def __init__(self, box: Sandbox, seed: int) -> None:
        self.box, self.random = box, Random(seed)
        self.code: Code = {number: Function(f"m{number % 3}.py", self._name(), 0) for number in range(_FUNCTIONS)}
        self.earlier_code = [dict(self.code)]
        self.notes: dict[str, Note] = {}
        self.exported: dict[str, Note] | None = None
        self.log: list[str] = []
        self.seen: Counter[str] = Counter()
        self._write_code()
        box.commit()
        self.project = codemoor.open(box.repo)

    def step(self) -> None:
        steps = [self.commit, self.export, self.delete_cache, self.reopen, self.verify, self.revert]
        steps += [self.save] * (3 if len(self.notes) < _MOST_NOTES else 0)
        steps += [self.edit, self.rebind, self.confirm, self.confirm, self.forget] if self.notes else []
        steps += [self.rename, self.move, self.move_file, self.change, self.delete] if self.code else []
        steps += [self.restore, self.replace] if self.exported is not None else []
        step = self.random.choice(steps)
        self.log.append(step.__name__)
        step()
        self._write_code()
        # A look fills the cache, so some steps go unseen.
        if self.random.random() < 0.7:
            self.compare()

    def compare(self) -> None:
        recall = self.project.remember(limit=50)
        assert recall.warnings == [], recall.warnings
        assert {one.id for one in recall.memories} == self.notes.keys()
        for memory in recall.memories:
            note = self.notes[memory.id]
            links = {(link.target_id, link.relationship_type) for link in memory.links if link.target_id in self.notes}
            places = {anchor.symbol for anchor in memory.anchors} - {None}
            found = memory.content, memory.state, memory.status, links, places
            expected = (
                note.content,
                state(memory.id, self.notes),
                note.status(self.code),
                {link for link in note.links if link[0] in self.notes},
                {self.code[one.function].symbol for one in note.anchors.values() if one.function in self.code},
            )
            assert found == expected, f"found {found}\nexpected {expected}\n{note.anchors}\nafter {' '.join(self.log)}"
            self.seen.update((memory.state, memory.status))

    def save(self) -> None:
        targets = self.random.sample(list(self.notes), min(len(self.notes), self.random.randrange(3)))
        links = {(target, self.random.choice(("supersedes", "depends_on", "extends"))) for target in targets}
        note = Note(self._text(), self._anchors(), links)
        saved = self.project.memorize(
            note.content,
            anchors=list(note.anchors),
            related_to=[{"target_id": target, "relationship_type": kind} for target, kind in links],
            global_=not note.anchors and not links,
        )
        self.notes[saved.memory.id] = note

    def edit(self) -> None:
        note_id, note = self._note()
        note.content = self._text()
        self.project.edit(note_id, content=note.content)

    def rebind(self) -> None:
        note_id, note = self._note()
        if note.anchors and (anchors := self._anchors()):
            note.anchors = anchors
            self.project.edit(note_id, anchors=list(anchors))

    def confirm(self) -> None:
        note_id, note = self._note()
        self._commit_moves()
        holds = note.status(self.code) != "stale"
        assert self.project.verify(note_id, confirm=True).confirmed == [note_id] * holds
        for anchor in note.anchors.values() if holds else ():
            anchor.stamps.append(self.code.get(anchor.function))

    def verify(self) -> None:
        current = [note_id for note_id in self.notes if state(note_id, self.notes) == "current"]
        flagged = {note_id for note_id in current if self.notes[note_id].status(self.code) != "active"}
        assert {memory.id for memory in self.project.verify().memories} == flagged, " ".join(self.log)

    def forget(self) -> None:
        note_id, _ = self._note()
        self.project.forget(note_id, confirm=True)
        del self.notes[note_id]

    def rename(self) -> None:
        if numbers := [number for number in self.code if number in _RENAMED]:
            number = self.random.choice(numbers)
            self.code[number] = self.code[number]._replace(name=self._name())

    def move(self) -> None:
        self._refactor(path=f"m{self.random.randrange(5)}.py")

    def change(self) -> None:
        self._refactor(version=len(self.log))

    def move_file(self) -> None:
        old, new = self.random.choice(list(self.code.values())).path, f"lib/{word(self.random)}.py"
        self.code = {number: one._replace(path=new) if one.path == old else one for number, one in self.code.items()}

    def delete(self) -> None:
        del self.code[self.random.choice(list(self.code))]

    def revert(self) -> None:
        self.code = dict(self.random.choice(self.earlier_code))

    def commit(self) -> None:
        self.box.commit()
        self.earlier_code.append(dict(self.code))

    def export(self) -> None:
        self.project.export(self.box.root / "export.jsonl")
        self.exported = deepcopy(self.notes)

    def restore(self) -> None:
        """The export's notes are never newer than the store's, so only those that were forgotten come back."""
        self.project.restore(self.box.root / "export.jsonl")
        self.notes = deepcopy(self.exported) | self.notes

    def replace(self) -> None:
        self.project.restore(self.box.root / "export.jsonl", replace=True)
        self.notes = deepcopy(self.exported)

    def delete_cache(self) -> None:
        shutil.rmtree(self.box.home / "cache", ignore_errors=True)

    def reopen(self) -> None:
        self.project.close()
        self.project = codemoor.open(self.box.repo)

    def _refactor(self, **changes: str | int) -> None:
        number = self.random.choice(list(self.code))
        self.code[number] = self.code[number]._replace(**changes)

    def _commit_moves(self) -> None:
        """Avoids a stated limit: a note on an uncommitted move, the cache lost, the move undone and a rename."""
        committed = self.earlier_code[-1]
        if any(now.path != committed.get(number, now).path for number, now in self.code.items() if number in _RENAMED):
            self.commit()

    def _write_code(self) -> None:
        texts: dict[str, str] = {}
        for number, function in sorted(self.code.items()):
            texts[function.path] = f"{texts.get(function.path, '')}{source(number, function)}\n\n"
        wanted = {self.box.repo / path: text.encode() for path, text in texts.items()}
        for file in {*self.box.repo.glob("*.py"), *self.box.repo.glob("lib/*.py")} - wanted.keys():
            file.unlink()
        for file, data in wanted.items():
            if not file.exists() or file.read_bytes() != data:
                write(file, data)

    def _anchors(self) -> dict[str, Anchor]:
        self._commit_moves()
        numbers = self.random.sample(list(self.code), min(len(self.code), self.random.choice((0, 1, 1, 1, 2))))
        return {self.code[number].symbol: Anchor(number, [self.code[number]]) for number in numbers}

    def _note(self) -> tuple[str, Note]:
        return self.random.choice(list(self.notes.items()))

    def _name(self) -> str:
        return f"{word(self.random)}_{word(self.random)}"

    def _text(self) -> str:
        return " ".join(word(self.random) for _ in range(12)) + self.random.choice(_ENDINGS)


def walk(seed: int, steps: int) -> Counter[str]:
    """Raises AssertionError where the store and the model part. Counts the states and statuses that it compared."""
    with sandbox() as box:
        walker = Walk(box, seed)
        try:
            for _ in range(steps):
                walker.step()
            walker.compare()
        finally:
            walker.project.close()
    return walker.seen
