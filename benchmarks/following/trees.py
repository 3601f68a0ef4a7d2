"""One version of a package: its source files, and the symbols in them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.packages import fetch

from codemoor.syntax.languages import language_of
from codemoor.syntax.records import symbol_id
from codemoor.syntax.symbols import ParsedFile, parse_file

Tree = dict[str, bytes]


class Package(NamedTuple):
    registry: str
    name: str
    version: str
    folder: str
    suffix: str

    def tree(self) -> Tree:
        root = next(fetch(self.registry, self.name, self.version).glob(self.folder))
        files = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob(f"*{self.suffix}"))}
        return {name: path.read_bytes() for name, path in files.items() if _is_own_code(Path(name))}


def _is_own_code(path: Path) -> bool:
    return not ({"tests", "__tests__", "_vendor"} & set(path.parts) or path.name.endswith("_test.go"))


@cache
def parsed(path: str, source: bytes) -> ParsedFile:
    return parse_file(source.decode(), language_of(path))


def sources(tree: Tree) -> dict[str, str]:
    """The text of each symbol, by its id."""
    texts = {}
    for path, source in tree.items():
        lines = source.decode().split("\n")
        for symbol in parsed(path, source).symbols:
            texts[symbol_id(path, symbol)] = "\n".join(lines[symbol.start_line - 1 : symbol.end_line])
    return texts
