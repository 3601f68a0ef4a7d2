"""Writes through Django's models, managers and querysets."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from codemoor import limits
from codemoor.drift.records import Declaration
from codemoor.drift.schema.django_models import Model, Models
from codemoor.drift.schema.python.classes import Lineage
from codemoor.drift.schema.python.facts import ELEMENT, FIRST, Attribute, Call, Constant, Function, Key
from codemoor.drift.schema.python.program import INSTANCE, UNKNOWN, Applied, Class, Program, Value
from codemoor.drift.schema.python.verdicts import OPEN, OVERRIDDEN, UNRESOLVED, Target, judge, keys_in
from codemoor.drift.survey import Report

_UPSERTS = ("get_or_create", "update_or_create")
_CREATES = ("create", *_UPSERTS)
_WRITES = {
    form: verb for verb in (*_CREATES, "update", "bulk_create", "bulk_update", "save") for form in (verb, f"a{verb}")
}
_DEFAULTS = ("defaults", "create_defaults")
_MANAGERS = ("objects", "_default_manager", "_base_manager")
_SAME_ROWS = {
    "all",
    "filter",
    "exclude",
    "using",
    "db_manager",
    "get_queryset",
    "order_by",
    "reverse",
    "distinct",
    "none",
    "select_related",
    "prefetch_related",
    "select_for_update",
    "annotate",
    "alias",
    "only",
    "defer",
    "extra",
}
_ONE_ROW = {form for verb in ("get", "create", "first", "last", "latest", "earliest") for form in (verb, f"a{verb}")}

_Steps = Sequence[str | Applied]


class DjangoWrites:
    def __init__(self, program: Program, report: Report) -> None:
        self._program = program
        self._report = report
        self._models = Models(program)
        self._target = cache(self._find_target)

    def check(self, path: str, call: Call) -> None:
        if isinstance(call.of, Attribute) and (verb := _WRITES.get(call.of.name)):
            receiver = self._program.value(path, call.of.of)
        else:
            verb, receiver = "", self._program.value(path, call.of)
            if receiver.steps or not isinstance(receiver.root, Class):
                return
        if target := self._target(self._followed(self._fetched(receiver)), verb):
            for keys in _keys(verb, call):
                judge(self._report, path, call, keys, target)
        elif verb == "save" and call.keyword("update_fields"):
            self._report.skip(UNRESOLVED)

    def _fetched(self, value: Value) -> Value:
        """`get_object_or_404(Book, ...)` is a book."""
        if value.root == "django" and value.name.endswith("get_object_or_404") and value.applied:
            source = self._program.value(value.applied.path, value.applied.call.argument(0))
            return UNKNOWN if source.steps else source.then(INSTANCE)
        return Value(None, value.steps) if isinstance(value.root, Function) else value

    def _followed(self, value: Value) -> Value:
        """`author.books.filter(...)` is `Book.objects.filter(...)`."""
        position = 1
        while (
            position < len(value.steps) and isinstance(value.root, Class) and (model := self._models.model(value.root))
        ):
            name = value.steps[position]
            is_attribute = isinstance(name, str) and self._is_row(model, value.steps[:position])
            if is_attribute and (related := self._models.related(model, str(name))):
                value, position = related._replace(steps=related.steps + value.steps[position + 1 :]), 0
            position += 1
        return value

    def _find_target(self, receiver: Value, verb: str) -> Target | str | None:
        one = receiver.root
        if not isinstance(one, Class) or not (model := self._models.model(one)):
            return UNRESOLVED if verb and _looks_like_rows(receiver.steps) else None
        takes: set[str] | None = set()
        if verb == "save":
            if not self._is_row(model, receiver.steps):
                return None
        elif verb:
            if (behind := self._behind(model, receiver.steps)) is None:
                return UNRESOLVED if _looks_like_rows(receiver.steps) or len(receiver.steps) > 2 else None
            takes = behind.takes(verb, f"a{verb}", *(["create", "get"] if verb in _UPSERTS else []))
        is_update = verb not in ("", *_CREATES)
        by_constructor = set() if is_update else model.lineage.takes("__init__", "__new__")
        if not model.is_readable or (receiver.or_subclass and self._models.is_abstract(one)):
            return OPEN
        if takes is None or by_constructor is None:
            return OVERRIDDEN
        names = model.fields if is_update else model.attributes
        extra = takes | by_constructor | _annotations(receiver.steps)
        return Target(
            f"Model {one.facts.name}",
            Declaration(one.path, one.facts.line),
            names | extra if extra else names,
            lambda name: self._models.may_have(one, name, receiver.or_subclass, is_update),
        )

    def _is_row(self, model: Model, steps: _Steps) -> bool:
        if len(steps) == 1:
            return steps[0] == INSTANCE or isinstance(steps[0], Applied)
        if steps and steps[-1] == ELEMENT:
            return self._behind(model, steps[:-1]) is not None
        if len(steps) > 3 and steps[-1] == FIRST and _WRITES.get(str(steps[-3])) in _UPSERTS:
            return self._behind(model, steps[:-3]) is not None
        return len(steps) > 2 and steps[-2] in _ONE_ROW and self._behind(model, steps[:-2]) is not None

    def _behind(self, model: Model, steps: _Steps) -> Lineage | None:
        """The project's classes behind `Book.objects.filter(...)`, if it holds that model's rows."""
        if steps[:2] == (INSTANCE, "__class__"):
            steps = steps[2:]
        if not steps or not isinstance(name := steps[0], str):
            return None
        declared = model.lineage.named(name)[:1]
        if name == "_default_manager":
            members = ((owner, value) for owner, _, value in model.lineage.members() if isinstance(value, Call))
            declared = [one for one in members if "manager" in self._program.value(one[0].path, one[1]).name.lower()]
        if not declared and name not in _MANAGERS:
            return None
        behind = self._classes([self._program.value(owner.path, value) for owner, value in declared])
        return behind if behind and self._keeps_rows(behind, steps[1:]) else None

    def _classes(self, waiting: list[Value]) -> Lineage | None:
        found = Lineage([], [])
        for value in waiting:
            made = Value(value.root, value.steps[:-1]) if value.applied else value
            if made.name == "from_queryset" and value.applied:
                waiting += self._models.made_from(made if made.applied else value)
            elif isinstance(made.root, Class) and made.steps in ((), ("as_manager",)):
                lineage = self._models.hierarchy.lineage(made.root)
                if not lineage.outside:
                    return None
                if made.root not in found.classes:
                    found.classes.extend(lineage.classes)
                    waiting += lineage.outside + self._querysets(lineage)
            elif made.root != "django" or not made.name.endswith(("Manager", "QuerySet", "as_manager")):
                return None
        return found

    def _querysets(self, manager: Lineage) -> list[Value]:
        found = [self._program.value(owner.path, value) for owner, value in manager.named("_queryset_class")]
        for owner, method in manager.named("get_queryset"):
            for returned in method.returns if isinstance(method, Function) else (None,):
                value = self._program.value(owner.path, returned)
                if _own_steps(value) is None:
                    calls = [position for position, step in enumerate(value.steps) if isinstance(step, Applied)]
                    found.append(Value(value.root, value.steps[: calls[0]]) if calls else UNKNOWN)
        return found

    def _keeps_rows(self, behind: Lineage, steps: _Steps, followed: tuple[str, ...] = ()) -> bool:
        for name in steps:
            if isinstance(name, Applied) or name in _SAME_ROWS:
                continue
            methods = behind.named(name)
            if not methods or name in followed or len(followed) > limits.EXPRESSION_DEPTH:
                return False
            owner, method = methods[0]
            returns = method.returns if isinstance(method, Function) else ()
            chains = [_own_steps(self._program.value(owner.path, one)) for one in returns]
            if not chains or not all(
                one is not None and self._keeps_rows(behind, one, (*followed, name)) for one in chains
            ):
                return False
        return True


def _own_steps(value: Value) -> _Steps | None:
    """What follows `self` or `super()`."""
    if value.or_subclass and value.steps[:1] == (INSTANCE,):
        return value.steps[1:]
    return value.steps[2:] if value.root == "builtins" and value.steps[:1] == ("super",) else None


def _looks_like_rows(steps: _Steps) -> bool:
    return any(isinstance(step, str) and (step in _MANAGERS or step.endswith("_set")) for step in steps)


def _annotations(steps: _Steps) -> set[str]:
    calls = [step for name, step in pairwise(steps) if name in ("annotate", "alias") and isinstance(step, Applied)]
    return {key.name for one in calls for key in one.call.keywords}


def _keys(verb: str, call: Call) -> list[Sequence[Key]]:
    """The groups of keys in a write. One may be computed while the others are plain."""
    keywords = [key for key in call.keywords if key.name != "through_defaults"]
    if verb in ("", "create", "update"):
        return [keywords]
    if verb in _UPSERTS:
        lookups = [key._replace(name=key.name.split("__")[0]) for key in keywords if key.name not in _DEFAULTS]
        return [lookups, *_listed(call, *_DEFAULTS)]
    if verb == "bulk_update":
        return [keys_in(call.argument(1, "fields"))]
    return _listed(call, "update_fields", "unique_fields")


def _listed(call: Call, *options: str) -> list[Sequence[Key]]:
    return [keys_in(key.value) for key in call.keywords if key.name in options and not isinstance(key.value, Constant)]
