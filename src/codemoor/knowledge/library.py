"""Answers the knowledge tool and the box command."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from codemoor.code.index import CodeIndex
from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.knowledge.boxes import BoxFolder
from codemoor.knowledge.passages import Box, CutText, Knowledge, Passage
from codemoor.knowledge.ranking import Passages, Ranker
from codemoor.knowledge.requests import STORED, BoxRequest, KnowledgeRequest
from codemoor.knowledge.scratch import Scratch, SessionScratch, delete_expired
from codemoor.knowledge.sources import Sources
from codemoor.retrieval.embedder import Embedder, Encoder
from codemoor.retrieval.vectors import VectorStore

_BEFORE_THE_MATCH = 100
_PAGE = 10_500
"""Leaves room under a reply's cap for the source's name and for warnings."""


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
        delete_expired(self._config)
        answers = {
            "search": self._search,
            "store": self._store,
            "delete": self._delete,
            "read": self._read,
            "match": self._match,
            "sync": self._sync,
        }
        return answers[request.command](request)

    def box(self, request: BoxRequest) -> Knowledge:
        action, target, boxes = request.action, request.target or "", self._sources.boxes
        if action == "remove":
            removed = boxes.remove(target)
            return self._result("box remove", boxes=[Box(removed.id, removed.origin, 0)])
        if action == "add":
            chosen = [boxes.add(target, request.name)]
        elif action == "update":
            chosen = boxes.update(target)
        else:
            chosen = boxes.all()
        return self._result(f"box {action}", boxes=list(map(self._indexed, chosen)))

    def read_everything(self) -> None:
        """Reads all boxes and earlier sources, so that `unembedded` covers them."""
        self._use(self._sources.everything(confined=False))

    def expect_background(self) -> None:
        self._ranker.has_background = True

    def unembedded(self, encoder: Encoder, most: int) -> tuple[VectorStore, dict[int, str]]:
        return self._ranker.stores.of(encoder), self._ranker.unembedded(Passages(self._in_use), encoder, most)

    def close(self) -> None:
        self._cache.close()

    def _search(self, request: KnowledgeRequest) -> Knowledge:
        query = request.query or ""
        self._embedder.start()
        source, texts = self._scope(request)
        passages, most = Passages(texts), request.offset + request.count + 1
        if not passages.keys:
            return self._result("search", source=source)
        hits = self._embedder.attempt(lambda encoder: self._ranker.rank(query, passages, most, encoder))
        return self._paged(request, source, hits[request.offset :])

    def _match(self, request: KnowledgeRequest) -> Knowledge:
        source, texts = self._scope(request)
        lines = islice(
            _matching_lines(request.pattern or "", texts), request.offset, request.offset + request.count + 1
        )
        return self._paged(request, source, list(lines))

    def _read(self, request: KnowledgeRequest) -> Knowledge:
        source, whole = self._named(request)
        page = _page_of(whole.text, request.offset)
        end = request.offset + len(page)
        return self._result("read", source=source, text=page, next_offset=end if end < len(whole.text) else None)

    def _store(self, request: KnowledgeRequest) -> Knowledge:
        key = mask(request.key or "")
        self._scratch(request).store(key, request.content or "")
        return self._result("store", source=STORED + key)

    def _delete(self, request: KnowledgeRequest) -> Knowledge:
        key = mask(request.key or "")
        if not self._scratch(request).delete(key):
            raise _unknown_key(key)
        self._in_use.pop(STORED + key, None)
        return self._result("delete", source=STORED + key)

    def _sync(self, request: KnowledgeRequest) -> Knowledge:
        self._sources.boxes.fetch_missing()
        self._sources.documents.retry_faults()
        boxes = [self._indexed(box, request.confined) for box in self._sources.boxes.all()]
        self._use(self._sources.everything(request.confined))
        self._notices.retract("Run sync for those in boxes")
        self._cache.prune({*self._sources.documents.cache_keys(), *Passages(self._in_use).keys})
        return self._result("sync", boxes=boxes)

    def _scope(self, request: KnowledgeRequest) -> tuple[str | None, dict[str, CutText]]:
        if request.source or request.key:
            source, text = self._named(request)
            return source, self._use({source: text})
        stored = {STORED + key: text for key, text in self._scratch(request).texts().items()}
        texts = self._sources.everything(request.confined) | stored
        self._in_use = {source: text for source, text in self._in_use.items() if source in texts}
        if not texts:
            self._notices.warn("Nothing is indexed yet. Give a source, or put documents in .box/.")
        return None, self._use(texts)

    def _named(self, request: KnowledgeRequest) -> tuple[str, CutText]:
        written = request.source
        if written and not written.startswith(STORED):
            try:
                return self._sources.one(written, request.confined, continues=request.offset > 0)
            except InputError:
                if not self._scratch(request).get(written):  # A stored text may be named without `stored://`.
                    raise
        key = mask(written.removeprefix(STORED) if written else request.key or "")
        if not (text := self._scratch(request).get(key)):
            raise _unknown_key(key)
        return STORED + key, text

    def _scratch(self, request: KnowledgeRequest) -> Scratch | SessionScratch:
        session = request.session
        return SessionScratch(self._config, self._home, session) if session else self._own_scratch

    def _indexed(self, box: BoxFolder, confined: bool = False) -> Box:
        return Box(box.id, box.origin, len(self._use(self._sources.of_box(box, confined))))

    def _use(self, texts: dict[str, CutText]) -> dict[str, CutText]:
        """Adds the texts to those that are to be embedded, and returns them."""
        if not texts.items() <= self._in_use.items():
            self.generation += 1
        self._in_use |= texts
        return texts

    def _paged(self, request: KnowledgeRequest, source: str | None, hits: list[Passage]) -> Knowledge:
        following = request.offset + request.count if len(hits) > request.count else None
        return self._result(request.command, hits[: request.count], source, next_offset=following)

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


def _unknown_key(key: str) -> InputError:
    return InputError(f"Nothing is stored under the key {key!r} in this session. Check the key, or store it again.")


def _matching_lines(pattern: str, texts: Mapping[str, CutText]) -> Iterator[Passage]:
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


def _page_of(text: str, offset: int) -> str:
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
