"""Reads Rust's items, imports, types and calls."""

import re
from functools import cache

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages.rust.scopes import WILDCARD, RustScopes, local, names_in
from codemoor.syntax.links import (
    EXTENDS,
    FILE,
    IMPLEMENTS,
    LITERAL,
    RETURNS,
    SHARED,
    VALUE,
    WILDCARDS,
    Defined,
    Either,
    Expression,
    Holding,
    Item,
    MemberOf,
    Module,
    Name,
    Result,
    Typed,
    extensions_of,
)
from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, Scope, visits
from codemoor.syntax.symbols import ParsedFile

_POINTERS = ("Arc", "Box", "Cow", "MutexGuard", "Pin", "Rc", "Ref", "RefMut")
_HOLDERS = ("BTreeSet", "HashSet", "Mutex", "Option", "RefCell", "Result", "RwLock", "Vec", "VecDeque")
_MAPS = ("BTreeMap", "HashMap", "IndexMap")
_MARKERS = ("Clone", "Copy", "Debug", "Send", "Sized", "Sync", "Unpin")

_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"\s*\]')

_WORDS = ("identifier", "self", "super", "crate")

_SAME_VALUE = ("mut_pattern", "ref_pattern", "reference_pattern", "or_pattern")


class RustReader(Reader):
    binder = RustScopes
    uses = "rust/references.scm"
    item_callbacks = frozenset({"all", "and_then", "any", "filter", "filter_map", "find", "for_each", "map"})

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._modules: dict[tuple[str, str], Expression] = {}
        """The module that a scope declares under a name."""
        self._outer_modules: dict[str, str] = {}
        """The module around each inline one."""
        # The names of one pattern share these, which would otherwise cost the square of its length.
        self._matched_values: dict[Node, Expression] = {}
        self._positions = cache(_positions)

    def _enter(self, scope: Scope, outer: Place) -> Place:
        place = super()._enter(scope, outer)
        if scope.kind != "module":
            return place
        self._outer_modules[place.scope] = self._module_of(outer)
        # A module sees none of the names around it.
        self.facts.scopes[place.scope] = self.facts.scopes[place.scope]._replace(parent=None)
        return Place(place.scope)

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        site = binding.site
        if binding.kind == "import":
            self._import(name, binding, place)
        elif binding.kind in ("class", "function"):
            self.bind(place.scope, name, Defined(self.inside(site).scope))
        elif site.type == "mod_item":
            self.bind(place.scope, name, self._modules.get((self.place_of(site).scope, name)))
        elif binding.kind == "type":
            self.bind(place.scope, name, self._bounds(parts(binding.type), place))
        elif site.type in ("const_item", "static_item"):
            self.bind_variable(place.scope, binding.node, self.typed(binding.type, self.place_of(site)))
        else:
            if site not in self._matched_values:
                self._matched_values[site] = self._matched(binding)
            whole = self._matched_values[site]
            self.bind(place.scope, name, self._part(binding.node, whole, place) if binding.keys else whole)

    def _import(self, name: str, binding: Binding, place: Place) -> None:
        names = [binding.module, *map(str, binding.keys)]
        is_module = name == WILDCARD or binding.site.type == "self"
        used = self._joined([*names, "self"] if is_module else names, place)
        self.note_import(used, binding.site)
        if name == WILDCARD:
            self.add(place.scope, WILDCARDS, used)
        elif not (isinstance(used, Name) and used.name == name):
            self.bind(place.scope, name, used)

    def _matched(self, binding: Binding) -> Expression:
        """The value that a local's whole pattern is matched against."""
        site = binding.site
        place = self.place_of(site)
        if site.type == "self_parameter":
            return Typed(Name(place.scope, "Self"))
        if binding.kind == "parameter" and not binding.type:
            closure = site.parent.parent if site.parent and not site.prev_named_sibling else None
            return self.passed_item(closure) if closure else None
        value = self.typed(binding.type, place) or self.value(binding.value, place)
        return Item(value) if binding.kind == "item" else value

    def _part(self, pattern: Node, whole: Expression, place: Place, depth: int = 0) -> Expression:
        """The value that a pattern gets, when the outermost one around it is matched against `whole`."""
        outer = pattern.parent
        if outer is None or outer.type == "match_pattern" or not outer.type.endswith("_pattern"):
            return whole
        if depth >= limits.EXPRESSION_DEPTH:
            return None
        if outer.type == "field_pattern":
            return MemberOf(self._path(first(outer.parent), place), _field(self.field_text(outer, "name")))
        value = self._part(outer, whole, place, depth + 1)
        position = self._positions(outer).get(pattern) if outer.type.startswith("tuple_") else None
        if position is None:
            return value if outer.type in _SAME_VALUE else None
        if outer.type == "tuple_pattern":
            return MemberOf(value, _field(position))
        if self.text(outer.child(0)) in ("Some", "Ok"):
            return Item(value)
        return MemberOf(self._path(outer.child(0), place), _field(position - 1))

    @visits("source_file")
    def _file(self, node: Node, place: Place) -> None:
        """Modules come first, since a path may name one before its `mod`."""
        self.bind(FILE, "super", Module("super"))
        for item in self.scopes.nodes("mod_item"):
            name, scope = self.field_text(item, "name"), self.place_of(item).scope
            is_inline = self.scopes.opened_by(item)
            self._modules[scope, name] = Defined(self.inside(item).scope) if is_inline else self._file_of(item, scope)

    def _file_of(self, item: Node, scope: str) -> Module:
        """Of a `mod name;`."""
        before, name = item.prev_named_sibling, self.field_text(item, "name").removeprefix("r#")
        moved = _PATH_ATTRIBUTE.fullmatch(self.text(before)) if before and before.type == "attribute_item" else None
        module = Module("/".join((".", *filter(None, scope.split("::")), moved[1] if moved else name)))
        self.note_import(module, item)
        self.facts.submodules += (module.path,)
        return module

    @visits("struct_item", "union_item", "enum_item", "trait_item")
    def _type(self, node: Node, place: Place) -> None:
        key, body = self.inside(node).scope, node.child_by_field_name("body")
        inside = self.place_of(node.children[-1])
        self.bind(inside.scope, "Self", Defined(key))
        self._fields(body, key, inside)
        for variant in of_type(body, "enum_variant"):
            value: Expression = Typed(Defined(key))
            if fields := variant.child_by_field_name("body"):
                builder = self.nested(inside, "function").scope
                self.bind(builder, RETURNS, value)
                self._fields(fields, builder, inside)
                value = Defined(builder)
            self.bind(key, self.field_text(variant, "name"), value)
        for bound in parts(node.child_by_field_name("bounds")):
            self.add(key, EXTENDS, self._path(bound, place))

    def _fields(self, body: Node | None, owner: str, place: Place) -> None:
        for position, written in enumerate(body.children_by_field_name("type") if body else ()):
            self.bind(owner, _field(position), self.typed(written, place))
        for one in of_type(body, "field_declaration"):
            self.bind(owner, _field(self.field_text(one, "name")), self.typed(one.child_by_field_name("type"), place))

    @visits("impl_item")
    def _impl(self, node: Node, place: Place) -> None:
        written = node.child_by_field_name("type")
        while written and written.type in ("reference_type", "dynamic_type"):
            written = last(written)
        key, inside = self.inside(node).scope, self.place_of(node.children[-1])
        extended = self._path(written, inside)
        self.bind(key, VALUE, extended)
        self.bind(inside.scope, "Self", extended)
        if isinstance(extended, Name | MemberOf):
            self.add(SHARED, extensions_of(extended.name), Defined(key))
        if trait := node.child_by_field_name("trait"):
            self.bind(key, IMPLEMENTS, self._path(trait, place))

    @visits("type_item")
    def _alias(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        self.bind(inside.scope, VALUE, self.typed(node.child_by_field_name("type"), inside))

    @visits("function_item", "function_signature_item")
    def _function(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        self.bind(inside.scope, RETURNS, self.typed(node.child_by_field_name("return_type"), inside))

    @visits("closure_expression")
    def _closure(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        self.note_return(self.value(node.child_by_field_name("body"), inside), inside)

    @visits("call_expression")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if callee := first(callee) if callee and callee.type == "generic_function" else callee:
            self.note_call(self._callee(callee, place), last(callee) or callee, place, last(node))

    @visits("macro_invocation")
    def _macro(self, node: Node, place: Place) -> None:
        """A macro's arguments are bare tokens, in which chains like `a::b(…).c(…)` are still plain to see."""
        if (name := first(node)) and name.type == "identifier":
            self.note_call(Name(place.scope, f"{self.text(name)}!"), name, place)
        waiting = of_type(node, "token_tree")
        while waiting:
            tokens = waiting.pop().children
            waiting += [token for token in tokens if token.type == "token_tree"]
            self._chains(tokens, place)

    def _chains(self, tokens: list[Node], place: Place) -> None:
        chain: Expression = None
        length = 0
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if token.type not in _WORDS or before.type == "fn":
                is_link = token.type in (".", "::") or (token.type == "token_tree" and before.type in _WORDS)
                chain = chain if is_link else None
                continue
            name = self.text(token)
            is_called = after.type == "token_tree" and after.children[0].type == "("
            length = length + 1 if before.type in (".", "::") else 0
            if not length:
                chain = self._joined([name], place) if after.type == "::" else self._variable(token, place)
            elif length < limits.EXPRESSION_DEPTH and chain:
                chain = MemberOf(chain, name if is_called or before.type == "::" else _field(name))
            else:
                chain = None
            if is_called:
                self.note_call(chain, token, place)
                chain = Result(chain)
            elif before.type != "." and after.type not in (":", "=", "!") and not _is_local(chain):
                self.note_reference(chain, token, place)

    def _value(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "identifier" | "self":
                return self._variable(node, place)
            case "scoped_identifier" | "scoped_type_identifier" | "type_identifier":
                return self._path(node, place)
            case "field_expression":
                return MemberOf(self.value(first(node), place), _field(self.field_text(node, "field")))
            case "call_expression":
                return self._result(node, place)
            case "struct_expression":
                return Result(self._path(node.child_by_field_name("name"), place))
            case "try_expression" | "index_expression":
                holder = self.value(first(node), place)
                return holder if of_type(node, "range_expression") else Item(holder, by_key=True)
            case "reference_expression" | "unary_expression" | "parenthesized_expression" | "await_expression":
                return self.value(last(node), place)
            case "type_cast_expression":
                return self.typed(last(node), place)
            case "closure_expression":
                return Defined(self.inside(node).scope)
        return LITERAL if node.type.endswith("_literal") else None

    def _result(self, node: Node, place: Place) -> Expression:
        callee, argument = self._callee(first(node), place), first(node.child_by_field_name("arguments"))
        match callee:
            case Name(name="Some" | "Ok") | MemberOf(Name(name="Mutex" | "RefCell" | "RwLock"), "new"):
                return Holding(self.value(argument, place))
            case MemberOf(Name(name=pointer), "new" | "clone") if pointer in _POINTERS:
                return self.value(argument, place)
            case MemberOf(owner, "clone" | "to_owned") if not argument:
                return owner
            case MemberOf(owner, "default"):
                return Typed(owner)
        return Result(callee)

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "reference_type" | "pointer_type" | "dynamic_type" | "abstract_type" | "type_binding":
                return self.typed(last(node), place)
            case "bounded_type":
                return self._bounds(parts(node), place)
            case "array_type":
                return Holding(self.typed(first(node), place))
            case "tuple_type":
                fields = self.nested(place, "class").scope
                for position, one in enumerate(parts(node)):
                    self.bind(fields, _field(position), self.typed(one, place))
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
                return Typed(self._path(node, place))
            case "type_identifier" | "scoped_type_identifier":
                return Typed(self._path(node, place))
        return None

    def _path(self, node: Node | None, place: Place) -> Expression:
        return self._joined(names_in(node), place)

    def _joined(self, names: list[str], place: Place) -> Expression:
        path: Expression = None
        for position, name in enumerate(names, 1):
            if name in ("self", "super"):
                path = path or Defined(self._module_of(place))
                path = path if name == "self" else self._parent(path)
            elif name == "crate":
                path = Module(name)
            elif position < len(names) and (module := self._declared_module(path, name, place)):
                # `mod parse; use parse::parse;` binds one name twice, so the module is not asked for by name.
                path = module
            else:
                path = MemberOf(path, name) if path else Name(place.scope, name)
        return path

    def _declared_module(self, owner: Expression, name: str, place: Place) -> Expression:
        if owner is None:
            return self._modules.get((self._module_of(place), name))
        return self._modules.get((owner.scope, name)) if isinstance(owner, Defined) else None

    def _module_of(self, place: Place) -> str:
        scope = place.scope
        while (parent := self.facts.scopes[scope].parent) is not None:
            scope = parent
        return scope

    def _parent(self, module: Expression) -> Expression:
        if not isinstance(module, Defined):
            return MemberOf(module, "super")
        return Defined(self._outer_modules[module.scope]) if module.scope in self._outer_modules else Module("super")

    def _variable(self, node: Node, place: Place) -> Name:
        name = self.text(node)
        is_local = self.scopes.declaring(local(name), self.scopes.around(node))
        return Name(place.scope, local(name) if is_local else name)

    def _callee(self, node: Node | None, place: Place) -> Expression:
        node = first(node) if node and node.type == "generic_function" else node
        if node and node.type == "field_expression":
            return MemberOf(self.value(first(node), place), self.field_text(node, "field"))
        return self.value(node, place)

    def _bounds(self, nodes: list[Node], place: Place) -> Expression:
        kept = (one for one in nodes if one.type not in ("lifetime", "removed_trait_bound"))
        return Either(
            tuple(self.typed(one, place) for one in kept if self.text(one).rpartition(":")[2] not in _MARKERS)
        )


def _positions(pattern: Node) -> dict[Node, int]:
    """Of each part of a tuple pattern. Empty when a `..` leaves them open."""
    listed = [one for one in pattern.children if one.type == "_" or (one.is_named and not one.is_extra)]
    return {} if of_type(pattern, "remaining_field_pattern") else {one: at for at, one in enumerate(listed)}


def _is_local(value: Expression) -> bool:
    return isinstance(value, Name) and value.name.startswith(local(""))


def _field(name: str | int) -> str:
    """Fields have names of their own: `self.len` beside `len()` is usual."""
    return f".{name}"
