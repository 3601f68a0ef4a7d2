"""Starts a registered server as a client would, and asks for its tools."""

import os
import tempfile
from collections.abc import Mapping

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from codemoor.text import shorten

_SECONDS = 30


class NoAnswer(Exception):
    """The message says what the server did instead."""


def offered_tools(command: list[str], variables: Mapping[str, str], folder: str) -> list[str]:
    inherited = {name: value for name, value in os.environ.items() if name != "CODEMOOR_HOME"}
    server = StdioServerParameters(command=command[0], args=command[1:], env={**inherited, **variables}, cwd=folder)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:

        async def ask() -> list[str]:
            with anyio.fail_after(_SECONDS):
                async with Client(stdio_client(server, errlog=log)) as client:
                    return [tool.name for tool in (await client.list_tools()).tools]

        try:
            return anyio.run(ask)
        except Exception as error:  # The SDK raises many kinds, some of them in groups.
            log.seek(0)
            silence = f"no answer in {_SECONDS} s" if isinstance(error, TimeoutError) else "it ended without an answer"
            raise NoAnswer(shorten(log.read().strip().rpartition("\n")[2], 200) or silence) from error
