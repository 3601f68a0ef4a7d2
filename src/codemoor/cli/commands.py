"""The commands, and the one place where errors become exit codes."""

import inspect
import io
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

import codemoor
from codemoor.api.operations import (
    DRIFT,
    EDIT,
    FORGET,
    GRAPHRAG,
    MEMORIZE,
    REMEMBER,
    SEMANTIC_SEARCH,
    STRUCTURAL_SEARCH,
    VERIFY,
    VIEW_SIGNATURES,
)
from codemoor.api.parameters import Parameter
from codemoor.api.render.page import printable
from codemoor.cli.building import FAILURE, FINDINGS, UNCHECKED, tool_command
from codemoor.cli.notes import (
    box,
    export,
    index,
    ingest,
    knowledge_command,
    proposals,
    purge,
    recent,
    restore,
    share,
    show,
    status,
)
from codemoor.cli.setup import config, doctor, hook, mcp, setup, ui
from codemoor.cli.team import team
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.masking import mask

if TYPE_CHECKING:
    from codemoor.code.graph.results import GraphResult
    from codemoor.drift.records import Drift
    from codemoor.notes.verify import Verification

BAD_INPUT, INTERRUPTED = 2, 130

_SINCE = Parameter("since", "string", "Only notes whose code was touched since HEAD left this branch, tag or commit.")
_VERIFY = replace(VERIFY, parameters=(*VERIFY.parameters, _SINCE))
_SYNC = replace(_VERIFY, command="sync", summary="Another name for `verify`. For a team's database, see `team sync`.")


def _verify_code(result: "Verification", check: bool) -> int:
    if not check:
        return 0
    if any(memory.state == "current" and memory.status in ("changed", "stale") for memory in result.memories):
        return FINDINGS
    return UNCHECKED if result.unknown or result.unreadable or not result.bound else 0


def _drift_code(result: "Drift", check: bool) -> int:
    if check and result.alerts:
        return FINDINGS
    return UNCHECKED if result.read_nothing or (check and result.checked_nothing) else 0


def _graph_code(result: "GraphResult", _check: bool) -> int:
    return UNCHECKED if result.checked_nothing else 0


def _with_whole_summary(command: click.Command) -> click.Command:
    """Click would cut it at the end of the line."""
    command.short_help = command.short_help or inspect.cleandoc(command.help or "").partition("\n\n")[0]
    return command


_COMMANDS = (
    *map(tool_command, (SEMANTIC_SEARCH, STRUCTURAL_SEARCH, VIEW_SIGNATURES)),
    tool_command(GRAPHRAG, _graph_code),
    *map(tool_command, (MEMORIZE, REMEMBER, EDIT, FORGET)),
    tool_command(DRIFT, _drift_code, takes_check=True),
    tool_command(_VERIFY, _verify_code, takes_check=True),
    tool_command(_SYNC, _verify_code, takes_check=True),
    knowledge_command(),
    *(index, status, recent, show, share, purge, box, ingest, proposals),
    *(export, restore, team, mcp, hook, ui, setup, doctor, config),
)


@click.group(
    commands=list(map(_with_whole_summary, _COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(codemoor.__version__, message="codemoor %(version)s")
def commands() -> None:
    """A map of the code, and a memory tied to it, for any MCP agent."""


def _usage_text(error: click.ClickException) -> str:
    """Click repeats what was typed, which may be an address with a password."""
    error.show(shown := io.StringIO())
    is_extra = "unexpected extra argument" in error.message
    return mask(shown.getvalue()) + "Put a phrase in quotes, and give any other value after its flag.\n" * is_extra


def run(arguments: list[str]) -> int:
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # A closed input reads as an empty one.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with commands.make_context("codemoor", arguments) as context:
            commands.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        click.echo(_usage_text(error), err=True, nl=False)
        return BAD_INPUT
    except CodemoorError as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        return BAD_INPUT if isinstance(error, InputError) else FAILURE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The reader has seen enough, which is no failure.
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except Exception:
        import traceback

        click.echo(f"{mask(traceback.format_exc())}Error: Codemoor failed. Please report the lines above.", err=True)
        return FAILURE
    return 0
