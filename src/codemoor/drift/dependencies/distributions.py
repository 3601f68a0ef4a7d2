"""Which import names a set of distributions gives, may give, or cannot give."""

import re
from collections.abc import Collection
from functools import cache, cached_property

from codemoor.drift.dependencies.namespaces import member_of
from codemoor.drift.dependencies.python_names import (
    BUNDLES,
    NAMESPACES,
    PARTS_OF,
    RENAMED,
    SAME_NAME,
    TOOL_PREFIXES,
    TOOLS,
)
from codemoor.drift.dependencies.requirements import Requirements, normalized

_BUILD = re.compile(
    r"(?:-(?:binary|bin|cpu|gpu|cuda\w*|cu\d+|rocm|macos|headless|nightly|slim|lite|base|skinny|simd|ng|ce|cffi|compat"
    r"|community|essentials|silicon|directml|openvino))+$"
)
_AFFIX = re.compile(r"^(?:python3?-|py-?|django-|apache-)|(?:-python3?|-?py|-sdk|-client|-?\d+)$")
_KNOWN = {*map(normalized, SAME_NAME), *(name for names in RENAMED.values() for name in names), *TOOLS}
_KNOWN -= {"pywin32", "pypiwin32", "gdal"}  # The tables hold a few of their many names.


class Distributions:
    def __init__(self, manifests: list[Requirements], imported: Collection[str]) -> None:
        """`imported` holds the plain spelling of every top-level name that the project imports."""
        self._imported = imported
        self._listed = {name for manifest in manifests for name in manifest.packages}
        self._names = self._listed | {manifest.name for manifest in manifests if manifest.name}
        for name, extra in (extra for manifest in manifests for extra in manifest.extras):
            if all(name != manifest.name for manifest in manifests):
                self._names.update(BUNDLES.get(f"{name}:{extra}", ()), [extra, f"{name}-{extra}", *extra.split("-")])
        self._names |= {_BUILD.sub("", name) for name in self._names}
        self._spellings = {spelling for name in self._names for spelling in _spellings(name)}
        self.give = cache(self._give)

    def _give(self, dotted: str) -> bool:
        if member := member_of(dotted):
            return member.is_among(self._names)
        parts = dotted.split(".")
        starts = [".".join(parts[:length]) for length in range(1, 5 if parts[0] in NAMESPACES else 3)]
        if any(not self._names.isdisjoint(RENAMED.get(start, ())) for start in starts):
            return True
        if is_known(parts[0]) and parts[0] not in NAMESPACES:
            return not self._names.isdisjoint(_usual_names(parts[0]))
        return any(plain(start) in self._spellings for start in starts)

    def bring(self, top: str) -> bool:
        """True for a part of a listed framework, and for the host of a listed plugin."""
        is_host = top == "pytest" and any(name.startswith("pytest-") for name in self._names)
        return is_host or any(top in PARTS_OF.get(name, ()) for name in self._names)

    def may_give(self, dotted: str) -> bool:
        if member := member_of(dotted):
            return member.may_come_with(self._listed, self._names - self._listed)
        top = dotted.partition(".")[0]
        if top in NAMESPACES and ".".join(dotted.split(".")[:2]) not in RENAMED:
            return self._has_stranger or any(plain(top) in plain(name) for name in self._names)
        strangers = [name for name in self._names if name not in _KNOWN]
        if is_known(top):
            # A fork keeps the import name, and puts a word of its own before it.
            return any(
                name.endswith(f"-{normalized(top)}") and self._is_stranger(name) and not name.startswith("django-")
                for name in strangers
            )
        return self._has_stranger or any(_resemble(top, name) for name in self._listed if name in strangers)

    @cached_property
    def _has_stranger(self) -> bool:
        return any(map(self._is_stranger, self._listed))

    def _is_stranger(self, name: str) -> bool:
        """Its import names are not in the tables, and the project imports nothing that is spelled like it."""
        if _BUILD.sub("", name) in _KNOWN or name.startswith(TOOL_PREFIXES) or name.endswith("-stubs"):
            return False
        return name.partition("-")[0] not in NAMESPACES and not any(one in self._imported for one in _spellings(name))


def is_known(top: str) -> bool:
    return top in RENAMED or top in NAMESPACES or top.lower() in SAME_NAME


def usual_distribution(dotted: str) -> str | None:
    """When it is not named like the import."""
    parts = dotted.split(".")
    names = RENAMED.get(".".join(parts[:2])) or RENAMED.get(parts[0])
    return names[0] if names and names[0] != normalized(parts[0]) else None


def plain(name: str) -> str:
    return normalized(name).replace("-", "")


def _usual_names(top: str) -> list[str]:
    name = normalized(top)
    return [name, f"python-{name}", f"{name}-py", f"{name}-python"]


@cache
def _spellings(name: str) -> frozenset[str]:
    return frozenset(map(plain, (name, _AFFIX.sub("", name), _AFFIX.sub("", name, count=1), _BUILD.sub("", name))))


def _resemble(top: str, name: str) -> bool:
    if plain(top) in plain(name):
        return True
    return any(len(word) > 3 and word in plain(top) for word in _AFFIX.sub("", name).split("-"))
