"""The commands that are no tool of an agent."""

from dataclasses import replace
from typing import Any

import click

from codemoor.api.operations import KNOWLEDGE, REMEMBER
from codemoor.api.parameters import Parameter
from codemoor.api.render.notes import memory_text, purged_page, shared_page
from codemoor.api.render.other import (
    decided_page,
    edited_proposal_page,
    exported_page,
    index_page,
    ingested_page,
    restored_page,
    status_page,
    waiting_page,
)
from codemoor.api.render.page import as_json, fit, printable
from codemoor.cli.building import content_or_input, json_option, opened, path_option, print_reply, tool_command
from codemoor.core.errors import InputError
from codemoor.knowledge.passages import BOX_ACTIONS

_SESSION = Parameter("session", "string", 'Whose scratch text to use. Default "default".', default="default")
_MAIN_ARGUMENTS = {
    "search": ("query", "source"),
    "match": ("pattern", "source"),
    "read": ("source",),
    "store": ("key", "content"),
    "delete": ("key",),
}


@click.command()
@click.option("--limit", default=10, metavar="N", help="How many. Default 10.")
@click.option("--offset", default=0, metavar="N", help="Skip this many notes.")
@path_option
@json_option
def recent(limit: int, offset: int, path: str, json: bool) -> None:
    """List the newest notes."""
    with opened(path) as project:
        result = project.remember(limit=limit, offset=offset)
    click.echo(REMEMBER.reply(result, {"offset": offset}, json, "--offset "))


@click.command()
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


@click.command()
@click.argument("ids", nargs=-1, required=True)
@path_option
@json_option
def share(ids: tuple[str, ...], path: str, json: bool) -> None:
    """Copy memories into the repository, for you to commit.

    IDS are those that `remember` and `recent` print. The copies go to .codemoor/memories/.
    """
    with opened(path) as project:
        result = project.share(ids)
    print_reply(result, shared_page, json)


@click.command()
@click.option("--older-than", type=click.IntRange(0), default=0, metavar="DAYS", help="Keep the newer ones.")
@path_option
@json_option
def purge(older_than: int, path: str, json: bool) -> None:
    """Delete the captured messages of all projects. Notes are not touched."""
    with opened(path) as project:
        result = project.purge(older_than=older_than)
    print_reply(result, purged_page, json)


@click.command()
@click.argument("file")
@path_option
@json_option
def export(file: str, path: str, json: bool) -> None:
    """Write everything that you stored, of all projects, to one file.

    FILE is overwritten only if it is an export.
    """
    with opened(path) as project:
        result = project.export(file)
    print_reply(result, exported_page, json)


@click.command()
@click.argument("file")
@click.option("--dry-run", is_flag=True, help="Check the file and show what would change.")
@click.option("--replace", is_flag=True, help="Make the store equal to the export, in all projects, deleting the rest.")
@path_option
@json_option
def restore(file: str, dry_run: bool, replace: bool, path: str, json: bool) -> None:
    """Check an export, then merge it into the store.

    FILE is what `export` wrote. A note that differs keeps both texts. Servers may keep running.
    """
    with opened(path) as project:
        result = project.restore(file, dry_run=dry_run, replace=replace)
    print_reply(result, restored_page, json)


@click.command()
@click.argument("sources", nargs=-1, required=True)
@path_option
@json_option
def ingest(sources: tuple[str, ...], path: str, json: bool) -> None:
    """Propose memories from your notes, or from a GitHub thread.

    Each of SOURCES is a file such as CLAUDE.md, a folder of notes, `.` for the project's rule files and decision
    records, or an issue or pull request as a URL or '#N'. None of them is changed.
    """
    with opened(path) as project:
        result = project.ingest(sources)
    print_reply(result, ingested_page, json)


@click.command()
@click.argument("action", default="list", type=click.Choice(("list", "edit", "accept", "reject"), case_sensitive=False))
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Accept or reject all that wait.")
@click.option("--content", help="For edit: the new text. A dash reads it from standard input.")
@click.option("--title", help="For edit: the new title.")
@click.option("--memory-type", help="For edit: the new type.")
@click.option("--tags", multiple=True, help="For edit: the new tags. Repeatable.")
@click.option("--anchors", multiple=True, help="For edit: the code to bind it to; '' for what it names. Repeatable.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="For list: skip this many.")
@path_option
@json_option
def proposals(
    action: str,
    ids: tuple[str, ...],
    every: bool,
    content: str | None,
    title: str | None,
    memory_type: str | None,
    tags: tuple[str, ...],
    anchors: tuple[str, ...],
    offset: int,
    path: str,
    json: bool,
) -> None:
    """List, edit, accept or reject what `ingest` proposed.

    Without an action, it lists them. IDS are the proposals to accept or reject, or the one to edit.
    """
    with opened(path) as project:
        result = project.proposals(
            action,
            _names(ids) or (),
            all_=every,
            content=content_or_input(content),
            title=title,
            memory_type=memory_type,
            tags=_names(tags),
            anchors=_names(anchors),
        )
    if json:
        click.echo(as_json(replace(result, proposals=result.proposals[offset:])))
    elif action == "list":
        click.echo(fit(waiting_page(result, offset), result.warnings, offset, "--offset "))
    else:
        page = edited_proposal_page(result) if action == "edit" else decided_page(result, action)
        click.echo(fit(page, result.warnings))


def _names(flags: tuple[str, ...]) -> list[str] | None:
    """As `memorize` and `edit` read them, so that commas part them here too."""
    return Parameter("names", "names", "").read(flags) if flags else None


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


@click.command()
@path_option
@json_option
def index(path: str, json: bool) -> None:
    """Download the model if need be, and finish the index, vectors included.

    No other command needs this first.
    """
    with opened(path) as project:
        result = project.index()
    print_reply(result, index_page, json)


@click.command()
@path_option
@json_option
def status(path: str, json: bool) -> None:
    """Show what is indexed, what was skipped and why, and where the notes are."""
    with opened(path) as project:
        result = project.status()
    print_reply(result, status_page, json)
