"""Writes through SQLAlchemy, SQLModel and Flask-SQLAlchemy."""

from collections.abc import Sequence
from functools import cache

from codemoor.drift.records import Declaration
from codemoor.drift.schema.python.facts import Attribute, Call, Display, Expression, Key
from codemoor.drift.schema.python.program import UNKNOWN, Applied, Class, Program, Value
from codemoor.drift.schema.python.verdicts import OPEN, OVERRIDDEN, UNRESOLVED, Target, judge, keys_in
from codemoor.drift.schema.sqlalchemy_tables import LIBRARIES, Tables, is_table
from codemoor.drift.survey import Report

_STATEMENTS = ("insert", "update", "Insert", "Update")
_UNBOUND = ("returning", "return_defaults", "execution_options", "prefix_with", "inline", "on_conflict_do_nothing")
_CLAUSES = (*_UNBOUND, "values", "where", "filter", "filter_by", "on_conflict_do_update", "on_duplicate_key_update")
_SAME_ROWS = ("filter", "filter_by", "where", "options", "execution_options", "with_for_update", "params", "join")
_BULK = ("bulk_insert_mappings", "bulk_update_mappings", "bulk_insert")


class SqlalchemyWrites:
    def __init__(self, program: Program, report: Report) -> None:
        self._program = program
        self._report = report
        self._tables = Tables(program)
        self._columns = cache(self._tables.columns)

    def check(self, path: str, call: Call) -> None:
        callee = self._program.value(path, call.of)
        if isinstance(callee.root, Class) and not callee.steps:
            if self._tables.mapped(callee.root):
                judge(self._report, path, call, call.keywords, self._target(callee, is_constructor=True))
        elif write := self._write(path, call, callee):
            subject, given, keywords = write
            keys = [key for one in given for key in keys_in(one, lambda owner: self._is_of(path, owner, subject))]
            judge(self._report, path, call, [*keys, *keywords], self._target(subject))

    def _write(self, path: str, call: Call, callee: Value) -> tuple[Value, Sequence[Expression], Sequence[Key]] | None:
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

    def _subject(self, statement: Value, clauses: tuple[str, ...]) -> Value | None:
        """The class or table of an insert or update that only these clauses follow."""
        steps = _without(statement.steps, clauses)
        if len(steps) < 2 or steps[-2] not in _STATEMENTS or not isinstance(made := steps[-1], Applied):
            return None
        owner = statement._replace(steps=steps[:-2])
        if statement.root in LIBRARIES and not is_table(owner) and made.call.arguments:
            return self._program.value(made.path, made.call.arguments[0])
        if is_table(owner) or owner.steps[-1:] == ("__table__",):
            return owner
        return UNKNOWN if "values" in clauses or not made.call.arguments else None

    def _queried(self, query: Value) -> Value | None:
        steps = _without(query.steps, _SAME_ROWS)
        if steps == ("query",) and isinstance(query.root, Class) and self._tables.mapped(query.root):
            return query._replace(steps=())
        if len(steps) > 1 and steps[-2] == "query" and isinstance(made := steps[-1], Applied):
            return self._program.value(made.path, made.call.arguments[0]) if len(made.call.arguments) == 1 else UNKNOWN
        return None

    def _is_of(self, path: str, owner: Expression, subject: Value) -> bool:
        value = self._program.value(path, owner)
        return value.root is not None and subject in (value, value._replace(steps=value.steps[:-1]))

    def _target(self, subject: Value, is_constructor: bool = False) -> Target | str:
        if is_table(subject) and (made := subject.applied):
            if not (columns := self._columns(subject)):
                return OPEN
            title = made.call.argument(0)
            return Target(
                f"Table {title}" if isinstance(title, str) else "The table",
                Declaration(made.path, made.call.line),
                columns,
                lambda name: self._tables.hierarchy.may_be_added(name, made),
            )
        one = subject.root
        if (
            not isinstance(one, Class)
            or subject.steps not in ((), ("__table__",))
            or not (mapped := self._tables.mapped(one))
        ):
            return UNRESOLVED
        if not mapped.is_readable or (
            subject.or_subclass and not {"__tablename__", "__table__"} & one.facts.members.keys()
        ):
            return OPEN
        if (takes := mapped.lineage.takes("__init__", "__new__") if is_constructor else set()) is None:
            return OVERRIDDEN
        # Subclasses without a table of their own put their columns into this one.
        or_subclass = subject.or_subclass or not is_constructor
        return Target(
            f"Model {one.facts.name}",
            Declaration(one.path, one.facts.line),
            mapped.attributes | takes if is_constructor else mapped.columns,
            lambda name: self._tables.may_have(mapped, name, or_subclass),
        )


def _without(steps: tuple[str | Applied, ...], methods: tuple[str, ...]) -> tuple[str | Applied, ...]:
    while len(steps) > 1 and steps[-2] in methods and isinstance(steps[-1], Applied):
        steps = steps[:-2]
    return steps


def _is_positional(row: Expression) -> bool:
    """`values((1, "a"))` names no column."""
    return isinstance(row, Display) and not row.is_mapping and any(key.name for key in row.keys)
