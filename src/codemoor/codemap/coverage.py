"""What a check of the code left out, so that finding nothing is not taken for more than it is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from codemoor.codemap.index import CodeIndex
from codemoor.syntax.file_kinds import language_name, modes_of
from codemoor.syntax.languages import language_of
from codemoor.text import counted

# Most projects have a few of these beside their programs.
_AUXILIARY = frozenset(
    {"bash", "css", "graphql", "html", "nix", "powershell", "prisma", "protobuf", "scss", "sql", "terraform"}
)
_JSX_TEXT = re.compile(rb"&[^{}<]*")


def programs(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if "code" in modes_of(path) and language_name(path) not in _AUXILIARY]


def by_language(paths: Iterable[str]) -> list[str]:
    """Such as "12 ruby files", the commonest first."""
    counts = Counter(sorted(map(language_name, paths)))
    return [counted(count, f"{language} file") for language, count in counts.most_common()]


def unread_files(index: CodeIndex, paths: Iterable[str], suspects: Iterable[str]) -> list[str]:
    """Those of the `paths` that could not be opened, and those of the `suspects` that do not parse."""
    parsed = index.derived("Checking syntax", hides_code).get_many(suspects)
    damaged = [path for path, is_damaged in parsed.items() if is_damaged]
    files = index.listing.files
    closed = [path for path in paths if (files[path].skipped or "").startswith(("larger", "unreadable"))]
    return [
        *([f"{some_of(closed)} (too large or unreadable)"] if closed else []),
        *([f"part of {some_of(damaged)} (syntax error or unknown syntax)"] if damaged else []),
    ]


def hides_code(path: str, text: str) -> bool:
    """Whether the parser lost its way in code. It also stumbles on an `&` in the text of JSX, which hides nothing."""
    from codemoor.syntax.dialects import readable
    from codemoor.syntax.nodes import faults
    from codemoor.syntax.parsing import parse

    language = language_of(path)
    root = language and parse(*readable(text.encode(errors="replace"), language))
    if not root:
        return True
    errors = (node.parent if node.parent and node.parent.is_error else node for node in faults(root))
    return not all(_JSX_TEXT.fullmatch(one.text or b"") and one.parent and "jsx" in one.parent.type for one in errors)


def some_of(paths: Collection[str]) -> str:
    return min(paths) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
