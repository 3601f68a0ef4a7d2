"""Reads Rust's items, imports, types and calls."""

import re

from tree_sitter import Node

from codemoor.core import limits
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
    Member,
    Module,
    Name,
    Result,
    Scope,
    Typed,
    extensions_of,
)
from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.reader import Place, Reader, visits
from codemoor.syntax.symbols import ParsedFile

_POINTERS = ("Arc", "Box", "Cow", "MutexGuard", "Pin", "Rc", "Ref", "RefMut")
_HOLDERS = ("BTreeSet", "HashSet", "Mutex", "Option", "RefCell", "Result", "RwLock", "Vec", "VecDeque")
_MAPS = ("BTreeMap", "HashMap", "IndexMap")
_MARKERS = ("Clone", "Copy", "Debug", "Send", "Sized", "Sync", "Unpin")

_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"\s*\]')

_WORDS = ("identifier", "self", "super", "crate")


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


class RustImports(RustExpressions):
    @visits("source_file")
    def _file(self, node: Node, place: Place) -> None:
        self.bind(FILE, "super", Module("super"))
        self._declare_modules(node, place)

    def _declare_modules(self, body: Node | None, place: Place) -> None:
        folders = [name for name in place.scope.split("::") if name]
        for item in of_type(body, "mod_item"):
            name, module = item.child_by_field_name("name"), None
            if not item.child_by_field_name("body"):
                before = item.prev_named_sibling
                moved = (
                    _PATH_ATTRIBUTE.fullmatch(self.text(before)) if before and before.type == "attribute_item" else None
                )
                module = Module("/".join((".", *folders, moved[1] if moved else self.text(name).removeprefix("r#"))))
                self.note_import(module, item)
                self.facts.submodules += (module.path,)
            declared = module or Defined(self.key(item, place, name))
            self.declared_modules[place.scope, self.text(name)] = declared
            self.bind(place.scope, self.text(name), declared)

    @visits("mod_item")
    def _module(self, node: Node, place: Place) -> Place | None:
        if not (body := node.child_by_field_name("body")):
            return None
        key = self.open(node, place, "module", node.child_by_field_name("name")).scope
        self.outer_modules[key] = self.module_of(place)
        # A module sees none of the names around it.
        self.facts.scopes[key] = Scope("module", None, self.facts.scopes[key].is_symbol)
        self._declare_modules(body, Place(key, key))
        return Place(key, key)

    @visits("use_declaration")
    def _use(self, node: Node, place: Place) -> None:
        waiting: list[tuple[Node | None, Expression, int]] = [(node.child_by_field_name("argument"), None, 0)]
        while waiting:
            tree, start, depth = waiting.pop()
            if tree is None or depth > limits.EXPRESSION_DEPTH // 4:
                continue
            if tree.type == "use_list":
                waiting += [(one, start, depth + 1) for one in reversed(parts(tree))]
            elif tree.type == "scoped_use_list":
                prefix = self._owner(tree.child_by_field_name("path"), place, start)
                waiting.append((tree.child_by_field_name("list"), prefix, depth))
            elif tree.type == "use_wildcard":
                self.add(place.block, WILDCARDS, used := self._owner(first(tree), place, start))
                self.note_import(used, node)
            else:
                self._use_name(tree, start, place)

    def _owner(self, node: Node | None, place: Place, start: Expression) -> Expression:
        path = self.path(node, place, start)
        match path:
            case Name(_, name) | Member(Defined(), name):
                return self.declared_modules.get((self.module_of(place), name), path)
        return path

    def _use_name(self, tree: Node, start: Expression, place: Place) -> None:
        is_renamed = tree.type == "use_as_clause"
        used = self.path(first(tree) if is_renamed else tree, place, start)
        self.note_import(used, tree)
        name = self.text(last(tree)) if is_renamed else used.name if isinstance(used, Name | Member) else ""
        if name and not (isinstance(used, Name) and used.name == name):
            self.bind(place.block, name, used)


class RustReader(RustImports):
    dialect = "rust"
    item_callbacks = frozenset({"all", "and_then", "any", "filter", "filter_map", "find", "for_each", "map"})

    @visits("struct_item", "union_item", "enum_item", "trait_item")
    def _type(self, node: Node, place: Place) -> Place:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        key = self.open(node, place, "interface" if node.type == "trait_item" else "class", name).scope
        self.bind(place.block, self.text(name), Defined(key))
        inside = self._with_self(place, key, Defined(key))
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
            self.add(key, EXTENDS, self.path(bound, place))
        return inside

    def _fields(self, body: Node | None, owner: str, place: Place) -> None:
        for position, written in enumerate(body.children_by_field_name("type") if body else ()):
            self.bind(owner, field(str(position)), self.typed(written, place))
        for one in of_type(body, "field_declaration"):
            self.bind(owner, field(self.field_text(one, "name")), self.typed(one.child_by_field_name("type"), place))

    def _with_self(self, place: Place, owner: str, self_type: Expression) -> Place:
        inside = self.nested(Place(place.scope, place.block, None, owner))
        self.bind(inside.scope, "Self", self_type)
        return inside

    @visits("impl_item")
    def _impl(self, node: Node, place: Place) -> Place:
        written = node.child_by_field_name("type")
        while written and written.type in ("reference_type", "dynamic_type"):
            written = last(written)
        key, generics = self.open(node, place, "extension").scope, self.nested(place)
        for parameter in parts(node.child_by_field_name("type_parameters")):
            self._type_parameter(parameter, generics)
        extended = self.path(written, generics)
        self.bind(key, VALUE, extended)
        if isinstance(extended, Name | Member):
            self.add(SHARED, extensions_of(extended.name), Defined(key))
        if trait := node.child_by_field_name("trait"):
            self.bind(key, IMPLEMENTS, self.path(trait, place))
        return self._with_self(generics, key, extended)

    @visits("type_parameter", "where_predicate")
    def _type_parameter(self, node: Node, place: Place) -> None:
        if (name := first(node)) and name.type == "type_identifier":
            self.bind(place.scope, self.text(name), self.bounds(parts(node.child_by_field_name("bounds")), place))

    @visits("type_item")
    def _alias(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "alias", name)
        self.bind(self._holder(node, place), self.text(name), Defined(inside.scope))
        self.bind(inside.scope, VALUE, self.typed(node.child_by_field_name("type"), inside))
        return inside

    @visits("const_item", "static_item")
    def _constant(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            self.bind_variable(self._holder(node, place), name, self.typed(node.child_by_field_name("type"), place))

    @visits("function_item", "function_signature_item", "macro_definition")
    def _function(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "function", name)
        mark = "!" if node.type == "macro_definition" else ""
        self.bind(self._holder(node, place), self.text(name) + mark, Defined(inside.scope))
        self.bind(inside.scope, RETURNS, self.typed(node.child_by_field_name("return_type"), inside))
        self._parameters(node, inside)
        return inside

    @visits("closure_expression")
    def _closure(self, node: Node, place: Place) -> Place:
        inside = self.open(node, place, "function")
        self._parameters(node, inside)
        self.note_return(self.value(node.child_by_field_name("body"), inside), inside)
        return inside

    def _parameters(self, function: Node, place: Place) -> None:
        for position, one in enumerate(parts(function.child_by_field_name("parameters"))):
            if one.type == "self_parameter":
                self.bind(place.scope, local("self"), Typed(Name(place.scope, "Self")))
            elif one.type == "parameter":
                self._match(one.child_by_field_name("pattern"), self.typed(last(one), place), place)
            else:
                self._match(one, None if position else self.passed_item(function), place)

    def _holder(self, item: Node, place: Place) -> str:
        is_member = item.parent and item.parent.type == "declaration_list"
        return place.owner if is_member and place.owner else place.block

    @visits("block", "if_expression", "while_expression")
    def _block(self, node: Node, place: Place) -> Place:
        return self.open(node, place, "block")

    @visits("let_declaration", "let_condition")
    def _let(self, node: Node, place: Place) -> Place:
        written = self.typed(node.child_by_field_name("type"), place)
        value = written or self.value(node.child_by_field_name("value"), place)
        before = self.step(place)
        self._match(node.child_by_field_name("pattern"), value, place)
        return before

    @visits("match_arm")
    def _arm(self, node: Node, place: Place) -> Place:
        matched = node.parent.parent.child_by_field_name("value") if node.parent and node.parent.parent else None
        inside = self.open(node, place, "block")
        self._match(first(node.child_by_field_name("pattern")), self.value(matched, place), inside)
        return inside

    @visits("for_expression")
    def _loop(self, node: Node, place: Place) -> Place:
        inside, items = self.open(node, place, "block"), Item(self.value(node.child_by_field_name("value"), place))
        self._match(node.child_by_field_name("pattern"), items, inside)
        return inside

    def _match(self, pattern: Node | None, value: Expression, place: Place) -> None:
        waiting = [(pattern, value, 0)] if pattern else []
        while waiting:
            node, value, depth = waiting.pop()
            value, inner = value if depth < limits.EXPRESSION_DEPTH else None, parts(node)
            if node.type in ("identifier", "shorthand_field_identifier", "self"):
                if not self.text(node)[:1].isupper():
                    self.bind(place.scope, local(self.text(node)), value)
            elif node.type.startswith("tuple_") and of_type(node, "remaining_field_pattern"):
                waiting += [(one, None, depth + 1) for one in inner]
            elif node.type == "tuple_struct_pattern":
                is_held, built = self.text(inner[0]) in ("Some", "Ok"), self.path(inner[0], place)
                for position, one in enumerate(_positional(node)[1:]):
                    waiting.append((one, Item(value) if is_held else Member(built, field(str(position))), depth + 1))
            elif node.type == "tuple_pattern":
                listed = _positional(node)
                waiting += [(one, Member(value, field(str(at))), depth + 1) for at, one in enumerate(listed)]
            elif node.type == "struct_pattern":
                built = self.path(inner[0], place)
                for one in of_type(node, "field_pattern"):
                    waiting.append((parts(one)[-1], Member(built, field(self.field_text(one, "name"))), depth + 1))
            elif node.type.endswith("_pattern"):
                is_same = node.type in ("mut_pattern", "ref_pattern", "reference_pattern", "or_pattern")
                waiting += [(one, value if is_same else None, depth + 1) for one in inner]

    @visits("call_expression")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if callee := first(callee) if callee and callee.type == "generic_function" else callee:
            self.note_call(self.callee(callee, place), last(callee) or callee, place, last(node))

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
                chain = self.joined([name], place) if after.type == "::" else self.variable(name, place)
            elif length < limits.EXPRESSION_DEPTH and chain:
                chain = Member(chain, name if is_called or before.type == "::" else field(name))
            else:
                chain = None
            if is_called:
                self.note_call(chain, token, place)
                chain = Result(chain)


def _positional(pattern: Node) -> list[Node]:
    return [one for one in pattern.children if one.type == "_" or (one.is_named and not one.is_extra)]
