"""Reads C#. A type is bound with its number of type parameters, and a method with each number of arguments."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from tree_sitter import Node

from codemoor.syntax.languages.csharp.scopes import (
    LAMBDAS,
    METHODS,
    NAMESPACES,
    OPERATORS,
    PROPERTIES,
    TYPES,
    CSharpScopes,
    parameters_in,
)
from codemoor.syntax.links import (
    EXTENDS,
    FILE,
    IMPLEMENTS,
    RETURNS,
    SHARED,
    VALUE,
    WILDCARDS,
    Applied,
    Defined,
    Either,
    Expression,
    Holding,
    Invoked,
    Item,
    MemberOf,
    Module,
    Name,
    ParameterOf,
    Result,
    Super,
    Typed,
    TypeOf,
    takes,
)
from codemoor.syntax.nodes import ancestors, first, last, of_type, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, visits
from codemoor.syntax.static import (
    CONVERTS,
    EXPLICIT,
    GLOBAL_WILDCARDS,
    OPTIONAL,
    OVERRIDES,
    PARTS,
    TYPE_PARAMETERS,
    VARIADIC,
    declared_name,
    extension_name,
    global_alias,
    method_name,
    namespace_name,
    qualified,
    type_name,
)
from codemoor.syntax.symbols import ParsedFile

_LISTS = re.compile(
    r"I?(ReadOnly|Immutable|Async|Ordered|Linked|Sorted|Hash|Db|Observable|Concurrent)?"
    r"(Array|Bag|Collection|Enumerable|List|Queryable|Queue|Set|Span|Stack)"
)
_MAPS = re.compile(r"I?(ReadOnly|Immutable|Sorted|Concurrent|Frozen)?Dictionary")
_TRANSPARENT = ("Expression", "Nullable", "Task", "ValueTask")
_ITEM_CALLBACKS = re.compile(
    r"(All|Any|Count|Exists|Find|ForEach|GroupBy|Include|(Max|Min)(By)?|(First|Last|Single)(OrDefault)?|RemoveAll"
    r"|(Order|Then)By(Descending)?|Select(Many)?|Sum|ToDictionary|Where)(Async)?"
)
_GIVE_THEIR_TYPE = ("CreateInstance", "Deserialize", "GetRequiredService", "GetService")
_LITERAL_TYPES = {
    "boolean_literal": "bool",
    "character_literal": "char",
    "interpolated_string_expression": "string",
    "raw_string_literal": "string",
    "string_literal": "string",
    "typeof_expression": "Type",
    "verbatim_string_literal": "string",
}
_KEYWORDS = {"Boolean": "bool", "Double": "double", "Int32": "int", "Object": "object", "String": "string"}
_NAMES = ("identifier", "generic_name", "qualified_name", "member_access_expression", "member_binding_expression")
_TYPE_LISTS = ("base_list", "explicit_interface_specifier", "type_argument_list")
_CALLS = ("constructor_initializer", "invocation_expression", "object_creation_expression")
_CREATIONS = ("object_creation_expression", "implicit_object_creation_expression")
_PASS_THE_TYPE_ON = (
    "collection_element",
    "conditional_expression",
    "expression_element",
    "parenthesized_expression",
    "switch_expression",
    "switch_expression_arm",
)
_UNKNOWN = Either((None,))
"""A receiver that is there, and is not evident."""
_CONSTRUCTOR = "<constructor>"
_MOST_ARGUMENTS = 12


def _built_in(name: str) -> Expression:
    return Typed(Name(FILE, type_name(name, 0)))


class CSharpReader(Reader):
    binder = CSharpScopes

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._called: dict[int, Expression] = {}
        """By list of arguments."""
        self._named_as_their_type: set[str] = set()

    # Declarations

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        if name == "value" and binding.site.type in PROPERTIES:
            self.bind(place.scope, name, self.typed(binding.type, place))
        else:
            self.bind_variable(
                place.scope, binding.node, self.typed(binding.type, place) or self._given(binding, place)
            )

    def _given(self, binding: Binding, place: Place) -> Expression:
        """The value of a variable that has no written type."""
        site = binding.site
        if site.type == "enum_member_declaration":
            return Typed(Defined(place.scope))
        if site.type in LAMBDAS and isinstance(position := binding.keys[0], int):
            return self._passed(site, position)
        if site.type == "declaration_expression":
            return self._expected(site, place)
        value = self.value(binding.value, place)
        return Item(value) if binding.kind == "item" else value

    @visits(*NAMESPACES)
    def _namespace(self, node: Node, place: Place) -> None:
        """`namespace A.B` opens both `A.B` and `A`."""
        scope, name = self.inside(node).scope, self._owner_name(node)
        outer = self._owner_name(node.parent)
        for one in takewhile(lambda one: one != outer, _enclosing(name)):
            self.add(scope, WILDCARDS, Module(one))
            self.add(SHARED, namespace_name(one), None)

    def _owner_name(self, node: Node | None) -> str:
        """The full name of the nearest namespace or type, the node included."""
        owners = [one for one in (node, *ancestors(node)) if one.type in (*NAMESPACES, *TYPES)] if node else []
        return ".".join(self._declared_name(one) for one in reversed(owners))

    def _declared_name(self, node: Node) -> str:
        name = "".join(self.field_text(node, "name").split())
        return type_name(name, len(_type_parameters(node))) if node.type in TYPES else name

    @visits("using_directive")
    def _using(self, node: Node, place: Place) -> None:
        alias, is_global = self.field_text(node, "name"), bool(of_type(node, "global"))
        scope, wildcards = (SHARED, GLOBAL_WILDCARDS) if is_global else (place.scope, WILDCARDS)
        # One directive does not see the others, so its name is looked for in the namespaces around it.
        written, namespaces = last(node), list(_enclosing(self._owner_name(node)))
        is_type = bool(alias or of_type(node, "static"))
        if is_type:
            self.note_import(self._type(written, place), node)
        if alias:
            for name in (alias, type_name(alias, 0)):
                self.add(scope, global_alias(name) if is_global else name, self.value(written, place))
        elif is_type:
            self.add(scope, wildcards, self._type(written, place))
        else:
            for namespace in namespaces:
                self.add(scope, wildcards, Module(qualified(namespace, self.text(written).removeprefix("global::"))))

    @visits(*TYPES)
    def _declared_type(self, node: Node, place: Place) -> None:
        inside, name = self.inside(node), self.field_text(node, "name")
        numbered = self._declared_name(node)
        for one in (numbered,) if _type_parameters(node) else (numbered, name):
            if place.owner:
                self.add(place.scope, one, Defined(inside.scope))
            else:
                self.add(SHARED, qualified(self._owner_name(node.parent), one), Defined(inside.scope))
            self.add(SHARED, declared_name(one), None)
        if "partial" in self._modifiers(node):
            self.add(inside.scope, PARTS, Name(SHARED, PARTS + self._owner_name(node)))
            self.add(SHARED, PARTS + self._owner_name(node), Defined(inside.scope))
        self._bind_type_parameters(node, inside)
        if node.type == "delegate_declaration":
            self._bind_signature(node, inside)
            self.add(inside.scope, CONVERTS, None)
        elif node.type != "enum_declaration":
            self._bind_bases(node, inside)

    def _bind_bases(self, node: Node, inside: Place) -> None:
        """Only the first can be a class. The syntax does not say whether it is, but the name of an interface does."""
        bases = [one for listed in of_type(node, "base_list") for one in parts(listed) if one.type != "argument_list"]
        for position, base in enumerate(bases):
            written = base.child_by_field_name("type") or base
            is_class = position == 0 and not re.match("I[A-Z]", self.text(_last_word(written)))
            relation = EXTENDS if is_class or node.type == "interface_declaration" else IMPLEMENTS
            self.add(inside.scope, relation, self._type(written, self.place_of(node), inside))

    def _bind_type_parameters(self, node: Node, inside: Place) -> None:
        """Each is an alias of its constraints."""
        clauses = {self.text(first(one)): parts(one)[1:] for one in of_type(node, "type_parameter_constraints_clause")}
        for parameter in _type_parameters(node):
            name, alias = self.field_text(parameter, "name"), self.nested(inside, "alias").scope
            self.add(inside.scope, TYPE_PARAMETERS, Defined(alias))
            self.add(inside.scope, type_name(name, 0), Defined(alias))
            for constraint in clauses.get(name, ()):
                if written := constraint.child_by_field_name("type"):
                    self.add(alias, VALUE, self.typed(written, inside))

    def _bind_signature(self, node: Node, inside: Place) -> list[Node]:
        """Returns the parameters."""
        field = node.child_by_field_name
        self.bind(inside.scope, RETURNS, self.typed(field("returns") or field("type"), inside))
        parameters = parameters_in(field("parameters"))
        for position, parameter in enumerate(parameters):
            self.bind(inside.scope, takes(position), self.typed(parameter.child_by_field_name("type"), inside))
        return parameters

    def _modifiers(self, node: Node) -> list[str]:
        return [self.text(one) for one in of_type(node, "modifier")]

    def _mark_overriding(self, node: Node, scope: str) -> None:
        if "override" in self._modifiers(node):
            self.add(scope, OVERRIDES, None)
        for specifier in of_type(node, "explicit_interface_specifier"):
            self.add(scope, EXPLICIT, self._type(first(specifier), self.place_of(node)))

    @visits(*PROPERTIES)
    def _property(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        self._bind_signature(node, inside)
        self._mark_overriding(node, inside.scope)
        self.add(place.scope, self.field_text(node, "name") or "this", Defined(inside.scope))

    @visits(*OPERATORS)
    def _operator(self, node: Node, place: Place) -> None:
        self._bind_signature(node, self.inside(node))
        if of_type(node, "implicit"):
            self.add(place.scope, CONVERTS, None)

    @visits(*METHODS)
    def _method(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        name = _CONSTRUCTOR if node.type == "constructor_declaration" else self.field_text(node, "name")
        if name == _CONSTRUCTOR and "static" in self._modifiers(node):
            return
        self._bind_type_parameters(node, inside)
        self._mark_overriding(node, inside.scope)
        parameters, method = self._bind_signature(node, inside), Defined(inside.scope)
        least = sum(one.type == "parameter" and not of_type(one, "=") for one in parameters)
        most = len(parameters)
        if least < most:
            self.add(inside.scope, OPTIONAL, None)
        if parameters and parameters[-1].type != "parameter":
            self.add(inside.scope, VARIADIC, None)
            most += _MOST_ARGUMENTS
        self.add(place.scope, name, method)
        for count in range(least, most + 1):
            self.add(place.scope, method_name(name, count), method)
        if parameters and "this" in self._modifiers(parameters[0]):
            namespace = self._owner_name(node).rpartition(".")[0]
            self.add(place.scope, extension_name(name), method)
            self.add(SHARED, qualified(namespace, extension_name(name)), method)

    # Uses

    @visits("invocation_expression")
    def _call(self, node: Node, place: Place) -> None:
        name = _last_word(node.child_by_field_name("function"))
        if name and self.text(name) != "nameof":
            self.note_call(self._callee(node, place), name, place)

    @visits("constructor_initializer")
    def _chained_constructor(self, node: Node, place: Place) -> None:
        for word in of_type(node, "this", "base"):
            self.note_call(self._callee(node, place), word, place)

    @visits(*_CREATIONS)
    def _creation(self, node: Node, place: Place) -> None:
        if written := node.child_by_field_name("type"):
            if written.type in _NAMES and (name := _last_word(written)):
                self.note_call(self._type(written, place), name, place)
        else:
            self.note_call(TypeOf(self._expected(node, place)), node, place)

    @visits("attribute")
    def _attribute(self, node: Node, place: Place) -> None:
        written = node.child_by_field_name("name")
        if name := _last_word(written):
            suffix = "" if self.text(name).endswith("Attribute") else "Attribute"
            attribute = self._type(written, place, suffix=suffix)
            self.note_call(attribute, name, place)
            for one in parts(last(node)):
                if one.type == "attribute_argument" and (label := one.child_by_field_name("name")):
                    self.note_reference(MemberOf(attribute, self.text(label)), label, place)

    @visits("element_access_expression")
    def _indexer(self, node: Node, place: Place) -> None:
        self.note_reference(self.value(node, place), node, place)

    @visits("compilation_unit")
    def _file(self, root: Node, place: Place) -> None:
        """Every name that neither declares nor calls is a reference."""
        self.add(FILE, WILDCARDS, Module(""))
        properties = self.scopes.nodes("property_declaration")
        written = ((self.field_text(one, "name"), self.field_text(one, "type").rstrip("?")) for one in properties)
        self._named_as_their_type = {name for name, type_ in written if name == type_}
        waiting = [root]
        while waiting:
            parent = waiting.pop()
            field = parent.child_by_field_name
            passed = [field("name"), field("function")]
            if parent.type in ("generic_name", "object_creation_expression"):
                passed.append(first(parent))
            types = field("type"), field("returns")
            for node in parts(parent):
                if node.type in _NAMES and node not in passed and (name := _last_word(node)):
                    place = self.place_of(node)
                    is_type = node in types or parent.type in _TYPE_LISTS
                    used = self._type(node, place) if is_type else self._used(node, parent, place)
                    self.note_reference(used, name, place)
                if node.child_count and node.type != "using_directive":
                    waiting.append(node)

    def _used(self, node: Node, parent: Node, place: Place) -> Expression:
        if node.type != "identifier":
            return self.value(node, place)
        # Before `=` or `:` in these, a name is a member of the object at hand.
        if node == parent.named_child(0) and (holder := parent.parent):
            if parent.type == "assignment_expression" and holder.type == "initializer_expression":
                return MemberOf(self._initialised(holder, place), self.text(node))
            if parent.type == "with_initializer":
                return MemberOf(self.value(first(holder), place), self.text(node))
            if parent.type == "subpattern" and len(parts(parent)) > 1 and holder.parent:
                return MemberOf(self.typed(holder.parent.child_by_field_name("type"), place), self.text(node))
        if parent.type == "anonymous_object_creation_expression" and self.text(node.next_sibling) == "=":
            return None
        if parent.type == "member_access_expression" and self.text(node) in self._named_as_their_type:
            return Either((self.name(node, place), self._type(node, place)))  # `Color.Red` beside `Color Color`
        return None if self._is_local(node) else self.name(node, place)

    def _initialised(self, initializer: Node, place: Place) -> Expression:
        creation = initializer.parent
        if creation and creation.type in ("assignment_expression", "implicit_object_creation_expression"):
            typed = initializer if creation.type == "assignment_expression" else creation
            return self._bounded(self._expected, typed, place)
        return self.value(creation, place) if creation and "creation" in creation.type else None

    def _is_local(self, name: Node) -> bool:
        return name.type == "identifier" and self.is_local(self.text(name), self.scopes.around(name))

    # Expressions

    def _callee(self, call: Node, place: Place) -> Expression:
        """Of `new T(…)` too, whose constructor says what its arguments are."""
        listed = parts(call.child_by_field_name("arguments") or last(call))
        arguments = tuple(self.value(last(one), place) for one in listed)
        labels = tuple(dropwhile(lambda name: not name, (self.field_text(one, "name") for one in listed)))
        if call.type != "invocation_expression":
            owner = self.value(next(iter(of_type(call, "this", "base")), call), place)
            return Invoked(place.scope, owner or _UNKNOWN, _CONSTRUCTOR, arguments, labels)
        function = call.child_by_field_name("function")
        if not function or function.type not in _NAMES or self._is_local(function):
            return self.value(function, place)
        name = function.child_by_field_name("name") or function
        receiver = None if name == function else self._receiver(function, place) or _UNKNOWN
        written = self.text(_last_word(name))
        return Invoked(place.scope, receiver, written, arguments, labels, self._type_arguments(name, place))

    def _receiver(self, access: Node, place: Place) -> Expression:
        if not access.type.endswith("_binding_expression"):
            return self.value(access.child_by_field_name("expression") or access.children[0], place)
        for one in ancestors(access):
            if one.type == "initializer_expression":
                return self._initialised(one, place)
            condition = one.child_by_field_name("condition") if one.type == "conditional_access_expression" else None
            if condition and condition.end_byte <= access.start_byte:
                return self.value(condition, place)
        return None

    def _type_arguments(self, name: Node, place: Place) -> tuple[Expression, ...]:
        return tuple(self.typed(one, place) for one in parts(last(name))) if name.type == "generic_name" else ()

    def _argument_of(self, node: Node) -> tuple[Expression, int]:
        """What is called, and the position, when the node is a positional argument."""
        argument = node.parent
        if not argument or argument.type != "argument" or argument.child_by_field_name("name"):
            return None, 0
        listed = argument.parent
        if not listed or not listed.parent or listed.parent.type not in _CALLS:
            return None, 0
        if listed.id not in self._called:
            self._called[listed.id] = self._bounded(self._callee, listed.parent, self.place_of(listed))
        return self._called[listed.id], parts(listed).index(argument)

    def _passed(self, function: Node, position: int) -> Expression:
        """A parameter of a lambda."""
        callee, _ = self._argument_of(function)
        if isinstance(callee, Invoked) and callee.receiver and position == 0 and _ITEM_CALLBACKS.fullmatch(callee.name):
            return Item(callee.receiver)
        return ParameterOf(self._expected(function, self.place_of(function)), position)

    def _expected(self, node: Node, place: Place) -> Expression:
        """A value of the type that the node's place asks for: that of `new()`, a lambda or an `out var`."""
        parent = node.parent
        match parent.type if parent else "":
            case "argument":
                callee, position = self._argument_of(node)
                if isinstance(callee, Invoked) and callee.name == "TryGetValue":
                    return Item(callee.receiver, by_key=True)
                return ParameterOf(callee, position)
            case "initializer_expression" if parent and parent.parent:
                return Item(self._initialised(parent, place) or self._bounded(self._expected, parent, place))
            case "collection_expression":
                return Item(self._bounded(self._expected, parent, place))
            case one if one in _PASS_THE_TYPE_ON:
                return self._bounded(self._expected, parent, place)
            case "variable_declarator" if parent and parent.parent:
                return self.typed(parent.parent.child_by_field_name("type"), place)
            case "binary_expression" if of_type(parent, "??") and first(parent) != node:
                return self.value(first(parent), place)
            case "assignment_expression" if parent and (left := first(parent)) and left != node:
                return self._used(left, parent, place) or self.value(left, place)
            case "return_statement" | "arrow_expression_clause" | "property_declaration":
                function = next((one for one in ancestors(node) if one.type in (*METHODS, *PROPERTIES, *LAMBDAS)), node)
                return self.typed(
                    function.child_by_field_name("returns") or function.child_by_field_name("type"), place
                )
        return None

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier":
                return self.name(node, place)
            case "this" | "base" if place.owner:
                return Typed(Defined(place.owner)) if node.type == "this" else Super(place.owner)
            case "generic_name" | "predefined_type":
                return self._type(node, place)
            case "alias_qualified_name" | "qualified_name" | "member_access_expression" | "member_binding_expression":
                if (name := field("name")) and name.type == "generic_name":
                    return self._type(node, place)
                return MemberOf(self._qualifier(node, place), self.text(name))
            case "element_access_expression" | "element_binding_expression":
                receiver = self._receiver(node, place)
                return receiver if of_type(first(last(node)), "range_expression") else MemberOf(receiver, "this")
            case "invocation_expression":
                return self._result(node, place)
            case "object_creation_expression" | "cast_expression" | "array_creation_expression" | "default_expression":
                return self.typed(field("type"), place)
            case "implicit_object_creation_expression" if node.parent and node.parent.type != "argument":
                return self._expected(node, place)
            case "implicit_array_creation_expression":
                return Holding(self.value(first(last(node)), place))
            case "as_expression":
                return self.typed(last(node), place)
            case "await_expression" | "parenthesized_expression" | "postfix_unary_expression" | "with_expression":
                return self.value(first(node), place)
            case "conditional_access_expression":
                return self.value(last(node), place)
            case "conditional_expression":
                return Either((self.value(field("consequence"), place), self.value(field("alternative"), place)))
            case "null_literal" | "throw_expression":
                return Either(())
            case "binary_expression" if of_type(node, "??"):
                return self.value(first(node), place)
            case "binary_expression" if of_type(node, "+") and any("string" in one.type for one in parts(node)):
                return _built_in("string")
            case "integer_literal" if self.text(node).isdigit():
                return _built_in("int")
            case "lambda_expression":
                count = len(parameters_in(field("parameters")) or of_type(node, "implicit_parameter"))
                return _built_in(f"function{count}")
        return _built_in(_LITERAL_TYPES[node.type]) if node.type in _LITERAL_TYPES else None

    def _result(self, call: Node, place: Place) -> Expression:
        callee = self._callee(call, place)
        if isinstance(callee, Invoked):
            if callee.name == "ConfigureAwait":
                return callee.receiver
            if callee.name in ("nameof", "ToString"):
                return _built_in("string")
            if callee.name == "GetValueOrDefault":
                return Item(callee.receiver, by_key=True)
            if len(callee.type_arguments) == 1 and callee.name in ("Cast", "OfType"):
                return Holding(callee.type_arguments[0])
            if len(callee.type_arguments) == 1 and callee.name in _GIVE_THEIR_TYPE:
                return callee.type_arguments[0]
        return Result(callee)

    def _qualifier(self, node: Node, place: Place) -> Expression:
        if node.type == "alias_qualified_name":
            return Module("") if self.field_text(node, "alias") == "global" else None
        return self._receiver(node, place)

    def _type(self, node: Node | None, place: Place, inside: Place | None = None, suffix: str = "") -> Expression:
        """The type itself. `inside` is the place of its type arguments, where that differs."""
        if node is None:
            return None
        name = node.child_by_field_name("name") or node
        arguments = self._type_arguments(name, inside or place)
        count = len(of_type(last(name), ",")) + 1 if name.type == "generic_name" else 0
        written = self.text(_last_word(name) or name) + suffix
        if name == node:
            named: Expression = Name(place.scope, type_name(_KEYWORDS.get(written, written), count))
        else:
            named = MemberOf(self._qualifier(node, place), type_name(written, count))
        return Applied(named, arguments) if arguments else named

    def _typed(self, node: Node, place: Place) -> Expression:
        if node.type in ("nullable_type", "ref_type", "scoped_type"):
            return self.typed(first(node), place)
        if node.type == "array_type":
            return Holding(self.typed(first(node), place))
        if node.type not in (*_NAMES, "alias_qualified_name", "predefined_type") or self.text(node) == "dynamic":
            return None
        type_, name = self._type(node, place), self.text(_last_word(node))
        arguments = type_.arguments if isinstance(type_, Applied) else ()
        if name in ("Action", "Func", "Predicate"):
            taken = arguments[:-1] if name == "Func" else arguments
            return Typed(Applied(Name(FILE, type_name(f"function{len(taken)}", 0)), taken))
        if isinstance(type_, Applied):
            if name in _TRANSPARENT:
                type_.read_as = "item"
            elif _LISTS.fullmatch(name):
                type_.read_as = "list"
            elif _MAPS.fullmatch(name):
                type_.read_as = "map"
        return Typed(type_)


def _enclosing(namespace: str) -> Iterator[str]:
    """Itself first, and the global one last."""
    while namespace:
        yield namespace
        namespace = namespace.rpartition(".")[0]
    yield ""


def _type_parameters(node: Node) -> list[Node]:
    return [one for listed in of_type(node, "type_parameter_list") for one in parts(listed)]


def _last_word(node: Node | None) -> Node | None:
    """The `c` of `a.b.c<T>`."""
    node = node and (node.child_by_field_name("name") or node)
    return first(node) if node and node.type == "generic_name" else node
