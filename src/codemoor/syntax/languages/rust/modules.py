"""Rust's modules, which are a tree of `mod` declarations, and the crates of a workspace."""

import posixpath

from codemoor.syntax.modules import Files, Layout, join, nearest, strings, table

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
        for path, membership in sorted(layout.memberships.items()):
            for written in membership.submodules if path.endswith(".rs") else ():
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
