"""Searches every workspace that a member can reach, in one round trip to each database."""

import atexit
import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from codemoor.core import limits
from codemoor.core.errors import CodemoorError
from codemoor.core.masking import MASK, mask
from codemoor.core.threads import Pending
from codemoor.notes.context import Context
from codemoor.notes.recall.candidates import TeamHit, TeamHits
from codemoor.notes.recall.filters import period, wanted_paths
from codemoor.notes.recall.index import NOTE_TOKENS
from codemoor.notes.requests import RememberRequest
from codemoor.notes.store.captures import is_message
from codemoor.notes.store.format import parse_note
from codemoor.notes.store.headers import Unreadable
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.words import STOP_WORDS, identifiers, word_terms, words
from codemoor.team.database import Connection, connect, require_schema
from codemoor.team.exchange import vector_text
from codemoor.team.records import TeamUnreachable
from codemoor.team.state import membership_of

_UNDATED = datetime.fromtimestamp(0, UTC)

FEWEST_CANDIDATES = 20


class TeamSearch(NamedTuple):
    queries: list[str]
    """With none, the newest notes are found. What may be a secret in them is not sent."""
    model: str | None
    vectors: list[Vectors]
    """One for each query, if there is a model."""
    most: int
    """How many notes each query finds by meaning, and as many by words."""
    filters: dict[str, Any]
    """The fields of the database's type `codemoor.filters`."""


class _OpenConnection(NamedTuple):
    connection: Connection
    closing: ExitStack


_idle: dict[str, _OpenConnection] = {}
"""By database, a connection that is kept open for the next search."""


def search_teams(context: Context, databases: list[str], request: RememberRequest) -> TeamHits:
    """What all the databases find for the request. One that fails costs a warning, and not the answer."""
    filters = _filters(context, request)
    most = min(max(FEWEST_CANDIDATES, 2 * (request.offset + request.limit)), limits.TEAM_CANDIDATES)
    queries = list(request.query)

    def team_search(encoder: Encoder | None) -> TeamSearch:
        if encoder is None:
            return TeamSearch(queries, None, [], most, filters)
        vectors = [encoder.encode_one(_without_secrets(query), NOTE_TOKENS) for query in queries]
        return TeamSearch(queries, encoder.identity, vectors, most, filters)

    forgotten = _forgotten(context)
    found, total, holding = [], 0, Counter[int]()
    for answer in search(databases, context.embedder.attempt(team_search) if queries else team_search(None)):
        if isinstance(answer, CodemoorError):
            context.notices.warn(f"{answer} This answer has only the notes found without it.")
            continue
        found += [hit for hit in answer.found if hit.note.id not in forgotten]
        total += answer.total
        holding.update(answer.holding)
    return TeamHits(found, total, holding)


def search(databases: Sequence[str], request: TeamSearch) -> list[TeamHits | CodemoorError]:
    """For each database, what it found or why it did not. It returns within the time limit."""
    deadline = time.monotonic() + limits.TEAM_SEARCH_SECONDS
    searches = [Pending(partial(_search_one, database, request)) for database in databases]
    return [_awaited(one, deadline) for one in searches]


@atexit.register
def close_connections() -> None:
    while _idle:
        _idle.popitem()[1].closing.close()


def _awaited(search: Pending[TeamHits], deadline: float) -> TeamHits | CodemoorError:
    try:
        return search.outcome(deadline)
    except TimeoutError:
        return TeamUnreachable(f"The team's database did not answer within {limits.TEAM_SEARCH_SECONDS} s.")
    except CodemoorError as error:
        return error


def _search_one(database: str, request: TeamSearch) -> TeamHits:
    queries = [_without_secrets(query) for query in request.queries]
    asked = [_telling_words(query) for query in queries]
    vectors: Sequence[str | None] = list(map(vector_text, request.vectors)) or [None] * len(asked)
    payload = {
        "questions": [{"words": some, "vector": vector} for some, vector in zip(asked, vectors, strict=True)],
        "ids": [query.lower() for query in queries if query.isascii() and query.isprintable()],
        "model": request.model,
        "most": request.most,
        "filters": request.filters,
    }
    answer = _ask(database, json.dumps(payload, default=datetime.isoformat))
    holding = {
        term: count
        for some, counts in zip(asked, answer["holding"], strict=True)
        for word, count in zip(some, counts, strict=False)
        for term in word_terms(word)
    }
    hits = [_hit(request, *row) for row in answer["found"]]
    return TeamHits([hit for hit in hits if hit], answer["total"], holding)


def _telling_words(query: str) -> list[str]:
    """The parts of each identifier, and the whole; of a long question, the longest."""
    found = list(dict.fromkeys(word for name in identifiers(query) for word in (*words(name), "".join(words(name)))))
    telling = [word for word in found if word and word not in STOP_WORDS] or found
    return sorted(telling, key=len, reverse=True)[: limits.TEAM_QUERY_WORDS]


def _hit(request: TeamSearch, workspace: str, note_id: str, file: str, similarities: list[float]) -> TeamHit | None:
    """Any writer can store any text, so what is not a note under its own id is passed over."""
    try:
        note = parse_note(file, _UNDATED)
    except Unreadable:
        return None
    if note.id != note_id or is_message(note):
        return None
    return TeamHit(note, workspace, dict(zip(request.queries, similarities, strict=False)))


def _ask(database: str, payload: str) -> Any:
    if kept := _idle.pop(database, None):
        with suppress(TeamUnreachable):  # The server may have closed it since.
            return _ask_on(kept, database, payload)
    with ExitStack() as closing:
        connection = closing.enter_context(connect(database))
        require_schema(connection)
        opened = _OpenConnection(connection, closing.pop_all())
    return _ask_on(opened, database, payload)


def _ask_on(opened: _OpenConnection, database: str, payload: str) -> Any:
    """Keeps the connection for the next search. An error passes through `connect`, which closes it and explains."""
    from psycopg import sql

    with opened.closing:
        statements = sql.SQL("SET LOCAL statement_timeout = {}; SELECT codemoor.search({})")
        cursor = opened.connection.execute(statements.format(int(limits.TEAM_SEARCH_SECONDS * 1000), payload))
        cursor.nextset()
        answer = cursor.fetchall()[0][0]
        kept = _OpenConnection(opened.connection, opened.closing.pop_all())
    if _idle.setdefault(database, kept) is not kept:
        kept.closing.close()
    return answer


def _without_secrets(query: str) -> str:
    return mask(query, strict=True).replace(MASK, " ")


def _forgotten(context: Context) -> set[str]:
    """The ids of the notes that were forgotten here since the last sync, and so are still in a database."""
    memberships = (membership_of([workspace], context.config) for workspace in context.store.workspaces.all())
    return {note_id for membership in memberships if membership for note_id in membership.forgotten()}


def _filters(context: Context, request: RememberRequest) -> dict[str, Any]:
    """They may let more through than was asked for, since the recall applies its own to what comes back."""
    earliest, latest = period(request)
    top_folders = [re.split(r"[^\w.-]", path)[0] for path in wanted_paths(request, context.checkout)]
    tags, author = request.tags, request.author or ""
    filters = {
        "types": list(request.memory_types),
        # What the server takes for the same letter in another case depends on its locale.
        "tags": all(tag.isascii() and mask(tag, strict=True) == tag for tag in tags) and [tag.lower() for tag in tags],
        "author": author.isascii() and author.lower(),
        "earliest": request.created_after and earliest,
        "latest": request.created_before and latest,
        "mentions": all(top_folders) and top_folders,
    }
    return {name: value for name, value in filters.items() if value}
