"""Which of the user's workspaces have joined a team, and what they have forgotten since their last sync."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from codemoor.config import Config
from codemoor.memory.backup.contents import TEAM_FOLDER
from codemoor.memory.recognition import Workspace
from codemoor.memory.workspaces import team_folder
from codemoor.storage.files import write_durably
from codemoor.team.state_files import read_state, write_state


class Membership(NamedTuple):
    folder: Path
    """Holds the ledger. The membership's own file is beside it."""
    database: str
    """Without a password. Empty leaves everything to libpq's variables."""
    workspace: str
    """The name in the database."""
    joined: bool = True
    """Leaving is recorded, so that restoring an older export does not join again."""

    @property
    def ledger_file(self) -> Path:
        return self.folder / "ledger.json"

    @property
    def lock(self) -> Path:
        return self.folder.parent.with_name("locks") / f"team-{self.folder.name}"

    def forgotten(self) -> set[str]:
        return {file.stem for file in (self.folder / "forgotten").glob("[!.]*.id")}

    def forgetting_file(self, note_id: str) -> Path:
        """It is empty, and records a `forget` until the next sync."""
        return self.folder / "forgotten" / f"{note_id}.id"

    def save(self) -> None:
        file = self.folder.with_suffix(".json")
        write_state(file, database=self.database, workspace=self.workspace, joined=self.joined)


def read_membership(folder: Path) -> Membership | None:
    state = read_state(folder.with_suffix(".json"))
    database, workspace = state.get("database"), state.get("workspace")
    if isinstance(database, str) and isinstance(workspace, str):
        return Membership(folder, database, workspace, state.get("joined") is True)
    return None


def membership_of(workspaces: Iterable[Workspace], config: Config) -> Membership | None:
    return next(iter(_joined(team_folder(workspace, config) for workspace in workspaces)), None)


def joined_databases(config: Config) -> list[str]:
    """The connection string of each database that any of the user's workspaces has joined. It never connects."""
    return list(dict.fromkeys(membership.database for membership in _all_joined(config)))


def record_forgetting(note_ids: list[str], config: Config) -> None:
    """In every membership: each one's next sync knows which of these notes were its own."""
    for membership in _all_joined(config):
        for note_id in note_ids:
            write_durably(membership.forgetting_file(note_id), "")


def _all_joined(config: Config) -> list[Membership]:
    return _joined(file.with_suffix("") for file in sorted((config.state_dir / TEAM_FOLDER).glob("[!.]*.json")))


def _joined(folders: Iterable[Path]) -> list[Membership]:
    return [membership for membership in map(read_membership, folders) if membership and membership.joined]
