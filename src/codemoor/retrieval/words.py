"""Cuts text into search terms: identifiers are split, words are stemmed, and each term is a 32-bit number."""

import hashlib
import re
import threading
import unicodedata
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import Stemmer

STOP_WORDS = frozenset(
    "a about an and are as at be been but by can could did do does for from had has have how i if in into is it its "  # noqa: SIM905
    "me my of on or our s should so t than that the their them then there these they this those to us was we were "
    "what when where which who why will with would you your".split()
)

_IDENTIFIER = re.compile(r"\w+(?:(?<=\b[A-Za-z])(?:\+\+|#)(?!\w))?")
_SIGN_AFTER_LETTER = re.compile(r"[+#](?<=[A-Za-z].)")
_SEPARATORS = {code: " " for code in range(128) if not _IDENTIFIER.match(chr(code))}
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_ASCII_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
# Slow to compile, so that waits until a text needs it.
_PART = rf"[{_UNSPACED}]+|[A-Z]+s?(?![^\W\dA-Z_{_UNSPACED}])|[A-Z]?[^\W\dA-Z_{_UNSPACED}]+|\d+"
_LONGEST_IDENTIFIER = 80

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_guard = threading.Lock()


class Bags(NamedTuple):
    """The terms of several documents as packed arrays, which are joined without being decoded."""

    terms: bytes
    counts: bytes
    sizes: bytes
    """For each document, how many distinct terms it has."""
    lengths: bytes


def identifiers(text: str) -> list[str]:
    if not text.isascii():
        return _IDENTIFIER.findall(unicodedata.normalize("NFKC", text))
    # Where there is no name such as `C++`, splitting finds the same, several times as fast.
    return _IDENTIFIER.findall(text) if _SIGN_AFTER_LETTER.search(text) else text.translate(_SEPARATORS).split()


def words(text: str) -> list[str]:
    """The lower-case words, with `parseHTTPHeader` as three."""
    return list(chain.from_iterable(map(_split, identifiers(text))))


def terms(text: str) -> Iterable[int]:
    return chain.from_iterable(map(_terms, identifiers(text)))


def word_terms(text: str) -> list[int]:
    """A term for each word, and none for whole identifiers."""
    return [term for identifier in identifiers(text) for term in _terms(identifier)[: len(_split(identifier))]]


def query_terms(query: str) -> list[int]:
    """Stop words count when the query has nothing else."""
    found = identifiers(query)
    telling = [identifier for identifier in found if identifier.lower() not in STOP_WORDS] or found
    return list(dict.fromkeys(chain.from_iterable(map(_terms, telling))))


def stems(query: str) -> list[str]:
    """How each content word starts in any of its forms, for finding it in plain text."""
    with _stemmer_guard:
        found = _stemmer.stemWords([word for word in words(query) if word not in STOP_WORDS])
    return [stem.removesuffix("i") if len(stem) > 3 else stem for stem in found]


def exact_term(name: str) -> int:
    """A term for a name just as it is written, which no word shares."""
    return zlib.crc32(b"=" + name.encode(errors="replace"))


def compound_term(name: str) -> int:
    """The term for the whole of a name that has several words. Zero for one word, which any text may have."""
    return _terms(name)[-1] if name.isidentifier() and len(_split(name)) > 1 else 0


def pack(documents: Sequence[Iterable[int]]) -> Bags:
    packed_terms, counts, sizes, lengths = array("I"), array("I"), array("I"), array("I")
    for document in documents:
        bag = Counter(document)
        packed_terms.extend(bag)
        counts.extend(bag.values())
        sizes.append(len(bag))
        lengths.append(bag.total())
    small_counts = bytes(counts.tolist() if max(counts, default=0) < 256 else [min(count, 255) for count in counts])
    return Bags(packed_terms.tobytes(), small_counts, sizes.tobytes(), lengths.tobytes())


@lru_cache(maxsize=1 << 16)
def _split(identifier: str) -> tuple[str, ...]:
    if identifier[-1] in "+#":
        return (identifier.lower(),)
    if identifier.isascii():
        return tuple(map(str.lower, _ASCII_PART.findall(identifier))) if len(identifier) <= _LONGEST_IDENTIFIER else ()
    parts: list[str] = []
    for part in re.findall(_PART, identifier):
        if re.match(f"[{_UNSPACED}]", part):
            # These scripts put no space between words; pairs of characters stand in for them.
            parts += [part[index : index + 2] for index in range(max(len(part) - 1, 1))]
        else:
            parts.append(_without_accents(part.casefold()))
    return tuple(parts)


@lru_cache(maxsize=1 << 16)
def _terms(identifier: str) -> tuple[int, ...]:
    """A term for each word, and one for the whole, so that `web_hook`, `WebHook` and `webhooks` meet."""
    parts = _split(identifier)
    whole = ["".join(parts)] if len(parts) > 1 else []
    with _stemmer_guard:
        stems = _stemmer.stemWords([*parts, *whole])
    return tuple(zlib.crc32(stem.encode()) for stem in stems)


def _without_accents(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))


def text_key(text: str) -> int:
    """Names a text in the cache. It fits SQLite's signed integers."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
