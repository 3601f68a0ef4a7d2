"""Replies about all that Codemoor holds: its status, and its backups."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.api.render.reply import Reply
from codemoor.core.text import counted

if TYPE_CHECKING:
    from codemoor.api.status import ProjectStatus
    from codemoor.notes.backup.export import Exported
    from codemoor.notes.backup.restore import Restored

_NAMED_IN_STATUS = 5
_NAMED_IN_RESTORE = 20


def index_reply(status: ProjectStatus) -> Reply:
    lines = _lines(status)
    if status.model_state != "ready":
        lines.insert(0, "Indexed for keywords only: no vectors were made, so nothing is found by its meaning.")
    return Reply("\n".join(lines))


def status_reply(status: ProjectStatus) -> Reply:
    return Reply("\n".join(_lines(status)))


def _lines(status: ProjectStatus) -> list[str]:
    languages = ", ".join(f"{name} {count:,}" for name, count in status.languages.items())
    lines = [
        f"Project   {status.root}" + (f" ({status.remote})" if status.remote else ""),
        f"Memories  {status.memories:,} in {status.memories_dir}",
        f"Map       {counted(status.symbols, 'symbol')} in {counted(status.files, 'file')}"
        + (f" ({languages})" if languages else ""),
        f"Model     {status.model}: {status.model_state}"
        + (f"; {status.pending:,} vectors to go" if status.pending else ""),
        f"          The code model: {status.code_model_state}"
        + (f"; {status.pending_texts:,} vectors to go" if status.pending_texts else ""),
        f"Recall    {status.recall_mode} by default; reranked in all projects: "
        + ", ".join(f"{count:,} {mode}" for mode, count in status.reranked.items()),
    ]
    by_reason: dict[str, list[str]] = {}
    for skipped in status.skipped:
        by_reason.setdefault(skipped.reason, []).append(skipped.path)
    lists = {f"Skipped   {reason}": paths for reason, paths in sorted(by_reason.items())}
    if status.syntax_errors:
        lists["Indexed   around a syntax error"] = status.syntax_errors
    for label, paths in lists.items():
        unnamed = len(paths) - _NAMED_IN_STATUS
        more = f", and {unnamed:,} more (--json lists all)" if unnamed > 0 else ""
        lines.append(f"{label}: {', '.join(paths[:_NAMED_IN_STATUS])}{more}")
    return lines


def exported_reply(result: Exported) -> Reply:
    return Reply(f"Exported {counted(result.files, 'file')} to {result.file}.")


def restored_reply(result: Restored) -> Reply:
    groups = {"deleted": result.deleted, "changed": result.changed, "added": result.added}
    counts = ", ".join(f"{len(paths):,} {verb}" for verb, paths in reversed(groups.items()))
    opening = "The export is sound, and nothing is changed yet. Files that would be" if result.dry_run else "Restored"
    lines = [f"{opening}: {counts}, {result.unchanged:,} left as they are."]
    lines += [str(result.safety_export)] if result.safety_export else []
    for verb, paths in groups.items():
        lines += [f"  {verb} {path}" for path in paths[:_NAMED_IN_RESTORE]]
        if len(paths) > _NAMED_IN_RESTORE:
            lines.append(f"  … and {len(paths) - _NAMED_IN_RESTORE:,} more {verb}; --json lists them all")
    return Reply("\n".join(lines))
