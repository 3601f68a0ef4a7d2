"""Makes commands out of tools, and holds what all commands share."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

import codemoor
from codemoor.api.parameters import Parameter, Tool, read_arguments
from codemoor.api.render.page import Page, as_json, fit
from codemoor.core import limits
from codemoor.core.text import decode

if TYPE_CHECKING:
    from codemoor.api.project import Project

_QUIET_SECONDS = 1.0

path_option = click.option("--path", default=".", metavar="DIR", help="The project; by default the current folder.")
json_option = click.option("--json", is_flag=True, help="Reply with one JSON object.")

FINDINGS, FAILURE, UNCHECKED = 1, 3, 4
_INPUT_BYTES = 8 * max(limits.NOTE_CHARACTERS, limits.SCRATCH_CHARACTERS) + 16
"""In any encoding, input that is cut here is still over its limit, and is refused."""
_PLACEHOLDERS = {"integer": "N", "number": "NUMBER"}


class ProgressLine:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._due or done == total:
            return
        self._due = time.monotonic() + (0.1 if self._terminal else 5)
        line = f"{stage}: {done:,} of {total:,}"
        if self._terminal:
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def opened(path: str) -> Iterator[Project]:
    progress = ProgressLine()
    try:
        with codemoor.open(path, progress=progress) as project:
            yield project
    finally:
        progress.clear()


def print_reply(result: Any, page: Callable[[Any], Page], json: bool) -> None:
    click.echo(as_json(result) if json else fit(page(result), result.warnings))


def content_or_input(content: str | None) -> str | None:
    return decode(sys.stdin.buffer.read(_INPUT_BYTES)) if content == "-" else content


def tool_command(
    tool: Tool, exit_code: Callable[[Any, bool], int] | None = None, takes_check: bool = False
) -> click.Command:
    """The tool's first parameter is the command's argument, and the others are flags of the same names.

    `exit_code` is given the result, and whether `--check` was set.
    """
    first, *others = tool.parameters

    def run(path: str, json: bool, check: bool = False, **values: Any) -> None:
        given = {key: value for key, value in values.items() if value is not False}
        if "content" in given:
            given["content"] = content_or_input(given["content"])
        arguments = read_arguments(tool.command, tool.parameters, given)
        with opened(path) as project:
            result = tool.call(project, arguments)
        click.echo(tool.reply(result, arguments, json, "--offset "))
        if exit_code:
            raise click.exceptions.Exit(exit_code(result, check))

    argument = click.Argument([first.name], nargs=-1 if first.is_list else 1, required=first.required)
    from_input = " A dash reads it from standard input." if first.name == "content" else ""
    command = click.Command(
        tool.command,
        params=[argument, *map(_option, others)],
        callback=run,
        help=f"{tool.summary}\n\n{first.name.upper()}: {first.help}{from_input}",
        short_help=tool.summary,
    )
    if takes_check:
        meaning = "Exit with 1 when there is something to look at, and with 4 when it could not check."
        click.option("--check", is_flag=True, help=meaning)(command)
    return json_option(path_option(command))


def _option(parameter: Parameter) -> click.Option:
    flags = [f"--{name.replace('_', '-')}" for name in (parameter.name, *parameter.aliases)]
    if parameter.kind == "boolean":
        return click.Option([*flags, parameter.name], is_flag=True, help=parameter.help)
    choices = f" One of: {', '.join(parameter.choices)}." if parameter.choices else ""
    return click.Option(
        [*flags, parameter.name],
        multiple=parameter.is_list,
        metavar=":".join(parameter.keys).upper() or _PLACEHOLDERS.get(parameter.kind, "TEXT"),
        help=parameter.help + choices + (" Repeatable." if parameter.is_list else ""),
    )
