from typing import NamedTuple

from codemoor.inputs import Strings
from codemoor.team.results import Team
from codemoor.workflows.parts import Parts


class TeamRequest(NamedTuple):
    action: str
    name: str | None
    database: str | None
    workspaces: Strings
    read_only: bool
    confirm: bool


def run_team(parts: Parts, request: TeamRequest) -> Team:
    raise NotImplementedError
