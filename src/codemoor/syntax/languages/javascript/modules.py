"""How scripts resolve names, and where their modules are: by relative paths, tsconfig, or a workspace's packages."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from codemoor.syntax.modules import Files, Layout, folders_above, join, nearest, strings, table
from codemoor.syntax.semantics import Semantics, words

_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".vue", ".svelte")
_BUILT_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDERS = re.compile(r"^(?:(?:dist|build|lib|out|esm?|cjs|types|_\w+)/)+")
_ENTRY_FIELDS = ("source", "types", "typings", "module", "main")


class _Options(NamedTuple):
    """Those of a tsconfig, with its folders made relative to the project."""

    folders: dict[str, str]
    paths: dict[str, Any]


class ScriptModules:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._settings = cache(layout.settings)
        self._options = cache(self._read_options)
        self._packages: dict[str, list[str]] = {}
        for manifest in layout.named("package.json"):
            for name in strings(self._settings(manifest).get("name")):
                self._packages.setdefault(name, []).append(posixpath.dirname(manifest))

    def find(self, importer: str, written: str) -> Files:
        written = written.partition("?")[0]
        if written.startswith("."):
            found = self._file([join(posixpath.dirname(importer), written)])
            return (found,) if found else ()
        if found := self._file(self._aliased(importer, written)) or self._file(self._in_package(importer, written)):
            return (found,)
        is_alias = written.startswith(("@/", "~", "#", "$", "/"))
        return () if is_alias or split_package(written)[0] in self._packages else None

    def _file(self, targets: Iterable[str]) -> str | None:
        for target in targets:
            stem = _BUILT_SUFFIX.sub("", target)
            tried = [
                target,
                *(stem + suffix for suffix in _SUFFIXES),
                *(join(target, f"index{suffix}") for suffix in _SUFFIXES),
            ]
            if found := next((path for path in tried if path in self._layout.paths), None):
                return found
        return None

    def _aliased(self, importer: str, written: str) -> Iterator[str]:
        configs = (
            join(folder, name) for folder in folders_above(importer) for name in ("tsconfig.json", "jsconfig.json")
        )
        if not (config := next((path for path in configs if path in self._layout.paths), None)):
            return
        # A tsconfig may only point at others, which hold the options.
        references = self._settings(config).get("references")
        referred = [strings(table(one).get("path")) for one in references] if isinstance(references, list) else []
        beside = [
            join(posixpath.dirname(config), path) for paths in referred for path in paths if path.endswith(".json")
        ]
        for folders, paths in map(self._options, (config, *beside)):
            base = folders.get("baseUrl", folders.get("paths", ""))
            yield from (join(base, target) for target in _mapped(paths, written))
            if "baseUrl" in folders:
                yield join(base, written)

    def _read_options(self, config: str) -> _Options:
        folders: dict[str, str] = {}
        paths: dict[str, Any] = {}
        waiting, seen = [config], set()
        while waiting:
            if (path := waiting.pop()) in seen:
                continue
            seen.add(path)
            settings, folder = self._settings(path), posixpath.dirname(path)
            options = table(settings.get("compilerOptions"))
            for name in ("baseUrl", "outDir", "rootDir"):
                for written in strings(options.get(name)):
                    folders.setdefault(name, join(folder, written))
            if "paths" in options and "paths" not in folders:
                folders["paths"], paths = folder, table(options["paths"])
            for extended in strings(settings.get("extends")):
                targets = [join(folder, extended)] if extended.startswith(".") else self._in_package(path, extended)
                tried = (one + end for one in targets for end in ("", ".json", "/tsconfig.json"))
                waiting += [one for one in tried if one.endswith(".json") and one in self._layout.paths][:1]
        return _Options(folders, paths)

    def _in_package(self, importer: str, written: str) -> Iterator[str]:
        if written.startswith("#"):
            folders = [one for one in folders_above(importer) if join(one, "package.json") in self._layout.paths][:1]
        else:
            folders = nearest(importer, self._packages.get(split_package(written)[0], ()))[:1]
        for folder in folders:
            manifest, subpath = self._settings(join(folder, "package.json")), split_package(written)[1]
            if written.startswith("#"):
                targets = _mapped(table(manifest.get("imports")), written)
            else:
                exports = manifest.get("exports")
                by_path = table(exports) if any(key.startswith(".") for key in table(exports)) else {".": exports}
                entries = [entry for field in _ENTRY_FIELDS for entry in strings(manifest.get(field))]
                targets = [
                    *_mapped(by_path, f"./{subpath}" if subpath else "."),
                    *([] if subpath else entries),
                    subpath,
                ]
            for target in targets:
                yield from self._sources_of(folder, join(target))

    def _sources_of(self, package: str, target: str) -> Iterator[str]:
        """A package names what its build makes. The source comes first, whether or not that is there."""
        folders, built = self._options(join(package, "tsconfig.json")).folders, join(package, target)
        if "outDir" in folders and built.startswith(output := folders["outDir"] + "/"):
            yield join(folders.get("rootDir", join(package, "src")), built.removeprefix(output))
        unbuilt = _BUILD_FOLDERS.sub("", target)
        if unbuilt != target:
            yield join(package, "src", target.partition("/")[2])
            yield join(package, "src", unbuilt)
        yield from (built, join(package, unbuilt), join(package, "src", unbuilt))


def split_package(written: str) -> tuple[str, str]:
    """A package's name, and the path inside it."""
    names = written.split("/")
    length = 2 if written.startswith("@") else 1
    return "/".join(names[:length]), "/".join(names[length:])


def _mapped(patterns: Mapping[str, Any], written: str) -> list[str]:
    """The targets of the exact key, or else of the pattern with the longest start."""
    if written in patterns:
        return _targets(patterns[written])
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        start, star, end = pattern.partition("*")
        if star and written.startswith(start) and written[len(start) :].endswith(end):
            matched = written[len(start) : len(written) - len(end)]
            return [target.replace("*", matched) for target in _targets(patterns[pattern])]
    return []


def _targets(value: object) -> list[str]:
    """Under every condition, in order."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
    return found


SEMANTICS = Semantics(
    ScriptModules,
    words("Array Date Error JSON Map Math Number Object Promise Set String console document process window"),
    finds_by_folder=True,
    has_default_exports=True,
    last_wildcard_wins=True,
    erases_types=True,
    return_an_item=words("at find get pop shift"),
    return_the_same=words("concat filter reverse slice sort"),
    return_the_values=words("values"),
)
