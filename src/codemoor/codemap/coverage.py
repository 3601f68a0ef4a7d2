"""What a check of the code left out, so that finding nothing is not taken for more than it is."""

from collections import Counter
from collections.abc import Collection, Iterable

from codemoor.codemap.index import CodeIndex
from codemoor.syntax.file_kinds import language_name, modes_of
from codemoor.text import counted

# Most projects have a few of these beside their programs.
_AUXILIARY = frozenset(
    {"bash", "css", "graphql", "html", "nix", "powershell", "prisma", "protobuf", "scss", "sql", "terraform"}
)


def programs(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if "code" in modes_of(path) and language_name(path) not in _AUXILIARY]


def by_language(paths: Iterable[str]) -> list[str]:
    """Such as "12 ruby files", the commonest first."""
    counts = Counter(sorted(map(language_name, paths)))
    return [counted(count, f"{language} file") for language, count in counts.most_common()]


def unread_files(index: CodeIndex, paths: Iterable[str], damaged: Collection[str]) -> list[str]:
    """Of the files in a language that the check reads: those that it could not open, and those that do not parse."""
    files = index.listing.files
    closed = [path for path in paths if (files[path].skipped or "").startswith(("larger", "unreadable"))]
    return [
        *([f"{some_of(closed)} (too large or unreadable)"] if closed else []),
        *([f"part of {some_of(damaged)} (syntax error)"] if damaged else []),
    ]


def some_of(paths: Collection[str]) -> str:
    return min(paths) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
