"""The team operation, and its arguments. The command line offers each action as a command of its own."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core import inputs
from codemoor.core.errors import InputError
from codemoor.core.parameters import Choice, Flag, Parameter, Request, Texts

_ACTIONS = ("init", "add-member", "remove-member", "join", "leave", "sync", "status")


class TeamRequest(Request):
    """Share this project's memories through your team's PostgreSQL."""

    action: Annotated[str, Choice("What to do.", choices=_ACTIONS)] = "status"
    name: Annotated[str | None, Parameter("The member's role, or the workspace to join.")] = None
    _: KW_ONLY
    database: Annotated[
        str | None,
        Parameter("A libpq connection string or URL. By default the one you joined with, else the PG* variables."),
    ] = None
    workspaces: Annotated[Sequence[str], Texts("Those that the member gains or loses.")] = ()
    read_only: Annotated[bool, Flag("The member receives memories, and uploads none.")] = False
    confirm: Annotated[bool, Flag("Join without asking.")] = False

    def __post_init__(self) -> None:
        names_workspaces = bool(self.workspaces)
        super().__post_init__()
        # No workspace means this project or all of them, which an unset shell variable must not choose.
        if names_workspaces and not self.workspaces:
            raise InputError("The workspace's name is empty. Give one, or leave it out.")
        if self.action in ("add-member", "remove-member") and not self.name:
            raise InputError(f"{self.action} needs the member's database role. Give its name.")
        if self.action == "join":
            self.name = inputs.text("workspace", self.name or "")
