"""The commands that build the index and report on it."""

import click

from codemoor.cli.building import json_option, opened, path_option, print_reply
from codemoor.replies.status import index_page, status_page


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
