"""Citing the lines that a note rests on, confirming it, and binding it anew."""

import re
import shutil

import pytest
from support import Folder, agent_in, home, ids, note_file, stored_bytes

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
            ({"lines": "19-20"}, [(19, 19)]),
            ({"line": 6}, [(6, 6)]),
            ({"start_line": 6, "end_line": 7}, [(6, 7)]),
            ({"quote": "def fetch(url, session): # Slow mirrors"}, [(4, 5)]),
            ({"path": "net/client.py:13-15"}, [(13, 13)]),
        ]
    ):
        saved = cited(project, f"Claim {number}.", **citation)
        assert ([place[1:] for place in places(saved.memory)], saved.warnings) == (lines, []), citation
        assert saved.memory.checked_by == "cited"


def test_a_citation_that_leads_nowhere_keeps_the_note_and_says_what_to_do(client, project):
    client.write(".env", "TOKEN=abc\n")
    client.write("web/client.py", "count += 1\n" * 300)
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
            ({"path": "net/gone.py", "lines": "1"}, "There is no file net/gone.py"),
            ({"path": "client.py", "lines": "1"}, "can mean net/client.py, web/client.py"),
            ({"lines": {"start": 1}}, "Write 12 or 12-15"),
            ({"path": "web/client.py", "lines": "1-201"}, "more than 200 lines"),
            ({"lines": ",".join(["1"] * 21)}, "at most 20 places"),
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
    client.write("jam.py", "FLAVOUR = 'quince'\n\n\ndef boil(\n    pot='copper',\n):\n    return pot\n")
    client.commit()
    memory = cited(project, path="notes.txt", quote="The marmalade ships on Tuesdays").memory
    cited(project, "Another claim.", path="notes.txt", quote="The gooseberry ships")
    assert memory.checked_by == "cited" and "evidence:" in note_file(memory.id).read_text()
    assert b"marmalade" not in stored_bytes() and b"gooseberry" not in stored_bytes()

    # Nor as the signature of the symbol around it.
    memory = project.memorize("`boil` uses `FLAVOUR`.", evidence=["jam.py:1", "jam.py:5"]).memory
    client.replace("jam.py", "quince", "damson")
    assert status(project, memory) == "changed"
    assert project.verify([memory.id], confirm=True).memories[0].status == "active"
    assert not re.search("quince|damson|copper", note_file(memory.id).read_text())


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
    edited = project.edit(memory.id, content="`fetch` logs at the info level.").memory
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
    # An alarm from before the branch is not the branch's, even in a file that it edits.
    client.commit().git("switch", "-c", "later")
    client.write(".nvmrc", "24\n\n# For nvm.\n")
    assert client.run("verify", "--check", "--since", "work").returncode == 0
    client.text("edit", memory["id"], "--evidence", "net/client.py:6")
    assert client.run("verify", "--check").returncode == 0


def test_a_confirmed_rule_stays_in_force_and_a_confirmed_fact_is_flagged(client, project):
    evidence = ["net/client.py:6"]
    rule, fact = (
        project.memorize(text, source="user_confirmed", evidence=evidence).memory
        for text in ("Never raise the timeout above 30 seconds.", NOTE)
    )
    client.replace("net/client.py", "timeout = 30\n", "timeout = 60\n")
    assert [(one.id, one.status) for one in project.verify().memories] == [(fact.id, "changed"), (rule.id, "active")]
    project.verify([fact.id], confirm=True)
    checked = client.run("verify", "--check")
    assert checked.returncode == 0 and rule.id in checked.stdout and "timeout = 60" in checked.stdout
    project.verify([rule.id], confirm=True)
    assert project.verify().memories == []


def test_confirming_where_the_lines_are_gone_infers_others(client, project):
    memory = cited(project, "`fetch` sends Accept application/json headers.", quote="mirrors need all").memory
    client.replace("net/client.py", "    # Slow mirrors need all of it.\n", "")
    assert status(project, memory) == "changed"
    report = project.verify([memory.id], confirm=True)
    assert (report.memories[0].status, report.memories[0].checked_by) == ("active", "inferred")
    assert "Cite new ones" in report.warnings[0]
    client.replace("net/client.py", "application/json", "text/xml")
    assert status(project, memory) == "changed"


def test_evidence_survives_a_restore_and_reaches_a_colleague(client, project, tmp_path, monkeypatch):
    memory = cited(project, lines="6-13").memory
    project.export(tmp_path / "backup")
    shutil.rmtree(home() / "memories")
    project.restore(tmp_path / "backup")
    assert project.show(memory.id).evidence == memory.evidence

    client.replace("net/client.py", "timeout = 30\n", "timeout = 29\n")
    short = cited(project, "Mirrors get 29 seconds.", lines="6").memory
    assert project.share([memory.id, short.id]).warnings == []
    client.replace("net/client.py", "return reply", "return None")
    client.commit().git("clone", "-q", "--depth=1", client.root.as_uri(), str(tmp_path / "clone"))
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    with codemoor.open(tmp_path / "clone") as theirs:
        seen = theirs.verify([memory.id, short.id]).memories
        assert [(one.status, one.checked_by) for one in seen] == [("changed", "cited"), ("active", "cited")]
        Folder(tmp_path / "clone").replace("net/client.py", "timeout = 29", "timeout = 5")
        assert status(theirs, short) == "changed"


def test_a_header_may_be_edited_by_hand(client, project):
    memory = cited(project, lines="6").memory
    file = note_file(memory.id)
    saved = file.read_text()
    client.replace("net/client.py", "timeout = 30\n", "timeout = 60\n")
    for edited in (
        "\ufeff" + saved.replace("\n", "\r\n").replace("evidence:", "Evidence: # mine"),
        saved.replace("evidence:\n", "evidence:\n- see ticket 12\n- ref: net/client.py:9\n"),
        re.sub(r"(?ms)^anchors:.*?(?=^evidence:)", "", saved),
        saved.replace(f"---\n{NOTE}", "---\nDownloads time out."),
    ):
        file.write_bytes(edited.encode())
        (flagged,) = project.verify().memories
        assert (flagged.status, flagged.checked_by) == ("changed", "cited")
        assert project.verify([memory.id], confirm=True).memories[0].status == "active"

    for mangled in (r"sketch: .*", r"lookalikes: .*", r"hash: .*", r"lines: .*"):
        file.write_text(re.sub(mangled, mangled.replace(".*", "9-0é"), saved))
        assert status(project, memory) != "active", mangled

    # Before the key had a meaning, a person may have used it.
    for remark in ("see ticket 12", "{ticket: 12}", "[[a, b]]"):
        file.write_text(f"---\nid: {memory.id}\nevidence: {remark}\n---\n{NOTE}\n")
        assert project.edit(memory.id, tags="net").memory.checked_by == "nothing"
        assert f"evidence: {remark}\n" in file.read_text()


def test_a_filter_by_file_finds_a_note_by_its_evidence(client, project):
    memory = cited(project, path=".nvmrc", lines="1").memory
    assert ids(project.remember(related_files=[".nvmrc"]).memories) == [memory.id]
    assert project.remember(related_files=["net"]).memories == []


def test_the_likeliest_false_comes_first_and_since_sees_a_constant(repo, project):
    repo.write("limits.py", "RETRIES = 3\n")
    repo.write("jobs.py", "from limits import RETRIES\n\n\ndef retry(job):\n    return job.run(attempts=RETRIES)\n")
    repo.write("sums.py", "def total(rows):\n    return sum(rows)\n")
    vague = project.memorize("It is slow.", anchors=["total"]).memory
    exact = project.memorize("A job gets 3 attempts.", evidence=["jobs.py:5"]).memory
    repo.replace("sums.py", "sum(rows)", "sum(rows, 0)")
    repo.commit().git("switch", "-c", "work")
    repo.replace("limits.py", "3", "5")
    assert ids(project.verify().memories) == [exact.id, vague.id]
    assert ids(project.verify(since="main").memories) == [exact.id]
    assert [one.status for one in project.verify([exact.id], confirm=True).memories] == ["active"]
    repo.replace("limits.py", "5", "7")
    assert status(project, exact) == "changed"


@pytest.mark.parametrize("steps", ["edit confirm", "confirm edit", "edit", "hand confirm", "share edit confirm"])
def test_code_that_an_earlier_text_held_for_does_not_vouch_for_the_new_one(client, project, steps):
    text = "`fetch` has a timeout of 30 seconds"
    notes = [cited(project, f"{text}.", lines="6").memory, project.memorize(f"For mirrors, {text} too.").memory]
    client.replace("net/client.py", "timeout = 30\n", "timeout = 60\n")
    client.commit()
    for note in notes:
        for step in steps.split():
            if step == "share":
                project.share([note.id])
            elif step == "edit":
                project.edit(note.id, content=note.content.replace("30", "60"))
            elif step == "hand":
                file = note_file(note.id)
                file.write_text(file.read_text().replace("of 30 seconds", "of 60 seconds"))
            else:
                project.verify([note.id], confirm=True)
    assert [status(project, note) for note in notes] == ["active", "active"]
    client.replace("net/client.py", "timeout = 60\n", "timeout = 30\n")
    assert [status(project, note) for note in notes] == ["changed", "changed"]


def test_a_citation_with_other_keys_is_not_dropped_in_silence(client, project):
    assert places(project.memorize(NOTE, evidence=[{"file": ".nvmrc", "line": 1}]).memory) == [(".nvmrc", 1, 1)]
    assert "It has no path" in project.memorize("Mirrors are slow.", evidence=[{"where": ".nvmrc"}]).warnings[0]


def test_confirming_binds_a_note_to_what_its_text_names_by_now(client, project):
    note = project.memorize("The image in Dockerfile is built on Python 3.11.").memory
    client.write("Dockerfile", "FROM python:3.11-slim\nEXPOSE 8080\n")
    assert project.verify([note.id]).memories[0].checked_by == "nothing"
    assert places(project.verify([note.id], confirm=True).memories[0]) == [("Dockerfile", 1, 1)]
    client.replace("Dockerfile", "3.11", "3.13")
    assert status(project, note) == "changed"


def test_the_cache_keeps_only_the_cited_lines_of_an_uncommitted_file(client, project):
    client.write("deploy.txt", "plans for the otter launch\nreplicas 3\nask the heron team\n")
    note = project.memorize("We run 3 replicas.", evidence=[{"path": "deploy.txt", "lines": "2"}]).memory
    client.replace("deploy.txt", "replicas 3", "replicas 4")
    assert "-replicas 3" in project.verify([note.id]).memories[0].evidence[0].diff.replace("- ", "-")
    assert [word for word in (b"otter launch", b"heron team") if word in stored_bytes()] == []


def test_clearing_the_evidence_takes_off_the_anchor_that_it_added(client, project):
    evidence = [{"path": "net/client.py", "lines": "6"}]
    notes = [project.memorize(text, evidence=evidence).memory for text in ("Mirrors get 30 s.", "`fetch` is patient.")]
    assert [len(project.edit(note.id, evidence=[]).memory.anchors) for note in notes] == [0, 1]


def test_a_note_that_its_file_contradicts_does_not_look_checked(repo, project):
    repo.write("Dockerfile", "FROM node:22\nWORKDIR /app\nRUN npm ci\n")
    repo.commit()
    false, true = (project.memorize(f"The Dockerfile runs npm ci on Node {number}.") for number in (18, 22))
    assert (false.memory.checked_by, true.memory.checked_by) == ("nothing", "inferred")
    assert 'says "Node 18", but Dockerfile:1 has another number' in false.warnings[0]


def test_a_quote_in_a_file_of_one_line_rests_on_its_keys(repo, project):
    repo.write("app.json", '{"web": {"port": 8080, "workers": 2}, "retries": 3}\n')
    repo.commit()
    evidence = [{"path": "app.json", "quote": '"port": 8080, "workers": 2'}]
    note = project.memorize("Two processes listen on 8080.", evidence=evidence).memory
    repo.replace("app.json", '"retries": 3', '"retries": 4')
    assert status(project, note) == "active"
    repo.replace("app.json", "8080", "9090")
    assert status(project, note) == "changed"


def test_a_moved_file_is_followed_and_a_deleted_one_is_reported_once(repo, project):
    repo.write("app.toml", "alpha = 1\nb = 2\nc = [\n]\ngamma = 5\n")
    repo.commit()
    plain = project.memorize("The list is closed.", evidence=["app.toml:4"]).memory
    both = project.memorize("alpha is 1 and gamma 5.", evidence=[{"path": "app.toml", "lines": "1,5"}]).memory
    repo.git("mv", "app.toml", "web.toml")
    assert status(project, plain) == "moved"
    repo.git("rm", "-f", "web.toml")
    assert [one.status for one in project.verify([both.id]).memories[0].evidence] == ["stale"]


def test_an_uncommitted_constant_beside_the_cited_line_is_watched(repo, project):
    repo.write("jobs.py", "RETRIES = 3\n\n\ndef retry(job):\n    return job.run(attempts=RETRIES)\n")
    note = project.memorize("A job gets 3 attempts.", evidence=["jobs.py:5"]).memory
    repo.replace("jobs.py", "3", "5")
    assert status(project, note) == "changed"
