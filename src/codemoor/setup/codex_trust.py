"""Which hooks Codex will run. It records in config.toml a hash for each position in hooks.json that the user trusts."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from codemoor.setup.documents import Keys, value_at

Trust = Literal["trusted", "new", "changed", "disabled"]
_DEFAULT_SECONDS = 600
_EVENTS_WITHOUT_MATCHER = ("UserPromptSubmit", "Stop")


def trust_of(keys: Keys, hooks: Any, hooks_file: Path, config: Any) -> Trust:
    """`keys` lead to one hook in `hooks`, which is what the file holds."""
    _, event, group, _, index = keys
    label = re.sub(r"\B(?=[A-Z])", "_", str(event)).lower()
    record = _record(config, hooks_file, f":{label}:{group}:{index}")
    if record.get("enabled") is False:
        return "disabled"
    if "trusted_hash" not in record:
        return "new"
    matcher = None if event in _EVENTS_WITHOUT_MATCHER else value_at(hooks, (*keys[:3], "matcher"))
    return "trusted" if record["trusted_hash"] == _hash(label, matcher, value_at(hooks, keys)) else "changed"


def _record(config: Any, hooks_file: Path, position: str) -> dict[str, Any]:
    records = value_at(config, ("hooks", "state"))
    for key, record in records.items() if isinstance(records, dict) else ():
        is_this_file = os.path.realpath(key.removesuffix(position)) == os.path.realpath(hooks_file)
        if key.endswith(position) and is_this_file and isinstance(record, dict):
            return record
    return {}


def _hash(label: str, matcher: str | None, hook: dict[str, Any]) -> str:
    hashed = ("type", "command", "timeout", "async", "statusMessage", "additionalContextLimit")
    handler = {"timeout": _DEFAULT_SECONDS, "async": False} | {key: hook[key] for key in hashed if key in hook}
    identity = {"event_name": label, "hooks": [handler], **({} if matcher is None else {"matcher": matcher})}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
