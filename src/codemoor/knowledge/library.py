"""Answers the knowledge tool and the box command."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from codemoor.code.index import CodeIndex
from codemoor.core import inputs, limits
from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.knowledge.boxes import BoxFolder
from codemoor.knowledge.passages import BOX_ACTIONS, COMMANDS, Box, CutText, Knowledge, Passage
from codemoor.knowledge.ranking import Passages, Ranker
from codemoor.knowledge.scratch import Scratch, SessionScratch, delete_expired
from codemoor.knowledge.sources import Sources
from codemoor.retrieval.embedder import Embedder

if TYPE_CHECKING:
    from codemoor.retrieval.embedder import Encoder
    from codemoor.retrieval.vectors import VectorStore

_BEFORE_THE_MATCH = 100
_PAGE = 10_500
"""Leaves room under a reply's cap for the source's name and for warnings."""

_STORED = "stored://"
_PASSAGES, _LINES = 5, 50


def matching_lines(pattern: str, texts: Mapping[str, CutText]) -> Iterator[Passage]:
    import regex

    _check_repeats(pattern)
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InputError(f"pattern is not a valid regex ({error}). Put \\ before a literal ( [ * + or ?.") from error
    deadline = time.monotonic() + limits.MATCH_SECONDS
    try:
        for source, text in texts.items():
            for number, line in enumerate(text.text.removesuffix("\n").split("\n"), 1):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if found := compiled.search(line, timeout=left):
                    yield text.hit(source, _around(line, found.start()), number)
    except (TimeoutError, MemoryError) as error:
        raise InputError(
            f"pattern took over the time limit of {limits.MATCH_SECONDS:g} s. Simplify it, or name one source."
        ) from error


def page_of(text: str, offset: int) -> str:
    """As much as fits a reply once it is quoted or escaped. It ends with a line or a word where it can."""
    page = text[offset : offset + _PAGE]
    while (size := len(json.dumps(page, ensure_ascii=False)) + page.count("\n")) > _PAGE:
        page = page[: len(page) * _PAGE // size]
    if offset + len(page) >= len(text):
        return page
    return page[: page.rfind("\n", len(page) // 2) + 1 or page.rfind(" ", len(page) // 2) + 1 or None]


def _check_repeats(pattern: str) -> None:
    """Compiling writes counted repeats out, and no time limit covers that."""
    repeats = re.findall(r"(\)\s*)?\{\s*(\d+)", re.sub(r"\\[\\{]", "x", pattern))  # An escaped brace counts nothing.
    counts = [(bool(group), max(int(count), 1)) for group, count in repeats]
    nested = math.prod(count for is_group, count in counts if is_group)
    if nested * max(sum(count for is_group, count in counts if not is_group), 1) > limits.PATTERN_REPEATS:
        raise InputError(f"pattern repeats more than {limits.PATTERN_REPEATS:,} times. Use + or * for a large count.")


def _around(line: str, place: int) -> str:
    shown = limits.MATCHED_LINE_CHARACTERS
    start = max(min(place - _BEFORE_THE_MATCH, len(line) - shown), 0)
    return "…" * (start > 0) + line[start : start + shown] + "…" * (start + shown < len(line))


class KnowledgeRequest(NamedTuple):
    command: str
    query: str | None
    source: str | None
    key: str | None
    content: str | None
    pattern: str | None
    max_results: int | None
    offset: int
    session: str | None
    confined: bool


class Library:
    def __init__(self, index: CodeIndex, config: Config, embedder: Embedder) -> None:
        self.generation = 0
        """Goes up when there may be new passages to embed."""
        self._config = config
        self._embedder = embedder
        self._notices = index.notices
        self._home = index.checkout.home
        self._cache = Cache(config.cache_dir / "knowledge" / index.cache.path.name, index.notices)
        self._sources = Sources(index.checkout, config, self._cache, index.notices)
        self._ranker = Ranker(self._cache)
        self._own_scratch = Scratch()
        self._in_use: dict[str, CutText] = {}

    def answer(self, request: KnowledgeRequest) -> Knowledge:
        command = inputs.choice("command", request.command, COMMANDS)
        inputs.number("offset", request.offset, 0)
        delete_expired(self._config)
        answers = {
            "search": self._search,
            "store": self._store,
            "delete": self._delete,
            "read": self._read,
            "match": self._match,
            "sync": self._sync,
        }
        return answers[command](request._replace(command=command))

    def box(self, action: str, target: str | None, name: str | None) -> Knowledge:
        action, boxes = inputs.choice("action", action, BOX_ACTIONS), self._sources.boxes
        target = inputs.text("target", target or "", limits.QUERY_CHARACTERS)
        if not target and action in ("add", "remove"):
            raise InputError(f"box {action} needs {'a git URL or a folder' if action == 'add' else 'the id of a box'}.")
        if action == "remove":
            removed = boxes.remove(target)
            return self._result("box remove", boxes=[Box(removed.id, removed.origin, 0)])
        if action == "add":
            chosen = [boxes.add(target, name)]
        else:
            chosen = boxes.update(target) if action == "update" else boxes.all()
        return self._result(f"box {action}", boxes=list(map(self._indexed, chosen)))

    def read_everything(self) -> None:
        """So that `unembedded` covers it."""
        self._use(self._sources.everything(confined=False))

    def expect_background(self) -> None:
        self._ranker.has_background = True

    def unembedded(self, encoder: Encoder, most: int) -> tuple[VectorStore, dict[int, str]]:
        return self._ranker.stores.of(encoder), self._ranker.unembedded(Passages(self._in_use), encoder, most)

    def close(self) -> None:
        self._cache.close()

    def _search(self, request: KnowledgeRequest) -> Knowledge:
        query = _needed(request, "query", request.query, limits.QUERY_CHARACTERS)
        count = inputs.result_count("max_results", _PASSAGES if request.max_results is None else request.max_results)
        self._embedder.start()
        source, texts = self._scope(request)
        passages, most = Passages(texts), request.offset + count + 1
        if not passages.keys:
            return self._result("search", source=source)
        hits = self._embedder.attempt(lambda encoder: self._ranker.rank(query, passages, most, encoder))
        return self._paged(request, source, hits[request.offset :], count)

    def _match(self, request: KnowledgeRequest) -> Knowledge:
        if not request.pattern:
            raise InputError("match needs pattern: a regex to look for in each line.")
        inputs.text("pattern", request.pattern, limits.QUERY_CHARACTERS)
        count = _LINES if request.max_results is None else request.max_results
        inputs.result_count("max_results", count, limits.STRUCTURAL_RESULTS)
        source, texts = self._scope(request)
        lines = islice(matching_lines(request.pattern, texts), request.offset, request.offset + count + 1)
        return self._paged(request, source, list(lines), count)

    def _read(self, request: KnowledgeRequest) -> Knowledge:
        _needed(request, "source", request.source or request.key, limits.QUERY_CHARACTERS)
        source, whole = self._named(request)
        page = page_of(whole.text, request.offset)
        end = request.offset + len(page)
        return self._result("read", source=source, text=page, next_offset=end if end < len(whole.text) else None)

    def _store(self, request: KnowledgeRequest) -> Knowledge:
        key = _key(request)
        self._scratch(request).store(key, _needed(request, "content", request.content, limits.SCRATCH_CHARACTERS))
        return self._result("store", source=_STORED + key)

    def _delete(self, request: KnowledgeRequest) -> Knowledge:
        key = _key(request)
        if not self._scratch(request).delete(key):
            raise _unknown_key(key)
        self._in_use.pop(_STORED + key, None)
        return self._result("delete", source=_STORED + key)

    def _sync(self, request: KnowledgeRequest) -> Knowledge:
        self._sources.boxes.fetch_missing()
        self._sources.readings.retry_faults()
        boxes = [self._indexed(box, request.confined) for box in self._sources.boxes.all()]
        self._use(self._sources.everything(request.confined))
        self._notices.retract("Run sync for those in boxes")
        self._cache.prune({*self._sources.readings.cache_keys(), *Passages(self._in_use).keys})
        return self._result("sync", boxes=boxes)

    def _scope(self, request: KnowledgeRequest) -> tuple[str | None, dict[str, CutText]]:
        if (request.source or request.key or "").strip():
            source, text = self._named(request)
            return source, self._use({source: text})
        stored = {_STORED + key: text for key, text in self._scratch(request).texts().items()}
        texts = self._sources.everything(request.confined) | stored
        self._in_use = {source: text for source, text in self._in_use.items() if source in texts}
        if not texts:
            self._notices.warn("Nothing is indexed yet. Give a source, or put documents in .box/.")
        return None, self._use(texts)

    def _named(self, request: KnowledgeRequest) -> tuple[str, CutText]:
        written = inputs.text("source", request.source or "", limits.QUERY_CHARACTERS)
        if written and not written.startswith(_STORED):
            try:
                return self._sources.one(written, request.confined, continues=request.offset > 0)
            except InputError:
                if not self._scratch(request).get(written):  # A bare key will do.
                    raise
        key = _key(request._replace(key=written or request.key))
        if not (text := self._scratch(request).get(key)):
            raise _unknown_key(key)
        return _STORED + key, text

    def _scratch(self, request: KnowledgeRequest) -> Scratch | SessionScratch:
        session = inputs.text("session", request.session or "")
        return SessionScratch(self._config, self._home, session) if session else self._own_scratch

    def _indexed(self, box: BoxFolder, confined: bool = False) -> Box:
        return Box(box.id, box.origin, len(self._use(self._sources.of_box(box, confined))))

    def _use(self, texts: dict[str, CutText]) -> dict[str, CutText]:
        self.generation += not texts.items() <= self._in_use.items()
        self._in_use |= texts
        return texts

    def _paged(self, request: KnowledgeRequest, source: str | None, hits: list[Passage], count: int) -> Knowledge:
        following = request.offset + count if len(hits) > count else None
        return self._result(request.command, hits[:count], source, next_offset=following)

    def _result(
        self,
        command: str,
        hits: Sequence[Passage] = (),
        source: str | None = None,
        text: str | None = None,
        boxes: Sequence[Box] = (),
        next_offset: int | None = None,
    ) -> Knowledge:
        return Knowledge(command, list(hits), source, text, list(boxes), next_offset, self._notices.take())


def _needed(request: KnowledgeRequest, name: str, value: str | None, limit: int) -> str:
    if not (given := inputs.text(name, value or "", limit)):
        raise InputError(f"{request.command} needs {name}. Give it, and call again.")
    return given


def _key(request: KnowledgeRequest) -> str:
    """A stored text's source stands for its key."""
    written = request.key or (request.source if (request.source or "").startswith(_STORED) else None)
    return mask(_needed(request, "key", (written or "").removeprefix(_STORED), limits.FIELD_CHARACTERS))


def _unknown_key(key: str) -> InputError:
    return InputError(f"Nothing is stored under the key {key!r} in this session. Check the key, or store it again.")
