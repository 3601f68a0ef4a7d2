"""The names that code is qualified with and that its id leaves out: packages, namespaces and crates."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from codemoor.codemap.index import CodeIndex
from codemoor.syntax.file_kinds import language_name

_DECLARING = frozenset({"c", "cpp", "csharp", "go", "kotlin", "php", "scala"})
_DECLARATION = r"(?m)^[ \t]*+(?:<\?php |inline )?(?:package|namespace) ++([\w.:\\]+)"
_CRATE = r"""(?m)^\[(?:package|lib)\].*+\n(?:(?!\[|name\b).*+\n)*+name *= *["']([\w-]+)"""


def is_in_namespace(index: CodeIndex, path: str, qualifiers: Sequence[str]) -> bool:
    language = language_name(path)
    if language == "rust":
        # A crate exports its items from any module on the way to them.
        crate, *modules = qualifiers
        return set(modules) <= set(path.removesuffix(".rs").split("/")) and crate in _crate_names(index, path)
    if language not in _DECLARING:
        return False
    declared = " ".join(re.findall(_DECLARATION, index.listing.read(path).text))
    return set(qualifiers) <= set(re.findall(r"\w+", declared))


def _crate_names(index: CodeIndex, path: str) -> list[str]:
    for folder in PurePosixPath(path).parents:
        if (manifest := str(folder / "Cargo.toml")) in index.listing.files:
            return [name.replace("-", "_") for name in re.findall(_CRATE, index.listing.read(manifest).text)]
    return []
