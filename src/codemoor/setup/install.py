"""Sets clients up: adds our entries to their files, and takes them out again. It also pins a project to a workspace."""

import hashlib
import json
import os
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from codemoor.core.config import load_config
from codemoor.core.errors import Notices, StorageError
from codemoor.core.storage import delete_durably, durable_file, locked
from codemoor.core.text import shared_start
from codemoor.notes.store.workspaces import Workspaces
from codemoor.repo.checkout import find_checkout
from codemoor.repo.identity import Identity
from codemoor.setup import entries
from codemoor.setup.clients import ClientFile, ClientSetup, RuleEntry, all_clients
from codemoor.setup.documents import Keys, TextFile, Unusable
from codemoor.setup.entries import APPROVAL, ConfigEntry
from codemoor.setup.environment import moved_home


@dataclass(frozen=True)
class FileChange:
    client: str
    file: str
    action: str
    """create, update, delete, skip, or restore: the file gets back a Codemoor entry that the user had written."""
    entries: list[str]
    problem: str = ""
    snippet: str = ""


def change_clients(
    clients: Sequence[ClientSetup], state_dir: Path, *, remove: bool, approve: bool, dry_run: bool
) -> list[FileChange]:
    """A file that cannot be changed is skipped, and the others are still done."""
    changes = []
    with nullcontext() if dry_run else locked(state_dir / "locks" / "setup"):
        receipts = _Receipts(state_dir)
        for client in clients:
            for target in client.targets:
                takes_out = remove or target.retired
                wanted = _wanted(target, approve or remove)
                if not wanted or not (takes_out or target.in_use):
                    continue
                if takes_out and _is_shared_rule(target, clients if remove else [client]):
                    continue
                try:
                    done = _remove(target, receipts, dry_run) if takes_out else _add(target, wanted, receipts, dry_run)
                except (Unusable, StorageError) as problem:
                    snippet = "" if takes_out else _snippet(target.path, wanted)
                    purposes = [entry.purpose for entry in wanted]
                    changes.append(FileChange(client.name, str(target.path), "skip", purposes, str(problem), snippet))
                    continue
                if done:
                    changes.append(FileChange(client.name, str(target.path), *done))
        if remove and not dry_run:
            _remove_empty_folders(receipts)
    return changes


def snippets(clients: Sequence[ClientSetup], approve: bool) -> dict[str, str]:
    """The text to paste into each file. With no client named, a registration in the shape that most clients take."""
    if not clients:
        program, *arguments = entries.server_command()
        server: dict[str, object] = {"command": program, "args": arguments}
        if moved_home():
            server["env"] = moved_home()
        registration = json.dumps({"mcpServers": {entries.NAME: server}}, indent=2, ensure_ascii=False)
        return {"The client's MCP settings": f"{registration}\n"}
    targets = (target for client in clients for target in client.targets if target.in_use)
    texts = {str(target.path): _snippet(target.path, _wanted(target, approve)) for target in targets}
    return {place: text for place, text in texts.items() if text}


def harmful_files(client: ClientSetup) -> list[Path]:
    """The files that an earlier release made, and that set-up would now delete."""
    retired = (one for one in client.targets if one.retired and not _is_shared_rule(one, [client]))
    return [one.path for one in retired if _has_entries(one) and not _without_entries(TextFile(one.path).text, one, ())]


def pin(path: str, name: str) -> str:
    identity, workspaces = _opened(path)
    before, known = workspaces.writable(), {workspace.id for workspace in workspaces.all()}
    pinned = workspaces.pin(name)
    left = ", ".join(f"{one.name} ({one.id})" for one in before if one.id not in (pinned.id, *pinned.inherits))
    kind = "workspace" if pinned.id in known else "new workspace"
    message = f"Pinned {identity.path} to the {kind} {pinned.name} ({pinned.id})."
    return f"{message} Its earlier notes stay in {left}." if left else message


def unpin(path: str) -> str:
    identity, workspaces = _opened(path)
    names = ", ".join(workspace.name for workspace in workspaces.unpin())
    return f"{identity.path} is no longer pinned to {names}." if names else f"{identity.path} is not pinned."


class _Receipt(NamedTuple):
    """What it takes to restore a file byte for byte: how the original differs from the file with our entries removed.

    That is most often nothing, or a little white space. A whole copy would hold the user's keys and tokens.
    """

    existed: bool
    containers: list[Keys]
    """The tables and lists that were there before."""
    digest: str
    start: int
    end: int
    replacement: str

    @classmethod
    def of(cls, original: str | None, stripped: str, containers: list[Keys]) -> "_Receipt":
        text = original or ""
        start = shared_start(text, stripped)
        tail = shared_start(text[start:][::-1], stripped[start:][::-1])
        replacement = text[start : len(text) - tail]
        return cls(original is not None, containers, _digest(stripped), start, len(stripped) - tail, replacement)

    def original(self, stripped: str) -> str | None:
        """None when there was no file, and nobody has added to it."""
        if _digest(stripped) == self.digest:
            stripped = stripped[: self.start] + self.replacement + stripped[self.end :]
        return stripped if self.existed or stripped.strip() not in ("", "{}") else None


class _Receipts:
    def __init__(self, state_dir: Path) -> None:
        # The dot keeps it out of exports: it describes this machine.
        self._file = state_dir / ".setup.json"
        self.files: dict[str, _Receipt] = {}
        self.folders: list[str] = []
        """Those that set-up made."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):  # Removal works without, less exactly.
            stored = json.loads(self._file.read_bytes())
            for path, (existed, containers, *patch) in stored["files"].items():
                self.files[path] = _Receipt(existed, list(map(tuple, containers)), *patch)
            self.folders = list(stored["folders"])

    def save(self) -> None:
        if self.files or self.folders:
            with durable_file(self._file, 0o600) as file:
                file.write(json.dumps({"files": self.files, "folders": self.folders}).encode())
        else:
            delete_durably(self._file)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _is_shared_rule(target: ClientFile, leaving: Sequence[ClientSetup]) -> bool:
    """Whether a client that stays set up reads this file of instructions. Users often link several to one file."""
    if not _is_rule(target):
        return False
    names, file = {client.name for client in leaving}, os.path.realpath(target.path)
    for client in all_clients():
        reads_it = any(one.in_use and os.path.realpath(one.path) == file for one in client.targets)
        others = (one for one in client.targets if not _is_rule(one))
        if reads_it and client.name not in names and any(map(_has_entries, others)):
            return True
    return False


def _is_rule(target: ClientFile) -> bool:
    return any(isinstance(entry, RuleEntry) for entry in target.entries)


def _has_entries(target: ClientFile) -> bool:
    try:
        text = TextFile(target.path).text
        return entries.NAME in text and _without_entries(text, target, ()) != text
    except Unusable:
        return False


def _wanted(target: ClientFile, approve: bool) -> list[ConfigEntry]:
    return [entry for entry in target.entries if approve or entry.purpose != APPROVAL]


def _add(
    target: ClientFile, wanted: list[ConfigEntry], receipts: _Receipts, dry_run: bool
) -> tuple[str, list[str]] | None:
    file = TextFile(target.path)
    text, purposes = file.text, []
    for entry in wanted:
        before, text = text, entry.added(text, target.path)
        if text != before:
            purposes.append(entry.purpose)
    if not purposes:
        return None
    file.require_writable()
    if not dry_run:
        original = _original(file, target, receipts) if str(file.path) in receipts.files else file.text
        theirs = [keys for entry in target.entries for keys in entry.containers(original or "", target.path)]
        stripped = _without_entries(text, target, theirs)
        receipts.files[str(file.path)] = _Receipt.of(original if file.exists else None, stripped, theirs)
        receipts.folders += [str(folder) for folder in file.path.parents if not os.path.exists(folder)]
        receipts.save()
        file.write(text)
    return "update" if file.exists else "create", purposes


def _remove(target: ClientFile, receipts: _Receipts, dry_run: bool) -> tuple[str, list[str]] | None:
    file = TextFile(target.path)
    if entries.NAME not in file.text:
        return None
    purposes = [entry.purpose for entry in target.entries if entry.removed(file.text, target.path, ()) != file.text]
    if not purposes:
        return None
    file.require_writable()
    original = _original(file, target, receipts)
    if not dry_run:
        if original is None:
            delete_durably(file.path)
        else:
            file.write(original)
        receipts.files.pop(str(file.path), None)
        receipts.save()
    if original is None:
        return "delete", purposes
    return "update" if _without_entries(original, target, ()) == original else "restore", purposes


def _original(file: TextFile, target: ClientFile, receipts: _Receipts) -> str | None:
    if receipt := receipts.files.get(str(file.path)):
        return receipt.original(_without_entries(file.text, target, receipt.containers))
    # An empty file of instructions would still hide another from some clients.
    return _without_entries(file.text, target, ()) or None


def _snippet(path: Path, wanted: list[ConfigEntry]) -> str:
    text = ""
    for entry in wanted:
        text = entry.added(text, path)
    return text


def _without_entries(text: str, target: ClientFile, theirs: Collection[Keys]) -> str:
    for entry in target.entries:
        text = entry.removed(text, target.path, theirs)
    return text


def _remove_empty_folders(receipts: _Receipts) -> None:
    for folder in sorted(receipts.folders, key=len, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
    receipts.folders = [folder for folder in receipts.folders if os.path.isdir(folder)]
    receipts.save()


def _opened(path: str) -> tuple[Identity, Workspaces]:
    identity, notices = Identity(find_checkout(path)), Notices()
    return identity, Workspaces(identity, load_config(notices), notices)
