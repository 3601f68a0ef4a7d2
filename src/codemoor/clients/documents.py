"""What the editors of configuration files share."""

from typing import Any, Protocol

Keys = tuple[str | int, ...]


class Unusable(Exception):
    """The file cannot be changed safely. The message says why."""


class Document(Protocol):
    """Text whose values can be changed while the rest stays as it was written."""

    text: str
    data: Any

    def put(self, keys: Keys, value: Any) -> None:
        """Makes what is missing on the way. The index just past a list's end appends."""

    def delete(self, keys: Keys) -> None: ...


def value_at(data: Any, keys: Keys) -> Any:
    """None when there is none."""
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def wrong_kind(keys: Keys, expected: str) -> Unusable:
    return Unusable(f"{'.'.join(map(str, keys)) or 'its top level'} is not {expected}")
