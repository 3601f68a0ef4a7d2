"""The operations on documents, and their arguments."""

import math
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core import inputs, limits
from codemoor.core.errors import InputError
from codemoor.core.parameters import OFFSET, Choice, Flag, Integer, Parameter, Request, Text

STORED = "stored://"
"""With a key after it, this is the source of a scratch text."""

_NEEDED = {"search": ("query",), "store": ("key", "content"), "delete": ("key",), "read": (), "match": (), "sync": ()}
_PASSAGES, _LINES = 5, 50


class KnowledgeRequest(Request):
    """Search documents: a file or URL (html, txt, md, pdf, docx), the team's boxes, and scratch text."""

    guidance = (
        "One fact goes to memorize; a longer reference is a file in .box/, then sync. "
        "store and delete keep scratch text for this session."
    )

    command: Annotated[str, Choice("Try search first, and read last.", choices=tuple(_NEEDED))]
    _: KW_ONLY
    query: Annotated[str | None, Text("For search.", limits.QUERY_CHARACTERS)] = None
    source: Annotated[
        str | None,
        Text(
            "A file, URL, box://ID/PATH or stored://KEY. Default all that is indexed.",
            limits.QUERY_CHARACTERS,
        ),
    ] = None
    key: Annotated[str | None, Parameter("For store and delete.")] = None
    content: Annotated[str | None, Text("For store.", limits.SCRATCH_CHARACTERS)] = None
    pattern: Annotated[str | None, Parameter("For match: a regex, tried on each line.")] = None
    max_results: Annotated[
        int | None, Integer(f"Default {_PASSAGES}; for match, {_LINES}.", lowest=-math.inf, highest=math.inf)
    ] = None
    offset: Annotated[int, OFFSET] = 0
    session: Annotated[str | None, Text('Whose scratch text to use. Default "default".', reach="cli")] = None
    confined: Annotated[bool, Flag("Refuse files outside the project and the allowed folders.", reach="library")] = (
        False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.key and self.source and self.source.startswith(STORED):
            self.key = self.source
        self.key = inputs.text("key", (self.key or "").removeprefix(STORED))
        missing = [name for name in _NEEDED[self.command] if not getattr(self, name)]
        if self.command == "read" and not (self.source or self.key):
            missing = ["source"]
        if missing:
            raise InputError(f"{self.command} needs {missing[0]}. Give it, and call again.")
        if self.command == "search":
            inputs.result_count("max_results", self.count, limits.RESULTS)
        elif self.command == "match":
            if not self.pattern:
                raise InputError("match needs pattern: a regex to look for in each line.")
            inputs.text("pattern", self.pattern, limits.QUERY_CHARACTERS)  # Only its length: outer space is part of it.
            inputs.result_count("max_results", self.count, limits.STRUCTURAL_RESULTS)

    @property
    def count(self) -> int:
        """`max_results`, or this command's default."""
        if self.max_results is not None:
            return self.max_results
        return _LINES if self.command == "match" else _PASSAGES


class BoxRequest(Request):
    """Subscribe this project to folders of team documents."""

    action: Annotated[
        str, Choice("Without an action, it lists the boxes.", choices=("add", "list", "update", "remove"))
    ] = "list"
    target: Annotated[
        str | None,
        Text(
            "For add, a git URL or a folder; for update and remove, a box's id. Without one, update fetches all.",
            limits.QUERY_CHARACTERS,
        ),
    ] = None
    _: KW_ONLY
    name: Annotated[
        str | None, Parameter("For add: the box's id. By default, the last part of its address.", placeholder="ID")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        needed = {"add": "a git URL or a folder", "remove": "the id of a box"}
        if self.action in needed and not self.target:
            raise InputError(f"box {self.action} needs {needed[self.action]}.")
