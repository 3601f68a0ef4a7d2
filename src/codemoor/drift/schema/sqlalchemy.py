"""Writes through SQLAlchemy, SQLModel and Flask-SQLAlchemy."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from codemoor.drift.records import Declaration
from codemoor.drift.schema.python_facts import (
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

LIBRARIES = ("sqlalchemy", "sqlmodel", "flask_sqlalchemy")
_BASES = ("DeclarativeBase", "DeclarativeBaseNoMeta", "declarative_base", "generate_base", "Model", "SQLModel")
_DECORATORS = ("as_declarative", "as_declarative_base", "mapped", "mapped_as_dataclass")
_MIXINS = {
    "MappedAsDataclass": (),
    "AsyncAttrs": (),
    "ConcreteBase": (),
    "UserMixin": ("is_active", "is_authenticated", "is_anonymous"),
}
_COLUMNS = ("Column", "column", "mapped_column")
_NOT_PLAIN = ("autoload", "autoload_with", "extend_existing", "keep_existing", "properties", "column_prefix", "")
_LOOSE_CONFIG = ("extra", "alias_generator", "")

_STATEMENTS = ("insert", "update", "Insert", "Update")
_UNBOUND = ("returning", "return_defaults", "execution_options", "prefix_with", "inline", "on_conflict_do_nothing")
_CLAUSES = (*_UNBOUND, "values", "where", "filter", "filter_by", "on_conflict_do_update", "on_duplicate_key_update")
_SAME_ROWS = ("filter", "filter_by", "where", "options", "execution_options", "with_for_update", "params", "join")
_BULK = ("bulk_insert_mappings", "bulk_update_mappings", "bulk_insert")


class MappedClass(NamedTuple):
    lineage: Lineage
    is_readable: bool
    attributes: frozenset[str]
    columns: frozenset[str]
    """Statements take the names of the columns as well as those of the attributes."""


class SqlalchemyWrites:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._tables = _Tables(program)
        self._columns = cache(self._tables.columns)

    def writes(self, path: str, call: CallFacts) -> Iterator[Write]:
        callee = self._program.value(path, call.of)
        if isinstance(callee.root, PlacedClass) and not callee.steps:
            if self._tables.mapped(callee.root):
                yield call.keywords, self._target(callee, is_constructor=True)
        elif write := self._write(path, call, callee):
            subject, given, keywords = write
            keys = [key for one in given for key in keys_in(one, lambda owner: self._is_of(path, owner, subject))]
            yield [*keys, *keywords], self._target(subject)

    def _write(
        self, path: str, call: CallFacts, callee: Chain
    ) -> tuple[Chain, Sequence[Expression], Sequence[Key]] | None:
        """What is written to, the arguments that hold keys, and the keywords that are keys."""
        verb = call.of.name if isinstance(call.of, Attribute) else callee.name
        receiver = callee._replace(steps=callee.steps[:-1])
        if verb in ("values", "on_duplicate_key_update") and (subject := self._subject(receiver, _CLAUSES)):
            rows = [one for one in call.arguments if not _is_positional(one)]
            return subject, rows, call.keywords
        if verb == "on_conflict_do_update" and (subject := self._subject(receiver, _CLAUSES)):
            return subject, [call.argument(None, "set_")], ()
        if verb == "update" and (subject := self._queried(receiver)):
            return subject, [call.argument(0, "values")], ()
        if verb in _STATEMENTS and (key := call.keyword("values")):
            subject = self._subject(self._program.value(path, call), ())
            return (subject, [key.value], ()) if subject else None
        if verb in _BULK and len(call.arguments) > 1:
            return self._program.value(path, call.arguments[0]), call.arguments[1:2], ()
        if verb in ("execute", "exec", "scalars", "scalar") and (len(call.arguments) > 1 or call.keyword("params")):
            # Once a statement has clauses of its own, the keys may be names of bound parameters.
            subject = self._subject(self._program.value(path, call.argument(0)), _UNBOUND)
            return (subject, call.arguments[1:] or [call.argument(None, "params")], ()) if subject else None
        return None

    def _subject(self, statement: Chain, clauses: tuple[str, ...]) -> Chain | None:
        """The class or table of an insert or update that only these clauses follow."""
        steps = _without(statement.steps, clauses)
        if len(steps) < 2 or steps[-2] not in _STATEMENTS or not isinstance(made := steps[-1], PlacedCall):
            return None
        owner = statement._replace(steps=steps[:-2])
        if statement.root in LIBRARIES and not _is_table(owner) and made.call.arguments:
            return self._program.value(made.path, made.call.arguments[0])
        if _is_table(owner) or owner.steps[-1:] == ("__table__",):
            return owner
        return UNKNOWN if "values" in clauses or not made.call.arguments else None

    def _queried(self, query: Chain) -> Chain | None:
        steps = _without(query.steps, _SAME_ROWS)
        if steps == ("query",) and isinstance(query.root, PlacedClass) and self._tables.mapped(query.root):
            return query._replace(steps=())
        if len(steps) > 1 and steps[-2] == "query" and isinstance(made := steps[-1], PlacedCall):
            return self._program.value(made.path, made.call.arguments[0]) if len(made.call.arguments) == 1 else UNKNOWN
        return None

    def _is_of(self, path: str, owner: Expression, subject: Chain) -> bool:
        value = self._program.value(path, owner)
        return value.root is not None and subject in (value, value._replace(steps=value.steps[:-1]))

    def _target(self, subject: Chain, is_constructor: bool = False) -> WriteTarget | str:
        if _is_table(subject) and (made := subject.applied):
            if not (columns := self._columns(subject)):
                return OPEN
            title = made.call.argument(0)
            return WriteTarget(
                f"Table {title}" if isinstance(title, str) else "The table",
                Declaration(made.path, made.call.line),
                columns,
                lambda name: self._tables.hierarchy.may_be_added(name, made),
            )
        one = subject.root
        if not isinstance(one, PlacedClass) or subject.steps not in ((), ("__table__",)):
            return UNRESOLVED
        mapped = self._tables.mapped(one)
        if not mapped:
            return UNRESOLVED
        has_own_table = "__tablename__" in one.facts.members or "__table__" in one.facts.members
        if not mapped.is_readable or (subject.or_subclass and not has_own_table):
            return OPEN
        takes = mapped.lineage.takes("__init__", "__new__") if is_constructor else set()
        if takes is None:
            return OVERRIDDEN
        # Subclasses without a table of their own put their columns into this one.
        or_subclass = subject.or_subclass or not is_constructor
        return WriteTarget(
            f"Model {one.facts.name}",
            Declaration(one.path, one.facts.line),
            mapped.attributes | takes if is_constructor else mapped.columns,
            lambda name: self._tables.may_have(mapped, name, or_subclass),
        )


class _Tables:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.hierarchy = Hierarchy(program, self._made_from)
        self.mapped = cache(self._mapped)

    def _made_from(self, base: Chain) -> list[Chain]:
        """`declarative_base(cls=Mixin)` and `SQLAlchemy(model_class=Base).Model` bring a base of their own."""
        found = [base]
        calls = [step for step in base.steps if isinstance(step, PlacedCall)] if base.root in LIBRARIES else []
        for made in calls:
            for key in made.call.keywords:
                given = self._program.value(made.path, key.value)
                if key.name in ("cls", "model_class", "constructor", ""):
                    found.append(given)
                elif key.name == "metaclass" and not self.hierarchy.is_plain_metaclass(given, LIBRARIES):
                    found.append(Chain())
        return found

    def _mapped(self, one: PlacedClass) -> MappedClass | None:
        lineage = self.hierarchy.lineage(one)
        bases = [base for base in lineage.outside if base.root in LIBRARIES and base.name in _BASES]
        mixins = [base for base in lineage.outside if base.root in (*LIBRARIES, "flask_login") and base.name in _MIXINS]
        marks = [self._program.value(owner.path, mark) for owner in lineage.classes for mark in owner.facts.decorators]
        marks = [mark for mark in marks if mark.root in LIBRARIES and mark.name in _DECORATORS]
        has_table = any(key.name == "table" for key in one.facts.keywords)
        if not has_table and any(base.name == "SQLModel" for base in bases):
            return None
        if not (bases or marks or (lineage.outside and lineage.named("__tablename__"))):
            return None
        attributes = {name for _, name, _ in lineage.members()}
        attributes.update(name for base in mixins for name in _MIXINS[base.name])
        columns: set[str] = set()
        are_bases_known = len(bases) + len(mixins) == len(lineage.outside)
        is_readable = are_bases_known and self.hierarchy.is_readable(lineage, LIBRARIES)
        is_readable &= all(len(self._made_from(mark)) == 1 for mark in marks)
        for owner, name, value in lineage.members():
            if name == "__table__":
                table = self.columns(self._program.value(owner.path, value))
                is_readable &= table is not None
                attributes |= table or set()
            elif name in ("__table_args__", "__mapper_args__", "model_config", "Config", "__table_cls__"):
                is_readable &= self._is_plain_option(owner, value)
            for call in _calls_in(value):
                attributes.update(strings(call.argument(None, key) for key in ("alias", "validation_alias")))
                if self._program.value(owner.path, call).name in _COLUMNS:
                    columns.update(_column_names(call))
        return MappedClass(lineage, is_readable, frozenset(attributes), frozenset(attributes | columns))

    def _is_plain_option(self, owner: PlacedClass, value: Expression) -> bool:
        match value:
            case FunctionFacts(returns=returns):
                return all(self._is_plain_option(owner, one) for one in returns)
            case DefinedClass():
                config = self._program.value(owner.path, value).root
                return isinstance(config, PlacedClass) and config.facts.members.keys().isdisjoint(_LOOSE_CONFIG)
            case Display(keys, True):
                return not any(key.name in (*_NOT_PLAIN, *_LOOSE_CONFIG) for key in keys)
            case Display(keys, False):
                return all(self._is_plain_option(owner, key.value) for key in keys)
            case CallFacts(keywords=keywords):
                made = self._program.value(owner.path, value)
                is_config = made.name.endswith(("ConfigDict", "Config"))
                return not any(key.name in _LOOSE_CONFIG for key in keywords) if is_config else _is_constraint(made)
        return isinstance(value, Constant)

    def columns(self, table: Chain) -> set[str] | None:
        """None if it is no table, or may have more columns than it shows."""
        if not _is_table(table) or not (made := table.applied):
            return None
        title = made.call.argument(0)
        if any(key.name in _NOT_PLAIN for key in made.call.keywords) or title in self._extended:
            return None
        names: set[str] = set()
        for argument in made.call.arguments[2 if table.name == "Table" and table.root != "flask_sqlalchemy" else 1 :]:
            part = self._program.value(made.path, argument)
            if part.root in LIBRARIES and part.name in _COLUMNS and part.applied:
                if not isinstance(part.applied.call.argument(0, "name"), str):
                    return None
                names.update(_column_names(part.applied.call))
            elif not _is_constraint(part) and part.name.lower() != "metadata":
                return None
        return names or None

    @cached_property
    def _extended(self) -> list[str]:
        calls = (call for file in self._program.files.values() for call in file.calls)
        return strings(call.argument(0) for call in calls if call.keyword("extend_existing"))

    def may_have(self, mapped: MappedClass, name: str, or_subclass: bool) -> bool:
        """Whether a name that the class does not declare may reach it in another way."""
        family = mapped.lineage.classes
        tables = [self._program.value(owner.path, value).applied for owner, value in mapped.lineage.named("__table__")]
        tables += [base.applied for base in mapped.lineage.outside]
        if self.hierarchy.may_be_added(name, *family, *filter(None, tables)):
            return True
        table_names = strings(value for _, value in mapped.lineage.named("__tablename__"))
        if any(title in self._extended for title in table_names):
            return True
        children = map(self.mapped, self.hierarchy.descendants(family[0]) if or_subclass else ())
        if any(not child or not child.is_readable or name in child.columns for child in children):
            return True
        titles, paths = {one.facts.name for one in family}, {one.path for one in family}
        return any(
            backref == name or (not backref and (target in titles or (not target and path in paths)))
            for path, target, backref in self._backrefs
        )

    @cached_property
    def _backrefs(self) -> list[tuple[str, str, str]]:
        """The file, the class that gains an attribute, and that attribute. The last two are empty if computed."""
        found = []
        for path, file in self._program.files.items():
            for call in file.calls:
                if (key := call.keyword("backref")) and not isinstance(key.value, Constant):
                    name = key.value.argument(0, "name") if isinstance(key.value, CallFacts) else key.value
                    to = call.argument(0, "argument")
                    target = to.rpartition(".")[2] if isinstance(to, str) else self._program.value(path, to).name
                    found.append((path, target, name if isinstance(name, str) else ""))
        return found


def _is_table(value: Chain) -> bool:
    if value.applied is None:
        return False
    if value.root == "alembic":
        return value.name == "create_table"
    return value.root in LIBRARIES and value.name in ("Table", "table")


def _is_constraint(value: Chain) -> bool:
    return value.name.endswith(("Constraint", "Index"))


def _column_names(column: CallFacts) -> list[str]:
    return strings((column.argument(0), column.argument(None, "name"), column.argument(None, "key")))


def _calls_in(member: Expression) -> Iterator[CallFacts]:
    """`deferred(Column("a"))` and `Field(sa_column=Column("a"))` hold a column one level down."""
    for value in member.returns if isinstance(member, FunctionFacts) else (member,):
        if isinstance(value, CallFacts):
            yield value
            yield from (one for one in value.given if isinstance(one, CallFacts))


def _without(steps: tuple[str | PlacedCall, ...], methods: tuple[str, ...]) -> tuple[str | PlacedCall, ...]:
    while len(steps) > 1 and steps[-2] in methods and isinstance(steps[-1], PlacedCall):
        steps = steps[:-2]
    return steps


def _is_positional(row: Expression) -> bool:
    """`values((1, "a"))` names no column."""
    return isinstance(row, Display) and not row.is_mapping and any(key.name for key in row.keys)
