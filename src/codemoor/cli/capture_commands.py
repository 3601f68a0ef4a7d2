"""The command that deletes captured messages."""

import click

from codemoor.cli.building import json_option, opened, path_option
from codemoor.replies.as_json import as_json
from codemoor.replies.page import Page, fit
from codemoor.text import counted


@click.command()
@click.option("--older-than", type=click.IntRange(0), default=0, metavar="DAYS", help="Keep the newer ones.")
@path_option
@json_option
def purge(older_than: int, path: str, json: bool) -> None:
    """Delete the captured messages of all projects. Notes are not touched."""
    with opened(path) as project:
        result = project.purge(older_than=older_than)
    page = Page(f"Deleted {counted(result.deleted, 'captured message')}; {result.kept:,} left.")
    click.echo(as_json(result) if json else fit(page, result.warnings, None, ""))
