"""Replies about notes say each thing once, and leave out what does not help."""

import pytest
from support import agent_in

pytestmark = pytest.mark.anyio

LIMITS = """
    def upload_limit():
        return 10


    def download_limit():
        return 20
"""


async def test_tags_titles_authors_and_paths_are_not_repeated(repo):
    repo.write("limits.py", LIMITS)
    repo.commit()
    async with agent_in(repo) as agent:
        saved = await agent.text(
            "memorize",
            content="The proxy limits uploads to 10 files and downloads to 20.",
            title="Upload limit of the proxy",
            evidence=["limits.py:6", "limits.py:2"],
        )
        await agent.text("memorize", content="The proxy drops idle sockets.", title="Never keep-alive", tags="network")
        reply = await agent.text("remember", query="proxy")
    assert reply.startswith("2 memories by Test Author. ") and reply.count("Test Author") == 1
    assert "Upload limit of" not in reply and "> Never keep-alive\n> The proxy drops" in reply
    assert reply.count("#") == 1 and "#network" in reply and "insight" not in reply
    assert "  bound to limits.py::download_limit lines 5-6, ::upload_limit lines 1-2; rests on lines 2, 6\n" in reply
    whole = repo.text("show", saved.split()[1])
    assert "insight" in whole and "#upload_limit" in whole


async def test_linked_notes_and_a_named_session_stay_and_other_neighbours_in_time_go(repo):
    async with agent_in(repo) as agent:
        linked = (await agent.text("memorize", content="Alpha")).split()[1]
        for text in ("Bravo", "Charlie", "Delta"):
            await agent.text("memorize", content=text, related_to=[linked] * (text == "Charlie"))
        for text in ("Echo", "Foxtrot"):
            await agent.text("memorize", content=text, session="the outage")
        reply = await agent.text("remember", query="charlie")
        assert "> Alpha  (" in reply and "Bravo" not in reply and "Delta" not in reply
        assert "Neighbours" not in await agent.text("remember", query="delta")
        assert "> Foxtrot  (saved just after" in await agent.text("remember", query="echo")
    assert len(repo.json("remember", "charlie")["neighbors"]) == 3


async def test_a_commit_that_flags_several_notes_is_described_once(repo):
    repo.write("limits.py", LIMITS)
    repo.commit()
    async with agent_in(repo) as agent:
        await agent.text("memorize", content="upload_limit is 10", evidence="limits.py:2")
        await agent.text("memorize", content="download_limit is 20", evidence="limits.py:6")
        repo.replace("limits.py", "0", "5")
        repo.commit("Raise the limits")
        for reply in (await agent.text("verify"), await agent.text("remember")):
            assert (reply.count("commit "), reply.count("Raise the limits"), reply.count("Still true")) == (2, 1, 1)


async def test_a_source_that_the_summary_quotes_whole_is_not_quoted_again(repo):
    async with agent_in(repo, "--tools", "notes") as agent:
        await agent.text("save_note", text="Invoices go out on Fridays.")
        await agent.text("save_note", text="Invoices are in cents. Floats lost a penny once.")
        reply = await agent.text("search_notes", query="invoices")
    assert reply.count("Fridays") == 1 and "Floats lost a penny" in reply
