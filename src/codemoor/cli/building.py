"""Makes a command out of an operation, and holds what all commands share."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

import codemoor
from codemoor.api.operations import Operation
from codemoor.core import limits
from codemoor.core.parameters import Flag, Parameter
from codemoor.core.text import decode

if TYPE_CHECKING:
    from codemoor.api.project import Project

_QUIET_SECONDS = 1.0  # Work that ends sooner shows no progress.

path_option = click.option("--path", default=".", metavar="DIR", help="The project; by default the current folder.")
json_option = click.option("--json", is_flag=True, help="Reply with one JSON object.")

FINDINGS, BAD_INPUT, FAILURE, UNCHECKED = 1, 2, 3, 4  # The exit codes.
OFFSET_FLAG = "--offset "
_INPUT_BYTES = 8 * max(limits.NOTE_CHARACTERS, limits.SCRATCH_CHARACTERS) + 16
"""How much standard input is read. That is over the longest text allowed in any encoding, so none is cut unnoticed."""


def operation_command(
    operation: Operation,
    exit_code: Callable[[Any, bool], int] | None = None,
    takes_check: bool = False,
    reply: Callable[[Any, dict[str, Any], bool], str] | None = None,
    is_gate: bool = False,
) -> click.Command:
    """The operation's positional parameters are the command's arguments, and the others are flags of the same names.

    `exit_code` is given the result, and whether `--check` was set. `reply` replaces the operation's own, and is given
    the result, the method's keywords, and whether `--json` was set. A gate, like any `--check`, waits for the index.
    """

    def run(
        path: str,
        json: bool,
        check: bool = False,
        open_project: Callable[[str], AbstractContextManager[Project]] = opened,
        echo: Callable[[str], None] = click.echo,
        **given: Any,
    ) -> None:
        if given.get("content") == "-":
            given["content"] = decode(sys.stdin.buffer.read(_INPUT_BYTES))
        keywords = operation.read(given)
        from codemoor.api.project import patient

        with open_project(path) as project, patient(project) if check or is_gate else nullcontext():
            result = operation.call(project, keywords)
        echo(reply(result, keywords, json) if reply else operation.reply(result, keywords, json, OFFSET_FLAG))
        if exit_code:
            raise click.exceptions.Exit(exit_code(result, check))

    paragraphs = [operation.help, *(_explanation(one) for one in operation.parameters if one.positional)]
    command = click.Command(
        operation.name,
        params=[_argument(one) if one.positional else _option(one) for one in operation.parameters],
        callback=run,
        help="\n\n".join(paragraphs),
    )
    if takes_check:
        meaning = "Exit with 1 when there is something to look at, and with 4 when it could not check."
        click.option("--check", is_flag=True, help=meaning)(command)
    return json_option(path_option(command))


def _explanation(argument: Parameter) -> str:
    from_input = " A dash reads it from standard input." if argument.name == "content" else ""
    return f"{argument.name.upper()}: {argument.help}{from_input}"


def _argument(parameter: Parameter) -> click.Argument:
    if parameter.choices and not parameter.required:
        actions = click.Choice(parameter.choices, case_sensitive=False)
        return click.Argument([parameter.name], type=actions, default=parameter.default)
    return click.Argument([parameter.name], nargs=-1 if parameter.is_list else 1, required=parameter.required)


def _option(parameter: Parameter) -> click.Option:
    flags = [f"--{name.replace('_', '-')}" for name in (parameter.name, *parameter.aliases)]
    if isinstance(parameter, Flag):
        return click.Option([*flags, parameter.name], is_flag=True, help=parameter.help)
    choices = f" One of: {', '.join(parameter.choices)}." if parameter.choices else ""
    return click.Option(
        [*flags, parameter.name],
        type=str,  # The parameter reads it, so that every front end gives the same errors.
        multiple=parameter.is_list,
        default=parameter.default,
        metavar=parameter.placeholder,
        help=parameter.help + choices + (" Repeatable." if parameter.is_list else ""),
    )


@contextmanager
def opened(path: str) -> Iterator[Project]:
    progress = ProgressLine(_to_standard_error, sys.stderr.isatty())
    try:
        with codemoor.open(path, progress=progress) as project:
            yield project
    finally:
        _to_standard_error(progress.clearing)


def _to_standard_error(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


class ProgressLine:
    def __init__(self, write: Callable[[str], None], at_terminal: bool) -> None:
        self._write = write
        self._terminal = at_terminal
        self._due = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._due or done == total:
            return
        self._due = time.monotonic() + (0.1 if self._terminal else 5)
        line = f"{stage}: {done:,} of {total:,}"
        if self._terminal:
            self._width = max(self._width, len(line))
            self._write(f"\r{line:{self._width}}")
        else:
            self._write(f"{line}\n")

    @property
    def clearing(self) -> str:
        return f"\r{'':{self._width}}\r" if self._width else ""
