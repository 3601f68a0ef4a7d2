"""The keys of JSON, YAML, TOML and INI. A value has one hash in all of them, so a setting can move between formats."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from codemoor.core import limits
from codemoor.syntax.keys.records import SETTING, Key, hash_of

if TYPE_CHECKING:
    from tree_sitter import Node

_Path = tuple[str, ...]
_Lines = tuple[int, int]

_LABEL = re.compile(r"[A-Za-z][\w -]{0,39}")
_SECTION = re.compile(r"\[(.+)\]\s*(?:[#;].*)?")
_ENTRY = re.compile(r"(?:export +)?([^=]+?)\s*(?:=|:(?=\s|[^=]*$))\s*(.*)|(\S+)\s*(.*)", re.DOTALL)


class _Value(NamedTuple):
    data: dict[str, _Value] | list[_Value] | object
    start_line: int
    end_line: int


def settings(text: str, file_format: str) -> list[Key]:
    """Raises ValueError for a syntax error."""
    if file_format == "json" or (file_format == "json or yaml" and text.lstrip().startswith(("{", "/"))):
        documents = [_json(text)]
    elif file_format == "toml":
        documents = [_toml(text)]
    elif file_format in ("ini", "properties"):
        documents = [_ini(text, file_format == "ini")]
    else:
        documents = _yaml(text)
    keys: list[Key] = []
    for document in documents:
        names = _resource(document) if len(documents) > 1 else ()
        _add_keys(document, names, names, keys)
    return keys


def hashes_of_written(word: str) -> tuple[str, str]:
    """Those of the values that a word in a sentence may stand for: a text, and a number or the like."""
    return _hash_of_scalar(word), _hash_of_scalar(_plain(word))


def _add_keys(value: _Value, names: _Path, positions: _Path, keys: list[Key]) -> str:
    """Gives the value's hash."""
    if len(keys) > limits.FILE_KEYS:
        raise ValueError("too many keys")
    if isinstance(value.data, dict):
        inner = (name + _add_keys(one, (*names, name), (*positions, name), keys) for name, one in value.data.items())
        value_hash = hash_of(["{", *sorted(inner)])
    elif isinstance(value.data, list):
        items = [(str(position), one) for position, one in enumerate(value.data)]
        inner = (_add_keys(one, (*names, _label(one) or at), (*positions, at), keys) for at, one in items)
        value_hash = hash_of(["[", *inner])
    else:
        value_hash = _hash_of_scalar(value.data)
    if names:
        keys.append(Key(names, SETTING, value.start_line, value.end_line, value_hash, positions))
    return value_hash


def _hash_of_scalar(data: object) -> str:
    """Short, since the value may be a password: so many values share a hash that it gives none away."""
    is_whole = isinstance(data, float) and data.is_integer()
    return hash_of([f"{data:.0f}" if is_whole else json.dumps(data, default=str)])[:5]


def _label(value: _Value | None, fields: _Path = ("id", "name")) -> str:
    entries = value.data if value and isinstance(value.data, dict) else {}
    labels = (entries[field].data for field in fields if field in entries)
    return next((label for label in labels if isinstance(label, str) and _LABEL.fullmatch(label)), "")


def _resource(document: _Value) -> _Path:
    """What tells the documents of one Kubernetes file apart."""
    metadata = document.data.get("metadata") if isinstance(document.data, dict) else None
    return tuple(filter(None, (_label(document, ("kind",)), _label(metadata))))


def _plain(written: str) -> object:
    with suppress(ValueError):
        return json.loads(written.lower() if written in ("True", "False") else written)
    return written


def _json(text: str) -> _Value:
    """Read as JavaScript, which allows the comments and the last commas that such files have."""
    from codemoor.syntax.languages import declared
    from codemoor.syntax.nodes import first, last_line, line_of, parts, source_of, unwrapped
    from codemoor.syntax.parsing import parse

    source = f"({text}\n)".encode(errors="replace")

    def scalar(node: Node) -> object:
        written = source_of(node, source)
        return written[1:-1] if written.startswith("'") else _plain(written)

    def value(node: Node, entry: Node) -> _Value:
        data: object
        if node.type == "object":
            data = {str(scalar(parts(pair)[0])): value(parts(pair)[-1], pair) for pair in parts(node) if parts(pair)}
        elif node.type == "array":
            data = [value(item, item) for item in parts(node)]
        else:
            data = scalar(node)
        return _Value(data, line_of(entry), last_line(entry))

    root = parse(source, declared("javascript"))
    top = first(first(root)) if root and not root.has_error else None
    if top is None or unwrapped(top).type not in ("object", "array"):
        raise ValueError("no JSON")
    return value(unwrapped(top), top)


def _yaml(text: str) -> list[_Value]:
    """From the parser's events, since its own trees keep no lines, or have no limit on their depth."""
    import yaml

    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    typist = yaml.SafeLoader("")
    anchored: dict[str, _Value] = {}

    def inside() -> Iterator[Any]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield event

    def scalar(event: Any) -> object:
        tag = event.tag or typist.resolve(yaml.ScalarNode, event.value, event.implicit)  # type: ignore[no-untyped-call]
        if tag.endswith((":int", ":float", ":bool", ":null")):
            with suppress(ValueError, LookupError, yaml.YAMLError):
                return typist.construct_object(yaml.ScalarNode(tag, event.value))
        return f"{event.tag} {event.value}" if tag.startswith("!") else event.value

    def mapping() -> dict[str, _Value]:
        entries: dict[str, _Value] = {}
        for event in inside():
            name = str(getattr(event, "value", ""))
            value(event)
            entry = value(next(events))._replace(start_line=event.start_mark.line + 1)
            if name != "<<":
                entries[name] = entry
                continue
            for merged in entry.data if isinstance(entry.data, list) else [entry]:
                entries = (merged.data if isinstance(merged.data, dict) else {}) | entries
        return entries

    def value(event: Any) -> _Value:
        start, end = event.start_mark.line + 1, event.end_mark.line + bool(event.end_mark.column)
        if isinstance(event, yaml.AliasEvent):
            return _Value(anchored[event.anchor].data if event.anchor in anchored else None, start, end)
        data: object
        if isinstance(event, yaml.MappingStartEvent):
            data = entries = mapping()
            end = max([end, *(one.end_line for one in entries.values())])
        elif isinstance(event, yaml.SequenceStartEvent):
            data = items = [value(item) for item in inside()]
            end = max([end, *(one.end_line for one in items)])
        else:
            data = scalar(event)
        found = anchored[event.anchor] = _Value(data, start, max(start, end))
        return found

    try:
        documents = [value(event) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        raise ValueError("no YAML") from error
    return [document for document in documents if isinstance(document.data, dict | list)]


def _toml(text: str) -> _Value:
    from codemoor.core.toml_text import parse_toml

    def value(data: object, path: _Path, around: _Lines) -> _Value:
        own = lines.get(path, around)
        if isinstance(data, dict):
            data = {name: value(one, (*path, name), own) for name, one in data.items()}
        elif isinstance(data, list):
            data = [value(one, (*path, str(position)), own) for position, one in enumerate(data)]
        return _Value(data, *own)

    data = parse_toml(text)
    lines: dict[_Path, _Lines] = {}
    for path, (start, end) in _toml_statements(text):
        for length in range(1, len(path) + 1):
            lines[path[:length]] = lines.get(path[:length], (start, end))[0], end
    return value(data, (), (1, 1))


def _toml_statements(text: str) -> Iterator[tuple[_Path, _Lines]]:
    """The parser keeps no lines. So a statement is as many lines as it takes for them to parse by themselves."""
    import tomllib

    table: _Path = ()
    last_items: dict[_Path, int] = {}
    statement: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        statement.append(line)
        if len(statement) > 1 and not re.search(r"""\]\s*(?:#|$|\})|\"{3}|'{3}""", line):
            continue
        try:
            data: object = tomllib.loads("\n".join(statement))
        except ValueError:
            continue
        is_header = statement[0].lstrip().startswith("[")
        path = () if is_header else table
        while isinstance(data, dict) and len(data) == 1:
            ((name, data),) = data.items()
            path += (name,)
            if is_header and isinstance(data, list):
                last_items[path] = last_items.get(path, -1) + 1
            if path in last_items:
                path += (str(last_items[path]),)
        if is_header or path != table:
            yield path, (number - len(statement) + 1, number)
        table, statement = path if is_header else table, []


def _ini(text: str, indent_continues: bool) -> _Value:
    """By hand, since configparser keeps no lines, and refuses a file without sections."""
    top: dict[str, _Value] = {}
    section, entries = "", top
    for start, end, statement in _ini_statements(text, indent_continues):
        if header := _SECTION.fullmatch(statement):
            section = header[1].strip()
            known = top.get(section)
            entries = known.data if known and isinstance(known.data, dict) else {}
            top[section] = _Value(entries, start, end)
        elif entry := _ENTRY.fullmatch(statement):
            name, written = entry[1] or entry[3], entry[2] or entry[4] or ""
            items = [item.strip() for item in re.split(r"[,\n]", re.sub(r"\s+#.*", "", written)) if item.strip()]
            values = [_Value(_plain(item.strip("\"'")), start, end) for item in items] or [_Value("", start, end)]
            entries[name] = values[0] if len(values) == 1 else _Value(values, start, end)
            if section:
                top[section] = top[section]._replace(end_line=end)
    return _Value(top, 1, 1)


def _ini_statements(text: str, indent_continues: bool) -> list[tuple[int, int, str]]:
    statements: list[tuple[int, int, str]] = []
    indent = 0
    for number, line in enumerate(text.split("\n"), 1):
        content, own_indent = line.strip(), len(line) - len(line.lstrip())
        if not content or content.startswith(("#", ";", "!")):
            continue
        start, _, before = statements[-1] if statements else (0, 0, "[")
        if before.endswith("\\"):
            statements[-1] = start, number, before[:-1] + content
        elif indent_continues and own_indent > indent and not before.startswith("["):
            statements[-1] = start, number, f"{before}\n{content}"
        else:
            statements.append((number, number, content))
            indent = own_indent
    return statements
