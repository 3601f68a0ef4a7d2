"""Drizzle: `insert().values`, `update().set` and upserts, against the table that they are given."""

import re

from codemoor.core import limits
from codemoor.drift.records import Declaration
from codemoor.drift.schema import javascript_facts as v
from codemoor.drift.schema.javascript_facts import read_script
from codemoor.drift.schema.javascript_program import UNRESOLVED, DeclaredTable, PlacedValue, ValueResolver, WriteCheck
from codemoor.drift.survey import SCRIPTS, Report, Survey

_PACKAGE = "drizzle-orm"
_UPSERTS = ("onConflictDoUpdate", "onDuplicateKeyUpdate")
_STARTED_BY = {"values": "insert", "set": "update"} | dict.fromkeys(_UPSERTS, "insert")
_START = re.compile(r"\.\s*(?:insert|update)\s*[(<]")
_FINISH = re.compile(rf"\.\s*(?:{'|'.join(_STARTED_BY)})\s*[(<]")


def read_drizzle(path: str, text: str) -> tuple[bool, v.Script | None]:
    """Whether the file names Drizzle, and its script if it may write."""
    may_write = _START.search(text) and _FINISH.search(text)
    return _PACKAGE in text, read_script(path, text, _STARTED_BY) if may_write else None


def check(survey: Survey, report: Report) -> None:
    files = survey.facts(read_drizzle, survey.written_in(*SCRIPTS))
    if not any(names_drizzle for names_drizzle, _ in files.values()):
        return
    resolver = ValueResolver(survey)
    for path, (_, script) in files.items():
        if script and path in survey.selected:
            for call in script.calls:
                _check_call(PlacedValue(path, script, call), resolver, report)


def _check_call(call: PlacedValue, resolver: ValueResolver, report: Report) -> None:
    match call.value:
        case v.CallValue(v.Access(builder, method), (rows,)):
            if not (target := _target(call.at(builder), _STARTED_BY[method], resolver)):
                return
            origins = resolver.origins(target)
            tables = [table for origin in origins if (table := _table(origin, resolver))]
            if tables and len(tables) == len(origins):
                written = v.Access(rows, "set") if method in _UPSERTS else rows
                WriteCheck(call, resolver, report).check(call.at(written), tables)
            elif not any(
                isinstance(origin.value, v.StringValue | v.Object | v.Array | v.Function) for origin in origins
            ):
                report.skip(UNRESOLVED)


def _target(builder: PlacedValue, start: str, resolver: ValueResolver) -> PlacedValue | None:
    """The argument of the `insert` or `update` that began the chain."""
    for _ in range(limits.DRIFT_DEPTH):
        if not isinstance(builder.value, v.CallValue):
            builder = resolver.sole(builder)
        match builder.value:
            case v.CallValue(v.Access(_, method), (table,)) if method == start:
                return builder.at(table)
            case v.CallValue(v.Access(earlier, _)):
                builder = builder.at(earlier)
            case _:
                break
    return None


def _table(origin: PlacedValue, resolver: ValueResolver) -> DeclaredTable | None:
    match origin.value:
        case v.CallValue(v.Access(table, "enableRLS"), ()):
            origin = resolver.sole(origin.at(table))
    match origin.value:
        case v.CallValue(callee, (table, _)) if _export(origin.at(callee), resolver) == "alias":
            origin = resolver.sole(origin.at(table))
    match origin.value:
        case v.CallValue(callee, (title, columns, *_), line) if _makes_tables(origin.at(callee), resolver):
            if (entries := resolver.entries(resolver.results(origin.at(columns)))) is not None:
                name = resolver.sole(origin.at(title)).value
                label = f"Table {name.text}" if isinstance(name, v.StringValue) else "The table"
                return DeclaredTable(label, entries, Declaration(origin.path, line))
    return None


def _makes_tables(callee: PlacedValue, resolver: ValueResolver) -> bool:
    maker = resolver.sole(callee)
    match maker.value:
        case v.Access(plain, "withRLS"):
            maker = resolver.sole(maker.at(plain))
    match maker.value:
        case v.CallValue(creator):
            return _export(maker.at(creator), resolver).endswith("TableCreator")
        case v.Access(owner, "table"):
            schema = resolver.sole(maker.at(owner))
            if isinstance(schema.value, v.CallValue):
                return _export(schema.at(schema.value.callee), resolver).endswith(("Schema", "Database"))
            return _export(schema, resolver).endswith("Case")
    return _export(maker, resolver).endswith("Table")


def _export(start: PlacedValue, resolver: ValueResolver) -> str:
    """Its name, when it is one of Drizzle's exports."""
    value = resolver.sole(start).value
    return value.name if isinstance(value, v.Imported) and _PACKAGE in value.module else ""
