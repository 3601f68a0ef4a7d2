"""Searches every workspace that a member can reach, in one round trip to each database."""

import atexit
import json
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from codemoor import limits
from codemoor.deadlines import Pending
from codemoor.errors import CodemoorError
from codemoor.memory.captures import is_message
from codemoor.memory.guests import Guest, Guests
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_format import parse_note
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.words import STOP_WORDS, identifiers, words
from codemoor.team.connection import Connection, connect
from codemoor.team.migrating import require_schema
from codemoor.team.records import TeamUnreachable
from codemoor.team.vectors import vector_text

_UNDATED = datetime.fromtimestamp(0, UTC)


class TeamSearch(NamedTuple):
    queries: list[str]
    """With none, the newest notes are found."""
    model: str | None
    vectors: list[Vectors]
    """One for each query, if there is a model."""
    most: int
    """How many notes each query finds by meaning, and as many by words."""
    filters: dict[str, Any]
    """The fields of the database's type `codemoor.filters`."""


class _Line(NamedTuple):
    connection: Connection
    closing: ExitStack


_idle: dict[str, _Line] = {}


def search(databases: Sequence[str], request: TeamSearch) -> list[Guests | CodemoorError]:
    """For each database, what it found or why it did not. It returns within the time limit."""
    deadline = time.monotonic() + limits.TEAM_SEARCH_SECONDS
    searches = [Pending(partial(_search_one, database, request)) for database in databases]
    return [_awaited(one, deadline) for one in searches]


@atexit.register
def close_connections() -> None:
    while _idle:
        _idle.popitem()[1].closing.close()


def _awaited(search: Pending[Guests], deadline: float) -> Guests | CodemoorError:
    try:
        return search.outcome(deadline)
    except TimeoutError:
        return TeamUnreachable(f"The team's database did not answer within {limits.TEAM_SEARCH_SECONDS} s.")
    except CodemoorError as error:
        return error


def _search_one(database: str, request: TeamSearch) -> Guests:
    asked = [_telling_words(query) for query in request.queries]
    vectors: Sequence[str | None] = list(map(vector_text, request.vectors)) or [None] * len(asked)
    payload = {
        "questions": [{"words": some, "vector": vector} for some, vector in zip(asked, vectors, strict=True)],
        "ids": [query.lower() for query in request.queries if query.isascii() and query.isprintable()],
        "model": request.model,
        "most": request.most,
        "filters": request.filters,
    }
    answer = _ask(database, json.dumps(payload, default=datetime.isoformat))
    holding = {
        word: count
        for some, counts in zip(asked, answer["holding"], strict=True)
        for word, count in zip(some, counts, strict=False)
    }
    return Guests([guest for row in answer["found"] if (guest := _guest(request, *row))], answer["total"], holding)


def _telling_words(query: str) -> list[str]:
    """The parts of each identifier, and the whole; of a long question, the longest."""
    found = list(dict.fromkeys(word for name in identifiers(query) for word in (*words(name), "".join(words(name)))))
    telling = [word for word in found if word and word not in STOP_WORDS] or found
    return sorted(telling, key=len, reverse=True)[: limits.TEAM_QUERY_WORDS]


def _guest(request: TeamSearch, workspace: str, note_id: str, file: str, similarities: list[float]) -> Guest | None:
    """Any writer can store any text, so what is not a note under its own id is passed over."""
    try:
        note = parse_note(file, _UNDATED)
    except Unreadable:
        return None
    meaning = dict(zip(request.queries, similarities, strict=False))
    return Guest(note, workspace, meaning) if note.id == note_id and not is_message(note) else None


def _ask(database: str, payload: str) -> Any:
    if kept := _idle.pop(database, None):
        with suppress(TeamUnreachable):  # The server may have closed it since.
            return _ask_on(kept, database, payload)
    with ExitStack() as closing:
        connection = closing.enter_context(connect(database))
        require_schema(connection)
        line = _Line(connection, closing.pop_all())
    return _ask_on(line, database, payload)


def _ask_on(line: _Line, database: str, payload: str) -> Any:
    """Keeps the connection for the next search. An error passes through `connect`, which closes it and explains."""
    from psycopg import sql

    with line.closing:
        statements = sql.SQL("SET LOCAL statement_timeout = {}; SELECT codemoor.search({})")
        cursor = line.connection.execute(statements.format(int(limits.TEAM_SEARCH_SECONDS * 1000), payload))
        cursor.nextset()
        answer = cursor.fetchall()[0][0]
        kept = _Line(line.connection, line.closing.pop_all())
    if _idle.setdefault(database, kept) is not kept:
        kept.closing.close()
    return answer
