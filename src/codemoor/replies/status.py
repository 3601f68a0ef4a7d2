"""The reply of `status` and `index`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.replies.page import Page
from codemoor.text import counted

if TYPE_CHECKING:
    from codemoor.workflows.status import ProjectStatus

_NAMED = 5


def index_page(status: ProjectStatus) -> Page:
    lines = _lines(status)
    if status.model_state != "ready":
        lines.insert(0, "Indexed for keywords only: no vectors were made, so nothing is found by its meaning.")
    return Page("\n".join(lines))


def status_page(status: ProjectStatus) -> Page:
    return Page("\n".join(_lines(status)))


def _lines(status: ProjectStatus) -> list[str]:
    languages = ", ".join(f"{name} {count:,}" for name, count in status.languages.items())
    lines = [
        f"Project   {status.root}" + (f" ({status.remote})" if status.remote else ""),
        f"Memories  {status.memories:,} in {status.memories_dir}",
        f"Map       {counted(status.symbols, 'symbol')} in {counted(status.files, 'file')}"
        + (f" ({languages})" if languages else ""),
        f"Model     {status.model}: {status.model_state}"
        + (f"; {status.pending:,} vectors to go" if status.pending else ""),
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
        more = f", and {len(paths) - _NAMED:,} more (--json lists all)" if len(paths) > _NAMED else ""
        lines.append(f"{label}: {', '.join(paths[:_NAMED])}{more}")
    return lines
