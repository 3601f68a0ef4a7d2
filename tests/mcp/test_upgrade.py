import shutil
import time
from pathlib import Path

from support import RawServer

import codemoor


def test_a_server_that_was_upgraded_asks_for_a_restart(repo, tmp_path):
    package = shutil.copytree(Path(codemoor.__file__).parent, tmp_path / "site" / "codemoor")
    with RawServer(repo, {"PYTHONPATH": str(package.parent)}) as server:
        assert server.call("memorize", content="Totals are in cents")["created"]
        (package / "drift" / "check.py").write_text("from codemoor.core.text import what_the_next_release_adds\n")
        failed = server.ask("tools/call", name="drift", arguments={})
        time.sleep(1.1)
        refused = server.ask("tools/call", name="memorize", arguments={"content": "Deploys are on Monday"})
    for reply in (failed, refused):
        assert reply["isError"] and "Restart the server" in reply["content"][0]["text"]
    assert len(repo.json("recent")["memories"]) == 1
