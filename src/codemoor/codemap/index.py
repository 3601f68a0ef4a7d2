"""The index of one checkout: its files, and the symbols in them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from codemoor.codemap.derived import Derived, content_key
from codemoor.codemap.outline import Outline, outline_of
from codemoor.config import Config
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout
from codemoor.repo.files import FileList
from codemoor.retrieval.words import exact_term, text_key
from codemoor.storage.cache import Cache
from codemoor.syntax.records import Symbol, symbol_id

if TYPE_CHECKING:
    from codemoor.codemap.corpus import Corpus

_Value = TypeVar("_Value")


class Located(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def id(self) -> str:
        return symbol_id(self.path, self.symbol)


class CodeIndex:
    """One reply sees one moment: that of its first `refresh`. Files are parsed when first asked for."""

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
        return (
            {path for path, last in self._changed_in.items() if last > generation}
            if generation < self.generation
            else set()
        )

    def derived(self, stage: str, function: Callable[[str, str], _Value]) -> Derived[_Value]:
        if function not in self._derived:
            self._derived[function] = Derived(self.listing, self.cache, self.notices, stage, function)
        return self._derived[function]

    def all_outlines(self) -> dict[str, Outline]:
        return self.outlines.get_many(self.listing.files)

    @property
    def is_built(self) -> bool:
        """True when `corpus` costs nothing."""
        return self._corpus is not None

    @property
    def corpus(self) -> "Corpus":
        if self._corpus is None:
            outlines = self.all_outlines()
            from codemoor.codemap.corpus import Corpus

            self._corpus = Corpus(outlines)
        return self._corpus

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        outline = self.outlines.get(path)
        return outline.symbols if outline else ()

    def symbol(self, path: str, local_id: str) -> Symbol | None:
        outline = self.outlines.get(path)
        return outline.symbol_named(local_id) if outline else None

    def named(self, name: str) -> list[Located]:
        """Every symbol with exactly this name, by path."""
        corpus = self.corpus
        files, _ = corpus.defined.find(exact_term(name))
        return [
            Located(corpus.paths[file], symbol)
            for file in files
            for symbol in corpus.outlines[file].symbols
            if symbol.name == name
        ]

    def lines(self, path: str) -> list[str]:
        """From the working tree."""
        return self.listing.read(path).text.split("\n")

    def prune(self) -> None:
        """Lets go of old cache entries that this checkout has no use for."""
        contents = {content_key(path, file.blob) for path, file in self.listing.files.items()}
        self.cache.prune({*contents, *self.corpus.card_keys.tolist()})

    def close(self) -> None:
        self.listing.close()
        self.cache.close()
