"""Compares the rows that a write names with the tables that it may go to."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from codemoor.drift.records import Declaration, Use
from codemoor.drift.schema.scripts import values as v
from codemoor.drift.schema.scripts.resolving import Located, Resolver
from codemoor.drift.survey import Report
from codemoor.drift.wording import COMPUTED, unknown_column

UNRESOLVED = "table not resolved"
_EXCUSED = "error expected by the author"


class Table(NamedTuple):
    name: str
    columns: Collection[str]
    declared: Declaration


class Write:
    """One call of a method that writes."""

    def __init__(self, call: Located, resolver: Resolver, report: Report) -> None:
        self._call = call
        self._resolver = resolver
        self._report = report

    def check(self, rows: Located, tables: Sequence[Table]) -> list[v.Entry]:
        """A key is unknown when every one of the tables lacks it. Returns the entries that are known."""
        objects = self.objects(rows)
        if objects is None or any(entry.name is None for one in objects for entry in one.entries):
            self._report.skip(COMPUTED)
            return []
        columns = {column for table in tables for column in table.columns}
        known = []
        for entry in (entry for one in objects for entry in one.entries):
            if (name := entry.name or "") in columns:
                self._report.declared()
                known.append(entry)
            elif self._is_excused(entry):
                self._report.skip(_EXCUSED)
            else:
                message = unknown_column(tables[0].name, name, columns)
                self._report.undeclared(name, Use(self._call.path, entry.line), tables[0].declared, message)
        return known

    def objects(self, start: Located) -> list[v.Object] | None:
        """The object literals that a value, or each of its items, may be. Those of another file may be changed."""
        found, seen, waiting = [], set(), [start]
        while waiting:
            for origin in self._resolver.origins(waiting.pop()):
                if origin.path != self._call.path:
                    return None
                if origin.value in seen:
                    continue
                seen.add(origin.value)
                if isinstance(origin.value, v.Object):
                    found.append(origin.value)
                elif (items := self._items(origin)) is None:
                    return None
                else:
                    waiting += items
        return found

    def _items(self, array: Located) -> list[Located] | None:
        match array.value:
            case v.Array(items) if items:
                return [array.at(item) for item in items]
            case v.Call(v.Member(_, "map" | "flatMap"), (mapper,)) | v.Call(
                v.Member(v.Variable("Array"), "from"), (_, mapper)
            ):
                return [self._resolver.results(array.at(mapper))]
            case v.Call(v.Member(source, "filter" | "slice")):
                return [array.at(source)]
        return None

    def _is_excused(self, entry: v.Entry) -> bool:
        """The compiler blames the key, the call, or the argument that holds the key."""
        lines, value = {entry.line}, self._call.value
        if isinstance(value, v.Call):
            lines.add(value.line)
            for argument in value.arguments:
                options = argument.entries if isinstance(argument, v.Object) else ()
                lines.update(one.line for one in options if self._holds(one, entry))
        return not lines.isdisjoint(self._call.script.excused_lines)

    def _holds(self, option: v.Entry, entry: v.Entry) -> bool:
        return any(entry in one.entries for one in self.objects(self._call.at(option.value)) or ())
