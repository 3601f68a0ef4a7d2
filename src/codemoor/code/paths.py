"""What a file's path tells the ranking: its words, and whether it is a test, an example or an old version."""

import re
from functools import cache
from typing import NamedTuple

from codemoor.retrieval.words import Bags, pack, text_key, word_terms, words
from codemoor.syntax.languages import modes_of

_TEST_FOLDER = re.compile(r"_*tests?_*|specs?|testdata|fixtures?|__mocks__|e2e")
_TEST_STEM = re.compile(r"test_.*|conftest|tests?|.*(?:[._-](?:tests?|spec|bench)|[a-z]Tests?)")
_SIDELINE_FOLDER = re.compile(r"examples?|samples?|demos?|bench(?:es|marks?)?|deprecated|vendor|third_party")
_SECONDARY = re.compile(
    r"(?:^|/)(?:\.[^/]+|_*fixtures_*|_*mocks_*|(?:\w+[-_])?(?:examples|tests)|playgrounds?|stories)/|\.stories\."
    r"|^(?:(?:apps|packages)/)?(?:docs?|docs_src|documentation)/"
)
_BUILT = re.compile(r"(?:^|/)(?:dist|\.next|\.nuxt|\.output|\.svelte-kit)/")
# From here on, folders spell a package's name, as in `com/example/demo`.
_PACKAGE = re.compile(r"(?:^|/)(?:com|org|net|io)/.*")
_VERSION = re.compile(r"(.*/)?v(\d+)/")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "route", "page")


class PathInfo(NamedTuple):
    stem: Bags
    card: str
    card_key: int
    is_code: bool
    is_test: bool
    is_sideline: bool
    """Tests, examples and other people's code."""
    version: tuple[str, int] | None
    """For a file in a folder such as `v3`: what holds that folder, and the number."""


@cache
def path_info(path: str) -> PathInfo:
    folder, _, name = path.rpartition("/")
    folder_name, folder_words, in_tests, in_sideline, version = _folder(folder)
    stem, stem_words, is_test, is_code = _name(name)
    card = " ".join((*folder_words, *stem_words)) or "file"
    own_name = folder_name if folder_name and stem in _NAMED_BY_FOLDER else stem
    is_test = is_test or in_tests
    return PathInfo(_bag(own_name), card, text_key(card), is_code, is_test, is_test or in_sideline, version)


def is_secondary(path: str) -> bool:
    """Not the product's own code: tests, examples, fixtures, docs, tools' folders and other people's code."""
    return path_info(path).is_sideline or bool(_SECONDARY.search(_PACKAGE.sub("", path)))


def module_name(path: str) -> str:
    """What other files call this one: its name without any suffix, or for such as `index.js` its folder's."""
    folder, _, name = path.rpartition("/")
    stem = name.lstrip(".").partition(".")[0]
    return folder.rpartition("/")[2] if folder and stem in _NAMED_BY_FOLDER else stem


def is_built_copy(path: str, origin: str) -> bool:
    """A committed bundle repeats the source, but code never moves there."""
    return bool(_BUILT.search(path)) and not _BUILT.search(origin)


@cache
def _folder(folder: str) -> tuple[str, list[str], bool, bool, tuple[str, int] | None]:
    name, version = folder.rpartition("/")[2], _VERSION.match(f"{folder}/")
    names = _PACKAGE.sub("", folder).split("/")
    is_test, is_sideline = (any(map(kind.fullmatch, names)) for kind in (_TEST_FOLDER, _SIDELINE_FOLDER))
    return name, words(name), is_test, is_sideline, (version[1] or "", int(version[2])) if version else None


@cache
def _name(name: str) -> tuple[str, list[str], bool, bool]:
    stem = name.rpartition(".")[0] or name
    return stem, words(stem), bool(_TEST_STEM.fullmatch(stem)), modes_of(name)[0] == "code"


@cache
def _bag(name: str) -> Bags:
    return pack([word_terms(name)])
