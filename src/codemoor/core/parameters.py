"""How an operation declares its arguments.

A request is a dataclass whose fields are annotated with a `Parameter`. The library's signature, the command's flags,
the tool's schema and the reference page all come from it. A request checks its arguments when it is made, so code that
is handed one can trust it.
"""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, MISSING, dataclass, field
from typing import Any, ClassVar, Literal, dataclass_transform

from codemoor.core import inputs, limits
from codemoor.core.errors import InputError
from codemoor.core.text import shorten

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_JSON_LIST = re.compile(r'\s*\[\s*["{\]]')


@dataclass_transform(eq_default=False)
class Request:
    """The arguments of one call. Those before `KW_ONLY` are positional, in the library and on the command line.

    A subclass's docstring is the command's help, and its first paragraph also opens the tool's description. Rules that
    involve several arguments go in its `__post_init__`.
    """

    guidance: ClassVar[str] = ""
    """The rest of the tool's description: what an agent needs to know beyond the summary."""
    parameters: ClassVar[tuple["Parameter", ...]]

    def __init_subclass__(cls) -> None:
        made: Any = dataclass(cls, eq=False, repr=False)
        cls.parameters = tuple(map(_declared_by, dataclasses.fields(made)))

    def __post_init__(self) -> None:
        for parameter in self.parameters:
            setattr(self, parameter.keyword, parameter.accept(getattr(self, parameter.keyword)))


def _declared_by(declared: dataclasses.Field[Any]) -> "Parameter":
    annotation: Any = declared.type
    parameter: Parameter = annotation.__metadata__[0]
    name = declared.name.removesuffix("_")  # `global_` is `global` wherever Python's keywords do not matter.
    return parameter.but(name=name, keyword=declared.name, default=declared.default, positional=not declared.kw_only)


@dataclass(eq=False, repr=False)
class Parameter:
    """One argument. Used as it is, it takes any text and passes it on untouched, as a path or a regex needs."""

    help: str
    _: KW_ONLY
    aliases: Sequence[str] = ()
    if_empty: str = ""
    """The error for a value that is given but blank."""
    placeholder: str = "TEXT"
    """Stands for the value in `--help`."""
    reach: Literal["all", "cli", "library"] = "all"
    """`cli` keeps it from agents, and `library` from the command line too."""
    choices: Sequence[str] = ()
    # The request's field supplies these four.
    name: str = ""
    keyword: str = ""
    default: Any = None
    positional: bool = False

    json_type: ClassVar[str] = "string"

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def is_list(self) -> bool:
        return self.json_type == "array"

    def but(self, **changes: Any) -> "Parameter":
        return dataclasses.replace(self, **changes)

    def schema(self) -> dict[str, Any]:
        choices = {"enum": list(self.choices)} if self.choices else {}
        return {"type": self.json_type, **choices, "description": self.help}

    def read(self, value: Any) -> Any:
        """The value in its own type, from whatever form a client or a command line gave it."""
        return _as_text(self.name, value)

    def accept(self, value: Any) -> Any:
        """The value as a request holds it. None stands for the default."""
        checked = None if value is None else self._checked(value)
        if checked is None and self.required:
            raise InputError(f"{self.name} is missing. {self.help}")
        if checked is None:
            return self.default
        if self.if_empty and not checked:
            raise InputError(self.if_empty)
        return checked

    def _checked(self, value: Any) -> Any:
        return self.read(value)


@dataclass(eq=False, repr=False)
class Text(Parameter):
    """Text up to a limit, cleaned by `inputs.text`."""

    limit: int = limits.FIELD_CHARACTERS

    def _checked(self, value: Any) -> str:
        return inputs.text(self.name, self.read(value), self.limit)


@dataclass(eq=False, repr=False)
class Choice(Parameter):
    """One of `choices`, in any case and with `-`, `_` or a space between its words."""

    synonyms: Mapping[str, str] = field(default_factory=dict)

    def _checked(self, value: Any) -> str | None:
        written = self.read(value)
        return inputs.choice(self.name, written, self.choices, self.synonyms) if written else None


@dataclass(eq=False, repr=False)
class Integer(Parameter):
    lowest: float = 0
    highest: float = limits.OFFSET
    placeholder: str = field(default="N", kw_only=True)

    json_type = "integer"

    def read(self, value: Any) -> int:
        with suppress(ValueError):
            return int(_spelled(value).removesuffix(".0"))
        raise _wrong_type(self.name, "a whole number", value)

    def _checked(self, value: Any) -> int:
        return inputs.number(self.name, self.read(value), self.lowest, self.highest)


class Count(Integer):
    """How many results to return."""

    def _checked(self, value: Any) -> int:
        return inputs.result_count(self.name, self.read(value), int(self.highest))


@dataclass(eq=False, repr=False)
class Fraction(Parameter):
    """A number from 0 to 1."""

    placeholder: str = field(default="NUMBER", kw_only=True)

    json_type = "number"

    def read(self, value: Any) -> float:
        with suppress(ValueError):
            return float(_spelled(value))
        raise _wrong_type(self.name, "a number", value)

    def _checked(self, value: Any) -> float:
        return inputs.number(self.name, self.read(value), 0, 1)


class Flag(Parameter):
    json_type = "boolean"

    def read(self, value: Any) -> bool:
        if _spelled(value) not in _BOOLEANS:
            raise _wrong_type(self.name, "true or false", value)
        return _BOOLEANS[_spelled(value)]


@dataclass(eq=False, repr=False)
class Texts(Parameter):
    """A list of distinct texts, none of them blank. One string stands for a list of one."""

    most: int = limits.LIST_ITEMS
    limit: int = limits.FIELD_CHARACTERS
    commas: bool = True
    """Whether a client or a command line may also join the items with commas."""
    among: Sequence[str] = ()
    """If given, each item is one of these, or one of the `synonyms`."""
    synonyms: Mapping[str, str] = field(default_factory=dict)

    json_type = "array"

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": {"type": "string"}, "description": self.help}

    def read(self, value: Any) -> list[Any]:
        # A tuple holds the repeated flags of a command line. Each is read like a lone value.
        given = value if isinstance(value, tuple) else (value,)
        return [item for one in given for item in self._items(one) if item is not None]

    def _items(self, value: Any) -> list[Any]:
        if isinstance(value, list):
            return value
        if not isinstance(value, str):
            return [value]
        if self._is_json(value):
            with suppress(ValueError, RecursionError):
                return self._items(json.loads(value))
        return _split_at_commas(value) if self.commas else [value]

    def _is_json(self, text: str) -> bool:
        return bool(_JSON_LIST.match(text))

    def _checked(self, value: Any) -> list[Any]:
        is_one = isinstance(value, str | Mapping) or not isinstance(value, Collection)
        items = [value] if is_one else value
        if len(items) > self.most:
            is_unquoted = self.name == "query" and not any(" " in str(item) for item in items)
            advice = ", or put a phrase in quotes" if is_unquoted else ""
            raise InputError(
                f"{self.name} has {len(items):,} items; the limit is {self.most:,}. Send fewer in one call{advice}."
            )
        return list(dict.fromkeys(filter(None, map(self._checked_item, items))))

    def _checked_item(self, item: Any) -> Any:
        text = inputs.text(self.name, _as_text(self.name, item), self.limit)
        return inputs.choice(self.name, text, self.among, self.synonyms) if text and self.among else text


@dataclass(eq=False, repr=False, kw_only=True)
class Objects(Texts):
    """A list of objects whose values are texts. Each may also be written as its values, joined by colons."""

    keys: Sequence[str]
    make: Callable[[dict[str, str]], object]
    """Checks one object's keys, and gives what the request holds for it."""
    placeholder: str = ""

    def __post_init__(self) -> None:
        self.placeholder = self.placeholder or ":".join(self.keys).upper()

    def schema(self) -> dict[str, Any]:
        properties = {key: {"type": "string"} for key in self.keys}
        return super().schema() | {"items": {"type": "object", "properties": properties}}

    def _is_json(self, text: str) -> bool:
        return super()._is_json(text) or text.lstrip().startswith("{")

    def _checked_item(self, item: Any) -> object:
        if isinstance(item, str):
            item = dict(zip(self.keys, item.split(":", len(self.keys) - 1), strict=False))
        elif dataclasses.is_dataclass(item):
            item = vars(item)
        elif not isinstance(item, Mapping):
            raise InputError(f"Each item of {self.name} must be an object with {', '.join(self.keys)}.")
        given = {key: _as_text(key, value) for key, value in item.items() if value is not None}
        return self.make({key: inputs.text(key, text, self.limit) for key, text in given.items()})


OFFSET = Integer("Results to skip.", name="offset", keyword="offset", default=0)


def _as_text(name: str, value: Any) -> str:
    value = _unwrapped(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int | float):
        return json.dumps(value)
    raise _wrong_type(name, "text", value)


def _spelled(value: Any) -> str:
    return str(_unwrapped(value)).strip().lower()


def _unwrapped(value: Any) -> Any:
    """Models sometimes put a single value in a list."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _wrong_type(name: str, expected: str, value: Any) -> InputError:
    return InputError(f"{name} must be {expected}, not {shorten(json.dumps(_unwrapped(value), default=repr), 60)}.")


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
