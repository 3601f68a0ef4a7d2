"""Reads and rewrites YAML that people also edit.

No text is taken for a number, unknown keys survive, and lines that did not change stay as they are. The YAML libraries'
own round trips do not manage all of that, so this works on PyYAML's events.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import yaml

from codemoor.core import limits
from codemoor.core.text import trimmed

Document = dict[str, Any]

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_NULLS = ("", "~", "null", "Null", "NULL")
# What any YAML reader, of version 1.1 or 1.2, takes as text when it stands without quotes.
_NEEDS_QUOTES = re.compile(r"[-+.\d~<=].*|y|n|yes|no|on|off|true|false|null|", re.IGNORECASE | re.DOTALL)


class Unreadable(ValueError):
    """Says what is wrong with a file."""


class Plain(str):
    """A scalar without quotes, such as `5` or `no`. It is written back the same way."""

    __slots__ = ()


def load(text: str) -> Document:
    return _load(text)[0]


def dump(document: Mapping[str, Any]) -> str:
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *_events(document), yaml.DocumentEndEvent()]
    written: str = yaml.emit([*events, yaml.StreamEndEvent()], Dumper=_Dumper, allow_unicode=True, width=1_000_000)
    return written


def rewrite(text: str, before: Document, after: Document) -> str:
    """Applies the change from `before`, which is how `text` was understood, to `after`.

    Keys that did not change keep their lines and comments. In those that did, unknown keys survive at any depth.
    """
    written, spans = _load(text)
    spelling = {normal_key(key): key for key in written}
    changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    lines = text.removesuffix("\n").split("\n")
    keys_start_lines = all(lines[start].startswith((key, f'"{key}', f"'{key}")) for key, (start, _) in spans.items())
    if not (spans and keys_start_lines):
        return dump(_carry(written, before, after))
    blocks = {
        key: dump({key: _carry(written.get(spelling.get(key, key)), before.get(key), after[key])})
        for key in changed
        if key in after
    }
    for start, end, key in sorted(((*spans[spelling[key]], key) for key in changed if key in spelling), reverse=True):
        lines[start:end] = blocks.pop(key).removesuffix("\n").split("\n") if key in after else []
    return "\n".join(lines) + "\n" + "".join(blocks.values())


def with_extras(text: str, other: str, known: Collection[str]) -> str:
    """`text`, with the unknown keys and the comment lines that only `other` has."""
    present = {*known, *map(normal_key, load(text))}
    keys = {key: value for key, value in load(other).items() if normal_key(key) not in present}
    text = rewrite(text, {}, keys) if keys else text
    comments = [line for line in other.split("\n") if line.startswith("#") and line not in text.split("\n")]
    return "\n".join((text.removesuffix("\n"), *comments, "")) if comments else text


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def fields_of(value: Any, name: str) -> Document:
    """A mapping's entries under their usual spelling, without the empty ones."""
    if not isinstance(value, dict):
        raise Unreadable(f"{name} must hold `key: value` lines")
    return {normal_key(key): item for key, item in value.items() if not (isinstance(item, Plain) and item in _NULLS)}


def text_field(fields: Document, key: str, default: str = "") -> str:
    value = fields.get(key, default)
    if not isinstance(value, str):
        raise Unreadable(f"{key} must be text; put it in quotes")
    return trimmed(str(value))


def list_field(fields: Document, key: str) -> list[Any]:
    value = fields.get(key, [])
    return value if isinstance(value, list) else [value]


def texts_field(fields: Document, key: str) -> tuple[str, ...]:
    if isinstance(fields.get(key), Plain):
        return tuple(filter(None, map(str.strip, fields[key].split(","))))
    return tuple(filter(None, (text_field({key: item}, key) for item in list_field(fields, key))))


def flag_field(fields: Document, key: str) -> bool:
    return text_field(fields, key).lower() in ("true", "yes", "on", "1")


def number_field(fields: Document, key: str, default: int = 1) -> int:
    written = text_field(fields, key, str(default)).removesuffix(".0")
    if not re.fullmatch(r"[0-9]{1,9}", written):
        raise Unreadable(f"{key} must be a whole number")
    return int(written)


def _load(text: str) -> tuple[Document, dict[str, tuple[int, int]]]:
    """The document, and the lines that each top-level key takes."""
    top: list[Any] = []
    open_lists = [top]
    spans: dict[str, tuple[int, int]] = {}
    start = end = 0
    for event in _parse(text):
        if isinstance(event, yaml.AliasEvent):
            raise Unreadable(f"line {_line(event.start_mark)} starts a value with `*`; put it in quotes")
        if isinstance(event, yaml.CollectionStartEvent):
            open_lists.append([])
            if len(open_lists) > limits.HEADER_DEPTH:
                raise Unreadable(f"it nests more than {limits.HEADER_DEPTH} levels deep")
            continue
        if isinstance(event, yaml.ScalarEvent):
            value: Any = event.value if event.style else Plain(event.value)
        elif isinstance(event, yaml.CollectionEndEvent):
            items = open_lists.pop()
            value = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
        else:
            continue
        open_lists[-1].append(value)
        if event.start_mark and event.end_mark and event.end_mark.index > event.start_mark.index:
            end = event.end_mark.line + bool(event.end_mark.column)
        if len(open_lists) == 2 and len(open_lists[1]) % 2:
            start = event.start_mark.line if event.start_mark else 0
        elif len(open_lists) == 2:
            spans[str(open_lists[1][-2])] = start, end
    if len(top) != 1 or not isinstance(top[0], dict):
        raise Unreadable("its header must hold `key: value` lines")
    # YAML also counts these as line ends, which would shift the spans.
    return top[0], {} if re.search("[\r\x85\u2028\u2029]", text) else spans


def _parse(text: str) -> Iterator[yaml.Event]:
    try:
        yield from yaml.parse(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        raise Unreadable(f"broken YAML near line {_line(error.problem_mark)}: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(f"broken YAML: {str(error).partition(chr(10))[0]}") from error


def _line(mark: Any) -> int:
    return int(mark.line) + 1 if mark else 1


def _mapping(items: list[Any]) -> Document:
    keys = items[::2]
    if not all(isinstance(key, str) for key in keys):
        raise Unreadable("a key is not plain text")
    mapping = dict(zip(keys, items[1::2], strict=True))
    if len(mapping) < len(keys):
        raise Unreadable(f"the key {next(key for key in mapping if keys.count(key) > 1)} appears twice")
    return mapping


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, Mapping):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(
            None, None, True, flow_style=all(isinstance(item, str) and item for item in value)
        )
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        text = str(value)
        quoted = not isinstance(value, Plain) and (_NEEDS_QUOTES.fullmatch(text) or not text.isprintable())
        yield yaml.ScalarEvent(None, None, (True, True), text, style='"' if quoted else None)


def _carry(written: Any, before: Any, after: Any) -> Any:
    """`after`, with everything that `written` has beyond `before`."""
    if before == after and written is not None:
        return written
    if isinstance(written, dict) and isinstance(before, dict) and isinstance(after, dict):
        known = {normal_key(key): value for key, value in written.items()}
        unknown = {key: value for key, value in written.items() if normal_key(key) not in {**before, **after}}
        return {key: _carry(known.get(key), before.get(key), value) for key, value in after.items()} | unknown
    written = [written] if isinstance(written, dict) else written
    if (
        isinstance(written, list)
        and isinstance(before, list)
        and isinstance(after, list)
        and len(written) == len(before)
    ):
        pairs = list(zip(written, before, strict=True))
        return [_carry(*_counterpart(pairs, item), item) for item in after]
    return after


def _counterpart(pairs: list[tuple[Any, Any]], item: Any) -> tuple[Any, Any]:
    """An item of a list is the same one when it is equal, or has the same `ref`."""
    ref = item.get("ref") if isinstance(item, dict) else None
    return next((pair for pair in pairs if pair[1] == item or (ref and pair[1].get("ref") == ref)), (None, None))
