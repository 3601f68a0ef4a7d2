"""Connects to the team's database, and turns the driver's errors into ours."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias

from codemoor import limits
from codemoor.errors import CodemoorError, InputError
from codemoor.team.records import TeamRefused, TeamUnreachable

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


def without_password(database: str) -> str:
    given = _parse(database)
    from psycopg.conninfo import make_conninfo

    public = {key: value for key, value in given.items() if key not in _SECRETS}
    return database if public == given else make_conninfo(**public)


def is_connection_string(text: str) -> bool:
    return bool(_CONNECTION_STRING.search(text))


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
