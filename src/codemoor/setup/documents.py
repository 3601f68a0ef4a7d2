"""Edits someone else's JSON or TOML file, and keeps its comments, encoding and line ends.

JSON, which clients allow to have comments and trailing commas, is parsed with positions and changed in place.
"""

import json
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from codemoor.core.storage import durable_file
from codemoor.core.text import unicode_encoding
from codemoor.core.toml_text import parse_toml

Keys = tuple[str | int, ...]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder()


class Unusable(Exception):
    """The file cannot be changed safely. The message says why."""


class TextFile:
    """Gives a file's text with `\\n` line ends, and writes it back with its own encoding, line ends and owner."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.exists = os.path.exists(self.path)
        try:
            data = self.path.read_bytes() if self.exists else b""
            self._encoding = unicode_encoding(data)
            text = data.decode(self._encoding, "surrogateescape")
        except OSError as error:
            raise Unusable(f"it cannot be read ({error.strerror})") from error
        except UnicodeError as error:
            raise Unusable("it is not text") from error
        if "\0" in text:
            raise Unusable("it is not UTF-8 text")
        # A file with mixed line ends is edited as it is.
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        if "\r" in text and "\n" not in text:
            self._line_end = "\r"
        self.text = text.replace(self._line_end, "\n")

    def require_writable(self) -> None:
        if self.exists and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & stat.S_IWUSR):
            raise Unusable("it is read-only")

    def write(self, text: str) -> None:
        before = self.path.stat() if self.exists else None
        with durable_file(self.path, 0o600) as file:
            file.write(text.replace("\n", self._line_end).encode(self._encoding, "surrogateescape"))
        if before:
            with suppress(OSError, AttributeError):  # Some drives have no modes, and Windows has no owners.
                self.path.chmod(stat.S_IMODE(before.st_mode))
                os.chown(self.path, before.st_uid, before.st_gid)


class ConfigDocument(Protocol):
    """Text whose values can be changed while the rest stays as it was written."""

    text: str
    data: Any

    def put(self, keys: Keys, value: Any) -> None:
        """Makes what is missing on the way. The index just past a list's end appends."""

    def delete(self, keys: Keys) -> None: ...


@dataclass
class _JsonNode:
    start: int
    end: int
    value: Any
    members: list["_JsonMember"] = field(default_factory=list)

    def member(self, key: str | int) -> "_JsonMember | None":
        return next((member for member in reversed(self.members) if member.key == key), None)


@dataclass
class _JsonMember:
    key: str | int
    start: int
    node: _JsonNode
    comma: int | None


class JsonDocument:
    def __init__(self, text: str) -> None:
        self._load(text)

    def put(self, keys: Keys, value: Any) -> None:
        if self._root is None:
            self._load(self.text + ("\n" if self.text.rpartition("\n")[2].strip() else "") + "{}\n")
        assert self._root
        node = self._root
        for depth, key in enumerate(keys):
            if node.value is None:
                return self._replace(node, _nested(keys[depth:], value))
            if not isinstance(node.value, list if isinstance(key, int) else dict):
                raise wrong_kind(keys[:depth], "a list" if isinstance(key, int) else "an object")
            if not (member := node.member(key)):
                return self._append(node, key, _nested(keys[depth + 1 :], value))
            node = member.node
        return self._replace(node, value)

    def delete(self, keys: Keys) -> None:
        parent = node = self._root
        for key in keys:
            member = node and node.member(key)
            assert member
            parent, node = node, member.node
        assert parent and member
        text, start, end, comma = self.text, member.start, member.node.end, member.comma
        if comma is not None:
            text = text[:comma] + text[comma + 1 :]
        line = text.rfind("\n", 0, start)
        if text[line + 1 : start].strip():
            start = len(text[:start].rstrip(" \t"))
        elif not text[end:].partition("\n")[0].strip():
            start = line
        text = text[:start] + text[end:]
        if len(parent.members) == 1:
            closer = parent.end - 1 - (len(self.text) - len(text))
            if not text[parent.start + 1 : closer].strip():
                text = text[: parent.start + 1] + text[closer:]
        elif comma is None and (before := parent.members[-2].comma):
            text = text[:before] + text[before + 1 :]
        self._load(text)

    def _replace(self, node: _JsonNode, value: Any) -> None:
        self._load(self.text[: node.start] + self._written(value, self._margin(node.start)) + self.text[node.end :])

    def _append(self, node: _JsonNode, key: str | int, value: Any) -> None:
        text, closer = self.text, node.end - 1
        last = node.members[-1] if node.members else None
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        at = len(text[:closer].rstrip())
        if last and "\n" not in text[node.start : closer]:
            item = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            margin = max(self._margin(last.start) if last else "", self._margin(node.start) + self._step, key=len)
            item = f"\n{margin}{label}{self._written(value, margin)}"
            if line_end := re.match(r"[ \t\r]*(?=\n)", text[at:closer]):
                at += line_end.end()
            elif not last:
                item += f"\n{self._margin(node.start)}"
        text = text[:at] + item + ("," if last and last.comma else "") + text[at:]
        if last and not last.comma:
            text = text[: last.node.end] + "," + text[last.node.end :]
        self._load(text)

    def _written(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", f"\n{margin}")

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @property
    def _step(self) -> str:
        """One level of indentation, as the file has it."""
        if self._root and self._root.members:
            return self._margin(self._root.members[0].start) or "  "
        return "  "

    def _load(self, text: str) -> None:
        self.text = text
        self._root: _JsonNode | None = None
        try:
            start = self._skip(0)
            if start < len(text):
                self._root = self._parse(start)
                rest = self._skip(self._root.end)
                if rest < len(text):
                    raise json.JSONDecodeError("Extra data", text, rest)
        except json.JSONDecodeError as error:
            raise Unusable(f"it is not valid JSON (line {error.lineno}: {error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise Unusable("it holds a value that is too deep or too long to read") from error
        self.data: Any = self._root.value if self._root else {}
        if not isinstance(self.data, dict):
            raise wrong_kind((), "an object")

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def _parse(self, start: int) -> _JsonNode:
        text = self.text
        closer = _CLOSERS.get(text[start : start + 1])
        if not closer:
            value, end = _DECODER.raw_decode(text, start)
            return _JsonNode(start, end, value)
        members: list[_JsonMember] = []
        at = self._skip(start + 1)
        while not text.startswith(closer, at):
            if members and members[-1].comma is None:
                raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
            key, value_start = self._key(at) if closer == "}" else (len(members), at)
            node = self._parse(value_start)
            after = self._skip(node.end)
            has_comma = text.startswith(",", after)
            members.append(_JsonMember(key, at, node, after if has_comma else None))
            at = self._skip(after + has_comma)
        values = {member.key: member.node.value for member in members}
        return _JsonNode(start, at + 1, values if closer == "}" else list(values.values()), members)

    def _key(self, start: int) -> tuple[str, int]:
        key, end = _DECODER.raw_decode(self.text, start)
        colon = self._skip(end)
        if not isinstance(key, str) or not self.text.startswith(":", colon):
            raise json.JSONDecodeError("Expecting a name in quotes and ':'", self.text, start)
        return key, self._skip(colon + 1)


class TomlDocument:
    """Edits with tomlkit, but adds and removes whole tables as lines whenever that gives the same data.

    To tomlkit, the comments above a table belong to the table before it, and would move or go with that one.
    """

    def __init__(self, text: str) -> None:
        self._load(text)

    def put(self, keys: Keys, value: Any) -> None:
        if isinstance(value, dict) and value_at(self.data, keys) is None:
            with suppress(Unusable):
                return self._load(appended(self.text, tomlkit.dumps(_nested(keys, value))))
        document = self._editable()
        table: Any = document
        for depth, key in enumerate(keys):
            fits = isinstance(table, list if isinstance(key, int) else dict)
            if not fits:
                raise wrong_kind(keys[:depth], "a table")
            if value_at(table, (key,)) is None or depth == len(keys) - 1:
                value = _nested(keys[depth + 1 :], value)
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


def value_at(data: Any, keys: Keys) -> Any:
    """None when the keys lead nowhere."""
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def _nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def appended(text: str, block: str) -> str:
    """The block after the text, with a blank line between."""
    if not text:
        return block
    return text.removesuffix("\n") + "\n\n" + block


def wrong_kind(keys: Keys, expected: str) -> Unusable:
    return Unusable(f"{'.'.join(map(str, keys)) or 'its top level'} is not {expected}")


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
