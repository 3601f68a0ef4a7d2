"""The boxes that a project subscribes to, one file each. docs/knowledge.md states the format."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.config import Config
from codemoor.notices import Notices
from codemoor.repo.identity import Identity
from codemoor.storage.files import delete_durably, write_durably

BOX_ID = re.compile(r"\w[\w.-]{0,79}")
_FORMAT = 1


class Subscription(NamedTuple):
    id: str
    kind: str
    """`git` or `folder`."""
    origin: str


class Subscriptions:
    def __init__(self, identity: Identity, config: Config, notices: Notices) -> None:
        self.lock = config.state_dir / "locks" / "boxes"
        self._identity = identity
        self._folder = config.state_dir / "boxes"
        self._notices = notices

    def all(self) -> dict[str, Subscription]:
        return dict(sorted({one.id: one for one in self._by_file().values()}.items()))

    def add(self, subscription: Subscription) -> None:
        identity = self._identity
        project = {"remote": identity.remote, "path": identity.path, "clone": identity.birth}
        record = {"format": _FORMAT, **subscription._asdict(), "project": project}
        name = f"{subscription.id[:40]}-{os.urandom(4).hex()}.json"
        write_durably(self._folder / name, json.dumps(record, indent=2) + "\n")

    def remove(self, box_id: str) -> None:
        for file, subscription in self._by_file().items():
            if subscription.id == box_id:
                delete_durably(file)

    def _by_file(self) -> dict[Path, Subscription]:
        self._identity.refresh()
        found = {}
        for file in sorted(self._folder.glob("[!.]*.json")):
            try:
                record = json.loads(file.read_bytes())
                if record["format"] != _FORMAT:
                    self._notices.warn(f"Skipped {file}: a later Codemoor wrote it. Upgrade to use that box.")
                elif self._is_ours(record["project"]):
                    found[file] = _subscription(record)
            except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                self._notices.warn(f"Skipped {file}: it is no readable subscription. Delete it and add the box again.")
        return found

    def _is_ours(self, project: dict[str, Any]) -> bool:
        identity, remote, birth = self._identity, project.get("remote"), project.get("clone")
        if remote and remote == identity.remote:
            return True
        is_here = project["path"] == identity.path
        if not birth:
            return is_here and not (remote and identity.remote)
        # Release 0.1 recorded nothing that tells a moved clone from a copy.
        return identity.was_born(birth, in_place=is_here or (birth.isdigit() and not os.path.exists(project["path"])))


def _subscription(record: dict[str, Any]) -> Subscription:
    box_id, kind, origin = (record[field] for field in Subscription._fields)
    is_located = kind == "git" or (kind == "folder" and os.path.isabs(origin))
    if not (BOX_ID.fullmatch(box_id) and is_located and origin.isprintable()):
        raise ValueError(record)
    return Subscription(box_id, kind, origin)
