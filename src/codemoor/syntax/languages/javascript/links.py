"""Reads the declarations, imports and calls of JavaScript and TypeScript."""

from tree_sitter import Node

from codemoor.core import limits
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
    Holding,
    Item,
    Member,
    Module,
    Name,
    Parameter,
    Result,
    Super,
    Typed,
    takes,
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader, visits
from codemoor.syntax.symbols import ParsedFile

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_LISTS = ("Array", "ArrayLike", "Iterable", "IterableIterator", "ReadonlyArray", "ReadonlySet", "Set")
_MAPS = ("Map", "ReadonlyMap", "Record", "WeakMap")
_TRANSPARENT = ("Awaited", "NonNullable", "Omit", "Partial", "Pick", "Promise", "Readonly", "Required")
_WRAPPERS = ("forwardRef", "freeze", "memo", "observer")

PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")

_DECLARED_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_COMMON_EXPORTS = ("exports", "module.exports")


class ScriptExpressions(Reader):
    def module(self, literal: Node | None) -> Module | None:
        return Module(self.text(literal)[1:-1]) if literal and literal.type == "string" else None

    def loaded(self, call: Node) -> Module | None:
        """What `require(…)` or `import(…)` names."""
        callee = call.child_by_field_name("function")
        is_loader = callee and callee.type in ("identifier", "import") and self.text(callee) in ("require", "import")
        return self.module(first(call.child_by_field_name("arguments"))) if is_loader else None

    def named_value(self, name: Node | None, value: Node | None, place: Place) -> Expression:
        """The value. When it is a function or a class without a name of its own, the name makes it a symbol."""
        if value and value.type in (*FUNCTIONS, "class"):
            return Defined(
                self.key(value, place, name if self.symbol_named(name) else value.child_by_field_name("name"))
            )
        return self.value(value, place)

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier" | "type_identifier" | "shorthand_property_identifier" | "this" | "super":
                return self.name(node, place)
            case "member_expression" | "nested_identifier" | "nested_type_identifier":
                return Member(self.value(first(node), place), self.text(last(node)))
            case "call_expression":
                return self.loaded(node) or self._result(node, place)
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
            case "object" | "class" | "arrow_function" | "function_expression" | "generator_function":
                return Defined(self.key(node, place))
            case "null" | "undefined":
                return NOTHING
            case "string" | "template_string" | "number" | "array" | "regex":
                return LITERAL
        return None

    def _result(self, node: Node, place: Place) -> Expression:
        callee = self.value(node.child_by_field_name("function"), place)
        argument = first(node.child_by_field_name("arguments"))
        if isinstance(callee, Name | Member) and callee.name in _WRAPPERS and argument:
            return self.value(argument, place)
        return Result(callee)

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
                return Typed(Defined(self.key(node, place)))
            case "function_type":
                return Defined(self.key(node, place))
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


class ScriptImports(ScriptExpressions):
    @visits("import_statement")
    def _import(self, node: Node, place: Place) -> None:
        clause = first(node)
        module = self.module(node.child_by_field_name("source") or (clause and clause.child_by_field_name("source")))
        self.note_import(module, node)
        for one in outermost(clause, ("identifier", "namespace_import", "import_specifier")):
            imported: Expression = module
            if one.type == "import_specifier":
                imported = Member(module, self.field_text(one, "name"))
            elif one.type == "identifier" and clause and clause.type == "import_clause":
                imported = Member(module, "default")
            self.note_import(imported, node)
            self.bind(place.scope, self.text(one.child_by_field_name("alias") or first(one) or one), imported)

    @visits("export_statement")
    def _export(self, node: Node, place: Place) -> None:
        exports = EXPORTS if place.scope == FILE else place.scope
        if module := self.module(node.child_by_field_name("source")):
            self.note_import(module, node)
            if of_type(node, "*"):
                self.add(exports, WILDCARDS, module)
        is_list = of_type(node, "export_clause", "namespace_export")
        for one in outermost(node, ("export_specifier", "namespace_export")) if is_list else ():
            name = self.field_text(one, "name")
            value = (Member(module, name) if name else module) if module else Name(place.scope, name)
            if module:
                self.note_import(value, node)
            self.bind(exports, self.text(one.child_by_field_name("alias") or first(one) or one), value)
        if exports != EXPORTS:
            return
        default = next(iter(of_type(node, "default")), None)
        if declaration := node.child_by_field_name("declaration"):
            for name in self._declared_names(declaration):
                self.bind(exports, "default" if default else name, Name(FILE, name))
        elif default or of_type(node, "="):
            exported = node.child_by_field_name("value") or first(node)
            self.bind(exports, "default" if default else VALUE, self.named_value(default, exported, place))

    def _declared_names(self, declaration: Node) -> list[str]:
        if declaration.type == "ambient_declaration":
            declaration = first(declaration) or declaration
        names = [
            one.child_by_field_name("name") for one in of_type(declaration, "variable_declarator") or [declaration]
        ]
        return [self.text(one) for name in names for one in outermost(name, (*PATTERN_NAMES, "type_identifier"))]


class ScriptReader(ScriptImports):
    dialect = "script"
    item_callbacks = frozenset({"every", "filter", "find", "findIndex", "flatMap", "forEach", "map", "some"})

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._callbacks: dict[int, Expression] = {}
        """For each function that is written as an argument: the parameter that takes it."""

    @visits("statement_block", "for_statement", "switch_body")
    def _block(self, node: Node, place: Place) -> Place | None:
        is_body = node.parent and node.parent.type in ("internal_module", "module")
        return None if is_body else self.open(node, place, "block")

    @visits("internal_module", "module")
    def _namespace(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "object", name)
        self.bind(place.scope, self.text(name), Defined(inside.scope))
        return inside

    @visits("class_declaration", "abstract_class_declaration", "class", "interface_declaration", "object_type")
    def _class(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        owner = self.open(node, place, "class" if "class" in node.type else "interface", name).scope
        inside = self.nested(Place(place.scope, owner, None, owner))
        if name:
            self.bind(inside.scope if node.type == "class" else place.scope, self.text(name), Defined(owner))
        self.bind(inside.scope, "this", Typed(Defined(owner)))
        self.bind(inside.scope, "super", Super(owner))
        for heritage in of_type(node, "class_heritage", "extends_type_clause"):
            for clause in of_type(heritage, "extends_clause", "implements_clause") or [heritage]:
                for base in (one for one in parts(clause) if one.type != "type_arguments"):
                    relation = IMPLEMENTS if clause.type == "implements_clause" else EXTENDS
                    self.add(owner, relation, self.value(base, place))
        return inside

    @visits("type_alias_declaration", "enum_declaration")
    def _alias(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "alias", name)
        self.bind(place.scope, self.text(name), Defined(inside.scope))
        self.bind(inside.scope, VALUE, self.typed(node.child_by_field_name("value"), inside))
        return inside

    @visits("type_parameter")
    def _type_parameter(self, node: Node, place: Place) -> None:
        self.bind(place.scope, self.field_text(node, "name"), self.typed(node.child_by_field_name("constraint"), place))

    @visits("object")
    def _object(self, node: Node, place: Place) -> None:
        key = self.open(node, place, "object").scope
        for entry in parts(node):
            name = entry.child_by_field_name("key") or entry.child_by_field_name("name")
            if entry.type == "shorthand_property_identifier":
                self.bind(key, self.text(entry), self.name(entry, place))
            elif entry.type == "spread_element":
                self.add(key, WILDCARDS, self.value(first(entry), place))
            elif name and name.type == "property_identifier":
                is_method = entry.type == "method_definition"
                function = entry if is_method else entry.child_by_field_name("value")
                value = Defined(self.key(entry, place, name)) if is_method else self.named_value(name, function, place)
                self.bind(key, self.text(name), value)
                if isinstance(value, Defined) and function and (is_method or function.type == "function_expression"):
                    self.bind(value.scope, "this", Defined(key), declared=True)

    @visits(*FUNCTIONS, *_DECLARED_FUNCTIONS, *_METHODS, "function_type", "call_signature", "construct_signature")
    def _function(self, node: Node, place: Place) -> Place:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        inside = self.open(node, place, "property" if of_type(node, "get") else "function", name)
        # An overload's signature is no symbol, and leaves the name to its implementation.
        is_bound = name and name.type.endswith("identifier") and (body or self.symbol_named(name))
        if node.type in _METHODS:
            if place.owner and node.parent and node.parent.type != "object":
                if (is_bound or node.parent.type == "object_type") and not of_type(node, "set"):
                    self.bind(place.owner, self.text(name), Defined(inside.scope))
                if of_type(node, "static"):
                    self.bind(inside.scope, "this", Defined(place.owner))
        elif node.type != "arrow_function":
            self.bind(inside.scope, "this", None)
            if is_bound:
                self.bind(
                    inside.scope if node.type in FUNCTIONS else place.scope, self.text(name), Defined(inside.scope)
                )
        if annotation := node.child_by_field_name("return_type"):
            self.bind(inside.scope, RETURNS, self.typed(annotation, inside), declared=True)
        elif body and body.type != "statement_block":
            self.note_return(self.value(body, inside), inside)
        lone = node.child_by_field_name("parameter")
        for position, parameter in enumerate([lone] if lone else parts(node.child_by_field_name("parameters"))):
            self._parameter(parameter, position, node, inside)
        return inside

    def _parameter(self, node: Node, position: int, function: Node, place: Place) -> None:
        pattern, annotation = node.child_by_field_name("pattern") or node, node.child_by_field_name("type")
        value = self.typed(annotation, place) if annotation else self._passed(function, position)
        if annotation:
            self.bind(place.scope, takes(position), value)
        self._destructure(pattern, value, place.scope, annotation is not None)
        if place.owner and of_type(node, "accessibility_modifier", "readonly"):
            value = value or self.value(node.child_by_field_name("value"), place)
            self.bind(place.owner, self.text(pattern), value, declared=True)

    def _passed(self, callback: Node, position: int) -> Expression:
        """An argument of a callback, as the function that it is given to declares it."""
        if not position and (item := self.passed_item(callback)):
            return item
        return Parameter(declared, position) if (declared := self._callbacks.get(callback.id)) else None

    @visits("public_field_definition", "field_definition", "property_signature")
    def _field(self, node: Node, place: Place) -> None:
        name = node.child_by_field_name("name") or node.child_by_field_name("property")
        annotation, initial = node.child_by_field_name("type"), node.child_by_field_name("value")
        if not (place.owner and name and name.type.endswith("identifier")):
            return
        if annotation and not (initial and initial.type in FUNCTIONS):
            self.bind_variable(place.owner, name, self.typed(annotation, place), declared=True)
        elif initial:
            value = self.named_value(name, initial, place)
            self._declare(place.owner, name, value, declared=initial.type in FUNCTIONS)

    @visits("variable_declarator")
    def _variable(self, node: Node, place: Place) -> None:
        name, annotation, initial = map(node.child_by_field_name, ("name", "type", "value"))
        is_hoisted = node.parent and node.parent.type == "variable_declaration"
        scope = (place.function or place.scope) if is_hoisted else place.scope
        value = self.named_value(name, initial, place)
        if isinstance(value, Defined) and initial and initial.type in (*FUNCTIONS, "class"):
            self.bind(scope, self.text(name), value)
        elif name and annotation:
            self._destructure(name, self.typed(annotation, place), scope, declared=True)
        elif name and initial:
            self._destructure(name, value, scope)
        else:
            self.facts.bindings.setdefault(scope, {}).setdefault(self.text(name), ())

    def _declare(self, scope: str, name: Node, value: Expression, declared: bool) -> None:
        if isinstance(value, Defined) and value.scope == self.symbol_named(name):
            self.bind(scope, self.text(name), value, declared)
        else:
            self.bind_variable(scope, name, value, declared)

    def _destructure(self, pattern: Node, value: Expression, scope: str, declared: bool = False) -> None:
        waiting = [(pattern, value, 0)]
        while waiting:
            node, value, depth = waiting.pop()
            value = value if depth < limits.EXPRESSION_DEPTH else None
            if node.type == "shorthand_property_identifier_pattern":
                value = Member(value, self.text(node))
            if node.type in (*PATTERN_NAMES, "this"):
                self.bind_variable(scope, node, value, declared)
            elif node.type == "pair_pattern":
                key = parts(node)[0]
                member = Member(value, self.text(key)) if key.type == "property_identifier" else None
                waiting.append((parts(node)[-1], member, depth + 1))
            elif node.type.endswith("assignment_pattern"):
                waiting.append((parts(node)[0], value, depth))
            elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
                waiting += [
                    (one, Item(value) if node.type == "array_pattern" else value, depth + 1) for one in parts(node)
                ]

    @visits("for_in_statement", "catch_clause")
    def _loop_or_catch(self, node: Node, place: Place) -> Place:
        inside = self.open(node, place, "block")
        items = Item(self.value(node.child_by_field_name("right"), place)) if of_type(node, "of") else None
        if pattern := node.child_by_field_name("left") or node.child_by_field_name("parameter"):
            self._destructure(pattern, items, inside.scope)
        return inside

    @visits("assignment_expression")
    def _assignment(self, node: Node, place: Place) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if not left or left.type not in ("identifier", "member_expression"):
            return
        name, owner = left.child_by_field_name("property"), self.field_text(left, "object")
        value = self.named_value(name, right, place)
        if left.type == "identifier":
            self.reassign(place, self.text(left), value)
        elif self.text(left) == "module.exports":
            self.bind(EXPORTS, VALUE, value)
        elif owner in _COMMON_EXPORTS:
            self.bind(EXPORTS, self.text(name), value)
        elif (key := self._definition(owner.removesuffix(".prototype"), place)) is not None:
            self.bind(key, self.text(name), value)
            if isinstance(value, Defined) and right and right.type == "function_expression":
                this = Typed(Defined(key)) if owner.endswith(".prototype") else Defined(key)
                self.bind(value.scope, "this", this, declared=True)

    def _definition(self, name: str, place: Place) -> str | None:
        """The scope of the class, function or variable that a name is known to mean at this point."""
        scope = self.scope_binding(place.scope, name)
        match () if scope is None else self.facts.bindings[scope][name]:
            case (Defined(key),) | (Typed(Defined(key)),):
                return key
        return None

    @visits("return_statement")
    def _return(self, node: Node, place: Place) -> None:
        if returned := first(node):
            self.note_return(self.value(returned, place), place)

    @visits("call_expression", "new_expression", "decorator", "jsx_opening_element", "jsx_self_closing_element")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if node.type == "call_expression" and (module := self.loaded(node)):
            self.note_import(module, node)
            return
        if not callee or (node.type == "decorator" and callee.type == "call_expression"):
            return
        if node.type.startswith("jsx") and callee.type != "member_expression" and not self.text(callee)[:1].isupper():
            return
        # The grammar reads `await f<T>()` as a call of `await f`.
        callee = first(callee) or callee if callee.type in ("await_expression", "non_null_expression") else callee
        value, name = self.value(callee, place), callee.child_by_field_name("property") or callee
        if callee.type == "super":
            value = Member(value, "constructor")
        arguments = node.child_by_field_name("arguments")
        self.note_call(value, name, place, arguments)
        for position, argument in enumerate(parts(arguments)):
            if value and argument.type in FUNCTIONS:
                self._callbacks[argument.id] = Parameter(value, position)
