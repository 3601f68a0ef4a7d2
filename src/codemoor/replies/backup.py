"""Replies about exports and restores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.replies.page import Page
from codemoor.text import counted

if TYPE_CHECKING:
    from codemoor.memory.backup.exporting import Exported
    from codemoor.memory.backup.restoring import Restored

_NAMED_FILES = 20


def exported_page(result: Exported) -> Page:
    return Page(f"Exported {counted(result.files, 'file')} to {result.file}.")


def restored_page(result: Restored) -> Page:
    groups = {"deleted": result.deleted, "changed": result.changed, "added": result.added}
    counts = ", ".join(f"{len(paths):,} {verb}" for verb, paths in reversed(groups.items()))
    opening = "The export is sound, and nothing is changed yet. Files that would be" if result.dry_run else "Restored"
    lines = [f"{opening}: {counts}, {result.unchanged:,} left as they are."]
    lines += [str(result.safety_export)] if result.safety_export else []
    for verb, paths in groups.items():
        lines += [f"  {verb} {path}" for path in paths[:_NAMED_FILES]]
        if len(paths) > _NAMED_FILES:
            lines.append(f"  … and {len(paths) - _NAMED_FILES:,} more {verb}; --json lists them all")
    return Page("\n".join(lines))
