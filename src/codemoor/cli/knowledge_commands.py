"""The commands for documents and boxes."""

from dataclasses import replace
from typing import Any

import click

from codemoor.cli.building import json_option, opened, path_option, tool_command
from codemoor.errors import InputError
from codemoor.knowledge.results import BOX_ACTIONS
from codemoor.tools.knowledge_tool import KNOWLEDGE
from codemoor.tools.parameters import Parameter

_SESSION = Parameter("session", "string", 'Whose scratch text to use. Default "default".', default="default")
_MAIN_ARGUMENTS = {
    "search": ("query", "source"),
    "match": ("pattern", "source"),
    "read": ("source",),
    "store": ("key", "content"),
    "delete": ("key",),
}


def knowledge_command() -> click.Command:
    """A person may read any file that is not secret, and give the main arguments without their flags."""
    command = tool_command(replace(KNOWLEDGE, parameters=(*KNOWLEDGE.parameters, _SESSION), switched_on=()))
    with_flags = command.callback
    assert with_flags

    def run(arguments: tuple[str, ...], **values: Any) -> None:
        free = [name for name in _MAIN_ARGUMENTS.get(values["command"].lower(), ()) if values[name] is None]
        if len(arguments) > len(free) and values["command"].lower() in KNOWLEDGE.parameters[0].choices:
            raise InputError(f"knowledge {values['command']} got too many arguments. Put quotes around several words.")
        values |= dict(zip(free, arguments, strict=False))
        with_flags(**values)

    command.params.insert(1, click.Argument(["arguments"], nargs=-1))
    command.callback = run
    command.help = (
        f"{KNOWLEDGE.summary}\n\nEach COMMAND has its own ARGUMENTS:\n\n"
        "\b\nsearch QUERY [SOURCE]\nmatch PATTERN [SOURCE]\nread SOURCE\n"
        "store KEY CONTENT (a dash reads standard input)\ndelete KEY\nsync"
    )
    return command


@click.command()
@click.argument("action", type=click.Choice(BOX_ACTIONS, case_sensitive=False), default="list")
@click.argument("target", required=False)
@click.option("--name", metavar="ID", help="For add: the box's id. By default, the last part of its address.")
@path_option
@json_option
def box(action: str, target: str | None, name: str | None, path: str, json: bool) -> None:
    """Subscribe this project to folders of team documents.

    Without an action, it lists the boxes.

    TARGET: for add, a git URL or a folder; for update and remove, a box's id. Without one, update fetches all.
    """
    with opened(path) as project:
        result = project.box(action, target, name=name)
    click.echo(KNOWLEDGE.reply(result, {}, json, ""))
