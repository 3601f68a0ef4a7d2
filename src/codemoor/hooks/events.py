"""One shape for the events of every client. An event that does not fit it raises."""

import os
from typing import Any, NamedTuple

from codemoor.hooks.clients import CLIENTS, CURSOR, Client, Moment, native_path


class Event(NamedTuple):
    client: Client
    name: str
    moment: Moment
    conversation: str
    folder: str
    """Where the agent works. Relative paths start here."""
    fields: dict[str, Any]

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    @property
    def may_come_twice(self) -> bool:
        """Cursor runs Claude Code's hooks as well as its own."""
        return self.client is CURSOR

    @property
    def may_continue(self) -> bool:
        """False at a stop that a hook has already put off, or that the user or an error caused."""
        is_repeat = self.fields.get("stop_hook_active") or self.fields.get("loop_count")
        return not is_repeat and self.fields.get("status", "completed") == "completed"


def read_event(client_name: str, fields: dict[str, Any]) -> Event:
    client = CLIENTS[client_name]
    if "cursor_version" in fields:
        client = CURSOR
    name = fields["hook_event_name"]
    conversation = fields.get("conversation_id") or fields["session_id"]
    folder = native_path(fields.get("cwd") or fields["workspace_roots"][0])
    if not os.path.isdir(folder):
        raise NotADirectoryError(folder)
    return Event(client, name, client.moments[name.lower()], str(conversation), os.path.realpath(folder), fields)
