"""Replies about a team's database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.dates import format_time
from codemoor.replies.page import Page
from codemoor.text import counted

if TYPE_CHECKING:
    from codemoor.team.results import Team


def team_page(result: Team) -> Page:
    database = result.database or "the database that the PG* variables name"
    place = f"{result.workspace} in {database}"
    match result.action:
        case "init":
            return Page(f"Codemoor's tables are ready in {database}. Next: `codemoor team add-member ROLE`.")
        case "add-member":
            created = f"\nThe role is new. Its password, for their ~/.pgpass, is shown this once: {result.password}"
            added = f"{result.member} is a member of {', '.join(result.workspaces)}."
            return Page(added + (created if result.password else ""))
        case "remove-member":
            left = ", ".join(result.workspaces) or "any workspace"
            return Page(f"{result.member} is no longer a member of {left}. What they have synced stays with them.")
        case "join" if not result.joined:
            return Page(_what_joining_uploads(result, place))
        case "join" | "sync":
            opening = "Joined" if result.action == "join" else "Synced"
            counts = f"{result.sent:,} sent, {result.received:,} received, {len(result.deleted):,} deleted"
            return Page(f"{opening} {place}: {counts}, {result.pending:,} waiting.")
        case "leave" if result.workspace:
            return Page(f"Left {place}. Your memories stay here, and what was uploaded stays there.")
    if not result.joined:
        return Page("This project has not joined a team. `codemoor team join` says what that would upload.")
    last = format_time(result.last_sync) if result.last_sync else "never"
    return Page(f"Joined to {place}.\nLast sync: {last}. Waiting to be sent: {counted(result.pending, 'change')}.")


def _what_joining_uploads(result: Team, place: str) -> str:
    return (
        f"Joining {place} uploads this project's {counted(result.pending, 'memory', 'memories')}, and those saved "
        "later: their text, earlier versions, author, session and vectors, and the paths, names, signatures and "
        "fingerprints of the code that they are bound to.\n"
        "Never uploaded: source bodies, captured conversations, global memories, proposals, other workspaces, and "
        "the notes in the repository's .codemoor/ folder."
    )
