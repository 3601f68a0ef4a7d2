"""How Python resolves names, and where its modules are, under any number of source roots."""

import builtins
import posixpath
import sys

from codemoor.syntax.links import FILE
from codemoor.syntax.modules import Files, Layout, folders_above, join, nearest
from codemoor.syntax.semantics import Semantics, words

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class PythonModules:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        sources = [path for path in layout.packages if path.endswith((".py", ".pyi"))]
        self._folders = {folder for path in sources for folder in folders_above(path)}
        self._packages = {
            posixpath.dirname(path) for path in sources if posixpath.basename(path).startswith("__init__.")
        }
        projects = {posixpath.dirname(path) for name in _PROJECT_FILES for path in layout.named(name)}
        self._declared_roots = {
            folder
            for folder in self._folders - self._packages
            if folder in projects or posixpath.basename(folder) == "src"
        }
        self._top_packages: dict[str, list[str]] = {}
        for package in self._packages:
            if not self._packages.intersection(folders_above(package)) or posixpath.dirname(package) in projects:
                self._top_packages.setdefault(posixpath.basename(package) or layout.root_name, []).append(package)

    def find(self, importer: str, written: str) -> Files:
        dotted = written.lstrip(".")
        names = dotted.split(".") if dotted else []
        if dots := len(written) - len(dotted):
            return self._at(join(posixpath.dirname(importer), *[".."] * (dots - 1), *names))
        if not names:
            return None
        tops = self._tops(importer, names[0])
        found = next(filter(None, (self._at(join(top, *names[1:])) for top in tops)), ())
        return found if tops else None

    def _tops(self, importer: str, name: str) -> list[str]:
        """Where a top-level name may be, the likeliest first."""
        above = list(folders_above(importer))
        roots = [folder for folder in above if folder not in self._packages]
        tops = [join(root, name) for root in roots if self._is_module(join(root, name))]
        if name in sys.stdlib_module_names:
            return [] if above[0] in self._packages else tops
        declared = [join(root, name) for root in self._declared_roots]
        others = {*self._top_packages.get(name, ()), *filter(self._is_module, declared)}
        # Two that are equally near leave it open which one is on the path.
        if len(closest := nearest(importer, others)) > 1:
            closest = [top for top in closest if top in declared]
        tops += closest if len(closest) == 1 else []
        tops += [name] if self._is_module(name) else []
        namespaces = [*(join(root, name) for root in roots), *sorted(declared)]
        return tops + [folder for folder in namespaces if folder in self._folders and folder not in self._packages]

    def _is_module(self, stem: str) -> bool:
        return any(path in self._layout.paths for path in self._at(stem))

    def _at(self, stem: str) -> tuple[str, ...]:
        """A folder without `__init__.py` is a package all the same, and goes by that file's name."""
        package = join(stem, "__init__.py")
        for path in (package, f"{stem}.py", f"{package}i", f"{stem}.pyi"):
            if path in self._layout.paths:
                return (path,)
        return (package,) if stem in self._folders else ()


SEMANTICS = Semantics(
    PythonModules,
    frozenset(dir(builtins)),
    finds_by_folder=True,
    module_scope=FILE,
    package_file_prefix="__init__.",
    last_wildcard_wins=True,
    private_prefix="_",
    first_base_wins=True,
    # A context manager is often declared as an iterator, hence `__enter__`.
    return_an_item=words("__enter__ get pop popleft setdefault"),
    return_the_same=words("copy"),
    return_the_values=words("values"),
)
