"""Writes through Django's models, managers and querysets."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from codemoor.core import limits
from codemoor.drift.records import Declaration
from codemoor.drift.schema.python_facts import (
    ELEMENT,
    FIRST,
    Attribute,
    CallFacts,
    Constant,
    DefinedClass,
    Display,
    Expression,
    FunctionFacts,
    Key,
)
from codemoor.drift.schema.python_program import (
    COMPUTED_KEY,
    INSTANCE,
    OPEN,
    OVERRIDDEN,
    UNKNOWN,
    UNRESOLVED,
    Chain,
    Hierarchy,
    Lineage,
    PlacedCall,
    PlacedClass,
    Program,
    Write,
    WriteTarget,
    keys_in,
    strings,
)

_BASE_USER = "password last_login"
_PERMISSIONS = "is_superuser groups user_permissions"
_USER = f"{_BASE_USER} {_PERMISSIONS} username first_name last_name email is_staff is_active date_joined"
_SESSION = "session_key session_data expire_date"
# Django's own base classes, with the fields that each brings.
_OWN_BASES = {
    "Model": "",
    "AbstractBaseUser": _BASE_USER,
    "PermissionsMixin": _PERMISSIONS,
    "AbstractUser": _USER,
    "User": f"{_USER} user_ptr user_ptr_id",
    "Group": "name permissions group_ptr group_ptr_id",
    "AbstractBaseSession": _SESSION,
}
_TO_ONE = ("ForeignKey", "OneToOneField", "ForeignObject")
_RELATION = re.compile(r"ForeignKey|OneToOne|ManyToMany|ForeignObject|Parental|GenericRelation")
_TRANSLATED = re.compile(r"(\w+?)_[a-z]{2,3}(?:_[a-z]{2,4})?")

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

_Steps = Sequence[str | PlacedCall]


class DjangoModel(NamedTuple):
    lineage: Lineage
    is_readable: bool
    fields: frozenset[str]
    attributes: frozenset[str]
    """Fields and properties, which a constructor accepts alike."""
    stems: list[str]
    """Fields that may add others named after them, as a money field adds `price_currency`."""


class ReverseRelation(NamedTuple):
    """A field, as the model that it points at sees it."""

    target: str
    """The model's name in lower case, or nothing if it may be any."""
    names: list[str]
    """Patterns."""


class DjangoWrites:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._models = _Models(program)
        self._target = cache(self._find_target)

    def writes(self, path: str, call: CallFacts) -> Iterator[Write]:
        if isinstance(call.of, Attribute) and (verb := _WRITES.get(call.of.name)):
            receiver = self._program.value(path, call.of.of)
        else:
            verb, receiver = "", self._program.value(path, call.of)
            if receiver.steps or not isinstance(receiver.root, PlacedClass):
                return
        if target := self._target(self._followed(self._fetched(receiver)), verb):
            for keys in _keys(verb, call):
                yield keys, target
        elif verb == "save" and call.keyword("update_fields"):
            yield [COMPUTED_KEY], UNRESOLVED

    def _fetched(self, value: Chain) -> Chain:
        """`get_object_or_404(Book, ...)` is a book."""
        if value.root == "django" and value.name.endswith("get_object_or_404") and value.applied:
            source = self._program.value(value.applied.path, value.applied.call.argument(0))
            return UNKNOWN if source.steps else source.then(INSTANCE)
        return Chain(None, value.steps) if isinstance(value.root, FunctionFacts) else value

    def _followed(self, value: Chain) -> Chain:
        """`author.books.filter(...)` is `Book.objects.filter(...)`."""
        position = 1
        while position < len(value.steps) and isinstance(value.root, PlacedClass):
            model = self._models.model(value.root)
            if not model:
                break
            name = value.steps[position]
            is_attribute = isinstance(name, str) and self._is_row(model, value.steps[:position])
            if is_attribute and (related := self._models.related(model, str(name))):
                value, position = related._replace(steps=related.steps + value.steps[position + 1 :]), 0
            position += 1
        return value

    def _find_target(self, receiver: Chain, verb: str) -> WriteTarget | str | None:
        one = receiver.root
        if not isinstance(one, PlacedClass) or not (model := self._models.model(one)):
            return UNRESOLVED if verb and _looks_like_rows(receiver.steps) else None
        takes: set[str] | None = set()
        if verb == "save":
            if not self._is_row(model, receiver.steps):
                return None
        elif verb:
            managers = self._manager_classes(model, receiver.steps)
            if managers is None:
                return UNRESOLVED if _looks_like_rows(receiver.steps) or len(receiver.steps) > 2 else None
            takes = managers.takes(verb, f"a{verb}", *(["create", "get"] if verb in _UPSERTS else []))
        is_update = verb not in ("", *_CREATES)
        by_constructor = set() if is_update else model.lineage.takes("__init__", "__new__")
        if not model.is_readable or (receiver.or_subclass and self._models.is_abstract(one)):
            return OPEN
        if takes is None or by_constructor is None:
            return OVERRIDDEN
        names = model.fields if is_update else model.attributes
        extra = takes | by_constructor | _annotations(receiver.steps)
        return WriteTarget(
            f"Model {one.facts.name}",
            Declaration(one.path, one.facts.line),
            names | extra if extra else names,
            lambda name: self._models.may_have(one, name, receiver.or_subclass, is_update),
        )

    def _is_row(self, model: DjangoModel, steps: _Steps) -> bool:
        if len(steps) == 1:
            return steps[0] == INSTANCE or isinstance(steps[0], PlacedCall)
        if steps and steps[-1] == ELEMENT:
            return self._manager_classes(model, steps[:-1]) is not None
        if len(steps) > 3 and steps[-1] == FIRST and _WRITES.get(str(steps[-3])) in _UPSERTS:
            return self._manager_classes(model, steps[:-3]) is not None
        return len(steps) > 2 and steps[-2] in _ONE_ROW and self._manager_classes(model, steps[:-2]) is not None

    def _manager_classes(self, model: DjangoModel, steps: _Steps) -> Lineage | None:
        """The project's classes behind `Book.objects.filter(...)`, if it holds that model's rows."""
        if steps[:2] == (INSTANCE, "__class__"):
            steps = steps[2:]
        if not steps or not isinstance(name := steps[0], str):
            return None
        declared = model.lineage.named(name)[:1]
        if name == "_default_manager":
            members = ((owner, value) for owner, _, value in model.lineage.members() if isinstance(value, CallFacts))
            declared = [one for one in members if "manager" in self._program.value(one[0].path, one[1]).name.lower()]
        if not declared and name not in _MANAGERS:
            return None
        managers = self._classes([self._program.value(owner.path, value) for owner, value in declared])
        return managers if managers and self._keeps_rows(managers, steps[1:]) else None

    def _classes(self, waiting: list[Chain]) -> Lineage | None:
        found = Lineage([], [])
        for value in waiting:
            made = Chain(value.root, value.steps[:-1]) if value.applied else value
            if made.name == "from_queryset" and value.applied:
                waiting += self._models.made_from(made if made.applied else value)
            elif isinstance(made.root, PlacedClass) and made.steps in ((), ("as_manager",)):
                lineage = self._models.hierarchy.lineage(made.root)
                if not lineage.outside:
                    return None
                if made.root not in found.classes:
                    found.classes.extend(lineage.classes)
                    waiting += lineage.outside + self._querysets(lineage)
            elif made.root != "django" or not made.name.endswith(("Manager", "QuerySet", "as_manager")):
                return None
        return found

    def _querysets(self, manager: Lineage) -> list[Chain]:
        found = [self._program.value(owner.path, value) for owner, value in manager.named("_queryset_class")]
        for owner, method in manager.named("get_queryset"):
            for returned in method.returns if isinstance(method, FunctionFacts) else (None,):
                value = self._program.value(owner.path, returned)
                if _own_steps(value) is None:
                    calls = [position for position, step in enumerate(value.steps) if isinstance(step, PlacedCall)]
                    found.append(Chain(value.root, value.steps[: calls[0]]) if calls else UNKNOWN)
        return found

    def _keeps_rows(self, managers: Lineage, steps: _Steps, followed: tuple[str, ...] = ()) -> bool:
        for name in steps:
            if isinstance(name, PlacedCall) or name in _SAME_ROWS:
                continue
            methods = managers.named(name)
            if not methods or name in followed or len(followed) > limits.EXPRESSION_DEPTH:
                return False
            owner, method = methods[0]
            returns = method.returns if isinstance(method, FunctionFacts) else ()
            chains = [_own_steps(self._program.value(owner.path, one)) for one in returns]
            if not chains or not all(
                one is not None and self._keeps_rows(managers, one, (*followed, name)) for one in chains
            ):
                return False
        return True


class _Models:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.hierarchy = Hierarchy(program, self.made_from)
        self.model = cache(self._model)

    def made_from(self, base: Chain) -> list[Chain]:
        """`Manager.from_queryset(Rows)` stands for both classes."""
        if base.name != "from_queryset" or not base.applied:
            return [base]
        return [Chain(base.root, base.steps[:-2]), self.program.value(base.applied.path, base.applied.call.argument(0))]

    def _model(self, one: PlacedClass) -> DjangoModel | None:
        lineage = self.hierarchy.lineage(one)
        known = [base for base in lineage.outside if _is_own_base(base)]
        if not known and not (lineage.outside and any(self._is_field(*member) for member in lineage.members())):
            return None
        fields = {"pk", *(name for base in known for name in _OWN_BASES[base.name].split())}
        properties, stems = set[str](), []
        for owner, name, value in lineage.members():
            if isinstance(value, FunctionFacts):
                if value.is_decorated:
                    properties.add(name)
            elif not isinstance(value, str | Constant | Display | DefinedClass):
                made = self.program.value(owner.path, value)
                fields.add(name)
                if not self._is_plain_field(made):
                    stems.append(name)
                    properties |= _mentioned(value)
                if made.root != "django" or made.name in _TO_ONE:
                    fields.add(f"{name}_id")
        for parent in lineage.classes[1:]:
            fields |= {f"{parent.facts.name.lower()}_ptr{suffix}" for suffix in ("", "_id")}
        fields |= {"_order"} if self._has_own_key(lineage) else {"id", "_order"}
        is_readable = len(known) == len(lineage.outside) and self.hierarchy.is_readable(lineage, ("django",))
        return DjangoModel(lineage, is_readable, frozenset(fields), frozenset(fields | properties), stems)

    def _has_own_key(self, lineage: Lineage) -> bool:
        options = (
            value.argument(None, "primary_key") for _, _, value in lineage.members() if isinstance(value, CallFacts)
        )
        has_parent = any(base.name in ("User", "Group") for base in lineage.outside)
        return Constant("True") in options and not has_parent and all(map(self.is_abstract, lineage.classes[1:]))

    def _is_field(self, owner: PlacedClass, _name: str, value: Expression) -> bool:
        made = self.program.value(owner.path, value)
        return made.root == "django" and made.steps[:1] == ("db",) and made.name.endswith(("Field", "ForeignKey"))

    def _is_plain_field(self, made: Chain) -> bool:
        if not isinstance(made.root, PlacedClass):
            return made.root in ("django", "builtins")
        lineage = self.hierarchy.lineage(made.root)
        is_hooked = lineage.named("contribute_to_class") or lineage.named("get_attname")
        return not is_hooked and all(base.root == "django" for base in lineage.outside)

    def is_abstract(self, one: PlacedClass) -> bool:
        meta = self.program.value(one.path, one.facts.members.get("Meta")).root
        return isinstance(meta, PlacedClass) and "abstract" in meta.facts.members

    def may_have(self, one: PlacedClass, name: str, or_subclass: bool, is_update: bool) -> bool:
        """Whether a name that the model does not declare may reach it in another way."""
        if not (model := self.model(one)):
            return True
        family = model.lineage.classes
        if any(stem.strip("_") in name for stem in model.stems) or self.hierarchy.may_be_added(name, *family):
            return True
        translated = _TRANSLATED.fullmatch(name)
        if translated and translated[1] in model.fields and self.program.imports("modeltranslation"):
            return True
        for child in self.hierarchy.descendants(one):
            if name == child.facts.name.lower():
                return True
            other = self.model(child) if or_subclass else None
            if other and (not other.is_readable or name in other.attributes):
                return True
        titles = {
            "",
            *(member.facts.name.lower() for member in family),
            *(base.name.lower() for base in model.lineage.outside),
        }
        reverse = (pattern for relation in self._relations if relation.target in titles for pattern in relation.names)
        return not is_update and any(fnmatchcase(name, pattern) for pattern in reverse)

    def related(self, model: DjangoModel, name: str) -> Chain | None:
        """The row or the manager that an attribute of a row leads to."""
        for owner, field in model.lineage.named(name):
            kind = self.program.value(owner.path, field)
            to = self._pointed_at(owner, field) if isinstance(field, CallFacts) and kind.root == "django" else None
            if not to:
                return None
            if kind.name in _TO_ONE:
                return Chain(to, (INSTANCE,), or_subclass=True)
            return Chain(to, ("_default_manager",)) if kind.name == "ManyToManyField" else None
        owners = [
            owner
            for owner, field in self._to_many.get(name, ())
            if self._pointed_at(owner, field) in model.lineage.classes
        ]
        return Chain(owners[0], ("_default_manager",)) if len(owners) == 1 and not self.is_abstract(owners[0]) else None

    def _pointed_at(self, owner: PlacedClass, field: CallFacts) -> PlacedClass | None:
        to = field.argument(0, "to")
        if not isinstance(to, str):
            value = self.program.value(owner.path, to)
            return value.root if isinstance(value.root, PlacedClass) and not value.steps else None
        if self.is_abstract(owner):
            return None
        app, _, title = to.rpartition(".")
        named = [owner] if to == "self" else self._by_title.get(title.lower(), [])
        found = [one for one in named if (f"/{app}/" in f"/{one.path}" if app else one.path == owner.path)]
        return found[0] if len(found) == 1 and not self.is_abstract(found[0]) else None

    @cached_property
    def _by_title(self) -> dict[str, list[PlacedClass]]:
        found: dict[str, list[PlacedClass]] = {}
        for one in self.program.classes:
            found.setdefault(one.facts.name.lower(), []).append(one)
        return found

    @cached_property
    def _to_many(self) -> dict[str, list[tuple[PlacedClass, CallFacts]]]:
        """By the name of the manager that the other side gains."""
        found: dict[str, list[tuple[PlacedClass, CallFacts]]] = {}
        for owner in self.program.classes:
            for field in owner.facts.members.values():
                if isinstance(field, CallFacts) and getattr(field.of, "name", "") in ("ForeignKey", "ManyToManyField"):
                    name = field.argument(None, "related_name")
                    default = f"{owner.facts.name.lower()}_set"
                    found.setdefault(name if isinstance(name, str) else default, []).append((owner, field))
        return found

    @cached_property
    def _relations(self) -> list[ReverseRelation]:
        found = []
        for owner in self.program.classes:
            for value in owner.facts.members.values():
                if isinstance(value, CallFacts) and _RELATION.search(self.program.value(owner.path, value).name):
                    found.append(self._relation(owner, value))
        return found

    def _relation(self, owner: PlacedClass, field: CallFacts) -> ReverseRelation:
        to = field.argument(0, "to")
        target = to.rpartition(".")[2] if isinstance(to, str) else ""
        if isinstance(root := self.program.value(owner.path, to).root, PlacedClass):
            target = root.facts.name
        holders = [one.facts.name.lower() for one in (owner, *self.hierarchy.descendants(owner))]
        given = strings(field.argument(None, option) for option in ("related_name", "related_query_name"))
        names = [re.sub(r"%\(\w+\)s", "*", name.replace("%(class)s", holder)) for name in given for holder in holders]
        return ReverseRelation(owner.facts.name.lower() if target == "self" else target.lower(), names + holders)


def _mentioned(field: Expression) -> set[str]:
    """A field that adds others may be told their names: `Translated(title=CharField())`, `Money(unit="currency")`."""
    if not isinstance(field, CallFacts):
        return set()
    named = strings(key.value for key in field.keywords if key.name not in ("verbose_name", "db_column"))
    return {*named, *(key.name for key in field.keywords if isinstance(key.value, CallFacts))}


def _is_own_base(base: Chain) -> bool:
    return base.root == "django" and base.name in _OWN_BASES and not base.applied


def _own_steps(value: Chain) -> _Steps | None:
    """What follows `self` or `super()`."""
    if value.or_subclass and value.steps[:1] == (INSTANCE,):
        return value.steps[1:]
    return value.steps[2:] if value.root == "builtins" and value.steps[:1] == ("super",) else None


def _looks_like_rows(steps: _Steps) -> bool:
    return any(isinstance(step, str) and (step in _MANAGERS or step.endswith("_set")) for step in steps)


def _annotations(steps: _Steps) -> set[str]:
    calls = [step for name, step in pairwise(steps) if name in ("annotate", "alias") and isinstance(step, PlacedCall)]
    return {key.name for one in calls for key in one.call.keywords}


def _keys(verb: str, call: CallFacts) -> list[Sequence[Key]]:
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


def _listed(call: CallFacts, *options: str) -> list[Sequence[Key]]:
    return [keys_in(key.value) for key in call.keywords if key.name in options and not isinstance(key.value, Constant)]
