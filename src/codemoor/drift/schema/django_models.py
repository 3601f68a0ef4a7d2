"""The names that a Django model accepts."""

import re
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from codemoor.drift.schema.python.classes import Hierarchy, Lineage
from codemoor.drift.schema.python.facts import Call, Constant, Defined, Display, Expression, Function
from codemoor.drift.schema.python.program import INSTANCE, Class, Program, Value
from codemoor.drift.schema.python.verdicts import strings

_BASE_USER = "password last_login"
_PERMISSIONS = "is_superuser groups user_permissions"
_USER = f"{_BASE_USER} {_PERMISSIONS} username first_name last_name email is_staff is_active date_joined"
_SESSION = "session_key session_data expire_date"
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


class Model(NamedTuple):
    lineage: Lineage
    is_readable: bool
    fields: frozenset[str]
    attributes: frozenset[str]
    """Fields and properties, which a constructor accepts alike."""
    stems: list[str]
    """Fields that may add others named after them, as a money field adds `price_currency`."""


class Relation(NamedTuple):
    """A field, as the model that it points at sees it."""

    target: str
    """The model's name in lower case, or nothing if it may be any."""
    names: list[str]
    """Patterns."""


class Models:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.hierarchy = Hierarchy(program, self.made_from)
        self.model = cache(self._model)

    def made_from(self, base: Value) -> list[Value]:
        """`Manager.from_queryset(Rows)` stands for both classes."""
        if base.name != "from_queryset" or not base.applied:
            return [base]
        return [Value(base.root, base.steps[:-2]), self.program.value(base.applied.path, base.applied.call.argument(0))]

    def _model(self, one: Class) -> Model | None:
        lineage = self.hierarchy.lineage(one)
        known = [base for base in lineage.outside if _is_own_base(base)]
        if not known and not (lineage.outside and any(self._is_field(*member) for member in lineage.members())):
            return None
        fields = {"pk", *(name for base in known for name in _OWN_BASES[base.name].split())}
        properties, stems = set[str](), []
        for owner, name, value in lineage.members():
            if isinstance(value, Function):
                if value.is_decorated:
                    properties.add(name)
            elif not isinstance(value, str | Constant | Display | Defined):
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
        return Model(lineage, is_readable, frozenset(fields), frozenset(fields | properties), stems)

    def _has_own_key(self, lineage: Lineage) -> bool:
        options = (value.argument(None, "primary_key") for _, _, value in lineage.members() if isinstance(value, Call))
        has_parent = any(base.name in ("User", "Group") for base in lineage.outside)
        return Constant("True") in options and not has_parent and all(map(self.is_abstract, lineage.classes[1:]))

    def _is_field(self, owner: Class, _name: str, value: Expression) -> bool:
        made = self.program.value(owner.path, value)
        return made.root == "django" and made.steps[:1] == ("db",) and made.name.endswith(("Field", "ForeignKey"))

    def _is_plain_field(self, made: Value) -> bool:
        if not isinstance(made.root, Class):
            return made.root in ("django", "builtins")
        lineage = self.hierarchy.lineage(made.root)
        is_hooked = lineage.named("contribute_to_class") or lineage.named("get_attname")
        return not is_hooked and all(base.root == "django" for base in lineage.outside)

    def is_abstract(self, one: Class) -> bool:
        meta = self.program.value(one.path, one.facts.members.get("Meta")).root
        return isinstance(meta, Class) and "abstract" in meta.facts.members

    def may_have(self, one: Class, name: str, or_subclass: bool, is_update: bool) -> bool:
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

    def related(self, model: Model, name: str) -> Value | None:
        """The row or the manager that an attribute of a row leads to."""
        for owner, field in model.lineage.named(name):
            kind = self.program.value(owner.path, field)
            if not (isinstance(field, Call) and kind.root == "django" and (to := self._pointed_at(owner, field))):
                return None
            if kind.name in _TO_ONE:
                return Value(to, (INSTANCE,), or_subclass=True)
            return Value(to, ("_default_manager",)) if kind.name == "ManyToManyField" else None
        owners = [
            owner
            for owner, field in self._to_many.get(name, ())
            if self._pointed_at(owner, field) in model.lineage.classes
        ]
        return Value(owners[0], ("_default_manager",)) if len(owners) == 1 and not self.is_abstract(owners[0]) else None

    def _pointed_at(self, owner: Class, field: Call) -> Class | None:
        to = field.argument(0, "to")
        if not isinstance(to, str):
            value = self.program.value(owner.path, to)
            return value.root if isinstance(value.root, Class) and not value.steps else None
        if self.is_abstract(owner):
            return None
        app, _, title = to.rpartition(".")
        named = [owner] if to == "self" else self._by_title.get(title.lower(), [])
        found = [one for one in named if (f"/{app}/" in f"/{one.path}" if app else one.path == owner.path)]
        return found[0] if len(found) == 1 and not self.is_abstract(found[0]) else None

    @cached_property
    def _by_title(self) -> dict[str, list[Class]]:
        found: dict[str, list[Class]] = {}
        for one in self.program.classes:
            found.setdefault(one.facts.name.lower(), []).append(one)
        return found

    @cached_property
    def _to_many(self) -> dict[str, list[tuple[Class, Call]]]:
        """By the name of the manager that the other side gains."""
        found: dict[str, list[tuple[Class, Call]]] = {}
        for owner in self.program.classes:
            for field in owner.facts.members.values():
                if isinstance(field, Call) and getattr(field.of, "name", "") in ("ForeignKey", "ManyToManyField"):
                    name = field.argument(None, "related_name")
                    default = f"{owner.facts.name.lower()}_set"
                    found.setdefault(name if isinstance(name, str) else default, []).append((owner, field))
        return found

    @cached_property
    def _relations(self) -> list[Relation]:
        found = []
        for owner in self.program.classes:
            for value in owner.facts.members.values():
                if isinstance(value, Call) and _RELATION.search(self.program.value(owner.path, value).name):
                    found.append(self._relation(owner, value))
        return found

    def _relation(self, owner: Class, field: Call) -> Relation:
        to = field.argument(0, "to")
        target = to.rpartition(".")[2] if isinstance(to, str) else ""
        if isinstance(root := self.program.value(owner.path, to).root, Class):
            target = root.facts.name
        holders = [one.facts.name.lower() for one in (owner, *self.hierarchy.descendants(owner))]
        given = strings(field.argument(None, option) for option in ("related_name", "related_query_name"))
        names = [re.sub(r"%\(\w+\)s", "*", name.replace("%(class)s", holder)) for name in given for holder in holders]
        return Relation(owner.facts.name.lower() if target == "self" else target.lower(), names + holders)


def _mentioned(field: Expression) -> set[str]:
    """A field that adds others may be told their names: `Translated(title=CharField())`, `Money(unit="currency")`."""
    if not isinstance(field, Call):
        return set()
    named = strings(key.value for key in field.keywords if key.name not in ("verbose_name", "db_column"))
    return {*named, *(key.name for key in field.keywords if isinstance(key.value, Call))}


def _is_own_base(base: Value) -> bool:
    return base.root == "django" and base.name in _OWN_BASES and not base.applied
