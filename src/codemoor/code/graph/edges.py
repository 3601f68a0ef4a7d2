"""Edges as they are stored."""

from typing import Literal, NamedTuple

EdgeType = Literal["contains", "imports", "calls", "extends", "implements"]


class Link(NamedTuple):
    source: str
    target: str
    type: EdgeType
    is_certain: bool
    lines: tuple[int, ...]


class LooseCall(NamedTuple):
    """A call that has no edge."""

    source: str
    name: str
    line: int
    is_outside: bool
    """Known not to reach a symbol of the project."""


def node_id(path: str, local_id: str) -> str:
    return f"{path}::{local_id}" if local_id else path
