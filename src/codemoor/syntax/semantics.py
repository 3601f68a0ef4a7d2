"""The rules by which a language resolves names. The graph's resolver is the same for all, and asks these."""

import importlib
import posixpath
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple, Protocol

from codemoor.syntax.languages import family_of
from codemoor.syntax.links import EXPORTS
from codemoor.syntax.modules import Files, Layout


class Finder(Protocol):
    def find(self, importer: str, written: str) -> Files:
        """The files of the module that an import names."""


class Semantics(NamedTuple):
    """A language has one as `SEMANTICS`, in its folder's `modules.py`."""

    finder: Callable[[Layout], Finder]
    built_ins: Collection[str]
    """Names that need no import, and are known not to be the project's."""

    # Modules
    finds_by_folder: bool = False
    """An import means the same in all files of a folder."""
    module_scope: str = EXPORTS
    """The scope that holds what other files may import."""
    package_file_prefix: str = ""
    """A file that is named so has the modules beside it as members."""
    free_names_are_modules: bool = False
    """A name that nothing binds may be a library's, without any import."""
    imports_types: bool = False
    """An import uses just the file of the type that it names, and not all of the package."""
    has_default_exports: bool = False
    """A module may export one value as `default`, or be replaced by it."""
    last_wildcard_wins: bool = False
    private_prefix: str = ""
    """A wildcard import passes over the names that start so, unless the module lists its public names."""

    # Types
    members_are_in_scope: bool = False
    """Inside a type, its own and its inherited members need no receiver."""
    has_extensions: bool = False
    """Methods may be declared outside their type."""
    has_overloads: bool = False
    """Methods of one name differ by the types of their parameters."""
    binds_statically: bool = False
    """Names lie in namespaces, and generic types and those of the arguments choose the method, as `static.py` lists."""
    numbers: Collection[str] = ()
    """The types that may convert to one another in such a choice."""
    has_implicit_interfaces: bool = False
    """A type implements each interface whose methods it has, and overrides nothing."""
    first_base_wins: bool = False
    """A base from a library may hide the members of a later base."""
    erases_types: bool = False
    """Interfaces and aliases are no values, and a declared function type says nothing of what is passed."""
    calling_a_type_converts: bool = False
    libraries_return_own_values: bool = False
    """What a library's function returns is seldom a value of the project."""

    # The methods of the language's own lists, options and maps, by what they return
    return_an_item: Collection[str] = ()
    return_the_same: Collection[str] = ()
    return_the_values: Collection[str] = ()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def semantics_of(family: str) -> Semantics:
    semantics: Semantics = importlib.import_module(f"codemoor.syntax.languages.{family}.modules").SEMANTICS
    return semantics


class ModuleFinder:
    """Finds the modules of one project, each with the finder of the importer's language."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._finders: dict[str, Finder] = {}
        self._found: dict[tuple[str, str, str], Files] = {}

    def find(self, importer: str, written: str) -> Files:
        family = family_of(importer)
        if not family or not written:
            return None
        semantics = semantics_of(family)
        key = family, posixpath.dirname(importer) if semantics.finds_by_folder else importer, written
        if key not in self._found:
            if family not in self._finders:
                self._finders[family] = semantics.finder(self._layout)
            self._found[key] = self._finders[family].find(importer, written)
        return self._found[key]
