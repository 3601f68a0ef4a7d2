"""Turns the events that a client sent into the fixture that tests/hooks/test_real_clients.py replays."""

import json
import sys
from pathlib import Path

from clients import script
from clients.drivers import Driver

_FIXTURES = Path(__file__).parents[2] / "tests/fixtures/clients"


def write_fixture(driver: Driver, folder: Path) -> None:
    """The first line has the project. Each other has an event, and the files that had changed by then."""
    lines = [{"version": driver.version, "files": script.FILES, "notes": script.NOTES}]
    files = dict(script.FILES)
    for line in (folder / "events.jsonl").read_text().splitlines():
        record = json.loads(line.replace(str(folder), "{scratch}").replace(sys.executable, "python"))
        changed = {path: text for path, text in record.pop("files").items() if files[path] != text}
        files |= changed
        lines.append({name: value for name, value in (record | {"files": changed}).items() if value})
    (_FIXTURES / f"{driver.name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
