"""The command that serves an agent."""

import click

from codemoor.cli.building import json_option, path_option
from codemoor.mcp.profiles import PROFILES


@click.command()
@path_option
@click.option("--tools", type=click.Choice(list(PROFILES), case_sensitive=False), default="all", help="Which to offer.")
@json_option
def mcp(path: str, tools: str, json: bool) -> None:
    """Serve an agent over MCP, on standard input and output."""
    from codemoor.mcp.server import ToolHost, serve_stdio

    serve_stdio(ToolHost(path, PROFILES[tools], json))
