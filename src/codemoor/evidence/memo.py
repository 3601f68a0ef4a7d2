"""Keeps what was worked out from versions of files, since parsing them again for every reply would be slow."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from codemoor.anchors.kinds.base import CodeView
from codemoor.core.installation import cache_version

_Value = TypeVar("_Value")


def remembered(view: CodeView, space: str, key: object, work_out: Callable[[], _Value]) -> _Value:
    """None is not kept: it says that a version was missing, and git may have that later. A hook sees less."""
    space = f"{space}:{cache_version()}"
    digest = hashlib.sha256(repr((key, view.versions is None)).encode(errors="replace")).hexdigest()[:32]
    known: _Value | None = view.cache.get(space, digest)
    if known is None and (known := work_out()) is not None:
        view.cache.put(space, {digest: known})
    return known  # type: ignore[return-value]
