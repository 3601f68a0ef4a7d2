import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from unittest.mock import ANY

import pytest

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.team import database as admin
from codemoor.team import exchange
from codemoor.team.database import connect, without_password
from codemoor.team.records import Searchable, Stored, TeamRefused, TeamUnreachable, Upload


def note(id, file="text", based_on=0):
    return Upload(id, based_on, file, Searchable("words", "fact", ("a",), "Ann", datetime.now(UTC), ()))


@pytest.fixture
def ids(database):
    with connect(database.dsn()) as owner:
        admin.init(owner)
        admin.add_member(owner, "ann", ["ours"])
        admin.add_member(owner, "reader", ["ours"], read_only=True)
        admin.add_member(owner, "bob", ["theirs"])
        found = {workspace.name: workspace.id for workspace in exchange.workspaces(owner)}
        exchange.push(owner, found["theirs"], [note("secret")])
        assert admin.init(owner) == []
    return found


def test_the_drivers_question_does_not_run_into_the_advice(tmp_path):
    with pytest.raises(TeamUnreachable, match=r"\w\. Check its address"), connect(f"host={tmp_path}"):
        pass


def test_retries_conflicts_and_tombstones(database, ids, monkeypatch):
    with connect(database.dsn("ann")) as ann:
        for _ in range(2):
            assert exchange.push(ann, ids["ours"], [note("one"), note("secret")]) == {"one": 1, "secret": 2}
        assert exchange.push(ann, ids["ours"], [note("one", "other")]) == {"one": Stored("one", 1, "text", "ann")}
        assert exchange.push(ann, ids["ours"], [note("one", None, 1)]) == {"one": 3}
        changes = [Stored("secret", 2, "text", "ann"), Stored("one", 3, None, "ann", ANY)]
        assert exchange.pull(ann, ids["ours"], 0, 9) == changes
        monkeypatch.setattr(limits, "TEAM_PULL_BYTES", 1)
        assert exchange.pull(ann, ids["ours"], 0, 9) == changes[:1]


def test_a_later_push_cannot_commit_before_an_earlier_one(database, ids):
    with connect(database.dsn("ann")) as slow, connect(database.dsn("ann")) as fast, ThreadPoolExecutor() as pool:
        with slow.transaction():
            exchange.push(slow, ids["ours"], [note("one")])
            later = pool.submit(exchange.push, fast, ids["ours"], [note("two")])
            with pytest.raises(TimeoutError):
                later.result(0.2)
        assert later.result() == {"two": 2}


def test_raw_sql_gives_a_member_nothing_more(database, ids):
    with connect(database.dsn("ann")) as ann:
        assert ann.execute("SELECT name FROM codemoor.workspaces").fetchall() == [("ours",)]
        assert ann.execute("SELECT * FROM codemoor.memories").fetchall() == []
        assert ann.execute("SELECT * FROM pg_stats WHERE schemaname = 'codemoor'").fetchall() == []
    for role, statement in [
        ("ann", "UPDATE codemoor.memories SET changed_by = 'bob'"),
        ("ann", "DELETE FROM codemoor.memories"),
        ("ann", "TRUNCATE codemoor.memories"),
        ("ann", "UPDATE codemoor.workspaces SET latest = 0"),
        ("ann", "SELECT * FROM codemoor.grants"),
        ("ann", "INSERT INTO codemoor.grants VALUES ('ann', 'ann', '*', true)"),
        ("ann", f"SELECT codemoor.push({ids['theirs']}, '[]')"),
        ("ann", "SELECT codemoor.push(NULL, '[]')"),
        ("reader", f"SELECT codemoor.push({ids['ours']}, '[]')"),
    ]:
        with pytest.raises(TeamRefused, match=r"permission denied|may not"), connect(database.dsn(role)) as member:
            member.execute(statement)


def test_removed_and_remade_roles_have_no_access(database, ids):
    with connect(database.dsn()) as owner, connect(database.dsn("bob")) as bob:
        admin.remove_member(owner, "bob")
        assert exchange.pull(bob, ids["theirs"], 0, 9) == []
        owner.execute("DROP ROLE ann; CREATE ROLE ann LOGIN")
        assert admin.members(owner) == [("reader", "ours", False)]
    with connect(database.dsn("ann")) as ann:
        assert exchange.workspaces(ann) == []


def test_names_are_data_and_a_star_grants_all(database, ids):
    name = "O'Neil\"; %s --"
    with connect(database.dsn()) as owner:
        assert admin.add_member(owner, name, ["*"])
        assert admin.add_member(owner, name, ["*"]) is None
    with connect(database.dsn(name)) as member:
        exchange.ensure_workspace(member, name)
        assert {workspace.name for workspace in exchange.workspaces(member)} == {name, "ours", "theirs"}
    with pytest.raises(TeamRefused, match="not a member"), connect(database.dsn("ann")) as ann:
        exchange.ensure_workspace(ann, "new")


def test_errors_name_their_cause(database):
    with pytest.raises(TeamRefused, match="team init"), connect(database.dsn()) as owner:
        exchange.workspaces(owner)
    with pytest.raises(TeamRefused, match="does not exist"), connect(database.dsn("stranger")):
        pass
    with pytest.raises(TeamUnreachable), connect(database.dsn()) as owner:
        database.cluster.kill()
        admin.init(owner)


def test_passwords_are_never_shown():
    assert without_password("postgresql://ann:hunter2@/team") == "user=ann dbname=team"
    for malformed in (
        "hunter2",
        "postgresql://ann:a@hunter2/@host/team",
        "postgresql://ann:a@hunter2@host/team",
        "postgresql://ann:hunter2/a@host/team",
    ):
        with pytest.raises(InputError) as raised:
            without_password(malformed)
        assert "hunter2" not in str(raised.value)


def test_an_old_snapshot_does_not_let_a_removed_member_write(database, ids):
    with pytest.raises(TeamRefused, match="READ COMMITTED"), connect(database.dsn("ann")) as ann:
        ann.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM codemoor.workspaces")
        with connect(database.dsn()) as owner:
            admin.remove_member(owner, "ann")
        ann.execute("SELECT codemoor.push(%s::integer, '[]')", [ids["ours"]])


def test_grants_and_numbers_survive_dump_and_restore(database, ids, cluster):
    dump = subprocess.check_output([cluster.programs / "pg_dump", "-n", "codemoor", database.dsn()])
    with connect(database.dsn()) as owner:
        owner.execute("DROP SCHEMA codemoor CASCADE; DROP ROLE bob; CREATE ROLE bob LOGIN")
    subprocess.run([cluster.programs / "psql", "-Xq", "-vON_ERROR_STOP=1", database.dsn()], input=dump, check=True)
    with connect(database.dsn("bob")) as bob:
        assert exchange.push(bob, ids["theirs"], [note("next")]) == {"next": 2}


@pytest.mark.parametrize("bad", [note("../up"), note("nul", "\0"), note("big", "x" * (limits.NOTE_FILE_BYTES + 1))])
def test_a_bad_upload_stores_nothing(database, ids, bad):
    with pytest.raises(InputError), connect(database.dsn("ann")) as ann:
        exchange.push(ann, ids["ours"], [note("good"), bad])
    with connect(database.dsn("ann")) as ann:
        assert exchange.pull(ann, ids["ours"], 0, 9) == []


def test_a_newer_schema_is_refused(database, ids):
    with pytest.raises(TeamRefused, match="Upgrade"), connect(database.dsn()) as owner:
        owner.execute("INSERT INTO codemoor.migrations VALUES (9999)")
        exchange.workspaces(owner)
