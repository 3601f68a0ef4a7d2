"""Masks the secrets in a result, before it goes to a front end or a program."""

from copy import copy
from typing import Any, TypeVar

from codemoor.core.masking import mask

_Value = TypeVar("_Value")

# Never masked: callers use these as arguments later, and `password` is the one that `team add-member` has just made.
_KEPT_FIELDS = frozenset({"id", "path", "symbol", "file", "password"})


def masked(result: _Value) -> _Value:
    """The result with every secret in its texts replaced."""
    copy_or_same: _Value = _masked(result, {})
    return copy_or_same


def _masked(value: Any, seen: dict[str, str]) -> Any:
    """A value without a secret is returned as it is. Nothing is changed in place, since a cache may hold it too."""
    if isinstance(value, str):
        if value not in seen:
            seen[value] = mask(value)
        return value if seen[value] == value else seen[value]
    if hasattr(value, "_fields"):
        changes = _changes(value._asdict(), seen)
        return value._replace(**changes) if changes else value
    if isinstance(value, list | tuple):
        items = [_masked(item, seen) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else type(value)(items)
    if isinstance(value, dict):
        changes = _changes(value, seen)
        return value | changes if changes else value
    if hasattr(value, "__dataclass_fields__"):
        changes = _changes({name: getattr(value, name) for name in value.__dataclass_fields__}, seen)
        value = copy(value) if changes else value
        for name, field in changes.items():
            object.__setattr__(value, name, field)
    return value


def _changes(fields: dict[Any, Any], seen: dict[str, str]) -> dict[Any, Any]:
    changes = {}
    for name, old in fields.items():
        if not old or (name in _KEPT_FIELDS and isinstance(old, str)):
            continue
        new = _masked(old, seen)
        if new is not old:
            changes[name] = new
    return changes
