"""Carries out the actions of `team`, and forgets notes in a way that reaches the team."""

import threading
from collections.abc import Iterator
from dataclasses import replace

from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.masking import mask
from codemoor.core.storage import delete_durably, locked
from codemoor.notes.context import Context
from codemoor.notes.forget import Forgotten, forget, select
from codemoor.notes.requests import ForgetRequest
from codemoor.notes.store.workspaces import team_folder
from codemoor.repo.identity import normalise_remote
from codemoor.team import database as admin
from codemoor.team import exchange
from codemoor.team.database import connect, is_connection_string, without_password
from codemoor.team.records import Member, Team
from codemoor.team.requests import TeamRequest
from codemoor.team.state import (
    Membership,
    forgetting_lock,
    joined_databases,
    membership_of_notes,
    read_ledger,
    read_membership,
    record_forgetting,
)
from codemoor.team.sync import Sync
from codemoor.team.working_copy import Outbox, WorkingCopy


def run_team(context: Context, request: TeamRequest) -> Team:
    action = request.action
    _check_names(request)
    copy = WorkingCopy(context.checkout, context.config, context.notices)
    membership = copy.membership()
    if action == "join":
        result = _join(context, copy, membership, request)
    elif action in ("init", "add-member", "remove-member"):
        result = _administer(action, copy, membership, request)
    elif membership is None:
        if action == "sync":
            raise InputError("This project has not joined a team. Run `codemoor team join`.")
        result = Team(action, None)
    elif action == "sync":
        result = _sync(context, copy, membership, membership.database)
    elif action == "leave":
        membership._replace(joined=False).save()
        result = Team(action, membership.database, membership.workspace)
    else:
        result = _status(copy, membership)
    return replace(result, action=action, warnings=context.notices.take())


def _check_names(request: TeamRequest) -> None:
    """Refuses a name that may hold a password, since names are shown, stored and sent to every member."""
    for name in (request.name or "", *request.workspaces):
        if is_connection_string(name):
            raise InputError("A connection string is not the name of a role or a workspace. Give it after --database.")
        if mask(name) != name and (remote := normalise_remote(name)):
            raise InputError(f"That address holds a password or a token. Write it as {remote}.")


def _administer(action: str, copy: WorkingCopy, membership: Membership | None, request: TeamRequest) -> Team:
    database, shown = _database(copy, membership, request.database)
    role, workspaces, password = request.name or "", list(request.workspaces), None
    with connect(database) as connection:
        if action == "init":
            admin.init(connection)
            return Team(action, shown)
        if action == "add-member":
            workspaces = workspaces or [_default_name(copy, membership)]
            password = admin.add_member(connection, role, workspaces, request.read_only)
            for warning in _grant_warnings(admin.members(connection), role, workspaces):
                copy.notices.warn(warning)
        else:
            admin.remove_member(connection, role, workspaces)
    return Team(action, shown, member=role, workspaces=workspaces, password=password)


def _grant_warnings(members: list[Member], role: str, granted: list[str]) -> Iterator[str]:
    """Where a grant does not do what it seems to."""
    writes = {member.workspace: member.can_write for member in members if member.role == role}
    if writes.get("*") and not all(writes[name] for name in granted):
        yield f"{role} can still write there, through the grant for `*`. Remove that one, or make it read-only."
    for name in granted:
        if ("://" in name or "@" in name) and (remote := normalise_remote(name)):
            yield f"A clone of {name} joins as {remote}, which is another workspace. You may want that name instead."


def _join(context: Context, copy: WorkingCopy, membership: Membership | None, request: TeamRequest) -> Team:
    database, stored = _database(copy, membership, request.database)
    name = request.name or _default_name(copy, membership)
    if membership and membership.workspace != name:
        raise InputError(f"This project has joined {membership.workspace}. Run `codemoor team leave` first.")
    if not request.confirm:
        copy.scan(None)
        return Team("join", stored, name, pending=len(copy.notes))
    with connect(database) as connection:
        exchange.ensure_workspace(connection, name)
    folder = membership.folder if membership else team_folder(copy.workspaces.for_saving(), context.config)
    joined = Membership(folder, stored, name)
    with locked(joined.lock):
        # The same database may have a new address. If it is another one, the sync finds that the ledger does not fit.
        if (before := read_membership(folder)) and before.workspace != name:
            delete_durably(joined.ledger_file)
        elif before and not before.joined:
            # A forgotten note that was restored since leaving must meet its tombstone again, or it would be uploaded.
            ledger = read_ledger(joined.ledger_file)
            ledger.notes = {key: one for key, one in ledger.notes.items() if not one.deleted}
            ledger.save()
        joined.save()
    if not stored:
        context.notices.warn(
            "No address is stored, so your agent's server syncs only if it has the same PG* variables. "
            "To store one, join again with --database."
        )
    return _sync(context, copy, joined, database)


def _sync(context: Context, copy: WorkingCopy, membership: Membership, database: str) -> Team:
    with locked(membership.lock):
        sync = Sync(membership, copy, threading.Event())
        workspace = sync.run(database, thorough=True)
    context.embedder.start()
    try:
        exchange.send_vectors(context, database, workspace)
    except CodemoorError as error:
        context.notices.warn(f"The memories are synced, and their vectors wait for the next sync. {error}")
    inbox = sync.inbox
    result = _status(copy, membership)
    return replace(result, sent=sync.sent, received=inbox.received, deleted=inbox.deleted, conflicts=inbox.conflicts)


def _status(copy: WorkingCopy, membership: Membership) -> Team:
    ledger = read_ledger(membership.ledger_file)
    copy.scan(ledger)
    for warning in ledger.warnings():
        copy.notices.warn(warning)
    pending = len(Outbox(membership, copy, ledger).waiting())
    return Team("status", membership.database, membership.workspace, True, pending, ledger.last_sync)


def _database(copy: WorkingCopy, membership: Membership | None, given: str | None) -> tuple[str, str]:
    """The connection string to use, and the same without its password, which may be stored and shown."""
    if given is None:
        known = [membership.database] if membership else joined_databases(copy.config)
        if len(known) > 1:
            raise InputError(f"You have joined several databases. Choose one with --database: {'; '.join(known)}.")
        given = known[0] if known else ""
    if (public := without_password(given)) != given:
        copy.notices.warn("The password is used for this command and is not stored. Put it in ~/.pgpass.")
    return given, public


def _default_name(copy: WorkingCopy, membership: Membership | None) -> str:
    if membership:
        return membership.workspace
    if copy.identity.remote:
        return copy.identity.remote
    workspaces = copy.workspaces.writable()
    return workspaces[0].name if workspaces else copy.identity.checkout.root.name


def forget_notes(context: Context, request: ForgetRequest) -> Forgotten:
    context = context.holding(request.memory_id)
    notes = select(context, request)
    if membership := membership_of_notes(notes, context.store):
        context.notices.warn(
            f"{membership.workspace} is a team workspace, so the other members' copies go too, if you may write to it."
        )
    if not request.confirm:
        return forget(notes, request, context)
    with locked(forgetting_lock(context.config)):
        record_forgetting([note.id for note in notes], context.config)
        return forget(notes, request, context)
