"""Reads JavaScript and TypeScript for the graph: what each bound name holds, and the imports, exports and calls."""

import re
from dataclasses import replace

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages.javascript.scopes import (
    CLASSES,
    FUNCTION_VALUES,
    FUNCTIONS,
    INTERFACES,
    METHODS,
    NAMES,
    REST,
    SIGNATURES,
    TYPE,
    WHOLE,
    WILDCARD,
    ScriptScopes,
    parameters_of,
)
from codemoor.syntax.links import (
    EXPORTS,
    EXTENDS,
    FILE,
    IMPLEMENTS,
    LITERAL,
    NOTHING,
    RETURNS,
    VALUE,
    WILDCARDS,
    Defined,
    Either,
    Expression,
    Facts,
    Holding,
    Item,
    MemberOf,
    Module,
    Name,
    ParameterOf,
    Result,
    ScopeFacts,
    ScopeKind,
    Super,
    Typed,
    takes,
)
from codemoor.syntax.nodes import first, last, of_type, parts, unwrapped
from codemoor.syntax.parsing import captures
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, Keys, Scope, visits
from codemoor.syntax.symbols import ParsedFile

_LISTS = ("Array", "ArrayLike", "Iterable", "IterableIterator", "ReadonlyArray", "ReadonlySet", "Set")
_MAPS = ("Map", "ReadonlyMap", "Record", "WeakMap")
_TRANSPARENT = ("Awaited", "NonNullable", "Omit", "Partial", "Pick", "Promise", "Readonly", "Required")
_WRAPPERS = ("forwardRef", "freeze", "memo", "observer")
_STORE_MAKER = re.compile(r"zustand\b|(pinia\.)?defineStore$|@reduxjs/toolkit\.createSlice$")
_HOOK = re.compile("use[A-Z]")


class ScriptReader(Reader):
    binder = ScriptScopes
    scopes: ScriptScopes
    uses = "javascript/references.scm"
    item_callbacks = frozenset({"every", "filter", "find", "findIndex", "flatMap", "forEach", "map", "some"})

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._callbacks: dict[int, Expression] = {}
        """For each function that is written as an argument: the parameter that takes it."""
        self._objects: dict[int, str] = {}
        self._stores: dict[int, Expression] = {}
        """For each function that returns a store's state: that store."""

    def read(self) -> Facts:
        facts = super().read()
        if self._parsed.root:
            for imported in self.scopes.imports:
                self.note_import(Module(imported.module), imported.site)
            for name, binding in self.scopes.exports:
                self._export(name, binding)
            for assignment in self.scopes.nodes("assignment_expression"):
                self._add_member(assignment)
        return facts

    def _enter(self, scope: Scope, outer: Place) -> Place:
        if scope.kind == "block" and not scope.bindings:
            return outer
        members = self.scopes.opened_by(scope.node)
        if members and members is not scope:  # The body of a class.
            outer = replace(outer, function=None, owner=self._places[members].scope)
        return super()._enter(scope, outer)

    def _note_uses(self, captured: dict[str, list[Node]]) -> None:
        # A query can name only the nodes of its own grammar.
        if self._parsed.language.name != "javascript":
            for label, nodes in captures(
                self.scopes.module.node, self._parsed.language, "typescript/references.scm"
            ).items():
                captured.setdefault(label, []).extend(nodes)
        tags = self.scopes.nodes("jsx_opening_element", "jsx_self_closing_element")
        names = (tag.child_by_field_name("name") for tag in tags)
        captured.setdefault("skip", []).extend(name for name in names if name and name.type == "identifier")
        captured["skip"] += self.scopes.nodes("jsx_closing_element")
        super()._note_uses(captured)

    # Names

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        site = binding.site
        name = name.removeprefix(TYPE)
        if name == "this" and binding.kind == "class":
            owner = self._defined(site)
            self.bind(place.scope, "this", Typed(owner))
            self.bind(place.scope, "super", Super(owner.scope))
        elif binding.kind == "import":
            self.bind(place.scope, name, self._imported(binding))
        elif binding.kind in ("class", "function", "type"):
            if not self._is_overload(binding):
                self.bind(place.scope, name, self._defined(site))
        elif binding.kind == "parameter":
            self._parameter(binding, place)
        elif binding.kind == "variable":
            self._variable(binding, place)
        elif binding.kind == "item":
            self.bind(place.scope, name, _follow(Item(self._evaluated(binding.value)), binding.keys))
        elif binding.kind == "alias" or name == "this":
            self.bind(place.scope, name, None)

    def _is_overload(self, binding: Binding) -> bool:
        """An overload's signature is no symbol, and leaves the name to its implementation."""
        site = binding.site
        if binding.kind != "function" or site.type in FUNCTIONS or self.symbol_named(binding.node):
            return False
        return self.scopes.around(site).node.type != "object_type"

    def _variable(self, binding: Binding, place: Place) -> None:
        name, given = binding.node, binding.value
        is_function = given is not None and given.type in FUNCTION_VALUES
        if binding.type and not is_function:
            self.bind_variable(place.scope, name, self._taken(self._annotated(binding.type), binding), declared=True)
        elif given:
            is_method = is_function and binding.site.type.endswith("field_definition")
            self.bind_variable(place.scope, name, self._taken(self._evaluated(given), binding), declared=is_method)
        else:
            self.facts.bindings.setdefault(place.scope, {}).setdefault(self.text(name), ())

    def _parameter(self, binding: Binding, place: Place) -> None:
        value = self._annotated(binding.type) if binding.type else self._passed(binding.site)
        value = self._taken(value, binding) or self._evaluated(binding.value)
        is_field = place.scope == place.owner
        is_declared = is_field or (binding.type is not None and binding.site.type != "type_parameter")
        self.bind(place.scope, self.text(binding.node), value, is_declared)

    def _taken(self, whole: Expression, binding: Binding) -> Expression:
        """The part of a value that a name takes. A pattern uses that member, or imports it from a `require`."""
        part = _follow(whole, binding.keys)
        if isinstance(whole, Module) and whole != LITERAL:
            self.note_import(part if binding.keys else MemberOf(whole, "default"), binding.node)
        elif binding.keys and binding.keys[-1] != REST:
            self.note_reference(part, binding.node, self.place_of(binding.node))
        return part

    def _passed(self, parameter: Node) -> Expression:
        """An argument of a callback, as the function that it is given to declares it."""
        callback = self.scopes.around(parameter).node
        declared, parameters = self._callbacks.get(callback.id), parameters_of(callback)
        if callback.id in self._stores and parameters[1:2] == [parameter]:  # zustand's `get`
            return self._stores[callback.id]
        if not declared or parameter not in parameters:
            return None
        position = parameters.index(parameter)
        if position == 0 and (item := self.passed_item(callback)):
            return item
        return ParameterOf(declared, position)

    def _imported(self, binding: Binding) -> Expression:
        imported = _follow(Module(binding.module), binding.keys) if binding.module else None
        self.note_import(imported, binding.site)
        return imported

    def _export(self, name: str, binding: Binding) -> None:
        place = self.place_of(binding.site)
        is_of_namespace = binding.site.type == "export_statement" and place.scope != FILE
        exports = place.scope if is_of_namespace else EXPORTS
        if binding.module:
            value = self._imported(binding)
        else:
            exported = self._wrapped_component(binding.value) if name in ("default", WHOLE) else None
            value = self._entry(binding.node, exported or binding.value, place)
        if name == WILDCARD:
            self.add(exports, WILDCARDS, value)
        else:
            self.bind(exports, VALUE if name == WHOLE else name, value)

    def _wrapped_component(self, value: Node | None) -> Node | None:
        """`Shelf` in `memo(connect(…)(Shelf))`. To render the export is to render that."""
        while value and (value := unwrapped(value)).type == "call_expression":
            value = first(value.child_by_field_name("arguments"))
        return value if value and value.type == "identifier" and re.match("[A-Z].*[a-z]", self.text(value)) else None

    def _entry(self, name: Node, value: Node | None, place: Place) -> Expression:
        """Of an object or of the exports. A symbol that is no function itself holds its value, as a variable does."""
        symbol, held = self.symbol_named(name), self.value(value, place)
        if symbol is None or value == name:
            return held
        if symbol not in self.facts.scopes:
            self.facts.scopes[symbol] = ScopeFacts("variable", place.scope, True)
            self.bind(symbol, VALUE, held)
        return Defined(symbol)

    # Functions, classes and calls

    @visits(*FUNCTIONS, *METHODS, *SIGNATURES)
    def _function(self, node: Node, place: Place) -> None:
        inside, body = self.inside(node), node.child_by_field_name("body")
        if place.owner and node.type in METHODS and of_type(node, "static"):
            self.bind(inside.scope, "this", Defined(place.owner))
        if holder := _object_with(node):
            self.bind(inside.scope, "this", self._object(holder, place), declared=True)
        if annotation := node.child_by_field_name("return_type"):
            self.bind(inside.scope, RETURNS, self.typed(annotation, inside), declared=True)
        elif body and body.type != "statement_block":
            self.note_return(self.value(body, inside), inside)
        for position, parameter in enumerate(parameters_of(node)):
            if annotation := parameter.child_by_field_name("type"):
                self.bind(inside.scope, takes(position), self.typed(annotation, inside))

    @visits("return_statement")
    def _return(self, node: Node, place: Place) -> None:
        if returned := first(node):
            self.note_return(self.value(returned, place), place)

    @visits(*CLASSES, *INTERFACES)
    def _bases(self, node: Node, place: Place) -> None:
        for heritage in of_type(node, "class_heritage", "extends_type_clause"):
            for clause in of_type(heritage, "extends_clause", "implements_clause") or [heritage]:
                relation = IMPLEMENTS if clause.type == "implements_clause" else EXTENDS
                for base in parts(clause):
                    if base.type != "type_arguments":
                        self.add(self.inside(node).scope, relation, self.value(base, place))

    @visits("type_alias_declaration", "enum_declaration")
    def _alias(self, node: Node, _place: Place) -> None:
        inside = self.inside(node)
        self.bind(inside.scope, VALUE, self.typed(node.child_by_field_name("value"), inside))

    def _add_member(self, assignment: Node) -> None:
        """Reads `Owner.name = value` and `Owner.prototype.name = value`."""
        target, value = assignment.child_by_field_name("left"), assignment.child_by_field_name("right")
        if not (target and value and target.type == "member_expression"):
            return
        owner, place = self.field_text(target, "object"), self.place_of(assignment)
        if (key := self._definition(owner.removesuffix(".prototype"), place)) is None:
            return
        self.bind(key, self.field_text(target, "property"), self.value(value, place))
        if value.type == "function_expression":
            this = Typed(Defined(key)) if owner.endswith(".prototype") else Defined(key)
            self.bind(self.inside(value).scope, "this", this, declared=True)

    def _definition(self, name: str, place: Place) -> str | None:
        """The scope of the one class, function or variable that a name means."""
        scope = self.scope_binding(place.scope, name)
        if scope is not None:
            match self.facts.bindings[scope][name]:
                case (Defined(key),) | (Typed(Defined(key)),):
                    return key
        return None

    @visits("call_expression", "new_expression", "decorator", "jsx_opening_element", "jsx_self_closing_element")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if not callee or (node.type == "decorator" and callee.type == "call_expression"):
            return
        if module := self.scopes.loaded.get(node.id):
            if node.parent and node.parent.type == "arrow_function":  # lazy(() => import("./Page"))
                self.note_reference(MemberOf(Module(module), "default"), callee, place)
            return
        if node.type.startswith("jsx") and callee.type != "member_expression" and not self.text(callee)[:1].isupper():
            return
        # The grammar reads `await f<T>()` as a call of `await f`.
        if callee.type in ("await_expression", "non_null_expression"):
            callee = first(callee) or callee
        value, name = self.value(callee, place), callee.child_by_field_name("property") or callee
        if callee.type == "super":
            value = MemberOf(value, "constructor")
        arguments = node.child_by_field_name("arguments")
        self.note_call(value, name, place, arguments)
        for position, argument in enumerate(parts(arguments)):
            if value and argument.type in FUNCTION_VALUES:
                self._callbacks[argument.id] = ParameterOf(value, position)

    # Expressions and types

    def _evaluated(self, node: Node | None) -> Expression:
        return self.value(node, self.place_of(node)) if node else None

    def _annotated(self, annotation: Node) -> Expression:
        return self.typed(annotation, self.place_of(annotation))

    def _defined(self, node: Node) -> Defined:
        return Defined(self.inside(node).scope)

    def _object(self, node: Node, place: Place) -> Defined:
        """An object literal binds no names for the code in it. Its scope is made when an expression needs it."""
        if node.id not in self._objects:
            key = self._objects[node.id] = self.nested(place, "object").scope
            for entry in parts(node):
                name = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
                if entry.type == "spread_element":
                    self.add(key, WILDCARDS, self.value(first(entry), place))
                elif name.type.endswith("property_identifier"):
                    self.bind(
                        key, self.text(name), self._entry(name, entry.child_by_field_name("value") or entry, place)
                    )
        return Defined(self._objects[node.id])

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case kind if kind in NAMES or kind == "super":
                return self.name(node, place)
            case "member_expression" if self.field_text(node, "property") == "prototype":
                return Typed(self.value(first(node), place))
            case "member_expression" | "nested_identifier" | "nested_type_identifier":
                return MemberOf(self.value(first(node), place), self.text(last(node)))
            case "call_expression":
                module = self.scopes.loaded.get(node.id)
                return Module(module) if module else self._result(node, place)
            case "new_expression":
                return self._generic(field("constructor"), field("type_arguments"), place)
            case "await_expression" | "parenthesized_expression" | "assignment_expression":
                return self.value(last(node), place)
            case "non_null_expression" | "satisfies_expression" | "instantiation_expression" | "generic_type":
                return self.value(first(node), place)
            case "as_expression":
                return self.value(first(node), place) if of_type(node, "const") else self.typed(last(node), place)
            case "type_assertion":
                return self.typed(first(first(node)), place)
            case "subscript_expression":
                return Item(self.value(field("object"), place), by_key=True)
            case "ternary_expression":
                return Either((self.value(field("consequence"), place), self.value(field("alternative"), place)))
            case "binary_expression" if self.field_text(node, "operator") in ("||", "??"):
                return Either((self.value(field("left"), place), self.value(field("right"), place)))
            case "object":
                return self._object(node, place)
            case "class" | "arrow_function" | "function_expression" | "generator_function" | "method_definition":
                return self._defined(node)
            case "null" | "undefined":
                return NOTHING
            case "string" | "template_string" | "number" | "array" | "regex":
                return LITERAL
        return None

    def _result(self, node: Node, place: Place) -> Expression:
        callee = self.value(node.child_by_field_name("function"), place)
        argument = first(node.child_by_field_name("arguments"))
        if isinstance(callee, Name | MemberOf) and callee.name in _WRAPPERS and argument:
            return self.value(argument, place)
        maker = callee.callee if isinstance(callee, Result) else callee  # create<State>()(…)
        called = maker.name if isinstance(maker, Name) else ""
        if argument and _HOOK.match(called) and _is_selector(argument):
            return Result(self._defined(argument))
        is_named_as_maker = called.startswith(("create", "define"))
        if is_named_as_maker and _STORE_MAKER.match(self.scopes.dotted(node.child_by_field_name("function"))):
            return self._store(called, node, place) or Result(callee)
        return Result(callee)

    def _store(self, maker: str, call: Node, place: Place) -> Expression:
        """What zustand, Pinia or Redux Toolkit makes of a definition, as far as it leads to the actions."""
        definition = _definition_in(call)
        if definition is None:
            return None
        if definition.id in self._stores:
            return self._stores[definition.id]
        given = self.value(definition, place)
        if maker == "createSlice":
            return self._made("object", place, {"actions": MemberOf(given, "reducers")})
        state: Expression = Result(given)
        if definition.type == "object":
            state = sections = self._made("object", place, {})
            for section in ("actions", "getters"):
                self.add(sections.scope, WILDCARDS, MemberOf(given, section))
        getter = self._made("function", place, {RETURNS: state, takes(0): state})
        store = self._made("function", place, {RETURNS: state, takes(0): getter, "getState": getter})
        self._stores[definition.id] = store
        return store

    def _made(self, kind: ScopeKind, place: Place, entries: dict[str, Expression]) -> Defined:
        """A value that a library makes, which has no node."""
        scope = self.nested(place, kind).scope
        for name, value in entries.items():
            self.bind(scope, name, value)
        return Defined(scope)

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "type_annotation" | "parenthesized_type" | "readonly_type" | "constraint":
                return self.typed(first(node), place)
            case "type_identifier" | "nested_type_identifier":
                return Typed(self.value(node, place))
            case "generic_type":
                return self._generic(first(node), node.child_by_field_name("type_arguments"), place)
            case "array_type":
                return Holding(self.typed(first(node), place))
            case "union_type" | "intersection_type":
                return Either(tuple(self.typed(side, place) for side in parts(node)))
            case "object_type":
                return Typed(self._defined(node))
            case "function_type":
                return self._defined(node)
            case "this_type":
                return Name(place.scope, "this")
            case "type_query":
                return self.value(first(node), place)
            case "literal_type" | "predefined_type":
                written = self.text(node)
                if written in ("null", "undefined", "void", "never", "false"):
                    return NOTHING
                return None if written in ("any", "unknown", "object") else LITERAL
        return None

    def _generic(self, base: Node | None, arguments: Node | None, place: Place) -> Expression:
        named = self.value(base, place)
        name = named.name if isinstance(named, Name) and arguments else ""
        if name in _TRANSPARENT:
            return self.typed(first(arguments), place)
        if name in _LISTS or name in _MAPS:
            return Holding(self.typed(last(arguments), place), is_map=name in _MAPS)
        if name == "ReturnType":
            return Result(self.typed(first(arguments), place))
        return Typed(named)


def _object_with(function: Node) -> Node | None:
    """The object literal that is `this` in the function."""
    holder = function.parent if function.type in ("method_definition", "function_expression") else None
    if holder and holder.type == "pair":
        holder = holder.parent
    return holder if holder and holder.type == "object" else None


def _is_selector(function: Node) -> bool:
    """`(state) => state.add`"""
    body = function.child_by_field_name("body")
    return body is not None and body.type == "member_expression" and len(parameters_of(function)) == 1


def _definition_in(call: Node) -> Node | None:
    """The function or the options that a store is made from, inside any middleware."""
    for _ in range(limits.EXPRESSION_DEPTH):
        given = (one for one in parts(call.child_by_field_name("arguments")) if one.type != "string")
        argument = next(given, None)
        if argument is None or argument.type != "call_expression":
            return argument if argument and argument.type in (*FUNCTION_VALUES, "object") else None
        call = argument
    return None


def _follow(value: Expression, keys: Keys) -> Expression:
    """The part of a value that a pattern takes."""
    if None in keys or len(keys) >= limits.EXPRESSION_DEPTH:
        return None
    for key in keys:
        if key != REST:
            value = MemberOf(value, key) if isinstance(key, str) else Item(value)
    return value
