"""Uses every front end as a newcomer would, with the default settings, and checks each answer.

Run as a script in an empty folder, it prints the commands that it used, most of which then share its process.
"""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from hook_events import Conversation
from support import COMMAND, Folder, RawServer, ids

LEGACY = "src/payments/legacy.rs"
NOTE = "legacy_settle is called by the nightly cron; keep it"
RULES = "# Rules\n\n- Never call `dedupe_key` with an empty account, because two events would collide.\n"


class Tour(Folder):
    def __init__(self, root):
        super().__init__(root)
        self.used = set()

    def run(self, *arguments, **options):
        self.used.add(arguments[0])
        return super().run(*arguments, env=os.environ | {"CODEMOOR_HOOK_SECONDS": "100"}, **options)

    def take(self):
        self.init("git@example.com:acme/payments.git").copy_fixture("payments")
        self.write("CLAUDE.md", RULES)
        self.write("tools/report.py", "import requests\n")
        self.write("requirements.txt", "click\n")
        self.commit()
        note = self._loop()
        self._map()
        self._tools(note)
        self._hooks()
        self._page(note)
        self._documents()
        self._tending(note)
        self._clients()

    def _loop(self):
        assert self.json("index")["warnings"] == []
        found = self.json("search", "webhook retry idempotency", "--max-results", "1")
        assert found["hits"][0]["symbol"] == "src/payments/webhooks/delivery.rs::dedupe_key", found
        note = self.json("memorize", NOTE)["memory"]["id"]
        kept, _, body = self.read(LEGACY).partition("pub fn legacy_settle")
        self.write(LEGACY, kept)
        self.write("src/payments/cron.rs", "pub fn close_day" + body.replace("clear()", "truncate(1)"))
        self.commit("Keep the opening entry")
        recalled = self.text("remember", "nightly cron")
        assert f"changed: {LEGACY}::legacy_settle -> src/payments/cron.rs::close_day" in recalled, recalled
        return note

    def _map(self):
        assert "close_day" in self.text("signatures", "src")
        assert "truncate" in self.text("grep", "$A.truncate($B)", "--language", "rust")
        assert "src/payments" in self.text("graph", "overview")
        assert [alert["name"] for alert in self.json("drift")["alerts"]] == ["requests"]
        assert "since" in self.text("review")
        assert "payments" in self.text("status")

    def _tools(self, note):
        calls = {
            "semantic_search": ({"query": "settle the ledger"}, "close_day"),
            "structural_search": ({"symbol": "close_day"}, "cron.rs"),
            "view_signatures": ({"files": "src"}, "dedupe_key"),
            "graphrag": ({"operation": "search", "query": "close_day"}, "cron.rs"),
            "drift": ({}, "requests"),
            "review": ({"since": "HEAD"}, "left_behind"),
            "memorize": ({"content": "Finance reads the totals at six", "related_to": f"{note}:extends"}, note),
            "remember": ({"query": "may the settlement code go?"}, note),
            "verify": ({}, note),
            "forget": ({"memory_id": note}, note),
            "knowledge": ({"command": "search", "query": "empty account", "source": "CLAUDE.md"}, "collide"),
        }
        with RawServer(self) as server:
            assert {tool["name"] for tool in server.ask("tools/list")["tools"]} == set(calls)
            for tool, (arguments, expected) in calls.items():
                reply = json.dumps(server.call(tool, **arguments))
                assert expected in reply, (tool, reply)
        self.used.add("mcp")

    def _hooks(self):
        talk = Conversation(self)
        assert "nightly cron" in talk.start()
        talk.prompt("Is the nightly cron still called?")
        talk.read("src/payments/cron.rs")
        assert "nightly cron" in talk.edit("src/payments/cron.rs", "truncate(1)", "truncate(2)")
        talk.stop()

    def _page(self, note):
        command = [*COMMAND, "ui", "--port", "0", "--no-open"]
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        with subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()

                def get(path):
                    return browser.open(urljoin(address, path), timeout=120).read().decode()

                pages = [get(path) for path in ("", "/memories", f"/memories/{note}", "/map", "/drift")]
                assert "nightly cron" in pages[0] and "requests" in pages[-1]
                files = set(re.findall(r'"(/static/[^"]+)"', "".join(pages)))
                assert files and all(map(get, files))
            finally:
                server.terminate()
        self.used.add("ui")

    def _documents(self):
        (proposal,) = ids(self.json("ingest", "CLAUDE.md")["proposals"])
        assert ids(self.json("proposals", "accept", proposal)["accepted"]) == [proposal]
        handbook = Folder(self.root.with_name("handbook"))
        handbook.write("refunds.md", "# Refunds\n\nA refund needs two approvals.\n")
        self.text("box", "add", str(handbook.root))
        assert "two approvals" in self.text("knowledge", "search", "who approves a refund")

    def _tending(self, note):
        assert self.json("sync")["checked"] == 3
        assert self.json("verify", note, "--confirm")["confirmed"] == [note]
        self.text("edit", note, "--tags", "cron")
        assert self.json("show", note)["tags"] == ["cron"]
        assert self.json("share", note)["written"] == [note]
        assert self.json("team", "status")["joined"] is False
        export = str(self.root.with_name("notes.jsonl"))
        self.text("export", export)
        assert self.json("forget", note, "--confirm")["deleted"] == [note]
        self.text("restore", export)
        assert note in ids(self.json("recent")["memories"])
        assert self.json("purge")["deleted"] == 0

    def _clients(self):
        """Writes to the home folder."""
        self.text("config", "hook_budget", "9000")
        self.text("setup", "--client", "cursor", "--yes")
        assert "cursor server: Answered the handshake" in self.text("doctor")


class _InOneProcess(Tour):
    def text(self, *arguments):
        from codemoor.cli.commands import run

        self.used.add(arguments[0])
        with redirect_stdout(io.StringIO()) as output:
            assert run(list(arguments)) == 0, output.getvalue()
        return output.getvalue()


if __name__ == "__main__":
    tour = _InOneProcess(Path.cwd())
    tour.take()
    json.dump(sorted(tour.used), sys.stdout)
