"""The hooks front end: an agent's event on standard input, and context for it, or nothing, on standard output."""

import json
import sys
from contextlib import suppress

from codemoor.hooks.deadline import deadline


def answer(client_name: str) -> None:
    """Whatever goes wrong, the agent's own work goes ahead undisturbed."""
    with suppress(BaseException), deadline():
        from codemoor.hooks.clients import CLIENTS

        if client_name not in CLIENTS:
            problem = f"There is no client {client_name!r}" if client_name else "The client's name is missing"
            print(f"codemoor hook: {problem}. Give one of: {', '.join(CLIENTS)}.", file=sys.stderr, flush=True)
            return
        from codemoor.hooks.events import read_event
        from codemoor.hooks.responding import respond

        event = read_event(client_name, json.loads(sys.stdin.buffer.read()))
        if text := respond(event):
            print(json.dumps(event.client.reply(event.name, event.moment, text)), flush=True)
