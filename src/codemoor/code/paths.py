"""What a file's path tells the ranking: its words, and whether it is a test, an example or an old version."""

import re
from functools import cache
from typing import NamedTuple

from codemoor.retrieval.words import Bags, pack, text_key, word_terms, words
from codemoor.syntax.languages import modes_of

BY_PRODUCTS = ("generated", "migration", "changelog", "translation")
KINDS = ("code", "test", "style", "template", "document", "configuration", "data", *BY_PRODUCTS)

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
_LANGUAGE = r"[a-z]{2}(?:[-_][a-z]{2,4})?"
# Each group is named for a `PathInfo.kind`.
_KIND_OF_FOLDER = re.compile(
    r"(?:^|/)(?:(?P<generated>_*generated_*|dist|\.next|\.nuxt|vendors?|third[-_]party)"
    r"|(?P<test>cypress|playwright|testing|test[-_]\w+|tests_\w+|\w+[-_.]tests?|androidtest|__snapshots__|stories)"
    r"|(?P<migration>migrations?|db/migrate|alembic/versions)"
    r"|(?P<changelog>\.changeset|changelogs?(?:\.d)?|release[-_]?notes|docs?/releases)"
    rf"|(?P<translation>(?:_?locales?|i18n|intl|l10n|langs?|translations?)/(?:{_LANGUAGE}|messages|country|language))"
    r")(?:/|$)"
)
_KIND_OF_NAME = re.compile(
    r"(?P<generated>.*(?:[._](?:pb2?|gen|generated|designer|g)\.\w+|\.snap|-\d+\.\d+\.\d+\.(?:js|css))"
    r"|(?:bundle|jquery|bootstrap)(?:[.-].*)?\.(?:js|css))"
    r"|(?P<migration>migrations\.\w+)"
    r"|(?P<changelog>(?:change-?log|changes|history|news|release[-_]?notes|releases)(?:\.(?:md|rst|txt|adoc))?)"
    rf"|(?P<translation>readme[._-]{_LANGUAGE}\.\w+)"
    r"|(?P<style>.*\.(?:css|scss|sass|less|styl))"
    r"|(?P<template>.*\.(?:html?|erb|haml|slim|twig|jinja2?|j2|hbs|ejs|pug|liquid|njk|tmpl|tpl|h?eex|cshtml|blade\.php))"
    r"|(?P<configuration>(?:(?:gnu)?makefile|justfile|rakefile|gemfile|procfile|dockerfile|\.env|cmakelists|tsconfig)"
    r"(?:\..*)?|(?:package|composer)\.json|pom\.xml|go\.mod|(?:setup|noxfile|settings)\.py"
    r"|.*\.(?:toml|ya?ml|ini|cfg|conf|mk|gradle|service|dockerfile|config\.[cm]?[jt]s))"
)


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
    kind: str
    """One of KINDS."""


@cache
def path_info(path: str) -> PathInfo:
    folder, _, name = path.rpartition("/")
    folder_name, folder_words, in_tests, in_sideline, version = _folder(folder)
    stem, stem_words, is_test, is_code = _name(name)
    card = " ".join((*folder_words, *stem_words)) or "file"
    own_name = folder_name if folder_name and stem in _NAMED_BY_FOLDER else stem
    kind = "test" if in_tests or (is_test and is_code) else _kind_of_folder(folder) or _kind_of_name(name)
    is_test = is_test or in_tests
    return PathInfo(_bag(own_name), card, text_key(card), is_code, is_test, is_test or in_sideline, version, kind)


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
def _kind_of_folder(folder: str) -> str:
    found = _KIND_OF_FOLDER.search(_PACKAGE.sub("", folder).lower())
    return str(found.lastgroup) if found else ""


@cache
def _kind_of_name(name: str) -> str:
    if found := _KIND_OF_NAME.fullmatch(name.lower()):
        return str(found.lastgroup)
    modes = modes_of(name)
    if "code" in modes:
        return "code"
    return "document" if "docs" in modes or name.lower().endswith(".txt") else "data"


@cache
def _bag(name: str) -> Bags:
    return pack([word_terms(name)])
