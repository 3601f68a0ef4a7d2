"""New names for what is renamed: some share words with the old name, and some share none."""

import re
from random import Random

_VERBS = ("build", "collect", "derive", "prepare", "resolve", "obtain", "produce", "process", "compute", "evaluate")
_NOUNS = ("entry", "payload", "segment", "outcome", "target", "bundle", "record", "portion", "subject", "element")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def new_name(old: str, taken: set[bytes], rng: Random) -> str:
    words = words_of(old)
    verb, noun = rng.choice(_VERBS), rng.choice(_NOUNS)
    words = rng.choice(([verb, *words[1:]], [*words, noun], [verb, noun]))
    while (name := _spelled_like(old, words)).encode() in taken:
        words.append(rng.choice(_NOUNS))
    taken.add(name.encode())
    return name


def _spelled_like(old: str, words: list[str]) -> str:
    bare = old.lstrip("_")
    if bare.islower():
        return old.removesuffix(bare) + "_".join(words)
    first = words[0].title() if bare[0].isupper() else words[0]
    return old.removesuffix(bare) + first + "".join(word.title() for word in words[1:])
