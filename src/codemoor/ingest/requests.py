"""The operations on proposals, and their arguments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.parameters import Choice, Flag, Request, Text, Texts
from codemoor.notes.requests import CONTENT, MEMORY_TYPE, EditRequest

_EDITABLE = ("content", "title", "memory_type", "tags", "anchors")


class IngestRequest(Request):
    """Propose memories from your notes, or from a GitHub thread."""

    sources: Annotated[
        Sequence[str],
        Texts(
            "Each is a file such as CLAUDE.md, a folder of notes, `.` for the project's rule files and decision "
            "records, or an issue or pull request as a URL or '#N'. None of them is changed.",
            most=limits.INGESTED_FILES,
            commas=False,
            if_empty="There is nothing to ingest. Give a file, a folder, a thread's URL or '#N'.",
        ),
    ]


class ProposalsRequest(Request):
    """List, edit, accept or reject what `ingest` proposed."""

    action: Annotated[
        str, Choice("Without an action, it lists them.", choices=("list", "edit", "accept", "reject"))
    ] = "list"
    ids: Annotated[
        Sequence[str], Texts("The proposals to accept or reject, or the one to edit.", most=limits.VERIFY_IDS)
    ] = ()
    _: KW_ONLY
    all_: Annotated[bool, Flag("Accept or reject all that wait.")] = False
    content: Annotated[str | None, CONTENT.but(help="For edit: the new text. A dash reads it from standard input.")] = (
        None
    )
    title: Annotated[str | None, Text("For edit: the new title.")] = None
    memory_type: Annotated[str | None, MEMORY_TYPE.but(help="For edit: the new type.")] = None
    tags: Annotated[Sequence[str] | None, Texts("For edit: the new tags.")] = None
    anchors: Annotated[Sequence[str] | None, Texts("For edit: the code to bind it to; '' for what it names.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.action == "edit" and (self.all_ or len(self.ids) != 1):
            raise InputError("edit takes the id of one proposal. `codemoor proposals` lists them.")
        if self.action in ("accept", "reject") and bool(self.ids) == self.all_:
            raise InputError(f"{self.action} takes either ids or --all. `codemoor proposals` lists the ids.")
        changes = [name for name in _EDITABLE if getattr(self, name) is not None]
        if self.action == "edit" and not changes:
            raise InputError(f"There is nothing to change. Give one of: {', '.join(_EDITABLE)}.")
        if self.action != "edit" and changes:
            raise InputError(f"{self.action} does not take {', '.join(changes)}. Change the proposal with edit first.")

    def as_edit(self) -> EditRequest:
        return EditRequest(self.ids[0], **{name: getattr(self, name) for name in _EDITABLE})
