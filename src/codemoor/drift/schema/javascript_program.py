"""What Prisma and Drizzle share: following a value to what it may be, and checking the rows that a call writes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from codemoor.core import limits
from codemoor.drift.records import Declaration, Use
from codemoor.drift.schema import javascript_facts as v
from codemoor.drift.schema.javascript_facts import read_script
from codemoor.drift.survey import COMPUTED, SCRIPTS, Report, Survey, unknown_column

UNRESOLVED = "table not resolved"
_EXCUSED = "error expected by the author"


class PlacedValue(NamedTuple):
    """A value with the file that it is written in."""

    path: str
    script: v.Script
    value: v.ScriptValue

    def at(self, value: v.ScriptValue) -> "PlacedValue":
        """Another value of the same file."""
        return PlacedValue(self.path, self.script, value)


class ValueResolver:
    """Follows values through variables, members, calls and imports."""

    def __init__(self, survey: Survey, stop_at: Collection[str] = ()) -> None:
        """An import of one of the names in `stop_at` is followed no further."""
        self._survey = survey
        self._stop_at = stop_at
        self._scripts = set(survey.written_in(*SCRIPTS))
        self._known: dict[tuple[str, v.ScriptValue], list[PlacedValue]] = {}
        self._depth = 0

    def origins(self, start: PlacedValue) -> list[PlacedValue]:
        """Everything that it may be. What cannot be followed further stands for itself."""
        key = start.path, start.value
        if key not in self._known:
            if self._depth > limits.DRIFT_DEPTH:
                return [start.at(v.UNKNOWN)]
            self._known[key] = [start.at(v.UNKNOWN)]  # What a cycle finds.
            self._depth += 1
            steps = self._step(start)
            found = [start] if steps is None else [origin for step in steps for origin in self.origins(step)]
            self._known[key] = list(dict.fromkeys(found))
            self._depth -= 1
        return self._known[key]

    def sole(self, start: PlacedValue) -> PlacedValue:
        origins = self.origins(start)
        return origins[0] if len(origins) == 1 else start.at(v.UNKNOWN)

    def results(self, function: PlacedValue) -> PlacedValue:
        """What a function returns. Anything else is left as it is."""
        found = self.sole(function)
        return found.at(found.value.result) if isinstance(found.value, v.Function) else function

    def entries(self, start: PlacedValue) -> dict[str, PlacedValue] | None:
        """An object's properties, with those of its spreads. None unless all are known."""
        entries: dict[str, PlacedValue] = {}
        spread, waiting = set(), [(start, "", True)]
        while waiting:
            found, name, is_spread = waiting.pop()
            if not is_spread:
                entries.setdefault(name, found)
                continue
            found = self.sole(found)
            if not isinstance(found.value, v.Object):
                return None
            if found not in spread:
                spread.add(found)
                waiting += [(found.at(one.value), one.name or "", one.name is None) for one in found.value.entries]
        return entries

    def _step(self, start: PlacedValue) -> list[PlacedValue] | None:
        match start.value:
            case v.Variable(number=int(number)):
                return [start.at(start.script.variables[number])]
            case v.Mutated(original):
                return [one.at(v.UNKNOWN) if _is_data(one.value) else one for one in self.origins(start.at(original))]
            case v.OneOf(options):
                return [start.at(option) for option in options]
            case v.Imported(module, name) if name and name not in self._stop_at:
                return self._exported(start.path, module, name, set()) or None
            case v.Access(owner, name):
                members = [self._member(one, name) for one in self.origins(start.at(owner))]
                return [member or start.at(v.UNKNOWN) for member in members] if any(members) else None
            case v.CallValue(callee):
                function = self.sole(start.at(callee))
                return [function.at(function.value.result)] if isinstance(function.value, v.Function) else None
        return None

    def _member(self, owner: PlacedValue, name: str, depth: int = 0) -> PlacedValue | None:
        if depth > limits.DRIFT_DEPTH:
            return None
        match owner.value:
            case v.Imported(module, "" | "default"):
                return owner.at(v.Imported(module, name))
            case v.Shape(members) if name in members:
                return owner.at(members[name])
            case v.Shape(_, bases) if bases:
                return self._member(self.sole(owner.at(bases[0])), name, depth + 1)
            case v.Object(entries):
                for entry in reversed(entries):
                    if entry.name == name:
                        return owner.at(entry.value)
                    if entry.name is None and (found := self._spread_member(owner.at(entry.value), name)):
                        return found
        return None

    def _spread_member(self, spread: PlacedValue, name: str) -> PlacedValue | None:
        """None when the spread is known to lack it."""
        source = self.sole(spread)
        match source.value:
            case v.Imported(module, "") if self._survey.module(source.path, module):
                return next(iter(self._exported(source.path, module, name, set())), None)
        entries = self.entries(source)
        return spread.at(v.UNKNOWN) if entries is None else entries.get(name)

    def _exported(self, importer: str, module: str, name: str, seen: set[str]) -> list[PlacedValue]:
        paths = [
            path for path in self._survey.module(importer, module) or () if path in self._scripts and path not in seen
        ]
        seen.update(paths)
        found = []
        for path, script in self._survey.facts(read_script, paths).items():
            file = PlacedValue(path, script, v.UNKNOWN)
            if name in script.exports:
                found.append(file.at(script.exports[name]))
            elif whole := script.exports.get(""):
                found.append(file.at(whole if name == "default" else v.Access(whole, name)))
            elif name != "default" and self._depth <= limits.DRIFT_DEPTH:
                found += self._reexported(file, name, seen)
        return found

    def _reexported(self, file: PlacedValue, name: str, seen: set[str]) -> list[PlacedValue]:
        modules = file.script.reexported
        self._depth += 1
        found = [one for module in modules for one in self._exported(file.path, module, name, seen)]
        self._depth -= 1
        # A guess at a package's export must not hide the project's own, which a later barrel may hold.
        certain = [one for one in found if not isinstance(one.value, _Guess)]
        outside = [module for module in modules if not self._survey.module(file.path, module)]
        return certain or found[:1] or [file.at(_Guess(module, name)) for module in outside[:1]]


def _is_data(value: v.ScriptValue) -> bool:
    match value:
        case v.Object() | v.Array() | v.CallValue(v.Access(_, "map" | "flatMap" | "filter" | "slice" | "from")):
            return True
    return False


class _Guess(v.Imported):
    """A name that `export *` may take from a module which is not in the project."""


class DeclaredTable(NamedTuple):
    name: str
    columns: Collection[str]
    declared: Declaration


class WriteCheck:
    """Checks the keys in one call of a method that writes."""

    def __init__(self, call: PlacedValue, resolver: ValueResolver, report: Report) -> None:
        self._call = call
        self._resolver = resolver
        self._report = report

    def check(self, rows: PlacedValue, tables: Sequence[DeclaredTable]) -> list[v.Property]:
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

    def objects(self, start: PlacedValue) -> list[v.Object] | None:
        """The object literals that a value or its items may be. None when one is unknown or is in another file."""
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

    def _items(self, array: PlacedValue) -> list[PlacedValue] | None:
        match array.value:
            case v.Array(items) if items:
                return [array.at(item) for item in items]
            case v.CallValue(v.Access(_, "map" | "flatMap"), (mapper,)) | v.CallValue(
                v.Access(v.Variable("Array"), "from"), (_, mapper)
            ):
                return [self._resolver.results(array.at(mapper))]
            case v.CallValue(v.Access(source, "filter" | "slice")):
                return [array.at(source)]
        return None

    def _is_excused(self, entry: v.Property) -> bool:
        """Whether a `@ts-expect-error` stands over the key, the call, or the argument that holds the key."""
        lines, value = {entry.line}, self._call.value
        if isinstance(value, v.CallValue):
            lines.add(value.line)
            for argument in value.arguments:
                options = argument.entries if isinstance(argument, v.Object) else ()
                lines.update(one.line for one in options if self._holds(one, entry))
        return not lines.isdisjoint(self._call.script.excused_lines)

    def _holds(self, option: v.Property, entry: v.Property) -> bool:
        return any(entry in one.entries for one in self.objects(self._call.at(option.value)) or ())
