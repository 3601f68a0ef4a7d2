"""The project's Python files together: what an expression stands for through imports, and what a class inherits."""

import builtins
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from codemoor.core import limits
from codemoor.drift.records import Declaration
from codemoor.drift.schema.python_facts import (
    ELEMENT,
    Alternatives,
    Attribute,
    CallFacts,
    ClassFacts,
    DefinedClass,
    Display,
    Expression,
    FreeName,
    FunctionFacts,
    ImportedName,
    Key,
    Patch,
    TypedParameter,
)
from codemoor.drift.schema.python_reader import python_schema_facts
from codemoor.drift.survey import Survey

_PLAIN_LIBRARIES = ("builtins", "abc", "typing", "typing_extensions")
_PLAIN_DECORATORS = re.compile(
    r"(?i).*register.*|dataclass|final|total_ordering|deconstructible|python_2_unicode_compatible|deprecated|implementer"
)
_HOOKS = ("__new__", "__init__", "__call__", "__prepare__")

UNRESOLVED = "model or table not resolved"
OPEN = "base, mixin or columns not resolved"
OVERRIDDEN = "write overridden by the project"


@dataclass(eq=False)
class PlacedClass:
    path: str
    facts: ClassFacts


@dataclass(eq=False)
class PlacedCall:
    """A call, with the file in which its arguments have their meaning."""

    path: str
    call: CallFacts


class ModuleFile(NamedTuple):
    path: str


class Chain(NamedTuple):
    """Where a chain starts, and the attributes and calls that follow. A string is the name of a library."""

    root: PlacedClass | ModuleFile | FunctionFacts | str | None = None
    steps: tuple[str | PlacedCall, ...] = ()
    or_subclass: bool = False

    @property
    def name(self) -> str:
        """The last name in it: `Column` for `db.Column(...)`."""
        names = [step for step in self.steps if isinstance(step, str)]
        if names:
            return names[-1]
        return self.root.facts.name if isinstance(self.root, PlacedClass) else ""

    @property
    def applied(self) -> PlacedCall | None:
        return self.steps[-1] if self.steps and isinstance(self.steps[-1], PlacedCall) else None

    def then(self, step: str | PlacedCall) -> "Chain":
        return Chain(self.root, (*self.steps, step), self.or_subclass)


UNKNOWN = Chain()
INSTANCE = "[instance]"
COMPUTED_KEY = Key("", 0)


class Program:
    def __init__(self, survey: Survey, libraries: tuple[str, ...]) -> None:
        """The packages in `libraries` are known by name, even in a project that holds their source."""
        self._survey = survey
        self._libraries = tuple(f"{one}." for one in libraries)
        self.files = survey.facts(python_schema_facts, survey.written_in("python"))
        self._values: dict[tuple[str, int], Chain] = {}
        self._exports: dict[tuple[str, str], Chain | None] = {}
        self._classes: dict[tuple[str, int], PlacedClass] = {}
        self._depth = 0

    def imports(self, *libraries: str) -> bool:
        return any(not file.libraries.isdisjoint(libraries) for file in self.files.values())

    def selected_calls(self) -> Iterator[tuple[str, CallFacts]]:
        return (
            (path, call) for path, file in self.files.items() if path in self._survey.selected for call in file.calls
        )

    @cached_property
    def classes(self) -> list[PlacedClass]:
        return [self._class(path, start) for path, file in self.files.items() for start in file.classes]

    def value(self, path: str, expression: Expression) -> Chain:
        key = path, id(expression)
        if (known := self._values.get(key)) is None:
            if self._depth > limits.INFERENCE_DEPTH:
                return UNKNOWN
            self._depth += 1
            known = self._values[key] = self._resolve(path, expression)
            self._depth -= 1
        return known

    def _resolve(self, path: str, expression: Expression) -> Chain:
        match expression:
            case Attribute():
                return self._attribute(self.value(path, expression.of), expression.name)
            case CallFacts():
                return self.value(path, expression.of).then(PlacedCall(path, expression))
            case ImportedName(module, name):
                source = self._module(path, module)
                return self._attribute(source, name) if name else source
            case DefinedClass(start):
                return Chain(self._class(path, start))
            case TypedParameter(of, is_instance):
                kind = self.value(path, of)
                if isinstance(kind.root, PlacedClass) and not kind.steps:
                    return Chain(kind.root, (INSTANCE,) if is_instance else (), or_subclass=True)
            case FreeName(name):
                return self._starred(path, name) or (Chain("builtins", (name,)) if hasattr(builtins, name) else UNKNOWN)
            case Alternatives(options):
                first, *others = (self.value(path, one) for one in options)
                return first if all(_is_same(first, other) for other in others) else UNKNOWN
            case FunctionFacts():
                return Chain(expression)
        return UNKNOWN

    def _class(self, path: str, start: int) -> PlacedClass:
        if (path, start) not in self._classes:
            self._classes[path, start] = PlacedClass(path, self.files[path].classes[start])
        return self._classes[path, start]

    def _module(self, importer: str, written: str) -> Chain:
        files = None if f"{written}.".startswith(self._libraries) else self._survey.module(importer, written)
        if files:
            return Chain(ModuleFile(files[0]))
        top, *rest = written.split(".")
        return Chain(top, tuple(rest)) if top else UNKNOWN

    def _attribute(self, of: Chain, name: str) -> Chain:
        if of.steps or not isinstance(of.root, ModuleFile):
            return of.then(name)
        path = of.root.path
        dotted = f".{path.rpartition('/')[0].replace('/', '.')}.{name}."
        if library := next((one for one in self._libraries if dotted.endswith(f".{one}")), None):
            return self._module(path, library[:-1])
        if exported := self._export(path, name):
            return exported
        return self._module(path, f".{name}") if path.endswith(("__init__.py", "__init__.pyi")) else UNKNOWN

    def _export(self, path: str, name: str) -> Chain | None:
        if (path, name) not in self._exports and (file := self.files.get(path)):
            self._exports[path, name] = None  # Imports may go round in a circle.
            found = self.value(path, file.names[name]) if name in file.names else self._starred(path, name)
            self._exports[path, name] = found
        return self._exports.get((path, name))

    def _starred(self, path: str, name: str) -> Chain | None:
        if self._depth > limits.INFERENCE_DEPTH:
            return UNKNOWN
        sources = [self._module(path, star) for star in reversed(self.files[path].stars)]
        self._depth += 1
        exported = (self._export(one.root.path, name) for one in sources if isinstance(one.root, ModuleFile))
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


def _is_same(one: Chain, other: Chain) -> bool:
    if isinstance(one.root, str) and not one.applied:
        return one.root == other.root and one.name == other.name and not other.applied
    return not isinstance(one.root, FunctionFacts) and one == other


class Lineage(NamedTuple):
    classes: list[PlacedClass]
    """The class itself, then its ancestors in the project."""
    outside: list[Chain]
    """The other bases, without those that add nothing, such as `Generic`."""

    def members(self) -> Iterator[tuple[PlacedClass, str, Expression]]:
        return ((owner, name, value) for owner in self.classes for name, value in owner.facts.members.items())

    def named(self, name: str) -> list[tuple[PlacedClass, Expression]]:
        return [(owner, owner.facts.members[name]) for owner in self.classes if name in owner.facts.members]

    def takes(self, *methods: str) -> set[str] | None:
        """The keywords that overrides of these methods use up. None if they may use any."""
        names: set[str] = set()
        for _, override in (found for method in methods for found in self.named(method)):
            if not isinstance(override, FunctionFacts) or override.takes is None or override.is_decorated:
                return None
            names |= override.takes
        return names


class Hierarchy:
    def __init__(self, program: Program, made_from: Callable[[Chain], list[Chain]]) -> None:
        """`made_from` gives the bases that a base stands for, where a library's function makes it from others."""
        self._program = program
        self._made_from = made_from
        self.lineage = cache(self._lineage)

    def _lineage(self, start: PlacedClass) -> Lineage:
        classes, outside = [start], []
        for one in classes:
            for base in self._bases(one):
                if isinstance(base.root, PlacedClass) and base.steps in ((), (ELEMENT,)):
                    if base.root not in classes:
                        classes.append(base.root)
                elif not isinstance(base.root, str) or base.root not in _PLAIN_LIBRARIES or base.applied:
                    outside.append(base)
        return Lineage(classes, outside)

    def _bases(self, one: PlacedClass) -> list[Chain]:
        return [part for base in one.facts.bases for part in self._made_from(self._program.value(one.path, base))]

    def descendants(self, start: PlacedClass) -> list[PlacedClass]:
        found = [start]
        for one in found:
            found += [child for child in self._children.get(one, ()) if child not in found]
        return found[1:]

    @cached_property
    def _children(self) -> dict[PlacedClass, list[PlacedClass]]:
        children: dict[PlacedClass, list[PlacedClass]] = {}
        for one in self._program.classes:
            for base in self._bases(one):
                if isinstance(base.root, PlacedClass):
                    children.setdefault(base.root, []).append(one)
        return children

    def is_readable(self, lineage: Lineage, libraries: tuple[str, ...]) -> bool:
        """False if a loop, a decorator, a metaclass or a hook may add members. Those of `libraries` add none."""
        for one in lineage.classes:
            decorators = [self._program.value(one.path, decorator) for decorator in one.facts.decorators]
            metaclasses = [
                self._program.value(one.path, key.value) for key in one.facts.keywords if key.name in ("metaclass", "")
            ]
            if (
                one.facts.is_computed
                or not all(_is_plain(*pair, libraries) for pair in zip(decorators, one.facts.decorators, strict=True))
                or not all(self.is_plain_metaclass(value, libraries) for value in metaclasses)
            ):
                return False
        hooks = [hook for _, hook in lineage.named("__init_subclass__")]
        return all(isinstance(hook, FunctionFacts) and not hook.sets_attributes for hook in hooks)

    def is_plain_metaclass(self, value: Chain, libraries: tuple[str, ...]) -> bool:
        if not isinstance(value.root, PlacedClass):
            return value.root in (*libraries, *_PLAIN_LIBRARIES) and not value.applied
        lineage = self.lineage(value.root)
        return not any(map(lineage.named, _HOOKS)) and all(base.root in libraries for base in lineage.outside)

    def may_be_added(self, name: str, *targets: PlacedClass | PlacedCall) -> bool:
        """Whether code elsewhere may give the name to one of these classes, or to the result of one of these calls."""
        for target in (*targets, None):
            for path, patch in self._patches.get(target, ()):
                if patch.name == name or (target and patch.name in ("", "__init__") and self._may_add(path, patch)):
                    return True
        return False

    def _may_add(self, path: str, patch: Patch) -> bool:
        by = self._program.value(path, patch.by)
        methods = (
            [one for _, one in self.lineage(by.root).named(by.name)] if isinstance(by.root, PlacedClass) else [by.root]
        )
        return (
            not patch.by
            or by.root == "mptt"
            or any(isinstance(one, FunctionFacts) and one.sets_attributes for one in methods)
        )

    @cached_property
    def _patches(self) -> dict[PlacedClass | PlacedCall | None, list[tuple[str, Patch]]]:
        found: dict[PlacedClass | PlacedCall | None, list[tuple[str, Patch]]] = {}
        for path, file in self._program.files.items():
            for patch in file.patches:
                value = self._program.value(path, patch.target)
                if isinstance(value.root, PlacedClass) and value.steps in ((), ("__table__",), ("__mapper__",)):
                    found.setdefault(value.root, []).append((path, patch))
                elif value.applied:
                    found.setdefault(value.applied, []).append((path, patch))
                if value.root is None or value.name in ("get_user_model", "get_model"):
                    found.setdefault(None, []).append((path, patch))
        return found


def _is_plain(decorator: Chain, written: Expression, libraries: tuple[str, ...]) -> bool:
    if isinstance(decorator.root, FunctionFacts):
        return not decorator.root.sets_attributes and "register" in getattr(written, "name", "")
    return decorator.root in libraries or bool(_PLAIN_DECORATORS.fullmatch(decorator.name))


class WriteTarget(NamedTuple):
    title: str
    declared: Declaration
    names: Collection[str]
    may_have: Callable[[str], bool]
    """For a name that is not among `names`: whether it may come from elsewhere."""


Write = tuple[Sequence[Key], WriteTarget | str]
"""Keys, and what they are written to. A string in place of that is the reason why nothing can be proved."""


def keys_in(given: Expression, is_own: Callable[[Expression], bool] = lambda _: False) -> list[Key]:
    """Of a dictionary, a list of names or a list of dictionaries. `is_own` accepts the `User` of `User.name`."""
    if not isinstance(given, Display):
        return [COMPUTED_KEY]
    keys: list[Key] = []
    for key in given.keys:
        if not given.is_mapping and isinstance(key.value, Display) and key.value.is_mapping:
            keys += keys_in(key.value, is_own)
        elif key.owner and not is_own(key.owner):
            keys.append(COMPUTED_KEY)
        else:
            keys.append(key)
    return keys


def strings(expressions: Iterable[Expression]) -> list[str]:
    return [one for one in expressions if isinstance(one, str)]
