"""What a file's path says about it."""

import re
from functools import cache
from typing import NamedTuple

from codemoor.retrieval.words import Bags, pack, text_key, word_terms, words
from codemoor.syntax.file_kinds import modes_of

_SIDELINE = re.compile(
    r"(?:^|/)(?:_*tests?_*|specs?|testdata|fixtures?|__mocks__|e2e|examples?|samples?|demos?|bench(?:es|marks?)?"
    r"|deprecated|vendor|third_party)/|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._-](?:tests?|spec|bench)\.\w+$|[a-z]Tests?\.\w+$"
)
_VERSION = re.compile(r"(.*/)?v(\d+)/")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "route", "page")


class Place(NamedTuple):
    stem: Bags
    card: str
    card_key: int
    is_code: bool
    is_sideline: bool
    """Tests, examples and other people's code."""
    version: tuple[str, int] | None
    """For a file in a folder such as `v3`: what holds that folder, and the number."""


@cache
def place_of(path: str) -> Place:
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    card = " ".join(words(" ".join((*folders[-1:], stem)))) or "file"
    version = _VERSION.match(path)
    return Place(
        pack([word_terms(folders[-1] if folders and stem in _NAMED_BY_FOLDER else stem)]),
        card,
        text_key(card),
        modes_of(path)[0] == "code",
        bool(_SIDELINE.search(path)),
        (version[1] or "", int(version[2])) if version else None,
    )
