"""For each thing that Codemoor parses: its samples, and what must hold for any input."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import document_samples as built
from harness.sandbox import write

import codemoor
from codemoor.core.config import load_config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.hooks.clients import actions_of, read_event
from codemoor.hooks.respond import answer_event
from codemoor.knowledge.boxes import Subscriptions
from codemoor.repo.checkout import SHARED_FOLDER, find_checkout
from codemoor.repo.identity import Identity
from codemoor.setup.clients import all_clients
from codemoor.setup.install import change_clients
from codemoor.setup.settings import change_setting, current_settings
from codemoor.team.state import joined_databases, read_ledger
from fuzzing import samples
from fuzzing.mutations import mutate, mutate_value
from fuzzing.scene import BYSTANDER, Scene

Target = Callable[[Scene, Random], None]


class Files(NamedTuple):
    """A target that damages one of these files, and then uses it."""

    folder: str
    """Of the sandbox."""
    samples: Mapping[str, str | bytes]
    use: Callable[[Scene, Path], Any]

    def __call__(self, scene: Scene, random: Random) -> None:
        path, sample = random.choice(list(self.samples.items()))
        data = mutate(sample if isinstance(sample, bytes) else sample.encode(), random)
        self.use(scene, write(scene.box.root / self.folder / path, data))


def _private_note(scene: Scene, random: Random) -> None:
    _read_note(scene, write(scene.workspace / "handwritten.md", mutate(samples.NOTE.encode(), random)))


def _read_note(scene: Scene, file: Path) -> None:
    data = file.read_bytes()
    listed = scene.call("remember", {})
    notes = [memory for memory in listed.memories if memory.id != "bystander"]
    assert notes or any(file.name in warning for warning in listed.warnings), "skipped without a warning"
    scene.call("remember", {"query": "charge cents", "recency_bias": 0.5})
    assert file.read_bytes() == data, "a recall changed the file"
    for note in notes:
        with suppress(InputError):
            scene.call("verify", {"memory_ids": note.id, "confirm": True})
            scene.project.edit(note.id, importance=0.25)
        assert scene.project.show(note.id).content == note.content, "a rewrite changed the text"


def _workspace(scene: Scene, random: Random) -> None:
    file = scene.workspace / "workspace.yaml"
    write(file, mutate(file.read_bytes(), random))
    with codemoor.open(scene.box.repo) as project:
        project.remember()
        project.verify()
        everywhere = project.remember(scope="global")
    assert everywhere.memories or everywhere.warnings, "the notes vanished without a warning"


def _export(scene: Scene, random: Random) -> None:
    """Most get a fresh checksum, or nothing behind that check would be reached."""
    *lines, last = (scene.box.root / "export.jsonl").read_bytes().splitlines()
    index = random.randrange(len(lines))
    lines[index] = mutate(lines[index], random).strip()
    body = b"".join(line + b"\n" for line in lines)
    if random.random() < 0.8:
        last = json.dumps({"files": len(lines) - 1, "sha256": hashlib.sha256(body).hexdigest()}).encode()
    before = scene.files()
    try:
        scene.project.restore(write(scene.box.root / "damaged.jsonl", body + last))
    except InputError:
        assert scene.files() == before, "a refused export changed the store"
        return
    scene.call("remember", {})
    assert any(BYSTANDER.encode() in file.read_bytes() for file in scene.workspace.glob("*.md")), "a note was lost"
    scene.reset()


def _anchor(scene: Scene, random: Random) -> None:
    anchor = mutate(random.choice(samples.ANCHORS).encode(), random).decode(errors="surrogateescape")
    with suppress(InputError):
        _check_saved(scene, scene.call("memorize", {"content": "Amounts are in cents", "anchors": [anchor]}).memory)


def _arguments(scene: Scene, random: Random) -> None:
    name, given = random.choice(samples.CALLS)
    if isinstance(given := mutate_value(given, random), dict):
        with suppress(InputError):
            result = scene.call(name, given)
            if name in ("memorize", "save_note"):
                _check_saved(scene, result.memory)


def _check_saved(scene: Scene, saved: codemoor.Memory) -> None:
    with codemoor.open(scene.box.repo) as reopened:
        assert saved in reopened.remember().memories, "an acknowledged save does not read back"


def _hook_event(scene: Scene, random: Random) -> None:
    """A hook meets every error with silence. That is right for an event of the wrong shape; the rest must not raise."""
    write(scene.box.home / "config.toml", samples.SETTINGS.encode())
    fields = mutate_value({"session_id": str(random.random()), **random.choice(samples.EVENTS)}, random)
    try:
        event = read_event("claude", fields | {"cwd": str(scene.box.repo)})
        if "tool_name" in fields:
            actions_of(event.text("tool_name"), fields["tool_input"], event.folder)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        return
    with suppress(InputError):
        answer_event({"client": "claude", "event": event.fields, "id": str(random.random()), "project_folder": ""}, {})


def _set_up(scene: Scene, file: Path) -> None:
    data = file.read_bytes()
    clients = [one for one in all_clients() if any(target.path == file for target in one.targets)]
    for remove in (False, True):
        change_clients(clients, scene.box.home / "state", remove=remove, approve=True, dry_run=False)
    assert file.read_bytes() == data, "set-up and its removal did not give the file back"


def _load_settings(scene: Scene, file: Path) -> None:
    """Only read: a damaged path could lead anywhere."""
    with suppress(InputError):
        current_settings()
    with suppress(InputError):
        change_setting("author", "Bo")


def _use_settings(scene: Scene, file: Path) -> None:
    try:
        with codemoor.open(scene.box.repo) as project:
            project.search("charge")
            project.remember("refund", sources="all")
            project.drift("env")
    except InputError as error:
        assert file.name in str(error), f"the error does not name the file: {error}"


def _use_manifest(scene: Scene, file: Path) -> None:
    scene.call("drift", {})
    scene.call("graphrag", {"operation": "overview"})


def _ingest(scene: Scene, file: Path) -> None:
    with suppress(InputError):
        scene.project.ingest(str(file))
    assert not scene.project.proposals().warnings, "a proposal does not read back"


def _read_document(scene: Scene, file: Path) -> None:
    with suppress(InputError):
        scene.call("knowledge", {"command": "search", "query": "rotate", "source": file.name})


def _box_state(scene: Scene, random: Random) -> None:
    """Only read: a damaged origin could lead anywhere."""
    project = {"remote": None, "path": scene.box.repo.as_posix(), "clone": None}
    record = {"format": 1, "id": "docs", "kind": "folder", "origin": str(scene.box.user), "project": project}
    write(scene.box.home / "state/boxes/docs.json", mutate(json.dumps(record).encode(), random))
    Subscriptions(Identity(find_checkout(scene.box.repo)), load_config(Notices()), Notices()).all()


def _read_team_state(scene: Scene, file: Path) -> None:
    with suppress(StorageError):
        joined_databases(load_config(Notices()))
        ledger = read_ledger(file)
        "\n".join(ledger.warnings())
        ledger.save()


_BINARY_DOCUMENTS = {
    "guide.pdf": built.pdf(built.line("Keys", 700, 18) + built.line("Rotate them.", 680), outline=[("Keys", 0)]),
    "guide.docx": built.docx(built.paragraph("Keys", "Heading1") + built.table(["Rotate", "daily"])),
}
TARGETS: dict[str, Target] = {
    "private notes": _private_note,
    "shared notes": Files(f"repo/{SHARED_FOLDER}", {"handwritten.md": samples.NOTE}, _read_note),
    "workspace files": _workspace,
    "exports": _export,
    "anchors": _anchor,
    "tool arguments": _arguments,
    "hook events": _hook_event,
    "client configurations": Files("user", samples.CLIENT_FILES, _set_up),
    "settings": Files("codemoor", {"config.toml": samples.SETTINGS}, _use_settings),
    "settings with paths": Files("codemoor", {"config.toml": samples.PATH_SETTINGS}, _load_settings),
    "project settings": Files("repo", samples.PROJECT_SETTINGS, _use_settings),
    "manifests": Files("repo", samples.MANIFESTS, _use_manifest),
    "env examples and schemas": Files("repo", samples.DECLARATIONS, _use_manifest),
    "rule files": Files("repo", samples.RULES, _ingest),
    "documents": Files("repo", samples.DOCUMENTS | _BINARY_DOCUMENTS, _read_document),
    "box state": _box_state,
    "team state": Files("codemoor/state/team", samples.TEAM_STATE, _read_team_state),
}
