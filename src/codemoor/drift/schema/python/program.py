"""The project's Python files together: what an expression stands for, through imports and re-exports."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from codemoor import limits
from codemoor.drift.schema.python.facts import (
    Attribute,
    Call,
    ClassFacts,
    Defined,
    Either,
    Expression,
    Free,
    Function,
    Imported,
    Typed,
)
from codemoor.drift.schema.python.reading import python_schema_facts
from codemoor.drift.survey import Survey


@dataclass(eq=False)
class Class:
    path: str
    facts: ClassFacts


@dataclass(eq=False)
class Applied:
    """A call, with the file in which its arguments have their meaning."""

    path: str
    call: Call


class Module(NamedTuple):
    path: str


class Value(NamedTuple):
    """Where a chain starts, and the attributes and calls that follow. A string is the name of a library."""

    root: Class | Module | Function | str | None = None
    steps: tuple[str | Applied, ...] = ()
    or_subclass: bool = False

    @property
    def name(self) -> str:
        """The last name in it: `Column` for `db.Column(...)`."""
        names = [step for step in self.steps if isinstance(step, str)]
        return names[-1] if names else self.root.facts.name if isinstance(self.root, Class) else ""

    @property
    def applied(self) -> Applied | None:
        return self.steps[-1] if self.steps and isinstance(self.steps[-1], Applied) else None

    def then(self, step: str | Applied) -> "Value":
        return Value(self.root, (*self.steps, step), self.or_subclass)


UNKNOWN = Value()
INSTANCE = "[instance]"


class Program:
    def __init__(self, survey: Survey, libraries: tuple[str, ...]) -> None:
        """The packages in `libraries` are known by name, even in a project that holds their source."""
        self._survey = survey
        self._libraries = tuple(f"{one}." for one in libraries)
        self.files = survey.facts(python_schema_facts, survey.written_in("python"))
        self._values: dict[tuple[str, int], Value] = {}
        self._exports: dict[tuple[str, str], Value | None] = {}
        self._classes: dict[tuple[str, int], Class] = {}
        self._depth = 0

    def imports(self, *libraries: str) -> bool:
        return any(not file.libraries.isdisjoint(libraries) for file in self.files.values())

    def selected_calls(self) -> Iterator[tuple[str, Call]]:
        return (
            (path, call) for path, file in self.files.items() if path in self._survey.selected for call in file.calls
        )

    @cached_property
    def classes(self) -> list[Class]:
        return [self._class(path, start) for path, file in self.files.items() for start in file.classes]

    def value(self, path: str, expression: Expression) -> Value:
        key = path, id(expression)
        if (known := self._values.get(key)) is None:
            if self._depth > limits.INFERENCE_DEPTH:
                return UNKNOWN
            self._depth += 1
            known = self._values[key] = self._resolve(path, expression)
            self._depth -= 1
        return known

    def _resolve(self, path: str, expression: Expression) -> Value:
        match expression:
            case Attribute():
                return self._attribute(self.value(path, expression.of), expression.name)
            case Call():
                return self.value(path, expression.of).then(Applied(path, expression))
            case Imported(module, name):
                source = self._module(path, module)
                return self._attribute(source, name) if name else source
            case Defined(start):
                return Value(self._class(path, start))
            case Typed(of, is_instance):
                kind = self.value(path, of)
                is_class = isinstance(kind.root, Class) and not kind.steps
                return Value(kind.root, (INSTANCE,) if is_instance else (), or_subclass=True) if is_class else UNKNOWN
            case Free(name):
                return self._starred(path, name) or (Value("builtins", (name,)) if hasattr(builtins, name) else UNKNOWN)
            case Either(options):
                first, *others = (self.value(path, one) for one in options)
                return first if all(_is_same(first, other) for other in others) else UNKNOWN
            case Function():
                return Value(expression)
        return UNKNOWN

    def _class(self, path: str, start: int) -> Class:
        if (path, start) not in self._classes:
            self._classes[path, start] = Class(path, self.files[path].classes[start])
        return self._classes[path, start]

    def _module(self, importer: str, written: str) -> Value:
        files = None if f"{written}.".startswith(self._libraries) else self._survey.module(importer, written)
        if files:
            return Value(Module(files[0]))
        top, *rest = written.split(".")
        return Value(top, tuple(rest)) if top else UNKNOWN

    def _attribute(self, of: Value, name: str) -> Value:
        if of.steps or not isinstance(of.root, Module):
            return of.then(name)
        path = of.root.path
        dotted = f".{path.rpartition('/')[0].replace('/', '.')}.{name}."
        if library := next((one for one in self._libraries if dotted.endswith(f".{one}")), None):
            return self._module(path, library[:-1])
        if exported := self._export(path, name):
            return exported
        return self._module(path, f".{name}") if path.endswith(("__init__.py", "__init__.pyi")) else UNKNOWN

    def _export(self, path: str, name: str) -> Value | None:
        if (path, name) not in self._exports and (file := self.files.get(path)):
            self._exports[path, name] = None  # Imports may go round in a circle.
            found = self.value(path, file.names[name]) if name in file.names else self._starred(path, name)
            self._exports[path, name] = found
        return self._exports.get((path, name))

    def _starred(self, path: str, name: str) -> Value | None:
        if self._depth > limits.INFERENCE_DEPTH:
            return UNKNOWN
        sources = [self._module(path, star) for star in reversed(self.files[path].stars)]
        self._depth += 1
        exported = (self._export(one.root.path, name) for one in sources if isinstance(one.root, Module))
        options = [one for one in exported if one]
        self._depth -= 1
        if not hasattr(builtins, name):
            options += [one.then(name) for one in sources if isinstance(one.root, str)]
        # What a library's star brings is a guess, and yields to what the project defines.
        if own := [one for one in options if not isinstance(one.root, str) or one.applied]:
            return own[0]
        if not options:
            return None
        return options[0] if len({one.root for one in options}) == 1 else UNKNOWN


def _is_same(one: Value, other: Value) -> bool:
    if isinstance(one.root, str) and not one.applied:
        return one.root == other.root and one.name == other.name and not other.applied
    return not isinstance(one.root, Function) and one == other
