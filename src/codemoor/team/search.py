"""Searches every workspace that a member can reach, in one round trip to each database."""

import atexit
import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from codemoor.core import inputs, limits
from codemoor.core.dates import parse_time
from codemoor.core.errors import CodemoorError
from codemoor.core.masking import MASK, mask
from codemoor.core.threads import Pending
from codemoor.notes.context import Context
from codemoor.notes.model import MEMORY_TYPES, TYPE_ALIASES
from codemoor.notes.recall.guests import Guest, Guests
from codemoor.notes.recall.index import NOTE_TOKENS
from codemoor.notes.recall.recall import RecallQuery
from codemoor.notes.store.captures import is_message
from codemoor.notes.store.format import parse_note
from codemoor.notes.store.headers import Unreadable
from codemoor.repo.paths import project_path
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.words import STOP_WORDS, identifiers, words
from codemoor.team.database import Connection, connect, require_schema
from codemoor.team.exchange import vector_text
from codemoor.team.records import TeamUnreachable
from codemoor.team.state import membership_of

_UNDATED = datetime.fromtimestamp(0, UTC)

FEWEST_CANDIDATES = 20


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


def find_guests(context: Context, databases: list[str], request: RecallQuery, queries: list[str], end: int) -> Guests:
    most, filters = min(max(FEWEST_CANDIDATES, 2 * end), limits.TEAM_CANDIDATES), _filters(context, request)
    sent = [mask(query, strict=True).replace(MASK, " ") for query in queries]

    def asked(encoder: Encoder | None) -> TeamSearch:
        vectors = [encoder.encode_one(query, NOTE_TOKENS) for query in sent] if encoder else []
        return TeamSearch(sent, encoder.identity if encoder else None, vectors, most, filters)

    answers = []
    for answer in search(databases, context.embedder.attempt(asked) if queries else asked(None)):
        if isinstance(answer, Guests):
            answers.append(answer)
        else:
            context.notices.warn(f"{answer} This answer has only the notes found without it.")
    joined = filter(None, (membership_of([workspace], context.config) for workspace in context.store.workspaces.all()))
    forgotten = {note_id for membership in joined for note_id in membership.forgotten()}
    return Guests(
        [
            _as_asked(guest, sent, queries)
            for answer in answers
            for guest in answer.found
            if guest.note.id not in forgotten
        ],
        sum(answer.total for answer in answers),
        sum((Counter(answer.holding) for answer in answers), Counter[str]()),
    )


def _as_asked(guest: Guest, sent: list[str], queries: list[str]) -> Guest:
    """The database was asked without what may be a secret."""
    pairs = zip(sent, queries, strict=True)
    return guest._replace(meaning={query: guest.meaning[masked] for masked, query in pairs if masked in guest.meaning})


def _filters(context: Context, request: RecallQuery) -> dict[str, Any]:
    """They may let more through than was asked for, since the recall applies its own to what comes back."""
    types = inputs.texts("memory_types", request.memory_types)
    paths = [
        project_path(context.checkout, given.partition("::")[0])
        for given in inputs.texts("related_files", request.related_files)
    ]
    top_folders = [re.split(r"[^\w.-]", path)[0] for path in paths]
    tags, author = inputs.texts("tags", request.tags), inputs.text("author", request.author or "")
    after, before = (inputs.text("date", day or "") for day in (request.created_after, request.created_before))
    filters = {
        "types": [inputs.choice("memory_types", one, MEMORY_TYPES, TYPE_ALIASES) for one in types],
        # What the server takes for the same letter in another case depends on its locale.
        "tags": all(tag.isascii() and mask(tag, strict=True) == tag for tag in tags) and [tag.lower() for tag in tags],
        "author": author.isascii() and author.lower(),
        "earliest": after and parse_time(after),
        "latest": before and _end_of(before),
        "mentions": all(top_folders) and top_folders,
    }
    return {name: value for name, value in filters.items() if value}


def _end_of(written: str) -> datetime | None:
    """A day without a time is all of that day. None when it is too late to matter."""
    moment = parse_time(written)
    if moment.year == datetime.max.year:
        return None
    return moment if ":" in written else moment + timedelta(days=1)
