"""The commands, and the one place where errors become exit codes."""

import inspect
import io
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import codemoor
from codemoor.anchors.records import is_alarm
from codemoor.api.operations import COMMANDS, PROPOSALS, Operation
from codemoor.api.render import pull_request
from codemoor.api.render.proposals import decided_reply, edited_proposal_reply
from codemoor.api.render.reply import as_json, fit, printable
from codemoor.cli import INTERRUPTED
from codemoor.cli.building import BAD_INPUT, FAILURE, FINDINGS, OFFSET_FLAG, UNCHECKED, operation_command
from codemoor.cli.setup import config, doctor, hook, mcp, setup, ui
from codemoor.cli.team import team
from codemoor.core.errors import CodemoorError, InputError, NotIndexedError
from codemoor.core.masking import mask
from codemoor.review.check import has_findings

if TYPE_CHECKING:
    from codemoor.code.graph.results import GraphResult
    from codemoor.drift.records import Drift
    from codemoor.ingest.records import Proposals
    from codemoor.notes.verify import Verification
    from codemoor.review.records import Review


_KNOWLEDGE_ARGUMENTS = {
    "search": ("query", "source"),
    "match": ("pattern", "source"),
    "read": ("source",),
    "store": ("key", "content"),
    "delete": ("key",),
    "sync": (),
}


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
        if isinstance(error, NotIndexedError):
            return UNCHECKED
        return BAD_INPUT if isinstance(error, InputError) else FAILURE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A reader such as `head` closed the pipe. That is fine.
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except Exception:
        import traceback

        click.echo(f"{mask(traceback.format_exc())}Error: Codemoor failed. Please report the lines above.", err=True)
        return FAILURE
    return 0


def _usage_text(error: click.ClickException) -> str:
    """Masked, because Click repeats what was typed, which may be an address with a password."""
    shown = io.StringIO()
    error.show(shown)
    if "unexpected extra argument" in error.message:
        shown.write("Put a phrase in quotes, and give any other value after its flag.\n")
    return mask(shown.getvalue())


def _command(operation: Operation) -> click.Command:
    """A few commands have their own exit codes, reply or arguments. The rest are made from the operation alone."""
    match operation.method:
        case "verify":
            return operation_command(operation, _verify_code, takes_check=True)
        case "drift":
            return operation_command(operation, _drift_code, takes_check=True)
        case "review":
            return _review_command(operation)
        case "graph":
            return operation_command(operation, _graph_code)
        case "proposals":
            return operation_command(operation, reply=_proposals_reply)
        case "knowledge":
            return _knowledge_command(operation)
    return operation_command(operation)


def _verify_code(result: "Verification", check: bool) -> int:
    if not check:
        return 0
    if any(memory.state == "current" and is_alarm(memory.status) for memory in result.memories):
        return FINDINGS
    return UNCHECKED if result.unknown or result.unreadable or not result.bound else 0


def _drift_code(result: "Drift", check: bool) -> int:
    if check and result.alerts:
        return FINDINGS
    could_not_check = result.checked_nothing or result.met_broken_file
    return UNCHECKED if result.read_nothing or (check and could_not_check) else 0


def _graph_code(result: "GraphResult", _check: bool) -> int:
    return UNCHECKED if result.checked_nothing else 0


def _review_code(result: "Review", check: bool) -> int:
    if check and has_findings(result):
        return FINDINGS
    return UNCHECKED if check and result.unchecked else 0


def _review_command(operation: Operation) -> click.Command:
    """Also takes `--format`."""

    def run(format: str, **given: Any) -> None:
        if given["json"] and format != "text":
            raise InputError(f"--json and --format {format} are two kinds of reply. Give one of them.")
        chosen = replace(operation, render=formats[format])
        in_format = operation_command(chosen, _review_code, takes_check=True, is_gate=format != "text").callback
        assert in_format
        in_format(**given)

    formats = {
        "text": operation.render,
        "markdown": pull_request.markdown_comment,
        "github": pull_request.github_annotations,
    }
    command = operation_command(operation, _review_code, takes_check=True)
    command.callback = run
    meaning = "markdown is a comment for a pull request, and github its annotations. Both leave out private notes."
    choices = click.Choice(list(formats), case_sensitive=False)
    return click.option("--format", type=choices, default="text", help=meaning)(command)


def _proposals_reply(result: "Proposals", keywords: dict[str, Any], json: bool) -> str:
    if json:
        return as_json(replace(result, proposals=result.proposals[keywords["offset"] :]))
    if keywords["action"] == "list":
        return PROPOSALS.reply(result, keywords, json, OFFSET_FLAG)
    if keywords["action"] == "edit":
        return fit(edited_proposal_reply(result), result.warnings)
    return fit(decided_reply(result, keywords["action"]), result.warnings)


def _knowledge_command(operation: Operation) -> click.Command:
    """Also takes the main arguments by position, as in `knowledge search QUERY SOURCE`."""
    command = operation_command(operation)
    with_flags = command.callback
    assert with_flags

    def run(arguments: tuple[str, ...], **given: Any) -> None:
        names = _KNOWLEDGE_ARGUMENTS.get(given["command"].lower())
        unset = [name for name in names or () if given[name] is None]
        if names is not None and len(arguments) > len(unset):
            raise InputError(f"knowledge {given['command']} got too many arguments. Put quotes around several words.")
        with_flags(**given | dict(zip(unset, arguments, strict=False)))

    command.params.insert(1, click.Argument(["arguments"], nargs=-1))
    command.callback = run
    command.help = (
        f"{operation.summary}\n\nEach COMMAND has its own ARGUMENTS:\n\n"
        "\b\nsearch QUERY [SOURCE]\nmatch PATTERN [SOURCE]\nread SOURCE\n"
        "store KEY CONTENT (a dash reads standard input)\ndelete KEY\nsync"
    )
    return command


def _with_whole_summary(command: click.Command) -> click.Command:
    """Keeps Click from cutting the summary short in the list of commands."""
    command.short_help = command.short_help or inspect.cleandoc(command.help or "").partition("\n\n")[0]
    return command


@click.group(
    commands=[
        _with_whole_summary(one) for one in (*map(_command, COMMANDS), team, mcp, hook, ui, setup, doctor, config)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(codemoor.__version__, message="codemoor %(version)s")
def commands() -> None:
    """A map of the code, and a memory tied to it, for any MCP agent."""
