"""The operations on code, and their arguments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.parameters import OFFSET, Choice, Count, Fraction, Integer, Parameter, Request, Text, Texts

_LANGUAGE = Parameter("Only this language.")
_PATHS = Texts("Only these paths or globs.")
_QUERY = limits.QUERY_CHARACTERS

_GRAPH_OPERATIONS = {
    "search": ("query",),
    "get-node": ("node_id",),
    "get-relationships": ("node_id",),
    "find-path": ("source_id", "target_id"),
    "impact": ("node_id",),
    "overview": (),
}
"""Each with the arguments that it needs."""


class SearchRequest(Request):
    """Find code by what it does, or by its name."""

    guidance = (
        "Use it when you do not know the code's words; use grep for an exact string or every occurrence. "
        "It often misses a symptom in a user's words: also phrase that as the code might. Hits carry their notes."
    )

    query: Annotated[
        Sequence[str],
        Texts(
            f"Up to {limits.SEARCH_QUERIES} descriptions or identifiers.",
            most=limits.SEARCH_QUERIES,
            limit=_QUERY,
            commas=False,
            if_empty="query is empty. Describe the code that you are looking for.",
        ),
    ]
    _: KW_ONLY
    max_results: Annotated[int, Count(f"Default 5, at most {limits.RESULTS}.", highest=limits.RESULTS)] = 5
    detail_level: Annotated[str, Choice("Default partial.", choices=("signatures", "partial", "full"))] = "partial"
    mode: Annotated[
        str, Choice("Default all: all but commits.", choices=("code", "docs", "text", "commits", "all"))
    ] = "all"
    language: Annotated[str | None, _LANGUAGE] = None
    paths: Annotated[Sequence[str], _PATHS] = ()
    threshold: Annotated[float, Fraction("The lowest score, 0 to 1: a hit's chance of being the answer.")] = 0.0
    offset: Annotated[int, OFFSET] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mode == "commits" and self.language:
            raise InputError("language does not apply to commits. Use paths, such as *.py.")


class GrepRequest(Request):
    """Find code by its syntax, a symbol by its exact name, or every use of a name."""

    guidance = "Give one of pattern, symbol and references."

    pattern: Annotated[str | None, Text("ast-grep syntax ($X a node, $$$ a list), or a node kind.", _QUERY)] = None
    _: KW_ONLY
    symbol: Annotated[str | None, Text("A name or Owner.name; * is a wildcard.", _QUERY)] = None
    references: Annotated[str | None, Text("A name; * is a wildcard.", _QUERY)] = None
    language: Annotated[str | None, _LANGUAGE] = None
    paths: Annotated[Sequence[str], _PATHS] = ()
    inside: Annotated[str | None, Text("A pattern or kind around the match.", _QUERY)] = None
    has: Annotated[str | None, Text("A pattern or kind within the match.", _QUERY)] = None
    constraints: Annotated[Sequence[str], Texts("Each as $X=regex.", commas=False)] = ()
    context: Annotated[int, Integer("Lines around each match.", highest=limits.CONTEXT_LINES)] = 0
    max_results: Annotated[int, Count("Default 50.", highest=limits.STRUCTURAL_RESULTS)] = 50
    rewrite: Annotated[str | None, Text("A replacement, only previewed.", _QUERY)] = None
    offset: Annotated[int, OFFSET] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(map(bool, (self.pattern, self.symbol, self.references))) != 1:
            raise InputError("Give exactly one of pattern, symbol and references.")
        if not self.pattern and (self.inside or self.has or self.constraints or self.rewrite):
            raise InputError("inside, has, constraints and rewrite work with pattern alone.")


class SignaturesRequest(Request):
    """List what files declare, with ids and line numbers, without the bodies."""

    files: Annotated[
        Sequence[str],
        Texts("Paths, folders or globs.", if_empty="files is empty. Give paths or globs, such as src/**/*.py."),
    ]
    _: KW_ONLY
    offset: Annotated[int, OFFSET] = 0


class GraphRequest(Request):
    """Follow calls, imports and inheritance between files and symbols."""

    guidance = "Use impact before changing a symbol."

    operation: Annotated[
        str,
        Choice(
            "search: ids; get-node: its contents; get-relationships: callers and callees; "
            "find-path: how two connect; impact: dependents; overview: folders and routes.",
            choices=tuple(_GRAPH_OPERATIONS),
        ),
    ]
    _: KW_ONLY
    query: Annotated[str | None, Text("For search.", _QUERY)] = None
    node_id: Annotated[str | None, Text("A path, or a symbol's id or name.", _QUERY)] = None
    source_id: Annotated[str | None, Text("For find-path.", _QUERY)] = None
    target_id: Annotated[str | None, Text("For find-path.", _QUERY)] = None
    max_depth: Annotated[int, Integer("For find-path and impact. Default 3.", lowest=1, highest=limits.GRAPH_DEPTH)] = 3
    offset: Annotated[int, OFFSET] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _GRAPH_OPERATIONS[self.operation]:
            if not getattr(self, name):
                meaning = "a file's path, or a symbol's id or name"
                if name == "query":
                    meaning = "a name, or what the code does"
                raise InputError(f"{self.operation} needs {name}: {meaning}.")

    @property
    def subjects(self) -> list[str]:
        """The arguments that its operation needs, in order."""
        return [getattr(self, name) for name in _GRAPH_OPERATIONS[self.operation]]


class IndexRequest(Request):
    """Download the models if need be, and finish the index, vectors included.

    No other command needs this first.
    """


class StatusRequest(Request):
    """Show what is indexed, what was skipped and why, and where the notes are."""
