"""The commands that serve: an agent, or a person."""

import click

from codemoor.cli.building import json_option, path_option
from codemoor.mcp.profiles import PROFILES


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
    from codemoor.mcp.server import ToolHost, serve_stdio
    from codemoor.mcp.start_folder import start_folder

    host = ToolHost(path or start_folder(), PROFILES[tools], json)
    if bind is None:
        serve_stdio(host)
    else:
        from codemoor.mcp.http_server import serve_http

        serve_http(host, bind, allow_host)


@click.command()
@click.argument("client")
def hook(client: str) -> None:
    """Answer an agent's event, given as JSON on standard input. `setup` installs this.

    CLIENT is claude, codex, gemini or cursor.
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
    from codemoor.web.server import serve_page

    serve_page(path, port, opens_browser=not no_open)
