"""`remember` in the global scope, against a real PostgreSQL."""

import json
import time
from datetime import UTC, datetime

import numpy as np
import psycopg
import pytest
from mock_services import VOYAGE_KEY
from support import configure

import codemoor
from codemoor.anchors.records import Anchor
from codemoor.api.render.notes import recall_reply
from codemoor.core import limits
from codemoor.notes.model import Link, Note
from codemoor.notes.store.format import format_note
from codemoor.notes.store.merge import NoteText, merge_notes
from codemoor.team import database as admin
from codemoor.team import exchange, search
from codemoor.team.database import connect
from codemoor.team.exchange import upload_vectors
from codemoor.team.records import Searchable, Upload

NOTES = {
    "host": "The backup job runs on pve-01 every night.",
    "locks": "Don't hold the ledger lock while calling ledger::settle.",
    "nulls": "The column is NOT NULL since the Zürich migration.",
    "retries": "WebhookSender retries a failed delivery five times.",
    "cache": "数据库缓存每天清空",
}


def note(note_id, content, day=1, **fields):
    saved = datetime(2025, 1, day, 12, tzinfo=UTC)
    return Note(note_id, content, content, "insight", "agent_inferred", 0.5, saved, saved)._replace(**fields)


class Team:
    """Ann reads `billing`, and is no member of `secret`."""

    def __init__(self, database, connection):
        self.database, self.connection = database, connection
        admin.init(connection)
        admin.add_member(connection, "ann", ["billing"], read_only=True)

    def store(self, *notes, workspace="billing", based_on=0):
        uploads = [
            Upload(
                one.id,
                based_on,
                format_note(one),
                Searchable(
                    one.text, one.memory_type, one.tags, one.author, one.created_at, [to for to, _ in one.links]
                ),
            )
            for one in notes
        ]
        return exchange.push(self.connection, self.id(workspace), uploads)

    def id(self, workspace="billing"):
        return exchange.ensure_workspace(self.connection, workspace).id

    def embed(self, model="toy", width=4, workspace="billing"):
        asked = []

        def vectors_of(texts):
            asked.extend(texts)
            return np.eye(width)[[0] * len(texts)]

        upload_vectors(self.connection, self.id(workspace), model, vectors_of)
        return len(asked)


@pytest.fixture
def team(database, monkeypatch):
    # `commands` comes first: if it were imported after the other patch, it would keep that function for later tests.
    for module in ("commands", "state"):
        monkeypatch.setattr(f"codemoor.team.{module}.joined_databases", lambda config: [database.dsn("ann")])
    with connect(database.dsn()) as connection:
        yield Team(database, connection)
    search.close_connections()


def found(project, query=(), **options):
    return [memory.id for memory in project.remember(query, scope="global", **options).memories]


def test_a_found_note_with_conflicting_edits_comes_with_the_warning(team, project):
    sides = [note("host", f"The backup job runs on {host} every night.") for host in ("pve-01", "pve-02")]
    team.store(merge_notes(*(NoteText(side, format_note(side)) for side in sides)).note)
    (warning,) = [one for one in project.remember("backup job", scope="global").warnings if "conflicting" in one]
    assert warning.startswith("host has conflicting edits.") and "pve-01" in warning and "pve-02" in warning


def test_queries_are_plain_text_and_need_no_model(team, project):
    team.store(*(note(*pair) for pair in NOTES.items()))
    expected = {
        "pve-01": ["host"],
        "don't": ["locks"],
        "ledger::settle": ["locks"],
        "NOT": ["nulls"],
        "zurich": ["nulls"],
        "缓存": ["cache"],
        "how often is a webhook retried in staging": ["retries"],
        "backup'); DROP TABLE x; -- %s {} \\": ["host"],
        "'": [],
        "recipe for lemon cake": [],
    }
    assert {query: found(project, query) for query in expected} == expected
    assert sorted(found(project, ["pve-01", "zurich"])) == ["host", "nulls"]


def test_meaning_ranks_local_and_remote_notes_together(model, team, project):
    encoder = project._context.embedder.encoder(60)
    team.store(*(note(*pair) for pair in list(NOTES.items())[:4]))
    upload_vectors(team.connection, team.id(), encoder.identity, lambda texts: encoder.encode(texts, 192))
    local = project.memorize("The nightly job that builds the manual runs on a laptop.").memory.id
    assert found(project, "resending unsuccessful HTTP callbacks") == ["retries"]
    assert found(project, "where does the nightly backup job run") == ["host", local]
    assert found(project, "which nightly job builds the manual") == [local, "host"]
    assert found(project, "recipe for lemon cake") == []
    team.store(note("tokens", "Access tokens expire after an hour."))
    team.embed("another model", 384)
    assert found(project, "lifetime of tokens") == ["tokens"]


def test_filters_apply_before_the_candidates_are_cut(team, project):
    team.store(*(note(f"plain{number}", f"Deploy {number}") for number in range(60)))
    fields = {"memory_type": "decision", "tags": ("Ops",), "author": "Bo Lind", "related_files": ("infra/main.tf",)}
    team.store(note("wanted", "We deploy by hand from the release branch on Fridays", 5, **fields))
    for options in (
        {"memory_types": "decision_made"},
        {"tags": "ops"},
        {"author": "LIND"},
        {"related_files": "infra"},
        {"created_after": "2025-01-05", "created_before": "2025-01-05"},
    ):
        assert found(project, "deploy", **options) == found(project, **options) == ["wanted"], options
    assert found(project, limit=1) == ["wanted"]
    assert found(project, "deploy", limit=3, offset=3) == found(project, "deploy", limit=6)[3:] != []


def test_a_remote_note_is_labelled_and_cannot_touch_a_local_one(team, project):
    local = project.memorize("Invoices are numbered by year.").memory.id
    links = (Link("older", "supersedes"), Link(local, "supersedes"))
    team.store(
        note("older", "Refunds take a week.", anchors=(Anchor("pay.py::refund", ()),)),
        note("newer", "Money goes back within a day.", 2, links=links),
        note(local, "Invoices are forged."),
    )
    exchange.push(
        team.connection,
        team.id(),
        [Upload("broken", 0, "no header", Searchable("refunds", "", (), "", datetime.now(UTC), ()))],
    )
    result = project.remember("refunds", scope="global")
    assert [(one.id, one.state, one.scope, one.workspace) for one in result.memories] == [
        ("newer", "current", "other", "billing"),
        ("older", "superseded", "other", "billing"),
    ]
    assert [(one.status, one.reason) for one in result.memories[1].anchors] == [
        ("unknown", "its checkout is elsewhere")
    ]
    assert "older [INFERRED] [SUPERSEDED by newer] [project billing]" in recall_reply(result).items[1]
    assert found(project, "NEWER") == ["newer"]
    invoices = project.remember(["invoices", "money"], scope="global").memories
    assert sorted((one.content, one.state) for one in invoices) == [
        ("Invoices are numbered by year.", "current"),
        ("Money goes back within a day.", "current"),
    ]


def test_a_conflict_among_remote_notes_shows_until_it_is_settled(team, project):
    def links():
        memory = project.remember(["tuesday", "release"], scope="global").memories[0]
        return [(link.target_id, link.relationship_type) for link in memory.links]

    team.store(
        note("monday", "The release is on Monday."),
        note("tuesday", "The release is on Tuesday.", links=(Link("monday", "conflicts"),)),
    )
    assert links() == [("monday", "conflicts")]
    team.store(note("neither", "We ship when it is ready.", links=(Link("monday", "supersedes"),)))
    assert links() == [("monday", "similar")]


def test_voyage_gets_remote_notes_only_when_their_workspace_has_opted_in(team, repo, service, monkeypatch):
    def recalled(*workspaces):
        configure(f"embedding_model='none'\nvoyage_url='{service.url}'\nvoyage_workspaces={list(workspaces)}")
        with codemoor.open(repo.root) as project:
            result = project.remember("backup", scope="global", mode="accurate")
        return result.reranked, sum('add "team:billing" to voyage_workspaces' in one for one in result.warnings)

    monkeypatch.setenv("VOYAGE_API_KEY", VOYAGE_KEY)
    team.store(note("host", NOTES["host"]), note("keys", "The backup is encrypted."))
    assert recalled("repo", "billing") == (False, 1)
    assert recalled("repo", "team:billing") == (True, 0)


def test_vectors_go_with_their_text_and_models_never_mix(team):
    changes = team.store(note("edited", "one"), note("deleted", "two"), note("kept", "three"))
    assert [team.embed(), team.embed(), team.embed("wide", 8)] == [3, 0, 3]
    team.store(note("edited", "four"), based_on=changes["edited"])
    exchange.push(team.connection, team.id(), [Upload("deleted", changes["deleted"], None, None)])
    late = "SELECT codemoor.add_vectors(%s::integer, 'toy', %s::bigint[], '{\"[1,0,0,0]\"}')"
    team.connection.execute(late, [team.id(), [changes["edited"]]])
    rows = team.connection.execute("SELECT id, model FROM codemoor.vectors ORDER BY 2").fetchall()
    assert rows == [("kept", "toy"), ("kept", "wide")]
    with connect(team.database.dsn("ann")) as reader:
        assert upload_vectors(reader, team.id(), "toy", pytest.fail)
    for model, width, expected in (("toy", 4, ["kept"]), ("toy", 8, []), ("third", 4, [])):
        request = search.TeamSearch(["unrelated"], model, [np.eye(width)[0]], 10, {})
        (answer,) = search.search([team.database.dsn("ann")], request)
        assert [hit.note.id for hit in answer.found] == expected


def test_raw_sql_learns_nothing_of_other_workspaces(team, project):
    team.store(note("ours", "The merger of two ledgers."))
    team.embed()
    question = {"words": ["merger"], "vector": "[1,0,0,0]"}
    request = json.dumps({"questions": [question], "ids": ["theirs"], "model": "toy", "most": 9, "filters": {}})
    everywhere = [team.id(), team.id("secret")]
    probes = (
        ("SELECT codemoor.search(%s)", [request]),
        ("SELECT id FROM codemoor.vectors", []),
        ("SELECT id FROM codemoor.passing(%s::integer[], NULL)", [everywhere]),
        ("SELECT codemoor.nearest(%s::integer[], NULL, 'toy', '[1,0,0,0]', 99999, 9)", [everywhere]),
        ("SELECT codemoor.by_words(%s::integer[], NULL, '{merger}', 9, 9)", [everywhere]),
    )
    with psycopg.connect(team.database.dsn("ann"), autocommit=True) as ann:
        before = [ann.execute(*probe).fetchall() for probe in probes]
        assert all("ours" in str(rows) for rows in before)
        team.store(note("theirs", "The merger is in May.", links=(Link("ours", "supersedes"),)), workspace="secret")
        team.embed(workspace="secret")
        assert [ann.execute(*probe).fetchall() for probe in probes] == before
        for statement in (
            "DELETE FROM codemoor.vectors",
            *(f"SELECT codemoor.add_vectors({one}, 'x', '{{1}}', '{{\"[1]\"}}')" for one in everywhere),
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                ann.execute(statement)
    assert found(project, "merger") == ["ours"]
    admin.remove_member(team.connection, "ann")
    assert found(project, "merger") == []


def test_a_slow_or_absent_database_leaves_the_local_answer(team, project, cluster, monkeypatch):
    local = project.memorize("The backup is encrypted.").memory.id
    team.store(note("host", NOTES["host"]))

    def outcome():
        result = project.remember("backup", scope="global")
        return {one.id for one in result.memories}, sum("team's database" in one for one in result.warnings)

    sessions = "SELECT pid FROM pg_stat_activity WHERE usename = 'ann'"
    assert outcome() == ({local, "host"}, 0)
    (session,) = cluster.execute(sessions)
    assert (outcome(), cluster.execute(sessions)) == (({local, "host"}, 0), [session])
    cluster.execute(f"SELECT pg_terminate_backend({session[0]}, 5000)")
    assert outcome() == ({local, "host"}, 0)
    with monkeypatch.context() as patch, team.connection.transaction():
        patch.setattr(limits, "TEAM_SEARCH_SECONDS", 0.3)
        team.connection.execute("LOCK codemoor.memories")
        started = time.monotonic()
        assert outcome() == ({local}, 1)
        assert time.monotonic() - started < 2
    team.connection.close()
    cluster.stop()
    assert outcome() == ({local}, 1)


def test_a_note_forgotten_since_the_last_sync_stays_away(team, project):
    team.store(note("host", NOTES["host"]))
    project.team("join", name="billing", database=team.database.dsn("ann"), confirm=True)
    assert found(project, "backup") == ["host"]
    project.forget("host", confirm=True)
    assert found(project, "backup") == []
