"""Reads Rust's paths, values and types."""

from tree_sitter import Node

from codemoor import limits
from codemoor.syntax.links.reader import Place, Reader
from codemoor.syntax.links.records import (
    FILE,
    LITERAL,
    Defined,
    Either,
    Expression,
    Holding,
    Item,
    Member,
    Module,
    Name,
    Result,
    Typed,
)
from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.symbols import ParsedFile

_POINTERS = ("Arc", "Box", "Cow", "MutexGuard", "Pin", "Rc", "Ref", "RefMut")
_HOLDERS = ("BTreeSet", "HashSet", "Mutex", "Option", "RefCell", "Result", "RwLock", "Vec", "VecDeque")
_MAPS = ("BTreeMap", "HashMap", "IndexMap")
_MARKERS = ("Clone", "Copy", "Debug", "Send", "Sized", "Sync", "Unpin")


# Locals and fields have namespaces of their own: `let config = config::load()` and `self.len` beside `len()` are usual.
def local(name: str) -> str:
    return f"${name}"


def field(name: str) -> str:
    return f".{name}"


class RustExpressions(Reader):
    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self.declared_modules: dict[tuple[str, str], Expression] = {}
        self.outer_modules: dict[str, str] = {}
        """The module around each inline one."""

    def module_of(self, place: Place) -> str:
        scope = place.block
        while (parent := self.facts.scopes[scope].parent) is not None:
            scope = parent
        return scope

    def path(self, node: Node | None, place: Place, start: Expression = None) -> Expression:
        """`start` is what a `use` list has before its braces."""
        names: list[str] = []
        while node and len(names) < limits.EXPRESSION_DEPTH:
            if node.type in ("scoped_identifier", "scoped_type_identifier"):
                names.append(self.field_text(node, "name"))
                node = node.child_by_field_name("path")
            elif node.type.startswith("generic_") or node.type == "bracketed_type":
                node = first(node)
            elif node.type == "qualified_type":
                node = last(node)
            else:
                names.append(self.text(node) if not node.named_child_count else "")
                break
        return self.joined(names[::-1], place, start)

    def joined(self, names: list[str], place: Place, start: Expression = None) -> Expression:
        path = start
        for position, name in enumerate(names):
            if name in ("self", "super"):
                path = path or Defined(self.module_of(place))
                path = path if name == "self" else self._parent(path)
            elif name == "crate":
                path = Module(name)
            else:
                # `mod parse; use parse::parse;` binds one name twice, so the module is not asked for by name.
                scope = path.scope if isinstance(path, Defined) else None if path else self.module_of(place)
                declared = self.declared_modules.get((scope or FILE, name)) if scope is not None else None
                is_owner = position < len(names) - 1
                path = (is_owner and declared) or (Member(path, name) if path else Name(place.scope, name))
        return path

    def _parent(self, module: Expression) -> Expression:
        if isinstance(module, Defined):
            return Defined(self.outer_modules[module.scope]) if module.scope in self.outer_modules else Module("super")
        return Member(module, "super")

    def variable(self, name: str, place: Place) -> Name:
        is_local = self.scope_binding(place.scope, local(name)) is not None
        return Name(place.scope, local(name) if is_local else name)

    def callee(self, node: Node | None, place: Place) -> Expression:
        node = first(node) if node and node.type == "generic_function" else node
        if node and node.type == "field_expression":
            return Member(self.value(first(node), place), self.field_text(node, "field"))
        return self.value(node, place)

    def bounds(self, nodes: list[Node], place: Place) -> Expression:
        kept = (one for one in nodes if one.type not in ("lifetime", "removed_trait_bound"))
        return Either(
            tuple(self.typed(one, place) for one in kept if self.text(one).rpartition(":")[2] not in _MARKERS)
        )

    def _value(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "identifier" | "self":
                return self.variable(self.text(node), place)
            case "scoped_identifier":
                return self.path(node, place)
            case "field_expression":
                return Member(self.value(first(node), place), field(self.field_text(node, "field")))
            case "call_expression":
                return self._result(node, place)
            case "struct_expression":
                return Result(self.path(node.child_by_field_name("name"), place))
            case "try_expression" | "index_expression":
                holder = self.value(first(node), place)
                return holder if of_type(node, "range_expression") else Item(holder, by_key=True)
            case "reference_expression" | "unary_expression" | "parenthesized_expression" | "await_expression":
                return self.value(last(node), place)
            case "type_cast_expression":
                return self.typed(last(node), place)
            case "closure_expression":
                return Defined(self.key(node, place))
        return LITERAL if node.type.endswith("_literal") else None

    def _result(self, node: Node, place: Place) -> Expression:
        callee, argument = self.callee(first(node), place), first(node.child_by_field_name("arguments"))
        match callee:
            case Name(name="Some" | "Ok") | Member(Name(name="Mutex" | "RefCell" | "RwLock"), "new"):
                return Holding(self.value(argument, place))
            case Member(Name(name=pointer), "new" | "clone") if pointer in _POINTERS:
                return self.value(argument, place)
            case Member(owner, "clone" | "to_owned") if not argument:
                return owner
            case Member(owner, "default"):
                return Typed(owner)
        return Result(callee)

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "reference_type" | "pointer_type" | "dynamic_type" | "abstract_type" | "type_binding":
                return self.typed(last(node), place)
            case "bounded_type":
                return self.bounds(parts(node), place)
            case "array_type":
                return Holding(self.typed(first(node), place))
            case "tuple_type":
                fields = self.nested(place, "class").scope
                for position, one in enumerate(parts(node)):
                    self.bind(fields, field(str(position)), self.typed(one, place))
                return Typed(Defined(fields))
            case "primitive_type":
                return LITERAL
            case "generic_type":
                name = self.text(first(node)).rpartition(":")[2]
                arguments = [self.typed(one, place) for one in parts(last(node)) if one.type != "lifetime"] or [None]
                if name in _POINTERS:
                    return arguments[0]
                if name in _MAPS:
                    return Holding(arguments[:2][-1], is_map=True)
                if name in _HOLDERS or name in ("Iterator", "IntoIterator"):
                    return Holding(arguments[0])
                return Typed(self.path(node, place))
            case "type_identifier" | "scoped_type_identifier":
                return Typed(self.path(node, place))
        return None
