"""The command that copies memories into the repository."""

import click

from codemoor.cli.building import json_option, opened, path_option
from codemoor.replies.as_json import as_json
from codemoor.replies.memories import shared_page
from codemoor.replies.page import fit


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
    click.echo(as_json(result) if json else fit(shared_page(result), result.warnings, None, ""))


COMMANDS = (share,)
