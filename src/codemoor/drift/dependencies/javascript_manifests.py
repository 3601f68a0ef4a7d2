"""Each package.json, and the aliases that the settings files beside it give."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from codemoor.drift.dependencies.common import Manifest
from codemoor.drift.dependencies.javascript_imports import literal_start
from codemoor.drift.survey import Survey
from codemoor.syntax.modules import join, lenient_json, strings, table

_KINDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "peerDependenciesMeta")
_BUNDLED = ("bundledDependencies", "bundleDependencies")
_SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:package\.json|[tj]sconfig[^/]*\.json|deno\.jsonc?|import[-_]?map\.json|\.babelrc(?:\.json)?"
    r"|(?:babel|jest)\.config\.json|\.swcrc)$"
)
_ALIAS_KEYS = ("paths", "imports", "alias", "browser", "_moduleAliases", "moduleNameMapper")
_ROOT_KEYS = ("root", "modulePaths", "moduleDirectories")
_BASES_WITHOUT_PATHS = ("@tsconfig/", "@vue/tsconfig", "astro/", "expo/", "@react-native/", "@sindresorhus/")
_IMPORT_MAP = re.compile(r"type=[\"']?importmap[^>]{0,200}>([^<]*)")
_PIN = re.compile(r"^[ \t]*pin(?:_all_from .*under:)? +[\"']([^\"'\n]+)", re.MULTILINE)


@dataclass
class Aliases:
    patterns: set[str] = field(default_factory=set)
    has_unknown: bool = False


def read_package(survey: Survey, path: str) -> Manifest | None:
    """None for a file that is there to set `type` or `main` for a folder."""
    if skipped := survey.index.listing.files[path].skipped:
        return Manifest(path, problem=f"it is skipped: {skipped}")
    try:
        settings = lenient_json(survey.text(path))
    except (ValueError, RecursionError) as error:
        return Manifest(path, problem=getattr(error, "msg", "it is too deep or too long"))
    if not isinstance(settings, dict):
        return Manifest(path, problem="it is not an object")
    if wrong := [kind for kind in _KINDS if settings.get(kind) and not isinstance(settings[kind], dict)]:
        return Manifest(path, problem=f"{wrong[0]} is not an object")
    if "/" in path and not settings.keys() & {"name", *_KINDS}:
        return None
    packages = {name for kind in _KINDS for name in table(settings.get(kind))}
    packages.update(name for kind in _BUNDLED for name in strings(settings.get(kind)))
    return Manifest(path, "".join(strings(settings.get("name"))), packages)


def settings_aliases(survey: Survey) -> Iterator[tuple[str, Aliases]]:
    """For each file that is not a script and may give some."""
    for path in survey.paths:
        if _SETTINGS_FILE.search(path):
            yield path, _json_aliases(survey, path)
        elif path.endswith(".html") and (found := _IMPORT_MAP.search(survey.text(path))):
            yield path, Aliases(set(table(_settings(found[1]).get("imports"))))
        elif path.endswith("config/importmap.rb"):
            yield path, Aliases(set(_PIN.findall(survey.text(path))))


def _json_aliases(survey: Survey, path: str) -> Aliases:
    settings, aliases = _settings(survey.text(path)), Aliases()
    for extended in strings(settings.get("extends")):
        target = join(posixpath.dirname(path), extended)
        if not extended.startswith(_BASES_WITHOUT_PATHS) and not {target, f"{target}.json"} & survey.paths:
            aliases.has_unknown = True
    aliases.has_unknown |= not settings or "NODE_PATH" in str(settings.get("scripts"))
    waiting: list[object] = [settings]
    while waiting:
        value = waiting.pop()
        waiting += value if isinstance(value, list) else table(value).values()
        for key in table(value).keys() & _ALIAS_KEYS:
            aliases.patterns.update(filter(None, map(literal_start, table(table(value)[key]))))
        aliases.has_unknown |= any(key in table(value) for key in _ROOT_KEYS)
    return aliases


def _settings(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return table(lenient_json(text))
    return {}
