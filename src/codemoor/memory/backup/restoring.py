"""Brings an export back into the store, while other processes go on using it."""

import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from codemoor.config import Config
from codemoor.errors import InputError, StorageError
from codemoor.memory.backup.checked_export import CheckedExport, checked_export
from codemoor.memory.backup.contents import ONCE_SHARED, StoredFile, folder_of, location
from codemoor.memory.backup.deletions import drop_deletions
from codemoor.memory.backup.planning import Plan, Planner, is_workspace_file, path_beside
from codemoor.memory.backup.safety import SafetyExport, take_safety_export, write_safety_export
from codemoor.memory.backup.stored_notes import id_at
from codemoor.memory.workspaces import WORKSPACE_FILE
from codemoor.notices import Notices
from codemoor.repo.shared_folder import SHARED_FOLDER
from codemoor.storage.files import delete_durably, durable_file
from codemoor.storage.locks import locked
from codemoor.text import counted, shorten


@dataclass(frozen=True)
class Restored:
    """The lists hold paths in the store, as an export spells them."""

    added: list[str]
    changed: list[str]
    deleted: list[str]
    unchanged: int
    dry_run: bool
    safety_export: SafetyExport | None
    warnings: list[str]


def restore(
    file: str | os.PathLike[str],
    replace: bool,
    dry_run: bool,
    config: Config,
    notices: Notices,
    forgotten: Set[str] = frozenset(),
) -> Restored:
    """A merge leaves out the notes whose ids are `forgotten`."""
    source = Path(os.path.expanduser(file))
    with checked_export(source) as export:
        if replace and not export.complete:
            raise InputError(
                f"{source} holds only part of a store, so replacing would delete all the rest. Restore it by merging."
            )
        if dry_run:
            plan, safety = Planner(export, replace, forgotten, config, notices).plan(), None
        else:
            plan, safety = _carry_out(export, replace, forgotten, config, notices)
        if plan.forgotten:
            notices.warn(_left_out(plan.forgotten, export, dry_run, config))
    if any(path.startswith(f"{ONCE_SHARED}/") for path in plan.added):
        notices.warn(
            f"Notes from a repository go to {location(ONCE_SHARED, config)}, and are not recalled from there. "
            f"Move them into that repository's {SHARED_FOLDER}/."
        )
    return Restored(list(plan.added), list(plan.changed), plan.deleted, plan.unchanged, dry_run, safety, notices.take())


def _carry_out(
    export: CheckedExport, replace: bool, forgotten: Set[str], config: Config, notices: Notices
) -> tuple[Plan, SafetyExport | None]:
    safety = None
    with locked(config.state_dir / "locks" / "restore"):
        with locked(config.notes_lock), locked(config.workspaces_lock):
            plan = Planner(export, replace, forgotten, config, notices).plan()
            if plan.changed or plan.deleted:
                safety = take_safety_export("restore", config, notices)
            drop_deletions(filter(None, (id_at(path, export.file) for path in plan.added.values())), config)
            try:
                _change_existing(plan, export, config)
                # Under the lock, so that no server makes a second workspace for a project that is about to get its own.
                _add([path for path in plan.added if is_workspace_file(path)], plan, export, config, notices)
            except StorageError as error:
                raise _unfinished(error, safety) from error
        # New files need no lock, as in any save, so a long restore keeps no server waiting.
        try:
            _add([path for path in plan.added if not is_workspace_file(path)], plan, export, config, notices)
        except StorageError as error:
            raise _unfinished(error, safety) from error
    return plan, safety


def _left_out(paths: list[str], export: CheckedExport, dry_run: bool, config: Config) -> str:
    names = shorten(", ".join(Path(path).stem for path in paths), 200)
    told = f"Left out {counted(len(paths), 'note')} that you or a colleague forgot for the team: {names}."
    if dry_run:
        return told
    workspaces = {f"{folder_of(path)}/{WORKSPACE_FILE}" for path in paths} & export.paths
    safety = write_safety_export("left-out", map(export.file, (*paths, *workspaces)), False, config)
    return f"{told} To give them back to every member, run `codemoor restore` on {safety.file}."


def _change_existing(plan: Plan, export: CheckedExport, config: Config) -> None:
    for path, content in plan.changed.items():
        if isinstance(content, bytes):
            with durable_file(location(path, config)) as output:
                output.write(content)
        else:
            _write(location(path, config), export.file(content))
    for path in sorted(plan.deleted, key=is_workspace_file):
        file = location(path, config)
        if is_workspace_file(path) and any(file.parent.rglob("[!.]*.md")):
            plan.deleted.remove(path)  # A server saved a note there meanwhile, which would be lost without it.
            continue
        delete_durably(file)
        if path.count("/") > 1:
            with suppress(OSError):
                file.parent.rmdir()


def _add(paths: list[str], plan: Plan, export: CheckedExport, config: Config, notices: Notices) -> None:
    for done, path in enumerate(paths, start=1):
        file = export.file(plan.added[path])
        # Something that no export can hold may be there, or a name that differs only in case.
        taken = os.path.lexists(location(path, config))
        _write(location(path_beside(path, file.data) if taken else path, config), file)
        notices.progress("Restoring", done, len(paths))


def _write(target: Path, file: StoredFile) -> None:
    with durable_file(target) as output:
        output.write(file.data)
    with suppress(OSError, OverflowError):
        os.utime(target, ns=(file.modified_ns, file.modified_ns))


def _unfinished(error: StorageError, safety: SafetyExport | None) -> StorageError:
    return StorageError(f"The restore stopped part of the way; running it again finishes it. {error} {safety or ''}")
