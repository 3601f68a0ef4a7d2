"""The commands for a team's database."""

import sys
from typing import Any

import click

from codemoor.api.render.other import team_page
from codemoor.cli.building import json_option, opened, path_option, print_reply
from codemoor.core.errors import InputError

_database_option = click.option(
    "--database",
    metavar="DSN",
    help="A libpq connection string or URL. By default the one you joined with, else the PG* variables.",
)


@click.group()
def team() -> None:
    """Share this project's memories through your team's PostgreSQL."""


@team.command()
@_database_option
@path_option
@json_option
def init(**options: Any) -> None:
    """Create or upgrade Codemoor's tables in the database."""
    _run("init", **options)


@team.command("add-member")
@click.argument("name", metavar="ROLE")
@click.option(
    "--workspace", "workspaces", multiple=True, metavar="NAME", help="By default this project's; * for all. Repeatable."
)
@click.option("--read-only", is_flag=True, help="The member receives memories, and uploads none.")
@_database_option
@path_option
@json_option
def add_member(**options: Any) -> None:
    """Let a database role use a workspace.

    ROLE is created if there is none, and its password is shown once.
    """
    _run("add-member", **options)


@team.command("remove-member")
@click.argument("name", metavar="ROLE")
@click.option("--workspace", "workspaces", multiple=True, metavar="NAME", help="By default all. Repeatable.")
@_database_option
@path_option
@json_option
def remove_member(**options: Any) -> None:
    """End a database role's access.

    ROLE itself is not dropped, and keeps the notes that it has received.
    """
    _run("remove-member", **options)


@team.command()
@click.argument("name", metavar="[WORKSPACE]", required=False)
@_database_option
@click.option("--yes", is_flag=True, help="Join without asking.")
@path_option
@json_option
def join(name: str | None, database: str | None, yes: bool, path: str, json: bool) -> None:
    """Say what would be uploaded, then join and sync.

    WORKSPACE is by default this project's remote, or else its name.
    """
    asks = not yes and not json and sys.stdin.isatty()
    if not (yes and json):
        _run("join", path, json, name=name, database=database)
    if not (yes or asks):
        raise InputError("Nothing was uploaded. To join, run this again with --yes.")
    if yes or click.confirm("Join?"):
        _run("join", path, json, name=name, database=database, confirm=True)


@team.command()
@path_option
@json_option
def leave(**options: Any) -> None:
    """Stop syncing this project. Nothing is deleted."""
    _run("leave", **options)


@team.command()
@path_option
@json_option
def sync(**options: Any) -> None:
    """Send and receive changes now."""
    _run("sync", **options)


@team.command()
@path_option
@json_option
def status(**options: Any) -> None:
    """Show what this project has joined and what waits. It does not connect."""
    _run("status", **options)


def _run(action: str, path: str, json: bool, **arguments: Any) -> None:
    with opened(path) as project:
        result = project.team(action, **arguments)
    print_reply(result, team_page, json)
