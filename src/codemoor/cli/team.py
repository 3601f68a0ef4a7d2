"""The commands for a team's database."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from codemoor.api.render.reply import Reply, as_json, fit
from codemoor.cli.building import json_option, opened, path_option
from codemoor.core.dates import format_time
from codemoor.core.errors import InputError
from codemoor.core.text import counted
from codemoor.team.requests import TeamRequest

if TYPE_CHECKING:
    from codemoor.team.records import Team

_HELP = {parameter.name: parameter.help for parameter in TeamRequest.parameters}
_database_option = click.option("--database", metavar="DSN", help=_HELP["database"])


team = click.Group("team", help=TeamRequest.__doc__)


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
@click.option("--read-only", is_flag=True, help=_HELP["read_only"])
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
@click.option("--yes", is_flag=True, help=_HELP["confirm"])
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
    click.echo(as_json(result) if json else fit(_reply(result), result.warnings))


def _reply(result: Team) -> Reply:
    database = result.database or "the database that the PG* variables name"
    place = f"{result.workspace} in {database}"
    match result.action:
        case "init":
            return Reply(f"Codemoor's tables are ready in {database}. Next: `codemoor team add-member ROLE`.")
        case "add-member":
            created = f"\nThe role is new. Its password, for their ~/.pgpass, is shown this once: {result.password}"
            added = f"{result.member} is a member of {', '.join(result.workspaces)}."
            return Reply(added + (created if result.password else ""))
        case "remove-member":
            left = ", ".join(result.workspaces) or "any workspace"
            return Reply(f"{result.member} is no longer a member of {left}. What they have synced stays with them.")
        case "join" if not result.joined:
            return Reply(_what_joining_uploads(result, place))
        case "join" | "sync":
            opening = "Joined" if result.action == "join" else "Synced"
            counts = f"{result.sent:,} sent, {result.received:,} received, {len(result.deleted):,} deleted"
            return Reply(f"{opening} {place}: {counts}, {result.pending:,} waiting.")
        case "leave" if result.workspace:
            return Reply(f"Left {place}. Your memories stay here, and what was uploaded stays there.")
    if not result.joined:
        return Reply("This project has not joined a team. `codemoor team join` says what that would upload.")
    last = format_time(result.last_sync) if result.last_sync else "never"
    return Reply(f"Joined to {place}.\nLast sync: {last}. Waiting to be sent: {counted(result.pending, 'change')}.")


def _what_joining_uploads(result: Team, place: str) -> str:
    return (
        f"Joining {place} uploads this project's {counted(result.pending, 'memory', 'memories')}, and those saved "
        "later: their text, earlier versions, author, session and vectors, and the paths, names, signatures and "
        "fingerprints of the code that they are bound to.\n"
        "Never uploaded: source bodies, captured conversations, global memories, proposals, other workspaces, and "
        "the notes in the repository's .codemoor/ folder."
    )
