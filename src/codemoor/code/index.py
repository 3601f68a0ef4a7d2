"""The index of one checkout: its files and the symbols in them, and ways to select and describe those files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from codemoor.code.file_cache import Derived, content_key
from codemoor.code.outline import Outline, outline_of
from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices
from codemoor.core.text import counted
from codemoor.repo.checkout import Checkout
from codemoor.repo.files import FileList
from codemoor.repo.paths import select
from codemoor.retrieval.words import exact_term, text_key
from codemoor.syntax.languages import is_program, language_name, languages_called, starts_as_program
from codemoor.syntax.records import Symbol, symbol_id

if TYPE_CHECKING:
    from codemoor.code.corpus import Corpus

_Value = TypeVar("_Value")


class Located(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def id(self) -> str:
        return symbol_id(self.path, self.symbol)


class CodeIndex:
    """A call sees the files as they were at its first `refresh`. Files are parsed when first asked for."""

    def __init__(self, checkout: Checkout, config: Config, notices: Notices) -> None:
        self.checkout = checkout
        self.notices = notices
        self.cache = Cache(config.cache_dir / "code" / f"{text_key(str(checkout.home)) % 2**64:016x}.sqlite", notices)
        self.listing = FileList(checkout, config.exclude, self.cache, notices)
        self.generation = 0
        """Goes up whenever a file changes."""
        self._is_fresh = False
        self._changed_in: dict[str, int] = {}
        self._derived: dict[object, Derived[Any]] = {}
        self._corpus: Corpus | None = None
        self.outlines = self.derived("Reading", outline_of)

    def refresh(self) -> None:
        """Looks at the disk, unless that was done since the last `expire`."""
        changed = set() if self._is_fresh else self.listing.refresh()
        self._is_fresh = True
        if changed:
            self.generation += 1
            self._changed_in.update(dict.fromkeys(changed, self.generation))
            self._corpus = None

    def expire(self) -> None:
        self._is_fresh = False

    def changed_since(self, generation: int) -> set[str]:
        if generation >= self.generation:
            return set()
        return {path for path, last in self._changed_in.items() if last > generation}

    def derived(self, stage: str, function: Callable[[str, str], _Value]) -> Derived[_Value]:
        """The cached values of `function(path, text)`. `stage` names the work in progress reports."""
        if function not in self._derived:
            self._derived[function] = Derived(self.listing, self.cache, self.notices, stage, function)
        return self._derived[function]

    def all_outlines(self) -> dict[str, Outline]:
        return self.outlines.get_many(self.listing.files)

    @property
    def is_built(self) -> bool:
        """True when `corpus` is ready, so that asking for it reads no file."""
        return self._corpus is not None

    @property
    def corpus(self) -> "Corpus":
        if self._corpus is None:
            outlines = self.all_outlines()
            from codemoor.code.corpus import Corpus

            self._corpus = Corpus(outlines)
        return self._corpus

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        outline = self.outlines.get(path)
        return outline.symbols if outline else ()

    def symbol(self, path: str, local_id: str) -> Symbol | None:
        outline = self.outlines.get(path)
        return outline.symbol_named(local_id) if outline else None

    def named(self, name: str) -> list[Located]:
        """Every symbol with exactly this name, by path. A test's title is no name."""
        corpus = self.corpus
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
        self.cache.prune({*contents, *self.corpus.card_keys.tolist()})

    def close(self) -> None:
        self.listing.close()
        self.cache.close()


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
    started = index.derived("Looking for scripts", starts_as_program).get_many(bare)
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

    parsed = index.derived("Checking syntax", hides_code).get_many(suspects)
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
