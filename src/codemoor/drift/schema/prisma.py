"""Prisma: `create`, `update`, `upsert` and their kin, with nested writes, against the models of `.prisma` files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from codemoor.core import limits
from codemoor.drift.records import Declaration
from codemoor.drift.schema import javascript_facts as v
from codemoor.drift.schema.javascript_facts import read_script
from codemoor.drift.schema.javascript_program import UNRESOLVED, DeclaredTable, PlacedValue, ValueResolver, WriteCheck
from codemoor.drift.survey import COMPUTED, SCRIPTS, Report, Survey
from codemoor.syntax.modules import join

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_HEADER = re.compile(r"(model|view|type|enum|generator|datasource)\s+([\w-]+)\s*\{")
_FIELD = re.compile(r"(\w+)\s+(\w+)")
_OUTPUT = re.compile(r'output\s*=\s*"([^"]*)"')
_MODEL_NAME = re.compile(r"\b(?:model|view|type)[ \t]+(\w+)")

_CLIENT = "PrismaClient"
_CLIENT_NAME = re.compile(r"[_#$]?prisma(?:client|service|db)?", re.IGNORECASE)
_OWN_MODULE = (".", "~", "@/", "#", "$", "src/")
_DEFAULT_CLIENT = ("@prisma/client", ".prisma/client", "nestjs-prisma")

_Schemas = frozenset[str]
"""The paths of a client's schema files. Empty when they are not in the project, or its writes were redefined."""

_DATA = ("create", "createMany", "createManyAndReturn", "update", "updateMany", "updateManyAndReturn")
_METHODS = dict.fromkeys(_DATA, ("data",)) | {"upsert": ("create", "update")}
_NESTED_ROWS = {
    "createMany": ("data",),
    "updateMany": ("data",),
    "update": ("data",),
    "connectOrCreate": ("create",),
    "upsert": ("create", "update", "set"),
}
_COMPOSITE_OPERATIONS = {"set", "push", "unset", "update", "upsert", "updateMany", "deleteMany"}
_OF_INTEREST = re.compile(rf"PrismaClient|\.\s*(?:{'|'.join(_METHODS)})\s*[(<]")


class PrismaModel(NamedTuple):
    name: str
    line: int
    fields: dict[str, str]
    """The type of each."""
    is_composite: bool


class PrismaFile(NamedTuple):
    models: list[PrismaModel]
    """Of a file that does not parse, their names alone."""
    outputs: list[str]
    """The folders that its generators write to."""
    has_generator: bool
    fault_line: int | None = None


_Models = list[tuple[str, PrismaModel]]


def check(survey: Survey, report: Report) -> None:
    for path, listed in survey.files.items():
        if listed.skipped == "binary" and path.endswith(".prisma"):
            report.broken_file(f"{path} cannot be read (binary), so writes to its models were not checked.")
    if not (files := survey.facts(_read_schema, survey.written_in("prisma"))):
        return
    for path, file in files.items():
        if file.fault_line:
            report.broken_file(
                f"{path} does not parse at line {file.fault_line}, so writes to its models were skipped."
            )
    scripts = {
        path: script for path, script in survey.facts(read_prisma, survey.written_in(*SCRIPTS)).items() if script
    }
    checker = _Checker(files, _PrismaClients(survey, files, scripts), report)
    for path, script in scripts.items():
        for call in script.calls if path in survey.selected else ():
            checker.check(PlacedValue(path, script, call))


def read_prisma(path: str, text: str) -> v.Script | None:
    return read_script(path, text, _METHODS) if _OF_INTEREST.search(text) else None


def _read_schema(_path: str, text: str) -> PrismaFile:
    code = _STRING_OR_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n") or " ", text)
    models: list[PrismaModel] = []
    outputs = []
    block, has_generator, brackets, number = "", False, 0, 0
    for number, written in enumerate(code.split("\n"), 1):
        line = _STRING_OR_COMMENT.sub('""', written).strip()
        if not block and (header := _HEADER.match(line)):
            block, line = header[1], line[header.end() :].strip()
            has_generator |= block == "generator"
            if block in ("model", "view", "type"):
                models.append(PrismaModel(header[2], number, {}, block == "type"))
        if not line:
            continue
        body = line.removesuffix("}").strip()
        if not block or "{" in body or "}" in body:
            return _faulty(code, number)
        if block == "generator":
            outputs += _OUTPUT.findall(written)
        elif block in ("model", "view", "type") and body and not brackets and not body.startswith("@"):
            if not (field := _FIELD.match(body)):
                return _faulty(code, number)
            models[-1].fields[field[1]] = field[2]
        brackets += body.count("(") - body.count(")")
        if line.endswith("}"):
            if brackets:
                return _faulty(code, number)
            block = ""
    return _faulty(code, code.rstrip().count("\n") + 1) if block else PrismaFile(models, outputs, has_generator)


def _faulty(code: str, line: int) -> PrismaFile:
    return PrismaFile([PrismaModel(name, line, {}, False) for name in _MODEL_NAME.findall(code)], [], False, line)


class _Checker:
    def __init__(self, files: Mapping[str, PrismaFile], clients: "_PrismaClients", report: Report) -> None:
        self._files = files
        self._clients = clients
        self._report = report
        self._models: dict[str, _Models] = {}
        for path, file in files.items():
            for model in file.models:
                self._models.setdefault(_accessor(model.name), []).append((path, model))

    def check(self, call: PlacedValue) -> None:
        """Checks a call of the form `client.model.method(options)`."""
        match call.value:
            case v.CallValue(v.Access(delegate, method), (options,)):
                model = call.at(delegate)
            case _:
                return
        if not isinstance(delegate, v.Access) or _accessor(delegate.name) not in self._models:
            model = self._clients.resolver.sole(model)
        if not isinstance(model.value, v.Access):
            return
        schemas = self._clients.schemas(model.at(model.value.owner), method)
        if schemas is not None:
            for key in _METHODS[method]:
                self._check_rows(call, v.Access(options, key), model.value.name, schemas)

    def _check_rows(self, call: PlacedValue, rows: v.ScriptValue, name: str, schemas: _Schemas) -> None:
        write = WriteCheck(call, self._clients.resolver, self._report)
        waiting = [(rows, self._named(name, schemas))]
        seen = set()
        while waiting:
            rows, models = waiting.pop()
            if not models or any(self._files[path].fault_line or _inherits(model) for path, model in models):
                self._report.skip(UNRESOLVED)
                continue
            tables = [
                DeclaredTable(
                    f"{'Type' if one.is_composite else 'Model'} {one.name}", one.fields, Declaration(path, one.line)
                )
                for path, one in models
            ]
            for entry in write.check(call.at(rows), tables):
                if entry not in seen and (related := self._related(models, entry.name or "", schemas)):
                    seen.add(entry)
                    waiting += [(nested, related) for nested in self._nested(write, call.at(entry.value), related)]

    def _named(self, name: str, schemas: _Schemas) -> _Models:
        return [(path, model) for path, model in self._models.get(_accessor(name), ()) if path in schemas]

    def _related(self, models: _Models, field: str, schemas: _Schemas) -> _Models:
        """Empty unless the field is a relation or a composite in each model that has it."""
        types = sorted({model.fields[field] for _, model in models if field in model.fields})
        found = [[one for one in self._named(name, schemas) if one[1].name == name] for name in types]
        return [one for models in found for one in models] if all(found) else []

    def _nested(self, write: WriteCheck, value: PlacedValue, models: _Models) -> Iterator[v.ScriptValue]:
        """The rows within the value of a relation or a composite."""
        fields = {name for _, model in models for name in model.fields}
        is_composite = models[0][1].is_composite
        objects = write.objects(value)
        if objects is None:
            self._report.skip(COMPUTED)
        for one in objects or ():
            names = {entry.name for entry in one.entries}
            if is_composite and (names & fields or not names & _COMPOSITE_OPERATIONS):
                if not names <= _COMPOSITE_OPERATIONS:
                    yield one
                continue
            for entry in one.entries:
                if entry.name == "create" or (is_composite and entry.name in ("set", "push")):
                    yield entry.value
                elif entry.name in _NESTED_ROWS:
                    yield from _operands(entry.name, write.objects(value.at(entry.value)), fields)


def _operands(operation: str, objects: list[v.Object] | None, fields: set[str]) -> Iterator[v.ScriptValue]:
    if objects is None:
        yield v.UNKNOWN
    for one in objects or ():
        names = {entry.name for entry in one.entries}
        # The update of a single relation may leave out `data`, which may also be the name of a field.
        if operation == "update" and ("data" not in names or ("data" in fields and "where" not in names)):
            yield one
        else:
            yield from (v.Access(one, key) for key in _NESTED_ROWS[operation] if key in names)


def _inherits(model: PrismaModel) -> bool:
    """ZenStack's polymorphic models take their base's fields too, through a relation with this prefix."""
    return any(name.startswith("delegate_aux_") for name in model.fields)


def _accessor(model: str) -> str:
    return model[:1].lower() + model[1:]


class _PrismaClients:
    """Tells whether a value is a Prisma client, and of which schema."""

    def __init__(self, survey: Survey, files: Mapping[str, PrismaFile], scripts: Mapping[str, v.Script]) -> None:
        self._survey = survey
        self._files = files
        self._outputs = [(path, join(posixpath.dirname(path), one)) for path in files for one in files[path].outputs]
        # A generated client holds a copy of its schema, which may be stale.
        self._all = frozenset(
            path
            for path in files
            if not any(_inside(path, output) and not _inside(source, output) for source, output in self._outputs)
        )
        self.resolver = ValueResolver(survey, (_CLIENT, "Prisma"))
        self._known: dict[tuple[PlacedValue, str], _Schemas | None] = {}
        self._exported: dict[str, list[tuple[str, _Schemas]]] = {}
        for path, script in scripts.items():
            for name, value in script.exports.items():
                if (schemas := self.schemas(PlacedValue(path, script, value), "")) is not None:
                    self._exported.setdefault(name, []).append((self._package(path), schemas))
        self._known.clear()

    def schemas(self, receiver: PlacedValue, method: str, depth: int = 0) -> _Schemas | None:
        """None when it is not shown to be a client."""
        key = receiver, method
        if key not in self._known and depth <= limits.DRIFT_DEPTH:
            self._known[key] = None
            origins = self.resolver.origins(receiver)
            made = (self._made_from(origin, method, depth + 1) for origin in origins)
            found = [one for one in made if one is not None]
            if not found and not any(map(self._is_something_else, origins)):
                found = [one for named in (receiver, *origins) for one in self._by_name(named, origins)]
            if not found and isinstance(receiver.value, v.Variable | v.Access) and receiver.value.name == "db":
                found = [one for origin in origins for one in self._wrapped(origin, method, depth + 1)]
            if found:
                self._known[key] = frozenset().union(*found) if all(found) else frozenset()
        return self._known.get(key)

    def _made_from(self, origin: PlacedValue, method: str, depth: int) -> _Schemas | None:
        match origin.value:
            case v.Imported(module, name) if name == _CLIENT:
                return self._generated_at(origin.path, module)
            case v.Imported(module, name) if _CLIENT_NAME.fullmatch(name) and self._is_foreign(origin.path, module):
                return self._generated_at(origin.path, module)
            case v.Access(owner, "TransactionClient"):
                namespace = self.resolver.sole(origin.at(owner))
                if isinstance(namespace.value, v.Imported) and namespace.value.name == "Prisma":
                    return self._generated_at(namespace.path, namespace.value.module)
            case v.CallbackParameter(v.Access(client, "$transaction")):
                schemas = self.schemas(origin.at(client), method, depth)
                return self._all if schemas is None else schemas
            case v.CallValue(v.Access(client, "$extends"), (extension,)):
                if self._redefines(origin.at(extension), method):
                    return frozenset()
                return self.schemas(origin.at(client), method, depth)
            case v.SameType(model) | v.Shape(_, (model, *_)):
                return self.schemas(origin.at(model), method, depth)
        return None

    def _wrapped(self, origin: PlacedValue, method: str, depth: int) -> list[_Schemas]:
        """The clients given to a call such as `remember("db", () => new PrismaClient())`."""
        arguments = origin.value.arguments if isinstance(origin.value, v.CallValue) else ()
        found = (self.schemas(self.resolver.results(origin.at(one)), method, depth) for one in arguments)
        return [schemas for schemas in found if schemas is not None]

    def _redefines(self, extension: PlacedValue, method: str) -> bool:
        match (extension := self.resolver.sole(extension)).value:
            case v.CallValue(v.Access(_, "defineExtension"), (definition,)):
                extension = extension.at(definition)
        models = self.resolver.entries(extension.at(v.Access(extension.value, "model"))) or {}
        return any(method in (self.resolver.entries(methods) or ()) for methods in models.values())

    def _is_something_else(self, origin: PlacedValue) -> bool:
        if isinstance(origin.value, v.Imported):
            return self._is_foreign(origin.path, origin.value.module)
        return isinstance(origin.value, v.Object | v.Shape)

    def _by_name(self, named: PlacedValue, origins: list[PlacedValue]) -> list[_Schemas]:
        """For what is handed in, such as `ctx.db`: the project exports its client under that very name."""
        name = named.value.name if isinstance(named.value, v.Variable | v.Access | v.Imported) else ""
        is_prisma = _CLIENT_NAME.fullmatch(name)
        if not is_prisma and (
            name in ("default", "client", "api") or any(isinstance(one.value, v.CallValue) for one in origins)
        ):
            return []
        clients = self._exported.get(name, []) if name else []
        nearby = [schemas for package, schemas in clients if package == self._package(named.path)]
        if clients:
            return nearby or [schemas for _, schemas in clients]
        return [self._of_package(named.path)] if is_prisma else []

    def _generated_at(self, importer: str, module: str) -> _Schemas:
        """The schema files from which the client in an imported module is generated."""
        targets = self._survey.module(importer, module)
        place = join(posixpath.dirname(importer), module) if module.startswith(".") else ""
        if targets:
            place = targets[0]
        if place:
            sources = [source for source, output in self._outputs if _inside(place, output)]
        else:
            sources = [source for source, output in self._outputs if _names(module, output)]
        if sources:
            parts = [path for path in self._all if not self._files[path].has_generator]
            return frozenset(sources).union(
                path for path in parts for source in sources if self._package(path) == self._package(source)
            )
        if self._is_foreign(importer, module) and not module.startswith(_DEFAULT_CLIENT):
            return frozenset()
        return self._of_package(place or importer)

    def _of_package(self, path: str) -> _Schemas:
        package = self._package(path)
        return frozenset(one for one in self._all if self._package(one) == package) or self._all

    def _package(self, path: str) -> str:
        return self._survey.package_of(path, "package.json")

    def _is_foreign(self, importer: str, module: str) -> bool:
        return not module.startswith(_OWN_MODULE) and self._survey.module(importer, module) is None


def _names(module: str, output: str) -> bool:
    """Generated code is seldom committed, so an import of it is matched by the end of its path."""
    tail = module.partition("/")[2] if module.startswith(_OWN_MODULE) else module
    endings = [tail] if module.startswith(_DEFAULT_CLIENT) else [tail, tail.removesuffix(".js").removesuffix("/client")]
    return f"/{output}".endswith(tuple(f"/{ending}" for ending in endings))


def _inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
