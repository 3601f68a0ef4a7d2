"""Changes TOML in place.

To tomlkit, the comments above a table belong to the table before it, and move or go with that one. So whole tables
are added and removed as lines, whenever that gives the same data.
"""

import re
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from codemoor.clients.documents import Keys, Unusable, nested, value_at, wrong_kind
from codemoor.toml_text import parse_toml


class TomlDocument:
    def __init__(self, text: str) -> None:
        self._load(text)

    def put(self, keys: Keys, value: Any) -> None:
        if isinstance(value, dict) and value_at(self.data, keys) is None:
            gap = "" if not self.text else "\n" if self.text.endswith("\n") else "\n\n"
            with suppress(Unusable):
                return self._load(self.text + gap + tomlkit.dumps(nested(keys, value)))
        document = self._editable()
        table: Any = document
        for depth, key in enumerate(keys):
            fits = isinstance(table, list if isinstance(key, int) else dict)
            if not fits:
                raise wrong_kind(keys[:depth], "a table")
            if value_at(table, (key,)) is None or depth == len(keys) - 1:
                value = nested(keys[depth + 1 :], value)
                table[key] = _inline(value) if isinstance(table, InlineTable) else value
                break
            table = table[key]
        return self._load(tomlkit.dumps(document))

    def delete(self, keys: Keys) -> None:
        document = self._editable()
        del value_at(document, keys[:-1])[keys[-1]]
        by_lines = _without_tables(self.text, keys)
        self._load(tomlkit.dumps(document))
        with suppress(ValueError):
            if parse_toml(by_lines) == self.data:
                self._load(by_lines)

    def _editable(self) -> Any:
        try:
            return tomlkit.parse(self.text)
        except TOMLKitError as error:
            raise Unusable(f"its TOML cannot be edited in place ({error})") from error

    def _load(self, text: str) -> None:
        try:
            self.data: Any = parse_toml(text)
        except (ValueError, RecursionError) as error:
            raise Unusable(f"it is not valid TOML ({error})") from error
        self.text = text


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _without_tables(text: str, keys: Keys) -> str:
    header = re.compile(
        r"\s*\[\s*" + r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys) + r"\s*[.\]]"
    )
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("["):
            inside = bool(header.match(line))
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    return "".join(kept)
