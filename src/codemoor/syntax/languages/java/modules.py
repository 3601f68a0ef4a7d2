"""How Java resolves names, and where its packages are."""

import posixpath

from codemoor.syntax.modules import Files, Layout, nearest
from codemoor.syntax.semantics import Semantics, words


class JavaPackages:
    def __init__(self, layout: Layout) -> None:
        self._packages: dict[str, dict[str, list[str]]] = {}
        for path, declared in layout.packages.items():
            if path.endswith(".java"):
                self._packages.setdefault(declared.name, {}).setdefault(posixpath.basename(path), []).append(path)
        self._layout = layout

    def find(self, importer: str, written: str) -> Files:
        """`.` is the importer's own package. Of two modules that hold the same class, the nearer one gives it."""
        classes = self._packages.get(self._layout.package_of(importer) if written == "." else written)
        if classes is None:
            return None
        chosen = (paths if len(paths) == 1 else nearest(importer, paths) for paths in classes.values())
        return tuple(sorted(path for paths in chosen for path in paths))


SEMANTICS = Semantics(
    JavaPackages,
    words(
        "boolean byte char double float int long short CharSequence Exception Integer Long Math Object Runnable String "
        "StringBuilder System Thread Throwable"
    ),
    imports_types=True,
    members_are_in_scope=True,
    has_overloads=True,
    return_an_item=words("get getFirst getLast getOrDefault next orElse orElseGet orElseThrow peek poll pop"),
    # An Optional is a list of at most one item, hence `findFirst`.
    return_the_same=words("filter findAny findFirst iterator sorted stream toList"),
    return_the_values=words("values"),
)
