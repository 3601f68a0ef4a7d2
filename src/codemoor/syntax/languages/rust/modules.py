"""How Rust resolves names, and where its modules are: in a tree of `mod` declarations, or in a workspace's crates."""

import posixpath

from codemoor.syntax.links import FILE
from codemoor.syntax.modules import Files, Layout, join, nearest, strings, table
from codemoor.syntax.semantics import Semantics, words

_STANDARD_CRATES = ("alloc", "core", "std")


class RustModules:
    def __init__(self, layout: Layout) -> None:
        self._paths = layout.paths
        self._crates: dict[str, list[str]] = {}
        self._outside = set(_STANDARD_CRATES)
        renamed = {}
        for manifest in layout.named("Cargo.toml"):
            settings = layout.settings(manifest)
            library = table(settings.get("lib"))
            root = join(posixpath.dirname(manifest), *strings(library.get("path"))[:1] or ["src/lib.rs"])
            for name in strings(library.get("name") or table(settings.get("package")).get("name")):
                if root in layout.paths:
                    self._crates.setdefault(_in_code(name), []).append(root)
            for section in (settings, table(settings.get("workspace"))):
                dependencies = table(section.get("dev-dependencies")) | table(section.get("dependencies"))
                for name, source in dependencies.items():
                    self._outside.add(_in_code(name))
                    renamed.update({_in_code(name): _in_code(real) for real in strings(table(source).get("package"))})
        self._crates |= {name: self._crates[real] for name, real in renamed.items() if real in self._crates}
        self._parents: dict[str, str] = {}
        for path, declared in sorted(layout.packages.items()):
            for written in declared.submodules:
                for child in self._child(path, written):
                    self._parents.setdefault(child, path)

    def find(self, importer: str, written: str) -> Files:
        """`./name` is a module that the importer declares. Any other name is `super`, `crate`, or a crate's."""
        if written.startswith("./"):
            return self._child(importer, written)
        if written == "super":
            return (self._parents[importer],) if importer in self._parents else ()
        if written == "crate":
            seen = set()
            while importer in self._parents and importer not in seen:
                seen.add(importer)
                importer = self._parents[importer]
            return (importer,)
        if written in self._crates:
            return tuple(nearest(importer, self._crates[written])[:1])
        return None if written in self._outside else ()

    def _child(self, parent: str, written: str) -> tuple[str, ...]:
        folder = posixpath.dirname(parent)
        # Only a crate's root and `mod.rs` keep their modules beside them, but any file may be a root.
        stems = [join(parent.removesuffix(".rs"), written), join(folder, written)]
        tried = [join(folder, written), *(stem + end for stem in stems for end in (".rs", "/mod.rs"))]
        return tuple(path for path in tried if path in self._paths and path.endswith(".rs") and path != parent)[:1]


def _in_code(crate: str) -> str:
    return crate.replace("-", "_")


SEMANTICS = Semantics(
    RustModules,
    words("Box Default Err Ok Some String Vec drop"),
    module_scope=FILE,
    free_names_are_modules=True,
    last_wildcard_wins=True,
    has_extensions=True,
    return_an_item=words(
        "borrow borrow_mut expect or_default or_insert or_insert_with unwrap unwrap_or unwrap_or_default unwrap_or_else"
    ),
    # An Option is a list of at most one item, hence `first`.
    return_the_same=words(
        "as_deref as_mut as_ref as_slice clone cloned context copied filter find first into_iter iter iter_mut last "
        "lock map_err next ok ok_or ok_or_else pop read rev skip take with_context write"
    ),
    return_the_values=words("entry get get_mut values values_mut"),
)
