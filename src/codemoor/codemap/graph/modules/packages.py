"""The packages of Go and Java, which are each many files."""

import posixpath
import re

from codemoor.codemap.graph.modules.layout import Files, Layout, join, nearest

_GO_MODULE = re.compile(r'^[ \t]*+module\s+"?([^\s"]+)', re.MULTILINE)


class GoPackages:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[str, list[str]] = {}
        for path in sorted(path for path in layout.memberships if path.endswith(".go")):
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


class JavaPackages:
    def __init__(self, layout: Layout) -> None:
        self._packages: dict[str, dict[str, list[str]]] = {}
        for path, membership in layout.memberships.items():
            if path.endswith(".java"):
                self._packages.setdefault(membership.package, {}).setdefault(posixpath.basename(path), []).append(path)
        self._layout = layout

    def find(self, importer: str, written: str) -> Files:
        """`.` is the importer's own package. Of two modules that hold the same class, the nearer one gives it."""
        classes = self._packages.get(self._layout.package_of(importer) if written == "." else written)
        if classes is None:
            return None
        chosen = (paths if len(paths) == 1 else nearest(importer, paths) for paths in classes.values())
        return tuple(sorted(path for paths in chosen for path in paths))
