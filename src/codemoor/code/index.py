"""The index of one checkout: its files and the symbols in them, and ways to select and describe those files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from codemoor.code.file_cache import Derived, content_key
from codemoor.code.outline import Outline, outline_of
from codemoor.code.requests import SearchRequest
from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.deadline import Deadline
from codemoor.core.errors import InputError, Notices, NotIndexedError
from codemoor.core.installation import cache_version
from codemoor.core.text import counted
from codemoor.repo.checkout import Checkout
from codemoor.repo.files import FileList
from codemoor.repo.paths import select
from codemoor.retrieval.words import exact_term, text_key
from codemoor.syntax.languages import is_program, language_name, languages_called, modes_of, starts_as_program
from codemoor.syntax.records import Symbol, symbol_id

if TYPE_CHECKING:
    from codemoor.code.corpus import Corpus
    from codemoor.code.text_scan import TextScan

_Value = TypeVar("_Value")

_QUICKLY_SCANNED = 3_000
_SURELY_LISTED = 15_000
"""That many new files are read in time. With more, a search first scans them for those to begin with."""


class Located(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def id(self) -> str:
        return symbol_id(self.path, self.symbol)


@dataclass
class _Call:
    """What one call has done, so that it does nothing twice."""

    search: SearchRequest | None = None
    is_fresh: bool = False
    has_loaded: bool = False
    """The corpus has all that the cache had."""
    has_tried: bool = False
    """The corpus has all that there was time for."""
    scanned: set[str] = field(default_factory=set)
    """The names whose files are all in the corpus."""


class CodeIndex:
    """A call sees the files as they were at its first `refresh`. Files are parsed when first asked for.

    At a call's deadline, `corpus` and `get_some` give what there is, and the reply says so. All else gives the same
    answer as a whole index would, or raises NotIndexedError. So nothing partial gets into a cache or a note.
    """

    def __init__(self, checkout: Checkout, config: Config, notices: Notices) -> None:
        self.checkout = checkout
        self.notices = notices
        self.cache = Cache(config.cache_dir / "code" / f"{text_key(str(checkout.home)) % 2**64:016x}.sqlite", notices)
        self.listing = FileList(checkout, config.exclude, self.cache, notices)
        self.generation = 0
        """Goes up whenever a file changes."""
        self.deadline = Deadline()
        self._changed_in: dict[str, int] = {}
        self._derived: dict[object, Derived[Any]] = {}
        self._corpus: Corpus | None = None
        self._outdated: set[str] = set()
        """The files that the corpus lacks, or has as they were."""
        self._corpus_generation = 0
        self._is_behind = False
        """A call has had to do without the whole corpus."""
        self._was_whole = False
        self.outlines = self.derived("Reading", outline_of)
        self._call = _Call()

    @contextmanager
    def call(self, deadline: Deadline) -> Iterator[None]:
        outer, self.deadline = self.deadline, deadline
        self._call = _Call()
        try:
            yield
        finally:
            has_scanned = vars(self).pop("scan", None) is not None
            self._is_behind |= has_scanned or bool(self.deadline.misses)
            self.deadline = outer

    @contextmanager
    def without_deadline(self) -> Iterator[None]:
        """For work of a limited size."""
        outer, self.deadline = self.deadline, Deadline()
        try:
            yield
        finally:
            self.deadline = outer

    def begin_with(self, search: SearchRequest) -> None:
        """Lets this call go without some files, and has it take first those that the search suggests."""
        self._call.search = search

    def refresh(self) -> None:
        """Looks at the disk, once in a call."""
        if not self._call.is_fresh:
            if self.deadline.is_set and not self.deadline.is_lasting and self._is_indexed():
                self.deadline = Deadline()
            changed, self._call.is_fresh = self._list(), True
            self.generation += bool(changed)
            for path in changed:
                self._changed_in.pop(path, None)  # So that the latest come last.
                self._changed_in[path] = self.generation
            self._outdated |= changed
        if self._call.search is None:
            self.require_listing()

    def require_listing(self) -> None:
        if unread := self.listing.unread:
            self.deadline.missed(len(self._outdated | unread))
            raise NotIndexedError(
                f"The project is not indexed yet: {len(unread):,} files are still to be read. {self.deadline.advice}"
            )

    def require_time(self, paths: Iterable[str]) -> None:
        """For a step that a call takes for each of many notes, and that parses those files one by one."""
        deadline = self.deadline
        if deadline.misses and deadline.has_passed() and (left := self.outlines.load(paths)):
            deadline.spare_files -= len(left)
            if deadline.spare_files < 0:
                raise deadline.missed(len(left))

    def changed_since(self, generation: int) -> set[str]:
        return set(takewhile(lambda path: self._changed_in[path] > generation, reversed(self._changed_in)))

    def derived(self, stage: str, function: Callable[[str, str], _Value]) -> Derived[_Value]:
        """The cached values of `function(path, text)`. `stage` names the work in progress reports."""
        if function not in self._derived:
            self._derived[function] = Derived(
                self.listing, self.cache, self.notices, lambda: self.deadline, stage, function
            )
        return self._derived[function]

    def all_outlines(self) -> dict[str, Outline]:
        return self.outlines.get_some(self.listing.files)

    @cached_property
    def scan(self) -> "TextScan":
        from codemoor.code.text_scan import TextScan

        return TextScan(self.listing)

    @property
    def is_built(self) -> bool:
        """True when `corpus` is whole, so that asking for it reads no file."""
        return self._corpus is not None and not (self._outdated or self.listing.unread)

    @property
    def is_unfinished(self) -> bool:
        return self._is_behind or bool(self.listing.unread)

    @property
    def corpus(self) -> "Corpus":
        """Of all files, or of those that the call has time for."""
        if self._corpus is not None and (self.is_built or self._call.has_tried):
            return self._corpus
        self._call.has_tried = self._call.has_loaded = True
        missing = self.outlines.load(sorted(self._outdated))
        wanted = self._suggested(missing, self.deadline.is_near if self.outlines.may_not_fit(missing) else None)
        left = {*self.outlines.compute(list(dict.fromkeys((*wanted, *missing))), self.deadline.is_near)}
        if lacking := left.intersection(wanted) | self.listing.unread:
            self.deadline.missed(len(lacking))
        return self._taken_in(left)

    def complete(self) -> None:
        """Makes the corpus whole, or raises."""
        self.outlines.get_many(sorted(self._outdated))
        self._taken_in(set())

    def corpus_with(self, name: str) -> "Corpus":
        """It holds at least every file that writes the name. Without time to parse all, a scan finds those."""
        corpus = self._at_hand()
        if name in self._call.scanned or not self._outdated:
            return corpus
        if self.deadline.is_interrupted() or not self.can_scan(self._outdated):
            raise self.deadline.missed(len(self._outdated))
        writing = self.scan.writing(name, self._outdated)
        self.outlines.get_many(writing)
        self._call.scanned.add(name)
        return self._taken_in(self._outdated.difference(writing))

    def lacks_files(self) -> bool:
        """Then `named` costs a scan for each name, and may raise."""
        if self.deadline.is_set:
            self._at_hand()
        return self.deadline.is_set and bool(self._outdated)

    def can_scan(self, paths: Collection[str]) -> bool:
        return len(paths) <= _QUICKLY_SCANNED or self.deadline.is_saving or not self.deadline.has_passed()

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        outline = self.outlines.get(path)
        return outline.symbols if outline else ()

    def symbol(self, path: str, local_id: str) -> Symbol | None:
        outline = self.outlines.get(path)
        return outline.symbol_named(local_id) if outline else None

    def named(self, name: str) -> list[Located]:
        """Every symbol with exactly this name, by path. A test's title is no name."""
        corpus = self.corpus_with(name)
        files, _ = corpus.defined.find(exact_term(name))
        return [
            Located(corpus.paths[file], symbol)
            for file in files
            for symbol in corpus.outlines[file].symbols
            if symbol.name == name and not symbol.is_title
        ]

    def lines(self, path: str) -> list[str]:
        """From the working tree."""
        return self.listing.read(path).text.split("\n")

    def prune(self) -> None:
        """Deletes the old cache entries that this checkout does not use."""
        contents = {content_key(path, file.blob) for path, file in self.listing.files.items()}
        corpus = self.corpus
        texts = corpus.text_keys(slice(None))
        self.cache.prune({*contents, *corpus.card_keys.tolist(), *texts.tolist()})

    def close(self) -> None:
        self.listing.close()
        self.cache.close()

    def _list(self) -> set[str]:
        deadline, search = self.deadline, self._call.search
        if search is None or not deadline.is_set:
            return self.listing.refresh(lambda: not deadline.is_saving and deadline.is_near())

        def order(paths: set[str]) -> list[str]:
            may_not_fit = len(paths) > _SURELY_LISTED or deadline.is_half_gone()
            first = self._suggested(sorted(paths), deadline.is_half_gone if may_not_fit else None)
            return [*first, *paths.difference(first)]

        return self.listing.refresh(deadline.ends_listing, order)

    def _suggested(self, paths: list[str], stop_scan: Callable[[], bool] | None) -> list[str]:
        """Those that the call's search can find something in. With `stop_scan`, the likeliest come first."""
        if not (paths and (search := self._call.search)):
            return paths
        allowed = narrowed(self, search.paths, search.language)
        paths = [path for path in paths if allowed is None or path in allowed]
        paths = [path for path in paths if search.mode == "all" or search.mode in modes_of(path)]
        return self.scan.likeliest_first(paths, search.query, stop_scan) if stop_scan else paths

    def _at_hand(self) -> "Corpus":
        """With what the cache has, and with the rest too unless that may take too long."""
        if self._corpus is not None and (self._call.has_loaded or not self._outdated):
            return self._corpus
        self._call.has_loaded = True
        left = self.outlines.load(sorted(self._outdated))
        if not self.outlines.may_not_fit(left):
            left = self.outlines.compute(left, self.deadline.is_near)
        return self._taken_in(set(left))

    def _taken_in(self, left: set[str]) -> "Corpus":
        """The corpus with all outdated files but those, whose outlines are still to be made."""
        from codemoor.code.corpus import Corpus

        if self._corpus is None or not self._corpus.paths:
            self._corpus = Corpus(self.outlines.known(self._outdated - left))
        elif len(left) < len(self._outdated) or self._corpus_generation != self.generation:
            self._corpus = self._corpus.updated(self._outdated, self.outlines.known(self._outdated - left))
        self._outdated, self._is_behind, self._corpus_generation = left, bool(left), self.generation
        if self.is_built and self.listing.files and not self._is_indexed():
            space, key = self._whole_mark
            self.cache.put(space, {key: True})
        return self._corpus

    def _is_indexed(self) -> bool:
        """Whether any process has had a whole corpus of this checkout."""
        self._was_whole = self._was_whole or bool(self.cache.get(*self._whole_mark))
        return self._was_whole

    @property
    def _whole_mark(self) -> tuple[str, str]:
        return f"whole:{cache_version()}", self.checkout.root.as_uri()


def matching_files(index: CodeIndex, patterns: Sequence[str]) -> list[list[str]]:
    """The files of each pattern. A pattern without any is a warning, and all of them without any an error."""
    # A symbol's id stands for its file.
    selections = [select(index.checkout, pattern.partition("::")[0], index.listing.files) for pattern in patterns]
    if unmatched := [pattern for pattern, selected in zip(patterns, selections, strict=True) if not selected]:
        message = (
            f"No file matches {', '.join(unmatched)}. Paths are relative to {index.checkout.root}, "
            "`**` crosses folders, and ignored files are not listed."
        )
        if len(unmatched) == len(patterns):
            raise InputError(message)
        index.notices.warn(message)
    return selections


def narrowed(index: CodeIndex, paths: Sequence[str], language: str | None) -> set[str] | None:
    """The files that match the paths and the language. None when neither is given."""
    files = {path for selected in matching_files(index, paths) for path in selected} if paths else None
    if not language:
        return files
    names = languages_called(language)
    return {path for path in (index.listing.files if files is None else files) if language_name(path) in names}


def unread_programs(index: CodeIndex, paths: Collection[str]) -> list[str]:
    """Describes the programs among `paths`, which are files that a check does not read."""
    bare = (path for path in paths if "." not in path.rpartition("/")[2] and not is_program(path))
    started = index.derived("Looking for scripts", starts_as_program).get_some(bare)
    scripts = [path for path, is_script in started.items() if is_script]
    return [
        *by_language(filter(is_program, paths)),
        *([f"{some_of(scripts)} (script without a suffix)"] if scripts else []),
    ]


def by_language(paths: Iterable[str]) -> list[str]:
    """Such as "12 ruby files", the commonest first."""
    counts = Counter(sorted(map(language_name, paths)))
    return [counted(count, f"{language} file") for language, count in counts.most_common()]


def unread_files(index: CodeIndex, paths: Iterable[str], suspects: Iterable[str]) -> list[str]:
    """Describes the `paths` that could not be opened, and the `suspects` in which a syntax error hides code."""
    from codemoor.syntax.parsing import hides_code

    parsed = index.derived("Checking syntax", hides_code).get_some(suspects)
    damaged = [path for path, is_damaged in parsed.items() if is_damaged]
    files = index.listing.files
    closed = [path for path in paths if (files[path].skipped or "").startswith(("larger", "unreadable"))]
    return [
        *([f"{some_of(closed)} (too large or unreadable)"] if closed else []),
        *([f"part of {some_of(damaged)} (syntax error or unknown syntax)"] if damaged else []),
    ]


def some_of(paths: Collection[str]) -> str:
    """Such as "a.py and 2 more"."""
    return min(paths) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
