"""What the database's administrator does: the schema, and who may reach which workspace."""

import secrets
from collections.abc import Sequence

from codemoor import limits
from codemoor.errors import InputError
from codemoor.team.connection import Connection
from codemoor.team.migrating import checked_transaction, migrate
from codemoor.team.records import Member


def init(connection: Connection) -> list[int]:
    """Brings the schema up to date, and returns the numbers of the migrations that it applied."""
    return migrate(connection)


def add_member(connection: Connection, role: str, workspaces: Sequence[str], read_only: bool = False) -> str | None:
    """Returns the password of a role that it had to create. Nothing else keeps that password."""
    if not 0 < len(role.encode()) <= limits.TEAM_ROLE_BYTES or "\0" in role:
        raise InputError(f"A role's name takes 1 to {limits.TEAM_ROLE_BYTES} bytes, and no NUL. Choose another.")
    if not workspaces:
        raise InputError("A member needs a workspace. Name one, or `*` for all.")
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


def _create_role(connection: Connection, role: str) -> str:
    from psycopg import sql

    password = secrets.token_hex(24)
    # Only the verifier is sent, so the password is in no server log.
    verifier = connection.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    connection.execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(role), verifier))
    return password
