"""Two machines change the same notes offline, and meet through a team's database or a synced drive.

The model knows a note as the set of the changes that have reached it, so merging is a union.
"""

import os
import shutil
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

from harness.sandbox import Sandbox, sandbox, write

import codemoor
from modelling.model import word

_NOTES = 2


class Change(NamedTuple):
    kind: str
    value: str
    after: frozenset[str] = frozenset()
    """The values of the changes that had reached its maker."""


Changes = frozenset[Change]


class Machine:
    def __init__(self, box: Sandbox, name: str) -> None:
        self.home, self.backup = box.root / name, box.root / f"{name}.jsonl"
        os.environ["CODEMOOR_HOME"] = str(self.home)
        self.project = codemoor.open(box.repo)
        self.notes: dict[str, Changes] = {}
        self.synced: dict[str, Changes] = {}
        self.synced_files: dict[str, bytes] = {}
        self.exported: dict[str, Changes] = {}

    def files(self) -> dict[str, bytes]:
        return {file.stem: file.read_bytes() for file in self.home.glob("memories/*/*.md")}

    def file(self, name: str) -> Path:
        return next(self.home.glob("memories/*/workspace.yaml")).with_name(f"{name}.md")


class Walk:
    """Without a `database`, the machines share a drive."""

    def __init__(self, box: Sandbox, seed: int, database: str | None) -> None:
        self.random, self.database = Random(seed), database
        self.machines = first, second = Machine(box, "first"), Machine(box, "second")
        self.hub: dict[str, Changes] = {}
        self.drive: dict[str, bytes] = {}
        self.ids: list[str] = []
        self.log: list[str] = []
        self.seen: Counter[str] = Counter()
        self.save(first)
        if database:
            first.project.team("init", database=database)
            for machine in self.machines:
                machine.project.team("join", f"walk-{seed}", database=database, confirm=True)
                self._sync_model(machine)
        else:
            shutil.copytree(first.home / "memories", second.home / "memories", ignore=shutil.ignore_patterns("*.md"))

    def step(self) -> None:
        machine = self.random.choice(self.machines)
        steps = [self.sync] * 4 + [self.export] + [self.restore] * bool(machine.exported)
        steps += [self.save] * (len(machine.notes) < _NOTES)
        if machine.notes:
            steps += [self.edit, self.edit_by_hand, self.tag, self.tag, self.untag, self.confirm]
            steps += [self.forget] * (self.random.random() < 0.3)
        step = self.random.choice(steps)
        self.log.append(f"{machine.home.name}.{step.__name__}")
        step(machine)
        self.compare(machine)

    def compare(self, machine: Machine) -> None:
        recall, after = machine.project.remember(limit=50), f"after {' '.join(self.log)}"
        assert {memory.id for memory in recall.memories} == machine.notes.keys(), after
        for memory in recall.memories:
            changes = machine.notes[memory.id]
            texts = {one.value: one for one in changes if one.kind in ("edit", "hand")}
            latest = {text for text in texts if not any(text in one.after for one in texts.values())}
            told = f"{memory.content} {' '.join(recall.warnings)}"
            confirmations = [one for one in changes if one.kind == "confirm"]
            settled = {text for one in confirmations for text in one.after if one.value != f"confirmed {text}"}
            assert all(text in told for text in latest - settled), f"{latest} gave way to {told} {after}"
            # Without a server, nothing records a text that was typed by hand and then typed over.
            if self.database or texts[memory.content].kind != "hand":
                assert memory.content in latest, f"{latest} was undone {after}"
            assert set(memory.tags) == _values(changes, "tag") - _values(changes, "untag"), after
            if memory.source == "user_confirmed":
                shown = texts[memory.content]
                confirmed = _values(changes, "confirm")
                assert f"confirmed {shown.value}" in confirmed or confirmed & shown.after, after
            self.seen["conflict" if len(latest) > 1 else "agreed"] += 1

    def save(self, machine: Machine) -> None:
        text, tag = self._text(), word(self.random)
        note_id = machine.project.memorize(text, tags=tag).memory.id
        self.ids.append(note_id)
        machine.notes[note_id] = frozenset({Change("edit", text), Change("tag", tag)})

    def edit(self, machine: Machine) -> None:
        note_id, text = self._note(machine), self._text()
        machine.project.edit(note_id, content=text)
        self._add(machine, note_id, "edit", text)

    def edit_by_hand(self, machine: Machine) -> None:
        note_id, text = self._note(machine), self._text()
        header = machine.file(note_id).read_text().rpartition("---\n")[0]
        write(machine.file(note_id), f"{header}---\n{text}\n".encode())
        self._add(machine, note_id, "hand", text)

    def tag(self, machine: Machine) -> None:
        note_id, tag = self._note(machine), word(self.random)
        machine.project.edit(note_id, tags=[*machine.project.show(note_id).tags, tag])
        self._add(machine, note_id, "tag", tag)

    def untag(self, machine: Machine) -> None:
        note_id = self._note(machine)
        if len(tags := sorted(machine.project.show(note_id).tags)) > 1:
            machine.project.edit(note_id, tags=tags[1:])
            self._add(machine, note_id, "untag", tags[0])

    def confirm(self, machine: Machine) -> None:
        """It also settles a conflict in favour of the text that is shown."""
        note_id, before = self._note(machine), machine.files()
        text = machine.project.edit(note_id, source="user_confirmed").memory.content
        if machine.files() != before:
            self._add(machine, note_id, "confirm", f"confirmed {text}")

    def forget(self, machine: Machine) -> None:
        note_id = self._note(machine)
        machine.project.forget(note_id, confirm=True)
        del machine.notes[note_id]

    def export(self, machine: Machine) -> None:
        machine.backup.unlink(missing_ok=True)
        machine.project.export(machine.backup)
        machine.exported = dict(machine.notes)

    def restore(self, machine: Machine) -> None:
        """It brings back no note that was forgotten for the team."""
        for path in machine.project.restore(machine.backup).changed:
            self._add(machine, Path(path).stem, "rewrite", word(self.random))
        for note_id, changes in machine.exported.items():
            is_team_note = self.database and note_id in machine.synced
            if note_id in machine.notes or not is_team_note:
                machine.notes[note_id] = machine.notes.get(note_id, changes) | changes

    def sync(self, machine: Machine) -> None:
        self._sync_model(machine)
        if self.database:
            machine.project.team("sync")
            return
        self._sync_drive(machine)
        self.compare(machine)
        machine.project.verify()
        self._sync_drive(machine)

    def _sync_model(self, machine: Machine) -> None:
        for note_id in sorted({*machine.notes, *self.hub}):
            ours, base, theirs = (one.get(note_id, frozenset()) for one in (machine.notes, machine.synced, self.hub))
            if base in (ours, theirs):
                self.hub[note_id] = theirs if ours == base else ours
            else:
                self.hub[note_id] = ours | theirs
                self.seen["merged"] += 1
        machine.synced = dict(self.hub)
        machine.notes = {note_id: changes for note_id, changes in self.hub.items() if changes}

    def _sync_drive(self, machine: Machine) -> None:
        """As the drives do it: a change beats a deletion, and of two changes the later upload becomes a copy."""
        files = machine.files()
        for name in sorted({*files, *self.drive}):
            ours, base, theirs = (one.get(name) for one in (files, machine.synced_files, self.drive))
            if ours not in (base, theirs, None) and theirs not in (base, None):
                self.drive[f"{name} (conflicted copy)"] = ours
            elif ours not in (base, None):
                self.drive[name] = ours
            elif ours != base and theirs == base:
                del self.drive[name]
        for name in files.keys() - self.drive.keys():
            machine.file(name).unlink()
        for name, data in self.drive.items():
            write(machine.file(name), data)
        machine.synced_files = dict(self.drive)

    def _add(self, machine: Machine, note_id: str, kind: str, value: str) -> None:
        known = machine.notes[note_id]
        machine.notes[note_id] = known | {Change(kind, value, frozenset(one.value for one in known))}

    def _note(self, machine: Machine) -> str:
        """By age, since ids are not seeded."""
        return self.random.choice([one for one in self.ids if one in machine.notes])

    def _text(self) -> str:
        return " ".join(word(self.random) for _ in range(6))


def _values(changes: Changes, kind: str) -> set[str]:
    return {change.value for change in changes if change.kind == kind}


def walk_two_machines(seed: int, steps: int, database: str | None = None) -> Counter[str]:
    """Raises AssertionError where a store and the model part. Counts the merges and the notes that it compared."""
    with sandbox() as box:
        walker = Walk(box, seed, database)
        try:
            for _ in range(steps):
                walker.step()
            for machine in 2 * walker.machines:
                walker.sync(machine)
                walker.compare(machine)
            assert walker.machines[0].files() == walker.machines[1].files()
        finally:
            for machine in walker.machines:
                machine.project.close()
    return walker.seen
