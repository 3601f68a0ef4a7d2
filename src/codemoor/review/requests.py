"""The review operation, and its arguments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core.parameters import Request, Text, Texts


class ReviewRequest(Request):
    """Say what a change touched: doubtful notes, callers left behind, the code it reaches, tests to run, new drift."""

    guidance = "Call it before you finish."

    since: Annotated[str | None, Text("A git reference. Default: the default branch. HEAD: uncommitted work.", 200)] = (
        None
    )
    _: KW_ONLY
    paths: Annotated[Sequence[str], Texts("Only changes in these paths or globs.")] = ()
