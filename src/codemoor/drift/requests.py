"""The drift operation, and its arguments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from codemoor.core.parameters import Request, Texts

AXES = ("schema", "env", "dependencies")
_SYNONYMS = {"deps": "dependencies", "dependency": "dependencies", "environment": "env", "schemas": "schema"}


class DriftRequest(Request):
    """Find columns, environment variables and packages that the code uses and nothing declares."""

    guidance = "Run it after such an edit."

    axes: Annotated[Sequence[str], Texts(f"{', '.join(AXES)}. Default all.", among=AXES, synonyms=_SYNONYMS)] = ()
    _: KW_ONLY
    paths: Annotated[Sequence[str], Texts("Only uses in these paths or globs.")] = ()
