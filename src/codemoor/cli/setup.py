"""The commands that set Codemoor up, check it, and start its servers."""

from __future__ import annotations

import os
import sys
from contextlib import closing
from types import SimpleNamespace
from typing import TYPE_CHECKING

import click

from codemoor.api.render.reply import as_json, printable
from codemoor.cli.building import FAILURE, json_option, path_option
from codemoor.core.errors import InputError
from codemoor.mcp.profiles import PROFILES

if TYPE_CHECKING:
    from codemoor.setup.clients import ClientSetup
    from codemoor.setup.install import FileChange

_PAST = {"create": "created", "update": "updated", "delete": "deleted", "restore": "restored"}


@click.command()
@click.option("--client", "names", multiple=True, metavar="NAME", help="By default, all that are detected. Repeatable.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--approve", is_flag=True, help="Pre-approve every tool but forget, where the client allows it.")
@click.option("--remove", is_flag=True, help="Take Codemoor's entries out; with --project or --capture, undo that.")
@click.option("--print", "only_print", is_flag=True, help="Change nothing; give what to paste, for any client.")
@click.option("--project", metavar="NAME", help="Pin this checkout to the workspace of that name or id.")
@click.option("--capture", is_flag=True, help="Store prompts and the agent's last replies.")
@path_option
@json_option
def setup(
    names: tuple[str, ...],
    yes: bool,
    approve: bool,
    remove: bool,
    only_print: bool,
    project: str | None,
    capture: bool,
    path: str,
    json: bool,
) -> None:
    """Register the server, the hooks and a short rule with your agents.

    It shows what it will change, and asks. Without --client, --project and --capture touch no client.

    Clients: claude, claude-desktop, cursor, windsurf, vscode, codex, gemini, opencode, zed, octomind.
    """
    from codemoor.setup.install import pin, unpin
    from codemoor.setup.settings import change_setting

    named = _named(names)
    if only_print:
        if remove or capture or project is not None:
            raise InputError("--print changes nothing, so it does not go with --remove, --project or --capture.")
        _print_snippets(named, approve, json)
        return
    clients = named if named or capture or project is not None else _detected(remove)
    if clients and not yes:
        approve = _ask(clients, remove, approve, json)
    notes = []
    if project is not None:
        notes.append(unpin(path) if remove else pin(path, project))
    if capture:
        change_setting("capture", str(not remove))
        notes.append("Capture is off." if remove else "Capture is on, in the clients that have Codemoor's hooks.")
    changes = _change(clients, remove, approve, dry_run=False) if clients else []
    if clients and not changes:
        notes.append("There is nothing to remove." if remove else "Everything is set up already.")
    elif clients and not remove:
        notes += [f"{client.title}: {client.advice}" for client in clients if client.advice]
        notes.append("Restart your agent, then check with `codemoor doctor`.")
    if any(change.action == "restore" for change in changes):
        notes.append("A restored file has the Codemoor entry that it had before. Run this again to remove that too.")
    lines = [*(_described(change, done=True) for change in changes), *notes]
    click.echo(as_json(SimpleNamespace(changes=changes, notes=notes)) if json else "\n".join(lines))
    if any(change.problem for change in changes):
        raise click.exceptions.Exit(FAILURE)


def _named(names: tuple[str, ...]) -> list[ClientSetup]:
    from codemoor.setup.clients import all_clients

    known = {client.name: client for client in all_clients()}
    wanted = dict.fromkeys(name.strip().lower() for written in names for name in written.split(","))
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"There is no client {unknown[0]!r}. Use one of: {', '.join(known)}; or --print for another.")
    return [known[name] for name in wanted]


def _detected(remove: bool) -> list[ClientSetup]:
    from codemoor.setup.clients import all_clients

    if not (found := [client for client in all_clients() if remove or client.is_installed]):
        raise InputError("Found no client. Name one with --client, or get the snippet for any other with --print.")
    return found


def _ask(clients: list[ClientSetup], remove: bool, approve: bool, json: bool) -> bool:
    """Shows the planned changes, and exits unless the user agrees. Returns whether to pre-approve the tools."""
    planned = _change(clients, remove, approve, dry_run=True)
    at_terminal = sys.stdin.isatty()
    if any(not change.problem for change in planned):
        click.echo("\n".join(_described(change, done=False) for change in planned), err=json)
        if not at_terminal:
            raise InputError("There is no terminal to ask in, so nothing was changed. Add --yes to go ahead.")
        if not click.confirm("Make these changes?", default=True, err=json):
            click.echo("Nothing was changed.", err=json)
            raise click.exceptions.Exit(0)
    if at_terminal and not (remove or approve) and _change(clients, remove, True, dry_run=True) != planned:
        return click.confirm("Pre-approve the tools that destroy nothing (all but forget)?", err=json)
    return approve


def _change(clients: list[ClientSetup], remove: bool, approve: bool, dry_run: bool) -> list[FileChange]:
    from codemoor.setup.install import change_clients
    from codemoor.setup.settings import state_dir

    return change_clients(clients, state_dir(), remove=remove, approve=approve, dry_run=dry_run)


def _described(change: FileChange, done: bool) -> str:
    entries = ", ".join(change.entries)
    if not change.problem:
        return f"{change.client}: {_PAST[change.action] if done else f'will {change.action}'} {change.file} ({entries})"
    by_hand = f"add this by hand:\n{change.snippet}" if change.snippet else "take Codemoor's entries out by hand."
    left = f"{change.client}: {change.file} is left alone, because {change.problem.rstrip('.')}."
    return f"{left} Fix that and run this again, or {by_hand}" if done else left


def _print_snippets(clients: list[ClientSetup], approve: bool, json: bool) -> None:
    """Only the snippets go to standard output, so that it can be piped. File names and the rule go to stderr."""
    from codemoor.setup.clients import RULE_TEXT
    from codemoor.setup.install import snippets

    texts = snippets(clients, approve)
    if json:
        click.echo(as_json(SimpleNamespace(snippets=texts, rule=RULE_TEXT)))
        return
    for place, text in texts.items():
        click.echo(f"{place}:", err=True)
        click.echo(text)
    if not clients:
        click.echo(f"Its instructions file:\n{RULE_TEXT}", err=True)


@click.command()
@path_option
@json_option
def doctor(path: str, json: bool) -> None:
    """Check the store, the model, and each client's server and hooks.

    It starts each registered Codemoor server for a handshake, and exits with 3 when a check fails.
    """
    from codemoor.setup.doctor import diagnose

    diagnosis = diagnose(path)
    lines = [
        f"{check.status:<7}{check.name}: {check.detail}" + (f"\n{'':<7}Fix: {check.fix}" if check.fix else "")
        for check in diagnosis.checks
    ]
    click.echo(as_json(diagnosis) if json else printable("\n".join(lines)))
    if not diagnosis.ok:
        raise click.exceptions.Exit(FAILURE)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False)
@click.argument("value", required=False)
@path_option
@json_option
def config(key: str | None, value: str | None, path: str, json: bool) -> None:
    """Show the folders and the settings, or with KEY and VALUE set one.

    Give a list as a,b. The settings are yours, and the same in every project.
    """
    from codemoor.setup.settings import change_setting, current_settings, setting_name

    shown = change_setting(key, value) if key and value is not None else current_settings()
    if json:
        click.echo(as_json(shown))
        return
    if not key:
        click.echo(f"Settings: {shown.file}\nNotes:    {shown.memories_dir}")
        click.echo(f"State:    {shown.state_dir}\nCache:    {shown.cache_dir}\n")
    for name in [setting_name(key)] if key else shown.settings:
        written = shown.settings[name]
        click.echo(f"{name} is at its default" if written is None else f"{name} = {as_json(written)}")
    for warning in shown.warnings:
        click.echo(f"Warning: {warning}", err=True)


@click.command()
@click.option("--path", metavar="DIR", help="The project; by default the current folder, or the client's.")
@click.option("--tools", type=click.Choice(list(PROFILES), case_sensitive=False), default="all", help="Which to offer.")
@json_option
@click.option("--bind", metavar="HOST:PORT", help="Serve Streamable HTTP at /mcp, behind a bearer token.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="Another name that HTTP clients use. Repeatable.")
def mcp(path: str | None, tools: str, json: bool, bind: str | None, allow_host: tuple[str, ...]) -> None:
    """Serve an agent over MCP, on standard input and output or over HTTP."""
    if allow_host and bind is None:
        raise click.UsageError("--allow-host is for HTTP. Add --bind HOST:PORT.")
    # Gemini CLI gives a variable that is not set as an empty one, and with that OpenSSL would trust no certificate.
    for name in [name for name, value in os.environ.items() if not value and name.startswith(("SSL_CERT_", "PG"))]:
        del os.environ[name]
    from codemoor.cli.listener import Listener
    from codemoor.mcp.server import ToolHost, start_folder

    with closing(Listener()) as listener:
        host = ToolHost(path or start_folder(), PROFILES[tools], json, listener.offer)
        if bind is None:
            from codemoor.mcp.stdio import serve_stdio

            serve_stdio(host)
        else:
            from codemoor.mcp.http import serve_http

            serve_http(host, bind, allow_host)


@click.command()
@click.argument("client")
def hook(client: str) -> None:
    """Answer an agent's event, given as JSON on standard input. `setup` installs this.

    CLIENT is claude, codex, gemini, cursor or opencode.
    """
    from codemoor.hooks import answer

    answer(client)


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65_535), metavar="N", help="By default 7667, or if that is taken any. 0 is any."
)
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@path_option
def ui(port: int | None, no_open: bool, path: str) -> None:
    """Open a local page to review notes, browse the map and see drift."""
    from codemoor.web.app import serve_page

    serve_page(path, port, opens_browser=not no_open)
