"""How C# resolves names, and which project a file belongs to."""

import posixpath

from codemoor.syntax.modules import Files, Layout, folders_above
from codemoor.syntax.semantics import Semantics, words


class CSharpProjects:
    def __init__(self, layout: Layout) -> None:
        self._projects = {posixpath.dirname(path): path for path in sorted(layout.paths) if path.endswith(".csproj")}

    def find(self, importer: str, written: str) -> Files:
        """The nearest project file. A namespace has no files of its own, so that is the only module."""
        return next(((self._projects[one],) for one in folders_above(importer) if one in self._projects), None)


def _with_async(names: str) -> frozenset[str]:
    return frozenset(name + suffix for name in names.split() for suffix in ("", "Async"))


SEMANTICS = Semantics(
    CSharpProjects,
    built_ins=(),
    imports_types=True,
    members_are_in_scope=True,
    has_overloads=True,
    binds_statically=True,
    numbers=words("byte char decimal double float int long nint nuint sbyte short uint ulong ushort"),
    # `this` is the indexer. The last three unwrap the likes of IOptions<T>, Lazy<T> and Mock<T>.
    return_an_item=_with_async(
        "Dequeue ElementAt Find First FirstOrDefault Last LastOrDefault MaxBy MinBy Peek Pop Single "
        "SingleOrDefault this CurrentValue Object Value"
    ),
    return_the_same=_with_async(
        "AsEnumerable AsNoTracking AsQueryable AsReadOnly Concat Distinct Except Include OrderBy OrderByDescending "
        "Reverse Skip Take ThenBy ThenByDescending ToArray ToHashSet ToList Where Result Value"
    ),
    return_the_values=words("Values"),
)
