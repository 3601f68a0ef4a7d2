"""Prisma: `create`, `update`, `upsert` and their kin, with nested writes, against the models of `.prisma` files."""

import re
from collections.abc import Iterator, Mapping

from codemoor.drift.records import Declaration
from codemoor.drift.schema.prisma_clients import Clients, Schemas
from codemoor.drift.schema.prisma_files import Model, PrismaFile, read_prisma_file
from codemoor.drift.schema.scripts import values as v
from codemoor.drift.schema.scripts.reading import read_script
from codemoor.drift.schema.scripts.resolving import Located
from codemoor.drift.schema.scripts.rows import UNRESOLVED, Table, Write
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.drift.wording import COMPUTED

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

_Models = list[tuple[str, Model]]


def read_prisma(path: str, text: str) -> v.Script | None:
    return read_script(path, text, _METHODS) if _OF_INTEREST.search(text) else None


def check(survey: Survey, report: Report) -> None:
    for path, listed in survey.index.listing.files.items():
        if listed.skipped == "binary" and path.endswith(".prisma"):
            report.warn(f"{path} cannot be read (binary), so writes to its models were not checked.")
    if not (files := survey.facts(read_prisma_file, survey.written_in("prisma"))):
        return
    for path, file in files.items():
        if file.fault_line:
            report.warn(f"{path} does not parse at line {file.fault_line}, so writes to its models were skipped.")
    scripts = {
        path: script for path, script in survey.facts(read_prisma, survey.written_in(*SCRIPTS)).items() if script
    }
    checker = _Checker(files, Clients(survey, files, scripts), report)
    for path, script in scripts.items():
        for call in script.calls if path in survey.selected else ():
            checker.check(Located(path, script, call))


class _Checker:
    def __init__(self, files: Mapping[str, PrismaFile], clients: Clients, report: Report) -> None:
        self._files = files
        self._clients = clients
        self._report = report
        self._models: dict[str, _Models] = {}
        for path, file in files.items():
            for model in file.models:
                self._models.setdefault(_accessor(model.name), []).append((path, model))

    def check(self, call: Located) -> None:
        match call.value:
            case v.Call(v.Member(delegate, method), (options,)):
                found = call.at(delegate)
                if not isinstance(delegate, v.Member) or _accessor(delegate.name) not in self._models:
                    found = self._clients.resolver.sole(found)
                if isinstance(found.value, v.Member):
                    schemas = self._clients.schemas(found.at(found.value.owner), method)
                    if schemas is not None:
                        for key in _METHODS[method]:
                            self._check_rows(call, v.Member(options, key), found.value.name, schemas)

    def _check_rows(self, call: Located, rows: v.Value, name: str, schemas: Schemas) -> None:
        write = Write(call, self._clients.resolver, self._report)
        waiting = [(rows, self._named(name, schemas))]
        seen = set()
        while waiting:
            rows, models = waiting.pop()
            if not models or any(self._files[path].fault_line or _inherits(model) for path, model in models):
                self._report.skip(UNRESOLVED)
                continue
            tables = [
                Table(f"{'Type' if one.is_composite else 'Model'} {one.name}", one.fields, Declaration(path, one.line))
                for path, one in models
            ]
            for entry in write.check(call.at(rows), tables):
                if entry not in seen and (related := self._related(models, entry.name or "", schemas)):
                    seen.add(entry)
                    waiting += [(nested, related) for nested in self._nested(write, call.at(entry.value), related)]

    def _named(self, name: str, schemas: Schemas) -> _Models:
        return [(path, model) for path, model in self._models.get(_accessor(name), ()) if path in schemas]

    def _related(self, models: _Models, field: str, schemas: Schemas) -> _Models:
        """Empty unless the field is a relation or a composite in each model that has it."""
        types = sorted({model.fields[field] for _, model in models if field in model.fields})
        found = [[one for one in self._named(name, schemas) if one[1].name == name] for name in types]
        return [one for models in found for one in models] if all(found) else []

    def _nested(self, write: Write, value: Located, models: _Models) -> Iterator[v.Value]:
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


def _operands(operation: str, objects: list[v.Object] | None, fields: set[str]) -> Iterator[v.Value]:
    if objects is None:
        yield v.UNKNOWN
    for one in objects or ():
        names = {entry.name for entry in one.entries}
        # The update of a single relation may leave out `data`, which may also be the name of a field.
        if operation == "update" and ("data" not in names or ("data" in fields and "where" not in names)):
            yield one
        else:
            yield from (v.Member(one, key) for key in _NESTED_ROWS[operation] if key in names)


def _inherits(model: Model) -> bool:
    """ZenStack's polymorphic models take their base's fields too, through a relation with this prefix."""
    return any(name.startswith("delegate_aux_") for name in model.fields)


def _accessor(model: str) -> str:
    return model[:1].lower() + model[1:]
