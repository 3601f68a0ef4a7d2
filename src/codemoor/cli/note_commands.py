"""The commands about notes that are no tool of an agent."""

import click

from codemoor.cli.building import json_option, opened, path_option, print_reply
from codemoor.replies.as_json import as_json
from codemoor.replies.memories import memory_text, purged_page, shared_page
from codemoor.replies.page import printable
from codemoor.tools.memory_tools import REMEMBER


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
