"""Citing the lines that a note rests on, confirming it, and binding it anew."""

import pytest
from support import agent_in, ids, note_file, stored_bytes

import codemoor

CLIENT = """
    import time


    def fetch(url, session):
        # Slow mirrors need all of it.
        timeout = 30
        reply = session.get(
            url,
            timeout=timeout,
            headers={"Accept": "application/json"},
        )
        log.info("fetched")
        return reply


    def upload(url, session):
        timeout = 300
        log.info("fetched")
        return session.put(url, timeout=timeout)
"""
NOTE = "Downloads give up after half a minute."


@pytest.fixture
def client(repo):
    repo.write("net/client.py", CLIENT)
    repo.write(".nvmrc", "22.11\n")
    return repo.commit()


def places(memory):
    return [(state.path, state.start_line, state.end_line) for state in memory.evidence]


def cited(project, content=NOTE, **citation):
    return project.memorize(content, evidence=[{"path": "net/client.py", **citation}])


def status(project, memory):
    return project.verify([memory.id]).memories[0].status


@pytest.mark.anyio
async def test_an_agent_cites_is_alarmed_and_settles_over_mcp(client):
    async with agent_in(client, "--json") as agent:
        evidence = [{"path": "net/client.py", "quote": "timeout = 30"}]
        timeout = (await agent.json("memorize", content=NOTE, evidence=evidence))["memory"]
        evidence = [{"path": ".nvmrc", "lines": 1}]
        node = (await agent.json("memorize", content="The build needs an even Node.", evidence=evidence))["memory"]
        assert timeout["checked_by"] == node["checked_by"] == "cited"
        client.replace("net/client.py", "return reply", "return reply.json()")
        assert (await agent.json("verify"))["memories"] == []

        client.replace("net/client.py", "timeout = 30\n", "timeout = 31\n")
        client.write(".nvmrc", "24.1\n")
        for changed in (2, 0):
            report = await agent.json("verify")
            assert (report["changed"], report["totals"]["changed"]) == (changed, 2)
        assert (await agent.json("verify", memory_ids=ids([timeout, node]), confirm=True))["totals"]["active"] == 2

        client.write(".nvmrc", "25.0\n")
        client.replace("net/client.py", "timeout = 31\n", "timeout = 90\n")
        assert set(ids((await agent.json("verify"))["memories"])) == set(ids([timeout, node]))
        await agent.json("memorize", content="The set-up has changed.", supersedes=ids([timeout, node]))
        assert (await agent.json("verify"))["memories"] == []


def test_a_quote_is_found_as_agents_copy_it(client, project):
    client.write("net/dos.py", b"\xef\xbb\xbf" + client.read("net/client.py").replace("\n", "\r\n").encode())
    for number, (citation, lines) in enumerate(
        [
            ({"quote": "timeout = 30"}, [(6, 6)]),
            ({"quote": "\ttimeout=30\r\n"}, [(6, 6)]),
            ({"quote": "     6→    timeout = 30\n     7→    reply = session.get("}, [(6, 7)]),
            ({"quote": "6:    timeout = 30"}, [(6, 6)]),
            ({"quote": "```python\ntimeout = 30\n```"}, [(6, 6)]),
            ({"quote": "session.get(url, timeout=timeout, headers={'Accept': 'application/json'})"}, [(7, 11)]),
            ({"quote": "timeout = 30\n...\nreturn reply"}, [(6, 6), (13, 13)]),
            ({"quote": 'headers={"Accept": "applic'}, [(10, 10)]),
            ({"quote": "mirrors need all"}, [(5, 5)]),
            ({"quote": 'log.info("fetched")', "lines": "17-18"}, [(18, 18)]),
            ({"quote": 'log.info("fetched")', "path": "net/client.py::upload"}, [(18, 18)]),
            ({"quote": "import time", "path": "net/dos.py"}, [(1, 1)]),
            ({"lines": 6, "path": str(client.root / "net/client.py")}, [(6, 6)]),
            ({"lines": "L6-L7", "path": "net\\client.py"}, [(6, 7)]),
            ({"lines": [6, 7], "path": "./net/client.py"}, [(6, 7)]),
            ({"path": "net/client.py:13-15"}, [(13, 13)]),
        ]
    ):
        saved = cited(project, f"Claim {number}.", **citation)
        assert ([place[1:] for place in places(saved.memory)], saved.warnings) == (lines, []), citation
        assert saved.memory.checked_by == "cited"


def test_a_citation_that_leads_nowhere_keeps_the_note_and_says_what_to_do(client, project):
    client.write(".env", "TOKEN=abc\n")
    client.write(".gitignore", "build/\n")
    client.write("build/out.js", "let a = 1\n")
    for number, (citation, advice) in enumerate(
        [
            ({"quote": 'log.info("fetched")'}, "has it at lines 12, 18."),
            ({"quote": "timeout = 3"}, "not found in net/client.py. Line 6 is most like it."),
            ({"lines": "90-95"}, "has 19 lines"),
            ({"lines": "0"}, "no line 0"),
            ({"lines": "the top"}, "Write 12 or 12-15"),
            ({"lines": "2-3"}, "is blank"),
            ({}, "Give a quote"),
            ({"path": "", "quote": "timeout"}, "has no path"),
            ({"path": "net/gone.py", "lines": "1"}, "no single file"),
            ({"path": "net", "lines": "1"}, "is a folder"),
            ({"path": ".env", "quote": "TOKEN"}, "never read"),
            ({"path": "build/out.js", "lines": "1"}, "never read"),
            ({"path": "../elsewhere.py", "lines": "1"}, "outside"),
        ]
    ):
        saved = cited(project, f"Claim {number}.", **citation)
        assert advice in saved.warnings[0] and saved.memory.id in saved.warnings[1], citation
        assert project.show(saved.memory.id).checked_by != "cited"


def test_evidence_is_never_stored_as_text(client, project):
    client.write("notes.txt", "The marmalade ships on Tuesdays.\n")
    client.commit()
    memory = cited(project, path="notes.txt", quote="The marmalade ships on Tuesdays").memory
    cited(project, "Another claim.", path="notes.txt", quote="The gooseberry ships")
    assert memory.checked_by == "cited" and "evidence:" in note_file(memory.id).read_text()
    assert b"marmalade" not in stored_bytes() and b"gooseberry" not in stored_bytes()


def test_verify_binds_one_note_anew(client, project):
    memory = cited(project, quote="timeout = 30").memory
    client.write("net/client.py", "def fetch_all(pool):\n    return pool.drain()\n")
    client.write("settings.ini", "[net]\nretries = 2\nseconds = 30\n")
    assert status(project, memory) == "stale"
    assert "with that as evidence" in project.verify([memory.id], confirm=True).warnings[0]
    with pytest.raises(codemoor.InputError, match="just its id"):
        project.verify([memory.id], evidence=["settings.ini:3"])
    with pytest.raises(codemoor.InputError, match=r"Nothing was changed.*has 3 lines"):
        project.verify([memory.id], confirm=True, evidence=["settings.ini:9"])

    (bound,) = project.verify([memory.id], confirm=True, evidence=["settings.ini:3"]).memories
    assert (bound.status, bound.checked_by, places(bound)) == ("active", "cited", [("settings.ini", 3, 3)])
    client.replace("settings.ini", "retries = 2", "retries = 5")
    assert status(project, memory) == "active"
    client.replace("settings.ini", "= 30", "= 60")
    assert status(project, memory) == "changed"

    (bound,) = project.verify([memory.id], confirm=True, anchors=["fetch_all"]).memories
    assert (bound.status, bound.checked_by) == ("active", "anchor")
    assert [state.ref for state in bound.anchors] == ["net/client.py::fetch_all"]


def test_an_edit_infers_anew_and_keeps_citations_and_a_repeat_adds_them(client, project):
    memory = project.memorize("`fetch` sends Accept application/json headers.").memory
    assert memory.checked_by == "inferred" and places(memory)[0][1] <= 10 <= places(memory)[0][2]
    edited = project.edit(memory.id, content="`fetch` has a timeout of 30.").memory
    assert edited.checked_by == "inferred" and places(edited)[0][1] <= 6 <= places(edited)[0][2]

    repeat = cited(project, "`fetch` has a timeout of 30.", lines="9")
    assert (repeat.created, repeat.memory.checked_by, places(repeat.memory)) == (
        False,
        "cited",
        [("net/client.py", 9, 9)],
    )
    edited = project.edit(memory.id, content="`fetch` logs what it fetched.").memory
    assert (edited.checked_by, places(edited)) == ("cited", [("net/client.py", 9, 9)])
    assert project.edit(memory.id, evidence=[]).memory.checked_by == "inferred"


def test_the_command_line_cites_and_checks(client):
    memory = client.json("memorize", NOTE, "--evidence", "net/client.py:6-7", "--evidence", ".nvmrc:1")["memory"]
    assert [state["ref"] for state in memory["evidence"]] == ["net/client.py:6-7", ".nvmrc:1"]
    client.git("switch", "-c", "work")
    client.replace("net/client.py", "return reply", "return reply.json()")
    assert client.run("verify", "--check", "--since", "main").returncode == 0
    client.write(".nvmrc", "24\n")
    assert client.run("verify", "--check", "--since", "main").returncode == 1
    client.text("edit", memory["id"], "--evidence", "net/client.py:6")
    assert client.run("verify", "--check").returncode == 0
