"""The review operation, and its arguments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core.parameters import Request, Text, Texts


class ReviewRequest(Request):
    """Say what a change touched: doubtful notes, callers left behind, the code it reaches, tests to run, new drift."""

    guidance = "Call it before you finish."

    _: KW_ONLY
    since: Annotated[
        str | None, Text("A git reference; HEAD for uncommitted work. Default: the default branch.", 200)
    ] = None
    paths: Annotated[Sequence[str], Texts("Only changes in these paths or globs.")] = ()
