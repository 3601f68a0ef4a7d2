"""Edges as they are stored, and what an expression may stand for."""

import builtins
from collections.abc import Iterable
from typing import Literal, NamedTuple

from codemoor.syntax.links import Dialect

EdgeType = Literal["contains", "imports", "calls", "extends", "implements"]

_MOST_VALUES = 8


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


class Value(NamedTuple):
    kind: Literal["unknown", "outside", "module", "definition", "instance", "super", "list", "map", "accessor"]
    """An accessor is a method of a list or a map, and `items` is what calling it gives."""
    path: str = ""
    scope: str = ""
    items: tuple["Value", ...] = ()
    files: tuple[str, ...] = ()
    """Of a module."""


Values = tuple[Value, ...]

UNKNOWN = Value("unknown")
OUTSIDE = Value("outside")
"""From the language or a library: known not to be the project's."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BUILT_IN: dict[Dialect, frozenset[str]] = {
    "go": _words("append bool byte cap close copy delete error float64 int int64 len make new panic recover string"),
    "java": _words(
        "boolean byte char double float int long short CharSequence Exception Integer Long Math Object Runnable String "
        "StringBuilder System Thread Throwable"
    ),
    "python": frozenset(dir(builtins)),
    "rust": _words("Box Default Err Ok Some String Vec drop"),
    "script": _words("Array Date Error JSON Map Math Number Object Promise Set String console document process window"),
}


def union(groups: Iterable[Values]) -> Values:
    values = tuple({value: None for group in groups for value in group})
    return values if len(values) <= _MOST_VALUES else (UNKNOWN,)


def _gives(item: str, holder: str = "", values: str = "") -> dict[str, str]:
    roles = {"item": item, "holder": holder, "values": values}
    return {name: role for role, names in roles.items() for name in names.split()}


# In Rust and Java an option is a list of at most one, so `first` and `findFirst` give a list.
# A Python context manager is often declared as an iterator, hence `__enter__`.
_ACCESSORS: dict[Dialect, dict[str, str]] = {
    "go": {},
    "java": _gives(
        "get getFirst getLast getOrDefault next orElse orElseGet orElseThrow peek poll pop",
        "filter findAny findFirst iterator sorted stream toList",
        "values",
    ),
    "python": _gives("__enter__ get pop popleft setdefault", "copy", "values"),
    "rust": _gives(
        "borrow borrow_mut expect or_default or_insert or_insert_with "
        "unwrap unwrap_or unwrap_or_default unwrap_or_else",
        "as_deref as_mut as_ref as_slice clone cloned context copied filter find first into_iter iter iter_mut last "
        "lock map_err next ok ok_or ok_or_else pop read rev skip take with_context write",
        "entry get get_mut values values_mut",
    ),
    "script": _gives("at find get pop shift", "concat filter reverse slice sort", "values"),
}


def accessor(dialect: Dialect, holder: Value, name: str) -> Value:
    role = _ACCESSORS[dialect].get(name)
    if role is None:
        return OUTSIDE
    given = {"item": holder.items, "holder": (holder,), "values": (holder._replace(kind="list"),)}[role]
    return Value("accessor", items=given)
