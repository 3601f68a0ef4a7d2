"""A tool's parameters: their flat schemas, and the forgiving reading of what clients send."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from codemoor.api.render.page import Page, as_json, fit
from codemoor.core import inputs
from codemoor.core.errors import InputError
from codemoor.core.text import shorten

if TYPE_CHECKING:
    from codemoor.api.project import Project

Kind = Literal["string", "integer", "number", "boolean", "texts", "names", "objects"]
"""`texts` is a list of free texts. `names` is a list whose items may also come joined by commas."""

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}


class Parameter(NamedTuple):
    name: str
    kind: Kind
    help: str
    required: bool = False
    choices: Sequence[str] = ()
    keys: Sequence[str] = ()
    """Of each object in the list."""
    aliases: Sequence[str] = ()
    keyword: str = ""
    """Of the method, when that is not the name."""
    default: object = None
    """When that is not the method's."""

    @property
    def is_list(self) -> bool:
        return self.kind in ("texts", "names", "objects")

    def schema(self) -> dict[str, Any]:
        described = {"description": self.help} if self.help else {}
        if self.kind == "objects":
            properties = {key: {"type": "string"} for key in self.keys}
            return {"type": "array", "items": {"type": "object", "properties": properties}, **described}
        if self.is_list:
            return {"type": "array", "items": {"type": "string"}, **described}
        return {"type": self.kind, **({"enum": list(self.choices)} if self.choices else {}), **described}

    def read(self, value: Any) -> Any:
        if not self.is_list:
            return _scalar(self.name, self.kind, value)
        # A list is taken as it is. A tuple holds the repeated flags of a command line, each read like a lone value.
        given = value if isinstance(value, tuple) else (value,)
        items = [item for one in given for item in self._items(one) if item is not None]
        return [self._object(item) if self.kind == "objects" else _scalar(self.name, "string", item) for item in items]

    def _items(self, value: Any) -> list[Any]:
        if not isinstance(value, str):
            return value if isinstance(value, list) else [value]
        if re.match(r'\s*\[\s*["{\]]', value) or (self.kind == "objects" and value.lstrip().startswith("{")):
            with suppress(ValueError, RecursionError):
                return self._items(json.loads(value))
        return [value] if self.kind == "texts" else _split_at_commas(value)

    def _object(self, item: Any) -> dict[str, str]:
        if isinstance(item, str):
            return dict(zip(self.keys, map(str.strip, item.split(":", len(self.keys) - 1)), strict=False))
        if not isinstance(item, dict):
            raise InputError(f"Each item of {self.name} must be an object with {', '.join(self.keys)}.")
        return {key: _scalar(key, "string", value) for key, value in item.items() if value is not None}


def read_arguments(tool: str, parameters: Sequence[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    by_name = {name: parameter for parameter in parameters for name in (parameter.name, *parameter.aliases)}
    if unknown := [shorten(name, 40) for name in given if name not in by_name]:
        accepted = ", ".join(parameter.name for parameter in parameters)
        raise InputError(f"{tool} has no argument {', '.join(unknown[:5])}. It accepts: {accepted}.")
    # Models send null, or an empty string, for what they mean to leave out.
    arguments = {
        by_name[name].name: by_name[name].read(value) for name, value in given.items() if value not in (None, "", ())
    }
    for parameter in parameters:
        if parameter.required and parameter.name not in arguments:
            raise InputError(f"{tool} needs {parameter.name}. {parameter.help}")
    return arguments


def _scalar(name: str, kind: str, value: Any) -> Any:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, str | int | float):
        if kind == "string":
            return value if isinstance(value, str) else json.dumps(value)
        spelled = str(value).strip().lower()
        if kind == "boolean" and spelled in _BOOLEANS:
            return _BOOLEANS[spelled]
        with suppress(ValueError):
            if kind != "boolean":
                return float(spelled) if kind == "number" else int(spelled.removesuffix(".0"))
    raise InputError(f"{name} must be {_EXPECTED[kind]}, not {shorten(json.dumps(value), 60)}.")


def _split_at_commas(text: str) -> list[str]:
    """Not inside brackets: `put(int,String)` and `*.{ts,tsx}` are one item each."""
    items, depth, start = [], 0, 0
    for match in re.finditer(r"[,(){}\[\]]", text):
        if match[0] != ",":
            depth += 1 if match[0] in "({[" else -1
        elif depth <= 0:
            items.append(text[start : match.start()])
            start = match.end()
    return [*items, text[start:]]


OFFSET = Parameter("offset", "integer", "Results to skip.")


@dataclass(frozen=True)
class Tool:
    name: str
    method: str
    """Of `Project`."""
    summary: str
    guidance: str
    """What an agent needs to know beyond the summary."""
    parameters: Sequence[Parameter]
    page: Callable[[Any], Page]
    command: str = ""
    """On the command line, if it is there."""
    read_only: bool = True
    destructive: bool = False
    pages_itself: bool = True
    """False when the method returns everything, and `offset` only moves through the text."""
    switched_on: Sequence[str] = ()
    """The method's keywords that are always true, and that no caller can set."""

    def call(self, project: Project, arguments: Mapping[str, Any]) -> Any:
        values = ((one, arguments.get(one.name, one.default)) for one in self.parameters)
        keywords = {one.keyword or one.name: value for one, value in values if value is not None}
        if not self.pages_itself:
            inputs.number("offset", keywords.pop("offset", 0), 0)
        return getattr(project, self.method)(**keywords, **dict.fromkeys(self.switched_on, True))

    def reply(self, result: Any, arguments: Mapping[str, Any], json: bool, offset_flag: str) -> str:
        if json:
            return as_json(result)
        page, offset = self.page(result), arguments.get("offset", 0)
        if not self.pages_itself:
            page = page._replace(items=page.items[offset:])
        return fit(page, result.warnings, offset if OFFSET in self.parameters else None, offset_flag)
