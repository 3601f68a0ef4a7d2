"""Asks the team's databases a question of `remember`."""

import re
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from codemoor import inputs, limits
from codemoor.dates import parse_time
from codemoor.masking import MASK, mask
from codemoor.memory.guests import Guest, Guests
from codemoor.memory.matching import NOTE_TOKENS
from codemoor.memory.recall import RecallQuery
from codemoor.memory.records import MEMORY_TYPES, TYPE_ALIASES
from codemoor.repo.paths import project_path
from codemoor.retrieval.encoder import Encoder
from codemoor.team.memberships import membership_of
from codemoor.team.searching import TeamSearch, search
from codemoor.workflows.parts import Parts

FEWEST_CANDIDATES = 20


def find_guests(parts: Parts, databases: list[str], request: RecallQuery, queries: list[str], end: int) -> Guests:
    most, filters = min(max(FEWEST_CANDIDATES, 2 * end), limits.TEAM_CANDIDATES), _filters(parts, request)
    sent = [mask(query, strict=True).replace(MASK, " ") for query in queries]

    def asked(encoder: Encoder | None) -> TeamSearch:
        vectors = [encoder.encode_one(query, NOTE_TOKENS) for query in sent] if encoder else []
        return TeamSearch(sent, encoder.identity if encoder else None, vectors, most, filters)

    answers = []
    for answer in search(databases, parts.embedder.attempt(asked) if queries else asked(None)):
        if isinstance(answer, Guests):
            answers.append(answer)
        else:
            parts.notices.warn(f"{answer} This answer has only the notes found without it.")
    joined = filter(None, (membership_of([workspace], parts.config) for workspace in parts.store.workspaces.all()))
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


def _filters(parts: Parts, request: RecallQuery) -> dict[str, Any]:
    """They may let more through than was asked for, since the recall applies its own to what comes back."""
    types = inputs.texts("memory_types", request.memory_types)
    paths = [
        project_path(parts.checkout, given.partition("::")[0])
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
