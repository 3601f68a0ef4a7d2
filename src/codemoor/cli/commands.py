"""The commands, and the one place where errors become exit codes."""

import io
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

import codemoor
from codemoor.cli import knowledge_commands, proposal_commands, setup_commands, share_command, team_command
from codemoor.cli.backup_commands import export, restore
from codemoor.cli.building import FAILURE, json_option, opened, path_option, tool_command
from codemoor.cli.capture_commands import purge
from codemoor.cli.serve_commands import mcp, ui
from codemoor.errors import CodemoorError, InputError
from codemoor.mcp.profiles import PROFILES
from codemoor.replies.as_json import as_json
from codemoor.replies.memories import memory_text
from codemoor.replies.page import fit, printable
from codemoor.replies.status import status_page
from codemoor.tools.drift_tool import DRIFT
from codemoor.tools.knowledge_tool import KNOWLEDGE
from codemoor.tools.memory_tools import EDIT, REMEMBER, VERIFY
from codemoor.tools.parameters import Parameter

if TYPE_CHECKING:
    from codemoor.memory.verification import Verification

BAD_INPUT, INTERRUPTED = 2, 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(codemoor.__version__, message="codemoor %(version)s")
def commands() -> None:
    """A map of the code, and a memory tied to it, for any MCP agent."""


def _needs_a_look(result: "Verification") -> bool:
    return any(memory.state == "current" and memory.status in ("changed", "stale") for memory in result.memories)


_SINCE = Parameter("since", "string", "Only notes whose code was touched since HEAD left this branch, tag or commit.")
for _tool in (*PROFILES["all"].tools, EDIT):
    if _tool not in (VERIFY, DRIFT, KNOWLEDGE):
        commands.add_command(tool_command(_tool))
commands.add_command(tool_command(DRIFT, has_findings=lambda result: bool(result.alerts)))
_VERIFY = replace(VERIFY, parameters=(*VERIFY.parameters, _SINCE))
commands.add_command(tool_command(_VERIFY, has_findings=_needs_a_look))
_ALIAS = "Another name for `verify`. For a team's database, see `team sync`."
commands.add_command(tool_command(replace(_VERIFY, summary=_ALIAS), "sync", _needs_a_look))
for _command in (
    export,
    restore,
    purge,
    mcp,
    ui,
    *setup_commands.COMMANDS,
    *knowledge_commands.COMMANDS,
    *proposal_commands.COMMANDS,
    *share_command.COMMANDS,
    *team_command.COMMANDS,
):
    commands.add_command(_command)


@commands.command()
@path_option
@json_option
def index(path: str, json: bool) -> None:
    """Download the model if need be, and finish the index, vectors included.

    No other command needs this first.
    """
    with opened(path) as project:
        result = project.index()
    click.echo(as_json(result) if json else fit(status_page(result), result.warnings, None, ""))


@commands.command()
@path_option
@json_option
def status(path: str, json: bool) -> None:
    """Show what is indexed, what was skipped and why, and where the notes are."""
    with opened(path) as project:
        result = project.status()
    click.echo(as_json(result) if json else fit(status_page(result), result.warnings, None, ""))


@commands.command()
@click.option("--limit", default=10, metavar="N", help="How many. Default 10.")
@click.option("--offset", default=0, metavar="N", help="Skip this many notes.")
@path_option
@json_option
def recent(limit: int, offset: int, path: str, json: bool) -> None:
    """List the newest notes."""
    with opened(path) as project:
        result = project.remember(limit=limit, offset=offset)
    click.echo(REMEMBER.reply(result, {"offset": offset}, json, "--offset "))


@commands.command()
@click.argument("memory_id")
@path_option
@json_option
def show(memory_id: str, path: str, json: bool) -> None:
    """Print one note in full.

    MEMORY_ID is the id that `remember` and `recent` print.
    """
    with opened(path) as project:
        memory = project.show(memory_id)
    click.echo(as_json(memory) if json else printable(memory_text(memory)))


@commands.command()
@click.argument("client")
def hook(client: str) -> None:
    """Answer an agent's event, given as JSON on standard input. `setup` installs this.

    CLIENT is claude, codex, gemini or cursor.
    """
    from codemoor.hooks import answer

    answer(client)


def run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with commands.make_context("codemoor", arguments) as context:
            commands.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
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

        click.echo(f"{traceback.format_exc()}Error: Codemoor failed. Please report the lines above.", err=True)
        return FAILURE
    return 0
