"""How Go resolves names, and where its packages are."""

import posixpath
import re

from codemoor.syntax.modules import Files, Layout, join, nearest
from codemoor.syntax.semantics import Semantics, words

_GO_MODULE = re.compile(r'^[ \t]*+module\s+"?([^\s"]+)', re.MULTILINE)


class GoPackages:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[str, list[str]] = {}
        for path in sorted(path for path in layout.packages if path.endswith(".go")):
            self._folders.setdefault(posixpath.dirname(path), []).append(path)
        self._modules: dict[str, list[str]] = {}
        for manifest in layout.named("go.mod"):
            if module := _GO_MODULE.search(layout.read(manifest)):
                self._modules.setdefault(module[1], []).append(posixpath.dirname(manifest))

    def find(self, importer: str, written: str) -> Files:
        """`.` is the importer's own package."""
        if written == ".":
            beside = self._folders.get(posixpath.dirname(importer), ())
            package, in_test = self._layout.package_of(importer), importer.endswith("_test.go")
            own = (path for path in beside if self._layout.package_of(path) == package)
            return tuple(path for path in own if in_test or not path.endswith("_test.go"))
        module = max((name for name in self._modules if f"{written}/".startswith(f"{name}/")), key=len, default=None)
        if module is None:
            return None
        files = self._folders.get(join(nearest(importer, self._modules[module])[0], written[len(module) + 1 :]), ())
        return tuple(
            path for path in files if not path.endswith("_test.go") and self._layout.package_of(path) != "main"
        )


SEMANTICS = Semantics(
    GoPackages,
    words("append bool byte cap close copy delete error float64 int int64 len make new panic recover string"),
    has_extensions=True,
    has_implicit_interfaces=True,
    calling_a_type_converts=True,
    libraries_return_own_values=True,
)
