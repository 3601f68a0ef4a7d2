"""The team's database: connecting, its schema, and who may reach which workspace."""

import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from codemoor.core import limits
from codemoor.core.errors import CodemoorError, InputError
from codemoor.team.records import Member, TeamRefused, TeamUnreachable

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[tuple[Any, ...]]"

_NO_EXTRA = "A team's database needs the team extra. In a clone of Codemoor, run `pipx install --force '.[team]'`."
_SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
_CONNECTION_STRING = re.compile(r"postgres(?:ql)?(?:\+\w+)?://|(?:^|\s)password\s*=", re.IGNORECASE)
_ADVICE = re.compile(r"\n\tIs the server running.*")
# libpq gives no error code for a failed login.
_REFUSED_LOGIN = re.compile(
    "authentication failed|no password supplied|does not exist|not permitted to log in|pg_hba|permission denied for"
)

_LOCK = int.from_bytes(b"codemoor")
_NEWER = "The team's database has a newer schema than this release knows. Upgrade Codemoor."


@contextmanager
def connect(database: str) -> Iterator[Connection]:
    """An autocommit connection. It keeps no state on the server, so it suits a transaction pooler."""
    given = _parse(database)
    import psycopg

    settings: dict[str, Any] = {
        "fallback_application_name": "codemoor",
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": limits.TEAM_STATEMENT_SECONDS * 1000,
    }
    if "PGCONNECT_TIMEOUT" not in os.environ:
        settings["connect_timeout"] = limits.TEAM_CONNECT_SECONDS
    settings |= given | {"client_encoding": "UTF8"}
    try:
        with psycopg.connect(autocommit=True, prepare_threshold=None, **settings) as connection:
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            yield connection
    except psycopg.Error as error:
        raise _explained(error) from None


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


def require_schema(connection: Connection) -> None:
    version = _version(connection)
    if version > max(_migrations()):
        raise TeamRefused(_NEWER)
    if version < max(_migrations()):
        found = "an older" if version else "no Codemoor"
        raise TeamRefused(f"The team's database has {found} schema. Its administrator must run `codemoor team init`.")


def without_password(database: str) -> str:
    given = _parse(database)
    from psycopg.conninfo import make_conninfo

    public = {key: value for key, value in given.items() if key not in _SECRETS}
    return database if public == given else make_conninfo(**public)


def is_connection_string(text: str) -> bool:
    return bool(_CONNECTION_STRING.search(text))


def init(connection: Connection) -> list[int]:
    """Brings the schema up to date, and returns the numbers of the migrations that it applied."""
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


def add_member(connection: Connection, role: str, workspaces: Sequence[str], read_only: bool = False) -> str | None:
    """Returns the password of a role that it had to create. Nothing else keeps that password."""
    if not 0 < len(role.encode()) <= limits.TEAM_ROLE_BYTES or "\0" in role:
        raise InputError(f"A role's name takes 1 to {limits.TEAM_ROLE_BYTES} bytes, and no NUL. Choose another.")
    with checked_transaction(connection):
        exists = connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount
        password = None if exists else _create_role(connection, role)
        connection.execute(
            "DELETE FROM codemoor.grants WHERE role_name = %s AND role::text <> quote_ident(role_name)", [role]
        )
        for name in workspaces:
            if name != "*":
                connection.execute("SELECT codemoor.ensure_workspace(%s)", [name])
            connection.execute(
                "INSERT INTO codemoor.grants SELECT oid, rolname, %s, %s FROM pg_roles WHERE rolname = %s"
                " ON CONFLICT (role_name, workspace) DO UPDATE SET can_write = excluded.can_write",
                [name, not read_only, role],
            )
        return password


def remove_member(connection: Connection, role: str, workspaces: Sequence[str] = ()) -> None:
    """Takes away the grants named, or all of them. The role itself stays, since other databases may use it."""
    with checked_transaction(connection):
        rows = connection.execute("SELECT workspace FROM codemoor.grants WHERE role_name = %s ORDER BY 1", [role])
        held = [name for (name,) in rows]
        if not held:
            raise InputError(f"{role!r} is not a member. Check the role's name.")
        if "*" in held and workspaces and "*" not in workspaces:
            raise InputError(f"{role!r} may reach every workspace. Remove `*`, then add the ones to keep.")
        if unknown := [name for name in workspaces if name not in held]:
            raise InputError(f"{role!r} has no grant for {unknown[0]!r}. Choose from: {', '.join(held)}.")
        connection.execute(
            "DELETE FROM codemoor.grants WHERE role_name = %s AND workspace = ANY (%s)",
            [role, list(workspaces or held)],
        )


def members(connection: Connection) -> list[Member]:
    with checked_transaction(connection):
        rows = connection.execute(
            "SELECT role_name, workspace, can_write FROM codemoor.grants"
            " WHERE role::text = quote_ident(role_name) ORDER BY 1, 2"
        )
        return [Member(*row) for row in rows]


def _parse(database: str) -> dict[str, Any]:
    if find_spec("psycopg") is None:
        raise InputError(_NO_EXTRA)
    from psycopg import Error
    from psycopg.conninfo import conninfo_to_dict

    # The driver's message is dropped, because it quotes the string.
    malformed = InputError(
        "The database is not a libpq connection string. Write postgresql://USER@HOST/NAME, key=value pairs or "
        "service=NAME, and keep the password in ~/.pgpass or PGPASSWORD."
    )
    try:
        given = conninfo_to_dict(database)
    except (Error, UnicodeError):
        raise malformed from None
    # An unescaped @ or / in a URL's password spills the rest of it into the host, port or name.
    host = str(given.get("host", "")).removeprefix("@")  # The name of an abstract socket starts so.
    spilled = "://" in database and "@" in f"{host}{given.get('dbname', '')}"
    if spilled or "\0" in database or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise malformed
    return given


def _explained(error: "psycopg.Error") -> CodemoorError:
    import psycopg

    # The driver quotes a whole URL that was put in PGHOST or PGDATABASE.
    said = _ADVICE.sub("", error.diag.message_primary or str(error))
    cause = " ".join(said.split()).rstrip(".?")
    state = error.sqlstate or ""
    if isinstance(error, psycopg.DataError | psycopg.IntegrityError) or state.startswith("54"):
        return InputError(f"The team's database cannot store this: {cause}. Correct it and try again.")
    if isinstance(error, psycopg.OperationalError) and (state or not _REFUSED_LOGIN.search(cause)):
        return TeamUnreachable(f"The team's database is unreachable: {cause}. Check its address, or try again later.")
    step = "Put your role's password in ~/.pgpass or PGPASSWORD" if "password" in cause else "Check your credentials"
    return TeamRefused(f"The team's database refused: {cause}. {step}, or ask its administrator.")


@cache
def _migrations() -> dict[int, Path]:
    return {int(path.name[:4]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}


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


def _create_role(connection: Connection, role: str) -> str:
    from psycopg import sql

    password = secrets.token_hex(24)
    # Only the verifier is sent, so the password is in no server log.
    verifier = connection.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    connection.execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(role), verifier))
    return password
