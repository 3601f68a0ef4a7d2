"""Reads FastAPI's routers for the graph: what is mounted on each, and the `dependencies` that guard it."""

from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.links import GUARDS, MOUNTS, ROUTER, SHARED, VALUE, Defined, Endpoint, Expression, MemberOf
from codemoor.syntax.nodes import first, last, line_of, outermost, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.semantics import words

ROUTERS = ("APIRouter", "FastAPI")
_MARKERS = ("Depends", "Security")
_DECORATORS = words("api_route delete get head options patch post put trace websocket")
_REGISTRATIONS = ("add_api_route", "add_api_websocket_route")


class Routers:
    """Each call that makes a router or a mount gets a scope, which holds its guards."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._scopes: dict[int, str] = {}

    def made_by(self, call: Node, place: Place) -> Defined:
        reader = self._reader
        if call.id not in self._scopes:
            scope = self._scopes[call.id] = reader.nested(place, "object").scope
            for guard in self._named(self._argument(call, "dependencies")):
                reader.add(scope, GUARDS, guard)
        return Defined(self._scopes[call.id])

    def read(self, method: str, call: Node, place: Place) -> None:
        """Takes any call, with its last word."""
        reader = self._reader
        if method in _MARKERS:
            for run in self._methods_run(call):
                reader.note_reference(run, call, place)
        elif method == "include_router":
            mount = self._mount(call, place)
            reader.add(SHARED, MOUNTS, Defined(mount))
            for router in self._each(self._argument(call, "router", 0)):
                reader.add(mount, VALUE, reader.value(router, reader.place_of(router)))
        elif method in _REGISTRATIONS:
            mount = self._mount(call, place)
            reader.add(mount, VALUE, reader.value(self._argument(call, "endpoint", 1), place))
            reader.facts.endpoints.append(Endpoint(mount, line_of(call)))
        elif method in _DECORATORS and (handler := _decorated_by(call)):
            mount = self._mount(call, place)
            reader.add(mount, VALUE, Defined(reader.inside(handler).scope))
            reader.facts.endpoints.append(Endpoint(mount, line_of(call)))

    def read_alias(self, symbol: str, value: Node | None) -> None:
        """Whatever uses `Annotated[User, Depends(signed_in)]`, or a list of dependencies, is guarded by them."""
        if value and value.type in ("list", "tuple", "subscript", "type"):
            for marker in filter(self._is_marker, outermost(value, ("call",))):
                for guard in self._named(marker):
                    self._reader.add(symbol, GUARDS, guard)

    def _is_marker(self, node: Node) -> bool:
        return node.type == "call" and self._reader.text(first(node)).rpartition(".")[2] in _MARKERS

    def _mount(self, call: Node, place: Place) -> str:
        mount = self.made_by(call, place).scope
        self._reader.add(mount, ROUTER, self._reader.value(first(first(call)), place))
        return mount

    def _each(self, router: Node | None) -> list[Node]:
        """For the variable of a loop over a written list, the list's items."""
        scopes = self._reader.scopes
        binding = scopes.constant(router) if router else None
        if binding and binding.kind == "item" and binding.value and not binding.keys:
            return parts(scopes.value(binding.value))
        return [router] if router else []

    def _named(self, dependencies: Node | None) -> Iterator[Expression]:
        """What the dependencies name, also through the variables of this file."""
        reader, seen = self._reader, set()
        waiting = [dependencies]
        while waiting:
            node = waiting.pop()
            if node is None or node in seen:
                continue
            seen.add(node)
            if self._is_marker(node):
                yield from self._methods_run(node)
            if node.type == "keyword_argument":
                waiting.append(last(node))
            elif node.type in ("identifier", "attribute"):
                yield reader.value(node, reader.place_of(node))
                if (value := reader.scopes.value(node)).type in ("list", "tuple", "call"):
                    waiting.append(value)
            elif node.type != "lambda":
                waiting += parts(node)

    def _methods_run(self, marker: Node) -> list[Expression]:
        """A dependency may be a class, or an object that can be called."""
        written = self._argument(marker, "dependency", 0) or _annotated_type(marker)
        dependency = self._reader.value(written, self._reader.place_of(marker))
        return [MemberOf(dependency, "__init__"), MemberOf(dependency, "__call__")] if dependency else []

    def _argument(self, call: Node, keyword: str, position: int | None = None) -> Node | None:
        for at, argument in enumerate(parts(call.child_by_field_name("arguments"))):
            if argument.type != "keyword_argument":
                if at == position:
                    return argument
            elif self._reader.text(first(argument)) == keyword:
                return last(argument)
        return None


def _annotated_type(marker: Node) -> Node | None:
    """The `T` of `x: T = Depends()` or of `Annotated[T, Depends()]`."""
    match marker.parent:
        case Node(type="typed_default_parameter") as parameter:
            return first(parameter.child_by_field_name("type"))
        case Node(type="subscript") as annotated:
            return annotated.child_by_field_name("subscript")
        case Node(type="type") as argument:
            return first(first(argument.parent))
    return None


def _decorated_by(call: Node) -> Node | None:
    decorator = call.parent
    if decorator and decorator.type == "decorator" and decorator.parent:
        return decorator.parent.child_by_field_name("definition")
    return None
