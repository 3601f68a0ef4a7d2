"""A PostgreSQL that holds the whole corpus. Its data folder is kept, and loaded again when a migration changes."""

import hashlib
import os
import shutil
import struct
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg

from codemoor.notes.model import INFERRED, Note, derived_title
from codemoor.notes.store.format import format_note
from codemoor.team import database
from codemoor.team.database import connect
from teamwork import corpus

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import postgres

DATABASE = "organisation"
MEMBERS = [f"member{number}" for number in range(20)]
"""They reach every workspace."""
REACHES = {MEMBERS[0]: 1, "tenth": 10, "hundredth": 100}
"""Each of these reaches one workspace in so many."""
_COLUMNS = "workspace_id, id, change, file, searchable, memory_type, created_at, created_by, changed_by, changed_at"


class Organisation(postgres.Cluster):
    def __init__(self) -> None:
        postgres.find_or_install_programs() or sys.exit(postgres.MISSING)
        super().__init__(fsync="on", shared_buffers="1GB")

    def __enter__(self) -> "Organisation":
        migrations = sorted(Path(database.__file__).with_name("migrations").glob("*.sql"))
        version = hashlib.sha256(b"".join(file.read_bytes() for file in migrations)).hexdigest()
        self._kept = corpus.FOLDER / f"cluster-{version[:12]}"
        super().__enter__()
        try:
            if self._kept.exists():
                self.stop()
                shutil.rmtree(self.folder / "data")
                self._copy(self._kept, self.folder / "data")
            else:
                self._load()
                self.stop()
                for outdated in corpus.FOLDER.glob("cluster-*"):
                    shutil.rmtree(outdated)
                self._copy(self.folder / "data", draft := corpus.FOLDER / "cluster-draft")
                draft.rename(self._kept)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _copy(self, source: Path, target: Path) -> None:
        owner = self.folder.stat()
        shutil.copytree(source, target)
        for path in (target, *target.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)

    def _load(self) -> None:
        self.execute(f"CREATE DATABASE {DATABASE} OWNER admin")
        with connect(self.dsn("admin", DATABASE)) as connection:
            database.init(connection)
            for member in MEMBERS:
                database.add_member(connection, member, ["*"])
            for member, step in REACHES.items():
                database.add_member(connection, member, [f"project-{number}" for number in reached(step)])
        with psycopg.connect(self.dsn(database=DATABASE), autocommit=True) as connection:
            connection.execute("SET session_replication_role = replica; SET synchronous_commit = off")
            connection.execute("UPDATE codemoor.workspaces SET latest = %s", [corpus.NOTES_EACH])
            ids = dict(connection.execute("SELECT name, id FROM codemoor.workspaces"))
            ((graph,),) = connection.execute("SELECT pg_get_indexdef('codemoor.vectors_graph'::regclass)")
            connection.execute("DROP INDEX codemoor.vectors_graph; SET maintenance_work_mem = '1GB'")
            for workspace in range(corpus.WORKSPACES):
                _load_workspace(connection.cursor(), workspace, ids[f"project-{workspace}"])
            connection.execute(graph)
            connection.execute("VACUUM ANALYZE")


def reached(step: int) -> range:
    return range(0, corpus.WORKSPACES, step)


def notes_of(workspace: int) -> list[Note]:
    notes = []
    for number, text in enumerate(corpus.notes(workspace)):
        saved = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number, seconds=workspace)
        notes.append(
            Note(f"n{workspace:03}x{number:07}", derived_title(text), text, "insight", INFERRED, 0.5, saved, saved)
        )
    return notes


def _load_workspace(cursor: psycopg.Cursor, workspace: int, key: int) -> None:
    notes = notes_of(workspace)
    with cursor.copy(f"COPY codemoor.memories ({_COLUMNS}) FROM STDIN") as rows:
        for change, note in enumerate(notes, 1):
            said = format_note(note), note.text, note.memory_type
            rows.write_row((key, note.id, change, *said, note.created_at, "admin", "admin", note.created_at))
    with cursor.copy("COPY codemoor.vectors (workspace_id, id, model, embedding) FROM STDIN (FORMAT binary)") as rows:
        rows.set_types(["int4", "text", "text", "bytea"])
        for note, vector in zip(notes, corpus.vectors(workspace).astype(">f2"), strict=True):
            rows.write_row(
                (key, note.id, corpus.encoder().identity, struct.pack(">hh", len(vector), 0) + vector.tobytes())
            )
