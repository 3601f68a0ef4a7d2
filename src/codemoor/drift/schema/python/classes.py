"""Class hierarchies, and what is added to a class from outside its body."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from codemoor.drift.schema.python.facts import ELEMENT, Expression, Function, Patch
from codemoor.drift.schema.python.program import Applied, Class, Program, Value

_PLAIN_LIBRARIES = ("builtins", "abc", "typing", "typing_extensions")
_PLAIN_DECORATORS = re.compile(
    r"(?i).*register.*|dataclass|final|total_ordering|deconstructible|python_2_unicode_compatible|deprecated|implementer"
)
_HOOKS = ("__new__", "__init__", "__call__", "__prepare__")


class Lineage(NamedTuple):
    classes: list[Class]
    """The class itself, then its ancestors in the project."""
    outside: list[Value]
    """The other bases, without those that add nothing, such as `Generic`."""

    def members(self) -> Iterator[tuple[Class, str, Expression]]:
        return ((owner, name, value) for owner in self.classes for name, value in owner.facts.members.items())

    def named(self, name: str) -> list[tuple[Class, Expression]]:
        return [(owner, owner.facts.members[name]) for owner in self.classes if name in owner.facts.members]

    def takes(self, *methods: str) -> set[str] | None:
        """The keywords that overrides of these methods use up. None if they may use any."""
        names: set[str] = set()
        for _, override in (found for method in methods for found in self.named(method)):
            if not isinstance(override, Function) or override.takes is None or override.is_decorated:
                return None
            names |= override.takes
        return names


class Hierarchy:
    def __init__(self, program: Program, made_from: Callable[[Value], list[Value]]) -> None:
        """`made_from` gives the bases that a base stands for, where a library's function makes it from others."""
        self._program = program
        self._made_from = made_from
        self.lineage = cache(self._lineage)

    def _lineage(self, start: Class) -> Lineage:
        classes, outside = [start], []
        for one in classes:
            for base in self._bases(one):
                if isinstance(base.root, Class) and base.steps in ((), (ELEMENT,)):
                    if base.root not in classes:
                        classes.append(base.root)
                elif not isinstance(base.root, str) or base.root not in _PLAIN_LIBRARIES or base.applied:
                    outside.append(base)
        return Lineage(classes, outside)

    def _bases(self, one: Class) -> list[Value]:
        return [part for base in one.facts.bases for part in self._made_from(self._program.value(one.path, base))]

    def descendants(self, start: Class) -> list[Class]:
        found = [start]
        for one in found:
            found += [child for child in self._children.get(one, ()) if child not in found]
        return found[1:]

    @cached_property
    def _children(self) -> dict[Class, list[Class]]:
        children: dict[Class, list[Class]] = {}
        for one in self._program.classes:
            for base in self._bases(one):
                if isinstance(base.root, Class):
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
        return all(isinstance(hook, Function) and not hook.sets_attributes for hook in hooks)

    def is_plain_metaclass(self, value: Value, libraries: tuple[str, ...]) -> bool:
        if not isinstance(value.root, Class):
            return value.root in (*libraries, *_PLAIN_LIBRARIES) and not value.applied
        lineage = self.lineage(value.root)
        return not any(map(lineage.named, _HOOKS)) and all(base.root in libraries for base in lineage.outside)

    def may_be_added(self, name: str, *targets: Class | Applied) -> bool:
        """Whether code elsewhere may give the name to one of these classes, or to the result of one of these calls."""
        for target in (*targets, None):
            for path, patch in self._patches.get(target, ()):
                if patch.name == name or (target and patch.name in ("", "__init__") and self._may_add(path, patch)):
                    return True
        return False

    def _may_add(self, path: str, patch: Patch) -> bool:
        by = self._program.value(path, patch.by)
        methods = [one for _, one in self.lineage(by.root).named(by.name)] if isinstance(by.root, Class) else [by.root]
        return (
            not patch.by
            or by.root == "mptt"
            or any(isinstance(one, Function) and one.sets_attributes for one in methods)
        )

    @cached_property
    def _patches(self) -> dict[Class | Applied | None, list[tuple[str, Patch]]]:
        found: dict[Class | Applied | None, list[tuple[str, Patch]]] = {}
        for path, file in self._program.files.items():
            for patch in file.patches:
                value = self._program.value(path, patch.target)
                if isinstance(value.root, Class) and value.steps in ((), ("__table__",), ("__mapper__",)):
                    found.setdefault(value.root, []).append((path, patch))
                elif value.applied:
                    found.setdefault(value.applied, []).append((path, patch))
                if value.root is None or value.name in ("get_user_model", "get_model"):
                    found.setdefault(None, []).append((path, patch))
        return found


def _is_plain(decorator: Value, written: Expression, libraries: tuple[str, ...]) -> bool:
    if isinstance(decorator.root, Function):
        return not decorator.root.sets_attributes and "register" in getattr(written, "name", "")
    return decorator.root in libraries or bool(_PLAIN_DECORATORS.fullmatch(decorator.name))
