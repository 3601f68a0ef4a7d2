"""Applies the numbered migrations, and checks that a database has this release's schema."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from codemoor import limits
from codemoor.team.connection import Connection
from codemoor.team.records import TeamRefused

_LOCK = int.from_bytes(b"codemoor")
_NEWER = "The team's database has a newer schema than this release knows. Upgrade Codemoor."


@cache
def _migrations() -> dict[int, Path]:
    return {int(path.name[:4]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}


def migrate(connection: Connection) -> list[int]:
    """Returns the numbers that it applied."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        version = _version(connection)
        if version > max(_migrations()):
            raise TeamRefused(_NEWER)
        missing = [number for number in _migrations() if number > version]
        if missing:
            _require_pgvector(connection)
        for number in missing:
            connection.execute(_migrations()[number].read_bytes())
            connection.execute("INSERT INTO codemoor.migrations (number) VALUES (%s)", [number])
        return missing


def require_schema(connection: Connection) -> None:
    version = _version(connection)
    if version > max(_migrations()):
        raise TeamRefused(_NEWER)
    if version < max(_migrations()):
        found = "an older" if version else "no Codemoor"
        raise TeamRefused(f"The team's database has {found} schema. Its administrator must run `codemoor team init`.")


@contextmanager
def checked_transaction(connection: Connection) -> Iterator[None]:
    """A transaction with a time limit, on a database that has this release's schema."""
    milliseconds = limits.TEAM_STATEMENT_SECONDS * 1000
    with connection.transaction():
        # A client that falls asleep must not hold its workspace's counter for ever.
        connection.execute(
            "SELECT set_config('statement_timeout', %(limit)s, true),"
            " set_config('idle_in_transaction_session_timeout', %(limit)s, true)",
            {"limit": str(milliseconds)},
        )
        require_schema(connection)
        yield


def _require_pgvector(connection: Connection) -> None:
    found = connection.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'").fetchone()
    create = "A superuser, or on a managed service its administrator role, must run `CREATE EXTENSION vector` in it"
    if not found:
        problem = f"lacks the vector extension, and so does its server. Install pgvector there. {create}"
    elif not found[0]:
        problem = f"lacks the vector extension (pgvector). {create}"
    elif tuple(map(int, re.findall(r"\d+", found[0]))) < (0, 8):
        problem = (
            f"has pgvector {found[0]}, and needs 0.8. The extension's owner must run `ALTER EXTENSION vector UPDATE`"
        )
    else:
        return
    raise TeamRefused(f"The team's database {problem}. Then run `codemoor team init` again.")


def _version(connection: Connection) -> int:
    found = connection.execute("SELECT FROM pg_tables WHERE schemaname = 'codemoor' AND tablename = 'migrations'")
    if not found.rowcount:
        return 0
    return int(connection.execute("SELECT coalesce(max(number), 0) FROM codemoor.migrations").fetchall()[0][0])
