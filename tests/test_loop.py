"""The main job, end to end, over MCP with the real model."""

import pytest
from support import agent_in, ids

LEGACY = "src/payments/legacy.rs"
NOTE = "legacy_settle is called by the nightly cron; keep it"


def flips(report):
    return {name: report[name] for name in ("staled", "revived", "moved", "changed") if report[name]}


@pytest.mark.anyio
async def test_search_memorize_remember_verify(payments, model):
    async with agent_in(payments, "--path", ".", "--json") as agent:
        listed = await agent.json("view_signatures", files="src/payments/**/*.rs")
        names = [symbol["symbol"] for file in listed["files"] for symbol in file["symbols"]]
        assert [name for name in names if "::legacy_" in name] == [
            f"{LEGACY}::legacy_{name}" for name in ("charge", "refund", "settle")
        ]
        found = await agent.json("semantic_search", query="webhook retry idempotency")
        assert found["hits"][0]["symbol"] == "src/payments/webhooks/delivery.rs::dedupe_key"

        first = (await agent.json("memorize", content=NOTE, related_files=[LEGACY]))["memory"]
        assert [anchor["symbol"] for anchor in first["anchors"]] == [f"{LEGACY}::legacy_settle"]
        link = {"target_id": first["id"], "relationship_type": "depends_on"}
        second = (await agent.json("memorize", content="Finance reads the totals at 06:00 UTC", related_to=[link]))[
            "memory"
        ]

    async with agent_in(payments, "--path=.", "--json", mode="legacy") as agent:

        async def recall():
            return await agent.json("remember", query=["can I delete the legacy settlement code?", "nightly cron"])

        recalled = await recall()
        assert (ids(recalled["memories"]), ids(recalled["neighbors"])) == ([first["id"]], [second["id"]])
        assert recalled["memories"][0]["status"] == "active"

        source = payments.read(LEGACY)
        payments.write(LEGACY, source[: source.index("pub fn legacy_settle")])
        assert (await recall())["memories"][0]["status"] == "stale"
        assert flips(await agent.json("verify")) == {"staled": 1}
        assert flips(await agent.json("verify")) == {}

        payments.write(LEGACY, source)
        assert flips(await agent.json("verify")) == {"revived": 1}

        payments.replace(LEGACY, "ledger.entries.clear();", "ledger.entries.truncate(1);")
        assert (await recall())["memories"][0]["status"] == "changed"
        assert flips(await agent.json("verify")) == {"changed": 1}

        newer = await agent.json(
            "memorize", content="The opening entry now survives settlement", supersedes=first["id"]
        )
        current, old = (await recall())["memories"][:2]
        assert (current["id"], old["id"]) == (newer["memory"]["id"], first["id"])
        assert (old["state"], old["content"]) == ("superseded", NOTE)
        assert (await agent.json("verify"))["memories"] == []

    assert payments.git("status", "--porcelain", "--ignored") == f"M {LEGACY}"


@pytest.mark.anyio
async def test_the_text_replies_tell_the_agent_what_to_do(payments):
    async with agent_in(payments) as agent:
        saved = await agent.text("memorize", content=NOTE, source="user_confirmed")
        note = saved.split()[1]
        assert saved == f"Saved {note} [CONFIRMED] [active]\n  bound to {LEGACY}::legacy_settle lines 11-15"
        payments.replace(LEGACY, "    total\n", "    total + 1\n")
        recalled = await agent.text("remember", query="cron")
        assert f"{note} [CONFIRMED] [CHANGED]" in recalled
        assert f"\n> {NOTE}\n" in recalled
        assert f'verify(memory_ids=["{note}"], confirm=true)' in recalled
        assert "Keywords only" in recalled
        assert "1 memory: 1 changed." in await agent.text("verify")


def test_the_command_line_runs_the_same_loop(payments):
    note = payments.json("memorize", NOTE, "--related-files", LEGACY, "--tags", "cron,legacy")["memory"]
    assert (note["tags"], note["author"], note["session"]) == (["cron", "legacy"], "Test Author", "main")
    assert payments.json("remember", "nightly cron")["memories"] == [note]
    assert payments.json("show", note["id"]) == note
    (payments.root / LEGACY).unlink()
    assert "1 stale." in payments.text("sync")
    assert payments.json("recent")["memories"][0]["status"] == "stale"
    assert payments.json("forget", note["id"], "--confirm")["deleted"] == [note["id"]]
    assert payments.json("recent")["memories"] == []
