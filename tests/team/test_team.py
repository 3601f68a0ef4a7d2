import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from support import Folder, RawServer, ids, tiny_model, until

import codemoor
from codemoor.core.errors import CodemoorError
from codemoor.notes.store.store import NoteStore
from codemoor.team import exchange
from codemoor.team.database import connect
from codemoor.team.records import Searchable, TeamRefused, TeamUnreachable, Upload

WORKSPACE = "example.com/acme/shop"
SOURCE = "def settle(amount):\n    return amount * secret_multiplier_9731\n"


class Member:
    """A person with a clone and a CODEMOOR_HOME of their own."""

    def __init__(self, role, database, folder, monkeypatch):
        self.role, self.dsn, self.home = role, database.dsn(role), folder / f"{role}-home"
        self.repo = Folder(folder / role).init(f"https://{WORKSPACE}.git")
        self.repo.write("pay.py", SOURCE)
        self.repo.commit()
        self._monkeypatch = monkeypatch

    def at_home(self):
        self._monkeypatch.setenv("CODEMOOR_HOME", str(self.home))
        return self.repo

    def do(self, method, *arguments, **options):
        with codemoor.open(self.at_home().root) as project:
            return getattr(project, method)(*arguments, **options)

    def save(self, content, **options):
        return self.do("memorize", content, **options).memory.id

    def join(self):
        return self.do("team", "join", database=self.dsn, confirm=True)

    def sync(self):
        return self.do("team", "sync")

    def file(self, memory_id):
        (file,) = self.home.glob(f"memories/*/{memory_id}.md")
        return file

    def files(self):
        return {file.stem: file.read_text() for file in self.home.glob("memories/shop-*/*.md")}


@pytest.fixture
def members(database, tmp_path, monkeypatch):
    ann, bob = (Member(role, database, tmp_path, monkeypatch) for role in ("ann", "bob"))
    ann.do("team", "init", database=database.dsn())
    for member in (ann, bob):
        ann.do("team", "add-member", member.role, database=database.dsn())
    return ann, bob


@pytest.fixture
def pair(members):
    """Both have joined, and hold one note."""
    ann, bob = members
    note = ann.save("Refunds settle overnight.", tags=["refunds"])
    ann.join(), bob.join()
    return ann, bob, note


def rows(database):
    return dict(database.cluster.execute("SELECT id, file FROM codemoor.memories", database.name))


def settle(*members):
    for member in (*members, *members):
        member.sync()
    for member in members:
        result = member.sync()
        assert (result.sent, result.received, result.pending, result.warnings) == (0, 0, 0, [])
        assert member.files() == members[0].files()


def push_raw(connection, files):
    searchable = Searchable("text", "insight", (), "", codemoor.core.dates.parse_time("2026-01-01"), ())
    uploads = [Upload(key, 0, file, searchable) for key, file in files.items()]
    exchange.push(connection, exchange.workspaces(connection)[0].id, uploads)


def written(memory_id, header=""):
    return f"---\nid: {memory_id}\n{header}---\nWritten by hand.\n"


def test_join_says_what_it_uploads_and_uploads_nothing_private(members, database, tmp_path):
    ann, bob = members
    note = ann.save("`settle` rounds down.", anchors=["pay.py::settle"])
    ann.save("I like tabs.", global_=True)
    ann.repo.write("CLAUDE.md", "- Always run the proposed linter before a release.\n")
    assert ann.do("ingest", str(ann.repo.root / "CLAUDE.md")).proposals
    Folder(tmp_path / "diary").init().text("memorize", "My other project is private.")

    asked = ann.repo.run("team", "join", "--database", ann.dsn, stdin=subprocess.DEVNULL)
    assert asked.returncode == 2 and "--yes" in asked.stderr
    assert "this project's 1 memory" in asked.stdout and "Never uploaded: source bodies" in asked.stdout
    assert rows(database) == {} and not ann.do("team").joined

    reply = ann.repo.text("team", "join", "--yes", "--database", f"{ann.dsn} password=hunter2")
    assert "1 sent" in reply and "~/.pgpass" in reply and "hunter2" not in reply
    assert not any(b"hunter2" in file.read_bytes() for file in ann.home.rglob("*") if file.is_file())
    assert rows(database) == {note: ann.file(note).read_text()}
    assert "secret_multiplier" not in str(database.cluster.execute("TABLE codemoor.memories", database.name))
    assert bob.at_home().json("team", "join", "--yes", "--database", bob.dsn)["received"] == 1
    assert [anchor.status for anchor in bob.do("show", note).anchors] == ["active"]


def test_a_password_logs_in_from_each_place_and_is_kept_nowhere(members, database, tmp_path, monkeypatch):
    member = Member(database.guarded, database, tmp_path, monkeypatch)
    password = members[0].do("team", "add-member", member.role, database=database.dsn()).password
    place = f"{quote(str(database.cluster.folder), safe='')}/{database.name}"
    url, wrong = f"postgresql://{member.role}:{password}@{place}", f"{password}x"
    member.save("Refunds settle overnight.")

    def refusal(*arguments, **options):
        with pytest.raises(CodemoorError) as raised:
            member.do("team", *arguments, **options)
        assert password not in str(raised.value)
        return str(raised.value)

    advice = "Put your role's password in ~/.pgpass or PGPASSWORD"
    said = refusal("join", database=url.replace(password, wrong), confirm=True)
    assert "password authentication failed" in said and advice in said
    for misplaced in (url, f"{member.dsn} password={password}"):
        assert "after --database" in refusal("join", misplaced)
        assert "after --database" in refusal("add-member", "eve", workspaces=[misplaced])
    with monkeypatch.context() as patch:
        for name, value in {"PGHOST": database.cluster.folder, "PGUSER": "ann"}.items():
            patch.setenv(name, str(value))
        patch.setenv("PGDATABASE", "postgresql://ann:hunter2@db/team")
        assert "ann:[secret]@db" in refusal("init")

    replies = [member.do("team", "join", database=url, confirm=True)]
    assert replies[0].sent == 1 and advice in refusal("sync")
    monkeypatch.setenv("PGPASSWORD", wrong)
    assert "password authentication failed" in refusal("sync")
    replies.append(member.do("team", "status"))
    monkeypatch.setenv("PGPASSWORD", password)
    replies.append(member.sync())
    monkeypatch.delenv("PGPASSWORD")
    Folder(Path.home()).write(".pgpass", f"*:*:*:{member.role}:{password}\n").chmod(0o600)
    replies.append(member.sync())
    assert replies[-2].warnings == replies[-1].warnings == []

    member.do("export", member.home / "export.jsonl")
    kept = [file for file in (*member.home.rglob("*"), database.cluster.folder / "log") if file.is_file()]
    assert password not in str(replies) and not any(password.encode() in file.read_bytes() for file in kept)


def test_a_grant_that_misses_its_aim_is_explained(members, database, tmp_path, monkeypatch):
    ann, cy = members[0], Member("cy", database, tmp_path, monkeypatch)
    add = partial(ann.do, "team", "add-member", cy.role, database=database.dsn())
    url = f"https://{WORKSPACE}.git"
    assert add(workspaces=[url, "team:billing"]).warnings == [
        f"A clone of {url} joins as {WORKSPACE}, which is another workspace. You may want that name instead."
    ]
    with pytest.raises(TeamRefused, match=f"Yours include: {url}, team:billing.$"):
        cy.join()

    assert add(workspaces="*").warnings == []
    assert add(read_only=True).warnings == [
        "cy can still write there, through the grant for `*`. Remove that one, or make it read-only."
    ]
    assert add(workspaces="*", read_only=True).warnings == []


@pytest.mark.parametrize(
    ("action", "name", "message"),
    [
        ("remove-member", "", "The workspace's name is empty. Give one, or leave it out."),
        (
            "add-member",
            f"https://bob:hunter2-9731@{WORKSPACE}.git",
            f"That address holds a password or a token. Write it as {WORKSPACE}.",
        ),
    ],
)
def test_a_bad_workspace_name_changes_no_grant(members, database, action, name, message):
    before = database.cluster.execute("TABLE codemoor.grants", database.name)
    done = members[0].at_home().run("team", action, "bob", "--workspace", name, "--database", database.dsn())
    assert (done.returncode, done.stderr) == (2, f"Error: {message}\n")
    assert database.cluster.execute("TABLE codemoor.grants", database.name) == before


def test_joining_through_variables_says_that_a_server_needs_them(members, database, monkeypatch):
    ann, _ = members
    variables = {"HOST": database.cluster.folder, "PORT": 5432, "DATABASE": database.name, "USER": ann.role}
    for name, value in variables.items():
        monkeypatch.setenv(f"PG{name}", str(value))
    (warning,) = ann.do("team", "join", confirm=True).warnings
    assert warning.startswith("No address is stored")

    monkeypatch.setenv("PGPORT", "5433")
    with pytest.raises(TeamUnreachable, match=r"No such file or directory\. Check its address"):
        ann.sync()
    assert ann.join().warnings == ann.sync().warnings == []


def test_init_names_a_missing_extension_and_who_may_create_it(database, repo):
    database.cluster.execute("DROP EXTENSION vector", database.name)
    done = repo.run("team", "init", "--database", database.dsn())
    assert done.returncode and "credentials" not in done.stderr
    assert "superuser" in done.stderr and "CREATE EXTENSION vector" in done.stderr
    database.cluster.execute("CREATE EXTENSION vector", database.name)
    assert "ready" in repo.text("team", "init", "--database", database.dsn())


def test_offline_edits_converge_and_keep_both_texts(pair):
    ann, bob, note = pair
    ann.do("edit", note, content="Refunds settle at noon.")
    bob.do("edit", note, content="Refunds settle on Mondays.")
    added = {ann.save("Invoices are immutable."), bob.save("The cron host is in Dublin.")}
    assert ann.sync().conflicts == []
    met = bob.sync()
    assert met.conflicts == [note] and "edited here and by ann" in met.warnings[0]
    told = ann.sync()
    assert told.conflicts == [note] and "at noon" in told.warnings[0] and "on Mondays" in told.warnings[0]
    settle(ann, bob)
    assert ann.files().keys() == {note, *added}
    assert "at noon" in ann.files()[note] and "on Mondays" in ann.files()[note]


def test_edits_by_hand_merge_from_the_version_last_synced_by_an_earlier_release(pair):
    ann, bob, _ = pair
    ann.file(pair[2]).with_name("mine.md").write_text(written("mine", "tags: [a, b]\n"))
    ann.sync(), bob.sync()
    for member in (ann, bob):
        (file,) = member.home.glob("state/team/*/ledger.json")
        ledger = json.loads(file.read_text())
        file.write_text(json.dumps(ledger | {"notes": {key: one[:4] for key, one in ledger["notes"].items()}}))
        member.sync()
    ann.file("mine").write_text(ann.file("mine").read_text().replace("by hand", "anew"))
    bob.file("mine").write_text(bob.file("mine").read_text().replace("a, b", "a, c"))
    assert [member.sync().conflicts for member in (ann, bob, ann)] == [[], [], []]
    assert (ann.do("show", "mine").content, ann.do("show", "mine").tags) == ("Written anew.", ["a", "c"])


def test_a_restore_gives_the_team_a_forgotten_note_only_when_asked(pair, database, tmp_path):
    ann, bob, note = pair
    bob.file(note).rename(bob.file(note).with_name("refunds4ever.md"))
    for member in (ann, bob):
        member.do("export", tmp_path / f"{member.role}.jsonl")
    bob.do("forget", note, confirm=True)
    assert bob.do("restore", tmp_path / "bob.jsonl").added == []
    bob.sync(), ann.sync()
    (warning,) = ann.do("restore", tmp_path / "ann.jsonl").warnings
    assert (ann.sync().sent, ann.files(), rows(database)) == (0, {}, {note: None})
    ann.do("restore", warning.rpartition(" on ")[2].removesuffix("."))
    assert (ann.sync().sent, bob.sync().received) == (1, 1)


def test_a_backup_from_before_joining_gives_the_team_no_forgotten_note(members, database, tmp_path, monkeypatch):
    ann, bob = members
    made = iter(["whbjtknvhyqj", "w1bjtknvhyq2"])
    monkeypatch.setattr("codemoor.notes.model.new_id", made.__next__)
    notes = [ann.save("Refunds settle overnight."), ann.save("Invoices are immutable."), "deploy"]
    ann.file(notes[0]).with_name("deploy.md").write_text(written("deploy"))
    os.utime(ann.file("deploy"), (0, 0))
    ann.do("export", tmp_path / "export.jsonl")
    ann.join(), bob.join()
    for note in notes:
        bob.do("forget", note, confirm=True)
    bob.sync()
    shutil.rmtree(ann.home)
    ann.do("restore", tmp_path / "export.jsonl")
    assert (set(ann.join().deleted), rows(database)) == (set(notes), dict.fromkeys(notes))

    cy = Member("cy", database, tmp_path, monkeypatch)
    ann.do("team", "add-member", cy.role, database=database.dsn())
    cy.do("restore", tmp_path / "export.jsonl")
    assert set(cy.join().deleted) == set(notes[:2])


def test_a_note_that_merely_has_a_forgotten_id_is_kept(pair):
    ann, bob, note = pair
    ann.do("team", "leave")
    names = ["statemanager", "oauth2tokens", "deploy"]
    for name in names:
        bob.file(note).with_name(f"{name}.md").write_text(written(name))
    bob.sync()
    for name in names:
        bob.do("forget", name, confirm=True)
    bob.sync(), bob.do("team", "leave")
    for name in names[:2]:
        ann.file(note).with_name(f"{name}.md").write_text(written(name, "created_at: 2020-01-01\n"))
    bob.file(note).with_name("deploy.md").write_text(written("deploy", "created_at: 2200-01-01\n"))
    assert (set(ann.join().conflicts), bob.join().conflicts) == (set(names[:2]), ["deploy"])
    assert bob.files().keys() == {note, *names}


def test_a_note_forgotten_during_a_long_sync_stays_forgotten(pair, database, monkeypatch):
    ann, _, note = pair
    other, push = ann.save("Invoices are immutable."), exchange.push

    def forget_meanwhile(*arguments):
        ann.do("forget", note, confirm=True)
        os.utime(next(ann.home.glob("state/team/*/forgotten/*.id")), (0, 0))
        return push(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(exchange, "push", forget_meanwhile)
        ann.sync()
    assert (ann.sync().received, list(ann.files()), rows(database)[note]) == (0, [other], None)


def test_a_sync_during_a_slow_forget_does_not_undo_it(pair, database, monkeypatch):
    ann, _, note = pair
    delete = NoteStore.delete

    def sync_first(*arguments, **options):
        os.utime(next(ann.home.glob("state/team/*/forgotten/*.id")), (0, 0))
        ann.sync()
        return delete(*arguments, **options)

    monkeypatch.setattr(NoteStore, "delete", sync_first)
    ann.do("forget", note, confirm=True)
    assert (ann.sync().received, ann.files(), rows(database)) == (0, {}, {note: None})


def test_vectors_follow_the_notes_once_there_is_a_model(pair, database, tmp_path):
    ann, _, note = pair
    embedded = partial(database.cluster.execute, "SELECT id FROM codemoor.vectors ORDER BY 1", database.name)
    assert embedded() == []
    (ann.home / "config.toml").write_text(f"embedding_model = '{tiny_model(tmp_path / 'tiny', 16, 1)}'")
    assert (ann.sync().warnings, embedded()) == ([], [(note,)])
    with codemoor.open(ann.at_home().root, background=True) as project:
        later = project.memorize("The cron host is in Dublin.").memory.id
        until(lambda: (later,) in embedded())


def test_a_command_leaves_the_vectors_that_it_has_no_time_for(pair, database, tmp_path, monkeypatch):
    ann, _, _ = pair
    ann.save("The cron host is in Dublin.")
    (ann.home / "config.toml").write_text(f"embedding_model = '{tiny_model(tmp_path / 'tiny', 16, 1)}'")
    monkeypatch.setattr("codemoor.team.exchange._BATCH", 1)
    monkeypatch.setattr("codemoor.core.limits.TEAM_VECTOR_SECONDS", 0)
    assert [[warning[:21] for warning in ann.sync().warnings] for _ in range(2)] == [["Some vectors are left"], []]
    assert database.cluster.execute("SELECT count(*) FROM codemoor.vectors", database.name) == [(2,)]


def test_a_hand_edit_travels_as_it_is(pair):
    ann, bob, note = pair
    edited = ann.file(note).read_text().replace("refunds", "payouts")
    ann.file(note).write_bytes(edited.replace("\n", "\r\n").encode("utf-16"))
    assert (ann.sync().sent, bob.sync().received, ann.sync().sent) == (1, 1, 0)
    assert bob.files() == {note: edited}


def test_what_was_derived_from_removed_words_is_not_uploaded(pair, database):
    ann, _, _ = pair
    note = ann.save("The staging login is zanzibarqux for now")
    header, _, body = ann.file(note).read_text().rpartition("---\n")
    ann.file(note).write_text(f"{header}---\n{body.replace('zanzibarqux', 'in the vault')}")
    assert (ann.sync().pending, ann.sync().sent) == (0, 0)
    assert "zanzibarqux" not in str(database.cluster.execute("TABLE codemoor.memories", database.name))


def test_a_note_with_a_secret_stays_here_and_holds_up_no_other(pair, database):
    ann, _, note = pair
    other = ann.save("Invoices are immutable.")
    ann.file(note).write_text(f"{ann.file(note).read_text()}DB_PASS=Xk29fjqLm3pz\n")
    result = ann.sync()
    assert (result.pending, note in result.warnings[0], ann.do("team").warnings) == (1, True, result.warnings)
    assert other in rows(database) and "Xk29" not in str(rows(database))


def test_forget_deletes_every_copy_after_a_safety_export(pair, database):
    ann, bob, note = pair
    assert "the other members' copies go too" in ann.at_home().text("forget", note)
    ann.do("forget", note, confirm=True)
    assert (ann.do("team").pending, ann.sync().sent, bob.sync().deleted) == (1, 1, [note])
    assert (bob.files(), rows(database)) == ({}, {note: None})
    bob.do("restore", next(bob.home.glob("state/safety-exports/*")))
    settle(bob, ann)
    assert list(ann.files()) == [note]


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_outlives_a_deletion(pair, order):
    ann, bob, note = pair
    ann.do("forget", note, confirm=True)
    bob.do("edit", note, content="Refunds settle on Mondays.")
    assert [member.sync().conflicts for member in (ann, bob)[::order]] == [[], [note]]
    settle(ann, bob)
    assert ann.do("show", note).content == "Refunds settle on Mondays."


def test_a_missing_or_broken_file_is_no_deletion(pair, database):
    ann, bob, note = pair
    before = rows(database)
    ann.file(note).unlink()
    bob.file(note).write_text("half an edit")
    assert (ann.sync().received, bob.sync().sent) == (1, 0)
    assert (ann.files(), rows(database), bob.files()) == (before, before, {note: "half an edit"})


def test_bad_rows_are_named_and_block_nothing(pair):
    ann, bob, note = pair
    private = ann.save("I like tabs.", global_=True)
    superseding = f"links:\n- target_id: {private}\n  relationship_type: supersedes\n"
    bad = {"junk": "junk", "liar": written("other"), private: written(private), "heir": written("heir", superseding)}
    with connect(bob.dsn) as connection:
        push_raw(connection, bad | {"good": written("good")})
    result = ann.sync()
    assert sorted(warning.split("'")[2] for warning in result.warnings) == sorted(bad)
    assert ann.files().keys() == {note, "good"}
    assert ann.do("show", private).content == "I like tabs."


def test_a_lost_acknowledgement_makes_no_duplicate_and_no_conflict(pair, database, monkeypatch):
    ann, bob, note = pair
    ann.do("edit", note, tags=["draft"])
    push = exchange.push

    def killed_after_commit(connection, *arguments):
        push(connection, *arguments)
        database.cluster.kill()
        connection.execute("SELECT")

    with monkeypatch.context() as patch, pytest.raises(TeamUnreachable):
        patch.setattr(exchange, "push", killed_after_commit)
        ann.sync()
    ann.do("edit", note, tags=["final"])
    offline = ann.do("team")
    database.cluster.start()
    assert offline.pending == 1 and "The last sync failed" in offline.warnings[0]
    assert ann.sync().conflicts == []
    settle(ann, bob)
    assert (list(rows(database)), bob.do("show", note).tags) == ([note], ["final"])


def test_the_database_is_killed_between_batches(pair, database):
    ann, bob, note = pair
    for number in range(300):
        ann.file(note).with_name(f"note{number}.md").write_text(written(f"note{number}"))
    with (
        codemoor.open(ann.at_home().root, progress=lambda *_: database.cluster.kill()) as project,
        pytest.raises(TeamUnreachable),
    ):
        project.team("sync")
    database.cluster.start()
    assert (ann.sync().sent, bob.sync().received) == (50, 300)
    assert ann.files() == bob.files() == rows(database)


def test_overlapping_transactions_lose_no_change(pair):
    ann, bob, _ = pair

    def push_later():
        with connect(bob.dsn) as connection:
            push_raw(connection, {"later": written("later")})

    with ThreadPoolExecutor() as pool, connect(bob.dsn) as slow:
        with slow.transaction():
            push_raw(slow, {"earlier": written("earlier")})
            later = pool.submit(push_later)
            assert ann.sync().received == 0
        later.result()
    assert ann.sync().received == 2


@pytest.mark.parametrize("read_only", [True, False])
def test_a_member_who_may_not_write_keeps_everything(pair, database, read_only):
    ann, bob, note = pair
    mine = bob.save("The cron host is in Dublin.")
    if read_only:
        ann.do("team", "add-member", "bob", read_only=True, database=database.dsn())
        assert "but not write" in bob.sync().warnings[0]
    else:
        ann.repo.text("team", "remove-member", "bob", "--database", database.dsn())
        with pytest.raises(TeamRefused):
            bob.sync()
    assert (bob.files().keys(), list(rows(database)), bob.do("team").pending) == ({note, mine}, [note], 1)


def test_a_database_restored_from_an_older_backup_catches_up(pair, database):
    ann, bob, note = pair
    wrong = ann.save("The cron host is in Paris.")
    settle(ann, bob)
    execute, name = database.cluster.execute, database.name
    execute(f"CREATE DATABASE backup TEMPLATE {name} OWNER admin")
    ann.do("edit", note, content="Refunds settle at noon.")
    ann.do("forget", wrong, confirm=True)
    lost = ann.save("Invoices are immutable.")
    ann.sync()
    execute(f"DROP DATABASE {name} WITH (FORCE)")
    execute(f"ALTER DATABASE backup RENAME TO {name}")
    newer = {bob.save(f"Queue {word} drains hourly.") for word in ("alpha", "beta", "gamma", "delta")}
    bob.sync()
    assert "restore from a backup" in ann.sync().warnings[0]
    settle(ann, bob)
    assert bob.files().keys() == {note, lost, *newer}
    assert bob.do("show", note).content == "Refunds settle at noon."


def test_an_export_carries_the_membership_but_does_not_undo_leaving(pair, tmp_path):
    ann, bob, note = pair
    ann.do("export", tmp_path / "export.jsonl")
    bob.do("forget", note, confirm=True)
    bob.sync()
    shutil.rmtree(ann.home)
    ann.do("restore", tmp_path / "export.jsonl")
    assert ann.sync().deleted == [note]
    ann.do("team", "leave")
    assert ann.do("restore", tmp_path / "export.jsonl").warnings == []
    assert not ann.do("team").joined
    assert (list(ann.files()), ann.join().deleted, bob.sync().received) == ([note], [note], 0)


def test_a_running_server_notices_a_join_and_syncs_after_a_save(members, database):
    ann, bob = members
    theirs = bob.save("Invoices are immutable.")
    with RawServer(ann.at_home()) as server:
        server.call("remember")
        ann.join(), bob.join()
        mine = server.call("memorize", content="Refunds settle overnight.")["memory"]["id"]
        until(lambda: mine in rows(database))
        assert set(ids(server.call("remember")["memories"])) == {mine, theirs}


def test_a_server_saves_and_closes_while_the_database_hangs(pair):
    ann, bob, _ = pair
    with connect(bob.dsn) as slow, slow.transaction(), psycopg.connect(ann.dsn, autocommit=True) as watcher:
        push_raw(slow, {"held": written("held")})
        with codemoor.open(ann.at_home().root, background=True) as project:
            project.memorize("Invoices are immutable.")
            until(lambda: watcher.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
            started = time.monotonic()
            project.memorize("The cron host is in Dublin.")
        assert time.monotonic() - started < 5
    until(lambda: "team sync" not in [thread.name for thread in threading.enumerate()])


def test_a_solo_user_gets_no_thread_and_no_driver(repo):
    script = """
import codemoor, json, sys, threading
with codemoor.open(".", background=True) as project:
    project.forget(project.memorize("Refunds settle overnight.").memory.id, confirm=True)
    threads = [thread.name for thread in threading.enumerate()]
    print(json.dumps(["psycopg" in sys.modules, "team sync" in threads, project.team().joined]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True, text=True)
    assert json.loads(done.stdout) == [False, False, False]


def test_a_membership_in_format_1_opens_offline(project, tmp_path):
    project.memorize("Refunds settle overnight.")
    (workspace,) = tmp_path.glob("codemoor/memories/*/workspace.yaml")
    workspace.write_text(workspace.read_text().replace(f"id: {workspace.parent.name[-12:]}", "id: abc"))
    state = Folder(tmp_path / "codemoor/state/team")
    state.write("ba7816bf8f01cfea.json", '{"format": 1, "database": "service=x", "workspace": "shop", "joined": true}')
    state.write(
        "ba7816bf8f01cfea/ledger.json",
        '{"format": 1, "cursor": 4, "notes": {"old": [4, "00", 1, false]}, "sent": {}, "refused": {},'
        ' "last_sync": "2026-01-02T03:04:05Z", "problem": ""}',
    )
    state.write("ba7816bf8f01cfea/forgotten/old.id", "")
    status = project.team()
    assert (status.database, status.workspace, status.pending, status.last_sync.day) == ("service=x", "shop", 2, 2)


def test_evidence_and_its_renewal_reach_a_colleague(members):
    ann, bob = members
    for member in members:
        member.join()
    note = ann.save("Settling scales the amount", evidence=["pay.py:1-2"])
    assert ann.sync().warnings == []
    bob.sync()
    for member in members:
        member.repo.replace("pay.py", "amount * ", "amount + ")
    seen = bob.do("show", note)
    assert (seen.status, seen.checked_by) == ("changed", "cited")
    bob.do("verify", [note], confirm=True)
    ann.do("edit", note, tags="money")
    for member in (ann, bob, ann):
        member.sync()
    seen = ann.do("show", note)
    assert (seen.status, seen.checked_by, seen.tags) == ("active", "cited", ["money"])


def test_only_a_members_own_trigger_stops_their_calls(pair):
    ann, bob, _ = pair

    def hook(member, command):
        event = {"hook_event_name": "PreToolUse", "session_id": str(time.time_ns()), "cwd": str(member.repo.root)}
        event |= {"tool_name": "Bash", "tool_input": {"command": command}}
        output = member.at_home().text("hook", "claude", input=json.dumps(event))
        return json.loads(output)["hookSpecificOutput"].get("permissionDecision", "shown")

    rule = ann.save("Packages come from pnpm.", source="user_confirmed", triggers=["command:npm"])
    ann.sync(), bob.sync()
    assert (hook(ann, "npm i"), hook(bob, "npm i")) == ("deny", "shown")
    bob.do("edit", rule, triggers=["command:npm", "command:yarn"])
    bob.sync(), ann.sync()
    assert (hook(ann, "npm i"), hook(ann, "yarn")) == ("deny", "shown")
    bob.do("edit", rule, content="Packages come from my server.")
    bob.sync(), ann.sync()
    assert hook(ann, "npm i") == "shown"
