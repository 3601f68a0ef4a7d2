"""The command that serves an agent."""

import click

from codemoor.cli.building import json_option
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
