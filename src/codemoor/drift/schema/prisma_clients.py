"""Whether a receiver is a Prisma client, and which schema files it may have been made from."""

import posixpath
import re
from collections.abc import Mapping

from codemoor import limits
from codemoor.codemap.graph.modules.layout import join
from codemoor.drift.schema.prisma_files import PrismaFile
from codemoor.drift.schema.scripts import values as v
from codemoor.drift.schema.scripts.resolving import Located, Resolver
from codemoor.drift.survey import Survey

_CLIENT = "PrismaClient"
_CLIENT_NAME = re.compile(r"[_#$]?prisma(?:client|service|db)?", re.IGNORECASE)
_OWN_MODULE = (".", "~", "@/", "#", "$", "src/")
_DEFAULT_CLIENT = ("@prisma/client", ".prisma/client", "nestjs-prisma")

Schemas = frozenset[str]
"""Empty for a client whose schema is not in the project, or whose writes were redefined."""


class Clients:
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
        self.resolver = Resolver(survey, (_CLIENT, "Prisma"))
        self._known: dict[tuple[Located, str], Schemas | None] = {}
        self._exported: dict[str, list[tuple[str, Schemas]]] = {}
        for path, script in scripts.items():
            for name, value in script.exports.items():
                if (schemas := self.schemas(Located(path, script, value), "")) is not None:
                    self._exported.setdefault(name, []).append((self._package(path), schemas))
        self._known.clear()

    def schemas(self, receiver: Located, method: str, depth: int = 0) -> Schemas | None:
        """None when it is not shown to be a client."""
        key = receiver, method
        if key not in self._known and depth <= limits.DRIFT_DEPTH:
            self._known[key] = None
            origins = self.resolver.origins(receiver)
            found = [one for origin in origins if (one := self._made_from(origin, method, depth + 1)) is not None]
            if not found and not any(map(self._is_something_else, origins)):
                found = [one for named in (receiver, *origins) for one in self._by_name(named, origins)]
            if not found and isinstance(receiver.value, v.Variable | v.Member) and receiver.value.name == "db":
                found = [one for origin in origins for one in self._wrapped(origin, method, depth + 1)]
            if found:
                self._known[key] = frozenset().union(*found) if all(found) else frozenset()
        return self._known.get(key)

    def _made_from(self, origin: Located, method: str, depth: int) -> Schemas | None:
        match origin.value:
            case v.Imported(module, name) if name == _CLIENT:
                return self._generated_at(origin.path, module)
            case v.Imported(module, name) if _CLIENT_NAME.fullmatch(name) and self._is_foreign(origin.path, module):
                return self._generated_at(origin.path, module)
            case v.Member(owner, "TransactionClient"):
                namespace = self.resolver.sole(origin.at(owner))
                if isinstance(namespace.value, v.Imported) and namespace.value.name == "Prisma":
                    return self._generated_at(namespace.path, namespace.value.module)
            case v.CallbackParameter(v.Member(client, "$transaction")):
                schemas = self.schemas(origin.at(client), method, depth)
                return self._all if schemas is None else schemas
            case v.Call(v.Member(client, "$extends"), (extension,)):
                if self._redefines(origin.at(extension), method):
                    return frozenset()
                return self.schemas(origin.at(client), method, depth)
            case v.Like(model) | v.Shape(_, (model, *_)):
                return self.schemas(origin.at(model), method, depth)
        return None

    def _wrapped(self, origin: Located, method: str, depth: int) -> list[Schemas]:
        """The clients given to a call such as `remember("db", () => new PrismaClient())`."""
        arguments = origin.value.arguments if isinstance(origin.value, v.Call) else ()
        found = (self.schemas(self.resolver.results(origin.at(one)), method, depth) for one in arguments)
        return [schemas for schemas in found if schemas is not None]

    def _redefines(self, extension: Located, method: str) -> bool:
        match (extension := self.resolver.sole(extension)).value:
            case v.Call(v.Member(_, "defineExtension"), (definition,)):
                extension = extension.at(definition)
        models = self.resolver.entries(extension.at(v.Member(extension.value, "model"))) or {}
        return any(method in (self.resolver.entries(methods) or ()) for methods in models.values())

    def _is_something_else(self, origin: Located) -> bool:
        if isinstance(origin.value, v.Imported):
            return self._is_foreign(origin.path, origin.value.module)
        return isinstance(origin.value, v.Object | v.Shape)

    def _by_name(self, named: Located, origins: list[Located]) -> list[Schemas]:
        """For what is handed in, such as `ctx.db`: the project exports its client under that very name."""
        name = named.value.name if isinstance(named.value, v.Variable | v.Member | v.Imported) else ""
        is_prisma = _CLIENT_NAME.fullmatch(name)
        if not is_prisma and (
            name in ("default", "client", "api") or any(isinstance(one.value, v.Call) for one in origins)
        ):
            return []
        clients = self._exported.get(name, []) if name else []
        nearby = [schemas for package, schemas in clients if package == self._package(named.path)]
        return nearby or [schemas for _, schemas in clients] or ([self._of_package(named.path)] if is_prisma else [])

    def _generated_at(self, importer: str, module: str) -> Schemas:
        targets = self._survey.module(importer, module)
        place = targets[0] if targets else join(posixpath.dirname(importer), module) if module[:1] == "." else ""
        sources = [
            source for source, output in self._outputs if (_inside(place, output) if place else _names(module, output))
        ]
        if sources:
            parts = [path for path in self._all if not self._files[path].has_generator]
            return frozenset(sources).union(
                path for path in parts for source in sources if self._package(path) == self._package(source)
            )
        if self._is_foreign(importer, module) and not module.startswith(_DEFAULT_CLIENT):
            return frozenset()
        return self._of_package(place or importer)

    def _of_package(self, path: str) -> Schemas:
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
