"""Carries out, inside a server, a command that only reads, just as it would have run alone."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from codemoor.api.lending import lent
from codemoor.api.project import Project
from codemoor.cli import SERVED_COMMANDS, command_variables
from codemoor.cli.building import ProgressLine
from codemoor.core.config import load_config
from codemoor.core.errors import Notices
from codemoor.repo.checkout import find_checkout


def answer_command(
    request: dict[str, Any], projects: Mapping[Path, Project], report: Callable[[str], None]
) -> dict[str, Any] | None:
    """None where the result could differ, as for whatever writes, or takes a key from the environment."""
    from codemoor.cli.commands import commands

    name, *arguments = request["arguments"]
    command = commands.commands[name]
    given = command.make_context(name, arguments, help_option_names=[]).params
    checkout = find_checkout(os.path.join(request["folder"], given["path"]))
    project = projects.get(checkout.root)
    if not (project and command.callback and name in SERVED_COMMANDS) or request["variables"] != command_variables():
        return None
    config = load_config(Notices())
    is_reranked = name == "remember" and (given["mode"] or config.recall_mode) != "fast"
    if is_reranked or given.get("confirm") or (given.get("scope") or "").strip().lower() == "global":
        return None
    output: list[str] = []
    progress, code = ProgressLine(report, request["at_terminal"]), 0
    with lent(project, checkout, config, progress) as context:
        if not (context.embedder.is_off or context.embedder.encoder()):
            return None
        load_config(context.notices)  # For its warnings, which a command repeats and a server gives once.
        try:
            command.callback(**given, open_project=lambda _: nullcontext(project), echo=output.append)
        except click.exceptions.Exit as done:
            code = done.exit_code
    return {"output": "\n".join(output), "error": progress.clearing, "code": code}
