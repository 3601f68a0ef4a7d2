"""The commands that back the store up and bring it back."""

import click

from codemoor.cli.building import json_option, opened, path_option, print_reply
from codemoor.replies.backup import exported_page, restored_page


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
